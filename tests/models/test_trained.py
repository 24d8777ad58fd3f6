import shutil
from dataclasses import replace

import numpy as np
import oracles
import pytest
from support import run
from systems import CORPUS, SENTENCES, TINY, corpus_options, first_pairs, write_trained_ini
from trained_oracle import TrainedModel, with_sources

from moses_ff import Decoder, InputError, TrainedSettings, decorate, extract, strip, train_vectors
from moses_ff.corpus.aligned import read_aligned_corpus
from moses_ff.decoding.ini import Ini
from moses_ff.files import read_lines, write_lines
from moses_ff.models.model_file import open_model, settings_of, write_model
from moses_ff.models.trained.batch_pass import BatchPass
from moses_ff.models.trained.examples import Examples
from moses_ff.models.trained.export import model_sections
from moses_ff.models.trained.network import Network
from moses_ff.models.trained.target_examples import TargetExamples


@pytest.fixture
def untrained(tmp_path):
    """Random weights in double precision, and one batch."""
    corpus = read_aligned_corpus(*first_pairs(tmp_path, 30))
    examples = Examples(corpus, TINY.neighbours)
    network = Network(examples, TargetExamples(corpus, examples), TINY)
    random = np.random.default_rng(1)
    weights = {
        name: matrix + random.normal(0, 0.2, matrix.shape)
        for name, matrix in network.initial_weights(random).items()
    }
    batches = examples.batches(np.arange(30), 1000, random)
    return network, weights, max(batches, key=lambda batch: len(batch.positions))


def test_gradients_equal_finite_differences(untrained):
    network, weights, batch = untrained

    def outcome():
        return network.run(weights, batch, np.random.default_rng(2), training=True)

    found, random = outcome(), np.random.default_rng(3)
    assert {*found.gradients, *found.tables} == weights.keys()
    for name, matrix in weights.items():
        direction, before = random.normal(size=matrix.shape), matrix.copy()
        losses = []
        for step in 1e-7, -1e-7:
            weights[name] = before + step * direction
            losses.append(sum(outcome().losses.values()))
        weights[name] = before
        if table := found.tables.get(name):
            slope = (table.values * direction[table.rows]).sum()
        else:
            slope = (found.gradients[name] * direction).sum()
        assert slope == pytest.approx((losses[0] - losses[1]) / 2e-7, rel=1e-4), name


def test_the_stored_network_is_the_one_that_was_trained(untrained, tmp_path, monkeypatch):
    network, weights, batch = untrained
    examples, seen = network.examples, {}

    def watch(method):
        original = getattr(BatchPass, method)

        def watched(self, name, values, *more):
            seen[method, name] = values.copy()
            seen[name] = original(self, name, values, *more)
            return seen[name]

        monkeypatch.setattr(BatchPass, method, watched)

    for method in "affine", "binary_loss", "softmax_loss":
        watch(method)
    network.run(weights, batch, np.random.default_rng(1), training=False)
    write_model(tmp_path / "model", "trained", model_sections(network, weights), {})
    stored = TrainedModel(tmp_path / "model")
    source, target, links = oracles.read_corpus(*first_pairs(tmp_path, 30))[batch.sentences[0]]
    assert len(source) + 2 == examples.lengths[batch.sentences[0]]
    states = stored.states(" ".join(source))
    for i in range(len(source)):
        expected = stored.layer("word", states[i + 1])
        np.testing.assert_allclose(seen["word"][0][i * batch.count], expected, atol=1e-5)
    swap = stored.layer("swap", stored.span(states, 1, 2))
    np.testing.assert_allclose(seen["swap"][0][len(source) * batch.count], swap, atol=1e-5)

    linked = [sorted(i + 1 for i, k in links if k == j) for j in range(len(target))]
    words = [*with_sources(list(zip(target, linked, strict=True))), ("</s>", len(source) + 1)]
    for j, (word, jump) in enumerate(stored.context_scores(states, [("<s>", 0), *words], 1)):
        assert seen["binary_loss", "context"][j, 0] + np.log(16) == pytest.approx(word, abs=1e-4)
        assert seen["softmax_loss", "jumps"][j, words[j][1] - 1] == pytest.approx(jump, abs=1e-4)


