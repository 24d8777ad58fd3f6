"""Minimum error rate training (Och, 2003): exact line searches from several starting points."""

import numpy as np

from moses_ff._tuning import Pool
from moses_ff.parallel import ordered_map
from moses_ff.tuning.geometry import Geometry
from moses_ff.tuning.space import Vector, WeightSpace

_RESTARTS = 5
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

    def climb(numbered: tuple[int, np.random.Generator]) -> tuple[float, Vector]:
        restart, random = numbered
        distance = restart / _RESTARTS * reach * geometry.size(start)
        weights = space.normalized(start + distance * geometry.random_direction(random))
        bleu = pool.bleu(weights)
        for _ in range(_MAX_SWEEPS):
            before = bleu
            oblique = [geometry.random_direction(random) for _ in geometry.axes]
            for direction in [*random.permutation(geometry.axes), *oblique]:
                move = direction * reach * geometry.size(weights)
                step, reached = pool.best_step(weights, move)
                if reached > bleu:
                    weights, bleu = space.normalized(weights + step * move), reached
            if bleu - before < _LEAST_SWEEP_GAIN:
                break
        return pool.bleu(weights), weights

    summits = ordered_map(climb, enumerate(random.spawn(_RESTARTS + 1)), threads)
    return max(summits, key=lambda summit: summit[0])[1]
