"""The target-context scores in the decoder."""

from dataclasses import replace

import numpy as np
import pytest
from moses_runs import RECORDED, REORDERED
from support import run
from systems import CORPUS, SENTENCES, TINY, corpus_options, write_ini, write_trained_ini
from trained_oracle import TrainedModel, words_with_sources

from moses_ff import Decoder, InputError, extract, train_vectors
from moses_ff.decoding.ini import Ini
from moses_ff.files import write_lines

ODD = ["", "xyzzy", "ein xyzzy hat 42 gekauft", 'wo ist <n translation="a qux">der hund</n> ?']


def decoder_with(trained, folder, keys=""):
    ini = write_trained_ini(folder / "ini", trained.packed, trained.model, context=keys)
    return Decoder(ini).with_weights({"TM1": [-1]}).with_search(xml_input="exclusive")  # more gaps


@pytest.mark.parametrize("drop_unknown", [False, True])
def test_the_total_is_that_of_reading_from_left_to_right(trained, tmp_path, drop_unknown):
    model = TrainedModel(trained.model)
    decoder = decoder_with(trained, tmp_path).with_search(drop_unknown=drop_unknown)
    gaps = 0
    for sentence in [*SENTENCES[:8], *REORDERED[:8], *ODD]:
        states = model.states(sentence.replace('<n translation="a qux">', "").replace("</n>", ""))
        for found in decoder.nbest(sentence, 10, distinct=False):
            scores = model.context_scores(states, words_with_sources(found.derivation), 1)
            assert found.features["Context"] == pytest.approx(np.sum([*scores], axis=0), abs=0.15)
            # The search adds up scores under states that it has recombined.
            weights = decoder.weights
            total = sum(np.dot(weights[name], values) for name, values in found.features.items())
            assert found.score == pytest.approx(total, abs=1e-3)
            gaps += sum(len(n.children) for n in found.derivation.walk() if n.label == "X")
    assert gaps > 100


def test_with_hidden_fillers_a_rule_scores_alike_whatever_fills_it(trained, tmp_path):
    def most_scores_of_one_rule(keys):
        decoder, scores = decoder_with(trained, tmp_path, keys), {}
        for found in decoder.nbest(f"{REORDERED[0]} {SENTENCES[0]}", 300):
            for node in found.derivation.walk():
                use = node.span, node.source, node.target, tuple(node.source_positions())
                scores.setdefault(use, set()).add(node.scores[decoder.columns["Context"]])
        return max(map(len, scores.values()))

    assert most_scores_of_one_rule("fillers=hidden") == 1 < most_scores_of_one_rule("fillers=seen")


def test_the_translation_in_a_gap_picks_the_word_after_it(tmp_path):
    """The source cannot tell "a" from "an", and there is no language model."""
    nouns = {f"n{i}": (f"apple{i}", f"pear{i}") for i in range(6)}
    pairs = [
        (f"{noun} ein", f"{word} {'an' if word[0] == 'a' else 'a'}")
        for noun, words in nouns.items()
        for word in words
    ] * 30
    corpus = [tmp_path / name for name in ("source", "target", "links")]
    for path, lines in zip(corpus, [*zip(*pairs, strict=True), ["0-0 1-1"] * 360], strict=True):
        write_lines(path, lines)
    extract(*corpus, tmp_path / "rules.pack", glue_grammar=tmp_path / "glue-grammar")
    train_vectors(*corpus, tmp_path / "model", settings=replace(TINY, context_width=32))
    line = f"SemanticContext name=Context path={tmp_path / 'model'}"
    ini = write_ini(tmp_path / "ini", tmp_path / "rules.pack", features=[line])
    decoder = Decoder(Ini.read(ini).with_values("max-chart-span", ["1"], "test"))
    for noun in nouns:
        best = decoder.with_weights({"Context": [1, 0], "LM0": [0]}).nbest(f"{noun} ein", 4).texts
        assert {(f"{noun} ein", text) for text in best[:2]} <= {*pairs}


def test_a_model_of_the_first_release_is_offered_only_its_own_feature(sample, trained, tmp_path):
    old = RECORDED / "trained.model"
    for model, has_context in (old, False), (trained.model, True):
        options = [*corpus_options(CORPUS), "--vectors", model, "-o", tmp_path / "rules.pack"]
        lines = run("decorate-rules", sample.table, *options).stdout
        assert "SemSource0= 0 0 0" in lines
        assert ("SemanticContext" in lines) == ("SemTarget0= 0 0" in lines) == has_context
    ini = write_ini(tmp_path / "ini", sample.table, features=[f"SemanticContext path={old}"])
    with pytest.raises(InputError, match="has no target-context model"):
        Decoder(ini)
