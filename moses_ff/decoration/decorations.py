"""Builds what gives rules their vectors, within the memory that is left."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from moses_ff import _engine
from moses_ff.corpus.stash import StashedCorpus
from moses_ff.decoration.needs import (
    BLOCK_BYTES,
    MOST_READINGS,
    OCCURRENCES_A_BLOCK,
    USABLE_SHARE,
    index_bytes,
    sums_bytes,
)
from moses_ff.decoration.table_rewriter import Load, Rewriter, Shard, Table
from moses_ff.files import StrPath
from moses_ff.grammar.limits import Limits
from moses_ff.grammar.packed import STREAMING_BYTES
from moses_ff.machine.memory import has_budget, memory_left, require_memory
from moses_ff.machine.parallel import numbered_tasks, thread_count
from moses_ff.models.method import FillerMethod, RuleMethod
from moses_ff.models.model_file import open_model
from moses_ff.progress import log

_ALL = slice(None)


def rule_rewriter(
    method: RuleMethod,
    table: Table,
    corpus: StashedCorpus,
    model: StrPath,
    shuffle_seed: int | None,
    *,
    stores: bool,
) -> Rewriter:
    def load() -> _engine.Decoration:
        return method.decoration(open_model(model), corpus.load(), stores=stores)

    return _rewriter(table, model, [Shard(load)], shuffle_seed)


@dataclass(frozen=True)
class FillerDecorations:
    method: FillerMethod
    table: Table
    corpus: StashedCorpus
    model: StrPath
    parses: StrPath | None
    shuffle_seed: int | None

    def rewriter(self, limits: Limits) -> Rewriter:
        return self._rewriter(limits, medians=self.method.pools_by_median)

    def survey(self, limits: Limits) -> list[_engine.Survey]:
        """Which rules these limits would find. Plain means tell that in the least memory."""
        return replace(self, shuffle_seed=None)._rewriter(limits, medians=False).survey()

    def _rewriter(self, limits: Limits, *, medians: bool) -> Rewriter:
        threads = thread_count(self.table.threads, 5 * BLOCK_BYTES)  # leaves most for the fillers
        fitted = replace(self, table=replace(self.table, threads=threads))
        shards = fitted._shards(limits, threads, medians)
        return _rewriter(fitted.table, self.model, shards, self.shuffle_seed)

    def _shards(self, limits: Limits, threads: int, medians: bool) -> list[Shard]:
        """An index of the whole corpus is quickest. Sums for the table's rules take less memory."""
        encoder, corpus = self._encoder(), self.corpus.load()  # held, as they will be later
        occurrences = self.corpus.occurrences(corpus, limits.to_engine())
        budget = USABLE_SHARE * (memory_left() - threads * STREAMING_BYTES)
        index = index_bytes(occurrences, encoder.values)
        is_pipe = not Path(self.table.path).is_file()
        if medians:
            require_memory(index, f"--method {self.method.name}", "use --method mean")
        elif is_pipe:
            require_memory(index, "a table from a pipe", "name a file, which can be read twice")
        load = partial(self._fillers, limits, occurrences, medians)
        if index + threads * BLOCK_BYTES <= budget or medians or is_pipe:
            return [Shard(load)]

        surveys = self.table.survey(_engine.RuleKeys(corpus), _ALL)
        sizes = [sums_bytes(survey.rules[True], encoder.values) for survey in surveys]
        if self.shuffle_seed is not None:
            if index < sum(sizes):
                return [Shard(load)]
            budget = sum(sizes)  # any rule may be dealt any other's vectors
            require_memory(budget, "shuffling this table", "filter it first")
        runs = _runs_within(sizes, max(budget, has_budget() * sum(sizes) / MOST_READINGS))
        if len(runs) > 1:
            log.info("To stay within the memory, the corpus is read %d times", len(runs))
        return [Shard(partial(load, run), run.stop - run.start) for run in runs]

    def _encoder(self) -> _engine.FillerEncoder:
        return self.method.filler_encoder(open_model(self.model), self.parses)

    def _fillers(
        self, limits: Limits, occurrences: float, medians: bool, chunks: slice | None = None
    ) -> _engine.Fillers:
        """Sums for the rules of those `chunks`, or else an index of all."""
        corpus, threads = self.corpus.load(), self.table.threads
        blocks = self.corpus.blocks(occurrences / OCCURRENCES_A_BLOCK)
        source = _engine.FillerSource(corpus, limits.to_engine(), blocks, encoder=self._encoder())
        if chunks is None:
            fillers = _engine.filler_index(source, medians=medians)
        else:
            self.table.survey(keys := _engine.RuleKeys(corpus), chunks)
            fillers = _engine.filler_sums(source, *keys.arrays())
        list(numbered_tasks("Encoding phrases", fillers.collect, len(blocks), threads))
        list(numbered_tasks("Indexing rules", fillers.sort, fillers.PARTS, threads))
        return fillers


def _rewriter(
    table: Table, model: StrPath, shards: list[Shard], shuffle_seed: int | None
) -> Rewriter:
    if shuffle_seed is not None:
        shards = [Shard(partial(_shuffled, table, shards[0].load, shuffle_seed))]
    return Rewriter(table, open_model(model).id, shards)


def _shuffled(table: Table, load: Load, seed: int) -> _engine.Decoration:
    original = load()
    assert original is not None
    shuffled = _engine.ShuffledDecoration(original, seed)
    table.survey(shuffled, _ALL)
    shuffled.deal()
    return shuffled


def _runs_within(sizes: list[float], budget: float) -> list[slice]:
    """Runs of chunks whose sizes each add up to no more than the budget."""
    require_memory(max(sizes, default=0) / USABLE_SHARE, "decorating one piece of the table")
    runs, begin, used = [], 0, 0.0
    for end, size in enumerate(sizes):
        if used and used + size > budget * (1 + 1e-9):
            runs.append(slice(begin, end))
            begin, used = end, 0
        used += size
    return [*runs, slice(begin, len(sizes))]
