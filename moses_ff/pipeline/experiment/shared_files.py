"""The files that an experiment's systems share. Each is made once, when first needed."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from moses_ff.corpus.parse import parse
from moses_ff.corpus.symmetrization import DEFAULT_HEURISTIC
from moses_ff.decoding.ini import Ini
from moses_ff.errors import InputError
from moses_ff.files import read_lines, write_lines
from moses_ff.grammar.limits import Cutoffs
from moses_ff.models.autoencoder.method import bilingual
from moses_ff.pipeline.experiment.config import Experiment, Variant
from moses_ff.pipeline.experiment.held_out import HeldOut
from moses_ff.pipeline.steps.language_models import any_fits, language_model, own_language_model
from moses_ff.pipeline.steps.preparation import Prepared, align_corpus, encode_dev, prepare
from moses_ff.pipeline.steps.rescorer import rescorer_model
from moses_ff.pipeline.steps.rule_tables import PARSES, PrunedTable, RuleTables, sensible_cutoffs
from moses_ff.pipeline.steps.tuning import Setup
from moses_ff.pipeline.steps.unknown_words import known_words, respelt
from moses_ff.pipeline.texts import Texts
from moses_ff.pruning.prune import families_needed
from moses_ff.storage.step_cache import Artifact, Files, StepCache, digest_of_lines
from moses_ff.system.layout import TABLE, VECTORS
from moses_ff.system.line_reading import reader_of
from moses_ff.text import respelling


class SharedFiles:
    def __init__(
        self,
        experiment: Experiment,
        texts: Texts,
        dev: HeldOut,
        test: HeldOut,
        cache: StepCache,
        threads: int | None,
    ) -> None:
        self._data, self._settings = data, settings = experiment.data, experiment.settings
        self._cache, self._threads = cache, threads
        if data.tokenized and data.target:
            links = Artifact.of(data.alignment) if data.alignment else None
            corpus = Prepared(Artifact.of(data.source), Artifact.of(data.target), links)
        else:
            corpus = prepare(texts, data.recipe(settings), cache, threads)
        aligned = align_corpus(corpus, DEFAULT_HEURISTIC, settings.seed, cache, threads)
        self.processors, respeller = dict(corpus.processors), None
        self.dev = encode_dev(corpus, [dev.sources, *dev.references], cache, threads)
        # Parses that the user brings are of the sentences as they stand.
        if settings.respell and not (data.subwords or data.parses):
            known = self.processors[respelling.FILE_NAME] = known_words(aligned, cache)
            self.dev[0] = respelt(self.dev[0], known, cache)
            respeller = respelling.Respeller.load(known.path.parent)
        self.read_line = reader_of(corpus.text_pair(), respeller)

        def encode_test(folder: Path) -> None:
            lines = map(self.read_line, test.sources)
            write_lines(folder / "text", (s.encoded for line in lines for s in line.sentences))

        depends_on = [digest_of_lines(test.sources), self.processors]
        self._inputs = [self.dev[0], cache.run("tokenize-test", depends_on, encode_test)["text"]]
        if not data.lm:
            self._model = language_model(cache, "lm", corpus.target, settings.lm_order)
        else:
            self._model = own_language_model(cache, "own-lm", data.lm)
            if not (data.tokenized or any_fits([data.lm], [self._model], corpus.target)):
                raise InputError(f"{data.lm} does not fit the tokens of raw text; leave lm out")
        cutoffs = sensible_cutoffs(corpus.source.path) if settings.cutoffs else Cutoffs()
        self._tables = RuleTables(
            aligned, experiment.limits, cutoffs, settings.seed, cache, threads
        )

    def files_of(self, variant: Variant, table: Artifact | None = None) -> Files:
        """By their names in the system's moses.ini. A pruned `table` replaces the plain one."""
        tables, files = self._tables, self._plain | ({TABLE: table} if table else {})
        if variant.similarity:
            files[TABLE] = tables.with_similarities(files[TABLE], variant.similarity)
        if not (method := variant.vectors):
            return files
        files[VECTORS] = tables.vector_model(method)
        if method.needs_parses:
            files[PARSES] = self._parses
        return tables.decorated(files, variant.method, shuffle=variant.shuffle)

    def pruned(self, variant: Variant, baseline: Ini) -> list[PrunedTable]:
        """For each of the variant's sizes. The share is of all rules, not of those filtered."""
        data, tables, needs = self._data, self._tables, families_needed(variant.pruning)
        given: dict[str, Any] = {"dev": self.dev[0].path, "seed": self._settings.seed}
        if "similarity" in needs:
            given["vectors"] = tables.vector_model(bilingual()).path
        if "syntax" in needs and (data.parses or data.parser):
            given["source_parses"] = self._parses.path
        if "syntax" in needs:
            given["target_parses"] = data.target_parses
        return tables.pruned(
            Artifact.of(data.table) if data.table else tables.extracted()[TABLE],
            replace(variant.pruning, **given),
            [keep or None for keep in variant.keep or [0]],
            Setup(baseline, self._plain),
            self._inputs,
        )

    @cached_property
    def rescorer(self) -> Artifact:
        if self._data.rescorer:
            return Artifact.of(self._data.rescorer)
        settings = self._settings.rescorer
        return rescorer_model(self._tables.aligned, settings, self._cache, self._threads)

    @cached_property
    def _plain(self) -> Files:
        """Its table has only the rules that the dev and test sets can use."""
        files = {"lm0.bin": self._model}
        if self._data.table:
            return files | self._tables.filtered(Artifact.of(self._data.table), self._inputs)
        return files | self._tables.extracted(self._inputs)

    @cached_property
    def _parses(self) -> Artifact:
        given, texts = self._data.parses, [self._tables.aligned[0], *self._inputs]

        def make(folder: Path) -> None:
            if given:
                write_lines(folder / PARSES, read_lines(given))
            else:
                parse([each.path for each in texts], folder / PARSES, model=self._data.parser)

        origin = Artifact.of(given) if given else [texts, self._data.parser]
        return self._cache.run("parse", origin, make)[PARSES]
