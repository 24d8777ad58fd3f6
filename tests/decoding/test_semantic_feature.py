from collections import Counter

import numpy as np
import oracles
import pytest
from support import refusal, run
from systems import SENTENCES, write_ini, write_random_model, write_semantic_ini
from variants import VARIANTS

from moses_ff import Decoder, InputError
from moses_ff.decoding.ini import Ini
from moses_ff.files import write_lines


def rule_of(node):
    parts = node.target_parts()
    return node.source, tuple(p if isinstance(p, str) else node.children.index(p) for p in parts)


def words_of(node):
    return tuple(word for word, _ in node.target_words())


@pytest.mark.parametrize("name", VARIANTS)
def test_values_follow_the_formulas(variants, name):
    decoder, variant = Decoder(variants.ini(name)), VARIANTS[name]
    first_pass = Decoder(variants.plain_ini)
    weights = np.concatenate([decoder.weights[feature.name] for feature in decoder.features])
    compared = Counter()
    for sentence, best in zip(SENTENCES, decoder.nbest_batch(SENTENCES, 20), strict=True):
        # Search adds up its scores under recombination, and these are computed afresh.
        np.testing.assert_allclose(best.features @ weights, best.scores, atol=1e-3)
        phrases = {
            words_of(node)
            for each in (first_pass.nbest(sentence, 100) if "two-pass" in name else ())
            for node in each.derivation.walk()
            if node.label == "X"
        }
        for node in (node for each in best for node in each.derivation.walk()):
            for number, (side, distance, glue) in enumerate(variant.meanings):
                found = node.scores[decoder.columns[f"Sem{number}"].start]
                if node.label == "S" or not node.children:
                    assert found == (glue if len(node.children) == 2 else 0)
                    continue
                expected = 0
                for gap, child in enumerate(node.children):
                    if side == "count":
                        expected += 1
                    elif side == "two-pass" and words_of(child) not in phrases:
                        expected += 2 if distance else -1
                        compared["penalties"] += 1
                    else:
                        own = variants.gap_vector(variant.method, rule_of(node), gap, side)
                        filler = variants.filler_vector(side, sentence, child.span, words_of(child))
                        expected += (
                            np.linalg.norm(own - filler)
                            if distance
                            else oracles.cosine(own, filler)
                        )
                assert found == pytest.approx(expected, abs=0.012 * len(node.children))
                compared["rules"] += 1
    assert compared["rules"] > 150 + compared["penalties"]


def test_fillers_outside_the_first_pass_get_the_worst_value(variants, tmp_path):
    write_lines(tmp_path / "phrases", SENTENCES)
    ini = variants.ini("two-pass", f"phrases={tmp_path / 'phrases'}")
    decoder = Decoder(ini).with_weights({"Sem0": [-0.1], "TM1": [-1]})
    nodes = [node for s in SENTENCES for node in decoder.translate(s).derivation.walk()]
    gapped = [node for node in nodes if node.label == "X" and node.children]
    assert len(gapped) > 10
    assert all(node.scores[decoder.columns["Sem0"].start] == -len(node.children) for node in gapped)


def test_a_file_of_phrases_gives_what_two_passes_do(variants, tmp_path):
    ini = variants.ini("two-pass", f"phrases={tmp_path / 'phrases.gz'}")
    write_lines(tmp_path / "input", [*SENTENCES, "", SENTENCES[0].replace(" ", "  ")])
    run("moses-ff", "first-pass", "-f", ini, tmp_path / "input", "-o", tmp_path / "phrases.gz")
    from_file, live = Decoder(ini), Decoder(variants.ini("two-pass"))
    for sentence in [*SENTENCES, ""]:
        np.testing.assert_array_equal(
            from_file.nbest(sentence, 30).features, live.nbest(sentence, 30).features
        )
    assert "line 1: " in (message := refusal("moses-ff-decode", "-f", ini, stdin="nein nein\n"))
    assert 'has no entry for the sentence "nein nein"' in message


def test_parses_as_people_save_them(variants, tmp_path):
    clean = variants.parses_file.read_text()
    expected = Decoder(variants.ini("syntax")).nbest(SENTENCES[0], 10).features
    saved = "\ufeff# sent_id = 1\n" + clean.replace("\n2\t", "\n2-3\tzum" + "\t_" * 8 + "\n2\t")
    (tmp_path / "saved").write_bytes(saved.rstrip().replace("\n", "\r\n").encode())

    def with_parses(path):
        ini = Ini.read(variants.ini("syntax"))
        return Decoder(ini.with_feature("Sem0", {"parses": str(path)}))

    found = with_parses(tmp_path / "saved").nbest(SENTENCES[0], 10).features
    np.testing.assert_array_equal(found, expected)
    for text, message in (
        (clean.replace("\t", " "), "bad, line 1: expected CoNLL-U's ten columns"),
        (clean.replace("\n\n", "\n"), "with a blank line after each sentence"),
        ("1\tja\t_\tNN\t_\t_\t0\troot\t_\t_", 'line 1: "NN" is not a universal'),
        ("1\tja\t_\tX\t_\t_\t_\t_\t_\t_", 'line 1: HEAD is "_"'),
        ("1\tja\t_\tX\t_\t_\t2\tdep\t_\t_", "HEAD past its last word"),
        ("1\tja\t_\tX\t_\t_\t0\troot\t_\t_", "has no entry for the sentence"),
    ):
        (tmp_path / "bad").write_text(text)
        with pytest.raises(InputError, match=message):
            with_parses(tmp_path / "bad").translate(SENTENCES[0])


def test_a_line_must_fit_its_model(variants, trained, tmp_path):
    bare = write_random_model(tmp_path / "bare.model")
    for model, keys, message in (
        (trained.model, "side=source", "needs similarity=dot"),
        (trained.model, "similarity=dot side=target", "side=target is not supported with trained"),
        (trained.model, "similarity=dot glue=1", "has no glue constant"),
        (bare, "similarity=dot", "similarity=dot has no use"),
        (bare, "side=target", "has no projection"),
        (bare, "projection=linear", "needs side=target"),
        (bare, f"parses={variants.parses_file}", "parses= has no use"),
        (bare, "similarity=near", "use cosine or euclidean"),
        (variants.model("syntax"), "", "it needs parses="),
        (bare, "phrases=some", "the key phrases= is not supported"),
        (bare, "glue=high", "use a number"),
    ):
        line = f"SemanticNonterminal path={model} {keys}"
        with pytest.raises(InputError, match=message):
            Decoder(write_ini(tmp_path / "ini", trained.packed, features=[line]))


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
