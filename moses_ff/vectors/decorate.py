"""Writes nonterminal vectors into a rule table, and takes them out again."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from moses_ff import _engine
from moses_ff.corpus.aligned import read_aligned_corpus
from moses_ff.errors import InputError
from moses_ff.files import (
    StrPath,
    is_regular_output,
    name_of,
    require_files,
    require_output,
)
from moses_ff.grammar.limits import Limits
from moses_ff.parallel import numbered_tasks
from moses_ff.progress import log
from moses_ff.vectors.embed import embed
from moses_ff.vectors.model import VectorModel
from moses_ff.vectors.settings import EmbedSettings
from moses_ff.vectors.table_rewriter import require_convertible, rewrite_table, survey_table

METHODS = ("mean",)
DEFAULT_LEAST_FOUND = 0.5

_LEAST_SHARE_EXPLAINED = 0.1  # of the missing rules, for looser limits to be believed
_LONGEST_INFERRED_SIDE = 20  # a longer rule was added by hand, and seeking it would take for ever


@dataclass(frozen=True)
class Coverage:
    """How many of a table's rules with gaps turned up in the corpus, and so got vectors."""

    gapped_rules: int
    found_rules: int

    @classmethod
    def of(cls, surveys: list[_engine.Survey]) -> "Coverage":
        return cls(sum(s.gapped_rules for s in surveys), sum(s.found_rules for s in surveys))

    @property
    def share(self) -> float:
        return self.found_rules / self.gapped_rules if self.gapped_rules else 0.0

    def __str__(self) -> str:
        return f"{self.found_rules:,} of {self.gapped_rules:,} rules with gaps ({self.share:.1%})"


class NothingToDecorate(InputError):
    """The table has no rule with a gap."""


class _RulesMissing(Exception):
    """The limits in use may not be those that made the table."""


def decorate(
    table: StrPath,
    source: StrPath,
    target: StrPath,
    alignment: StrPath,
    vectors: StrPath,
    output: StrPath,
    *,
    method: str = METHODS[0],
    limits: Limits | None = None,
    least_found: float = DEFAULT_LEAST_FOUND,
    seed: int = 1,
    threads: int | None = None,
) -> Coverage:
    """Write `table` with vectors on its gaps, first training the model `vectors` if it is absent.

    `limits` are widened as far as the table shows that they were. If the corpus has less than the
    share `least_found` of the rules, nothing is written.
    """
    if method not in METHODS:
        raise InputError(f"no method is called {method!r}; choose {', '.join(METHODS)}")
    inputs = [table, source, target, alignment]
    require_files(*inputs)
    require_output(output, [*inputs, vectors])
    require_convertible(table, output)
    corpus = read_aligned_corpus(source, target, alignment).to_engine()
    if not Path(vectors).exists():
        if not (Path(source).is_file() and Path(target).is_file()):
            raise InputError(f"training {vectors} reads the corpus again, so it cannot be a pipe")
        embed(source, target, vectors, settings=EmbedSettings(seed=seed), threads=threads)
    model = VectorModel(vectors)

    def index_for(limits: Limits) -> _engine.FillerIndex:
        return _index_fillers(corpus, model, limits, threads)

    def write(index: _engine.FillerIndex, *, may_retry: bool) -> Coverage:
        surveys: list[_engine.Survey] = []

        def inspect(survey: _engine.Survey | None) -> None:
            if survey is None:
                _require_found(Coverage.of(surveys), least_found, table, source)
            elif may_retry and survey.found_rules < survey.gapped_rules:
                raise _RulesMissing
            else:
                surveys.append(survey)

        rewrite_table(table, output, index, inspect, threads)
        return Coverage.of(surveys)

    # Most tables have Moses' default limits, so try those before spending a pass to find out.
    limits = limits or Limits()
    index = index_for(limits)
    can_start_again = Path(table).is_file() and is_regular_output(output)
    try:
        coverage = write(index, may_retry=can_start_again)
    except _RulesMissing:
        surveys = survey_table(table, index, threads)
        del index
        limits = _infer_limits(
            limits, surveys, lambda wider: survey_table(table, index_for(wider), threads)
        )
        coverage = write(index_for(limits), may_retry=False)
    log.info("Found %s in the corpus", coverage)
    return coverage


def strip(table: StrPath, output: StrPath, *, threads: int | None = None) -> None:
    """Write a decorated table as it was before."""
    require_files(table)
    require_output(output, [table])
    require_convertible(table, output)
    rewrite_table(table, output, None, lambda _: None, threads)


def _index_fillers(
    corpus: _engine.Corpus, model: VectorModel, limits: Limits, threads: int | None
) -> _engine.FillerIndex:
    occurrences = _engine.Occurrences(corpus, limits.to_engine())
    index = _engine.FillerIndex(occurrences, model.engine)
    list(numbered_tasks("Encoding phrases", index.collect, occurrences.block_count, threads))
    list(numbered_tasks("Indexing rules", index.sort, index.PARTS, threads))
    return index


def _infer_limits(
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


def _require_found(coverage: Coverage, least: float, table: StrPath, source: StrPath) -> None:
    if not coverage.gapped_rules:
        raise NothingToDecorate(
            f"{name_of(table)} has no rule with a gap, so there is nothing to decorate"
        )
    if coverage.share < least:
        raise InputError(
            f"only {coverage} of {name_of(table)} occur in the corpus {os.fspath(source)}. Give the"
            " corpus and alignment that made the table, the right way round, and any extraction"
            " limits that it had; or lower --least-found"
        )
