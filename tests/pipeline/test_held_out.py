"""Tuning is on pairs that the models have not seen, and the finished system knows them all."""

import logging
import pickle

import pytest
from support import SAMPLE
from systems import CORPUS, TOKENIZED

from moses_ff import InputError, System, estimate_lm, prune, train
from moses_ff.files import read_lines, write_lines
from moses_ff.system import layout

PAIRS = 300
HONEST_BLEU = 70  # this corpus gives about 45 on unseen pairs, and over 90 on seen ones


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return copy_of(tmp_path_factory.mktemp("corpus"), range(PAIRS))


def copy_of(folder, rows, name="corpus"):
    for path in CORPUS:
        lines = list(read_lines(path))
        write_lines(folder / f"{name}{path.suffix}", (lines[row] for row in rows))
    return [folder / f"{name}{path.suffix}" for path in CORPUS]


def trained(corpus, output, **settings):
    settings = {"semantic": False, "tokenized": True, "alignment": corpus[2]} | settings
    # Or the stored dev set would be respelt, and so differ from the pairs that were learnt.
    return train(*corpus[:2], output=output, respell=False, **settings)


def dev_bleu(folder):
    return layout.read_description(folder)["tuning"]["dev_bleu"]


def share_of_dev_learnt(system):
    sources, targets = (read_lines(system.folder / f"corpus/dev.{s}") for s in ("source", "target"))
    best = (system.nbest(source, 50) for source in sources)
    found = [target in [each.text for each in n] for n, target in zip(best, targets, strict=True)]
    return sum(found) / len(found)


def test_held_out_pairs_are_learnt_after_tuning_and_hidden_again_for_pruning(corpus, tmp_path):
    system = trained(corpus, tmp_path / "system", semantic=True)
    assert len(list(read_lines(system.folder / "corpus/dev.source"))) == PAIRS // 10
    assert (system.folder / "corpus/source").read_bytes() == corpus[0].read_bytes()
    assert dev_bleu(system.folder) < HONEST_BLEU
    assert share_of_dev_learnt(system) > 0.9

    prune(system.folder, tmp_path / "small", keep=0.8)
    assert dev_bleu(tmp_path / "small") < HONEST_BLEU
    assert share_of_dev_learnt(System(tmp_path / "small")) > 0.7


@pytest.mark.parametrize("rows", [range(40), range(PAIRS)])
def test_a_dev_set_taken_from_the_training_text(corpus, tmp_path, rows):
    dev = copy_of(tmp_path, rows, "dev")
    system = trained(corpus, tmp_path / "system", dev_source=dev[0], dev_target=dev[1])
    assert dev_bleu(system.folder) < HONEST_BLEU
    assert share_of_dev_learnt(system) > 0.9


def test_a_small_overlap_is_left_out_of_the_dev_set(corpus, tmp_path):
    dev = copy_of(tmp_path, range(PAIRS - 10, PAIRS + 40), "dev")
    trained(corpus, tmp_path / "system", dev_source=dev[0], dev_target=dev[1])
    tuned_on = list(read_lines(tmp_path / "system/corpus/dev.source"))
    assert 35 <= len(tuned_on) <= 40
    assert set(tuned_on).isdisjoint(read_lines(corpus[0]))


def test_a_corpus_given_twice_with_small_differences(tmp_path):
    for language in "de", "en":
        lines = list(read_lines(SAMPLE / f"train.{language}"))[:PAIRS]
        write_lines(
            tmp_path / f"twice.{language}", [*lines, *(line[:-1] for line in lines), *lines]
        )
    train(tmp_path / "twice.de", tmp_path / "twice.en", output=tmp_path / "s", semantic=False)
    assert 20 < dev_bleu(tmp_path / "s") < HONEST_BLEU


@pytest.mark.parametrize("option", ["monolingual", "lm"])
def test_language_models_that_have_seen_the_dev_set(corpus, tmp_path, option):
    estimate_lm(corpus[1], tmp_path / "seen.arpa")
    given = corpus[1] if option == "monolingual" else tmp_path / "seen.arpa"
    trained(corpus, tmp_path / "plain")
    trained(corpus, tmp_path / "system", **{option: given})
    assert dev_bleu(tmp_path / "system") == pytest.approx(dev_bleu(tmp_path / "plain"), abs=4)
    learnt = "lm1.bin" if option == "monolingual" else "lm0.bin"
    tuned_with = (tmp_path / "system" / (layout.TUNED_MODELS + learnt)).read_bytes()
    assert tuned_with != (tmp_path / "system" / learnt).read_bytes()


def test_a_language_model_of_other_tokens(tmp_path, caplog):
    raw = [tmp_path / "train.de", tmp_path / "train.en"]
    for path in raw:
        lines = list(read_lines(SAMPLE / path.name))[:60]
        write_lines(path, [*lines, *(f'"{line}" %s' for line in lines[:9])])
    settings = {"output": tmp_path / "system", "semantic": False}
    with pytest.raises(InputError, match="was made of other tokens"):
        estimate_lm(raw[0], tmp_path / "german.arpa")
        train(*raw, lm=tmp_path / "german.arpa", **settings)
    with caplog.at_level(logging.WARNING, "moses_ff"):
        system = train(*raw, lm=TOKENIZED / "lm.arpa", **settings)
    assert "lm.arpa was made of other tokens" in caplog.text
    assert "⦅placeholder⦆" in caplog.text
    assert {"LM0", "LM1"} < system.decoder.weights.keys()

    estimate_lm(system.folder / "corpus/target", tmp_path / "remade.arpa")
    assert "LM1" not in train(*raw, lm=tmp_path / "remade.arpa", **settings).decoder.weights


def test_a_system_outlives_a_change_of_folder_and_takes_no_string_for_a_list(system, monkeypatch):
    monkeypatch.chdir(system.folder.parent)
    opened = System(system.folder.name)
    monkeypatch.chdir("/")
    assert opened.folder == system.folder
    assert pickle.loads(pickle.dumps(opened)).translate("Der Hund") == opened.translate("Der Hund")
    assert pickle.loads(pickle.dumps(opened.nbest("Hund\tKatze", 1)[0])).alignment
    with pytest.raises(InputError, match="must be a list"):
        opened.translate_batch("Der Hund")
