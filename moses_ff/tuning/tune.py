"""Tuning: decode the dev set, optimise the weights on all that was found, and repeat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from moses_ff._tuning import Pool
from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.feature_specs import FeatureSpec
from moses_ff.decoding.weights import Weights
from moses_ff.errors import InputError
from moses_ff.machine.memory import within_budget
from moses_ff.progress import log
from moses_ff.tuning.dev_lists import DevLists
from moses_ff.tuning.needs import DevSize, fitted
from moses_ff.tuning.parallel_text import by_sentence, require_references
from moses_ff.tuning.rescorer_weights import LIST_SIZE, tune_rescorer
from moses_ff.tuning.settings import TuneSettings
from moses_ff.tuning.space import WeightSpace
from moses_ff.tuning.tuner import Tuner, TuneRun

Fixed = Mapping[str, Sequence[int]]


@dataclass(frozen=True)
class TuneResult:
    """The best run's weights. All BLEU scores come from decoding at the pop limit of tuning."""

    weights: Weights
    bleu: float
    start_bleu: float
    runs: tuple[TuneRun, ...]


def tune(
    decoder: Decoder,
    sources: Sequence[str],
    references: Sequence[Sequence[str]],
    *,
    settings: TuneSettings | None = None,
    fixed: Fixed | None = None,
    threads: int | None = None,
    origin: str = "the dev set",
) -> TuneResult:
    """Find the weights that translate the tokenised `sources` with the highest BLEU.

    Each of `references` is a whole translation of `sources`, as in sacreBLEU. The result is never
    worse than the decoder's own weights. `fixed` lists, by feature, the positions of weights to
    leave alone. Errors name a sentence as a line of `origin`.
    """
    settings = settings or TuneSettings()
    require_references(references, {origin: sources})
    if not any(feature.tuneable for feature in decoder.features):
        raise InputError(f"{decoder.ini.name} has no tuneable feature")
    fixed = fixed or {}
    settings = replace(settings, pop_limit=min(settings.pop_limit, decoder.search.pop_limit))
    size, width = DevSize.of_lines(sources), sum(feature.size for feature in decoder.features)
    with within_budget(lambda: {"tuning": size.tuning_bytes(settings, width)}):
        reserved = size.pool_bytes(settings, width)
        decoder, decoding_threads = fitted(decoder, settings.pop_limit, size, threads, reserved)
        job = _Job(sources, by_sentence(references), origin, settings, decoding_threads, threads)
        free = (f for f in decoder.features if f.tuneable and f.name not in fixed)
        if rescorer := next((feature for feature in free if feature.kind == "rescorer"), None):
            result = job.with_rescorer(decoder, rescorer, fixed)
        else:
            result = job.tuned(decoder, fixed)
    if result.bleu == 0:
        log.warning("dev BLEU is 0 with all weights tried; do the references match the source?")
    return result


@dataclass(frozen=True)
class _Job:
    sources: Sequence[str]
    references: list[list[str]]  # by sentence
    origin: str
    settings: TuneSettings
    decoding_threads: int
    threads: int | None

    def tuned(self, decoder: Decoder, fixed: Fixed) -> TuneResult:
        tuner, pool = self._started(decoder, fixed, self.settings.nbest)
        start_bleu, count = pool.decoded_bleu(), self.settings.runs
        log.info("tuning: dev BLEU %.2f at the start", start_bleu)
        runs = [tuner.run(pool if n == count else pool.copy(), n) for n in range(1, count + 1)]
        best = max(runs, key=lambda run: run.bleu)
        return TuneResult(best.weights, best.bleu, start_bleu, tuple(runs))

    def with_rescorer(self, start: Decoder, rescorer: FeatureSpec, fixed: Fixed) -> TuneResult:
        """The other weights first, as if it were not there."""
        decoder = start.with_weights({rescorer.name: [0] * rescorer.size})
        fixed, first = {**fixed, rescorer.name: range(rescorer.size)}, None
        if WeightSpace.of(decoder, fixed).tuneable.any():
            first = self.tuned(decoder, fixed)
            decoder = decoder.with_weights(first.weights)
        lists = self._lists(decoder, LIST_SIZE)
        weights, start_bleu, bleu = tune_rescorer(decoder, rescorer, lists, self.references)
        if any(start.weights[rescorer.name]):
            start_bleu = self._started(start, fixed, 1)[1].decoded_bleu()
        elif first:
            start_bleu = first.start_bleu
        best = (
            decoder.with_weights({rescorer.name: weights.tolist()}) if bleu > start_bleu else start
        )
        return TuneResult(
            best.weights, max(bleu, start_bleu), start_bleu, first.runs if first else ()
        )

    def _started(self, decoder: Decoder, fixed: Fixed, list_size: int) -> tuple[Tuner, Pool]:
        """With the lists of the decoder's own weights."""
        space, everything = WeightSpace.of(decoder, fixed), range(len(self.sources))
        lists = self._lists(decoder, list_size)
        tuner = Tuner(lists, space, everything, self.settings, self.threads)
        pool = Pool(self.references, len(space.start))
        tuner.decode(pool, space.start, everything)
        return tuner, pool

    def _lists(self, decoder: Decoder, size: int) -> DevLists:
        return DevLists(decoder, self.sources, self.origin, size, self.decoding_threads)
