"""Tuning: decode the dev set, optimise the weights on all that was found, and repeat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from moses_ff._tuning import Pool
from moses_ff.decoding.config import Weights
from moses_ff.decoding.decoder import Decoder
from moses_ff.errors import InputError
from moses_ff.machine.memory import within_budget
from moses_ff.progress import log
from moses_ff.text.words import split_words
from moses_ff.tuning.dev_lists import DevLists
from moses_ff.tuning.needs import DevSize, fitted
from moses_ff.tuning.parallel_text import require_references
from moses_ff.tuning.settings import TuneSettings
from moses_ff.tuning.space import WeightSpace
from moses_ff.tuning.tuner import Tuner, TuneRun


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
    fixed: Mapping[str, Sequence[int]] | None = None,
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
    space, dev = WeightSpace.of(decoder, fixed or {}), DevSize.of_lines(sources)
    width, pop_limit = len(space.start), min(settings.pop_limit, decoder.search.pop_limit)
    settings = replace(settings, pop_limit=pop_limit)
    with within_budget(lambda: {"tuning": dev.tuning_bytes(settings, width)}):
        reserved = dev.pool_bytes(settings, width)
        decoder, decoding_threads = fitted(decoder, pop_limit, dev, threads, reserved)
        lists = DevLists(decoder, sources, origin, settings.nbest, decoding_threads)
        tuner = Tuner(lists, space, range(len(sources)), settings, threads)

        by_sentence = zip(*references, strict=True)
        pool = Pool([[" ".join(split_words(t)) for t in ts] for ts in by_sentence], width)
        tuner.decode(pool, space.start, range(len(sources)))
        start_bleu = pool.decoded_bleu()
        log.info("tuning: dev BLEU %.2f at the start", start_bleu)
        runs = tuple(
            tuner.run(pool if number == settings.runs else pool.copy(), number)
            for number in range(1, settings.runs + 1)
        )
    best = max(runs, key=lambda run: run.bleu)
    if best.bleu == 0:
        log.warning("dev BLEU is 0 with all weights tried; do the references match the source?")
    return TuneResult(best.weights, best.bleu, start_bleu, runs)
