"""Learns to guess a translation's vector from its source phrase's, linearly and not."""

from dataclasses import dataclass

import numpy as np

from moses_ff.corpus.aligned import AlignedCorpus
from moses_ff.models.autoencoder.needs import PROJECTION_SENTENCES
from moses_ff.models.autoencoder.phrase_pairs import random_pairs
from moses_ff.models.autoencoder.vector_model import VectorModel
from moses_ff.models.nn.adam import Adam
from moses_ff.models.nn.layers import Floats, Weights, affine, initial_matrix

WIDTH = 300

_MOST_PAIRS = 100_000
_HELD_OUT_SHARE = 0.1  # to stop on, and as much again to report on
_L2 = 0.001
_RATE = 0.001
_BATCH_SIZE = 256
_ROWS_AT_ONCE = 1024
_MAX_EPOCHS = 30
_LEAST_GAIN = 0.001


@dataclass(frozen=True)
class Projections:
    weights: Weights
    errors: dict[str, float]  # mean squared, on held-out pairs; "mean" is that of the mean vector


def train_projections(corpus: AlignedCorpus, model: VectorModel, seed: int) -> Projections:
    random = np.random.default_rng(seed)
    phrases = random_pairs(corpus.sample(PROJECTION_SENTENCES, random), _MOST_PAIRS, random)
    sources = model.encode(source for source, _ in phrases)
    targets = model.encode((target for _, target in phrases), "target")
    del phrases
    held = int(len(sources) * _HELD_OUT_SHARE)
    train = slice(2 * held, None)
    dev, test = (slice(held), slice(held, 2 * held)) if held else (train, train)

    linear = _fit_linear(sources[train], targets[train])
    nonlinear = fit_nonlinear(sources[train], targets[train], sources[dev], targets[dev], random)
    guesses = {
        "mean": targets[train].mean(axis=0),
        "linear": sources[test] @ linear[1:] + linear[0],
        "nonlinear": projected(nonlinear, sources[test]),
    }
    errors = {name: _error(guess, targets[test]) for name, guess in guesses.items()}
    return Projections({"linear": linear, **nonlinear}, errors)


def projected(weights: Weights, sources: Floats) -> Floats:
    blocks = np.array_split(sources, len(sources) // _ROWS_AT_ONCE + 1)
    return np.concatenate([_forward(weights, block, block)[0] for block in blocks])


def _error(guesses: Floats, targets: Floats) -> float:
    return float(((guesses - targets) ** 2).sum(axis=1).mean())


def _fit_linear(sources: Floats, targets: Floats) -> Floats:
    """The exact minimum of the mean error plus the L2 term."""
    inputs = np.column_stack([np.ones(len(sources)), sources])
    ridge = _L2 / 2 * len(inputs) * np.eye(inputs.shape[1])
    return np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ targets)


def _forward(weights: Weights, sources: Floats, targets: Floats) -> tuple[Floats, Weights]:
    """The guesses, and the gradients of their mean error.

    With h = tanh(hidden(x)), g = tanh(output(h)) and the mean of |g - t|² over n pairs:
    dg = 2 (g - t) / n, and each tanh multiplies by 1 - its value².
    """
    gradients: Weights = {}
    inner, back_to_sources = affine("hidden", sources, weights, gradients)
    hidden = np.tanh(inner)
    outer, back_to_hidden = affine("output", hidden, weights, gradients)
    guesses = np.tanh(outer)
    deltas = 2 / len(sources) * (guesses - targets) * (1 - guesses * guesses)
    back_to_sources(back_to_hidden(deltas) * (1 - hidden * hidden))
    return guesses, gradients


def fit_nonlinear(
    sources: Floats,
    targets: Floats,
    dev_sources: Floats,
    dev_targets: Floats,
    random: np.random.Generator,
) -> Weights:
    dimension = sources.shape[1]
    weights = {
        "hidden": initial_matrix(dimension, WIDTH, random),
        "output": initial_matrix(WIDTH, dimension, random),
    }
    optimiser = Adam(list(weights.values()), _RATE)
    best, best_error = weights, np.inf
    for _ in range(_MAX_EPOCHS):
        for first in range(0, len(sources), _BATCH_SIZE):
            batch = slice(first, first + _BATCH_SIZE)
            gradients = _forward(weights, sources[batch], targets[batch])[1]
            optimiser.step([gradients[name] + _L2 * weights[name] for name in weights])
        error = _error(projected(weights, dev_sources), dev_targets)
        if error > best_error * (1 - _LEAST_GAIN):
            break
        best, best_error = {name: matrix.copy() for name, matrix in weights.items()}, error
    return best
