"""An experiment's dev and test sets, checked against its training text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from moses_ff.corpus.formats.pairs import Pairs
from moses_ff.corpus.formats.reading import require_lines
from moses_ff.corpus.overlap import Pair, find_overlap
from moses_ff.corpus.parallelism import require_parallel
from moses_ff.corpus.text import checked_sentences
from moses_ff.errors import InputError
from moses_ff.files import name_of
from moses_ff.pipeline.experiment.config import Experiment
from moses_ff.progress import log
from moses_ff.tuning.parallel_text import read_parallel

# Interface strings that were split at random share about a seventh.
_MOST_TEST_SHARE_SEEN = 1 / 3
_LEAST_DEV_PAIRS = 10


@dataclass(frozen=True)
class HeldOut:
    name: str
    sources: Sequence[str]
    references: Sequence[Sequence[str]]

    @property
    def pairs(self) -> list[Pair]:
        """With the first reference, then with the second, and so on."""
        return [pair for lines in self.references for pair in zip(self.sources, lines, strict=True)]

    def without(self, rows: set[int]) -> "HeldOut":
        sources, *references = (
            [line for row, line in enumerate(lines) if row not in rows]
            for lines in (self.sources, *self.references)
        )
        return replace(self, sources=sources, references=references)


@dataclass(frozen=True)
class Overlap:
    """How many held-out sentences the training text repeats, or nearly."""

    dev: int
    test: int
    test_size: int

    def notes(self) -> list[str]:
        test = f"The training text has {self.test:,} of the {self.test_size:,} test sentences"
        return [
            *[f"{test}, or near-duplicates, which raises the scores."] * bool(self.test),
            *[f"Dev sentences left out as seen in training: {self.dev:,}."] * bool(self.dev),
        ]


def read_held_out(planned: Experiment) -> tuple[HeldOut, HeldOut, Overlap]:
    """The dev set less what the models will have seen, and the whole test set."""
    data, check = planned.data, planned.settings.check_parallel
    require_lines(data.target)
    training = _read(data.source, [data.target], check)
    dev = _read(data.dev_source, data.dev_references, check)
    test = _read(data.test_source, data.test_references, check)

    repeats, split = find_overlap(training.pairs, dev.pairs + test.pairs), len(dev.pairs)
    dev_seen, test_seen = _seen(dev, repeats[:split]), _seen(test, repeats[split:])
    if len(test_seen) > _MOST_TEST_SHARE_SEEN * len(test.sources):
        row = min(test_seen)
        raise InputError(
            f"{test.name}: {len(test_seen):,} of its {len(test.sources):,} sentences are in the"
            f" training text, or nearly (line {row + 1} is like {training.name}, line"
            f" {test_seen[row] + 1}); take them out of one, or the scores would measure memory"
        )
    if dev_seen and len(dev.sources) - len(dev_seen) < _LEAST_DEV_PAIRS:
        raise InputError(
            f"{dev.name}: {len(dev_seen):,} of its {len(dev.sources):,} sentences are in the"
            " training text, or nearly, which leaves too few to tune on; take them out of that text"
        )
    overlap = Overlap(len(dev_seen), len(test_seen), len(test.sources))
    for note in overlap.notes():
        log.warning("%s", note)
    return dev.without(set(dev_seen)), test, overlap


def _read(source: Path, references: Sequence[Path], check_parallel: bool) -> HeldOut:
    require_lines(source)
    texts = read_parallel([source, *references])
    for _ in checked_sentences(texts[source], source):
        pass
    for path in references if check_parallel else ():
        lines = range(1, len(texts[path]) + 1)
        pairs = Pairs(texts[source], texts[path], lines, origin=f"{source} and {path}")
        require_parallel(pairs, "check_parallel = false under [settings]")
    return HeldOut(name_of(source), texts[source], [texts[path] for path in references])


def _seen(held_out: HeldOut, repeats: Sequence[Sequence[int]]) -> dict[int, int]:
    """A training row for each sentence that has one."""
    return {pair % len(held_out.sources): rows[0] for pair, rows in enumerate(repeats) if rows}
