"""How much of a table the corpus explains, and the extraction limits that explain more."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from moses_ff import _engine
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of
from moses_ff.grammar.limits import Limits
from moses_ff.progress import log

_LEAST_SHARE_EXPLAINED = 0.1  # of the missing rules, for looser limits to be believed
_LONGEST_INFERRED_SIDE = 20  # a longer rule was added by hand, and seeking it would take for ever


@dataclass(frozen=True)
class Coverage:
    """How many of a table's rules with gaps turned up in the corpus, and so got vectors.

    In a phrase table, every phrase pair counts.
    """

    gapped_rules: int
    found_rules: int
    is_of_phrases: bool = False

    @classmethod
    def of(cls, surveys: list[_engine.Survey], *, or_phrases: bool = False) -> "Coverage":
        gapped = not or_phrases or any(each.rules[True] for each in surveys)
        rules = sum(each.rules[gapped] for each in surveys)
        return cls(rules, sum(each.found_rules[gapped] for each in surveys), not gapped)

    @property
    def share(self) -> float:
        return self.found_rules / self.gapped_rules if self.gapped_rules else 0.0

    def __str__(self) -> str:
        kind = "phrase pairs" if self.is_of_phrases else "rules with gaps"
        return f"{self.found_rules:,} of {self.gapped_rules:,} {kind} ({self.share:.1%})"


class NothingToDecorate(InputError):
    """The table has no rule with a gap."""


def require_found(coverage: Coverage, least: float, table: StrPath, source: StrPath) -> None:
    if not coverage.gapped_rules:
        raise NothingToDecorate(
            f"{name_of(table)} has no rule with a gap, so there is nothing to decorate"
            + ("" if coverage.is_of_phrases else "; only --method trained takes a phrase table")
        )
    if coverage.share < least:
        raise InputError(
            f"only {coverage} of {name_of(table)} occur in the corpus {os.fspath(source)}. Give the"
            " corpus and alignment that made the table, the right way round, and any extraction"
            " limits that it had; or lower --least-found"
        )


def infer_limits(
    given: Limits,
    surveys: list[_engine.Survey],
    survey_with: Callable[[Limits], list[_engine.Survey]],
) -> Limits:
    """Loosen the limits wherever that makes missing rules turn up."""
    limits, coverage = given, Coverage.of(surveys)
    # No rule shows that its gap stood for a single word, so that can only be tried.
    for loosen in (partial(_widened, surveys=surveys), partial(replace, min_hole_source=1)):
        missing = coverage.gapped_rules - coverage.found_rules
        if missing and (looser := loosen(limits)) != limits:
            with_looser = Coverage.of(survey_with(looser))
            if with_looser.found_rules - coverage.found_rules > missing * _LEAST_SHARE_EXPLAINED:
                limits, coverage = looser, with_looser
    for name, value in vars(limits).items():
        if value != getattr(given, name):
            log.info("The table was extracted with %s = %s", name.replace("_", "-"), value)
    return limits


def _widened(limits: Limits, surveys: Iterable[_engine.Survey]) -> Limits:
    for shown in surveys:
        source = min(shown.most_source_symbols, _LONGEST_INFERRED_SIDE)
        target = min(shown.most_target_symbols, _LONGEST_INFERRED_SIDE)
        limits = replace(
            limits,
            max_span=max(limits.max_span, source, target),
            max_symbols_source=max(limits.max_symbols_source, source),
            max_symbols_target=max(limits.max_symbols_target, target),
            max_nonterminals=max(limits.max_nonterminals, shown.most_gaps),
            min_words=0 if shown.has_wordless_side else limits.min_words,
            adjacent_source_gaps=limits.adjacent_source_gaps or shown.has_adjacent_source_gaps,
            allow_unaligned=limits.allow_unaligned or shown.has_unaligned_rule,
        )
    return limits
