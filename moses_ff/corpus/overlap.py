"""Which training pairs give away which held-out pairs.

A training pair repeats a held-out pair if, case, spacing, punctuation and numbers apart,
- it has the same source, however that is translated; or
- each of its sides differs by a word or so.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from moses_ff.corpus.bare_words import bare_words

Pair = tuple[str, str]

# Shorter sentences are alike by chance.
_LEAST_WORDS_TO_DIFFER = 4
_LEAST_WORDS_TO_REPLACE = 6
_WORDS_FOR_EACH_EDIT = 8


def find_overlap(training: Iterable[Pair], held_out: Sequence[Pair]) -> list[list[int]]:
    """For each held-out pair, the rising positions of the training pairs that repeat it.

    The text may be raw or tokenised. `training` is read once, and only `held_out` is indexed.
    A pair with an empty source repeats nothing.
    """
    distinct = list(dict.fromkeys(held_out))
    index = _Index(distinct)
    repeats: dict[Pair, list[int]] = {pair: [] for pair in distinct}
    for row, pair in enumerate(training):
        for match in index.repeated_by(*pair):
            repeats[distinct[match]].append(row)
    return [repeats[pair] for pair in held_out]


class _Index:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        self._sources = [bare_words(source) for source, _ in pairs]
        self._targets = [bare_words(target) for _, target in pairs]
        self._by_letters: dict[str, list[int]] = defaultdict(list)
        self._by_bigram: dict[tuple[str, str], list[int]] = defaultdict(list)
        counts = Counter(bigram for words in self._sources for bigram in pairwise(words))
        for row, words in enumerate(self._sources):
            if letters := _letters(pairs[row][0], words):
                self._by_letters[letters].append(row)
            for piece in _pieces(words):
                self._by_bigram[min(pairwise(piece), key=counts.__getitem__)].append(row)

    def repeated_by(self, source: str, target: str) -> set[int]:
        words = bare_words(source)
        shared = self._by_bigram.keys() & pairwise(words)
        candidates = {row for bigram in shared for row in self._by_bigram[bigram]}
        near = [row for row in candidates if _is_near(self._sources[row], words)]
        translation = bare_words(target) if near else []
        return {
            *self._by_letters.get(_letters(source, words), ()),
            *(row for row in near if _is_near(self._targets[row], translation)),
        }


def _letters(sentence: str, words: list[str]) -> str:
    return "".join(words or sentence.split())


def _edits_allowed(words: list[str]) -> int:
    return max(1, len(words) // _WORDS_FOR_EACH_EDIT)


def _pieces(words: list[str]) -> list[list[str]]:
    """One more than the edits allowed, so a near-duplicate has one of them whole."""
    if len(words) < _LEAST_WORDS_TO_DIFFER:
        return []
    count = _edits_allowed(words) + 1
    return [words[len(words) * i // count : len(words) * (i + 1) // count] for i in range(count)]


def _is_near(held_out: list[str], words: list[str]) -> bool:
    allowed = _edits_allowed(held_out)
    costs = (1, 1, 1 if len(held_out) >= _LEAST_WORDS_TO_REPLACE else 2)  # add, drop, replace
    return Levenshtein.distance(held_out, words, weights=costs, score_cutoff=allowed) <= allowed
