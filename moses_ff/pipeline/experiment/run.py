"""Tunes and tests each system of an experiment.

Each run first tunes the baseline from the initial weights. Every system, the baseline too, then
goes on from there with the same settings and seed: so all are tuned equally, and share that work.
"""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from moses_ff.corpus.parse import load_pipeline
from moses_ff.decoding.config import check_config
from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.feature_specs import VECTOR_TYPES, check_feature, scorer_of
from moses_ff.decoding.ini import Ini
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of, require_files
from moses_ff.machine.memory import within_budget
from moses_ff.models.rescorer.settings import require_pytorch
from moses_ff.pipeline.experiment.config import (
    BASELINE,
    Data,
    Experiment,
    Variant,
    read_experiment,
)
from moses_ff.pipeline.experiment.held_out import HeldOut, read_experiment_texts
from moses_ff.pipeline.experiment.needs import experiment_needs
from moses_ff.pipeline.experiment.report import Outcome, Results, summarize, write_report
from moses_ff.pipeline.experiment.results_folder import results_folder
from moses_ff.pipeline.experiment.shared_files import SharedFiles
from moses_ff.pipeline.initial_ini import initial_ini
from moses_ff.pipeline.steps.rescorer import tuned_rescorer, with_rescorer
from moses_ff.pipeline.steps.rule_tables import PARSES
from moses_ff.pipeline.steps.tuning import Setup, Weights, tuner
from moses_ff.progress import log
from moses_ff.pruning.prune import families_needed
from moses_ff.pruning.similarity import SIMILARITY_SCORES
from moses_ff.storage.step_cache import Files, StepCache, digest_of_lines
from moses_ff.system import layout
from moses_ff.system.translator import Translator
from moses_ff.tuning.needs import DevSize, fitted
from moses_ff.tuning.settings import TuneSettings

_TABLE = "TranslationModel0"


def experiment(config: StrPath, output: StrPath, *, threads: int | None = None) -> Results:
    """Run the experiment that the TOML file `config` describes, and write its report in `output`.

    Finished steps are kept in that folder, so calling this again does only what is new.
    """
    planned, folder = read_experiment(config), Path(output)
    data = planned.data
    _require_data(data, folder)
    inis = _checked_inis(planned, config)
    texts, dev, test, seen = read_experiment_texts(planned)
    language = texts.training.target_language

    with (
        within_budget(experiment_needs, planned, inis, texts, dev, test),
        layout.claimed(folder, "experiment"),
    ):
        cache = StepCache(folder / layout.WORK)
        runner = _Runner(
            planned, SharedFiles(planned, texts, dev, test, cache, threads), test, cache, threads
        )
        del texts
        outcomes = dict(each for name, ini in inis.items() for each in runner.outcomes(name, ini))
        results = summarize(outcomes, planned, test.references, seen, language)
        with results_folder(folder) as empty:
            write_report(results, outcomes, empty)
    return results


def _require_data(data: Data, folder: Path) -> None:
    for value in vars(data).values():
        for path in value if isinstance(value, tuple) else [value] * isinstance(value, Path):
            require_files(path)
            if path.resolve().is_relative_to(folder.resolve()):
                raise InputError(f"{path} is inside {folder}; name a new folder for the experiment")
    if data.parser and not data.parses:
        load_pipeline(data.parser)


def _checked_inis(planned: Experiment, config: StrPath) -> dict[str, Ini]:
    """For each system that can be run."""
    inis, data = {}, planned.data
    for name, variant in planned.systems.items():
        try:
            method = variant.vectors
            parses = variant.prune and "syntax" in families_needed(variant.pruning)
            if (parses or (method and method.needs_parses)) and not (data.parses or data.parser):
                log.warning("Skipping %s: [data] names neither parses nor a parser", name)
                continue
            if variant.rescorer and not data.rescorer:
                require_pytorch()
            inis[name] = _ini_of(variant)
            for feature in check_config(inis[name]).features:
                if method and feature.scorer and feature.scorer.model_kind != method.kind:
                    raise InputError(f"the method {method.name} takes a feature with {method.keys}")
        except InputError as error:
            raise InputError(f"{name_of(config)}: the system {name!r}: {error}") from None
    return inis


