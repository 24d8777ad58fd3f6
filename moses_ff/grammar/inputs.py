"""The sentences that a table is cut down for."""

from collections.abc import Sequence
from dataclasses import dataclass

from moses_ff import _engine
from moses_ff.errors import InputError
from moses_ff.files import StrPath
from moses_ff.text.words import read_sentences

DEFAULT_MAX_SPAN = 20
WIDEST_SPAN = 100

_MATCHER_BYTES_A_WORD = 400


@dataclass(frozen=True)
class Inputs:
    sentences: list[list[str]]
    max_span: int = DEFAULT_MAX_SPAN  # the table's max-chart-span in moses.ini

    @classmethod
    def read(cls, paths: Sequence[StrPath], max_span: int = DEFAULT_MAX_SPAN) -> "Inputs | None":
        if not 1 <= max_span <= WIDEST_SPAN:
            raise InputError(f"the span of a rule must be between 1 and {WIDEST_SPAN}")
        sentences = [words for path in paths for words in read_sentences(path)]
        return cls(sentences, max_span) if paths else None

    @property
    def matcher_bytes(self) -> int:
        return _MATCHER_BYTES_A_WORD * sum(map(len, self.sentences))

    def matcher(self) -> _engine.InputMatcher:
        return _engine.InputMatcher(self.sentences, self.max_span)
