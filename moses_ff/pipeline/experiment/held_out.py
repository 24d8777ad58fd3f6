"""An experiment's dev and test sets, checked against its training text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from moses_ff.corpus.formats.reading import require_lines
from moses_ff.corpus.overlap import Pair, find_overlap
from moses_ff.errors import InputError
from moses_ff.files import name_of
from moses_ff.pipeline.experiment.config import Experiment
from moses_ff.pipeline.recipe import Recipe
from moses_ff.pipeline.texts import Texts, read_texts
from moses_ff.progress import log
from moses_ff.text.words import checked_sentences

# Interface strings that were split at random share about a seventh.
_MOST_TEST_SHARE_SEEN = 1 / 3
_LEAST_DEV_PAIRS = 10
_WAY_ON = "check_parallel = false under [settings]"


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


def read_experiment_texts(planned: Experiment) -> tuple[Texts, HeldOut, HeldOut, Overlap]:
    """The training text, the dev set less what that repeats, and the whole test set."""
    data, recipe = planned.data, planned.data.recipe(planned.settings)
    if data.tokenized:  # the steps read these files themselves
        for path in filter(None, [data.source, data.target, data.dev_source, data.test_source]):
            require_lines(path)
    texts = read_texts(recipe, _WAY_ON)
    bitext = texts.training
    training = HeldOut(name_of(data.source), bitext.source, [bitext.target])
    recipe = replace(
        recipe, source_language=bitext.source_language, target_language=bitext.target_language
    )
    dev = _read(recipe, data.dev_source, data.dev_references)
    test = _read(recipe, data.test_source, data.test_references)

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
    return texts, dev.without(set(dev_seen)), test, overlap


def _read(recipe: Recipe, source: Path, references: Sequence[Path]) -> HeldOut:
    read = [
        read_texts(replace(recipe, source=source, target=each, tokenized=False), _WAY_ON).training
        for each in references or (None,)
    ]
    for _ in checked_sentences(read[0].source, source) if recipe.tokenized else ():
        pass  # references are only compared, so they may hold anything
    return HeldOut(name_of(source), read[0].source, [each.target for each in read])


def _seen(held_out: HeldOut, repeats: Sequence[Sequence[int]]) -> dict[int, int]:
    """A training row for each sentence that has one."""
    return {pair % len(held_out.sources): rows[0] for pair, rows in enumerate(repeats) if rows}
