"""BLEU and chrF as sums over sentences, so that a test set is cheap to resample."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.helpers import extract_all_char_ngrams

Counts = NDArray[np.int64]


class SummedMetric(Protocol):
    @property
    def sacrebleu(self) -> Metric:
        """The same metric, for its signature."""

    def counts(self, output: str, references: Sequence[str]) -> Counts: ...

    def score(self, counts: Counts) -> float: ...


class Bleu:
    def __init__(self, lowercase: bool, tokenize: str) -> None:
        self.sacrebleu = BLEU(lowercase, force=True, tokenize=tokenize)

    def counts(self, output: str, references: Sequence[str]) -> Counts:
        found = self.sacrebleu.corpus_score([output], [[each] for each in references])
        return np.array([found.sys_len, found.ref_len, *found.counts, *found.totals])

    def score(self, counts: Counts) -> float:
        matches, totals = counts[2:].reshape(2, -1).tolist()
        length, reference_length = counts[:2].tolist()
        return BLEU.compute_bleu(matches, totals, length, reference_length, "exp").score


class Chrf:
    """sacreBLEU does not show this metric's counts, so they are made here."""

    def __init__(self, lowercase: bool) -> None:
        self.sacrebleu = CHRF(lowercase=lowercase)

    def counts(self, output: str, references: Sequence[str]) -> Counts:
        """For each order: the n-grams of the output, of its best reference, and of both."""
        ours, *theirs = (
            extract_all_char_ngrams(
                text.lower() if self.sacrebleu.lowercase else text, CHRF.CHAR_ORDER
            )
            for text in (output, *references)
        )
        tables = (
            [
                (a.total() * bool(b), b.total(), (a & b).total())
                for a, b in zip(ours, each, strict=True)
            ]
            for each in theirs
        )
        return max(map(np.array, tables), key=self.score)

    def score(self, counts: Counts) -> float:
        rows = [
            (both / ours, both / theirs) for ours, theirs, both in counts.tolist() if ours * theirs
        ]
        if not any(map(any, rows)):
            return 0
        precision, recall = (sum(column) / len(rows) for column in zip(*rows, strict=True))
        weight = CHRF.BETA**2
        return float(100 * (1 + weight) * precision * recall / (weight * precision + recall))
