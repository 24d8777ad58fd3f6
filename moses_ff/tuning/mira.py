"""k-best MIRA (Cherry and Foster, 2012)."""

import numpy as np

from moses_ff._tuning import Mira, Pool
from moses_ff.tuning.space import Vector, WeightSpace

_EPOCHS = 60
_MAX_UPDATE = 0.01  # the paper's C
_DECAY = 0.999  # of the background document


def optimize(
    pool: Pool,
    space: WeightSpace,
    start: Vector,
    random: np.random.Generator,
    threads: int | None,
    reach: float = 1.0,
) -> Vector:
    """The averaged weights of the best epoch. Each update needs the last, so it uses one thread."""
    mira = Mira(start, space.tuneable.tolist(), reach * _MAX_UPDATE, _DECAY)
    orders = (random.permutation(pool.sentence_count).tolist() for _ in range(_EPOCHS))
    return np.array(max((mira.epoch(pool, order) for order in orders), key=pool.bleu))
