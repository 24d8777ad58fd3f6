"""Text that the user tokenised."""

from moses_ff.text.escaping import escape, unescape
from moses_ff.text.words import RESERVED_WORD, split_words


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
