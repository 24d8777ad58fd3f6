"""Encoding and decoding by the settings of format 1."""

from collections.abc import Mapping
from typing import Any

from moses_ff.text.escaping import SUBWORD_MARK, escape, unescape
from moses_ff.text.format1.tokenizer import Tokenizer
from moses_ff.text.format1.truecasing import Truecaser
from moses_ff.text.subwords import SubwordSplitter
from moses_ff.text.words import split_words


class Format1Codec:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._tokenizer = Tokenizer(settings["language"])
        self._truecaser = Truecaser(settings["spellings"], settings["capitalises"])
        self._subwords = SubwordSplitter(settings["merges"]) if settings["merges"] else None
        self._curly_apostrophes = settings["curly_apostrophes"]

    def encode(self, line: str) -> str:
        words = self._truecaser.truecase(self._tokenizer.split(line))
        parts = (self._subwords.split(word) if self._subwords else [word] for word in words)
        return " ".join(f"{SUBWORD_MARK} ".join(map(escape, pieces)) for pieces in parts)

    def decode(self, line: str) -> str:
        pieces = (
            unescape(piece.removesuffix(SUBWORD_MARK)) + " " * (not piece.endswith(SUBWORD_MARK))
            for piece in split_words(line)
        )
        words = self._truecaser.recase("".join(pieces).split())
        return self._tokenizer.join(words, curly_apostrophes=self._curly_apostrophes)
