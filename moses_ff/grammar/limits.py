"""Which rules a corpus gives, and which of them stay."""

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


@dataclass(frozen=True)
class Cutoffs:
    """Moses' cut-offs. They apply after all counting, so they change no rule's scores."""

    min_count: float = 0  # joint and fractional
    min_count_hierarchical: float = 0  # of rules with gaps
    min_inverse_score: float = 0  # p(f|e), after smoothing
    min_direct_score: float = 0  # p(e|f)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 <= value <= (1 if name.endswith("score") else 1e9):
                kind = "a probability" if name.endswith("score") else "at least 0"
                raise InputError(f"{name} must be {kind}")

    def __str__(self) -> str:
        counts = [
            f"--{n.replace('_', '-')} {v:g}" for n, v in vars(self).items() if "count" in n and v
        ]
        scores = ((0, self.min_inverse_score), (2, self.min_direct_score))
        return " ".join(counts + [f"--min-score {index}:{v:g}" for index, v in scores if v])

    @property
    def by_count(self) -> bool:
        return bool(self.min_count or self.min_count_hierarchical)

    def to_engine(self) -> _engine.Cutoffs:
        return _engine.Cutoffs(**asdict(self))
