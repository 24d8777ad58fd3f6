"""The first steps of training: from the user's text to a tokenised, aligned corpus."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from moses_ff.corpus.align import align
from moses_ff.errors import InputError
from moses_ff.files import read_lines
from moses_ff.pipeline.recipe import Recipe
from moses_ff.pipeline.texts import Texts
from moses_ff.progress import log
from moses_ff.storage.step_cache import Artifact, Files, StepCache, digest_of_lines
from moses_ff.text.anchors import Anchors
from moses_ff.text.batches import Job, map_lines
from moses_ff.text.pair import FILE_NAME, TextPair
from moses_ff.text.words import split_words

_Encoder = Callable[[Sequence[str]], list[list[str]]]

_SIDES = ("source", "target")


@dataclass(frozen=True)
class Prepared:
    source: Artifact
    target: Artifact
    links: Artifact | None = None  # the user's
    anchors: Artifact | None = None  # of raw text
    processors: Files = field(default_factory=dict)  # likewise, by their paths in a system

    def text_pair(self) -> TextPair | None:
        return TextPair.load(self.processors[FILE_NAME].path.parent) if self.processors else None


def prepare(texts: Texts, recipe: Recipe, cache: StepCache, threads: int | None) -> Prepared:
    training = texts.training
    sides = training.source, training.target
    languages = training.source_language, training.target_language

    def tokenize(folder: Path) -> None:
        if recipe.tokenized:
            rows = _as_tokenized(*sides, *filter(None, [texts.links]))
            names = [*_SIDES, *["links"] * bool(texts.links)]
            write_columns(folder, names, _usable(rows, recipe.max_length))
            return
        pair = TextPair.learn(*sides, languages, recipe.subwords)
        rows = _encoded(_training_encoder, pair, sides, threads)
        write_columns(folder, [*_SIDES, "anchors"], _usable(rows, recipe.max_length))
        words = {word for line in read_lines(folder / "source") for word in line.split(" ")}
        pair.knowing(words).save(folder / "processors")

    settings = [languages, recipe.tokenized, recipe.subwords, recipe.max_length]
    made = cache.run(
        "tokenize",
        [*map(digest_of_lines, sides), digest_of_lines(texts.links or []), settings],
        tokenize,
    )
    processors = {
        name.removeprefix("processors/"): file for name, file in made.items() if "/" in name
    }
    return Prepared(
        made["source"], made["target"], made.get("links"), made.get("anchors"), processors
    )


def encode_dev(
    corpus: Prepared, texts: Sequence[Sequence[str]], cache: StepCache, threads: int | None
) -> list[Artifact]:
    """A source and its references, less the sentences that lack one."""
    names = [f"text{i}" for i in range(len(texts))]

    def make(folder: Path) -> None:
        pair = corpus.text_pair()
        rows = _encoded(_dev_encoder, pair, texts, threads) if pair else _as_tokenized(*texts)
        write_columns(folder, names, (row for row in rows if row[0] and any(row[1:])))

    made = cache.run("tokenize-dev", [list(map(digest_of_lines, texts)), corpus.processors], make)
    return [made[name] for name in names]


def encode_monolingual(
    corpus: Prepared, lines: Sequence[str], cache: StepCache, threads: int | None
) -> Artifact:
    def make(folder: Path) -> None:
        pair = corpus.text_pair()
        rows = _encoded(_target_encoder, pair, [lines], threads) if pair else _as_tokenized(lines)
        write_columns(folder, ["text"], rows)

    depends_on = [digest_of_lines(lines), corpus.processors]
    return cache.run("tokenize-monolingual", depends_on, make)["text"]


def align_corpus(
    corpus: Prepared, heuristic: str, seed: int, cache: StepCache, threads: int | None
) -> list[Artifact]:
    """The source, the target and their links."""
    source, target = corpus.source, corpus.target

    def link(folder: Path) -> None:
        paths = source.path, target.path, folder / "links"
        align(*paths, heuristic=heuristic, seed=seed, threads=threads)

    links = corpus.links or cache.run("align", [source, target, heuristic, seed], link)["links"]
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


def _as_tokenized(*columns: Sequence[str]) -> Iterator[Sequence[str]]:
    return ([" ".join(split_words(cell)) for cell in row] for row in zip(*columns, strict=False))


def _encoded(
    job: Job, pair: TextPair, columns: Sequence[Sequence[str]], threads: int | None
) -> Iterator[Sequence[str]]:
    """`job` makes any number of rows of each row."""
    lines = list(zip(*columns, strict=True))
    return chain.from_iterable(map_lines(job, pair.as_json(), lines, threads))


def _training_encoder(settings: Any) -> _Encoder:
    pair = TextPair.from_json(settings)
    return lambda lines: [
        [source, target, anchors.as_line()]
        for source, target, anchors in pair.examples(*lines, for_tuning=False)
    ]


def _dev_encoder(settings: Any) -> _Encoder:
    pair = TextPair.from_json(settings)

    def encode(lines: Sequence[str]) -> list[list[str]]:
        first, *others = (pair.examples(lines[0], each, for_tuning=True) for each in lines[1:])
        # A reference with other walls has no sentences to match those of the first.
        references = [first, *(each if len(each) == len(first) else first for each in others)]
        return [
            [row[0].source, *(each.target for each in row)] for row in zip(*references, strict=True)
        ]

    return encode


def _target_encoder(settings: Any) -> _Encoder:
    pair = TextPair.from_json(settings)
    return lambda lines: [[sentence] for sentence in pair.encode_target(*lines)]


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
