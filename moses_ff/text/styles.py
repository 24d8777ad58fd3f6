"""The case of a whole line: taken off the source, and given to the translation."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from moses_ff.text.casing import (
    Truecaser,
    cased_words,
    is_all_capitals,
    is_capitalised,
    looks_like_title,
    sentence_starts,
)
from moses_ff.text.tokens import Token, is_word

SMALL, SENTENCE, TITLE, CAPITALS, CASELESS = "small", "sentence", "title", "capitals", "caseless"

_LONGEST_ABBREVIATION = 2  # US is not us in capitals
_LONGEST_MINOR_WORD = 3


def take_style(tokens: list[Token], truecaser: Truecaser) -> str:
    """Give the source's words the spellings that the rules have, and say how it was written."""
    words = cased_words(tokens)
    style = _start_of(tokens)
    if is_all_capitals(words) and _respell(words, truecaser):
        return CAPITALS
    if _is_title(tokens, words, truecaser) and _respell(words[1:], truecaser):
        style = TITLE
    truecaser.truecase(tokens, always=True)
    for before, word in pairwise(tokens):
        if before.text == ":" and not word.code and is_capitalised(word.text):
            word.text = truecaser.usual(word.text)
    _respell(
        [
            word
            for word in words
            if not truecaser.is_attested(word.text)
            and word.text[1:]
            and not (word.text.isupper() and len(word.text) <= _LONGEST_ABBREVIATION)
        ],
        truecaser,
    )
    return style


def give_capitals(
    output: list[Token], source: Sequence[Token], style: str, truecaser: Truecaser
) -> None:
    """Where a word inside a sentence lost its capital, as in `the "Home" page`, give it back."""
    starts = {id(word) for _, word in sentence_starts(source)}
    lowered = {
        i
        for i, word in enumerate(source)
        if word.text.islower() and is_capitalised(word.written) and id(word) not in starts
    }
    for before, word in pairwise(output if style != TITLE else ()):
        # A capital after a colon belongs to that place, not to the word.
        origins = lowered.intersection(word.links)
        if is_word(word) and any(before.text == ":" or source[i - 1].text != ":" for i in origins):
            word.text = truecaser.capital(word.text)
            lowered.difference_update(word.links)


@dataclass(frozen=True)
class Styles:
    """How the target side of the corpus answers the source's styles."""

    start_with_capital: Sequence[str]
    followed: Sequence[str]  # of TITLE and CAPITALS

    @classmethod
    def learn(cls, examples: Iterable[tuple[str, list[Token]]], truecaser: Truecaser) -> "Styles":
        """From sources' styles and their translations. By default, the target follows."""
        starts: Counter[str] = Counter({SMALL: -2})
        starts.update(dict.fromkeys((SENTENCE, CASELESS), 1 if truecaser.capitalises else -1))
        follows = Counter({CAPITALS: 2})
        for style, tokens in examples:
            words = cased_words(tokens)
            small = [word for word in words if truecaser.usual(word.text).islower()]
            if style == CAPITALS and words:
                follows[style] += 1 if is_all_capitals(words) else -1
            elif long := [w for w in small if w is not words[0] and w.text[_LONGEST_MINOR_WORD:]]:
                follows[style] += 1 if all(word.text[0].isupper() for word in long) else -1
            if small and small[0] is words[0] and (start := _start_of(tokens)) != CASELESS:
                starts[SENTENCE if style in (TITLE, CAPITALS) else style] += (
                    -1 if start == SMALL else 1
                )
        return cls(sorted(+starts), [each for each in (TITLE, CAPITALS) if follows[each] > 0])

    def take(self, tokens: list[Token], style: str, truecaser: Truecaser) -> None:
        """Take off a training translation the case that `give` would put back."""
        words = cased_words(tokens)
        if style in self.followed and (
            is_all_capitals(words) if style == CAPITALS else looks_like_title(tokens, words)
        ):
            _respell(words, truecaser)
        truecaser.truecase(tokens, always=True)

    def give(
        self, output: list[Token], source: Sequence[Token], style: str, truecaser: Truecaser
    ) -> None:
        follows_capitals = CAPITALS in self.followed
        for word in output:
            if word.is_copy or not is_word(word):
                continue
            origins = [source[i] for i in word.links if is_word(source[i])]
            is_guess = not (truecaser.capitalises_nouns or truecaser.is_attested(word.text))
            if is_guess and origins and all(origin.text.islower() for origin in origins):
                word.text = truecaser.small(word.text)
            if follows_capitals and (style == CAPITALS or any(map(_is_stressed, origins))):
                word.text = truecaser.upper(word.text)
            elif style == TITLE and style in self.followed and _is_major(word.text, truecaser):
                word.text = truecaser.capital(word.text)
        self._give_starts(output, source, style, truecaser)

    def _give_starts(
        self, output: list[Token], source: Sequence[Token], style: str, truecaser: Truecaser
    ) -> None:
        as_source = {
            id(end): _style_of(word.written) for end, word in sentence_starts(source) if end
        }
        for end, word in sentence_starts(output):
            if word.is_copy or word.code:
                continue
            if end:
                ends = (as_source.get(id(source[i])) for i in end.links)
                start = next(filter(None, ends), CASELESS)
                if start == CASELESS and end.keeps_case:
                    continue
            else:
                start = SENTENCE if style in (TITLE, CAPITALS) else style
            if start in self.start_with_capital and not (end and start == SMALL and end.keeps_case):
                word.text = truecaser.capital(word.text)
            elif not truecaser.is_attested(word.text):
                word.text = truecaser.small(word.text)


def _start_of(tokens: Sequence[Token]) -> str:
    for _, word in sentence_starts(tokens):
        return CASELESS if word.code else _style_of(word.text)
    return CASELESS


def _style_of(word: str) -> str:
    return SENTENCE if word[0].isupper() else SMALL if word.islower() else CASELESS


def _is_title(tokens: Sequence[Token], words: Sequence[Token], truecaser: Truecaser) -> bool:
    # In German, "Das Essen ist gut" is no title.
    return looks_like_title(tokens, words) and not (
        truecaser.capitalises_nouns and any(word.text.islower() for word in words)
    )


def _respell(words: Sequence[Token], truecaser: Truecaser) -> bool:
    """Whether any word changed. One that is attested in capitals among small ones stays."""
    is_mixed = any(is_capitalised(word.text) for word in words)
    changed = False
    for word in words:
        if not (
            is_mixed and word.text[1:] and word.text.isupper() and truecaser.is_attested(word.text)
        ):
            usual = truecaser.usual(word.text)
            changed, word.text = changed or usual != word.text, usual
    return changed


def _is_stressed(word: Token) -> bool:
    """Written in capitals, as it usually is not."""
    written = word.written
    return written.isupper() and not word.text.isupper() and len(written) > _LONGEST_ABBREVIATION


def _is_major(word: str, truecaser: Truecaser) -> bool:
    return len(word) > _LONGEST_MINOR_WORD or word not in truecaser.minor_words
