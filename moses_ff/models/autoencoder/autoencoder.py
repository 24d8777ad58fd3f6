"""Trains the greedy recursive autoencoder (Socher et al. 2011).

The native core chooses the trees. Here is only what their gradients need.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.models.autoencoder.settings import EmbedSettings
from moses_ff.models.nn.adam import Adam
from moses_ff.models.nn.layers import Floats, affine_gradient, initial_matrix

_BATCH_SIZE = 32
_RATE = 0.001
_L2 = 0.0001
_STEPS_BETWEEN_CHECKS = 100
_PATIENCE = 3  # checks without a gain of _LEAST_GAIN
_LEAST_GAIN = 0.002
_MOST_HELD_OUT = 500


class Layers(NamedTuple):
    """Each has a column an output. Its first row is the bias, and the others belong to inputs."""

    encoder: Floats
    decoder: Floats


class Forest(NamedTuple):
    """Trees over a batch of words, which are nodes 0, 1, ...; their merges follow."""

    left: NDArray[np.int32]
    right: NDArray[np.int32]
    heights: NDArray[np.int32]
    error: float


def train_autoencoder(
    word_vectors: Floats,
    sentences: Sequence[NDArray[np.int64]],
    settings: EmbedSettings,
    advance: Callable[[int], object],
) -> Layers:
    """Minimise the reconstruction error until it stops falling on held-out sentences."""
    random = np.random.default_rng(settings.seed)
    layers = initial_layers(word_vectors.shape[1], random)
    sentences = [sentences[i] for i in random.permutation(len(sentences)) if len(sentences[i]) > 1]
    if not sentences:
        return layers
    held_out_count = min(_MOST_HELD_OUT, len(sentences) // 10)
    held_out, training = sentences[:held_out_count] or sentences, sentences[held_out_count:]

    def parse(batch: Sequence[NDArray[np.int64]]) -> tuple[Floats, Forest]:
        words = word_vectors[np.concatenate(batch)]
        return words, greedy_forest(layers, words, [len(sentence) for sentence in batch])

    max_steps = min(settings.max_steps, settings.max_epochs * len(training) // _BATCH_SIZE + 1)
    optimiser = Adam(layers, _RATE)
    best, best_error, checks_since_best = layers, np.inf, 0
    for step in range(1, max_steps + 1):
        first = step * _BATCH_SIZE
        words, forest = parse(
            [training[i % len(training)] for i in range(first, first + _BATCH_SIZE)]
        )
        gradients, _ = Trees(layers, words, forest).gradients()
        optimiser.step(
            [g / len(forest.left) + _L2 * w for g, w in zip(gradients, layers, strict=True)]
        )
        advance(1)
        if step % _STEPS_BETWEEN_CHECKS == 0 or step == max_steps:
            error = parse(held_out)[1].error
            checks_since_best = (
                0 if error < best_error * (1 - _LEAST_GAIN) else checks_since_best + 1
            )
            if error < best_error:
                best, best_error = Layers(*map(np.copy, layers)), error
            if checks_since_best == _PATIENCE:
                break
    return best


def initial_layers(dimension: int, random: np.random.Generator) -> Layers:
    encoder = initial_matrix(2 * dimension, dimension, random)
    return Layers(encoder, initial_matrix(dimension, 2 * dimension, random))


def greedy_forest(layers: Layers, words: Floats, lengths: Sequence[int]) -> Forest:
    return Forest(*_engine.greedy_forest(**layers._asdict(), words=words, lengths=lengths))


class Trees:
    """A forest's vectors and errors, with their gradients while its shape is held fixed.

    A merge of two children c has a = tanh(b + c E), the vector p = a / |a|, the reconstruction
    r = tanh(b' + p D) and the error |r - c|² / 2. With u and v for the arguments of the two tanh:

        dv = (r - c) (1 - r²)                       dp = dv Dᵀ + what its own parent sends down
        du = (dp - p (p · dp)) (1 - a²) / |a|       dc = du Eᵀ - (r - c)
    """

    def __init__(self, layers: Layers, words: Floats, forest: Forest) -> None:
        self._layers, self._word_count = layers, len(words)
        encoder, decoder = layers
        dimension = words.shape[1]
        # Renumber the merges by height, so that each level is a slice.
        order = np.argsort(forest.heights, kind="stable")
        self._new_number = np.concatenate([np.arange(len(words)), len(words) + np.argsort(order)])
        self._pairs = pairs = self._new_number[np.stack([forest.left, forest.right], axis=1)[order]]
        ends = np.cumsum(np.bincount(forest.heights))
        self._levels = list(map(slice, ends[:-1], ends[1:]))

        self._nodes = nodes = np.concatenate(
            [words, np.empty((len(pairs), dimension), words.dtype)]
        )
        parents = nodes[len(words) :]
        self._slopes = np.empty_like(parents)
        for level in self._levels:
            inputs = nodes[pairs[level]].reshape(-1, 2 * dimension)
            active = np.tanh(inputs @ encoder[1:] + encoder[0])
            lengths = np.sqrt((active * active).sum(axis=1, keepdims=True))
            parents[level] = active / lengths
            self._slopes[level] = (1 - active * active) / lengths
        self._children = nodes[pairs].reshape(-1, 2 * dimension)
        self._reconstructions = np.tanh(parents @ decoder[1:] + decoder[0])
        self._residuals = self._reconstructions - self._children
        self.error = float((self._residuals * self._residuals).sum() / 2)  # of all the merges

    def roots(self, lengths: NDArray[np.int64]) -> NDArray[np.int64]:
        """The node of each phrase, given those that the forest was grown over."""
        last_merges = self._word_count + np.cumsum(lengths - 1)
        return np.asarray(
            self._new_number[np.where(lengths > 1, last_merges, np.cumsum(lengths)) - 1]
        )

    def vectors(self, nodes: NDArray[np.int64]) -> Floats:
        return self._nodes[nodes]

    def gradients(
        self, weight: float = 1.0, further: tuple[NDArray[np.int64], Floats] | None = None
    ) -> tuple[Layers, Floats]:
        """Of the layers and the words: for `weight` times the error, and another loss whose
        gradients at some nodes are given."""
        encoder, decoder = self._layers
        parents, residuals = self._nodes[self._word_count :], weight * self._residuals
        decoder_deltas = residuals * (1 - self._reconstructions * self._reconstructions)
        node_gradients = np.zeros_like(self._nodes)
        if further:
            node_gradients[further[0]] = further[1]
        parent_gradients = node_gradients[self._word_count :]
        parent_gradients += decoder_deltas @ decoder[1:].T
        encoder_deltas = np.empty_like(parents)
        for level in reversed(self._levels):
            delta = along_sphere(parent_gradients[level], parents[level]) * self._slopes[level]
            encoder_deltas[level] = delta
            # A child is both an input and what the reconstruction aims at.
            to_children = delta @ encoder[1:].T - residuals[level]
            node_gradients[self._pairs[level]] += to_children.reshape(len(delta), 2, -1)
        layers = Layers(
            affine_gradient(self._children, encoder_deltas),
            affine_gradient(parents, decoder_deltas),
        )
        return layers, node_gradients[: self._word_count]


def along_sphere(gradients: Floats, units: Floats) -> Floats:
    """What is left of the gradients of unit vectors once they may not change in length."""
    radial: Floats = units * (gradients * units).sum(axis=1, keepdims=True)
    return gradients - radial
