"""Interpolated modified Kneser-Ney smoothing, with the same results as KenLM's `lmplz`."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from moses_ff.lm.ngrams import BEGIN, Integers, Ngrams, Text, count_ngrams
from moses_ff.machine.scratch import Spill
from moses_ff.progress import log, progress

Floats = NDArray[np.float64]

_FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)
_COUNT_BINS = 6


class Model:
    """Base-10 logarithms. The text stays in memory, and the shards' n-grams on disk."""

    def __init__(
        self, text: Text, word_counts: Integers, order: int, shards: Sequence[range], spill: Spill
    ) -> None:
        self.text, self._shards, self._spill = text, shards, spill
        self.sizes = np.zeros(order, np.int64)  # by order, from 1
        self.sizes[0] = len(word_counts)
        having = np.zeros((order, _COUNT_BINS), np.int64)  # the n-grams with each count
        preceding = np.zeros(len(word_counts), np.int64)
        # lmplz takes the plain count of the n-gram that sorts last when it is read backwards.
        last_word = len(word_counts) - 1
        before_last = text[np.flatnonzero(text == last_word) - 1].max()
        with progress("Counting n-grams", "parts", len(shards)) as advance:
            for number, words in enumerate(shards):
                tables = count_ngrams(text, words, len(word_counts), order)
                preceding += np.bincount(tables[0].suffix, minlength=len(preceding))
                adjusted = list(_adjusted(tables))
                spill.write(number, [np.stack(table) for table in adjusted])
                row = last_word if before_last in words else -1
                for i, (table, new) in enumerate(zip(tables, adjusted, strict=True), 1):
                    counts = new.counts.copy()
                    if len(rows := np.flatnonzero(table.suffix == row)):
                        row = rows[text[table.end[rows] - i].argmax()]
                        counts[row] = table.counts[row]
                    else:
                        row = -1
                    having[i] += _bins(counts)
                    self.sizes[i] += len(counts)
                advance(1)
        having[0] = _bins(np.append(preceding[:-1], word_counts[-1]))
        self.sizes = self.sizes[self.sizes > 0]
        self._discounts = [_discounts(having[i], i + 1) for i in range(len(self.sizes))]

        uniform = np.full(len(preceding), 1 / (len(preceding) - 1))  # over all but <s>
        nothing = np.zeros_like(preceding)
        self._unigrams, _ = _interpolated(nothing, preceding, self._discounts[0], uniform)
        self.unigrams = np.minimum(np.log10(self._unigrams), 0)
        self.unigrams[BEGIN] = 0
        # By order from 1. An n-gram's is at its word or, if longer, at its `end`.
        self.backoffs = [np.zeros(len(preceding), np.float32)]
        self.backoffs += [np.zeros(len(text), np.float32) for _ in self.sizes[2:]]
        for number in range(len(shards)):
            self._smooth(number)

    def ngrams(self, order: int) -> Iterator[tuple[Integers, Floats]]:
        """The ends and probabilities of an order from 2, arranged alike for any shards."""
        for number in range(len(self._shards)):
            ends, probabilities = (
                self._spill.read(number, 2 * order - 4),
                self._spill.read(number, 2 * order - 3),
            )
            yield np.frombuffer(ends, np.int64), np.frombuffer(probabilities)

    def _smooth(self, number: int) -> None:
        """Replaces a shard's counts with its probabilities."""
        lower = self._unigrams
        parts: list[Integers | Floats] = []
        for i, discounts in enumerate(self._discounts[1:]):
            table = Ngrams(*np.frombuffer(self._spill.read(number, i), np.int64).reshape(4, -1))
            lower, backoffs = _interpolated(
                table.context, table.counts, discounts, lower[table.suffix]
            )
            places = np.full(len(backoffs), len(self.text))
            np.minimum.at(places, table.context, table.end - 1)
            self.backoffs[i][places if i else self.text[places]] = np.log10(backoffs)
            parts += [table.end, np.minimum(np.log10(lower), 0)]
        self._spill.write(number, parts)


def _interpolated(
    contexts: Integers, counts: Integers, discounts: Floats, lower: Floats
) -> tuple[Floats, Floats]:
    """The n-grams' probabilities, and their contexts' back-offs."""
    discount = discounts[np.minimum(counts, 3)]
    totals = np.bincount(contexts, counts)
    backoffs = np.bincount(contexts, discount) / totals
    return (counts - discount) / totals[contexts] + backoffs[contexts] * lower, backoffs


def _adjusted(tables: Sequence[Ngrams]) -> Iterator[Ngrams]:
    """Below the highest order, an n-gram counts the distinct words before it, if any can be."""
    for table, longer in pairwise(tables):
        preceding = np.bincount(longer.suffix, minlength=len(table.counts))
        yield table._replace(counts=np.where(preceding, preceding, table.counts))
    yield tables[-1]


def _bins(counts: Integers) -> Integers:
    return np.bincount(np.minimum(counts, _COUNT_BINS - 1), minlength=_COUNT_BINS)


def _discounts(having: Integers, order: int) -> Floats:
    """What to take from counts of 0, 1, 2 and more, by Chen and Goodman's estimate."""
    if having[1:4].all():
        ratio = having[1] / (having[1] + 2 * having[2])
        discounts = [k - (k + 1) * ratio * having[k + 1] / having[k] for k in (1, 2, 3)]
        if min(discounts) > 0:
            return np.array([0, *discounts])
    log.info("Using fallback discounts for %d-grams: the text is small or repetitive", order)
    return np.array(_FALLBACK_DISCOUNTS)