def test_phrases_and_swaps_follow_the_links(tmp_path):
    paths = first_pairs(tmp_path, 60)
    examples = Examples(read_aligned_corpus(*paths), 5)
    for number, (source, target, links) in enumerate(oracles.read_corpus(*paths)):
        (batch,) = examples.batches(np.array([number]), 1000, np.random.default_rng(1))
        widths = range(1, len(source) + 1)
        facts = examples.span_facts(batch, widths)
        spans = [range(i, i + w) for w in widths for i in range(len(source) - w + 1)]
        phrases = {f for f, _ in oracles.phrase_pairs(source, target, links, 100)}
        assert facts.is_phrase.tolist() == [span in phrases for span in spans]
        linked = [[j for k, j in links if k == i] for i in range(len(source))]
        middles = np.array([min(each) + max(each) if each else np.nan for each in linked])
        leads = np.nan_to_num([middles[span[0]] - middles[span[-1]] for span in spans])
        assert facts.swapped.tolist() == ((np.sign(leads) + 1) / 2).tolist()


def test_scores_follow_the_formulas(trained, tmp_path):
    model = TrainedModel(trained.model)
    decoder = Decoder(write_trained_ini(tmp_path / "ini", trained.packed, trained.model))
    decoder = decoder.with_weights({"TM1": [-1]})  # less glue, and so more gaps
    counted = np.zeros(3)
    for sentence in [*SENTENCES, "ein xyzzy hat größere häuser gekauft"]:
        states = model.states(sentence)
        for node in (
            node for each in decoder.nbest(sentence, 10) for node in each.derivation.walk()
        ):
            expected = model.scores(states, node)
            found = node.scores[decoder.columns["Sem0"]]
            np.testing.assert_allclose(found, expected, atol=0.06, rtol=0.01)
            assert found[2] == pytest.approx(expected[2], abs=1e-3)  # nothing there is quantised
            counted += np.abs(expected) > 0.2
    assert counted.min() > 20


def test_stored_and_computed_vectors_score_alike(sample, trained, tmp_path):
    shutil.copy(sample.folder / "glue-grammar", tmp_path)
    extract(*CORPUS, tmp_path / "plain.pack", good_turing=True)
    decorate(tmp_path / "plain.pack", *CORPUS, trained.model, tmp_path / "from-pack.pack")
    stored, *computed = (
        Decoder(write_trained_ini(tmp_path / "ini", table, trained.model))
        for table in (trained.text, trained.packed, tmp_path / "from-pack.pack")
    )
    for sentence in SENTENCES:
        for other in computed:
            expected = stored.nbest(sentence, 20).features
            np.testing.assert_array_equal(other.nbest(sentence, 20).features, expected)
    assert (tmp_path / "from-pack.pack").stat().st_size < (
        tmp_path / "plain.pack"
    ).stat().st_size + 99
    assert trained.text.stat().st_size < 2.2 * sample.table.stat().st_size
    strip(trained.text, tmp_path / "stripped")
    assert (tmp_path / "stripped").read_bytes() == sample.table.read_bytes()


