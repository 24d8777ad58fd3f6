"""Maximum expected BLEU, with a pull towards the weights that tuning started from.

The objective is smooth, so it finds a broad summit where MERT finds a narrow one that only the dev
set has. Distances between weights are measured by their effect on the scores.
"""

import numpy as np
from threadpoolctl import threadpool_limits

from moses_ff._tuning import Pool
from moses_ff.tuning.geometry import Geometry
from moses_ff.tuning.space import Vector, WeightSpace

_SHARPNESS = 20  # scores become log probabilities once the absolute weights add up to this
_PRIOR_SENTENCES = 10  # the pull is this over the number of sentences, in BLEU a squared unit
_FAR = 3  # units, past which it grows no stronger
_CAUTION = 0.01  # the same towards the last weights: the pool says little of distant ones
_MAX_STEPS = 40
_TOLERANCE = 1e-5  # as a share of BLEU


def optimize(
    pool: Pool,
    space: WeightSpace,
    start: Vector,
    random: np.random.Generator,
    threads: int | None,
    reach: float = 1.0,
) -> Vector:
    from scipy.optimize import Bounds, minimize

    geometry = Geometry(pool, space)
    if not len(geometry.axes):
        return start
    scale = _sharpening(space, start)
    origin = scale * start
    prior = _sharpening(space, space.prior) * space.prior if space.scalable else scale * space.prior
    towards_prior = ((prior - origin) * geometry.spreads)[geometry.free]
    least = np.where(space.usual > 0, -origin * geometry.spreads, -np.inf)[geometry.free]
    pull, caution = _PRIOR_SENTENCES / pool.sentence_count, _CAUTION / reach**2

    def loss(move: Vector) -> tuple[float, Vector]:
        bleu, gradient = pool.expected_bleu(origin + move @ geometry.axes)
        off = move - towards_prior
        tapering = np.hypot(1, off / _FAR)  # the pseudo-Huber loss
        cost = pull * _FAR**2 * (tapering - 1).sum() + caution * move @ move / 2
        return cost - bleu, pull * off / tapering + caution * move - geometry.axes @ gradient

    with threadpool_limits(1):
        found = minimize(
            loss,
            np.maximum(least, 0),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(least),
            options={"maxiter": _MAX_STEPS, "ftol": _TOLERANCE},
        )
    weights = start + found.x @ geometry.axes / scale
    weights[geometry.free & (space.usual > 0) & (weights < 0)] = 0  # rounding
    return np.asarray(weights)


def expected_bleu(pool: Pool, space: WeightSpace, weights: Vector) -> float:
    return pool.expected_bleu(_sharpening(space, weights) * weights)[0]


def _sharpening(space: WeightSpace, weights: Vector) -> float:
    return _SHARPNESS / (float(np.abs(weights[space.tuneable]).sum()) or 1)
