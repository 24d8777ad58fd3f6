"""The search in which a rescorer chooses among the derivations of a chart."""

import pickle

import numpy as np
import pytest
from support import run
from systems import SENTENCES, TOKENIZED, as_input, parse_nbest, write_ini

from moses_ff import Decoder, InputError, TuneSettings, _engine, tune
from moses_ff.decoding.ini import Ini
from moses_ff.files import read_lines

WEIGHTS = 0.4, 0.3, 0.5


@pytest.fixture(scope="module")
def ini(sample, rescorer, tmp_path_factory):
    return write_ini(
        tmp_path_factory.mktemp("rescored") / "moses.ini",
        sample.table,
        features=[f"#moses-ff: Rescorer path={rescorer}  # a note"],
        weights=[f"#moses-ff: Rescorer0= {' '.join(map(str, WEIGHTS))}"],
    )


@pytest.fixture(scope="module")
def decoder(ini):
    return Decoder(ini).with_search(pop_limit=50)


def test_scores_are_those_of_the_text_and_add_up(decoder, rescorer):
    model = _engine.Rescorer(str(rescorer))
    weights = np.concatenate([decoder.weights[feature.name] for feature in decoder.features])
    for sentence in SENTENCES:
        found = decoder.nbest(sentence, 30)
        expected = model.scores(sentence.split(), [text.split() for text in found.texts])
        assert (found.features[:, decoder.columns["Rescorer0"]] == expected).all()
        assert found.scores == pytest.approx(found.features @ weights, abs=1e-3)
        assert list(found.scores) == sorted(found.scores, reverse=True)
        assert len(set(found.texts)) == len(found)
        for each, row in zip(found, found.features, strict=True):
            assert " ".join(word for word, _ in each.derivation.target_words()) == each.text
            by_rule = [rule.scores for rule in each.derivation.walk()]
            assert np.sum(by_rule, 0) == pytest.approx(row, abs=1e-3)


def test_the_search_finds_what_rescoring_a_long_list_finds(decoder, rescorer):
    model, plain = _engine.Rescorer(str(rescorer)), decoder.with_weights({"Rescorer0": [0] * 3})
    as_good = changed = 0
    for sentence in SENTENCES:
        listed, best = plain.nbest(sentence, 500), decoder.translate(sentence)
        scores = model.scores(sentence.split(), [text.split() for text in listed.texts])
        totals = listed.scores + scores @ WEIGHTS
        assert best.score >= totals[0] - 1e-3
        as_good += best.score >= totals.max() - 1e-3
        changed += best.text != listed.texts[0]
    assert as_good >= len(SENTENCES) - 2
    assert changed


def test_the_best_is_the_same_however_it_is_asked_for(decoder):
    sentences = [*SENTENCES, "", "xyzzy", " ".join(SENTENCES)]
    alone = [decoder.translate(sentence) for sentence in sentences]
    assert decoder.translate_batch(sentences[::-1], threads=3) == alone[::-1]
    assert pickle.loads(pickle.dumps(decoder)).translate_batch(sentences) == alone
    for distinct in True, False:
        lists = decoder.nbest_batch(sentences, 50, distinct=distinct)
        assert [each[0] for each in lists] == alone


@pytest.mark.parametrize("weights", [(0, 0, 1), (-1, 0.2, 0), (50, 50, 0)])
def test_any_weights_give_a_translation(decoder, weights):
    assert decoder.with_weights({"Rescorer0": weights}).translate(SENTENCES[0]).text


def test_at_weight_0_it_changes_nothing(decoder, sample):
    plain = Decoder(sample.plain_ini).with_search(pop_limit=50)
    off = decoder.with_weights({"Rescorer0": [0] * 3})
    for sentence in SENTENCES:
        assert off.nbest(sentence, 10).texts == plain.nbest(sentence, 10).texts


def test_supplied_translations_hold(decoder):
    sentence = 'der <x translation="wolf">hund</x> ist im garten .'
    found = decoder.with_search(xml_input="exclusive").nbest(sentence, 20)
    assert all("wolf" in text for text in found.texts)


def test_the_command_lists_its_scores(ini):
    arguments = "-f", ini, "-rescorer-beam", 4, "-n-best-list", "-", 3, "distinct"
    lists = parse_nbest(run("moses-ff-decode", *arguments, stdin=as_input(SENTENCES[:2])).stdout)
    assert [names[-1] for _, names, _ in lists[1]] == ["Rescorer0="] * 3


def test_edits_keep_its_lines_from_moses(ini):
    edited = Ini.read(ini).with_feature("Rescorer0", {"path": "other"})
    lines = [line.raw for line in edited.with_weights({"Rescorer0": [1, 2, 3]}).lines]
    assert [line for line in lines if "Rescorer" in line] == [
        "#moses-ff: Rescorer name=Rescorer0 path=other  # a note",
        "#moses-ff: Rescorer0= 1 2 3",
    ]


def test_a_second_one_is_refused(ini, rescorer):
    with pytest.raises(InputError, match="only one rescorer"):
        Decoder(Ini.read(ini).with_line("feature", f"Rescorer path={rescorer}"))


def test_tuning_gives_the_other_features_the_weights_that_they_get_alone(decoder, sample):
    sources, references = (list(read_lines(TOKENIZED / f"dev.{side}")) for side in ("de", "en"))
    settings, plain = TuneSettings(max_iterations=2), Decoder(sample.plain_ini)
    alone = tune(plain.with_search(pop_limit=50), sources, [references], settings=settings)
    off = decoder.with_weights({"Rescorer0": [0] * 3})
    both = tune(off, sources, [references], settings=settings)
    assert both.start_bleu == alone.start_bleu
    assert both.bleu >= alone.bleu
    for name, weights in alone.weights.items():
        assert both.weights[name] == pytest.approx(weights, abs=1e-3)
