"""Minimum error rate training (Och, 2003): exact line searches from several starting points."""

import numpy as np

from moses_ff._tuning import Pool
from moses_ff.machine.parallel import ordered_map
from moses_ff.tuning.geometry import Geometry
from moses_ff.tuning.space import Vector, WeightSpace

_RESTARTS = 5
_RADIUS = 0.6  # the pool says little of weights that differ by more than this share in all
_SMALL_SPREAD = 0.1  # a feature that varies less may need any weight
_STEPS = np.geomspace(1e-3, 1, 40)
_MAX_SWEEPS = 10
_LEAST_SWEEP_GAIN = 0.02  # BLEU


def optimize(
    pool: Pool,
    space: WeightSpace,
    start: Vector,
    random: np.random.Generator,
    threads: int | None,
    reach: float = 1.0,
) -> Vector:
    """The best weights for `pool` that climbing from `start` and from points around it finds.

    With a `reach` of 1, a restart or a step may move the weights by as much as their own size.
    """
    geometry = Geometry(pool, space)
    if not len(geometry.axes):
        return start
    radius = _RADIUS * reach * (np.abs(start[space.tuneable]).sum() or np.inf)
    bounded = geometry.spreads >= _SMALL_SPREAD

    def climb(numbered: tuple[int, np.random.Generator]) -> tuple[float, Vector]:
        restart, random = numbered
        distance = restart / _RESTARTS * reach * geometry.size(start)
        jump = distance * geometry.random_direction(random)
        weights = start + jump * _steps_within(radius, 0 * jump, jump * bounded)[1]
        bleu = pool.bleu(weights)
        for _ in range(_MAX_SWEEPS):
            before = bleu
            oblique = [geometry.random_direction(random) for _ in geometry.axes]
            for direction in [*random.permutation(geometry.axes), *oblique]:
                move = direction * reach * geometry.size(weights)
                least, most = _steps_within(radius, (weights - start) * bounded, move * bounded)
                middle, half = weights + move * (most + least) / 2, move * (most - least) / 2
                step, reached = pool.best_step(middle, half)
                if reached > bleu:
                    weights, bleu = middle + step * half, reached
            if bleu - before < _LEAST_SWEEP_GAIN:
                break
        return pool.bleu(weights), weights

    summits = ordered_map(climb, enumerate(random.spawn(_RESTARTS + 1)), threads)
    return max(summits, key=lambda summit: summit[0])[1]


def _steps_within(radius: float, offset: Vector, move: Vector) -> tuple[float, float]:
    """The least and the most of `move`, up to all of it, that keeps `offset` inside the radius."""
    steps = np.concatenate([-_STEPS, _STEPS])
    inside = steps[np.abs(offset + steps[:, None] * move).sum(axis=1) <= radius]
    return inside.min(initial=0), inside.max(initial=0)
