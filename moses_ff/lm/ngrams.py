"""Counting the n-grams of a text."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

_SPECIAL_WORDS = ("<unk>", "<s>", "</s>")
UNKNOWN, BEGIN, END = range(3)


@dataclass(frozen=True)
class Ngrams:
    """The distinct n-grams of one order, each described by rows of the order below.

    A unigram's row is its word's number, and the order below it has one row, the empty n-gram.
    """

    context: Integers  # the row of all but the last word
    suffix: Integers  # the row of all but the first word
    first_word: Integers
    last_word: Integers
    count: Integers

    def __len__(self) -> int:
        return len(self.count)


def number_words(sentences: Iterable[Sequence[str]]) -> tuple[list[str], Integers]:
    """The vocabulary in order of appearance, and the text as numbers, with sentence markers."""
    numbers = defaultdict(count(len(_SPECIAL_WORDS)).__next__, zip(_SPECIAL_WORDS, count()))
    numbers["<UNK>"] = UNKNOWN  # KenLM reads both spellings as one word
    text = array("q")
    for words in sentences:
        text.append(BEGIN)
        text.extend(map(numbers.__getitem__, words))
        text.append(END)
    del numbers["<UNK>"]
    return list(numbers), np.frombuffer(text, np.int64)


def count_ngrams(text: Integers, vocabulary_size: int, order: int) -> list[Ngrams]:
    """The n-grams of each order up to `order`, or as far as the longest sentence allows."""
    words = np.arange(vocabulary_size, dtype=np.int64)
    empty = np.zeros_like(words)
    tables = [Ngrams(empty, empty, words, words, np.bincount(text, minlength=vocabulary_size))]
    row_ending_at = text.copy()
    ends = np.arange(len(text))
    while len(tables) < order:
        ends = ends[text[ends] != END] + 1
        if not len(ends):
            break
        keys = row_ending_at[ends - 1] * vocabulary_size + text[ends]
        distinct, rows, counts = np.unique(keys, return_inverse=True, return_counts=True)
        context, last_word = np.divmod(distinct, vocabulary_size)
        suffix = np.empty_like(distinct)
        suffix[rows] = row_ending_at[ends]
        row_ending_at[ends] = rows
        tables.append(Ngrams(context, suffix, tables[-1].first_word[context], last_word, counts))
    return tables
