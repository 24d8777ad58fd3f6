"""The first steps of training: from the user's text to a tokenised, aligned corpus."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from moses_ff.corpus.bitext import Bitext
from moses_ff.corpus.text import split_words
from moses_ff.errors import InputError
from moses_ff.files import read_lines, write_lines
from moses_ff.pipeline.recipe import Recipe
from moses_ff.pipeline.steps.shared_steps import alignment_of
from moses_ff.pipeline.texts import Texts
from moses_ff.progress import log
from moses_ff.storage.step_cache import Artifact, Outputs, StepCache, digest_of_lines
from moses_ff.text.anchors import Anchors
from moses_ff.text.batches import map_lines
from moses_ff.text.pair import TextPair

_SIDES = ("source", "target")


@dataclass(frozen=True)
class Prepared:
    source: Artifact
    target: Artifact
    links: Artifact | None  # the user's
    anchors: Artifact | None  # of raw text
    dev: tuple[Artifact, Artifact] | None
    monolingual: Artifact | None
    processors: Outputs  # by their paths in the system's folder


def prepare(texts: Texts, recipe: Recipe, cache: StepCache, threads: int | None) -> Prepared:
    training = texts.training
    languages = training.source_language, training.target_language

    def tokenize(folder: Path) -> None:
        if recipe.tokenized:
            rows = _as_tokenized(training.source, training.target, *filter(None, [texts.links]))
            names = [*_SIDES, *["links"] * bool(texts.links)]
            write_columns(folder, names, _usable(rows, recipe.max_length))
            return
        pair = TextPair.learn(training.source, training.target, languages, recipe.subwords)
        rows = _examples(pair, training, threads, for_tuning=False)
        write_columns(folder, [*_SIDES, "anchors"], _usable(rows, recipe.max_length))
        words = {word for line in read_lines(folder / "source") for word in line.split(" ")}
        pair.knowing(words).save(folder / "processors")

    settings = [languages, recipe.tokenized, recipe.subwords, recipe.max_length]
    made = cache.run(
        "tokenize", [_digests(training), digest_of_lines(texts.links or []), settings], tokenize
    )
    processors = {
        name.removeprefix("processors/"): file for name, file in made.items() if "/" in name
    }

    def text_pair() -> TextPair:
        return TextPair.load(made["source"].path.with_name("processors"))

    def encode_dev(dev: Bitext) -> tuple[Artifact, Artifact]:
        def make(folder: Path) -> None:
            rows = (
                _as_tokenized(dev.source, dev.target)
                if recipe.tokenized
                else _examples(text_pair(), dev, threads, for_tuning=True)
            )
            write_columns(folder, _SIDES, (row[:2] for row in rows if all(row[:2])))

        files = cache.run("tokenize-dev", [_digests(dev), processors], make)
        return files["source"], files["target"]

    def encode_monolingual(lines: list[str]) -> Artifact:
        def make(folder: Path) -> None:
            groups = (
                _as_tokenized(lines)
                if recipe.tokenized
                else map_lines(_target_encoder, text_pair().as_json(), lines, threads)
            )
            write_lines(folder / "text", (line for group in groups for line in group))

        return cache.run("tokenize-monolingual", [digest_of_lines(lines), processors], make)["text"]

    return Prepared(
        made["source"],
        made["target"],
        made.get("links"),
        made.get("anchors"),
        encode_dev(texts.dev) if texts.dev else None,
        encode_monolingual(texts.monolingual) if texts.monolingual else None,
        processors,
    )


def align_corpus(
    corpus: Prepared, heuristic: str, cache: StepCache, threads: int | None
) -> list[Artifact]:
    """The source, the target and their links."""
    links = corpus.links or alignment_of(cache, corpus.source, corpus.target, heuristic, threads)
    if not corpus.anchors:
        return [corpus.source, corpus.target, links]
    inputs = [corpus.source, corpus.target, links, corpus.anchors]

    def make(folder: Path) -> None:
        rows = zip(*(read_lines(each.path) for each in inputs), strict=True)
        mended = (
            Anchors.from_line(anchors).mend(source, target, links)
            for source, target, links, anchors in rows
        )
        write_columns(folder, ["source", "links"], mended)

    made = cache.run("anchor", inputs, make)
    return [made["source"], corpus.target, made["links"]]


def write_columns(folder: Path, names: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A file for each name, with a line for each row."""
    with ExitStack() as stack:
        files = [stack.enter_context((folder / name).open("wb")) for name in names]
        for row in rows:
            for file, cell in zip(files, row, strict=True):
                file.write(f"{cell}\n".encode())


def _digests(bitext: Bitext) -> list[str]:
    return [digest_of_lines(bitext.source), digest_of_lines(bitext.target)]


def _as_tokenized(*columns: Sequence[str]) -> Iterator[Sequence[str]]:
    return ([" ".join(split_words(cell)) for cell in row] for row in zip(*columns, strict=False))


def _examples(
    pair: TextPair, bitext: Bitext, threads: int | None, *, for_tuning: bool
) -> Iterator[Sequence[str]]:
    lines = list(zip(bitext.source, bitext.target, strict=True))
    for rows in map_lines(_pair_encoder, [pair.as_json(), for_tuning], lines, threads):
        yield from rows


def _pair_encoder(settings: Any) -> Callable[[Sequence[str]], list[list[str]]]:
    pair, for_tuning = TextPair.from_json(settings[0]), settings[1]
    return lambda lines: [
        [source, target, anchors.as_line()]
        for source, target, anchors in pair.examples(*lines, for_tuning=for_tuning)
    ]


def _target_encoder(settings: Any) -> Callable[[str], list[str]]:
    return TextPair.from_json(settings).encode_target


def _usable(rows: Iterable[Sequence[str]], max_length: int) -> Iterator[Sequence[str]]:
    skipped: Counter[str] = Counter()
    is_empty = True
    for row in rows:
        if not (row[0] and row[1]):
            skipped["an empty side"] += 1
        elif max(row[0].count(" "), row[1].count(" ")) >= max_length:
            skipped[f"a side of over {max_length} words (see --max-length)"] += 1
        else:
            is_empty = False
            yield row
    for fault, count in skipped.items():
        log.warning("Pairs skipped for %s: %d", fault, count)
    if is_empty:
        raise InputError(f"no sentence pair has 1 to {max_length} words on each side")
