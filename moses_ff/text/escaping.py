"""Moses' escaping, which keeps text from being read as the syntax of a rule table."""

import re

from moses_ff.corpus.text import RESERVED_WORD, split_words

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


class TokenizedText:
    """Lets tokenised text through as it is, but for words that the decoder would refuse.

    Those cross it escaped, under a mark that no escaped text has, and come out as they were.
    """

    _MARK = "&raw;"

    def encode(self, line: str) -> str:
        return " ".join(
            self._MARK + escape(word)
            if RESERVED_WORD.fullmatch(word) or word.startswith(self._MARK)
            else word
            for word in split_words(line)
        )

    def decode(self, line: str) -> str:
        return " ".join(
            unescape(word.removeprefix(self._MARK)) if word.startswith(self._MARK) else word
            for word in split_words(line)
        )
