"""Writes nonterminal vectors into a rule table, and takes them out again."""

from collections.abc import Sequence
from pathlib import Path

from moses_ff import _engine
from moses_ff.corpus.aligned import AlignedCorpus, read_aligned_corpus
from moses_ff.corpus.size import CorpusSize, Occurrences
from moses_ff.corpus.stash import StashedCorpus
from moses_ff.decoration.coverage import Coverage, infer_limits, require_found
from moses_ff.decoration.decorations import Decorations
from moses_ff.decoration.table_rewriter import Rewriter, Table, require_convertible
from moses_ff.errors import InputError
from moses_ff.files import StrPath, is_regular_output, require_files, require_output
from moses_ff.grammar.inputs import DEFAULT_MAX_SPAN, Inputs
from moses_ff.grammar.limits import Limits
from moses_ff.grammar.packed import bytes_a_rule, compressor_bytes, is_packed, streaming_needs
from moses_ff.grammar.text_table import estimated_rules
from moses_ff.machine.memory import Needs, beside, within_budget
from moses_ff.machine.scratch import require_disk, scratch_folder
from moses_ff.machine.workers import for_workers
from moses_ff.models.model import (
    VectorModel,
    methods_of,
    open_model,
    require_model_output,
    write_model,
)
from moses_ff.models.needs import decorating_needs, library_of, model_file_bytes, training_needs
from moses_ff.models.settings import METHODS, EmbedSettings, TrainedSettings, settings_for
from moses_ff.progress import log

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
    for_input: Sequence[StrPath] = (),
    max_chart_span: int = DEFAULT_MAX_SPAN,
    least_found: float = DEFAULT_LEAST_FOUND,
    seed: int = 1,
    threads: int | None = None,
) -> Coverage:
    """Write `table` with vectors on its rules, first training the model `vectors` if it is absent.

    The `method` is by default the one that the model was made for, or else "trained". "syntax"
    needs the `parses` of `source`. To `shuffle` gives each rule another's vectors, as a control.
    `limits` are widened as far as the table shows that they were. If the corpus has less than the
    share `least_found` of the rules, nothing is written. With `for_input`, only the rules that can
    apply to those tokenised files are written.
    """
    method = chosen_method(method, vectors)
    if (method == "syntax") != (parses is not None):
        raise InputError("--method syntax and --parses go together")
    inputs = [table, source, target, alignment, *filter(None, [parses]), *for_input]
    require_files(*inputs)
    require_output(output, [*inputs, vectors])
    require_convertible(table, output)
    for twice in filter(None, [table if shuffle else None, parses]):
        if not Path(twice).is_file():
            raise InputError(f"{twice} is read twice, so it cannot be a pipe")
    rules = Table(for_workers(table), Inputs.read(for_input, max_chart_span), threads)
    if not for_input:
        count = estimated_rules(table)
        require_disk((output, count * bytes_a_rule(output) * (0.7 if is_packed(output) else 1.5)))
    corpus = read_aligned_corpus(source, target, alignment)
    if not Path(vectors).exists():
        require_model_output(vectors, inputs)
    limits = limits or Limits()

    def write(rewriter: Rewriter, *, may_retry: bool = False) -> Coverage:
        surveys: list[_engine.Survey] = []

        def inspect(survey: _engine.Survey | None) -> None:
            if survey is None:
                require_found(Coverage.of(surveys), least_found, table, source)
            elif may_retry and survey.found_rules < survey.gapped_rules:
                raise _RulesMissing
            else:
                surveys.append(survey)

        rewriter.write(output, inspect)
        log.info("Found %s in the corpus", Coverage.of(surveys))
        return Coverage.of(surveys)

    with (
        within_budget(_needs, rules, corpus, vectors, output, method, limits, shuffle),
        scratch_folder(output) as folder,
    ):
        if not Path(vectors).exists():
            train_model(corpus, vectors, method, seed, threads)
        files = for_workers(vectors), parses and for_workers(parses)
        stash = StashedCorpus.of(corpus, folder)
        decorations = Decorations(rules, stash, *files, method, seed if shuffle else None)
        del corpus
        if method == "trained":
            return write(decorations.trained(stores=shuffle or not is_packed(output)))

        # Most tables have Moses' default limits, so try those before spending a pass to find out.
        rewriter = decorations.from_fillers(limits)
        try:
            return write(rewriter, may_retry=Path(table).is_file() and is_regular_output(output))
        except _RulesMissing:
            surveys = rewriter.survey()
        del rewriter
        limits = infer_limits(limits, surveys, decorations.survey)
        return write(decorations.from_fillers(limits))


def _needs(
    table: Table,
    corpus: AlignedCorpus,
    vectors: StrPath,
    output: StrPath,
    method: str,
    limits: Limits,
    shuffle: bool,
) -> Needs:
    size, exists = CorpusSize.of(corpus), Path(vectors).exists()
    to_train = None if exists else settings_for(method)
    has_encoder = exists and method in ("mean", "median")
    decorating = decorating_needs(
        size,
        0 if method == "trained" else Occurrences.of(corpus, limits).total,
        estimated_rules(table.path),
        method,
        Path(vectors).stat().st_size if exists else model_file_bytes(size, to_train),
        dimension=(VectorModel(vectors) if has_encoder else EmbedSettings()).dimension,
        shuffle=shuffle,
    )
    held = compressor_bytes(output) + (table.inputs.matcher_bytes if table.inputs else 0)
    needs = {**training_needs(size, to_train), **beside(held, decorating)}
    return beside(library_of(to_train), needs)


def strip(table: StrPath, output: StrPath, *, threads: int | None = None) -> None:
    """Write a decorated table as it was before."""
    require_files(table)
    require_output(output, [table])
    require_convertible(table, output)
    rules = Table(for_workers(table), None, threads)
    with within_budget(streaming_needs, output):
        Rewriter(rules, "", [(None, lambda: None)]).write(output, lambda _: None)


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
    settings = settings_for(method, seed)
    if settings is None:
        write_model(output, {"tags": _engine.TAGS}, {"encoder": "head tags"})
    elif isinstance(settings, TrainedSettings):
        from moses_ff.models.trained.training import train_on_corpus

        train_on_corpus(corpus, output, settings, threads)
    else:
        from moses_ff.models.autoencoder.embed import embed_corpus

        embed_corpus(corpus, output, settings, threads)
