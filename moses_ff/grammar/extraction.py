"""The tasks of extraction, and their order. Each hands its work on through spilled files.

1. Each block of sentences spills its occurrences by shard, which is a range of source sides.
2. Each shard counts and sorts its rules, and asks for the counts of their target sides.
3. Each block spills the counts of the target sides that are asked for, by a part of their hashes.
4. Each part adds those up, and answers every shard.
5. Each shard scores its rules. In order, the shards are the sorted table.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from moses_ff import _engine
from moses_ff.corpus.aligned import PEAK_BYTES_A_WORD
from moses_ff.corpus.size import CorpusSize
from moses_ff.corpus.stash import Block, StashedCorpus
from moses_ff.grammar.inputs import Inputs
from moses_ff.grammar.limits import Cutoffs, Limits
from moses_ff.grammar.occurrences import Occurrences
from moses_ff.machine.memory import MB, Needs, memory_left, require_memory
from moses_ff.machine.scratch import Spill, scratch_file
from moses_ff.machine.settings import current
from moses_ff.machine.workers import Workers

Piece = TypeVar("Piece")
Score = Callable[[_engine.ShardScorer, bytes, list[bytes], Sequence[float]], Piece]

_LEAST_TASK = 1 << 14  # occurrences
_RECORDS_A_PART = 2500  # that one task hands another. Fewer would drown in the handing
_TASK_BYTES = 500  # for each occurrence, at most, with finished text that waits its turn
_TALLY_BYTES = 250
_PACKED_RULE_BYTES, _TEXT_RULE_BYTES = 150, 300  # while it is scored
_MOST_SHRINKING = 4  # of tasks, to fit the memory. The parts that they hand on grow as its square
# Of those, what counting in slices cannot save: with a cut-off by count, and without.
_HELD_BYTES, _UNCUT_HELD_BYTES = 60, 150
_MOST_SLICES = 8
_SHARDS_A_PART = 4
_SMOOTHING_SAMPLE = 40_000_000  # occurrences
_FILTER_BYTES_A_RULE = 4
_LARGEST_DISCOUNTED_COUNT = 8
_LEAST_DISCOUNT = 0.01


@dataclass(frozen=True)
class Job:
    corpus: StashedCorpus  # with its lexical factors
    folder: Path
    limits: Limits
    cutoffs: Cutoffs
    inputs: Inputs | None

    @property
    def is_selective(self) -> bool:
        return self.inputs is not None or self.cutoffs != Cutoffs()

    def spill(self, name: str) -> Spill:
        return Spill(self.folder, name)


class _Tasks:
    def __init__(self, job: Job) -> None:
        self.job = job
        corpus = job.corpus.load()
        matcher = job.inputs.matcher() if job.inputs else None
        self.scanner = _engine.CorpusScanner(corpus, job.limits.to_engine(), matcher)
        source, target = map(job.corpus.array, ("source_factors", "target_factors"))
        self.scorer = _engine.ShardScorer(
            corpus, source_factors=source, target_factors=target, cutoffs=job.cutoffs.to_engine()
        )

    def sample(self, sentences: Sequence[int]) -> tuple[int, int, np.ndarray]:
        return self.scanner.sample(sentences)

    def collect(self, number: int, *, plan: "_Plan") -> list[int]:
        shards, sizes = self.scanner.collect(plan.blocks[number], plan.shard_starts)
        self.job.spill("occurrences").write(number, shards)
        return sizes

    def tally(self, shard: int, *, plan: "_Plan", slices: Sequence[int]) -> tuple[list[int], int]:
        found = b"".join(self.job.spill("occurrences").gather(range(len(plan.blocks)), shard))
        rules, targets, bins, count = self.scorer.tally(
            found, parts=plan.parts, slices=slices[shard]
        )
        self.job.spill("rules").write(shard, [rules])
        self.job.spill("questions").write(shard, targets)
        return bins, count

    def count_targets(self, number: int, *, plan: "_Plan", rule_stride: int) -> None:
        job = self.job
        asked = np.load(job.folder / "asked.npy", "r") if job.is_selective else b""
        found = self.scanner.count_targets(
            plan.blocks[number], parts=plan.parts, filter=asked, rule_stride=rule_stride
        )
        job.spill("counts").write(number, [*found[0], *found[1]])

    def answer(self, part: int, *, plan: "_Plan") -> None:
        totals = self._totals(part, plan)
        questions = self.job.spill("questions").gather(range(len(plan.shard_starts)), part)
        self.job.spill("answers").write(part, list(map(totals.look_up, questions)))

    def sampled_bins(self, part: int, *, plan: "_Plan") -> list[int]:
        return self._totals(plan.parts + part, plan).bins()

    def score(
        self, shard: int, *, plan: "_Plan", discounts: Sequence[float], score: Score[Piece]
    ) -> Piece:
        answers = self.job.spill("answers").gather(range(plan.parts), shard)
        return score(self.scorer, self.job.spill("rules").read(shard), answers, discounts)

    def _totals(self, part: int, plan: "_Plan") -> _engine.Totals:
        totals = _engine.Totals()
        for sums in self.job.spill("counts").gather(range(len(plan.blocks)), part):
            totals.add(sums)
        return totals


@dataclass(frozen=True)
class _Plan:
    blocks: list[Block]
    shard_starts: list[int]  # prefixes of source sides
    parts: int


class Extraction:
    """Estimates its size at once. Then call `count`, and take the `pieces`."""

    def __init__(self, job: Job, threads: int | None) -> None:
        self._job = job
        self._workers = Workers(partial(_Tasks, job), threads)
        sentences, scale = job.corpus.sample()
        ((found, wanted, prefixes),) = self._workers.map(_Tasks.sample, [sentences])
        estimate = Occurrences.in_whole(found, wanted, prefixes, scale)
        self.occurrences, self.wanted = estimate.total, estimate.wanted
        size = _task_size(estimate.total, memory_left() / self._workers.count / _TASK_BYTES / 2)
        step = math.ceil(len(prefixes) / (self.wanted / size + 1)) or 1
        self._plan = _Plan(
            job.corpus.blocks(self.occurrences / size),
            sorted({0, *np.sort(prefixes)[step::step].tolist()}),
            int(self.occurrences / size / _SHARDS_A_PART) + 1,
        )
        self._task_bytes = size * _TASK_BYTES
        if not current.get().client:
            needed = _tally_bytes(job.cutoffs, estimate.commonest, _MOST_SLICES)
            require_memory(needed, "the commonest source side", "use --min-count-hierarchical")
        self._most_rules = 0
        self._discounts: Sequence[float] = []

    def count(self, good_turing: bool) -> int:
        """Returns the number of rules, before any cut-off by score."""
        job, plan = self._job, self._plan
        blocks, shards = range(len(plan.blocks)), range(len(plan.shard_starts))
        by_block = map(np.array, self._each("Finding rules", _Tasks.collect, blocks))
        sizes = np.asarray(sum(by_block)).tolist()
        budget = memory_left() / self._workers.count
        slices = [self._slices_for(size, budget) for size in sizes]
        largest = max(map(partial(_tally_bytes, job.cutoffs), sizes, slices))
        tallies = self._each(
            "Counting rules", partial(_Tasks.tally, slices=slices), shards, largest
        )
        bins, counts = zip(*tallies, strict=True)
        job.spill("occurrences").remove()
        self._most_rules = max(counts)
        if job.is_selective:
            self._write_filter(sum(counts))

        # Smoothing needs the rules of the whole table, which the shards may not have seen.
        samples = good_turing and job.inputs is not None
        stride = max(1, int(self.occurrences / _SMOOTHING_SAMPLE)) if samples else 0
        count_targets = partial(_Tasks.count_targets, rule_stride=stride)
        list(self._each("Counting target sides", count_targets, blocks))
        list(self._each("Adding them up", _Tasks.answer, range(plan.parts)))
        if samples:
            bins = tuple(self._each("Smoothing", _Tasks.sampled_bins, range(plan.parts)))
        if good_turing:
            self._discounts = good_turing_discounts(np.sum(bins, axis=0).tolist())
        for name in "counts", "questions":
            job.spill(name).remove()
        return sum(counts)

    def pieces(self, score: Score[Piece]) -> Iterator[Piece]:
        task = partial(_Tasks.score, discounts=self._discounts, score=score)
        shards = range(len(self._plan.shard_starts))
        return self._each("Scoring rules", task, shards, self._most_rules * _TASK_BYTES + 1)

    def _slices_for(self, occurrences: int, budget: float) -> int:
        """A source side lies in one shard, so a common one is counted in slices."""
        bytes_in = partial(_tally_bytes, self._job.cutoffs, occurrences)
        return next((n for n in range(1, _MOST_SLICES) if bytes_in(n) <= budget), _MOST_SLICES)

    def _each(
        self, title: str, task: Callable[..., Piece], numbers: range, task_bytes: float = 0
    ) -> Iterator[Piece]:
        with_plan = partial(task, plan=self._plan)
        return self._workers.each(title, with_plan, numbers, task_bytes or self._task_bytes)

    def _write_filter(self, rules: int) -> None:
        """It lets through all target sides that are asked for, and a few others."""
        bits = np.zeros(min(rules * _FILTER_BYTES_A_RULE, memory_left() // 8) + 1, np.uint8)
        shards = range(len(self._plan.shard_starts))
        for part in range(self._plan.parts):
            for hashes in self._job.spill("questions").gather(shards, part):
                _engine.CorpusScanner.admit(hashes, bits)
        with scratch_file(self._job.folder / "asked.npy") as partial_file:
            np.save(partial_file, bits)


def extraction_needs(
    size: CorpusSize, occurrences: Occurrences, cutoffs: Cutoffs, *, packs: bool = True
) -> Needs:
    """Beside the corpus as it was read."""
    task = _task_size(occurrences.total, 0)
    shard = occurrences.commonest + task
    scoring = shard * (_PACKED_RULE_BYTES if packs else _TEXT_RULE_BYTES) * (not cutoffs.by_count)
    largest = max(_tally_bytes(cutoffs, shard, _MOST_SLICES), scoring, task * _TASK_BYTES)
    return {
        "weighing the corpus's links": size.bytes_at(word=PEAK_BYTES_A_WORD - 6, type=50),
        "extracting rules": 8 * MB + size.bytes_at(word=20, type=150) + largest,
    }


def _task_size(occurrences: float, affordable: float) -> float:
    best = math.sqrt(_RECORDS_A_PART * occurrences)
    return max(_LEAST_TASK, best / _MOST_SHRINKING, min(affordable, best))


def _tally_bytes(cutoffs: Cutoffs, occurrences: float, slices: int) -> float:
    held = _HELD_BYTES if cutoffs.by_count else _UNCUT_HELD_BYTES
    return occurrences * (held + (_TALLY_BYTES - held) / slices)


def as_text(scorer: _engine.ShardScorer, *arguments: Any) -> _engine.Buffer:
    return scorer.text(*arguments)


def as_pack(scorer: _engine.ShardScorer, *arguments: Any) -> _engine.PackPiece:
    return scorer.pack(*arguments)


def good_turing_discounts(rules_by_count: Sequence[int]) -> list[float]:
    """The factor for each count from 0 up, given how many rules have each count."""
    factors = (
        min(1, (r + 1) / r * (rules_by_count[r + 1] + 0.1) / (rules_by_count[r] + 0.1))
        for r in range(1, _LARGEST_DISCOUNTED_COUNT + 1)
    )
    return list(accumulate(factors, max, initial=_LEAST_DISCOUNT))
