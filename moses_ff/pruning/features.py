"""The classifier's features, in groups. Tu, Zhou and Zong's (2015) names are in the comments."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from moses_ff.errors import InputError
from moses_ff.pruning.columns import Columns, Floats
from moses_ff.pruning.options import PruneOptions

_UNCOMPOSED = -10  # Zens et al.'s log-probability for what no shorter entries give
_LOWEST_SCORE = -30
_SHAPE = (
    "gaps",
    "source_words",
    "target_words",
    "loose_sources",
    "loose_targets",
    "loose_edges",
    "edge_gaps",
    "moved_gaps",
)


class Group(NamedTuple):
    values: Callable[[Columns], Sequence[Any]]
    family: str = ""  # of the columns that it needs beyond the table's own
    parses: tuple[str, ...] = ()  # the options of which it needs one


def log_ratio_to_composed(columns: Columns) -> Floats:
    composed = columns["composed"]
    return columns["direct"] - np.where(composed > -np.inf, composed, np.float32(_UNCOMPOSED))


def _lengths(columns: Columns) -> Floats:
    return np.maximum([columns["source_words"], columns["target_words"]], 1)


def _bits(side: str) -> Group:
    def values(columns: Columns) -> list[Any]:
        marks = ("opens", "closes", "first_linked", "last_linked")
        return [*(columns[f"{side}_{mark}"] > 0.5 for mark in marks), columns[f"{side}_words"] == 1]

    return Group(values, "syntax", (f"{side}_parses", f"{side}_trees"))


def _counts(columns: Columns) -> list[Any]:
    names = ("count", "source_count", "source_sentences", "target_sentences", "joint_sentences")
    logs = [np.log(columns[name] + 0.01) for name in (*names, "rarest_word")]
    return [*logs, columns["source_chance"]]


GROUPS = {
    "probabilities": Group(lambda c: [np.maximum(c["scores"], _LOWEST_SCORE)]),  # PLTP, RLTP
    "reordering": Group(lambda c: [c["orientations"]], "reordering"),  # LRP
    "p-value": Group(lambda c: [np.log1p(c["significance"])], "cooccurrence"),  # PV
    "length-ratio": Group(lambda c: [_lengths(c).min(axis=0) / _lengths(c).max(axis=0)]),
    "ratios": Group(lambda c: list(_lengths(c) / _lengths(c)[::-1])),
    "source-syntax": _bits("source"),  # SS
    "target-syntax": _bits("target"),  # TS
    "source-dependency": Group(lambda c: [c["source_well_formed"]], "syntax", ("source_parses",)),
    "target-dependency": Group(lambda c: [c["target_well_formed"]], "syntax", ("target_parses",)),
    "dependency": Group(lambda c: [c["well_formed"]], "syntax", ("source_parses", "target_parses")),
    "counts": Group(_counts, "cooccurrence"),
    "rank": Group(
        lambda c: [np.log1p(c["rank"]), np.log(c["rivals"]), c["direct"] - c["best_score"]]
    ),
    "shape": Group(lambda c: [c[name] for name in _SHAPE]),
    "entropy": Group(lambda c: [log_ratio_to_composed(c), c["composed"] > -np.inf], "composition"),
    "similarity": Group(lambda c: [c["similarities"]], "similarity"),
}
DEFAULT_GROUPS = ("probabilities", "p-value", "counts", "rank", "shape", "entropy")


def require_parses(names: Sequence[str], options: PruneOptions) -> None:
    for name in names:
        if GROUPS[name].parses and not any(getattr(options, key) for key in GROUPS[name].parses):
            flags = " or ".join(f"--{key.replace('_', '-')}" for key in GROUPS[name].parses)
            raise InputError(f"the features {name} need {flags}")


def feature_matrix(columns: Columns, names: Sequence[str]) -> Floats:
    values = [each for name in names for each in GROUPS[name].values(columns)]
    return np.column_stack(values).astype(np.float32, copy=False)
