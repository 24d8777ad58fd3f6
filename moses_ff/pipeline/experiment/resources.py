"""The files that an experiment's systems share. Each is made once, when first needed."""

from functools import cached_property
from pathlib import Path

from moses_ff.corpus.parse import parse
from moses_ff.corpus.symmetrization import DEFAULT_HEURISTIC
from moses_ff.files import read_lines, write_lines
from moses_ff.grammar.extract import GLUE_RULES, extract
from moses_ff.grammar.filter import filter_table
from moses_ff.pipeline import layout, shared_steps
from moses_ff.pipeline.experiment.config import Experiment, Variant
from moses_ff.pipeline.shared_steps import Files
from moses_ff.pipeline.steps import Artifact, StepCache
from moses_ff.vectors.decorate import decorate

PARSES = "parses.conllu"


class Resources:
    def __init__(self, experiment: Experiment, cache: StepCache, threads: int | None) -> None:
        self._data, self._settings = experiment.data, experiment.settings
        self._cache, self._threads = cache, threads
        self._sides = [Artifact.of(self._data.source), Artifact.of(self._data.target)]
        self._inputs = [Artifact.of(self._data.dev_source), Artifact.of(self._data.test_source)]

    def files_of(self, variant: Variant) -> Files:
        """By their names in the system's moses.ini."""
        if not variant.method:
            return self._plain
        seed = self._settings.seed
        model = shared_steps.vector_model(
            self._cache, self._corpus, variant.method, seed, self._threads
        )
        files = {**self._plain, layout.VECTORS: model}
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
            whole = data.table or folder / "whole.pack"
            if not data.table:
                source, target, alignment = (each.path for each in self._corpus)
                extract(source, target, alignment, whole, good_turing=True, threads=self._threads)
            inputs = [each.path for each in self._inputs]
            filter_table(whole, inputs, folder / layout.TABLE, threads=self._threads)
            write_lines(folder / layout.GLUE, GLUE_RULES)
            (folder / "whole.pack").unlink(missing_ok=True)

        origin = Artifact.of(data.table) if data.table else self._corpus
        return {"lm0.bin": model, **cache.run("extract", [origin, self._inputs], make)}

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
