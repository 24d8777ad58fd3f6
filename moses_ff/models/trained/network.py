"""The span network and the rule tables that it is trained with: losses and their gradients.

native/semantic/trained/span_network.h runs the same network for use.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from moses_ff._engine import WIDEST_SPAN
from moses_ff.corpus.aligned import Integers
from moses_ff.models.nn.layers import (
    Backward,
    Floats,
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

_NOISE_SAMPLES = 8
_SELF_NORMALIZATION = 0.1  # λ: keeps a softmax's sum near 1, so that a dot product is a score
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


@dataclass
class Pass:
    """One batch through the network.

    Each part computes its output or loss, and returns the function that goes back through it.
    """

    examples: Examples
    weights: Weights
    settings: TrainedSettings
    batch: Batch
    random: np.random.Generator
    outcome: Outcome = field(default_factory=Outcome, init=False)

    def run(self, *, training: bool) -> Outcome:
        """Only in `training` are there dropout and gradients."""
        states, back_to_words = self._encode(self.random if training else None)
        inner = slice(self.batch.count, -self.batch.count)  # without the markers
        from_words = self._word_loss(states[inner], self.batch.positions[inner])
        from_spans = self._span_losses(states[inner])
        if training:
            deltas = np.zeros_like(states)
            deltas[inner] = from_words() + from_spans()
            back_to_words(deltas)
        return self.outcome

    def _encode(self, noise: np.random.Generator | None) -> tuple[Floats, Backward]:
        """Each word's state in its sentence.

        The input is x = S E, where S marks each word's spellings and E holds their vectors. So
        dE = Sᵀ dx.
        """
        examples, settings = self.examples, self.settings
        words = examples.words[self.batch.positions]
        if noise:  # rare words pass for unseen ones at times
            chance = settings.word_dropout / (settings.word_dropout + examples.word_counts[words])
            words = words + len(examples.source_words) * (noise.random(len(words)) < chance)
        spelled, rows = _compact(examples.spelled[words])
        embedded = spelled @ self.weights["spellings"][rows]
        states, back = dropout(embedded, settings.dropout, noise)
        backs = [back]
        for layer in range(settings.layers):
            states, back = lstm(
                f"lstm{layer}", states, self.batch.length, self.weights, self.outcome.gradients
            )
            states, back_through_dropout = dropout(states, settings.dropout, noise)
            backs += [back, back_through_dropout]

        def backward(deltas: Floats) -> Floats:
            for back in reversed(backs):
                deltas = back(deltas)
            self._add_rows("spellings", rows, spelled.T @ deltas)
            return deltas

        return states, backward

    def _word_loss(self, states: Floats, positions: Integers) -> Callable[[], Floats]:
        """Tells each word's links from its links elsewhere (noise-contrastive estimation).

        The score that does so best is the log of how much likelier the context makes a link. For a
        word's vector v, a pair's vector r = pairs[pair] + targets[its target word] and k samples:

            z = v · r - log k           dv = Σ dz r           dr = Σ dz v
        """
        examples = self.examples
        vectors, back = self._affine("word", states)
        contrast = examples.with_noise(positions, _NOISE_SAMPLES, self.random)
        pairs, index = np.unique(contrast.pairs, return_inverse=True)
        targets = examples.pair_targets[pairs]
        rules = self.weights["pairs"][pairs] + self.weights["targets"][targets]
        scores = np.einsum("ij,ij->i", rules[index], np.repeat(vectors, contrast.sizes, axis=0))
        logits = scores - float(np.log(_NOISE_SAMPLES))
        weights = contrast.weights * self.settings.word_weight
        d_logits = self._binary_loss("words", logits, contrast.is_observed, weights)

        def backward() -> Floats:
            starts = np.concatenate([[0], np.cumsum(contrast.sizes)])
            by_word = csr_array((d_logits, index, starts), (len(vectors), len(pairs)))
            to_rules = by_word.T @ vectors
            frequent = examples.pair_counts[pairs] >= self.settings.least_pair_count
            self._add_rows("pairs", pairs[frequent], to_rules[frequent])
            ones = np.ones(len(pairs), states.dtype)
            by_target, rows = _compact(csr_array((ones, targets, np.arange(len(pairs) + 1))))
            self._add_rows("targets", rows, by_target.T @ to_rules)
            return back(by_word @ rules)

        return backward

    def _span_losses(self, states: Floats) -> Callable[[], Floats]:
        """The order and gap losses. With (first, last) = ends(state), the span from i to j is

            s = max(0, first_i + last_j + widths[j - i])

        The order logit is swap(s), and a phrase's vector is filler(s). Where s > 0, the sum of
        their two ds goes to each of the three terms.
        """
        hidden = self.settings.span_width
        possible = np.arange(1, min(WIDEST_SPAN, self.batch.length - 2) + 1)
        widths = possible[self.random.random(len(possible)) * possible < _ALWAYS_TRAINED_WIDTH]
        ends, back_to_states = self._affine("ends", states)
        firsts, lasts = ends[:, :hidden].copy(), ends[:, hidden:].copy()
        sizes = len(states) - (widths - 1) * self.batch.count
        parts = [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
        spans = np.empty((sizes.sum(), hidden), states.dtype)
        for width, size, part in zip(widths, sizes, parts, strict=True):
            np.add(firsts[:size], lasts[-size:], out=spans[part])
            spans[part] += self.weights["widths"][width - 1]
        np.maximum(spans, 0, out=spans)

        facts = self.examples.span_facts(self.batch, widths.tolist())
        logits, back_from_swaps = self._affine("swap", spans)
        d_logits = self._binary_loss(
            "order", logits[:, 0], facts.swapped, self.settings.order_weight
        )
        phrases = self.random.permutation(np.flatnonzero(facts.is_phrase))[: len(states)]
        vectors, back_from_fillers = self._affine("filler", spans[phrases])
        beside = self.examples.neighbours(facts.first[phrases], facts.last[phrases], self.random)
        to_fillers = self._neighbour_loss(vectors, beside.ravel())

        def backward() -> Floats:
            deltas = back_from_swaps(d_logits[:, None])
            deltas[phrases] += back_from_fillers(to_fillers)
            deltas *= spans > 0
            to_firsts, to_lasts = np.zeros((2, *firsts.shape), states.dtype)
            by_width = self.outcome.gradients["widths"] = np.zeros_like(self.weights["widths"])
            for width, size, part in zip(widths, sizes, parts, strict=True):
                to_firsts[:size] += deltas[part]
                to_lasts[-size:] += deltas[part]
                by_width[width - 1] = np.ones(size, states.dtype) @ deltas[part]
            return back_to_states(np.hstack([to_firsts, to_lasts]))

        return backward

    def _neighbour_loss(self, vectors: Floats, truth: Integers) -> Floats:
        """Predicts the target words on both sides of a phrase, relative to their frequencies.

        For logits z = v N, class frequencies q, the true class t and Z = Σ q exp z:

            loss = log Z + λ log² Z - z_t
            dz = (1 + 2 λ log Z) q exp z / Z - [t]          dN = vᵀ dz          dv = dz Nᵀ
        """
        matrix, prior = self.weights["neighbours"], self.examples.class_shares
        weight = self.settings.gap_weight
        logits = (vectors @ matrix).reshape(len(truth), len(prior))
        own = np.arange(len(truth)), truth
        right = logits[own].sum()
        d_logits = np.exp(np.minimum(logits, _LARGEST_LOGIT, out=logits), out=logits)
        d_logits *= prior
        sums = d_logits @ np.ones_like(prior)
        log_sums = np.log(sums)
        loss = (log_sums + _SELF_NORMALIZATION * log_sums * log_sums).sum() - right
        self.outcome.losses["gaps"] = weight * float(loss)
        d_logits *= (weight * (1 + 2 * _SELF_NORMALIZATION * log_sums) / sums)[:, None]
        d_logits[own] -= weight
        by_phrase = d_logits.reshape(len(vectors), matrix.shape[1])
        self.outcome.gradients["neighbours"] = vectors.T @ by_phrase
        return by_phrase @ matrix.T

    def _binary_loss(
        self, name: str, logits: Floats, truth: Floats, weights: Floats | float
    ) -> Floats:
        """The cross-entropy w (log(1 + exp z) - y z). Returns dz = w (sigmoid z - y)."""
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        self.outcome.losses[name] = float((weights * (softplus - truth * logits)).sum(dtype=float))
        return weights * (sigmoid(logits) - truth)

    def _affine(self, name: str, inputs: Floats) -> tuple[Floats, Backward]:
        return affine(name, inputs, self.weights, self.outcome.gradients)

    def _add_rows(self, table: str, rows: Integers, gradients: Floats) -> None:
        self.outcome.rows[table], self.outcome.gradients[table] = rows, gradients


def _compact(matrix: csr_array) -> tuple[csr_array, Integers]:
    """The matrix without its empty columns, and the numbers of the others."""
    columns, indices = np.unique(matrix.indices, return_inverse=True)
    shape = matrix.shape[0], len(columns)
    return csr_array((matrix.data, indices, matrix.indptr), shape), columns
