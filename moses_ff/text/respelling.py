"""Known words to translate in place of an unknown one: its pieces, or its nearest form.

Whether such a guess beats copying the word depends on the language and on the kind of guess, so
corpus/rare_words.py measures each kind on the training text.
"""

import math
import sys
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel, Prefix

from moses_ff.files import StrPath
from moses_ff.text.stored import store, stored

FILE_NAME = "known-words.json"

_PLAIN_WORD = regex.compile(r"[\p{L}\p{M}]+(?:-[\p{L}\p{M}]+)*")
_IDEOGRAPH = regex.compile(r"\p{Han}")
_LONGEST_WORD = 50
_LEAST_PIECE, _MOST_PIECES = 3, 4  # an ideograph is a piece too
_LONGEST_JOINT = 2  # the letters between or after pieces, as in Arbeit-s-platz
_LEAST_SHARED = 4  # letters at one end of a word and of its nearest form
_NEIGHBOURS = 12  # on each side in alphabetical order
_CHANGES_TO_TRY = 5
_EXAMPLES = 100  # of words with an ending, of which enough must be known with the other ending too
_LEAST_CHANGED, _LEAST_CHANGED_SHARE = 4, 0.1


class Guess(NamedTuple):
    kind: str
    words: list[str]


@dataclass(frozen=True)
class Respeller:
    """Threads may share it."""

    counts: Mapping[str, int]  # of the source words that rules translate; 0 if only in a phrase
    worth: Mapping[str, float]  # of the kinds of guess that beat a copy: how often they are right

    def respelt(self, word: str) -> list[str]:
        if word in self.counts or not self.worth:
            return [word]
        guesses = [guess for guess in self.guesses(word) if guess.kind in self.worth]
        return max(guesses, key=lambda guess: self.worth[guess.kind]).words if guesses else [word]

    def respelt_line(self, line: str) -> str:
        return " ".join(each for word in line.split(" ") for each in self.respelt(word))

    def guesses(self, word: str) -> Iterator[Guess]:
        """None has the word itself, so a known word can stand for an unknown one."""
        if len(word) > _LONGEST_WORD or not _PLAIN_WORD.fullmatch(word):
            return
        plain = word.lower()
        case = "small" if word == plain else "capital" if word[1:] == plain[1:] else "mixed"
        if self._forms.get(plain, word) != word:
            yield Guess(f"{case} case", [self._forms[plain]])
            return
        if pieces := self._pieces(plain):
            shortest = min(5, *map(len, pieces))
            kind = f"{case} {min(len(pieces), 3)} pieces of {shortest}"
            yield Guess(kind, [self._forms[piece] for piece in pieces])
        for end, step in ("start", 1), ("end", -1):
            if found := self._forms_by[end].nearest(plain[::step]):
                nearest, is_regular = found[0][::step], found[1]
                tenths = min(int(10 * Indel.normalized_similarity(plain, nearest)), 9)
                kind = f"{case} same {end}, {'ir' * (not is_regular)}regular, {tenths}0% alike"
                yield Guess(kind, [self._forms[nearest]])

    def save(self, folder: StrPath) -> None:
        store(Path(folder, FILE_NAME), {"counts": self.counts, "worth": self.worth})

    @classmethod
    def load(cls, folder: StrPath) -> "Respeller":
        with stored(Path(folder, FILE_NAME)) as settings:
            return cls(dict(settings["counts"]), dict(settings["worth"]))

    def _pieces(self, word: str) -> list[str]:
        """The fewest known words that spell it; of those, the longest and then the commonest."""
        best: dict[int, tuple[int, int, float, list[str]]] = {0: (0, 0, 0.0, [])}  # by their end
        for begin in range(len(word)):
            if begin not in best or len(best[begin][3]) == _MOST_PIECES:
                continue
            count, skipped, rarity, pieces = best[begin]
            is_ideograph = bool(_IDEOGRAPH.match(word, begin))
            for end in range(begin + (1 if is_ideograph else _LEAST_PIECE), len(word) + 1):
                if (piece := word[begin:end]) == word or piece not in self._forms:
                    continue
                rarer = rarity - math.log(self._count(piece))
                for joint in range(1 if is_ideograph else _LONGEST_JOINT + 1):
                    found = (count + 1, skipped + joint, rarer, [*pieces, piece])
                    best[end + joint] = min(best.get(end + joint, found), found)
        pieces = best[len(word)][3] if len(word) in best else []
        return pieces if len(pieces) > 1 else []

    def _count(self, plain: str) -> int:
        return self.counts[self._forms[plain]]

    @cached_property
    def _forms(self) -> dict[str, str]:
        """The commonest spelling of each word, by its small letters."""
        rising = sorted(filter(self.counts.get, self.counts), key=self.counts.__getitem__)
        return {word.lower(): word for word in rising if _PLAIN_WORD.fullmatch(word)}

    @cached_property
    def _forms_by(self) -> dict[str, "_Forms"]:
        """By the end that they share with the unknown word."""
        counts = {plain: self._count(plain) for plain in self._forms}
        backwards = {plain[::-1]: count for plain, count in counts.items()}
        starts, ends = sorted(counts), sorted(backwards)
        return {"start": _Forms(counts, starts, ends), "end": _Forms(backwards, ends, starts)}


@dataclass(frozen=True)
class _Forms:
    """Finds words with the same start. For those with the same end, all is spelt backwards."""

    counts: Mapping[str, int]
    in_order: list[str]
    reversed_in_order: list[str]

    def nearest(self, word: str) -> tuple[str, bool] | None:
        """Also whether many other words change their ending in the same way."""
        at = bisect_left(self.in_order, word)
        near = self.in_order[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS + 1]
        near += filter(self.counts.get, (word[:n] for n in range(_LEAST_SHARED, len(word))))
        related = [form for form in near if form != word and form.startswith(word[:_LEAST_SHARED])]
        related.sort(key=lambda form: -self._fit(word, form))
        regular = next((f for f in related[:_CHANGES_TO_TRY] if self._is_regular(word, f)), None)
        return (regular or related[0], bool(regular)) if related else None

    def _fit(self, word: str, form: str) -> float:
        return Indel.normalized_similarity(word, form) + math.log(self.counts[form]) / 50

    def _is_regular(self, word: str, form: str) -> bool:
        shared = Prefix.similarity(word, form)
        other, longer = sorted([word[shared:], form[shared:]], key=len)
        begin = bisect_left(self.reversed_in_order, longer[::-1])
        end = bisect_left(self.reversed_in_order, f"{longer[::-1]}{chr(sys.maxunicode)}")
        examples = self.reversed_in_order[begin : end : 1 + (end - begin) // _EXAMPLES]
        stems = [each[len(longer) :][::-1] for each in examples]
        changed = sum(len(stem) >= _LEAST_SHARED and stem + other in self.counts for stem in stems)
        return changed >= max(_LEAST_CHANGED, _LEAST_CHANGED_SHARE * len(stems))
