"""Truecasing: a word is spelt the same at the start of a sentence as inside one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import regex

from moses_ff.text.tokens import Token, is_sign

_SENTENCE_END = regex.compile(r"(?!\.\.)\p{Sentence_Terminal}+")
_QUOTE = regex.compile(r"\p{Quotation_Mark}")
_PLAIN_WORD = regex.compile(r"\p{Ll}[\p{L}\p{M}'’·‐‑-]*+\.?|(?:\p{Ll}\.)++")
_DOTLESS_LANGUAGES = ("tr", "az")
_LONGEST_MINOR_WORD = 3  # which a title may leave small
_LONGEST_ACRONYM = 4
_SHARE_IF_NOUNS_HAVE_CAPITALS = 0.25


@dataclass(frozen=True)
class Truecaser:
    spellings: Sequence[str] = ()  # met inside sentences, the most frequent first
    guesses: Sequence[str] = ()  # of words met only where every word has a capital
    capitalises: bool = False  # sentences mostly start with a capital
    capitalises_nouns: bool = False
    has_dotless_i: bool = False  # so i goes with İ, and ı with I
    digraphs: Sequence[str] = ()  # that take two capitals, as in Dutch IJs
    minor_words: Sequence[str] = ()  # that stay small in a title

    @classmethod
    def learn(cls, sentences: Iterable[list[Token]], language: str | None) -> "Truecaser":
        inside, in_titles, at_start, in_capitals = (Counter[str]() for _ in range(4))
        for tokens in sentences:
            words = cased_words(tokens)
            if is_all_capitals(words):
                in_capitals.update(word.text for word in words)
                continue
            starts = [word for _, word in sentence_starts(tokens)]
            at_start.update(word.text for word in starts if not word.code)
            counts = in_titles if looks_like_title(tokens, words) else inside
            counts.update([word.text for word in words])
            counts.subtract(word.text for word in starts if not word.code)
        inside, in_titles = +inside, +in_titles
        capitals = sum(count for word, count in at_start.items() if word[0].isupper())
        small = Counter({word: count for word, count in at_start.items() if word[0].islower()})
        letters = Counter("".join(inside + at_start))
        dotless = language in _DOTLESS_LANGUAGES or 10 * letters["ı"] > letters["i"]
        folding = cls(has_dotless_i=dotless)
        spellings = [word for word, _ in (inside + small).most_common()]
        others = [word for counts in (in_titles, at_start) for word, _ in counts.most_common()]
        others += (folding.fold(w) if len(w) > _LONGEST_ACRONYM else w for w in in_capitals)
        guesses = {folding.fold(word): word for word in reversed(others) if has_case(word)}
        for word in spellings:
            guesses.pop(folding.fold(word), None)
        nouns = sum(count for word, count in inside.items() if is_capitalised(word) and word[1:])
        return cls(
            spellings,
            sorted(guesses.values()),
            capitals > small.total(),
            nouns > _SHARE_IF_NOUNS_HAVE_CAPITALS * inside.total(),
            dotless,
            _digraphs(at_start),
            sorted(
                w for w, count in in_titles.items() if w.islower() and count > in_titles[w.title()]
            ),
        )

    def fold(self, word: str) -> str:
        return (word.replace("I", "ı") if self.has_dotless_i else word).replace("İ", "i").lower()

    def upper(self, word: str) -> str:
        return (word.replace("i", "İ") if self.has_dotless_i else word).upper()

    def capital(self, word: str) -> str:
        """As at the start of a sentence. iPhone and file.txt stay as they are."""
        if not (_PLAIN_WORD.fullmatch(word) and word.partition("-")[0].islower()):
            return word
        size = 2 if word[:2] in self.digraphs else 1
        start = self.upper(word[:size]) if size > 1 or word[0] == "i" else word[0].title()
        return start + word[size:] if len(start) == size else word

    def small(self, word: str) -> str:
        """The reverse of `capital`."""
        head, hyphen, rest = word.partition("-")
        lowered = self.fold(head) + hyphen + rest
        return lowered if self.capital(lowered) == word else word

    def usual(self, word: str) -> str:
        return self._usual.get(self.fold(word), word)

    def knows(self, word: str) -> bool:
        """In any case."""
        return self.fold(word) in self._usual

    def is_attested(self, word: str) -> bool:
        """Whether it was met inside a sentence, spelt just so."""
        return word in self._attested

    def truecase(self, tokens: list[Token], *, always: bool = False) -> None:
        """Take off the capitals that `recase` puts back; with `always`, even if it would not."""
        if not (self.capitalises or always):
            return
        for end, word in sentence_starts(tokens):
            if end and self.capitalises:
                end.keeps_case = self.capital(word.text) != word.text
            if not word.code and self.capital(usual := self.usual(word.text)) == word.text:
                word.text = usual

    def recase(self, tokens: list[Token]) -> None:
        """Start each sentence with a capital, if the corpus does."""
        for end, word in sentence_starts(tokens) if self.capitalises else ():
            if not (end and end.keeps_case):
                word.text = self.capital(word.text)

    @cached_property
    def _usual(self) -> dict[str, str]:
        return {self.fold(word): word for word in (*self.guesses, *reversed(self.spellings))}

    @cached_property
    def _attested(self) -> frozenset[str]:
        return frozenset(self.spellings)


def sentence_starts(tokens: Sequence[Token]) -> Iterator[tuple[Token | None, Token]]:
    """Each sentence's first word or code, after the sign that ended the sentence before it."""
    end, is_expected, is_apart = None, True, True
    for i, token in enumerate(tokens):
        is_apart = is_apart or bool(token.gap)
        if token.text.isalpha() or not is_sign(token.text):
            if is_expected and is_apart:
                yield end, token
            is_expected = False
        elif not is_expected and (
            _ends_sentence(token.text)
            or (token.text == ":" and i + 1 < len(tokens) and _QUOTE.match(tokens[i + 1].text))
        ):
            end, is_expected, is_apart = token, True, False


def has_case(word: str) -> bool:
    return word.lower() != word.upper()


def is_capitalised(word: str) -> bool:
    return word[0].isupper() and not (len(word) > 1 and word.isupper())


def cased_words(tokens: Iterable[Token]) -> list[Token]:
    return [t for t in tokens if not t.code and (t.text.islower() or has_case(t.text))]


def is_all_capitals(words: Sequence[Token]) -> bool:
    return all(word.text.isupper() for word in words) and any(word.text[1:] for word in words)


def looks_like_title(tokens: Sequence[Token], words: Sequence[Token]) -> bool:
    """Whether every word but the short ones has a capital, and there is no full stop."""
    return (
        len(words) > 1
        and tokens[-1].text != "."
        and words[0].text[0].isupper()
        and all(word.text[0].isupper() or len(word.text) <= _LONGEST_MINOR_WORD for word in words)
        and any(word.text[0].isupper() for word in words[1:])
    )


@lru_cache(1 << 10)
def _ends_sentence(sign: str) -> bool:
    return bool(_SENTENCE_END.fullmatch(sign))


def _digraphs(starts: Counter[str]) -> list[str]:
    heads = Counter(word[:2] for word in starts if word[2:].isalpha() and word[3:].islower())
    return sorted(
        head.lower()
        for head, count in heads.items()
        if head.isalpha() and head.isupper() and head[0] in "AEIOU" and count > heads[head.title()]
    )
