from itertools import product

import numpy as np
import oracles
import pytest
from support import refusal, run
from systems import CORPUS, SENTENCES, TOKENIZED, write_random_model

from moses_ff import EmbedSettings, InputError, VectorModel, cosine, embed
from moses_ff.files import read_lines, write_lines
from moses_ff.models.autoencoder import autoencoder


def random_batch(dimension, lengths):
    random = np.random.default_rng(1)
    layers = autoencoder.initial_layers(dimension, random)
    layers = autoencoder.Layers(*(layer + random.normal(0, 0.1, layer.shape) for layer in layers))
    words = random.normal(size=(sum(lengths), dimension))
    words /= np.linalg.norm(words, axis=1, keepdims=True)
    return layers, words, autoencoder.greedy_forest(layers, words, lengths)


def test_gradients_equal_finite_differences():
    layers, words, forest = random_batch(4, [7, 1, 2, 5])
    gradients, _ = autoencoder.Trees(layers, words, forest).gradients()
    for layer, gradient in zip(layers, gradients, strict=True):
        for at in product(*map(range, layer.shape)):
            errors = []
            for nudge in (1e-6, -2e-6, 1e-6):
                layer[at] += nudge
                errors.append(autoencoder.Trees(layers, words, forest).error)
            assert gradient[at] == pytest.approx((errors[0] - errors[1]) / 2e-6, abs=1e-6)


@pytest.mark.parametrize("dimension", [2, 30, 32, 50])
def test_training_computes_what_the_core_does(dimension):
    layers, words, forest = random_batch(dimension, [12, 3, 30])
    error = autoencoder.Trees(layers, words, forest).error
    assert error == pytest.approx(forest.error, rel=1e-5)


@pytest.mark.parametrize("side", ["source", "target"])
def test_phrase_vectors_follow_the_formulas(sample, side):
    model = VectorModel(sample.model)
    phrases = [*SENTENCES, "unerhörte fahrradgärten", "日本 語", "aaaaaaa ssss", "x"]
    expected = [oracles.Encoder(model, side).phrase(phrase.split()) for phrase in phrases]
    np.testing.assert_allclose(model.encode(phrases, side), expected, atol=2e-5)


def test_unseen_words_get_vectors_from_their_pieces(sample):
    model = VectorModel(sample.model)
    first, second, foreign, other_foreign = model.encode(
        ["gartenhäuser", "abgeschrieben", "日", "本"]
    )
    assert not np.allclose(first, second)
    assert not np.allclose(first, foreign)
    np.testing.assert_array_equal(foreign, other_foreign)


def test_training_lowers_the_reconstruction_error(sample):
    trained = oracles.Encoder(VectorModel(sample.model), "source")
    words = np.array([trained.word(word) for sentence in SENTENCES for word in sentence.split()])
    lengths = [len(sentence.split()) for sentence in SENTENCES]
    before = autoencoder.initial_layers(30, np.random.default_rng(1))
    after = autoencoder.Layers(trained.encoder, trained.decoder)
    errors = [autoencoder.greedy_forest(layers, words, lengths).error for layers in (before, after)]
    assert errors[1] < errors[0] / 2


def test_projections_beat_the_mean_vector(sample):
    model = VectorModel(sample.model)
    errors = model.settings["projection_errors"]
    assert max(errors["linear"], errors["nonlinear"]) < errors["mean"]
    # The stored layers themselves, on the dev set's sentences as phrases.
    sources, targets = (
        model.encode(read_lines(TOKENIZED / f"dev.{x}"), side)
        for x, side in (("de", "source"), ("en", "target"))
    )
    for linear in True, False:
        guesses = np.array([oracles.projected(model, each, linear=linear) for each in sources])
        assert ((guesses - targets) ** 2).sum() < (
            (guesses - np.roll(targets, 7, axis=0)) ** 2
        ).sum()


def test_the_model_depends_on_the_seed_and_not_on_the_threads(sample, tmp_path):
    texts = ["--source", CORPUS[0], "--target", CORPUS[1], "--alignment", CORPUS[2]]
    run("moses-ff", "embed", *texts, "--threads", 1, "-o", tmp_path / "same")
    assert (tmp_path / "same").read_bytes() == sample.model.read_bytes()
    embed(*CORPUS[:2], tmp_path / "other", settings=EmbedSettings(seed=2))
    assert VectorModel(tmp_path / "other").id != VectorModel(sample.model).id
    assert VectorModel(tmp_path / "other").settings["seed"] == 2


@pytest.mark.parametrize("lines", [["a"], ["a b", "", "1\xa0000 c\u2028d " + "long" * 5000]])
def test_the_smallest_corpora_train(tmp_path, lines):
    write_lines(tmp_path / "text", lines)
    embed(tmp_path / "text", tmp_path / "text", tmp_path / "model")
    assert np.linalg.norm(VectorModel(tmp_path / "model").encode(["a b z"])) == pytest.approx(1)


def test_a_damaged_model_is_refused(tmp_path):
    whole = write_random_model(tmp_path / "model").read_bytes()
    for damaged in (b"", b"text", whole[:-1], whole[:5000] + b"??" + whole[5002:]):
        (tmp_path / "bad").unlink(missing_ok=True)
        (tmp_path / "bad").write_bytes(damaged)
        with pytest.raises(InputError, match=r"is damaged|is not a moses-ff vector model"):
            VectorModel(tmp_path / "bad")


def test_too_wide_vectors_are_refused(tmp_path):
    texts = ["--source", CORPUS[0], "--target", CORPUS[1]]
    assert "1024" in refusal("moses-ff", "embed", *texts, "--dimension", 5000, "-o", tmp_path / "m")


def test_cosine_on_arrays():
    a, b = np.random.default_rng(1).normal(size=(2, 5, 37))
    np.testing.assert_allclose(cosine(a, b), list(map(oracles.cosine, a, b)), atol=1e-6)
    np.testing.assert_allclose(cosine(a, b[0]), [oracles.cosine(x, b[0]) for x in a], atol=1e-6)
    assert cosine([0, 0], [1, 2]) == 0
    with pytest.raises(ValueError, match="broadcast"):
        cosine([1, 2], [1, 2, 3])
