"""Counting the n-grams of a text, in shards.

A shard has the n-grams whose last word but one is in some range. So it also has all that share
their contexts, and all their longer and shorter forms down to two words.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Text = NDArray[np.int32]

_SPECIAL_WORDS = ("<unk>", "<s>", "</s>")
UNKNOWN, BEGIN, END = range(3)


class Ngrams(NamedTuple):
    """A shard's distinct n-grams of one order."""

    end: Integers  # the position in the text of its last word, where it first occurs
    context: Integers  # a number, from 0, for all but the last word
    suffix: Integers  # the row of all but the first word; in a bigram, that word
    counts: Integers


def number_words(sentences: Iterable[Sequence[str]]) -> tuple[list[str], Text]:
    """The vocabulary in order of appearance, and the text as numbers, with sentence markers."""
    numbers = defaultdict(count(len(_SPECIAL_WORDS)).__next__, zip(_SPECIAL_WORDS, count()))
    numbers["<UNK>"] = UNKNOWN  # KenLM reads both spellings as one word
    text = array("i")
    for words in sentences:
        text.append(BEGIN)
        text.extend(map(numbers.__getitem__, words))
        text.append(END)
    del numbers["<UNK>"]
    return list(numbers), np.frombuffer(text, np.int32)


def shard_ranges(word_counts: Integers, size: int) -> list[range]:
    """Ranges of words that occur about `size` times together, or else are one word."""
    filled = np.cumsum(word_counts) // size
    cuts = np.flatnonzero(np.diff(filled, prepend=0))
    return [range(*ends) for ends in pairwise(sorted({0, *cuts, *(cuts + 1), len(filled)}))]


def count_ngrams(text: Text, words: range, vocabulary_size: int, order: int) -> list[Ngrams]:
    """The shard's tables of orders 2 to `order`."""
    ends = np.flatnonzero((text >= words.start) & (text < words.stop) & (text != END)) + 1
    rows = text[ends].astype(np.int64)
    keys = text[ends - 1] * np.int64(vocabulary_size) + rows
    tables: list[Ngrams] = []
    for length in range(2, order + 1):
        distinct, new_rows, counts = np.unique(keys, return_inverse=True, return_counts=True)
        first = np.full(len(distinct), len(text))
        np.minimum.at(first, new_rows, ends)
        if tables:
            suffix, word = np.divmod(distinct, vocabulary_size)
            contexts = tables[-1].context[suffix] * vocabulary_size + word
        else:
            contexts, suffix = np.divmod(distinct, vocabulary_size)
        tables.append(Ngrams(first, np.unique(contexts, return_inverse=True)[1], suffix, counts))
        goes_on = text[ends - (length - 1)] != BEGIN
        ends, rows = ends[goes_on], new_rows[goes_on]
        keys = rows * vocabulary_size + text[ends - length]
    return tables
