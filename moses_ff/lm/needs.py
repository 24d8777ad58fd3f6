"""The least memory that estimating a language model takes, and that of a finished one."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from moses_ff.corpus.size import distinct_in_whole
from moses_ff.files import StrPath, read_blocks
from moses_ff.lm.ngrams import BEGIN, END, Text
from moses_ff.machine.memory import MB, Needs

SHARD_BYTES = 100  # for each word and order
BINARY_BYTES = 22  # for each n-gram

_TYPE_BYTES = 300
_WRITING_BYTES = 14 * MB
_MOST_HASHES = 1 << 18
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class ModelSize:
    order: int
    words: float
    types: float
    commonest: float  # how often that word occurs
    ngrams: float

    @classmethod
    def of(cls, text: Text, order: int, scale: float = 1) -> "ModelSize":
        """Given a `scale`, `text` is a sample of so many times as much."""
        counts = np.bincount(text)
        types = distinct_in_whole(counts, scale)
        counts[END] = 0  # nothing follows it
        longer = sum(_distinct_ngrams(text, length, scale) for length in range(2, order + 1))
        return cls(order, scale * len(text), types, scale * int(counts.max()), types + longer)

    @property
    def binary_bytes(self) -> float:
        return BINARY_BYTES * self.ngrams

    def needs(self, *, binary: bool = True) -> Needs:
        held = _WRITING_BYTES + _TYPE_BYTES * self.types
        shard = SHARD_BYTES * self.order * self.commonest  # a word's n-grams lie in one
        counting = 4 * self.order * self.words + shard
        return {"the language model": held + max(counting, binary * self.binary_bytes)}


def estimating_needs(text: Text, order: int, *, binary: bool) -> Needs:
    return ModelSize.of(text, order).needs(binary=binary)


def loaded_model_bytes(path: StrPath) -> float | None:
    """None unless the file is a language model, binary or ARPA."""
    start = next(read_blocks(path), b"")
    if start.startswith(b"mmap lm "):
        return Path(path).stat().st_size
    counts = re.findall(rb"^ngram +\d+ *= *(\d+)", start, re.MULTILINE)
    return BINARY_BYTES * sum(map(int, counts)) if counts else None


def _distinct_ngrams(text: Text, length: int, scale: float) -> float:
    """Counts those whose hashes are lowest, so that a large text takes little memory."""
    share = min(1, _MOST_HASHES / len(text))
    highest, kept = np.uint64(int(share * 2**63)), []
    for start in range(0, len(text), _MOST_HASHES):
        words = text[start : start + _MOST_HASHES + length - 1].astype(np.uint64)
        hashes = np.zeros(max(0, len(words) - length + 1), np.uint64)
        is_inside = np.ones(len(hashes), bool)
        for place in range(length):
            column = words[place : place + len(hashes)]
            hashes = (hashes ^ hashes >> np.uint64(32) ^ column) * _MIXER
            is_inside &= (column != BEGIN) | (place == 0)
        kept.append(hashes[is_inside & (hashes >> np.uint64(1) <= highest)])
    return distinct_in_whole(np.unique(np.concatenate(kept), return_counts=True)[1], scale) / share
