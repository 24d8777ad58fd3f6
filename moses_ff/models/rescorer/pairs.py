"""Sentence pairs as numbered pieces, and the batches that the network reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

# As in native/rescorer/pieces.h. The vocabulary's pieces follow these.
PADDING, UNKNOWN, END, FORWARD, BACKWARD, FIRST_PIECE = range(6)

Rows = NDArray[np.int64]

_LENGTH_JITTER = 3
_LENGTH_STEPS = 10  # so targets within a tenth of each other count as equally long


@dataclass(frozen=True)
class Sentences:
    pieces: NDArray[np.int32]  # of all, in a row
    lengths: Rows

    @classmethod
    def of(cls, each: Sequence[NDArray[Any]]) -> "Sentences":
        return cls(np.concatenate(each).astype(np.int32), np.array(list(map(len, each))))

    @cached_property
    def starts(self) -> Rows:
        return np.cumsum(self.lengths) - self.lengths

    def padded(self, rows: Rows, *, backward: bool = False) -> Rows:
        """Those sentences, each with its end."""
        lengths = self.lengths[rows, None]
        columns = np.arange(lengths.max() + 1)
        at = self.starts[rows, None] + (lengths - 1 - columns if backward else columns)
        after = np.where(columns == lengths, END, PADDING)
        return np.where(columns < lengths, self.pieces.take(at, mode="clip"), after)


@dataclass(frozen=True)
class Pairs:
    source: Sentences
    target: Sentences
    vocabulary_size: int
    predicted: int  # the first so many pieces

    def batches(self, rows: Rows, size: int, random: np.random.Generator) -> list[Rows]:
        """Of pairs that are about equally long, with about `size` pieces a side."""
        sources, targets = self.source.lengths[rows] + 1, self.target.lengths[rows] + 1
        jittered = sources + _LENGTH_JITTER * random.random(len(rows))
        order = np.lexsort((jittered, np.floor(_LENGTH_STEPS * np.log(targets))))
        numbers = np.cumsum((sources + targets)[order]) // (2 * size)
        batches = np.split(rows[order], np.flatnonzero(np.diff(numbers)) + 1)
        return [batches[i] for i in random.permutation(len(batches))]
