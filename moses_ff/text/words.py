"""Tokenised text: the one definition of a word, and the words that Moses' formats cannot hold."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from moses_ff.errors import InputError
from moses_ff.files import StrPath, error_at, name_of, read_lines

# As in Moses, only ASCII white space separates words: a no-break space is part of one.
_WORD = re.compile(r"[^ \t\n\r\f\v]+")
RESERVED_WORD = re.compile(r".*\|.*|\[.*\]|</?s>")
_MAY_BE_RESERVED = re.compile(r"[|\[<]")


def split_words(line: str) -> list[str]:
    return _WORD.findall(line)


def checked_words(line: str) -> list[str]:
    """The words of a line, refusing any that a rule table would read as its own syntax."""
    words = split_words(line)
    if _MAY_BE_RESERVED.search(line):
        for word in filter(RESERVED_WORD.fullmatch, words):
            raise InputError(
                f"Moses reads the word {word!r} as syntax (factors, a label or a sentence marker);"
                " escape | [ ] < > as &#124; &#91; &#93; &lt; &gt;"
            )
    return words


def read_sentences(path: StrPath) -> Iterator[list[str]]:
    """Yield the words of each line of a tokenised file."""
    return checked_sentences(read_lines(path), path)


def checked_sentences(lines: Iterable[str], path: StrPath) -> Iterator[list[str]]:
    for number, line in enumerate(lines, 1):
        try:
            yield checked_words(line)
        except InputError as error:
            raise error_at(path, number, error) from None


def common_length(texts: Mapping[StrPath, Sequence[object]]) -> int:
    """The number of lines in parallel files, given for each line something false if it is blank.

    Editors add blank lines at the end, so a file may have more of those than the others.
    """
    length = min(map(len, texts.values()))
    if any(any(lines[length:]) for lines in texts.values()):
        counts = ", ".join(f"{name_of(path)} has {len(lines):,}" for path, lines in texts.items())
        raise InputError(f"these files must have the same number of lines: {counts}")
    return length
