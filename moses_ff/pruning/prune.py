"""Prunes a table: hierarchical or phrase-based, text or packed."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from moses_ff.corpus.aligned import AlignedCorpus
from moses_ff.corpus.size import CorpusSize
from moses_ff.decoding.config import is_for_chart
from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.ini import Ini
from moses_ff.decoration.table_rewriter import require_convertible
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of, open_output, require_files, require_output
from moses_ff.grammar.occurrences import Occurrences
from moses_ff.grammar.packed import compressor_bytes, is_packed, open_pack
from moses_ff.grammar.text_table import estimated_rules, is_phrase_based, text_in_encoding_of
from moses_ff.machine.memory import Needs, beside, within_budget
from moses_ff.machine.parallel import thread_count
from moses_ff.machine.scratch import scratch_folder
from moses_ff.machine.workers import Workers
from moses_ff.progress import log
from moses_ff.pruning import survivors
from moses_ff.pruning.classifier import Classifier, train_classifier
from moses_ff.pruning.columns import Evidence, Reader
from moses_ff.pruning.evidence import corpus_for, gather, limits_of, require_sources, stashed
from moses_ff.pruning.examples import draw_examples
from moses_ff.pruning.features import DEFAULT_GROUPS, GROUPS, require_parses
from moses_ff.pruning.methods import Method, classifying, simple_method
from moses_ff.pruning.needs import pruning_needs
from moses_ff.pruning.options import PruneOptions
from moses_ff.pruning.ranking import Ranking
from moses_ff.pruning.usage import Usage, find_moses, hierarchical_usage, phrase_usage
from moses_ff.text.words import read_sentences
from moses_ff.tuning.needs import DevSize, models_bytes

_LEAST_FOUND = 0.5
_MOSES_BYTES_AN_ENTRY = 500  # when it loads a text table
_COVERAGE = 0.96  # of the dev set's uses, by the entries that the default keeps


@dataclass(frozen=True)
class Pruned:
    entries: int
    kept: int

    @property
    def share(self) -> float:
        return self.kept / self.entries

    def __str__(self) -> str:
        return f"{self.kept:,} of {self.entries:,} entries ({self.share:.2%})"


@dataclass(frozen=True)
class RankedTable:
    table: StrPath
    options: PruneOptions
    evidence: Evidence
    ranking: Ranking
    least: int  # the rank that the method's threshold stands for
    threads: int | None

    def write(self, output: StrPath, keep: float | None) -> Pruned:
        evidence, options = self.evidence, self.options
        entries = open_pack(evidence.table).rule_count
        least = (
            self.least if keep is None else self.ranking.least_of_best(int(keep * entries + 1e-6))
        )
        masks = partial(self.ranking.masks, least)
        pruned = Pruned(entries, sum(int(mask.sum()) for mask in masks()))
        if not pruned.kept:
            raise InputError("no entry would be left; lower --threshold, or raise --keep")
        if keep and self.ranking.tallies["protected"] > keep * entries:
            log.warning("The words' last translations alone are more than --keep allows")
        with ExitStack() as stack:  # both tables get their names once both are whole
            stream = stack.enter_context(open_output(output, thread_count(self.threads)))
            if is_packed(output):
                survivors.write_packed(evidence, masks(), stream, output, self.threads)
            else:
                survivors.write_text(self.table, masks(), stream)
            if options.reordering and options.reordering_output:
                stream = stack.enter_context(open_output(options.reordering_output))
                mask = survivors.reordering_mask(evidence, masks())
                survivors.write_text(options.reordering, [mask], stream)
        log.info("Kept %s", pruned)
        return pruned


def prune_table(
    table: StrPath,
    output: StrPath,
    options: PruneOptions,
    threads: int | None,
    ini: Ini | None = None,
) -> Pruned:
    """`ini` stands in for that of the options."""
    inputs = [table, *options.inputs]
    require_files(*inputs)
    ini = Ini.read(options.ini) if options.ini else ini
    inputs += ini.model_files() if ini else []
    outputs = list(filter(None, [output, options.reordering_output, options.classifier]))
    for number, each in enumerate(outputs):
        require_output(each, [*inputs, *outputs[:number]])
    for twice in filter(None, [table, options.reordering]):
        if not Path(twice).is_file():
            raise InputError(f"{name_of(twice)} is read twice, so it cannot be a pipe")
    require_convertible(table, output)
    with text_in_encoding_of(table), ranked(table, options, ini, output, threads) as found:
        return found.write(output, options.keep)


@contextmanager
def ranked(
    table: StrPath,
    options: PruneOptions,
    ini: Ini | None,
    near: StrPath,
    threads: int | None,
) -> Iterator[RankedTable]:
    """Scratch files go `near` an output."""
    classifier = None
    if options.classifier and Path(options.classifier).exists():
        classifier = Classifier.read(options.classifier)
        if options.features and [*options.features] != [*classifier.groups]:
            raise InputError(f"{options.classifier} has other features; name a new file")
        options = replace(options, features=classifier.groups)
    groups, families = _groups(options), families_needed(options)
    if options.method == "classifier":
        require_parses(groups, options)
        if not (classifier or (options.dev and ini)):
            raise InputError(
                "the classifier learns from a tuned system: give --ini and --dev, a saved"
                " --classifier, or another --method"
            )
    require_sources(families, options)

    dev = _dev_sentences(options) if options.learns else []
    corpus = corpus_for(families, options)
    with (
        within_budget(_needs, table, options, ini, corpus, dev, near),
        scratch_folder(near) as folder,
        threadpool_limits(1),
    ):
        stash = stashed(corpus, options, "syntax" in families, folder) if corpus else None
        del corpus
        usage = _usage(table, options, ini, dev, folder, threads) if dev else None
        evidence = gather(table, families, options, stash, folder, threads)
        workers = Workers(partial(Reader, evidence), threads)
        if usage:
            classifier = _learn(workers, evidence, usage, groups, options, threads)
        method = classifying(classifier.decide, families) if classifier else simple_method(options)
        entries = open_pack(evidence.table).rule_count
        ranking = Ranking(workers, evidence, method.rate, options.protect_words, entries)
        del workers
        _require_fitting(table, options, ranking, entries)
        yield RankedTable(
            table, options, evidence, ranking, _least(method, options, evidence, ranking), threads
        )


def families_needed(options: PruneOptions) -> tuple[str, ...]:
    if options.method != "classifier":
        return simple_method(options).families
    for name in set(groups := _groups(options)) - GROUPS.keys():
        raise InputError(f"no features are called {name!r}; we have {', '.join(GROUPS)}")
    return tuple(GROUPS[name].family for name in groups)


def _groups(options: PruneOptions) -> Sequence[str]:
    return options.features or (*DEFAULT_GROUPS, *["reordering"] * bool(options.reordering))


def _needs(
    table: StrPath,
    options: PruneOptions,
    ini: Ini | None,
    corpus: AlignedCorpus | None,
    dev: list[list[str]],
    output: StrPath,
) -> Needs:
    families, entries = families_needed(options), estimated_rules(table)
    has_parses = corpus and "syntax" in families
    models = models_bytes(ini.model_files()) if ini and dev else 0
    needs = pruning_needs(
        options,
        families,
        entries,
        CorpusSize.of(corpus) if corpus else None,
        Occurrences.of(corpus, limits_of(table, options)).total if corpus and has_parses else 0,
        DevSize.of(map(len, dev)) if dev else None,
        models + _MOSES_BYTES_AN_ENTRY * entries * is_phrase_based(table),
    )
    return beside(compressor_bytes(output), needs)


def _dev_sentences(options: PruneOptions) -> list[list[str]]:
    assert options.dev
    if not (sentences := list(read_sentences(options.dev))):
        raise InputError(f"{name_of(options.dev)} is empty")
    return sentences


def _usage(
    table: StrPath,
    options: PruneOptions,
    ini: Ini | None,
    sentences: list[list[str]],
    folder: Path,
    threads: int | None,
) -> Usage:
    assert options.dev and ini
    if is_phrase_based(table) and not is_for_chart(ini):
        return phrase_usage(find_moses(options.moses), ini, sentences, folder, threads)
    decoder = Decoder(ini, threads=threads)
    return hierarchical_usage(decoder, sentences, name_of(options.dev), threads)


def _learn(
    workers: Workers[Reader],
    evidence: Evidence,
    usage: Usage,
    groups: Sequence[str],
    options: PruneOptions,
    threads: int | None,
) -> Classifier:
    examples = draw_examples(workers, evidence, usage, groups, options)
    coverage = _COVERAGE if options.negatives == "table" else None
    classifier = train_classifier(examples, groups, coverage, options.seed, threads)
    if options.classifier:
        classifier.write(options.classifier)
    return classifier


def _least(method: Method, options: PruneOptions, evidence: Evidence, ranking: Ranking) -> int:
    pairs = len(evidence.corpus.array("source_starts")) - 1 if evidence.corpus else 1
    return ranking.least_rated(method.least(options.threshold, pairs))


def _require_fitting(table: StrPath, options: PruneOptions, ranking: Ranking, entries: int) -> None:
    for name in "joint_sentences", "occurrences":
        if (found := ranking.tallies.get(name, entries)) < _LEAST_FOUND * entries:
            raise InputError(
                f"only {found / entries:.1%} of the entries of {table} occur in the corpus"
                f" {options.source}. Give the corpus that made the table, the right way round, and"
                " any extraction limits that it had"
            )
    counts = options.method == "entropy" or (options.method, options.by) == ("threshold", "count")
    if counts and not ranking.tallies["counted"]:
        raise InputError(f"{table} has no joint counts; try --method threshold --by probability")
