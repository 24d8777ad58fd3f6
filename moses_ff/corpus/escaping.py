"""Moses' escaping, which keeps text from being read as the syntax of a rule table."""

import re

SUBWORD_MARK = "@@"

_ESCAPES = {
    "&": "&amp;",
    "|": "&#124;",
    "<": "&lt;",
    ">": "&gt;",
    "'": "&apos;",
    '"': "&quot;",
    "[": "&#91;",
    "]": "&#93;",
    SUBWORD_MARK: "&#64;&#64;",  # our own addition
}
_ORIGINALS = {escaped: original for original, escaped in _ESCAPES.items()}
_SPECIAL = re.compile("|".join(map(re.escape, _ESCAPES)))
_ESCAPED = re.compile("|".join(_ORIGINALS))


def escape(text: str) -> str:
    return _SPECIAL.sub(lambda match: _ESCAPES[match[0]], text)


def unescape(text: str) -> str:
    return _ESCAPED.sub(lambda match: _ORIGINALS[match[0]], text)
