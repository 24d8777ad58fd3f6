"""Masks, which stand for codes in the models, and putting the codes back.

A number's mask shows its format: `⦅9,999.9⦆` may become `⦅9.999,9⦆`, with the same digits.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import pairwise
from unicodedata import decimal

import regex

from moses_ff.text import codes
from moses_ff.text.tokens import Token, is_mask, mask

# In the training text, a source code that its translation lacks. No input has this word.
UNMATCHED = mask("unmatched")

_DIGITS = regex.compile(r"(\d+)")
_VERSION = regex.compile(r"\d+\.\d{1,2}")
_ANY_NUMBER = mask("9")
_NUMERIC = (codes.NUMBER, codes.FIGURE, codes.COUNT)
_DIGITS_IN_YEAR = 4


def mask_of(token: Token) -> str:
    if token.code != codes.NUMBER:
        return mask(token.code)
    first, *rest = _DIGITS.split(token.written)[1:-1]
    if not rest and len(first) == 1 and decimal(first) == 1:  # it takes the singular
        return mask(first)
    nine = _in_script_of(first, "9")
    if not rest:
        return mask(nine * (_DIGITS_IN_YEAR if len(first) == _DIGITS_IN_YEAR else 1))
    parts = (part if not part.isdigit() else nine * (3 if len(part) == 3 else 1) for part in rest)
    return mask(nine + "".join(parts))


def broader_mask(token: Token) -> str:
    """For a code whose own mask the corpus lacks."""
    return _ANY_NUMBER if token.code in _NUMERIC else mask(codes.PLACEHOLDER)


def fix_versions(tokens: Sequence[Token]) -> None:
    """The 3.11 of Python 3.11 is no decimal, so its format must stay."""
    for before, token in pairwise(tokens):
        is_name = before.code == codes.NAME or (before.text[0].isupper() and before.text[1:])
        if token.code == codes.NUMBER and is_name and _VERSION.fullmatch(token.text):
            token.code = codes.FIGURE


def matching_codes(source: Sequence[Token], target: Sequence[Token]) -> list[tuple[int, int]]:
    """The positions of the codes of a sentence pair that translate each other."""
    sides = [_identities(source), _identities(target)]
    matches: list[tuple[int, int]] = []
    for closeness in range(2):
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for i, identities in sides[0].items():
            waiting[identities[closeness]].append(i)
        for j, identities in list(sides[1].items()):
            if partners := waiting[identities[closeness]]:
                matches.append((i := partners.popleft(), j))
                del sides[0][i], sides[1][j]
    return matches


def unmask(output: list[Token], source: Sequence[Token]) -> list[Token]:
    """Give each of the source's codes one place, whatever masks the decoder wrote."""
    unplaced = {i: token for i, token in enumerate(source) if token.code}
    result = []
    for token in output:
        if is_mask(token.text):
            if (i := next((i for i in token.links if i in unplaced), None)) is None:
                continue
            code = unplaced.pop(i)
            token.text, token.code, token.links = _filled(token.text, code), code.code, (i,)
        result.append(token)
    for i, code in unplaced.items():
        place = max((j + 1 for j, t in enumerate(result) if i - 1 in t.links), default=0)
        gap = code.gap if place and i else ""
        if not place and result:
            result[0].gap = " "
        result.insert(place, replace(code, text=code.written, gap=gap, links=(i,)))
    return result


def restore_order(output: Sequence[Token]) -> bool:
    """Put back in order the codes that mean something by their order. Say if any were not."""
    ordered = [token for token in output if must_keep_order(token)]
    wanted = sorted((token.links, token.text) for token in ordered)
    moved = [token.links for token in ordered] != [links for links, _ in wanted]
    for token, (links, text) in zip(ordered, wanted, strict=True):
        token.links, token.text = links, text
    return moved


def must_keep_order(token: Token) -> bool:
    return bool(token.code) and codes.is_unnumbered(token.text)


def _identities(tokens: Sequence[Token]) -> dict[int, tuple[Hashable, Hashable]]:
    """For each code, what its partner has in common with it; and failing that, what may do."""
    found: dict[int, tuple[Hashable, Hashable]] = {}
    arguments = 0
    for i, token in enumerate(tokens):
        if token.code in (codes.NUMBER, codes.FIGURE):
            digits = tuple(_in_script_of("0", part) for part in _DIGITS.findall(token.written))
            found[i] = (digits or token.written,) * 2
        elif token.code:
            text, position = codes.without_position(token.written)
            arguments += codes.is_unnumbered(text)
            is_argument = token.code in (codes.PLACEHOLDER, codes.COUNT) and text[0] == "%"
            number = (position or arguments) if is_argument and "(" not in text else None
            found[i] = (text, number), token.code
    return found


def _filled(target_mask: str, code: Token) -> str:
    parts, shape = _DIGITS.split(code.written), _DIGITS.split(target_mask[1:-1])
    if code.code != codes.NUMBER or len(parts) != len(shape) or target_mask == code.text:
        return code.written
    shape[1::2] = (_in_script_of(shape[1], digits) for digits in parts[1::2])
    return "".join(shape)


def _in_script_of(example: str, digits: str) -> str:
    zero = ord(example[0]) - decimal(example[0])
    return "".join(chr(zero + decimal(digit)) for digit in digits)
