"""What a user's language model knows of a text."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from moses_ff import _engine

_FREQUENT_WORDS = 100
_LEAST_TELLING_ORDER = 3
_LEAST_TELLING_LENGTH = 5
_SHARE_IF_SEEN = 0.8


def unknown_words(model: Path, words: Sequence[str]) -> list[str]:
    (lengths,) = _engine.matched_ngram_lengths(os.fsencode(model), [list(words)])
    return [word for word, length in zip(words, lengths, strict=True) if not length]


def frequent_words(counts: Counter[str]) -> list[str]:
    """Those that any model of the language has, if it was made of the same tokens."""
    return [word for word, count in counts.most_common(_FREQUENT_WORDS) if count > 2]


def has_seen(model: Path, sentences: Iterable[list[str]]) -> bool:
    """Whether it has every n-gram of most sentences, as only a model made from them does."""
    long = [words for words in sentences if len(words) >= _LEAST_TELLING_LENGTH]
    matched = _engine.matched_ngram_lengths(os.fsencode(model), long)
    order = max(map(max, matched), default=0)
    whole = sum(
        all(length == min(order, i) for i, length in enumerate(lengths, 2)) for lengths in matched
    )
    return order >= _LEAST_TELLING_ORDER and whole > _SHARE_IF_SEEN * len(long)
