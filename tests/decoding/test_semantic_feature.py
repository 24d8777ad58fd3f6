import numpy as np
import oracles
import pytest
from support import refusal, run
from systems import SENTENCES, first_pairs, write_ini, write_random_model, write_semantic_ini

from moses_ff import Decoder, VectorModel, decorate, extract


@pytest.mark.parametrize("suffix", [".txt", ".pack"])
def test_values_follow_the_formulas(sample, tmp_path, suffix):
    corpus, table = first_pairs(tmp_path, 80), tmp_path / f"decorated{suffix}"
    extract(*corpus, tmp_path / "table", glue_grammar=tmp_path / "glue-grammar")
    decorate(tmp_path / "table", *corpus, sample.model, table)
    model = VectorModel(sample.model)
    means = oracles.mean_vectors(oracles.read_corpus(*corpus), model)
    encoder = oracles.Encoder(model, "source")
    decoder = Decoder(write_semantic_ini(tmp_path / "ini", table, sample.model, glue=0.25))
    column = decoder.columns["Sem0"].start

    substitutions = 0
    for sentence, best in zip(SENTENCES, decoder.nbest_batch(SENTENCES, 20), strict=True):
        words = ["<s>", *sentence.split()]
        for node in (node for each in best for node in each.derivation.walk()):
            if node.label == "S" or not node.children:
                assert node.scores[column] == (0.25 if len(node.children) == 2 else 0)
                continue
            parts = node.target_parts()
            target = tuple(p if isinstance(p, str) else node.children.index(p) for p in parts)
            expected = sum(
                oracles.cosine(mean[0], encoder.phrase(words[slice(*child.span)]))
                for mean, child in zip(means[node.source, target], node.children, strict=True)
            )
            assert node.scores[column] == pytest.approx(expected, abs=0.01 * len(node.children))
            substitutions += len(node.children)
    assert substitutions > 200


def test_weight_zero_changes_nothing_and_another_does(sample):
    plain, semantic = Decoder(sample.plain_ini), Decoder(sample.ini)
    silent = semantic.with_weights({"Sem0": [0]})
    for sentence in SENTENCES:
        expected, found = plain.nbest(sentence, 50), silent.nbest(sentence, 50)
        assert found.texts == expected.texts
        np.testing.assert_array_equal(found.scores, expected.scores)
    assert any(semantic.nbest(s, 50).texts != plain.nbest(s, 50).texts for s in SENTENCES)


def test_no_weight_means_zero(sample, tmp_path):
    ini = write_ini(
        tmp_path / "ini", sample.packed, features=[f"SemanticNonterminal path={sample.model}"]
    )
    result = run("moses-ff-decode", "-f", ini, "-show-weights")
    assert "SemanticNonterminal0= 0.000000" in result.stdout
    assert "until it is tuned" in result.stderr


def test_a_silently_wrong_score_is_refused(sample, tmp_path):
    other = write_random_model(tmp_path / "other.model")
    for table, model, message in (
        (sample.table, sample.model, "no rule table has semantic vectors"),
        (sample.decorated, other, "was decorated with the vector model"),
        (sample.packed, other, "was decorated with the vector model"),
    ):
        ini = write_semantic_ini(tmp_path / "ini", table, model)
        assert message in refusal("moses-ff-decode", "-f", ini, stdin="ich\n")
