"""Builds what gives rules their vectors, within the memory that is left."""

import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from moses_ff import _engine
from moses_ff.corpus.stash import StashedCorpus
from moses_ff.decoration.table_rewriter import Load, Rewriter, Table
from moses_ff.files import StrPath, name_of, read_text
from moses_ff.grammar.limits import Limits
from moses_ff.grammar.packed import STREAMING_BYTES
from moses_ff.machine.memory import has_budget, memory_left, require_memory
from moses_ff.models.model import open_model
from moses_ff.models.needs import (
    BLOCK_BYTES,
    MOST_READINGS,
    OCCURRENCES_A_BLOCK,
    USABLE_SHARE,
    index_bytes,
    sums_bytes,
)
from moses_ff.parallel import numbered_tasks, thread_count
from moses_ff.progress import log

_ALL = slice(None)


@dataclass(frozen=True)
class Decorations:
    table: Table
    corpus: StashedCorpus
    model: StrPath
    parses: StrPath | None
    method: str
    shuffle_seed: int | None

    def trained(self, *, stores: bool) -> Rewriter:
        """Unless it `stores` them, the table will compute its vectors at lookup."""
        return self._rewriter([(None, partial(self._trained, stores))])

    def survey(self, limits: Limits) -> list[_engine.Survey]:
        """Which rules these limits would find. Plain means tell that in the least memory."""
        return replace(self, method="mean", shuffle_seed=None).from_fillers(limits).survey()

    def from_fillers(self, limits: Limits) -> Rewriter:
        """An index of the whole corpus is quickest. Sums for the table's rules take less memory."""
        threads = thread_count(self.table.threads, 5 * BLOCK_BYTES)  # leaves most for the fillers
        fitted = replace(self, table=replace(self.table, threads=threads))
        return fitted._from_fillers(limits, threads)

    def _from_fillers(self, limits: Limits, threads: int) -> Rewriter:
        encoder, corpus = self._encoder(), self.corpus.load()  # held, as they will be later
        occurrences = self.corpus.occurrences(corpus, limits.to_engine())
        room = USABLE_SHARE * (memory_left() - threads * STREAMING_BYTES)
        index = index_bytes(occurrences, encoder.values)
        is_pipe = not Path(self.table.path).is_file()
        if self.method == "median":
            require_memory(index, "--method median", "use --method mean")
        elif is_pipe:
            require_memory(index, "a table from a pipe", "name a file, which can be read twice")
        indexed = self._rewriter([(None, partial(self._fillers, limits, occurrences, None))])
        if index + threads * BLOCK_BYTES <= room or self.method == "median" or is_pipe:
            return indexed

        surveys = self.table.survey(_engine.RuleKeys(corpus), _ALL)
        sizes = [sums_bytes(survey.gapped_rules, encoder.values) for survey in surveys]
        if self.shuffle_seed is not None:
            if index < sum(sizes):
                return indexed
            room = sum(sizes)  # any rule may be dealt any other's vectors
            require_memory(room, "shuffling this table", "filter it first")
        stretches = _stretches(sizes, max(room, has_budget() * sum(sizes) / MOST_READINGS))
        if len(stretches) > 1:
            log.info("To stay within the memory, the corpus is read %d times", len(stretches))
        load = partial(partial, self._fillers, limits, occurrences)
        return self._rewriter([(each.stop - each.start, load(each)) for each in stretches])

    def _rewriter(self, stretches: list[tuple[int | None, Load]]) -> Rewriter:
        if self.shuffle_seed is not None:
            stretches = [(None, partial(self._shuffled, stretches[0][1], self.shuffle_seed))]
        return Rewriter(self.table, open_model(self.model).id, stretches)

    def _trained(self, stores: bool) -> _engine.Decoration:
        return _engine.TrainedDecoration(open_model(self.model), self.corpus.load(), stores)

    def _encoder(self) -> _engine.FillerEncoder:
        model = open_model(self.model)
        if self.parses is None:
            return _engine.phrase_fillers(model)
        name = os.fsencode(name_of(self.parses))
        return _engine.head_tag_fillers(model, name, read_text(self.parses))

    def _fillers(self, limits: Limits, occurrences: float, chunks: slice | None) -> _engine.Fillers:
        corpus, threads = self.corpus.load(), self.table.threads
        blocks = self.corpus.blocks(occurrences / OCCURRENCES_A_BLOCK)
        source = _engine.FillerSource(corpus, limits.to_engine(), blocks, self._encoder())
        if chunks is None:
            fillers = _engine.filler_index(source, self.method == "median")
        else:
            self.table.survey(keys := _engine.RuleKeys(corpus), chunks)
            fillers = _engine.filler_sums(source, *keys.arrays())
        list(numbered_tasks("Encoding phrases", fillers.collect, len(blocks), threads))
        list(numbered_tasks("Indexing rules", fillers.sort, fillers.PARTS, threads))
        return fillers

    def _shuffled(self, load: Load, seed: int) -> _engine.Decoration:
        original = load()
        assert original is not None
        shuffled = _engine.ShuffledDecoration(original, seed)
        self.table.survey(shuffled, _ALL)
        shuffled.deal()
        return shuffled


def _stretches(sizes: list[float], room: float) -> list[slice]:
    """Runs of chunks that each fit the room."""
    require_memory(max(sizes, default=0) / USABLE_SHARE, "decorating one piece of the table")
    stretches, begin, used = [], 0, 0.0
    for end, size in enumerate(sizes):
        if used and used + size > room * (1 + 1e-9):
            stretches.append(slice(begin, end))
            begin, used = end, 0
        used += size
    return [*stretches, slice(begin, len(sizes))]
