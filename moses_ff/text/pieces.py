"""A line as the decoder needs it: in pieces between walls, with only words, signs and masks."""

from dataclasses import dataclass
from unicodedata import normalize

import regex

from moses_ff.text.accelerators import Accelerator, take_accelerator
from moses_ff.text.conventions import Conventions
from moses_ff.text.markup import Element, lift
from moses_ff.text.tokens import UNSPACED, ZERO_WIDTH_SPACE, Token
from moses_ff.text.walls import cut_at_walls

# What cannot be seen and is no part of a spelling, an emoji or a terminal's colour code.
_INVISIBLE = regex.compile(
    r"[[\p{Cc}\p{Cf}\p{Cs}]--[\t-\r\x85\x1b\p{Join_Control}\p{PCM}\u180e\u200b\U000e0020-\U000e007f]]"
    r"|(?<![[\p{L}\p{M}\p{So}\p{Sk}]--[\p{Latin}\p{Greek}\p{Cyrillic}]])\p{Join_Control}"
    rf"|(?<!{UNSPACED}){ZERO_WIDTH_SPACE}(?!{UNSPACED})",
    regex.V1,
)


@dataclass(slots=True)
class Piece:
    tokens: list[Token]
    elements: list[Element]
    accelerator: Accelerator | None = None


def cut(line: str, conventions: Conventions) -> tuple[list[Piece], list[str]]:
    """The pieces, and the text before, between and after them."""
    if not line.isprintable():
        line = _INVISIBLE.sub("", line)
    whole = line
    line, accelerator = take_accelerator(line, conventions.truecaser)
    stretches, walls = cut_at_walls(line, conventions.tokenizer.split(line))
    pieces = []
    for stretch in stretches:
        tokens, elements = lift(stretch) if "/" in line else (stretch, [])
        for token in tokens:
            if not (token.code or token.text.isascii()):
                token.text = normalize("NFC", token.text)
            token.written = token.text
        if "'" in line or "’" in line:
            _use_usual_apostrophe(tokens, conventions.tokenizer.apostrophe)
        pieces.append(Piece(tokens, elements))
    if accelerator and not pieces:
        return [], [whole]
    if accelerator:
        homes = (p for p in pieces if any(t.written == accelerator.word for t in p.tokens))
        next(homes, pieces[0]).accelerator = accelerator
    return pieces, walls


def _use_usual_apostrophe(tokens: list[Token], usual: str) -> None:
    for token in tokens:
        if not token.code and token.text.strip("'’"):
            token.text = token.text.replace("'", usual).replace("’", usual)
