"""Reads Moses' n-best lists, a sentence at a time."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from moses_ff.decoding.decoder import MAX_NBEST
from moses_ff.errors import InputError
from moses_ff.files import StrPath, error_at, name_of, read_lines
from moses_ff.text.words import split_words

_SEPARATOR = "|||"
_SEGMENT = re.compile(r"\|\d+-\d+\|")  # from -report-segmentation


@dataclass(frozen=True)
class Entry:
    sentence: int
    words: list[str]
    total: float
    fields: list[str]
    line: int

    def with_scores(self, name: str, scores: Sequence[float], total: float) -> str:
        number, text, old, _, *rest = self.fields
        added = f"{old.rstrip()} {name}= {' '.join(f'{score:g}' for score in scores)} "
        return _SEPARATOR.join([number, text, added, f" {total:.8g}{' ' * bool(rest)}", *rest])


def read_lists(path: StrPath, sources: Sequence[str], origin: StrPath) -> Iterator[list[Entry]]:
    """One for each of `sources`, the lines of `origin`. That of a blank line may be empty."""
    done = 0

    def skipped(until: int) -> Iterator[list[Entry]]:
        for number in range(done, until):
            if split_words(sources[number]):
                raise InputError(
                    f"{name_of(path)} has no translation numbered {number},"
                    f" for line {number + 1} of {name_of(origin)}"
                )
            yield []

    entries = (_entry(path, *each) for each in enumerate(read_lines(path), 1) if each[1].strip())
    for sentence, group in groupby(entries, key=lambda entry: entry.sentence):
        listed = list(islice(group, MAX_NBEST + 1))
        for wrong, cause in (
            (sentence < done, f"sentence {sentence} comes after {done - 1}; sort the list"),
            (
                sentence >= len(sources),
                f"sentence {sentence}, counted from 0, is past the end of {name_of(origin)}",
            ),
            (len(listed) > MAX_NBEST, f"a sentence may have at most {MAX_NBEST:,} translations"),
        ):
            if wrong:
                raise error_at(path, listed[0].line, cause)
        yield from skipped(sentence)
        yield listed
        done = sentence + 1
    yield from skipped(len(sources))


def _entry(path: StrPath, number: int, line: str) -> Entry:
    fields = line.split(_SEPARATOR)
    try:
        sentence, total = int(fields[0]), float(fields[3])
        if sentence < 0 or not math.isfinite(total):
            raise ValueError
    except (ValueError, IndexError):
        raise error_at(path, number, "expected number ||| text ||| scores ||| total") from None
    words = [word for word in split_words(fields[1]) if not _SEGMENT.fullmatch(word)]
    if any("|" in word.strip("|") for word in words):
        raise error_at(path, number, "factors are not supported; have Moses write only the words")
    return Entry(sentence, words, total, fields, number)
