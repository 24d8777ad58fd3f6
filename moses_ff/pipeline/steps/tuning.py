"""Tuning a moses.ini whose files are steps' outputs."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache as once
from pathlib import Path

from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.feature_specs import OWN_TYPE, check_feature
from moses_ff.decoding.ini import FILE_KEYS, Ini
from moses_ff.files import read_lines
from moses_ff.storage.step_cache import Artifact, Files, StepCache
from moses_ff.tuning.settings import TuneSettings
from moses_ff.tuning.tune import tune

Weights = Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Tuned:
    weights: Weights
    dev_bleu: float
    untuned: float

    @property
    def scores(self) -> dict[str, float]:
        return {"dev_bleu": self.dev_bleu, "untuned": self.untuned}


@dataclass(frozen=True)
class Setup:
    """A system that is not yet in a folder of its own."""

    ini: Ini
    files: Files  # by the names that `ini` has for them
    fixed: Mapping[str, Sequence[int]] = field(default_factory=dict)  # weights not to tune

    @property
    def identity(self) -> object:
        """All that its translations depend on."""
        own = (each for each in self.ini.features() if each.type == OWN_TYPE)
        paths = [
            Path(path)
            for each in own
            for path in (
                inspect.getfile(type(check_feature(each, self.ini).instance)),
                *each.settings.values(),
            )
        ]
        code = [Artifact.of(path) for path in paths if path.is_file()]
        return [[line.text for line in self.ini.lines], self.files, self.fixed, code]

    @contextmanager
    def loadable(self, cache: StepCache) -> Iterator[Ini]:
        """Over links to its files, whose paths may have characters that moses.ini cannot hold."""
        with cache.temporary("models") as links:
            ini = replace(self.ini, folder=links, tries_working_directory=False)
            for feature in ini.features():
                for key in FILE_KEYS:
                    if file := self.files.get(feature.settings.get(key, "")):
                        name = f"{len(list(links.iterdir()))}{file.path.suffix}"
                        (links / name).symlink_to(file.path.resolve())
                        ini = ini.with_feature(feature.name, {key: name})
            yield ini


@contextmanager
def tuner(
    setup: Setup, dev: Sequence[Artifact], cache: StepCache, threads: int | None, only: str = ""
) -> Iterator[Callable[[str, TuneSettings, Weights], Tuned]]:
    """Tunes, as the named step, from some weights. `dev` is a source and its references.

    The runs share one decoder, and so the rules that it has read. `only` may name the one
    feature to tune.
    """
    with setup.loadable(cache) as ini:
        decoder = once(lambda: Decoder(ini, threads=threads))

        def run(step: str, settings: TuneSettings, start: Weights) -> Tuned:
            def find() -> dict[str, object]:
                sources, *references = (list(read_lines(side.path)) for side in dev)
                others = {f.name: range(f.size) for f in decoder().features if f.name != only}
                result = tune(
                    decoder().with_weights(start),
                    sources,
                    references,
                    settings=settings,
                    fixed=others if only else setup.fixed,
                    threads=threads,
                )
                return vars(Tuned(result.weights, result.bleu, result.start_bleu))

            return Tuned(**cache.facts(step, [setup.identity, dev, settings, start], find))

        yield run
