import shutil
from itertools import product

import numpy as np
import oracles
import pytest
from support import refusal, run
from systems import CORPUS, SENTENCES, write_ini, write_semantic_ini

from moses_ff import Decoder, VectorModel, add_similarity, cosine, decorate, neighbours
from moses_ff.decoding.ini import Ini
from moses_ff.files import read_lines, write_lines
from moses_ff.models.autoencoder.autoencoder import Layers, initial_layers
from moses_ff.models.autoencoder.bilingual import Language, _Side
from moses_ff.models.autoencoder.words import WordVectors


def test_gradients_equal_finite_differences():
    random = np.random.default_rng(1)
    words = WordVectors("<unk>\na\nb\nc\n", "e n</w>\n", random.normal(size=(4, 4)))
    side = _Side(["a b c", "b", "c a", "b b a c"], Language(words, initial_layers(4, random)), [1])
    side.layers = Layers(*(layer.astype(float) for layer in side.layers))
    side.words, side.crossing = side.words.astype(float), side.crossing.astype(float)
    aims = random.normal(size=(2, 4, 4))
    arguments = np.arange(4), *(aims / np.linalg.norm(aims, axis=2, keepdims=True))
    gradients = side.loss(*arguments)[1]
    for parameters, gradient in zip([*side.layers, side.crossing], gradients, strict=False):
        for at in product(*map(range, parameters.shape)):
            losses = []
            for nudge in (1e-6, -2e-6, 1e-6):
                parameters[at] += nudge
                losses.append(side.loss(*arguments)[0])
            assert gradient[at] == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-5)


def test_held_out_phrases_find_their_translations(bilingual):
    found = VectorModel(bilingual).settings["translations_found"]
    assert found["bilingual"] > found["autoencoder"] + 0.2


def test_neighbours_in_both_languages(bilingual):
    assert "the dog" in dict(neighbours(bilingual, "der hund", translate=True))
    assert "hund" in dict(neighbours(bilingual, "dog", side="target", translate=True))
    lines = run("moses-ff", "neighbours", bilingual, "der hund", "-n", 5).stdout.splitlines()
    cosines, phrases = zip(*(line.split("\t") for line in lines), strict=True)
    vectors = VectorModel(bilingual).encode(["der hund", *phrases])
    assert list(map(float, cosines)) == pytest.approx(cosine(vectors[1:], vectors[0]), abs=1e-3)
    assert len(phrases) == 5 and "der hund" not in phrases


def test_similarities_are_appended_and_nothing_else_changes(sample, bilingual, tmp_path):
    write_lines(tmp_path / "table", list(read_lines(sample.decorated))[::40])
    command = ["add-similarity", tmp_path / "table", "--vectors", bilingual, "-o", tmp_path / "new"]
    assert "num-features=6" in run("moses-ff", *command).stdout
    old, new = (oracles.read_table(tmp_path / name) for name in ("table", "new"))
    scores = []
    for rule, fields in new.items():
        *earlier, forward, backward = fields[2].split()
        assert [*fields[:2], " ".join(earlier), *fields[3:]] == old[rule]
        scores.append([float(forward), float(backward)])

    def words(side):
        return " ".join(w for w in side if isinstance(w, str) and w != oracles.GAP)

    model = VectorModel(bilingual)
    source = model.encode([words(f) for f, _ in new])
    target = model.encode([words(e) for _, e in new], "target")
    expected = [
        [oracles.cosine(*pair) for pair in zip(guesses, true, strict=True)]
        for guesses, true in (
            (model.cross(source), target),
            (model.cross(target, "target"), source),
        )
    ]
    np.testing.assert_allclose(np.log(scores).T, expected, atol=1e-3)


def test_packed_and_text_tables_get_the_same_scores(sample, bilingual, tmp_path):
    shutil.copy(sample.folder / "glue-grammar", tmp_path)
    scores = []
    for table, name in ((sample.table, "a"), (sample.table, "b.pack"), (sample.packed, "c.pack")):
        assert add_similarity(table, bilingual, tmp_path / name) == 6
        ini = Ini.read(write_ini(tmp_path / "ini", tmp_path / name))
        ini = ini.with_feature("TM0", {"num-features": "6"}).with_weights({"TM0": [0.2] * 6})
        scores.append([best.score for best in Decoder(ini).translate_batch(SENTENCES)])
    np.testing.assert_allclose(scores[1:], [scores[0]] * 2, atol=1e-3)


def test_it_serves_as_the_encoder_of_nonterminals(sample, bilingual, tmp_path):
    shutil.copy(sample.folder / "glue-grammar", tmp_path)
    decorate(sample.packed, *CORPUS, bilingual, tmp_path / "rules.pack")
    ini = write_semantic_ini(tmp_path / "ini", tmp_path / "rules.pack", bilingual, glue=0)
    assert any(best.features["Sem0"][0] for best in Decoder(ini).translate_batch(SENTENCES))


def test_other_models_are_refused(sample, trained, tmp_path):
    for model in sample.model, trained.model:
        command = ["add-similarity", sample.table, "--vectors", model, "-o", tmp_path / "new"]
        assert str(model) in refusal("moses-ff", *command)
    sides = ["--source", CORPUS[0], "--target", CORPUS[1], "-o", tmp_path / "model"]
    assert "alignment" in refusal("moses-ff", "embed", "--encoder=brae", *sides)
