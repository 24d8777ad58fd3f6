"""Writes nonterminal vectors into a rule table, and takes them out again."""

import os
from pathlib import Path

from moses_ff import _engine
from moses_ff.corpus.aligned import AlignedCorpus, read_aligned_corpus
from moses_ff.errors import InputError
from moses_ff.files import (
    StrPath,
    is_regular_output,
    name_of,
    read_text,
    require_files,
    require_output,
)
from moses_ff.grammar.limits import Limits
from moses_ff.grammar.packed import is_packed
from moses_ff.parallel import numbered_tasks
from moses_ff.progress import log
from moses_ff.vectors.coverage import Coverage, infer_limits, require_found
from moses_ff.vectors.model import methods_of, open_model, require_model_output, write_model
from moses_ff.vectors.settings import METHODS, EmbedSettings, TrainedSettings
from moses_ff.vectors.table_rewriter import require_convertible, rewrite_table, survey_table

DEFAULT_LEAST_FOUND = 0.5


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
    method: str | None = None,
    parses: StrPath | None = None,
    shuffle: bool = False,
    limits: Limits | None = None,
    least_found: float = DEFAULT_LEAST_FOUND,
    seed: int = 1,
    threads: int | None = None,
) -> Coverage:
    """Write `table` with vectors on its rules, first training the model `vectors` if it is absent.

    The `method` is by default the one that the model was made for, or else "trained". "syntax"
    needs the `parses` of `source`. To `shuffle` gives each rule another's vectors, as a control.
    `limits` are widened as far as the table shows that they were. If the corpus has less than the
    share `least_found` of the rules, nothing is written.
    """
    method = chosen_method(method, vectors)
    if (method == "syntax") != (parses is not None):
        raise InputError("--method syntax and --parses go together")
    inputs = [table, source, target, alignment, *filter(None, [parses])]
    require_files(*inputs)
    require_output(output, [*inputs, vectors])
    require_convertible(table, output)
    if shuffle and not Path(table).is_file():
        raise InputError("shuffling reads the table twice, so it cannot be a pipe")
    corpus = read_aligned_corpus(source, target, alignment)
    if not Path(vectors).exists():
        require_model_output(vectors, inputs)
        train_model(corpus, vectors, method, seed, threads)
    model, coded = open_model(vectors), corpus.to_engine()
    del corpus

    def write(decoration: _engine.Decoration, *, may_retry: bool = False) -> Coverage:
        surveys: list[_engine.Survey] = []

        def inspect(survey: _engine.Survey | None) -> None:
            if survey is None:
                require_found(Coverage.of(surveys), least_found, table, source)
            elif may_retry and survey.found_rules < survey.gapped_rules:
                raise _RulesMissing
            else:
                surveys.append(survey)

        if shuffle:
            decoration = _engine.ShuffledDecoration(decoration, seed)
            survey_table(table, decoration, threads)
            decoration.deal()
        rewrite_table(table, output, decoration, inspect, threads)
        log.info("Found %s in the corpus", Coverage.of(surveys))
        return Coverage.of(surveys)

    if method == "trained":
        return write(_engine.TrainedDecoration(model, coded, shuffle or not is_packed(output)))

    fillers = (
        _engine.head_tag_fillers(model, os.fsencode(name_of(parses)), read_text(parses))
        if parses
        else _engine.phrase_fillers(model)
    )

    def index_for(limits: Limits) -> _engine.FillerIndex:
        occurrences = _engine.Occurrences(coded, limits.to_engine())
        index = _engine.FillerIndex(occurrences, fillers, method == "median")
        list(numbered_tasks("Encoding phrases", index.collect, occurrences.block_count, threads))
        list(numbered_tasks("Indexing rules", index.sort, index.PARTS, threads))
        return index

    # Most tables have Moses' default limits, so try those before spending a pass to find out.
    limits = limits or Limits()
    index = index_for(limits)
    try:
        return write(index, may_retry=Path(table).is_file() and is_regular_output(output))
    except _RulesMissing:
        surveys = survey_table(table, index, threads)
    del index
    limits = infer_limits(
        limits, surveys, lambda wider: survey_table(table, index_for(wider), threads)
    )
    return write(index_for(limits))


def strip(table: StrPath, output: StrPath, *, threads: int | None = None) -> None:
    """Write a decorated table as it was before."""
    require_files(table)
    require_output(output, [table])
    require_convertible(table, output)
    rewrite_table(table, output, None, lambda _: None, threads)


def chosen_method(method: str | None, vectors: StrPath) -> str:
    if method not in (None, *METHODS):
        raise InputError(f"no method is called {method!r}; choose {', '.join(METHODS)}")
    possible = methods_of(open_model(vectors)) if Path(vectors).exists() else METHODS
    if method not in (None, *possible):
        raise InputError(
            f"{vectors} was made for --method {possible[0]}, not {method}; name a new file"
        )
    return method or possible[0]


def train_model(
    corpus: AlignedCorpus, output: StrPath, method: str, seed: int, threads: int | None
) -> None:
    """Write the vector model that `method` needs."""
    if method == "trained":
        from moses_ff.vectors.trained.training import train_on_corpus

        train_on_corpus(corpus, output, TrainedSettings(seed=seed), threads)
    elif method == "syntax":
        write_model(output, {"tags": _engine.TAGS}, {"encoder": "head tags"})
    else:
        from moses_ff.vectors.embed import embed_corpus

        embed_corpus(corpus, output, EmbedSettings(seed=seed), threads)
