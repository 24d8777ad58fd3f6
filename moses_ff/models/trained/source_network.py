"""The words, gaps and order scores, which read the source alone: their losses and gradients.

native/semantic/trained/span_network.h runs the same network for use.
"""

from collections.abc import Callable

import numpy as np

from moses_ff._engine import WIDEST_SPAN
from moses_ff._training import distinct
from moses_ff.corpus.aligned import Integers
from moses_ff.models.nn.layers import Floats, Weights, initial_matrix, normal
from moses_ff.models.nn.rows import RowGradients, RowProducts
from moses_ff.models.trained.batch_pass import BatchPass
from moses_ff.models.trained.examples import Examples
from moses_ff.models.trained.settings import TrainedSettings

_NOISE_SAMPLES = 8
_ALWAYS_TRAINED_WIDTH = 4  # wider spans are sampled


def initial_source_weights(
    examples: Examples, settings: TrainedSettings, random: np.random.Generator
) -> Weights:
    state, hidden, classes = 2 * settings.width, settings.span_width, len(examples.class_shares)
    return {
        "targets": normal(random, len(examples.target_words), settings.dimension, spread=0.2),
        "pairs": normal(random, len(examples.pair_targets), settings.dimension, spread=0),
        "word": initial_matrix(state, settings.dimension, random),
        "ends": initial_matrix(state, 2 * hidden, random),
        "widths": normal(random, WIDEST_SPAN, hidden, spread=0.1),
        "swap": initial_matrix(hidden, 1, random),
        "filler": initial_matrix(hidden, settings.gap_dimension, random),
        "neighbours": normal(random, settings.gap_dimension, 2 * classes, spread=0.1),
    }


def word_loss(one: BatchPass, states: Floats, positions: Integers) -> Callable[[], Floats]:
    """Tells each word's links from its links elsewhere (noise-contrastive estimation).

    The score that does so best is the log of how much likelier the context makes a link. For a
    word's vector v, a pair's vector r = pairs[pair] + targets[its target word] and k samples, the
    logit is v · r - log k.
    """
    examples, weights = one.examples, one.weights
    vectors, back = one.affine("word", states)
    contrast = examples.with_noise(positions, _NOISE_SAMPLES, one.random)
    pairs, index = distinct(contrast.pairs, len(examples.pair_targets))
    targets = examples.pair_targets[pairs]
    rules = weights["pairs"][pairs] + weights["targets"][targets]
    products = RowProducts(vectors, contrast.words, rules, index)
    logits = products.forward() - float(np.log(_NOISE_SAMPLES))
    shares = contrast.weights * one.settings.word_weight
    d_logits = one.binary_loss("words", logits, contrast.is_observed, shares)

    def backward() -> Floats:
        d_vectors, d_rules = products.backward(d_logits)
        frequent = examples.pair_counts[pairs] >= one.settings.least_pair_count
        one.outcome.tables["pairs"] = RowGradients(pairs[frequent], d_rules[frequent])
        one.outcome.tables["targets"] = RowGradients.summed(
            weights["targets"], targets, d_rules, np.arange(len(pairs))
        )
        return back(d_vectors)

    return backward


def span_losses(one: BatchPass, states: Floats) -> Callable[[], Floats]:
    """The order and gap losses. With (first, last) = ends(state), the span from i to j is

        s = max(0, first_i + last_j + widths[j - i])

    The order logit is swap(s), and a phrase's vector is filler(s). Where s > 0, the sum of
    their two ds goes to each of the three terms.
    """
    hidden, batch = one.settings.span_width, one.batch
    possible = np.arange(1, min(WIDEST_SPAN, batch.length - 2) + 1)
    widths = possible[one.random.random(len(possible)) * possible < _ALWAYS_TRAINED_WIDTH]
    ends, back_to_states = one.affine("ends", states)
    firsts, lasts = ends[:, :hidden].copy(), ends[:, hidden:].copy()
    sizes = len(states) - (widths - 1) * batch.count
    parts = [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
    spans = np.empty((sizes.sum(), hidden), states.dtype)
    for width, size, part in zip(widths, sizes, parts, strict=True):
        np.add(firsts[:size], lasts[-size:], out=spans[part])
        spans[part] += one.weights["widths"][width - 1]
    np.maximum(spans, 0, out=spans)

    facts = one.examples.span_facts(batch, widths.tolist())
    logits, back_from_swaps = one.affine("swap", spans)
    d_logits = one.binary_loss("order", logits[:, 0], facts.swapped, one.settings.order_weight)
    phrases = one.random.permutation(np.flatnonzero(facts.is_phrase))[: len(states)]
    vectors, back_from_fillers = one.affine("filler", spans[phrases])
    beside = one.examples.neighbours(facts.first[phrases], facts.last[phrases], one.random)
    to_fillers = _neighbour_loss(one, vectors, beside.ravel())

    def backward() -> Floats:
        deltas = back_from_swaps(d_logits[:, None])
        deltas[phrases] += back_from_fillers(to_fillers)
        deltas *= spans > 0
        to_firsts, to_lasts = np.zeros((2, *firsts.shape), states.dtype)
        by_width = one.outcome.gradients["widths"] = np.zeros_like(one.weights["widths"])
        for width, size, part in zip(widths, sizes, parts, strict=True):
            to_firsts[:size] += deltas[part]
            to_lasts[-size:] += deltas[part]
            by_width[width - 1] = np.ones(size, states.dtype) @ deltas[part]
        return back_to_states(np.hstack([to_firsts, to_lasts]))

    return backward


def _neighbour_loss(one: BatchPass, vectors: Floats, truth: Integers) -> Floats:
    """Predicts the target words on both sides of a phrase, relative to their frequencies.

    The logits are z = v N, so dN = vᵀ dz and dv = dz Nᵀ.
    """
    matrix, prior = one.weights["neighbours"], one.examples.class_shares
    logits = (vectors @ matrix).reshape(len(truth), len(prior))
    d_logits = one.softmax_loss("gaps", logits, truth, one.settings.gap_weight, prior)
    by_phrase = d_logits.reshape(len(vectors), matrix.shape[1])
    one.outcome.gradients["neighbours"] = vectors.T @ by_phrase
    return by_phrase @ matrix.T
