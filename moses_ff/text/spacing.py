"""The gaps between tokens, kept in marks on the tokens so that a translation has them too.

A sign is written bare where it is spaced as the corpus usually spaces it. Any other spacing is
spelt out: `￭` on a side with no space, as in OpenNMT's Tokenizer, a special space as its escape,
and `␣` before a sign that stands alone. White space that no token can hold is a token itself.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise

import regex

from moses_ff.text.escaping import ALONE, JOINER, KEEPS_CASE, escape, unescape
from moses_ff.text.tokens import (
    APOSTROPHES,
    MASK_START,
    SPACES,
    SPECIAL_SPACES,
    UNSPACED,
    Token,
    is_mask,
    is_sign,
    mask,
)

_APART = (" ", " ")
_HELD_BY_SIGNS = frozenset(["", *SPECIAL_SPACES])
_UNSPACED = regex.compile(UNSPACED, regex.V1)

# Kinds of token, by how readily each takes the mark of a gap beside it.
_NUMBER, _UNSPACED_WORD, _WORD, _MASK, _SIGN = "number", "unspaced", "word", "mask", "sign"


@dataclass(frozen=True)
class Spacing:
    forms: Mapping[str, Sequence[str]] = field(default_factory=dict)  # each sign's usual two gaps
    # Beside a word of an unspaced script, by the two kinds of token.
    gaps: Mapping[str, str] = field(default_factory=dict)
    is_dense: bool = False  # most tokens have no space between them

    @classmethod
    def learn(cls, sentences: Sequence[list[Token]]) -> "Spacing":
        met = Counter(
            (_kind(before.text), _kind(token.text), token.gap)
            for tokens in sentences
            for before, token in pairwise(tokens)
        )
        gaps = _most_frequent(
            ((_context(first, second), gap), count)
            for (first, second, gap), count in met.items()
            if _UNSPACED_WORD in (first, second) and _SIGN not in (first, second)
        )
        unspaced = sum(count for key, count in met.items() if key[::2] == (_UNSPACED_WORD, ""))
        spacing = cls({}, gaps, 3 * unspaced > met.total())
        forms = Counter(
            (token.text, token.left + "|" + token.right)
            for tokens in sentences
            for token in spacing.attached(tokens)
            if _kind(token.text) == _SIGN and token.text.strip(SPACES)
        )
        usual = _most_frequent(forms.items())
        return replace(spacing, forms={sign: form.split("|") for sign, form in usual.items()})

    def attached(self, tokens: list[Token]) -> list[Token]:
        """Hand each gap to a token beside it, or to a token of white space."""
        if not tokens:
            return []
        kinds = [_kind(token.text) for token in tokens]
        result = [Token(tokens[0].gap)] if tokens[0].gap else []
        result.append(tokens[0])
        opens = _opening_signs(tokens, kinds) if _SIGN in kinds else ()
        for i in range(1, len(tokens)):
            before, token, first, second = tokens[i - 1], tokens[i], kinds[i - 1], kinds[i]
            gap = token.gap
            if gap == (self._usual(first, second) if _UNSPACED_WORD in (first, second) else " "):
                pass
            elif gap in _HELD_BY_SIGNS and _SIGN in (first, second):
                both = first == second and self.is_dense
                if both or second != _SIGN or i - 1 in opens:
                    before.right = gap
                if both or (second == _SIGN and i - 1 not in opens):
                    token.left = gap
            elif gap:
                result.append(Token(gap))
            elif first == _MASK and second != _MASK:
                before.right = ""
            else:
                token.left = ""
            result.append(token)
        if self.is_dense:  # so that a sign is spelt at the ends of a line as it is inside
            tokens[0].left = "" if kinds[0] == _SIGN else " "
            tokens[-1].right = "" if kinds[-1] == _SIGN else " "
        return result

    def level(self, tokens: list[Token]) -> None:
        """Make the gaps plain that say nothing of a line's meaning."""
        for before, token in pairwise(tokens):
            kinds = _kind(before.text), _kind(token.text)
            if _UNSPACED_WORD in kinds and _SIGN not in kinds:
                token.gap = self._usual(*kinds)
            elif token.gap:
                token.gap = " "

    def spaced(self, tokens: Iterable[Token]) -> list[Token]:
        """The reverse of `attached`. Only white space at the end stays a token."""
        result: list[Token] = []
        held = ""
        for token in tokens:
            if not token.text.strip(SPACES):
                held += token.text
                continue
            if held or not result:
                token.gap, held = held, ""
            elif claims := [gap for gap in (result[-1].right, token.left) if gap != " "]:
                token.gap = max(claims)
            else:
                token.gap = self._usual(_kind(result[-1].text), _kind(token.text))
            result.append(token)
        return [*result, Token(held, "")] if held else result

    def spell(self, token: Token) -> str:
        """The token as a word of tokenised text."""
        text, left, right = token.text, token.left, token.right
        if text.isalpha() and left == " ":
            return text
        word = mask(escape(text[1:-1])) if is_mask(text) else escape(text)
        usual = self.forms.get(text, _APART)
        if left != usual[0] or right != usual[1]:
            word = ALONE + word if (left, right) == _APART else _mark(left) + word + _mark(right)
        return word + KEEPS_CASE if token.keeps_case else word

    def parse(self, word: str) -> Token:
        """The reverse of `spell`. Its text is empty if the word is nothing but marks."""
        marked = word.removesuffix(KEEPS_CASE)
        bare = marked.strip(JOINER + ALONE)
        text = unescape(bare)
        token = Token(text.strip(SPACES) or text, keeps_case=marked != word)
        if marked == bare and token.text == text:
            token.left, token.right = self.forms.get(text, _APART)
        elif text:
            token.left = "" if marked[0] == JOINER else text[0] if text[0] in SPACES else " "
            token.right = "" if marked[-1] == JOINER else text[-1] if text[-1] in SPACES else " "
        return token

    def _usual(self, first: str, second: str) -> str:
        if _UNSPACED_WORD not in (first, second) or _SIGN in (first, second):
            return " "
        return self.gaps.get(_context(first, second), "" if first == second else " ")


def _mark(gap: str) -> str:
    return "" if gap == " " else escape(gap) or JOINER


@lru_cache(1 << 16)
def _kind(text: str) -> str:
    if is_sign(text) or text[0] in APOSTROPHES or text[-1] in APOSTROPHES:
        return _SIGN
    if text.removeprefix(MASK_START)[0].isdigit():
        return _NUMBER
    return _MASK if is_mask(text) else _UNSPACED_WORD if _UNSPACED.match(text) else _WORD


def _context(first: str, second: str) -> str:
    return f"{first} {second}".replace(_MASK, _WORD)


def _opening_signs(tokens: Sequence[Token], kinds: Sequence[str]) -> set[int]:
    """The signs between a space and the word that they lead up to, as in `("word`."""
    found: set[int] = set()
    begin = 0
    for i, token in enumerate(tokens):
        if token.gap not in _HELD_BY_SIGNS:
            begin = i
        if kinds[i] != _SIGN:
            found.update(range(begin, i))
            begin = len(tokens)
    return found


def _most_frequent(counts: Iterable[tuple[tuple[str, str], int]]) -> dict[str, str]:
    """Each key's most frequent value, from the counts of keys with values."""
    totals: Counter[tuple[str, str]] = Counter()
    for pair, count in counts:
        totals[pair] += count
    return dict(pair for pair, _ in reversed(totals.most_common()))
