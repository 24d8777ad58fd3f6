"""Which rules a corpus gives."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from moses_ff import _engine
from moses_ff.errors import InputError

_NO_LIMIT = 999


def _limit(default: int, least: int, most: int, meaning: str) -> Any:
    return field(default=default, metadata={"range": (least, most), "help": meaning})


def _switch(meaning: str) -> Any:
    return field(default=False, metadata={"help": meaning})


@dataclass(frozen=True)
class Limits:
    """The limits of `train-model.perl -hierarchical`, with its defaults."""

    max_span: int = _limit(10, 1, _engine.MAX_SYMBOLS, "Words that a rule covers, on each side.")
    max_symbols_source: int = _limit(5, 1, _NO_LIMIT, "Words and gaps on a rule's source side.")
    max_symbols_target: int = _limit(_NO_LIMIT, 1, _NO_LIMIT, "Words and gaps on its target side.")
    min_hole_source: int = _limit(2, 1, _NO_LIMIT, "Source words that a gap replaces.")
    min_hole_target: int = _limit(1, 1, _NO_LIMIT, "Target words that a gap replaces.")
    min_words: int = _limit(1, 0, _NO_LIMIT, "Words on each side of a rule with gaps.")
    max_nonterminals: int = _limit(2, 0, _engine.MAX_GAPS, "Gaps in a rule.")
    max_scope: int = _limit(_NO_LIMIT, 0, _NO_LIMIT, "Ends of source gaps that no word pins down.")
    adjacent_source_gaps: bool = _switch("Allow gaps next to each other in the source.")
    allow_unaligned: bool = _switch("Allow rules with gaps and no aligned word.")

    def __post_init__(self) -> None:
        for limit in fields(self):
            least, most = limit.metadata.get("range", (False, True))
            if not least <= getattr(self, limit.name) <= most:
                raise InputError(f"{limit.name} must be between {least} and {most}")

    def to_engine(self) -> _engine.Limits:
        return _engine.Limits(**asdict(self))
