"""How well each source sentence fits its own target, and the targets around that.

Fit takes no dictionary and no knowledge of the languages. It has three signs:
- the lengths agree;
- both sides have the same numbers, names or other rare tokens;
- sources that share a rare word have targets that share one too.

Each sign is in standard deviations over the sentence's candidates. So in text that is not parallel,
the own target's fit is 0 on average.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import TYPE_CHECKING

import numpy as np
import regex
from numpy.typing import NDArray

from moses_ff.corpus.bare_words import UNSPACED

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Fit = NDArray[np.float64]  # a row for each source, and a column for each of `SHIFTS`
Rows = NDArray[np.int64]

OWN = 5
SHIFTS = range(-OWN, OWN + 1)

_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]"
_STEM = regex.compile(rf"(?V1)(?|({_LETTER}{{1,6}}){_LETTER}*|(\d+|\S))")
_TWO_UNSPACED = regex.compile(rf"(?=([{UNSPACED}]{{2}}))")
_RAREST_WORDS = 4


def fit_of_lengths(source: Sequence[str], target: Sequence[str]) -> Fit:
    left, right = (np.log([len(line) + 2 for line in side]) for side in (source, target))
    expected = left + np.median(right - left)
    return standardized(-np.abs([np.roll(right, -shift) - expected for shift in SHIFTS]).T)


def fit_of_words(source: Sequence[str], target: Sequence[str]) -> Fit:
    """All 0 for a sentence whose words tell nothing."""
    left, right = _bags(source, target)
    size = len(source)
    in_left, in_right = left.sum(axis=0), right.sum(axis=0)
    copied = _weighted(left, _rarity(np.maximum(in_left, in_right), size, 1) * (in_right > 0))
    telling = _weighted(right, np.sqrt(_rarity(in_right, size, 2)) * (in_right > 1))
    rows, partners = _sharing_rare_words(left)
    copies, echoes = [], []
    for shift in SHIFTS:
        moved = np.roll(np.arange(size), -shift)
        copies.append(copied.multiply(right[moved]).sum(axis=1))
        shared = telling[moved[rows]].multiply(telling[moved[partners]]).sum(axis=1)
        echoes.append(np.bincount(rows, shared, size))
    return standardized(np.transpose(copies)) + standardized(np.transpose(echoes))


def standardized(fit: Fit) -> Fit:
    spread = fit.std(axis=1, keepdims=True)
    return np.asarray(
        (fit - fit.mean(axis=1, keepdims=True)) / np.where(spread > 1e-6, spread, np.inf)
    )


def _bags(source: Sequence[str], target: Sequence[str]) -> "tuple[csr_array, csr_array]":
    """Which tokens each sentence has, in a vocabulary of both languages."""
    from scipy.sparse import csr_array

    numbers: dict[str, int] = defaultdict(count().__next__)
    bags = [
        sorted(set(map(numbers.__getitem__, _STEM.findall(line) + _TWO_UNSPACED.findall(line))))
        for line in map(str.lower, chain(source, target))
    ]
    tokens = np.fromiter(chain.from_iterable(bags), np.int32)
    both = csr_array((np.ones(len(tokens)), tokens, np.cumsum([0, *map(len, bags)])))
    return both[: len(source)], both[len(source) :]


def _rarity(sentences: Fit, size: int, of_common_words: float) -> Fit:
    return np.asarray(np.maximum(0, np.log(size / np.maximum(1, sentences)) - of_common_words))


def _weighted(bags: "csr_array", weights: Fit) -> "csr_array":
    weighted = bags.copy()
    weighted.data = weights[weighted.indices]
    weighted.eliminate_zeros()
    return weighted


def _sharing_rare_words(bags: "csr_array") -> tuple[Rows, Rows]:
    """Each sentence, paired with the last and the next that has each of its rarest words."""
    by_word = bags.tocsc()
    by_word.sort_indices()
    counts = np.diff(by_word.indptr)
    first, frequency = np.repeat(by_word.indptr[:-1], counts), np.repeat(counts, counts)
    uses = np.flatnonzero(frequency > 1)
    uses = uses[np.lexsort((frequency[uses], by_word.indices[uses]))]
    rows = by_word.indices[uses].astype(np.int64)
    uses = uses[np.arange(len(rows)) - np.searchsorted(rows, rows) < _RAREST_WORDS]
    rows, size = by_word.indices[uses].astype(np.int64), bags.shape[0]
    pairs = [
        rows * size + by_word.indices[first[uses] + (uses - first[uses] + step) % frequency[uses]]
        for step in (-1, 1)
    ]
    rows, partners = np.divmod(np.unique(pairs), size)
    return rows, partners
