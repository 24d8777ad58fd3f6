"""The first steps of training: from the user's files to tokenised training and dev text."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from moses_ff.corpus.preprocessing import TextProcessor
from moses_ff.corpus.text import split_words
from moses_ff.errors import InputError
from moses_ff.files import read_lines, write_lines
from moses_ff.pipeline.recipe import Recipe
from moses_ff.pipeline.steps import Artifact, Outputs, StepCache, digest_of_lines
from moses_ff.pipeline.texts import Texts
from moses_ff.progress import log

_MOST_HELD_OUT = 1000
_HELD_OUT_SHARE = 0.1
_LEAST_HELD_OUT = 10  # tuning on fewer would do more harm than good


@dataclass(frozen=True)
class Prepared:
    source: Artifact
    target: Artifact
    alignment: Artifact | None
    dev: tuple[Artifact, Artifact] | None
    monolingual: Artifact | None
    processors: Outputs  # by their paths in the system's folder


def prepare(texts: Texts, recipe: Recipe, cache: StepCache, threads: int | None) -> Prepared:
    def learn(lines: list[str], language: str | None, folder: Path) -> None:
        if not recipe.tokenized:
            processor, lines = TextProcessor.learn(
                lines, language, subwords=recipe.subwords, threads=threads
            )
            processor.save(folder / "processor")
        write_lines(folder / "text", _plain(lines))

    def encode(name: str, lines: list[str], side: str) -> Artifact:
        saved = _processor_files(learnt[side])

        def make(folder: Path) -> None:
            encoded = lines
            for file in saved.values():
                encoded = TextProcessor.load(file.path.parent).encode_batch(lines, threads=threads)
            write_lines(folder / "text", _plain(encoded))

        return cache.run(name, [digest_of_lines(lines), saved], make)["text"]

    training = texts.training
    learnt = {
        side: cache.run(
            f"tokenize-{side}",
            [digest_of_lines(lines), language, recipe.tokenized, recipe.subwords],
            partial(learn, lines, language),
        )
        for side, lines, language in (
            ("source", training.source, training.source_language),
            ("target", training.target, training.target_language),
        )
    }
    whole = [learnt["source"]["text"], learnt["target"]["text"]]
    holds_out = texts.dev is None
    chosen = cache.run(
        "select",
        [
            whole,
            digest_of_lines(texts.links or []),
            recipe.max_length,
            holds_out and recipe.seed + 1,
        ],
        partial(_select, whole, texts.links, recipe, holds_out),
    )
    dev = (chosen["dev.source"], chosen["dev.target"]) if "dev.source" in chosen else None
    if texts.dev:
        dev = (
            encode("tokenize-dev-source", texts.dev.source, "source"),
            encode("tokenize-dev-target", texts.dev.target, "target"),
        )
    return Prepared(
        chosen["source"],
        chosen["target"],
        chosen.get("alignment"),
        dev,
        encode("tokenize-monolingual", texts.monolingual, "target") if texts.monolingual else None,
        {
            f"{side}/{name}": file
            for side, outputs in learnt.items()
            for name, file in _processor_files(outputs).items()
        },
    )


def _plain(lines: Iterable[str]) -> Iterable[str]:
    return (" ".join(split_words(line)) for line in lines)


def _processor_files(outputs: Outputs) -> Outputs:
    return {file.path.name: file for name, file in outputs.items() if name != "text"}


def _select(
    whole: Sequence[Artifact],
    links: list[str] | None,
    recipe: Recipe,
    holds_out: bool,
    folder: Path,
) -> None:
    """Write the pairs to train on, and perhaps a dev set."""
    sources, targets = (list(read_lines(side.path)) for side in whole)
    filled = [row for row in range(len(sources)) if sources[row] and targets[row]]
    rows = [
        row
        for row in filled
        if max(sources[row].count(" "), targets[row].count(" ")) < recipe.max_length
    ]
    for count, fault in (
        (len(sources) - len(filled), "an empty side"),
        (len(filled) - len(rows), f"a side of over {recipe.max_length} words (see --max-length)"),
    ):
        if count:
            log.warning("Pairs skipped for %s: %d", fault, count)
    if not rows:
        raise InputError(f"no sentence pair has 1 to {recipe.max_length} words on each side")

    held_out = _held_out(rows, sources, recipe.seed) if holds_out else []
    rows = sorted(set(rows) - set(held_out))
    for name, lines in (("source", sources), ("target", targets), ("alignment", links)):
        if lines:
            write_lines(folder / name, _plain(lines[row] for row in rows))
        if lines and held_out and name != "alignment":
            write_lines(folder / f"dev.{name}", (lines[row] for row in held_out))


def _held_out(rows: list[int], sources: list[str], seed: int) -> list[int]:
    # A sentence that training also has would teach tuning to trust long rules too much.
    repeats = Counter(sources[row] for row in rows)
    unique = [row for row in rows if repeats[sources[row]] == 1]
    count = min(_MOST_HELD_OUT, int(len(rows) * _HELD_OUT_SHARE), len(unique))
    if count < _LEAST_HELD_OUT:
        return []
    log.info("Holding out %d pairs to tune on", count)
    return sorted(random.Random(seed).sample(unique, count))
