"""Interpolated modified Kneser-Ney smoothing, with the same results as KenLM's `lmplz`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from moses_ff.lm.ngrams import BEGIN, Integers, Ngrams
from moses_ff.progress import log

Floats = NDArray[np.float64]

_FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)


@dataclass(frozen=True)
class Weights:
    """Base-10 logarithms for the n-grams of one order. The highest has no back-offs."""

    probability: Floats
    backoff: Floats | None


def smooth(tables: Sequence[Ngrams]) -> list[Weights]:
    predictable_words = len(tables[0]) - 1  # all but <s>
    lower = np.array([1 / predictable_words])
    probabilities, backoffs = [], []
    last_rows = _last_rows(tables)
    for order, (table, counts) in enumerate(zip(tables, _adjusted_counts(tables), strict=True), 1):
        sample = counts.copy()
        if (row := next(last_rows, None)) is not None:
            sample[row] = table.count[row]
        discount = _discounts(sample, order)[np.minimum(counts, 3)]
        total = np.bincount(table.context, counts, len(lower))
        freed = np.bincount(table.context, discount, len(lower))
        backoff = np.divide(freed, total, out=np.ones(len(lower)), where=total > 0)
        own_share = (counts - discount) / total[table.context]
        lower = own_share + backoff[table.context] * lower[table.suffix]
        probabilities.append(np.minimum(np.log10(lower), 0))
        backoffs.append(np.log10(backoff))
    probabilities[0][BEGIN] = 0
    return list(map(Weights, probabilities, [*backoffs[1:], None]))


def _adjusted_counts(tables: Sequence[Ngrams]) -> Iterator[Integers]:
    """Below the highest order, an n-gram counts the distinct words before it, if any can be."""
    for order, table in enumerate(tables[:-1], 1):
        preceding = np.bincount(tables[order].suffix, minlength=len(table))
        yield preceding if order == 1 else np.where(preceding, preceding, table.count)
    yield tables[-1].count


def _last_rows(tables: Sequence[Ngrams]) -> Iterator[int]:
    """The n-gram of each order that sorts last when read backwards.

    `lmplz` estimates discounts from this one's plain count, which shows on small texts.
    """
    row = 0
    for table in tables:
        extensions = np.flatnonzero(table.suffix == row)
        if not len(extensions):
            return
        row = int(extensions[table.first_word[extensions].argmax()])
        yield row


def _discounts(counts: Integers, order: int) -> Floats:
    """What to take from counts of 0, 1, 2 and more, by Chen and Goodman's estimate."""
    having = np.bincount(np.minimum(counts, 5), minlength=5)
    if having[1:4].all():
        ratio = having[1] / (having[1] + 2 * having[2])
        discounts = [k - (k + 1) * ratio * having[k + 1] / having[k] for k in (1, 2, 3)]
        if min(discounts) > 0:
            return np.array([0, *discounts])
    log.info("Using fallback discounts for %d-grams: the text is small or repetitive", order)
    return np.array(_FALLBACK_DISCOUNTS)
