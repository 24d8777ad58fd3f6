"""The weights of a rescorer's scores, beside the total of all the other features.

Those keep their own weights. So the chart is as good as it can be before the rescorer looks at it,
and Moses, which has no rescorer, loses nothing. A row of a pool has their total, then some log
probabilities, then the number of words.
"""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from moses_ff._tuning import Pool
from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.feature_specs import FeatureSpec
from moses_ff.progress import log, progress
from moses_ff.tuning.dev_lists import DevLists
from moses_ff.tuning.geometry import covariance_of
from moses_ff.tuning.space import Vector, language_model_weight

LIST_SIZE = 20  # for each sentence; the search has looked at far more

_USUAL = np.array([0.4, 0.4, 1.0])  # as shares of the language models' weight
_SHARPNESS = 4  # the spread of a list's totals, when they are read as log probabilities
_PRIOR_SENTENCES = 5  # the pull towards the start is this over the number of sentences
_MOST_DECODINGS = 4
_LEAST_EXPECTED_GAIN = 0.1


def best_weights(pool: Pool, start: Vector) -> tuple[Vector, float]:
    """Those with the highest expected BLEU, and how much higher than that of `start` it is."""
    from scipy.optimize import Bounds, minimize

    covariance = covariance_of(pool)
    spreads = np.sqrt(covariance.diagonal().clip(1e-12))
    unit = np.sqrt(max(np.r_[1, start] @ covariance @ np.r_[1, start], 1e-12)) / spreads[1:]
    pull = _SHARPNESS**2 * _PRIOR_SENTENCES / pool.sentence_count

    def expected(move: Vector) -> tuple[float, Vector]:
        weights = np.r_[1, start + move * unit]
        variance = max(weights @ covariance @ weights, 1e-12)
        scale = _SHARPNESS / np.sqrt(variance)
        bleu, gradient = pool.expected_bleu(scale * weights)
        at_fixed_spread = gradient - (gradient @ weights) * (covariance @ weights) / variance
        return bleu, scale * at_fixed_spread[1:] * unit

    def loss(move: Vector) -> tuple[float, Vector]:
        bleu, gradient = expected(move)
        return pull * float(move @ move) / 2 - bleu, pull * move - gradient

    least = np.r_[-start[:-1] / unit[:-1], -np.inf]  # a likelier translation is never worse
    with threadpool_limits(1):
        move = minimize(loss, 0 * start, jac=True, method="L-BFGS-B", bounds=Bounds(least)).x
    weights = start + move * unit
    weights[:-1] = weights[:-1].clip(0)
    rounded = np.array([float(f"{each:.5g}") for each in weights])
    return rounded, expected(move)[0] - expected(0 * start)[0]


def weights_for_lists(pool: Pool) -> Vector:
    """For lists that will not change, and totals of any scale. All are 0 unless they gain."""
    variances = covariance_of(pool).diagonal().clip(1e-12)
    shares = np.sqrt(variances[0] / variances[1:-1])
    weights: Vector = np.r_[shares / len(shares), 0]
    for _ in range(2):
        weights, _ = best_weights(pool, weights)
    before, after = pool.bleu(np.r_[1, 0 * weights]), pool.bleu(np.r_[1, weights])
    return weights if _gains(before, after) else 0 * weights


def tune_rescorer(
    decoder: Decoder, feature: FeatureSpec, lists: DevLists, references: Sequence[Sequence[str]]
) -> tuple[Vector, float, float]:
    """Its weights, and the dev BLEU without and with them. They are 0 unless they gain."""
    columns, pool = decoder.columns[feature.name], Pool(references, 1 + feature.size)
    others = np.concatenate([decoder.weights[each.name] for each in decoder.features])
    others[columns] = 0

    def decode(weights: Vector) -> float:
        named = {**decoder.weights, feature.name: tuple(weights.tolist())}
        found = lists.under(named, range(len(references)), decoder.search.pop_limit)
        with progress("tuning the rescorer", "sentences", len(references)) as advance:
            for sentence, (texts, scores) in enumerate(found):
                pool.add(sentence, texts, np.column_stack([scores @ others, scores[:, columns]]))
                advance(1)
        return pool.decoded_bleu()

    weights = _USUAL * language_model_weight(decoder)
    for number in range(1, _MOST_DECODINGS + 1):
        bleu = decode(weights)
        better, gain = best_weights(pool, weights)
        if gain < _LEAST_EXPECTED_GAIN or number == _MOST_DECODINGS:
            break
        weights = better
    before = pool.bleu(np.r_[1, 0 * weights])
    return (weights, before, bleu) if _gains(before, bleu) else (0 * weights, before, before)


def _gains(before: float, after: float) -> bool:
    if after > before:
        log.info("Dev BLEU: %.2f with the rescorer, and %.2f without it", after, before)
    else:
        log.warning("The rescorer does not raise the dev BLEU of %.2f, so it gets weight 0", before)
    return after > before
