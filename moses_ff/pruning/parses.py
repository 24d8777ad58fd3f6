"""The parses of one side of a corpus, as arrays by position."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.errors import InputError
from moses_ff.files import StrPath, error_at, name_of, read_lines, read_text
from moses_ff.text.escaping import unescape

Span = tuple[int, int]

_NONE = np.iinfo(np.int16).max
_TREE_TOKEN = re.compile(r"[()]|[^()\s]+", re.ASCII)
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_BRACKET = re.compile("|".join(_BRACKETS), re.IGNORECASE)


def side_parses(
    sentences: Sequence[list[str]], conllu: StrPath | None, bracketed: StrPath | None
) -> list[NDArray[np.int16]]:
    """Each word's head, and the sizes of the shortest constituents that begin and end at it.

    Without trees, dependency subtrees are the constituents. What nothing gives is empty.
    """
    heads: list[list[int]] = []
    if conllu:
        parses = _engine.Parses(os.fsencode(name_of(conllu)), read_text(conllu))
        heads = [parses.heads(words) for words in sentences]
    constituents = _listed(sentences, bracketed) if bracketed else map(subtrees, heads)
    openings, closings = [], []
    for words, spans in zip(sentences, constituents, strict=False):
        opening, closing = [_NONE] * len(words), [_NONE] * len(words)
        for begin, end in spans:
            if end - begin > 1:
                opening[begin] = min(opening[begin], end - begin)
                closing[end - 1] = min(closing[end - 1], end - begin)
        openings.append(opening)
        closings.append(closing)
    return [np.concatenate([[], *rows]).astype(np.int16) for rows in (heads, openings, closings)]


def subtrees(heads: Sequence[int]) -> Iterator[Span]:
    """Those that leave no hole."""
    below = [[word] for word in range(len(heads))]
    for word, head in enumerate(heads):
        while head not in (-1, word) and below[head][-1] != word:  # a cycle ends the climb too
            below[head].append(word)
            head = heads[head]
    return ((min(w), max(w) + 1) for w in below if max(w) - min(w) + 1 == len(w))


def _listed(sentences: Iterable[list[str]], path: StrPath) -> Iterator[list[Span]]:
    trees = dict(_read_trees(path))
    for words in sentences:
        if (spans := trees.get(_plain(words))) is None:
            raise InputError(
                f'{name_of(path)} has no tree for the sentence "{" ".join(words)}";'
                " its leaves must be our tokens"
            )
        yield spans


def _plain(words: Iterable[str]) -> str:
    return _BRACKET.sub(lambda match: _BRACKETS[match[0].upper()], unescape(" ".join(words)))


def _read_trees(path: StrPath) -> Iterator[tuple[str, list[Span]]]:
    """Trees such as (S (NP (N it)) (VP (V rains))), on one line or several."""
    words: list[str] = []
    spans: list[Span] = []
    opened: list[int] = []
    previous, first_line = "", 0
    for number, line in enumerate(read_lines(path), 1):
        for token in _TREE_TOKEN.findall(line):
            if token == "(":
                first_line = first_line if opened else number
                opened.append(len(words))
            elif not opened:
                raise error_at(path, number, f"{token!r} stands outside any brackets")
            elif token == ")":
                spans.append((opened.pop(), len(words)))
                if not opened:
                    yield _plain(words), spans
                    words, spans = [], []
            elif previous != "(":  # otherwise it is a label
                words.append(token)
            previous = token
    if opened:
        raise error_at(path, first_line, "this tree's brackets never close")
