"""Moses' escaping, which keeps text from being read as the syntax of a rule table.

It is extended to white space, to control characters and to our own marks.
"""

import re
import sys

from moses_ff.text.tokens import MASK_END, MASK_START, SPACES

SUBWORD_MARK = "@@"
JOINER, ALONE = "￭", "␣"  # see spacing.py
KEEPS_CASE = "↓"

_NAMED = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "'": "&apos;", '"': "&quot;"}
_ORIGINALS = {escaped: original for original, escaped in _NAMED.items()}
_SPECIAL = re.compile(
    rf"""[&<>'"|\[\]{SPACES}\0-\x1f\ud800-\udfff\ufeff"""
    rf"{JOINER}{ALONE}{KEEPS_CASE}{MASK_START}{MASK_END}]|@(?=@)|(?<=@)@"
)
_MARK = re.compile(f"[{JOINER}{ALONE}{KEEPS_CASE}{MASK_START}]|&#(?!91;|93;|124;)")
_ESCAPED = re.compile("|".join([*_ORIGINALS, "&#([0-9]{1,7});"]))


def escape(word: str) -> str:
    if word.isalpha():
        return word
    return _SPECIAL.sub(lambda match: _NAMED.get(match[0]) or f"&#{ord(match[0])};", word)


def unescape(text: str) -> str:
    return _ESCAPED.sub(_original, text) if "&" in text else text


def has_marks(word: str) -> bool:
    """Whether Moses' tokeniser would never give this word."""
    return bool(_MARK.search(word))


def _original(match: re.Match[str]) -> str:
    if not match[1]:
        return _ORIGINALS[match[0]]
    return chr(int(match[1])) if int(match[1]) <= sys.maxunicode else match[0]
