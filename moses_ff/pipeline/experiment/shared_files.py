"""The files that an experiment's systems share. Each is made once, when first needed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from moses_ff.corpus.parse import parse
from moses_ff.corpus.symmetrization import DEFAULT_HEURISTIC
from moses_ff.decoding.ini import Ini
from moses_ff.decoration.decorate import decorate
from moses_ff.files import read_lines, write_lines
from moses_ff.grammar.extract import GLUE_RULES, extract
from moses_ff.grammar.filter import filter_table
from moses_ff.grammar.limits import Cutoffs
from moses_ff.pipeline.experiment.config import Experiment, Variant
from moses_ff.pipeline.steps import shared_steps
from moses_ff.pipeline.steps.shared_steps import Files
from moses_ff.pruning.prune import families_needed, ranked
from moses_ff.pruning.similarity import add_similarity
from moses_ff.storage.step_cache import Artifact, StepCache
from moses_ff.system import layout

PARSES = "parses.conllu"


class SharedFiles:
    def __init__(self, experiment: Experiment, cache: StepCache, threads: int | None) -> None:
        self._data, self._settings = experiment.data, experiment.settings
        self._cache, self._threads = cache, threads
        self._sides = [Artifact.of(self._data.source), Artifact.of(self._data.target)]
        self._inputs = [Artifact.of(self._data.dev_source), Artifact.of(self._data.test_source)]

    def files_of(self, variant: Variant, table: Artifact | None = None) -> Files:
        """By their names in the system's moses.ini. A pruned `table` replaces the plain one."""
        files = self._plain | ({layout.TABLE: table} if table else {})
        if variant.similarity:
            files[layout.TABLE] = self._with_similarities(files[layout.TABLE], variant.similarity)
        if not variant.method:
            return files
        seed = self._settings.seed
        files[layout.VECTORS] = (
            self._bilingual(0)
            if variant.encoder == "brae"
            else shared_steps.vector_model(
                self._cache, self._corpus, variant.method, seed, self._threads
            )
        )
        if variant.method == "syntax":
            files[PARSES] = self._parses

        def make(folder: Path) -> None:
            source, target, alignment = (each.path for each in self._corpus)
            decorate(
                files[layout.TABLE].path,
                source,
                target,
                alignment,
                files[layout.VECTORS].path,
                folder / layout.TABLE,
                method=variant.method,
                parses=files[PARSES].path if PARSES in files else None,
                shuffle=variant.shuffle,
                seed=seed,
                threads=self._threads,
            )

        depends_on = [files, self._corpus, variant.method, variant.shuffle, seed]
        return {**files, **self._cache.run(f"decorate-{variant.method}", depends_on, make)}

    def pruned(self, variant: Variant, baseline: Ini) -> list[tuple[Artifact, float]]:
        """For each of the variant's sizes, a filtered table and the share of all rules kept."""
        options, keeps = variant.pruning, variant.keep or (0,)
        needs = families_needed(options)
        given = {
            "dev": self._inputs[0],
            **dict(zip(("source", "target", "alignment"), self._corpus, strict=True)),
        }
        if "similarity" in needs:
            given["vectors"] = self._bilingual(0)
        if "syntax" in needs and (self._data.parses or self._data.parser):
            given["source_parses"] = self._parses
        if "syntax" in needs and self._data.target_parses:
            given["target_parses"] = Artifact.of(self._data.target_parses)
        paths: dict[str, Any] = {name: each.path for name, each in given.items()}
        options = replace(options, seed=self._settings.seed, **paths)
        whole, inputs = self._whole, [each.path for each in self._inputs]

        def make(folder: Path) -> None:
            ini, kept = (
                shared_steps.over_cache(baseline, self._plain, self._cache),
                folder / "all.pack",
            )
            with ranked(whole.path, options, ini, kept, self._threads) as table:
                for keep in keeps:
                    (folder / f"{keep}.share").write_text(
                        repr(table.write(kept, keep or None).share)
                    )
                    filter_table(kept, inputs, folder / f"{keep}.pack", threads=self._threads)
            kept.unlink()

        learns_from = [line.text for line in baseline.lines], self._plain
        depends_on = [whole, given, self._inputs, options.settings, keeps, learns_from]
        made = self._cache.run(f"prune-{options.method}", depends_on, make)
        return [(made[f"{k}.pack"], float(made[f"{k}.share"].path.read_text())) for k in keeps]

    def _with_similarities(self, table: Artifact, dimension: int) -> Artifact:
        model = self._bilingual(dimension)

        def make(folder: Path) -> None:
            add_similarity(table.path, model.path, folder / layout.TABLE, threads=self._threads)

        return self._cache.run("add-similarity", [table, model], make)[layout.TABLE]

    def _bilingual(self, dimension: int) -> Artifact:
        seed = self._settings.seed
        return shared_steps.bilingual_model(
            self._cache, self._corpus, dimension, seed, self._threads
        )

    @cached_property
    def _whole(self) -> Artifact:
        """The table with all its rules, which pruning is measured against."""
        if self._data.table:
            return Artifact.of(self._data.table)
        depends_on = [self._corpus, self._cutoffs]
        made = self._cache.run(
            "extract-all", depends_on, lambda to: self._extract(to / layout.TABLE, [])
        )
        return made[layout.TABLE]

    @cached_property
    def _corpus(self) -> list[Artifact]:
        if self._data.alignment:
            return [*self._sides, Artifact.of(self._data.alignment)]
        source, target = self._sides
        links = shared_steps.alignment_of(
            self._cache, source, target, DEFAULT_HEURISTIC, self._threads
        )
        return [source, target, links]

    @cached_property
    def _plain(self) -> Files:
        """Its table has only the rules that the dev and test sets can use."""
        data, cache = self._data, self._cache
        model = (
            shared_steps.own_language_model(cache, "own-lm", data.lm)
            if data.lm
            else shared_steps.language_model(cache, "lm", self._sides[1], self._settings.lm_order)
        )

        def make(folder: Path) -> None:
            inputs = [each.path for each in self._inputs]
            if data.table:
                filter_table(data.table, inputs, folder / layout.TABLE, threads=self._threads)
            else:
                self._extract(folder / layout.TABLE, inputs)
            write_lines(folder / layout.GLUE, GLUE_RULES)

        origin = Artifact.of(data.table) if data.table else [self._corpus, self._cutoffs]
        return {"lm0.bin": model, **cache.run("extract", [origin, self._inputs], make)}

    @cached_property
    def _cutoffs(self) -> Cutoffs:
        return (
            shared_steps.sensible_cutoffs(self._sides[0].path)
            if self._settings.cutoffs
            else Cutoffs()
        )

    def _extract(self, output: Path, inputs: Sequence[Path]) -> None:
        source, target, alignment = (each.path for each in self._corpus)
        extract(
            source,
            target,
            alignment,
            output,
            cutoffs=self._cutoffs,
            good_turing=True,
            for_input=inputs,
            threads=self._threads,
        )

    @cached_property
    def _parses(self) -> Artifact:
        given, texts = self._data.parses, [self._sides[0], *self._inputs]

        def make(folder: Path) -> None:
            if given:
                write_lines(folder / PARSES, read_lines(given))
            else:
                parse([each.path for each in texts], folder / PARSES, model=self._data.parser)

        origin = Artifact.of(given) if given else [texts, self._data.parser]
        return self._cache.run("parse", origin, make)[PARSES]
