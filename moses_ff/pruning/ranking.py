"""Ranks every entry of a table once, on disk, and then tells which stay at any size."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from moses_ff.errors import InputError
from moses_ff.grammar.packed import Range
from moses_ff.machine.scratch import Spill, require_disk
from moses_ff.machine.workers import Workers
from moses_ff.pruning.columns import Columns, Evidence, Floats, Keys, Reader

_PROTECTED = np.uint64(2**64 - 1)
_DIGIT_BITS = 16
_TASK_BYTES = 60 << 20


class Ranking:
    """A rank is a rating, then a count and probability to break ties, then a random number."""

    def __init__(
        self,
        workers: Workers[Reader],
        evidence: Evidence,
        rate: Callable[[Columns], Floats],
        protects_words: bool,
        entries: int,
    ) -> None:
        require_disk((evidence.folder, 8 * entries))
        self._spill, self.chunks = Spill(evidence.folder, "ranks"), evidence.chunks()
        task = partial(_rank, rate, protects_words, self._spill)
        self.tallies: Counter[str] = Counter()
        for tally in workers.each(
            "Rating entries", task, list(enumerate(self.chunks)), _TASK_BYTES
        ):
            self.tallies.update(tally)

    def least_rated(self, rating: float) -> int:
        """The lowest rank with that rating."""
        return int(_ordered(np.array([rating], np.float32))[0]) << 32

    def least_of_best(self, count: int) -> int:
        """The lowest rank that at most `count` entries reach, if that many may go unprotected."""
        found = 0
        for shift in range(64 - _DIGIT_BITS, -1, -_DIGIT_BITS):
            digits = np.zeros(1 << _DIGIT_BITS, np.int64)
            for ranks in self._ranks():
                rest = (ranks >> np.uint64(shift)) - np.uint64(found >> shift)
                digits += np.bincount(
                    rest[rest < len(digits)].astype(np.int64), minlength=len(digits)
                )
            from_the_top = np.cumsum(digits[::-1])
            fitting = int(np.searchsorted(from_the_top, count, "right"))
            if fitting == len(digits):
                return found
            count -= int(from_the_top[fitting - 1]) if fitting else 0
            found += len(digits) - 1 - fitting << shift
        return min(found + 1, int(_PROTECTED))

    def masks(self, least: int) -> Iterator[NDArray[np.bool_]]:
        """For each chunk, the entries that stay."""
        return (ranks >= np.uint64(least) for ranks in self._ranks())

    def _ranks(self) -> Iterator[Keys]:
        return (np.frombuffer(self._spill.read(i), np.uint64) for i in range(len(self.chunks)))


def _rank(
    rate: Callable[[Columns], Floats],
    protects_words: bool,
    spill: Spill,
    reader: Reader,
    numbered: tuple[int, Range],
) -> dict[str, int]:
    columns = Columns(reader, numbered[1])
    ratings = rate(columns).astype(np.float32) + np.float32(0)  # without −0
    if np.isnan(ratings).any():
        raise InputError("an entry's rating is not a number; are the table and classifier whole?")
    second = np.log(columns["count"] + np.float32(1e-9)) + columns["direct"]
    noise = np.random.default_rng(numbered[0]).integers(1 << 16, size=len(ratings), dtype=np.uint64)
    ranks = _ordered(ratings) << np.uint64(32) | _ordered(second) & np.uint64(0xFFFF0000) | noise
    is_protected = columns["is_glue"] > 0
    if protects_words:
        is_word = (columns["source_words"] == 1) & (columns["gaps"] == 0)
        is_protected |= is_word & (columns["rank"] == 0)
    ranks[is_protected] = _PROTECTED
    spill.write(numbered[0], [ranks])

    tally = {"protected": is_protected.sum(), "counted": np.count_nonzero(columns["count"])}
    for name in {"joint_sentences", "occurrences"} & columns.keys():
        tally[name] = np.count_nonzero(columns[name])
    return {name: int(count) for name, count in tally.items()}


def _ordered(values: Floats) -> Keys:
    """Integers of 32 bits in the order of these numbers."""
    bits = np.ascontiguousarray(values, np.float32).view(np.int32)
    return (bits ^ (bits >> 31 | np.int32(-(2**31)))).view(np.uint32).astype(np.uint64)
