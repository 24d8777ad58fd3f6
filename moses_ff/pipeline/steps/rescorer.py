"""Training a rescorer, and giving it a weight in a tuned system."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from moses_ff.decoding.feature_specs import RESCORER_NAME, RESCORER_TYPE
from moses_ff.decoding.ini import NOT_FOR_MOSES, Ini
from moses_ff.models.rescorer.settings import RescorerSettings
from moses_ff.models.rescorer.train import train_rescorer
from moses_ff.pipeline.steps.tuning import Setup, Tuned, Weights, tuner
from moses_ff.storage.step_cache import Artifact, StepCache
from moses_ff.system.layout import RESCORER
from moses_ff.tuning.settings import TuneSettings


def rescorer_model(
    aligned: Sequence[Artifact], settings: RescorerSettings, cache: StepCache, threads: int | None
) -> Artifact:
    """A run that was stopped goes on from its checkpoint, which outlives the step's folder."""
    source, target, _ = aligned

    def make(folder: Path) -> None:
        train_rescorer(
            source.path,
            target.path,
            folder / RESCORER,
            settings=settings,
            checkpoint=cache.folder / f"{RESCORER}.checkpoint",
            threads=threads,
        )

    return cache.run("rescorer", [source, target, settings], make)[RESCORER]


def without_rescorer(ini: Ini) -> Ini:
    for feature in ini.features():
        if feature.type == RESCORER_TYPE:
            ini = ini.without_feature(feature.name)
    return ini


def with_rescorer_line(ini: Ini) -> Ini:
    line = f"{NOT_FOR_MOSES} {RESCORER_TYPE} name={RESCORER_NAME} path={RESCORER}"
    return ini.with_line("feature", line).with_weights({RESCORER_NAME: [0, 0, 0]})


def with_rescorer(setup: Setup, model: Artifact) -> Setup:
    return replace(setup, ini=with_rescorer_line(setup.ini), files=setup.files | {RESCORER: model})


def tuned_rescorer(
    setup: Setup,
    starts: Sequence[Weights],
    dev: Sequence[Artifact],
    cache: StepCache,
    threads: int | None,
) -> list[Tuned]:
    """For a `setup` with a rescorer, and each of the other features' weights."""
    with tuner(setup, dev, cache, threads, only=RESCORER_NAME) as tune:
        return [tune("tune-rescorer", TuneSettings(), start) for start in starts]
