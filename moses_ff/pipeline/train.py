"""From parallel text to a tuned system."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from moses_ff.corpus.align import align
from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.ini import Ini
from moses_ff.files import StrPath, read_lines
from moses_ff.grammar.extract import extract
from moses_ff.lm import estimate_lm, kenlm
from moses_ff.pipeline import layout
from moses_ff.pipeline.initial_ini import initial_ini
from moses_ff.pipeline.preparation import Prepared, prepare, read_texts
from moses_ff.pipeline.recipe import Recipe
from moses_ff.pipeline.steps import Artifact, StepCache
from moses_ff.pipeline.system import System
from moses_ff.progress import log
from moses_ff.tuning.tune import tune
from moses_ff.vectors.decorate import NothingToDecorate, decorate
from moses_ff.vectors.embed import embed
from moses_ff.vectors.settings import EmbedSettings

Files = dict[str, Artifact]  # by their paths in the system's folder


def train(
    source: StrPath,
    target: StrPath | None = None,
    *,
    output: StrPath,
    threads: int | None = None,
    **settings: Any,
) -> System:
    """Train and tune a system in the folder `output`. `settings` are the fields of `Recipe`.

    Finished steps are kept in that folder, so calling this again does only what has changed.
    """
    recipe, folder = Recipe(source, target, **settings), Path(output)
    recipe.check(folder)
    texts = read_texts(recipe)
    with layout.claimed(folder):
        cache = StepCache(folder / layout.WORK)
        models = [_own_model(path, i, cache) for i, path in enumerate(recipe.lm)]
        corpus = prepare(texts, recipe, cache, threads)
        del texts
        if not models:
            models.append(_estimated_model("lm", corpus.target, recipe, cache))
        if corpus.monolingual:
            models.append(_estimated_model("lm-monolingual", corpus.monolingual, recipe, cache))
        alignment = corpus.alignment or _aligned(corpus, recipe, cache, threads)

        files = _grammar(corpus, alignment, recipe, cache, threads)
        files |= {f"lm{i}.bin": model for i, model in enumerate(models)}
        ini = initial_ini(len(models), semantic=layout.VECTORS in files)
        facts: dict[str, Any] = {"tokenized": recipe.tokenized}
        if corpus.dev:
            facts["tuning"] = _tuned(ini, files, corpus.dev, recipe, cache, threads)
            ini = ini.with_weights(facts["tuning"].pop("weights"))
            files |= {"corpus/dev.source": corpus.dev[0], "corpus/dev.target": corpus.dev[1]}
            log.info("Dev BLEU: %.2f", facts["tuning"]["dev_bleu"])
        else:
            log.warning("Too few pairs to hold out a dev set, so the weights are not tuned")

        files |= {
            **corpus.processors,
            layout.SOURCE_TEXT: corpus.source,
            layout.TARGET_TEXT: corpus.target,
            layout.ALIGNMENT: alignment,
        }
        layout.publish(folder, {name: file.path for name, file in files.items()}, ini, facts)
        cache.forget_unused()
    log.info("The system is in %s", folder)
    return System(folder)


def _own_model(path: StrPath, number: int, cache: StepCache) -> Artifact:
    """A binary copy of the user's language model, so that the system can be moved."""

    def make(folder: Path) -> None:
        kenlm.write_binary(path, folder / "lm.bin")

    return cache.run(f"own-lm{number}", Artifact.of(path), make)["lm.bin"]


def _estimated_model(step: str, text: Artifact, recipe: Recipe, cache: StepCache) -> Artifact:
    def make(folder: Path) -> None:
        estimate_lm([text.path], folder / "lm.bin", order=recipe.lm_order)

    return cache.run(step, [text, recipe.lm_order], make)["lm.bin"]


def _aligned(corpus: Prepared, recipe: Recipe, cache: StepCache, threads: int | None) -> Artifact:
    def make(folder: Path) -> None:
        sides = corpus.source.path, corpus.target.path
        align(*sides, folder / "links", heuristic=recipe.heuristic, threads=threads)

    return cache.run("align", [corpus.source, corpus.target, recipe.heuristic], make)["links"]


def _grammar(
    corpus: Prepared, alignment: Artifact, recipe: Recipe, cache: StepCache, threads: int | None
) -> Files:
    sides = corpus.source.path, corpus.target.path
    aligned = [corpus.source, corpus.target, alignment, recipe.limits]

    def extracted(folder: Path) -> None:
        extract(
            *sides,
            alignment.path,
            folder / layout.TABLE,
            glue_grammar=folder / layout.GLUE,
            limits=recipe.limits,
            good_turing=True,
            threads=threads,
        )

    def embedded(folder: Path) -> None:
        embed(*sides, folder / layout.VECTORS, settings=embedding, threads=threads)

    def decorated(table: Path, vectors: Path, folder: Path) -> None:
        output = folder / layout.TABLE
        decorate(
            table, *sides, alignment.path, vectors, output, limits=recipe.limits, threads=threads
        )

    plain = dict(cache.run("extract", aligned, extracted))
    if not recipe.semantic:
        return plain
    embedding = EmbedSettings(seed=recipe.seed)
    model = cache.run("embed", [corpus.source, corpus.target, embedding], embedded)
    make = partial(decorated, plain[layout.TABLE].path, model[layout.VECTORS].path)
    try:
        return {**plain, **model, **cache.run("decorate", [aligned, model], make)}
    except NothingToDecorate:
        log.warning("The corpus gives no rule with a gap, so the system has no semantic feature")
        return plain


def _tuned(
    ini: Ini,
    files: Mapping[str, Artifact],
    dev: tuple[Artifact, Artifact],
    recipe: Recipe,
    cache: StepCache,
    threads: int | None,
) -> dict[str, Any]:
    def make(folder: Path) -> None:
        # Relative to the cache, whose own path may have characters that moses.ini cannot hold.
        in_cache = replace(ini, folder=folder.parent, tries_working_directory=False)
        for feature in ini.features():
            if name := feature.settings.get("path"):
                path = files[name].path.relative_to(folder.parent)
                in_cache = in_cache.with_feature(feature.name, {"path": str(path)})
        pairs = zip(*(read_lines(side.path) for side in dev), strict=True)
        sources, references = zip(*filter(all, pairs), strict=True)
        decoder = Decoder(in_cache, threads=threads)
        result = tune(decoder, sources, [references], settings=recipe.tuning, threads=threads)
        found = {"weights": result.weights, "dev_bleu": result.bleu, "untuned": result.start_bleu}
        (folder / "result.json").write_text(json.dumps(found))

    depends_on = [[line.text for line in ini.lines], files, dev, recipe.tuning]
    return dict(json.loads(cache.run("tune", depends_on, make)["result.json"].path.read_text()))
