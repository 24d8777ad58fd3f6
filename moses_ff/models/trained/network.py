"""The span network and the rule tables that it is trained with: losses and their gradients.

native/semantic/span_network.h runs the same network for use.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from moses_ff._engine import WIDEST_SPAN
from moses_ff.corpus.aligned import Integers
from moses_ff.models.autoencoder.words import Floats
from moses_ff.models.nn.layers import (
    Backward,
    Weights,
    affine,
    dropout,
    initial_matrix,
    lstm,
    sigmoid,
)
from moses_ff.models.trained.examples import Batch, Examples
from moses_ff.models.trained.settings import TrainedSettings

TABLES = ("spellings", "targets", "pairs")  # of which a batch touches few rows

_RIVALS = 8
_NORMALIZING = 0.1  # keeps a softmax's sum near 1, so that a dot product needs no normalising
_LARGEST_LOGIT = 30
_ALWAYS_TRAINED_WIDTH = 4  # wider spans are sampled


@dataclass
class Outcome:
    losses: dict[str, float] = field(default_factory=dict)  # weighted
    gradients: Weights = field(default_factory=dict)
    rows: dict[str, Integers] = field(default_factory=dict)  # of the tables' gradients


def initial_weights(
    examples: Examples, settings: TrainedSettings, random: np.random.Generator
) -> Weights:
    def normal(*shape: int, spread: float) -> Floats:
        return (spread * random.standard_normal(shape)).astype(np.float32)

    width, hidden = settings.width, settings.span_width
    weights = {
        "spellings": normal(len(examples.spellings), settings.embedding, spread=0.25),
        "targets": normal(len(examples.target_words), settings.dimension, spread=0.2),
        "pairs": normal(len(examples.pair_targets), settings.dimension, spread=0),
        "word": initial_matrix(2 * width, settings.dimension, random),
        "ends": initial_matrix(2 * width, 2 * hidden, random),
        "widths": normal(WIDEST_SPAN, hidden, spread=0.1),
        "swap": initial_matrix(hidden, 1, random),
        "filler": initial_matrix(hidden, settings.gap_dimension, random),
        "neighbours": normal(settings.gap_dimension, 2 * len(examples.class_shares), spread=0.1),
    }
    for layer in range(settings.layers):
        inputs = initial_matrix(2 * width if layer else settings.embedding, 8 * width, random)
        inputs[0].reshape(2, 4, width)[:, 1] = 0.5  # forget little at first
        weights[f"lstm{layer}/input"] = inputs
        weights[f"lstm{layer}/recurrent"] = normal(2, width, 4 * width, spread=0.4 * width**-0.5)
    return weights


class Pass:
    """One batch through the network. Only in `training` are there dropout and gradients."""

    def __init__(
        self,
        examples: Examples,
        weights: Weights,
        settings: TrainedSettings,
        batch: Batch,
        random: np.random.Generator,
        *,
        training: bool,
    ) -> None:
        self._examples, self._weights, self._settings = examples, weights, settings
        self._batch, self._random = batch, random
        self._noise = random if training else None
        self.outcome = Outcome()

        states, back_to_words = self._read()
        inner = slice(batch.count, -batch.count)
        from_words = self._word_loss(states[inner], batch.positions[inner])
        from_spans = self._span_losses(states[inner])
        if training:
            deltas = np.zeros_like(states)
            deltas[inner] = from_words() + from_spans()
            back_to_words(deltas)

    def _read(self) -> tuple[Floats, Backward]:
        """Each word's state in its sentence."""
        examples, settings = self._examples, self._settings
        words = examples.words[self._batch.positions]
        if self._noise:  # rare words pass for unseen ones at times
            chance = settings.word_dropout / (settings.word_dropout + examples.word_counts[words])
            words = words + len(examples.source_words) * (self._noise.random(len(words)) < chance)
        spelled, rows = _compact(examples.spelled[words])
        embedded = spelled @ self._weights["spellings"][rows]
        states, back = dropout(embedded, settings.dropout, self._noise)
        backs = [back]
        for layer in range(settings.layers):
            states, back = lstm(
                f"lstm{layer}", states, self._batch.length, self._weights, self.outcome.gradients
            )
            states, back_through_noise = dropout(states, settings.dropout, self._noise)
            backs += [back, back_through_noise]

        def backward(deltas: Floats) -> Floats:
            for back in reversed(backs):
                deltas = back(deltas)
            self._add_rows("spellings", rows, spelled.T @ deltas)
            return deltas

        return states, backward

    def _word_loss(self, states: Floats, positions: Integers) -> Callable[[], Floats]:
        """Tells each word's links from its links elsewhere (noise-contrastive estimation).

        The score that does so best is the log of how much likelier the context makes a link.
        """
        examples = self._examples
        vectors, back = self._affine("word", states)
        contest = examples.contest(positions, _RIVALS, self._random)
        pairs, index = np.unique(contest.pairs, return_inverse=True)
        targets = examples.pair_targets[pairs]
        rules = self._weights["pairs"][pairs] + self._weights["targets"][targets]
        scores = np.einsum("ij,ij->i", rules[index], np.repeat(vectors, contest.sizes, axis=0))
        logits = scores - float(np.log(_RIVALS))
        weights = contest.weights * self._settings.word_weight
        misses = self._binary_loss("words", logits, contest.is_own, weights)

        def backward() -> Floats:
            starts = np.concatenate([[0], np.cumsum(contest.sizes)])
            by_word = csr_array((misses, index, starts), (len(vectors), len(pairs)))
            to_rules = by_word.T @ vectors
            frequent = examples.pair_counts[pairs] >= self._settings.least_pair_count
            self._add_rows("pairs", pairs[frequent], to_rules[frequent])
            ones = np.ones(len(pairs), states.dtype)
            by_target, rows = _compact(csr_array((ones, targets, np.arange(len(pairs) + 1))))
            self._add_rows("targets", rows, by_target.T @ to_rules)
            return back(by_word @ rules)

        return backward

    def _span_losses(self, states: Floats) -> Callable[[], Floats]:
        hidden = self._settings.span_width
        possible = np.arange(1, min(WIDEST_SPAN, self._batch.length - 2) + 1)
        widths = possible[self._random.random(len(possible)) * possible < _ALWAYS_TRAINED_WIDTH]
        ends, back_to_states = self._affine("ends", states)
        firsts, lasts = ends[:, :hidden].copy(), ends[:, hidden:].copy()
        sizes = len(states) - (widths - 1) * self._batch.count
        parts = [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
        spans = np.empty((sizes.sum(), hidden), states.dtype)
        for width, size, part in zip(widths, sizes, parts, strict=True):
            np.add(firsts[:size], lasts[-size:], out=spans[part])
            spans[part] += self._weights["widths"][width - 1]
        np.maximum(spans, 0, out=spans)

        facts = self._examples.span_facts(self._batch, widths.tolist())
        logits, back_from_swaps = self._affine("swap", spans)
        misses = self._binary_loss(
            "order", logits[:, 0], facts.swapped, self._settings.order_weight
        )
        phrases = self._random.permutation(np.flatnonzero(facts.is_phrase))[: len(states)]
        vectors, back_from_fillers = self._affine("filler", spans[phrases])
        beside = self._examples.neighbours(facts.first[phrases], facts.last[phrases], self._random)
        to_fillers = self._neighbour_loss(vectors, beside.ravel())

        def backward() -> Floats:
            deltas = back_from_swaps(misses[:, None])
            deltas[phrases] += back_from_fillers(to_fillers)
            deltas *= spans > 0
            to_firsts, to_lasts = np.zeros((2, *firsts.shape), states.dtype)
            by_width = self.outcome.gradients["widths"] = np.zeros_like(self._weights["widths"])
            for width, size, part in zip(widths, sizes, parts, strict=True):
                to_firsts[:size] += deltas[part]
                to_lasts[-size:] += deltas[part]
                by_width[width - 1] = np.ones(size, states.dtype) @ deltas[part]
            return back_to_states(np.hstack([to_firsts, to_lasts]))

        return backward

    def _neighbour_loss(self, vectors: Floats, truth: Integers) -> Floats:
        """Predicts the target words on both sides of a phrase, relative to their frequencies."""
        matrix, prior = self._weights["neighbours"], self._examples.class_shares
        weight = self._settings.gap_weight
        logits = (vectors @ matrix).reshape(len(truth), len(prior))
        own = np.arange(len(truth)), truth
        right = logits[own].sum()
        misses = np.exp(np.minimum(logits, _LARGEST_LOGIT, out=logits), out=logits)
        misses *= prior
        sums = misses @ np.ones_like(prior)
        excess = np.log(sums)
        loss = (excess + _NORMALIZING * excess * excess).sum() - right
        self.outcome.losses["gaps"] = weight * float(loss)
        misses *= (weight * (1 + 2 * _NORMALIZING * excess) / sums)[:, None]
        misses[own] -= weight
        by_phrase = misses.reshape(len(vectors), matrix.shape[1])
        self.outcome.gradients["neighbours"] = vectors.T @ by_phrase
        return by_phrase @ matrix.T

    def _binary_loss(
        self, name: str, logits: Floats, truth: Floats, weights: Floats | float
    ) -> Floats:
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        self.outcome.losses[name] = float((weights * (softplus - truth * logits)).sum(dtype=float))
        return weights * (sigmoid(logits) - truth)

    def _affine(self, name: str, inputs: Floats) -> tuple[Floats, Backward]:
        return affine(name, inputs, self._weights, self.outcome.gradients)

    def _add_rows(self, table: str, rows: Integers, gradients: Floats) -> None:
        self.outcome.rows[table], self.outcome.gradients[table] = rows, gradients


def _compact(matrix: csr_array) -> tuple[csr_array, Integers]:
    """The matrix without its empty columns, and the numbers of the others."""
    columns, indices = np.unique(matrix.indices, return_inverse=True)
    shape = matrix.shape[0], len(columns)
    return csr_array((matrix.data, indices, matrix.indptr), shape), columns
