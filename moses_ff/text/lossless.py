"""Encoding a line of one language so that decoding gives it back."""

from unicodedata import normalize

from moses_ff.text.conventions import Conventions
from moses_ff.text.escaping import escape
from moses_ff.text.tokens import SPACES, joined
from moses_ff.text.words import split_words


class LosslessCodec:
    def __init__(self, conventions: Conventions) -> None:
        self._conventions = conventions

    def encode(self, line: str) -> str:
        conventions, line = self._conventions, normalize("NFC", line)
        tokens = conventions.spacing.attached(conventions.truecased(line))
        words = [word for token in tokens for word in conventions.words_of(token)]
        if end := line[len(line.rstrip(SPACES)) :]:
            words.append(escape(end))
        return " ".join(words)

    def decode(self, line: str) -> str:
        conventions = self._conventions
        tokens = conventions.tokens_of((word, ()) for word in split_words(line))
        tokens = conventions.spacing.spaced(tokens)
        conventions.truecaser.recase(tokens)
        return joined(tokens)
