"""A token, and the classes of characters that tell tokens apart."""

from dataclasses import dataclass
from functools import lru_cache

import regex

# Patterns that use these need `regex.V1`.
UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{lb=SA}ーｰﾞﾟ]&&[\p{L}\p{M}\p{Nl}]]"
LETTER = rf"[[\p{{L}}\p{{M}}\p{{Nl}}]--{UNSPACED}]"

ZERO_WIDTH_SPACE = "\u200b"
# Those that typography prescribes, as against those that only lay text out.
SPECIAL_SPACES = f"\u00a0\u202f\u2009{ZERO_WIDTH_SPACE}"
SPACES = " \t\n\r\v\f\x85\u1680\u2028\u2029\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
SPACES += SPECIAL_SPACES
APOSTROPHES = "'’"
MASK_START, MASK_END = "⦅", "⦆"

_CONTENT = regex.compile(r"[\p{L}\p{N}]")


@dataclass(slots=True)
class Token:
    text: str
    gap: str = " "  # the white space before it
    code: str = ""  # its kind, if it is carried instead of translated
    written: str = ""  # `text` as the line has it
    # The gaps that it takes with it. A plain space leaves the gap to its neighbour.
    left: str = " "
    right: str = " "
    keeps_case: bool = False  # it looks like the end of a sentence, but a small letter follows
    links: tuple[int, ...] = ()  # in a translation: the source tokens that it comes from
    is_copy: bool = False  # likewise: no rule knew it


@lru_cache(1 << 12)
def is_sign(text: str) -> bool:
    """Punctuation or a symbol."""
    return not _CONTENT.search(text)


def is_word(token: Token) -> bool:
    return not token.code and (token.text.isalpha() or not is_sign(token.text))


def mask(name: str) -> str:
    """What stands for a code in rules and language models."""
    return f"{MASK_START}{name}{MASK_END}"


def is_mask(text: str) -> bool:
    return text[0] == MASK_START and text[-1] == MASK_END


def joined(tokens: list[Token]) -> str:
    return "".join([token.gap + token.text for token in tokens])
