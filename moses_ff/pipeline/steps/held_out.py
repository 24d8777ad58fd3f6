"""Chooses the pairs to tune on, and keeps them from the models that are tuned.

A pair that the models have seen would teach tuning to trust long rules far too much.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from moses_ff.corpus.overlap import Pair, find_overlap
from moses_ff.files import read_lines, write_lines
from moses_ff.pipeline.steps.preparation import Prepared, write_columns
from moses_ff.progress import log
from moses_ff.storage.step_cache import Artifact, StepCache

_MOST_HELD_OUT = 1000
_HELD_OUT_SHARE = 0.1
_MOST_HIDDEN_SHARE = 0.2  # the held-out pairs together with those that repeat them
_LEAST_HELD_OUT = 10  # tuning on fewer would do more harm than good


@dataclass(frozen=True)
class HeldOut:
    dev: tuple[Artifact, Artifact]
    hidden: Artifact | None  # the numbers of the training lines that give it away, from 0


def hold_out(
    corpus: Prepared, given: Sequence[Artifact], seed: int, cache: StepCache
) -> HeldOut | None:
    """Nothing if there are too few pairs."""

    def make(folder: Path) -> None:
        training = corpus.source, corpus.target
        dev, hidden = _choose(training, given, random.Random(seed))
        if dev:
            write_columns(folder, ["source", "target"], dev)
        if hidden:
            write_lines(folder / "hidden", map(str, sorted(hidden)))

    made = cache.run("hold-out", [corpus.source, corpus.target, given, seed], make)
    return HeldOut((made["source"], made["target"]), made.get("hidden")) if made else None


def without_hidden(
    aligned: Sequence[Artifact], hidden: Artifact | None, cache: StepCache
) -> list[Artifact]:
    """The source, the target and their links, for the models that are tuned."""
    if not hidden:
        return list(aligned)
    names = ["source", "target", "links"]

    def make(folder: Path) -> None:
        rows = set(map(int, read_lines(hidden.path)))
        write_columns(folder, names, (row for i, row in enumerate(_rows(aligned)) if i not in rows))

    made = cache.run("hide", [aligned, hidden], make)
    return [made[name] for name in names]


def without_references(text: Artifact, references: Artifact, cache: StepCache) -> Artifact:
    """Monolingual text, for the language model that is tuned."""

    def make(folder: Path) -> None:
        repeats = find_overlap(_rows([text, text]), list(_rows([references, references])))
        rows = {row for found in repeats for row in found}
        kept = (line for row, line in enumerate(read_lines(text.path)) if row not in rows)
        write_lines(folder / "text", kept)

    return cache.run("hide-monolingual", [text, references], make)["text"]


def _choose(
    training: Sequence[Artifact], given: Sequence[Artifact], chance: random.Random
) -> tuple[list[Pair], set[int]]:
    """The dev pairs, and the training rows to hide."""
    size = sum(1 for _ in read_lines(training[0].path))
    if given:
        candidates = list(_rows(given))
        repeats = find_overlap(_rows(training), candidates)
        unseen = [pair for pair, rows in zip(candidates, repeats, strict=True) if not rows]
        if seen := len(candidates) - len(unseen):
            log.warning("Dev pairs that the training text repeats: %d of %d", seen, len(candidates))
        if len(unseen) >= seen:
            log.info("Tuning on %s%d pairs", "the other " * bool(seen), len(unseen))
            return unseen, set()
        wanted = len(candidates)
    else:
        rows = set(chance.sample(range(size), min(size, 2 * _MOST_HELD_OUT)))
        sampled = (pair for row, pair in enumerate(_rows(training)) if row in rows)
        candidates = list({pair[0]: pair for pair in sampled}.values())
        repeats = find_overlap(_rows(training), candidates)
        distinct = len({hash(line) for line in read_lines(training[0].path)})
        wanted = min(_MOST_HELD_OUT, int(distinct * _HELD_OUT_SHARE))

    chosen: list[int] = []
    hidden: set[int] = set()
    for i in chance.sample(range(len(candidates)), len(candidates)):
        added = set(repeats[i]) - hidden
        if len(chosen) < wanted and len(hidden) + len(added) <= _MOST_HIDDEN_SHARE * size:
            chosen.append(i)
            hidden |= added
    if len(chosen) < _LEAST_HELD_OUT:
        return [], set()
    log.info(
        "Tuning on %d pairs; %d training pairs are held out until that is done",
        *(len(chosen), len(hidden)),
    )
    return [candidates[i] for i in sorted(chosen)], hidden


def _rows(files: Iterable[Artifact]) -> Iterator[Any]:
    return zip(*(read_lines(file.path) for file in files), strict=True)