def test_context_picks_the_translation_that_counts_cannot(tmp_path):
    random = np.random.default_rng(1)
    cues = [("geld", "money", "bank"), ("park", "park", "bench")]
    pairs = []
    for (cue, cue_translation, meaning), filler in zip(
        cues * 200, random.integers(50, size=(400, 5)), strict=True
    ):
        between = " ".join(f"w{n}" for n in filler)
        pairs.append((f"{cue} {between} bank", f"{cue_translation} {between} {meaning}"))
    corpus = [tmp_path / name for name in ("source", "target", "links")]
    links = [" ".join(f"{i}-{i}" for i in range(7))] * len(pairs)
    for path, lines in zip(corpus, [*zip(*pairs, strict=True), links], strict=True):
        write_lines(path, lines)
    extract(*corpus, tmp_path / "plain.pack", glue_grammar=tmp_path / "glue-grammar")
    train_vectors(
        *corpus, tmp_path / "model", settings=replace(TINY, embedding=16, width=16, table_rate=0.25)
    )
    decorate(tmp_path / "plain.pack", *corpus, tmp_path / "model", tmp_path / "rules.pack")
    ini = write_trained_ini(tmp_path / "ini", tmp_path / "rules.pack", tmp_path / "model")
    # No rule reaches from the cue to the word.
    decoder = Decoder(Ini.read(ini).with_values("max-chart-span", ["2"], "test"))
    for weight, expected in (0, 1), (1, 2):
        weighted = decoder.with_weights({"Sem0": [weight, 0, 0], "LM0": [0]})
        last = [
            weighted.translate(f"{cue} w1 w2 w3 w4 w5 bank").text.split()[-1] for cue, *_ in cues
        ]
        assert len(set(last)) == expected
    assert last == ["bank", "bench"]


def test_the_model_depends_on_the_seed_and_not_on_the_threads(tmp_path):
    corpus = first_pairs(tmp_path, 40)
    extract(*corpus, tmp_path / "table")
    for name, options in ("a", ["--threads=1"]), ("b", ["--threads=3"]), ("c", ["--seed=2"]):
        options += [*corpus_options(corpus), "--vectors", tmp_path / name, "-o", tmp_path / "out"]
        assert "similarity=dot" in run("decorate-rules", tmp_path / "table", *options).stdout
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert open_model(tmp_path / "c").section("word") != open_model(tmp_path / "a").section("word")
    assert settings_of(open_model(tmp_path / "c"))["seed"] == 2


def test_a_large_corpus_is_sampled(sample, tmp_path):
    train_vectors(*CORPUS, tmp_path / "model", settings=replace(TINY, max_words=300))
    known = TrainedModel(tmp_path / "model").ids
    assert 50 < len(known) < len(read_aligned_corpus(*CORPUS).vocabulary) / 2
    assert decorate(sample.table, *CORPUS, tmp_path / "model", tmp_path / "out.pack").share > 0.7


@pytest.mark.parametrize("words", [1, 3, 150])
def test_the_smallest_corpora_train(tmp_path, words):
    write_lines(tmp_path / "text", [" ".join(f"w{i}" for i in range(words))])
    write_lines(tmp_path / "links", ["0-0"])
    train_vectors(tmp_path / "text", tmp_path / "text", tmp_path / "links", tmp_path / "model")
    assert np.isfinite(TrainedModel(tmp_path / "model").states("w0 new")).all()


def test_a_table_of_another_corpus_is_refused(sample, trained, tmp_path):
    lines = [line.split(" ||| ") for line in read_lines(sample.table)][::20]
    swapped = [
        [e, f, scores, " ".join("-".join(link.split("-")[::-1]) for link in links.split())]
        for f, e, scores, links, *_ in lines
    ]
    write_lines(tmp_path / "table", map(" ||| ".join, swapped))
    with pytest.raises(InputError, match=r"only [\d,]+ of [\d,]+ rules with gaps"):
        decorate(tmp_path / "table", *CORPUS, trained.model, tmp_path / "out.pack")
    with pytest.raises(InputError, match=r"only [\d,]+ of [\d,]+ rules with gaps"):
        decorate(sample.table, *first_pairs(tmp_path, 20), trained.model, tmp_path / "out.pack")
    assert not (tmp_path / "out.pack").exists()


def test_a_larger_corpus_is_read_longer_but_less_often():
    small, large, huge = (TrainedSettings().budget(words) for words in (4e5, 6e6, 5e7))
    assert small < large < huge
    assert small / 4e5 > large / 6e6 > 1
    assert TrainedSettings(max_words=300).budget(5e7) == 300


def test_impossible_settings_are_refused():
    for wrong in {"dimension": 12}, {"width": 2048}, {"layers": 0}, {"dropout": 1}:
        with pytest.raises(InputError, match=next(iter(wrong))):
            TrainedSettings(**wrong)
