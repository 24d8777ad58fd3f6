"""How each method rates an entry. The higher, the more it is worth keeping."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from moses_ff.pruning.columns import Columns, Floats
from moses_ff.pruning.features import log_ratio_to_composed
from moses_ff.pruning.options import PruneOptions

_COUNT_SLACK = 0.00001  # as in Moses


class Method(NamedTuple):
    rate: Callable[[Columns], Floats]
    least: Callable[[float | None, int], float]  # rating, given --threshold and the sentence pairs
    families: tuple[str, ...] = ()  # of the columns that it needs beyond the table's own


def _or(
    default: float, rating: Callable[[float], float] = float
) -> Callable[[float | None, int], float]:
    return lambda threshold, _: rating(default if threshold is None else threshold)


def _least_significance(threshold: float | None, pairs: int) -> float:
    """By default, just too high for an entry whose three counts are 1."""
    return math.log(pairs) + 0.001 if threshold is None else threshold


_METHODS = {
    "top": Method(lambda c: -c["rank"], _or(20, lambda count: 1 - count)),
    "count": Method(lambda c: c["count"], _or(1, lambda count: count - _COUNT_SLACK)),
    "probability": Method(lambda c: np.exp(c["direct"]), _or(0.01, lambda p: p * (1 - 1e-6))),
    "significance": Method(lambda c: c["significance"], _least_significance, ("cooccurrence",)),
    "entropy": Method(lambda c: c["count"] * log_ratio_to_composed(c), _or(1), ("composition",)),
    "well-formed": Method(lambda c: c["well_formed"], _or(1e-30), ("syntax",)),
    "similarity": Method(lambda c: c["similarities"].max(axis=1), _or(0.5), ("similarity",)),
}


def simple_method(options: PruneOptions) -> Method:
    return _METHODS[options.by if options.method == "threshold" else options.method]


def classifying(decide: Callable[[Columns], Floats], families: tuple[str, ...]) -> Method:
    return Method(decide, _or(0), families)
