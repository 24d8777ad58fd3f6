"""Draws the classifier's examples from a table, by what a system did with its entries."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.grammar.inputs import Inputs
from moses_ff.grammar.packed import Range
from moses_ff.machine.workers import Workers
from moses_ff.pruning.columns import Columns, Evidence, Floats, Keys, Reader
from moses_ff.pruning.features import feature_matrix
from moses_ff.pruning.options import PruneOptions
from moses_ff.pruning.usage import Usage

KINDS = ("gapless", "gapped")

_MOST_POSITIVES = 10_000
_FOUND = np.dtype([("key", "u8"), ("chunk", "u4"), ("row", "u4"), ("group", "u1")])


@dataclass(frozen=True)
class Examples:
    """Of one kind of entry."""

    positives: Floats
    uses: NDArray[np.int64]  # of each positive
    negatives: Floats
    log_odds: float  # of a positive among all that could be drawn, less those among the examples


def draw_examples(
    workers: Workers[Reader],
    evidence: Evidence,
    usage: Usage,
    groups: Sequence[str],
    options: PruneOptions,
) -> dict[str, Examples]:
    """For the kinds that the table has."""
    used, uses = np.unique(usage.best, return_counts=True)
    chunks = evidence.chunks()
    most_negatives = int(_MOST_POSITIVES * options.ratio)
    searched = usage.searched[: 0 if options.negatives == "table" else None]
    find = partial(_find, Inputs(usage.sentences), used, searched, options.negatives, options.seed)
    found, totals = np.zeros(0, _FOUND), np.zeros(2 * len(KINDS), np.int64)
    bounds = np.full(len(totals), np.iinfo(np.uint64).max, np.uint64)
    for more in workers.each("Finding examples", find, list(enumerate(chunks))):
        totals += np.bincount(more["group"], minlength=len(totals))
        found = np.concatenate([found, more[more["key"] <= bounds[more["group"]]]])
        if len(found) > 8 * most_negatives:
            parts = [_lowest(found, group, most_negatives) for group in range(len(totals))]
            found = np.concatenate(parts)
            for group, part in enumerate(parts):
                bounds[group] = part["key"][-1] if len(part) == most_negatives else bounds[group]

    drawn = []
    for kind in range(len(KINDS)):
        drawn.append(positives := _lowest(found, 2 * kind, _MOST_POSITIVES))
        drawn.append(_lowest(found, 2 * kind + 1, int(len(positives) * options.ratio)))
    chosen = np.sort(np.concatenate(drawn), order=["chunk", "row"])
    tasks = [(chunks[i], chosen["row"][chosen["chunk"] == i]) for i in np.unique(chosen["chunk"])]
    described = list(workers.each("Describing them", partial(_describe, groups), tasks))
    features, keys = (
        (np.concatenate(each) for each in zip(*described, strict=True))
        if tasks
        else (np.zeros((0, 0), np.float32), used[:0])
    )

    examples = {}
    for kind, name in enumerate(KINDS):
        is_positive, is_negative = chosen["group"] == 2 * kind, chosen["group"] == 2 * kind + 1
        if totals[2 * kind : 2 * kind + 2].any():
            shares = (totals[2 * kind : 2 * kind + 2] + 1) / [
                is_positive.sum() + 1,
                is_negative.sum() + 1,
            ]
            examples[name] = Examples(
                features[is_positive],
                uses[np.searchsorted(used, keys[is_positive])],
                features[is_negative],
                float(np.log(shares[0] / shares[1])),
            )
    return examples


def _lowest(found: NDArray[np.void], group: int, count: int) -> NDArray[np.void]:
    """Keys are hashes, so these are a random sample that the order of the table does not change."""
    members = found[found["group"] == group]
    return np.asarray(members[np.argsort(members["key"], kind="stable")[:count]])


def _find(
    inputs: Inputs,
    used: Keys,
    searched: Keys,
    negatives: str,
    seed: int,
    reader: Reader,
    numbered: tuple[int, Range],
) -> NDArray[np.void]:
    """The entries that could be examples. Their groups are positive and negative for each kind."""
    columns = Columns(reader, numbered[1])
    keys = reader.keys(columns.chunk)
    is_positive = is_among(keys, used)
    if negatives == "table":
        is_negative = ~is_positive
    elif negatives == "searched":
        is_negative = ~is_positive & is_among(keys, searched)
    else:
        matcher = reader.part(
            "matcher", lambda: _engine.TableMatcher(inputs.matcher(), reader.table.words)
        )
        is_negative = (matcher.of(columns.chunk) > 0) & ~is_among(keys, searched)
    rows = np.flatnonzero((is_positive | is_negative) & (columns["is_glue"] == 0))
    found = np.zeros(len(rows), _FOUND)
    found["key"] = keys[rows] * np.uint64(2 * seed + 1)
    found["chunk"], found["row"] = numbered[0], rows
    found["group"] = 2 * (columns["gaps"][rows] > 0) + ~is_positive[rows]
    return found


def _describe(
    groups: Sequence[str], reader: Reader, task: tuple[Range, NDArray[np.uint32]]
) -> tuple[Floats, Keys]:
    columns = Columns(reader, *task)
    return feature_matrix(columns, groups), reader.keys(columns.chunk)


def is_among(keys: Keys, sorted_keys: Keys) -> NDArray[np.bool_]:
    if not len(sorted_keys):
        return np.zeros(len(keys), bool)
    found: NDArray[np.bool_] = sorted_keys[np.searchsorted(sorted_keys[:-1], keys)] == keys
    return found