def _ini_of(variant: Variant) -> Ini:
    ini = initial_ini(1)
    if variant.similarity:
        weights = _with_similarities(check_config(ini).weights)[_TABLE]
        ini = ini.with_feature(_TABLE, {"num-features": str(len(weights))})
        ini = ini.with_weights({_TABLE: weights})
    for number, line in enumerate(variant.features):
        files = f" path={layout.VECTORS}" if line.startswith(VECTOR_TYPES) else ""
        files += (
            f" parses={PARSES}"
            if files and variant.vectors and variant.vectors.needs_parses
            else ""
        )
        ini = ini.with_line("feature", f"{line} name=Added{number}{files}")
    added = (check_feature(each, ini) for each in ini.features() if each.name.startswith("Added"))
    return ini.with_weights({each.name: [0] * each.size for each in added})


def _with_similarities(weights: Weights) -> Weights:
    return {**weights, _TABLE: [*weights[_TABLE], *[0] * SIMILARITY_SCORES]}


class _Runner:
    def __init__(
        self,
        planned: Experiment,
        files: SharedFiles,
        test: HeldOut,
        cache: StepCache,
        threads: int | None,
    ) -> None:
        self._planned, self._files, self._test = planned, files, test
        self._cache, self._threads = cache, threads
        self._starts: list[Weights] = []

    def outcomes(self, name: str, ini: Ini) -> Iterator[tuple[str, Outcome]]:
        """One, or one for each size that the system is pruned to."""
        log.info("System: %s", name)
        variant = self._planned.systems[name]
        if not variant.prune:
            yield name, self._outcome(name, ini, self._files.files_of(variant))
            return
        tables = self._files.pruned(variant, initial_ini(1).with_weights(self._starts[0]))
        for keep, pruned in zip(variant.keep or [0], tables, strict=True):
            outcome = self._outcome(name, ini, self._files.files_of(variant, pruned.table))
            outcome = replace(outcome, kept=pruned.kept / pruned.entries)
            yield f"{name}, {100 * keep:g}%" if keep else name, outcome

    def _outcome(self, name: str, ini: Ini, files: Files) -> Outcome:
        settings, variant = self._planned.settings, self._planned.systems[name]
        fixed = {
            feature.name: [
                i for i, name in enumerate(scorer.score_names) if name in variant.without
            ]
            for feature in ini.features()
            if variant.without and (scorer := scorer_of(feature))
        }
        setup = Setup(ini, files, fixed)
        runs = [
            TuneSettings(settings.optimizer, seed=settings.seed + run)
            for run in range(settings.runs)
        ]
        with tuner(setup, self._files.dev, self._cache, self._threads) as tune:
            if name == BASELINE:
                self._starts = [tune("tune", run.rough(), {}).weights for run in runs]
            starts = map(_with_similarities, self._starts) if variant.similarity else self._starts
            found = [
                tune("tune", replace(run, refine=True), start)
                for start, run in zip(starts, runs, strict=True)
            ]
        if variant.rescorer:
            setup, tuned = with_rescorer(setup, self._files.rescorer), [f.weights for f in found]
            found = tuned_rescorer(setup, tuned, self._files.dev, self._cache, self._threads)
        weights, dev_bleu = [each.weights for each in found], [each.dev_bleu for each in found]
        tested = self._tested(setup, weights)
        return Outcome(name, weights, dev_bleu, tested["translations"], tested["milliseconds"])

    def _tested(self, setup: Setup, runs: list[Weights]) -> dict[str, Any]:
        """Only the first run is timed: the others find the rules already read."""
        sources, pop_limit = self._test.sources, self._planned.settings.pop_limit

        def find() -> dict[str, object]:
            with setup.loadable(self._cache) as ini:
                decoder = Decoder(ini, threads=self._threads)
            decoder, threads = fitted(decoder, pop_limit, DevSize.of_lines(sources), self._threads)
            translations, clock = [], [time.process_time()]
            for weights in runs:
                translator = Translator(decoder.with_weights(weights), self._files.read_line)
                translations.append(translator.translate_batch(sources, threads=threads))
                clock.append(time.process_time())
            milliseconds = 1000 * (clock[1] - clock[0]) / len(sources)
            return {"translations": translations, "milliseconds": milliseconds}

        text = [digest_of_lines(sources), self._files.processors]
        return self._cache.facts("test", [setup.identity, runs, pop_limit, text], find)
