"""Truecasing: a word is spelt the same at the start of a sentence as inside one."""

from collections.abc import Iterator, Sequence

_SENTENCE_ENDS = frozenset(".!?")
_QUOTES = frozenset("\"'„“”‘‚«»")
_OPENERS = _QUOTES | frozenset("(¿¡-–—")


class Truecaser:
    def __init__(self, spellings: Sequence[str], capitalises: bool) -> None:
        """`spellings` are those seen inside sentences, the most frequent first."""
        self.spellings = spellings
        self.capitalises = capitalises
        self._known = frozenset(spellings)
        self._usual = {word.lower(): word for word in reversed(spellings)}

    def truecase(self, words: Sequence[str]) -> list[str]:
        """Give their usual spelling to first words, and to words in a case never seen."""
        starts = set(_sentence_starts(words))
        return [
            self._usual.get(word.lower(), word)
            if position in starts or word not in self._known
            else word
            for position, word in enumerate(words)
        ]

    def recase(self, words: Sequence[str]) -> list[str]:
        """Start each sentence with a capital, if the training text did."""
        recased = list(words)
        if self.capitalises:
            for position in _sentence_starts(words):
                word = words[position]
                if word.islower() and not _looks_like_code(word):  # iPhone stays
                    recased[position] = word.capitalize()
        return recased


def _looks_like_code(word: str) -> bool:
    return any(sign in word for sign in ("://", "www.", *"@#&_|<[{"))


def _sentence_starts(words: Sequence[str]) -> Iterator[int]:
    expected = True
    for position, word in enumerate(words):
        if word in _SENTENCE_ENDS or (word in _QUOTES and position and words[position - 1] == ":"):
            expected = True
        elif expected and word not in _OPENERS:
            expected = False
            yield position
