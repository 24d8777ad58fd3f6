"""All that is learnt of how one language is written."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar
from unicodedata import normalize

import regex

from moses_ff.text.casing import Truecaser
from moses_ff.text.escaping import SUBWORD_MARK
from moses_ff.text.spacing import Spacing
from moses_ff.text.subwords import SubwordSplitter, learn_merges
from moses_ff.text.tokenizer import Tokenizer
from moses_ff.text.tokens import Token

Item = TypeVar("Item")

LINES_FOR_HABITS = 5_000  # spacing and the like show in far fewer lines than spellings do
_LINES_FOR_WORDS = 30_000
_LINES_FOR_SPELLINGS = 100_000
# Byte-pair encoding is slower than linear, so very long words stay whole.
_SPLITTABLE = regex.compile(r"\p{L}[-\p{L}\p{M}]{1,100}")


@dataclass(frozen=True)
class Conventions:
    language: str | None
    tokenizer: Tokenizer
    truecaser: Truecaser
    spacing: Spacing
    merges: Sequence[str] = ()

    @classmethod
    def learn(
        cls, lines: Sequence[str], language: str | None, subwords: int, plain: Sequence[str] = ()
    ) -> "Conventions":
        def composed(most: int) -> Iterator[str]:
            return (normalize("NFC", line) for line in spread(lines, most))

        tokenizer = Tokenizer.learn(list(composed(_LINES_FOR_WORDS)), language, plain)
        truecaser = Truecaser.learn(map(tokenizer.split, composed(_LINES_FOR_SPELLINGS)), language)
        spacing = Spacing.learn(list(map(tokenizer.split, composed(LINES_FOR_HABITS))))
        learnt = cls(language, tokenizer, truecaser, spacing)
        if not subwords:
            return learnt
        words = Counter(
            token.text
            for token in chain.from_iterable(map(learnt.truecased, composed(_LINES_FOR_SPELLINGS)))
            if learnt._can_split(token)
        )
        return replace(learnt, merges=learn_merges(words, subwords))

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Conventions":
        loaded = cls(
            stored["language"],
            Tokenizer(**stored["tokenizer"]),
            Truecaser(**stored["truecaser"]),
            Spacing(**stored["spacing"]),
            stored["merges"],
        )
        _ = loaded._subwords  # checks the merges
        return loaded

    def truecased(self, line: str) -> list[Token]:
        tokens = self.tokenizer.split(line)
        self.truecaser.truecase(tokens)
        return tokens

    def words_of(self, token: Token) -> list[str]:
        """The token as tokenised text: one word, or its subwords."""
        if not (self._subwords and self._can_split(token)):
            return [self.spacing.spell(token)]
        first, *rest = self._subwords.split(token.text)
        words = [self.spacing.spell(replace(token, text=first))]
        words += rest
        return [word + SUBWORD_MARK for word in words[:-1]] + words[-1:]

    def tokens_of(self, words: Iterable[tuple[str, Sequence[int]]]) -> list[Token]:
        """The reverse, from words and their links.

        Subwords are joined even if this language has none, since unknown source words are copied.
        """
        tokens: list[Token] = []
        links: list[int] = []
        pending = ""
        for word, linked in chain(words, [("", ())]):
            pending += word.removesuffix(SUBWORD_MARK)
            links += linked
            if not word.endswith(SUBWORD_MARK):
                if (token := self.spacing.parse(pending)).text:
                    token.links = tuple(dict.fromkeys(links))
                    tokens.append(token)
                pending, links = "", []
        return tokens

    def _can_split(self, token: Token) -> bool:
        return not token.code and bool(_SPLITTABLE.fullmatch(token.text))

    @cached_property
    def _subwords(self) -> SubwordSplitter | None:
        return SubwordSplitter(self.merges) if self.merges else None


def spread(items: Sequence[Item], most: int) -> Sequence[Item]:
    """At most so many, from all over."""
    return items[:: max(1, -(-len(items) // most))]
