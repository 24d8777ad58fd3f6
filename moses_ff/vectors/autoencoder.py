"""Trains the greedy recursive autoencoder (Socher et al. 2011).

The native core chooses the trees. Here is only what their gradients need.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.vectors.adam import Adam
from moses_ff.vectors.layers import affine_gradient, initial_matrix
from moses_ff.vectors.settings import EmbedSettings
from moses_ff.vectors.words import Floats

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
        _, gradients = error_and_gradients(layers, words, forest)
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
    return Forest(*_engine.greedy_forest(*layers, words, lengths))


def error_and_gradients(layers: Layers, words: Floats, forest: Forest) -> tuple[float, Layers]:
    """The summed error of the forest's merges and its gradients, holding the trees fixed."""
    encoder, decoder = layers
    dimension = words.shape[1]
    # Renumber the merges by height, so that each level is a slice.
    order = np.argsort(forest.heights, kind="stable")
    new_number = np.concatenate([np.arange(len(words)), len(words) + np.argsort(order)])
    pairs = new_number[np.stack([forest.left, forest.right], axis=1)[order]]
    ends = np.cumsum(np.bincount(forest.heights))
    levels = list(map(slice, ends[:-1], ends[1:]))

    nodes = np.concatenate([words, np.empty((len(pairs), dimension), words.dtype)])
    parents = nodes[len(words) :]
    activations, lengths = np.empty_like(parents), np.empty_like(parents[:, :1])
    for level in levels:
        inputs = nodes[pairs[level]].reshape(-1, 2 * dimension)
        activations[level] = active = np.tanh(inputs @ encoder[1:] + encoder[0])
        lengths[level] = np.sqrt((active * active).sum(axis=1, keepdims=True))
        parents[level] = active / lengths[level]
    children = nodes[pairs].reshape(-1, 2 * dimension)
    reconstructions = np.tanh(parents @ decoder[1:] + decoder[0])
    misses = reconstructions - children

    decoder_deltas = misses * (1 - reconstructions * reconstructions)
    node_gradients = np.zeros_like(nodes)
    parent_gradients = node_gradients[len(words) :]
    parent_gradients += decoder_deltas @ decoder[1:].T
    slopes = (1 - activations * activations) / lengths
    encoder_deltas = np.empty_like(parents)
    for level in reversed(levels):
        gradient, unit = parent_gradients[level], parents[level]
        across = gradient - unit * (gradient * unit).sum(axis=1, keepdims=True)
        encoder_deltas[level] = delta = across * slopes[level]
        # A child is both an input and what the reconstruction aims at.
        to_children = delta @ encoder[1:].T - misses[level]
        node_gradients[pairs[level]] += to_children.reshape(-1, 2, dimension)

    return float((misses * misses).sum() / 2), Layers(
        affine_gradient(children, encoder_deltas), affine_gradient(parents, decoder_deltas)
    )
