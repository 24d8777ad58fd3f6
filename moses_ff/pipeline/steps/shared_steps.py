"""The cached steps that `train`, `prune` and `experiment` have in common."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from moses_ff.corpus.align import align
from moses_ff.corpus.aligned import read_aligned_corpus
from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.ini import FILE_KEYS, Ini
from moses_ff.decoration.decorate import train_model
from moses_ff.files import StrPath, read_blocks, read_lines
from moses_ff.grammar.limits import Cutoffs
from moses_ff.lm import estimate_lm, kenlm
from moses_ff.models.autoencoder.embed import embed
from moses_ff.models.settings import EmbedSettings, settings_for
from moses_ff.progress import log
from moses_ff.storage.step_cache import Artifact, StepCache
from moses_ff.system.layout import VECTORS
from moses_ff.tuning.settings import TuneSettings
from moses_ff.tuning.tune import tune

Files = dict[str, Artifact]  # by the names that a moses.ini has for them

_LARGE_CORPUS_WORDS = 3_000_000
_LARGE_CORPUS_CUTOFFS = Cutoffs(min_count_hierarchical=0.5, min_direct_score=0.0001)


def own_language_model(cache: StepCache, step: str, path: StrPath) -> Artifact:
    """A binary copy of the user's language model, so that the system can be moved."""

    def make(folder: Path) -> None:
        kenlm.write_binary(path, folder / "lm.bin")

    return cache.run(step, Artifact.of(path), make)["lm.bin"]


def language_model(cache: StepCache, step: str, text: Artifact, order: int) -> Artifact:
    def make(folder: Path) -> None:
        estimate_lm([text.path], folder / "lm.bin", order=order)

    return cache.run(step, [text, order], make)["lm.bin"]


def alignment_of(
    cache: StepCache, source: Artifact, target: Artifact, heuristic: str, threads: int | None
) -> Artifact:
    def make(folder: Path) -> None:
        align(source.path, target.path, folder / "links", heuristic=heuristic, threads=threads)

    return cache.run("align", [source, target, heuristic], make)["links"]


def sensible_cutoffs(source: StrPath) -> Cutoffs:
    """None for a small corpus. A large one would give thousands of millions of rules."""
    words = sum(block.count(b" ") + block.count(b"\n") for block in read_blocks(source))
    if (cutoffs := cutoffs_for(words)) != Cutoffs():
        log.info("The corpus is large, so rules are cut with %s", cutoffs)
    return cutoffs


def cutoffs_for(source_words: float) -> Cutoffs:
    return Cutoffs() if source_words < _LARGE_CORPUS_WORDS else _LARGE_CORPUS_CUTOFFS


def vector_model(
    cache: StepCache, aligned: Sequence[Artifact], method: str, seed: int, threads: int | None
) -> Artifact:
    """`aligned` is the source, the target and their links."""
    method = "mean" if method == "median" else method  # the two share a model

    def make(folder: Path) -> None:
        corpus = read_aligned_corpus(*(each.path for each in aligned))
        train_model(corpus, folder / VECTORS, method, seed, threads)

    return cache.run(f"vectors-{method}", [aligned, settings_for(method, seed)], make)[VECTORS]


def bilingual_model(
    cache: StepCache, aligned: Sequence[Artifact], dimension: int, seed: int, threads: int | None
) -> Artifact:
    settings = EmbedSettings("brae", dimension, seed=seed)

    def make(folder: Path) -> None:
        source, target, links = (each.path for each in aligned)
        embed(source, target, folder / VECTORS, alignment=links, settings=settings, threads=threads)

    return cache.run("vectors-brae", [aligned, settings], make)[VECTORS]


def tuned_on(
    cache: StepCache,
    step: str,
    ini: Ini,
    files: Files,
    dev: tuple[Artifact, Artifact],
    settings: TuneSettings,
    threads: int | None,
) -> tuple[Ini, dict[str, float]]:
    """With the dev BLEU before and after."""

    def find() -> dict[str, object]:
        pairs = zip(*(read_lines(side.path) for side in dev), strict=True)
        sources, references = zip(*filter(all, pairs), strict=True)
        decoder = Decoder(over_cache(ini, files, cache), threads=threads)
        result = tune(decoder, sources, [references], settings=settings, threads=threads)
        return {"weights": result.weights, "dev_bleu": result.bleu, "untuned": result.start_bleu}

    depends_on = [[line.text for line in ini.lines], files, dev, settings]
    found = cached_facts(cache, step, depends_on, find)
    return ini.with_weights(found.pop("weights")), found


def over_cache(ini: Ini, files: Mapping[str, Artifact], cache: StepCache) -> Ini:
    """`ini` with the cache's own copies of its files."""
    # Relative to the cache, whose own path may have characters that moses.ini cannot hold.
    moved = replace(ini, folder=cache.folder, tries_working_directory=False)
    for feature in ini.features():
        names = {key: feature.settings[key] for key in FILE_KEYS if key in feature.settings}
        paths = {
            key: str(files[name].path.relative_to(cache.folder)) for key, name in names.items()
        }
        moved = moved.with_feature(feature.name, paths) if paths else moved
    return moved


def cached_facts(
    cache: StepCache, step: str, depends_on: object, find: Callable[[], Mapping[str, object]]
) -> dict[str, Any]:
    """A step whose result is JSON."""

    def make(folder: Path) -> None:
        (folder / "result.json").write_text(json.dumps(find()))

    return dict(json.loads(cache.run(step, depends_on, make)["result.json"].path.read_text()))
