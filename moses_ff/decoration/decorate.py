"""Writes nonterminal vectors into a rule table, and takes them out again."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from moses_ff import _engine
from moses_ff.arguments import path_list
from moses_ff.corpus.aligned import AlignedCorpus, read_aligned_corpus
from moses_ff.corpus.size import CorpusSize
from moses_ff.corpus.stash import StashedCorpus
from moses_ff.decoration.coverage import Coverage, infer_limits, require_found
from moses_ff.decoration.decorations import FillerDecorations, rule_rewriter
from moses_ff.decoration.needs import decorating_needs
from moses_ff.decoration.table_rewriter import Rewriter, Shard, Table, require_convertible
from moses_ff.errors import InputError
from moses_ff.files import StrPath, is_regular_output, require_files, require_output
from moses_ff.grammar.inputs import DEFAULT_MAX_SPAN, Inputs
from moses_ff.grammar.limits import Limits
from moses_ff.grammar.occurrences import Occurrences
from moses_ff.grammar.packed import bytes_a_rule, compressor_bytes, is_packed, streaming_needs
from moses_ff.grammar.text_table import estimated_rules, is_phrase_based, text_in_encoding_of
from moses_ff.machine.memory import Needs, beside, within_budget
from moses_ff.machine.scratch import require_disk, scratch_folder
from moses_ff.machine.workers import for_workers
from moses_ff.models.method import FillerMethod, Method, RuleMethod
from moses_ff.models.model_file import require_model_output
from moses_ff.models.registry import DEFAULT_METHOD, METHODS, method_named, method_of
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
    chosen = chosen_method(method, vectors).seeded(seed)
    if chosen.needs_parses != (parses is not None):
        parsing = " or ".join(name for name, each in METHODS.items() if each.needs_parses)
        raise InputError(f"--method {parsing} and --parses go together")
    for_input = path_list(for_input)
    inputs = [table, source, target, alignment, *filter(None, [parses]), *for_input]
    require_files(*inputs)
    require_output(output, [*inputs, vectors])
    require_convertible(table, output)
    for twice in filter(None, [table if shuffle else None, parses]):
        if not Path(twice).is_file():
            raise InputError(f"{twice} is read twice, so it cannot be a pipe")
    if isinstance(chosen, FillerMethod) and Path(table).is_file() and is_phrase_based(table):
        require_found(Coverage(0, 0), least_found, table, source)  # before a model is trained
    if not for_input:
        count = estimated_rules(table)
        require_disk((output, count * bytes_a_rule(output) * (0.7 if is_packed(output) else 1.5)))
    with text_in_encoding_of(table):
        rules = Table(for_workers(table), Inputs.read(for_input, max_chart_span), threads)
        corpus = read_aligned_corpus(source, target, alignment)
    if not Path(vectors).exists():
        require_model_output(vectors, inputs)
    limits = limits or Limits()

    def write(rewriter: Rewriter, *, may_retry: bool = False) -> Coverage:
        surveys: list[_engine.Survey] = []
        coverage = partial(Coverage.of, surveys, or_phrases=isinstance(chosen, RuleMethod))

        def inspect(survey: _engine.Survey | None) -> None:
            if survey is None:
                require_found(coverage(), least_found, table, source)
            elif may_retry and survey.found_rules[True] < survey.rules[True]:
                raise _RulesMissing
            else:
                surveys.append(survey)

        rewriter.write(output, inspect)
        log.info("Found %s in the corpus", coverage())
        return coverage()

    with (
        within_budget(_needs, rules, corpus, vectors, output, chosen, limits, shuffle),
        scratch_folder(output) as folder,
    ):
        if not Path(vectors).exists():
            chosen.train(corpus, vectors, threads)
        model, stash = for_workers(vectors), StashedCorpus.of(corpus, folder)
        shuffle_seed = seed if shuffle else None
        del corpus
        if isinstance(chosen, RuleMethod):
            stores = shuffle or not is_packed(output)
            return write(rule_rewriter(chosen, rules, stash, model, shuffle_seed, stores=stores))

        assert isinstance(chosen, FillerMethod)
        parses = parses and for_workers(parses)
        decorations = FillerDecorations(chosen, rules, stash, model, parses, shuffle_seed)
        # Most tables have Moses' default limits, so try those before spending a pass to find out.
        rewriter = decorations.rewriter(limits)
        try:
            return write(rewriter, may_retry=Path(table).is_file() and is_regular_output(output))
        except _RulesMissing:
            surveys = rewriter.survey()
        del rewriter
        limits = infer_limits(limits, surveys, decorations.survey)
        return write(decorations.rewriter(limits))


def _needs(
    table: Table,
    corpus: AlignedCorpus,
    vectors: StrPath,
    output: StrPath,
    method: Method,
    limits: Limits,
    shuffle: bool,
) -> Needs:
    size, model = CorpusSize.of(corpus), vectors if Path(vectors).exists() else None
    occurrences = Occurrences.of(corpus, limits).total if isinstance(method, FillerMethod) else 0
    rules = estimated_rules(table.path)
    held = compressor_bytes(output) + (table.inputs.matcher_bytes if table.inputs else 0)
    needs = beside(
        held, decorating_needs(method, size, occurrences, rules, model=model, shuffle=shuffle)
    )
    if model:
        return needs
    return beside(method.library_bytes(), {**method.training_needs(size), **needs})


def strip(table: StrPath, output: StrPath, *, threads: int | None = None) -> None:
    """Write a decorated table as it was before."""
    require_files(table)
    require_output(output, [table])
    require_convertible(table, output)
    rules = Table(for_workers(table), None, threads)
    with within_budget(streaming_needs, output):
        Rewriter(rules, "", [Shard(lambda: None)]).write(output, lambda _: None)


def chosen_method(name: str | None, vectors: StrPath) -> Method:
    """The one that is named, which an existing model must fit, or else the model's own."""
    method = method_named(DEFAULT_METHOD if name is None else name)
    if not Path(vectors).exists() or (own := method_of(vectors)).kind == method.kind:
        return method
    if name is not None:
        raise InputError(f"{vectors} was made for --method {own.name}, not {name}; name a new file")
    return own
