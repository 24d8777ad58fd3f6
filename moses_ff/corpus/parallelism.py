"""Finding where the two sides of a corpus stop translating each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from moses_ff.corpus.formats.pairs import Pairs
from moses_ff.corpus.pair_fit import OWN, SHIFTS, Fit, fit_of_lengths, fit_of_words, standardized
from moses_ff.errors import InputError
from moses_ff.progress import log

_BLOCK_PAIRS = 4000
_LEAST_PAIRS = 20
_LONGEST_SENTENCE = 1000  # characters
# A translation's fit is 1.4 to 2.6 on average, depending on the languages. Another sentence's is 0.
_LEAST_FIT = 0.6
_LEAST_GAIN_BY_SHIFT = 0.6
_EVIDENCE_NEEDED = 20
_PLAIN_FIT_OF_LENGTHS, _PLAIN_FIT_PAIRS = 0.4, 100
_TOLERATED_SHARE = 0.05
_SLACK_PAIRS = 20


@dataclass(frozen=True)
class Stretch:
    """Rows whose sides do not belong together."""

    rows: range
    shift: int  # how many rows later the translations are; 0 if they are not near
    is_last: bool  # it runs to the end


def require_parallel(pairs: Pairs, override: str) -> None:
    """Refuse a corpus that goes wrong for good, or in much of it. Warn of a short lapse."""
    stretches = find_unparallel(pairs.source, pairs.target)
    if not stretches:
        return
    first = max(stretches, key=lambda stretch: len(stretch.rows))
    wrong = len({row for stretch in stretches for row in stretch.rows})
    if wrong > _TOLERATED_SHARE * len(pairs.source):
        first = stretches[0]
    elif stretches[-1].is_last:
        first = stretches[-1]
    else:
        log.warning(
            "%s: about %d pairs from here do not seem to be translations; going on all the same",
            *(pairs.place_of(first.rows.start), len(first.rows)),
        )
        return
    lines = f"{abs(first.shift)} line{'s' * (abs(first.shift) > 1)}"
    cause = (
        f"each translation comes {lines} too {'late' if first.shift > 0 else 'early'}"
        if first.shift
        else "they are unrelated, or shifted by many lines"
    )
    raise InputError(
        f"{pairs.place_of(first.rows.start)}: from about here the two sides are not parallel:"
        f" {cause}. Some {wrong:,} of {len(pairs.source):,} pairs are affected. Look for a missing,"
        f" split or added line; if the corpus is right, go on with {override}"
    )


def find_unparallel(source: Sequence[str], target: Sequence[str]) -> list[Stretch]:
    """In order. It takes some twenty wrong pairs in a row to tell."""
    rows = _distinct_rows(source, target)
    if len(rows) < _LEAST_PAIRS:
        return []
    blocks = np.array_split(rows, -(-len(rows) // _BLOCK_PAIRS))
    parts = []
    for block in blocks:
        left, right = (
            [side[row][:_LONGEST_SENTENCE] for row in block] for side in (source, target)
        )
        lengths = fit_of_lengths(left, right)
        if block is not blocks[-1] and _is_plainly_parallel(lengths):  # words take far longer
            parts.append(np.full(lengths.shape, -1.0))
        else:
            parts.append(_doubts(lengths, fit_of_words(left, right)))
    doubts = np.concatenate(parts)
    found = [
        (range(max(0, run.start + min(0, shift)), run.stop), shift)  # from the missing lines on
        for shift in SHIFTS
        for run in _runs(doubts[:, OWN + shift])
    ]
    # A shift explains more than "unrelated" does, and its start is sharper.
    shifted = [run for run, shift in found if shift]
    return [
        Stretch(
            range(rows[run.start], rows[run[-1]] + 1), shift, len(rows) - run.stop < _SLACK_PAIRS
        )
        for run, shift in sorted(found, key=lambda each: each[0].start)
        if shift or not any(_starts_with(run, other) for other in shifted)
    ]


def _starts_with(run: range, other: range) -> bool:
    return other.start - _SLACK_PAIRS <= run.start < other.stop


def _distinct_rows(source: Sequence[str], target: Sequence[str]) -> list[int]:
    """Several translations of one sentence would fit each other's rows as well as their own."""
    first_rows: dict[str, int] = {}
    for row, (left, right) in enumerate(zip(source, target, strict=True)):
        if left.strip() and right.strip():
            first_rows.setdefault(left, row)
    return list(first_rows.values())


def _is_plainly_parallel(lengths: Fit) -> bool:
    sums = np.convolve(lengths[:, OWN], np.ones(_PLAIN_FIT_PAIRS), "valid")
    return bool(sums.min() > _PLAIN_FIT_OF_LENGTHS * _PLAIN_FIT_PAIRS)


def _doubts(lengths: Fit, words: Fit) -> Fit:
    """For each row, the evidence for each shift; in the column `OWN`, for being unrelated."""
    fit = standardized(lengths + words)
    doubts = fit - fit[:, [OWN]] - _LEAST_GAIN_BY_SHIFT
    # Lengths alone may say nothing even of a right pair, as in a list of words.
    doubts[:, OWN] = (_LEAST_FIT - fit[:, OWN]) * words.any(axis=1)
    return doubts


def _runs(doubt: NDArray[np.float64]) -> Iterator[range]:
    """Page's cumulative sum test: each run ends where its evidence is greatest."""
    total = np.concatenate(([0], np.cumsum(doubt)))
    evidence = total - np.minimum.accumulate(total)
    starts = np.flatnonzero(evidence == 0)
    for index in np.flatnonzero(np.maximum.reduceat(evidence, starts) > _EVIDENCE_NEEDED):
        start, stop = starts[index], starts[index + 1] if index + 1 < len(starts) else None
        yield range(start, start + evidence[start:stop].argmax())
