"""A run of tuning: when to decode, with which weights, and when to stop."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator as Random

from moses_ff._tuning import Pool
from moses_ff.decoding.weights import Weights
from moses_ff.progress import log, progress
from moses_ff.tuning import expected, mert, mira
from moses_ff.tuning.dev_lists import DevLists
from moses_ff.tuning.settings import TuneSettings
from moses_ff.tuning.space import Vector, WeightSpace

_OPTIMIZERS = {"expected": expected.optimize, "mert": mert.optimize, "mira": mira.optimize}
_SCOUTING_PARTS = 4
_LEAST_GAIN = 0.03  # BLEU
_LEAST_EXPECTED_GAIN = 0.1
_PATIENCE = 2  # iterations in a row without that gain
_LARGE_GAIN = 0.3  # after a smaller one, the optimiser's reach shrinks
_SHRINKING = 0.3
_REFINING_REACH = 0.6


@dataclass(frozen=True)
class TuneRun:
    weights: Weights
    bleu: float
    history: tuple[
        float, ...
    ]  # dev BLEU at the start and after each iteration at the full pop limit


@dataclass(frozen=True)
class Tuner:
    lists: DevLists
    space: WeightSpace
    everything: range  # the dev set's sentences
    settings: TuneSettings
    threads: int | None

    def run(self, pool: Pool, number: int) -> TuneRun:
        """One run, from a pool that holds the lists of the starting weights."""
        random = np.random.default_rng([self.settings.seed, number])
        start, history = self.space.start, [pool.decoded_bleu()]
        if not self.settings.refine:
            start = max(start, self.rough().scout(pool, random), key=pool.bleu)
        is_smooth = self.settings.optimizer == "expected"
        return (self.converge if is_smooth else self.climb)(pool, start, history, random, number)

    def converge(
        self, pool: Pool, weights: Vector, history: list[float], random: Random, number: int
    ) -> TuneRun:
        """Ends with the last weights, since the best on the dev set are mostly the luckiest."""
        tried, rough = [self.space.start], self.rough()
        if (self.space.prior != self.space.start).any():
            # Lists made without a new feature would show little of what it prefers.
            weights = self.space.normalized(np.where(weights == 0, self.space.prior, weights))
            rough.decode(pool, weights, self.everything)
        tuner, latest = rough, pool.decoded_bleu()
        for iteration in range(1, self.settings.max_iterations + 1):
            before = expected.expected_bleu(pool, self.space, weights)
            weights = self.optimize("expected", pool, weights, random)
            gain = expected.expected_bleu(pool, self.space, weights) - before
            if gain < _LARGE_GAIN or iteration >= self.settings.max_iterations - 1:
                tuner = self
            earlier, latest = latest, tuner.decoded_bleu(pool, weights, number, iteration)
            if tuner.settings == self.settings:
                history.append(latest)
                tried.append(weights)
                has_settled = gain < _LEAST_EXPECTED_GAIN and latest < earlier + _LARGE_GAIN
                if has_settled and len(tried) > 2:
                    break
        chosen = -1 if history[-1] > history[0] else int(np.argmax(history))
        return TuneRun(self.space.named(tried[chosen]), history[chosen], tuple(history))

    def climb(
        self, pool: Pool, weights: Vector, history: list[float], random: Random, number: int
    ) -> TuneRun:
        """Ends with the weights that decoded best."""
        best = self.space.start
        reach = _REFINING_REACH if self.settings.refine else 1.0
        for iteration in range(1, self.settings.max_iterations + 1):
            weights = self.optimize(self.settings.optimizer, pool, weights, random, reach)
            if iteration > 1 and pool.bleu(weights) < max(history) + _LEAST_GAIN:
                break
            bleu = self.decoded_bleu(pool, weights, number, iteration)
            if bleu > max(history):
                best = weights
            history.append(bleu)
            if _has_stalled(history):
                break
            # The pool is only right near weights that were decoded, so end with small moves.
            if iteration > 1 and bleu < max(history[:-1]) + _LARGE_GAIN:
                weights, reach = best, reach * _SHRINKING
        return TuneRun(self.space.named(best), max(history), tuple(history))

    def rough(self) -> "Tuner":
        return replace(self, settings=self.settings.rough())

    def scout(self, pool: Pool, random: Random) -> Vector:
        """Rough weights, and a pool that shows what lies around them."""
        weights = self.space.start
        # Far from the optimum a part of the dev set is enough to correct a guess, and MIRA's
        # guesses are steadier than MERT's, which chase the gaps in a small pool.
        for part in range(_SCOUTING_PARTS):
            weights = self.optimize("mira", pool, weights, random)
            self.decode(pool, weights, self.everything[part::_SCOUTING_PARTS])
        # A distinct list has one way to derive each translation, so it never shows what another
        # taste in the number of rules would bring. Look to both sides once.
        for probe in self.space.probes(weights):
            self.decode(pool, probe, self.everything)
        return weights

    def optimize(
        self, name: str, pool: Pool, start: Vector, random: Random, reach: float = 1.0
    ) -> Vector:
        weights = _OPTIMIZERS[name](pool, self.space, start, random, self.threads, reach)
        return self.space.rounded(self.space.normalized(weights))

    def decoded_bleu(self, pool: Pool, weights: Vector, run: int, iteration: int) -> float:
        self.decode(pool, weights, self.everything)
        bleu = pool.decoded_bleu()
        log.info("tuning: dev BLEU %.2f in run %d, iteration %d", bleu, run, iteration)
        return bleu

    def decode(self, pool: Pool, weights: Vector, sentences: range) -> None:
        lists = self.lists.under(self.space.named(weights), sentences, self.settings.pop_limit)
        with progress("tuning", "sentences", len(sentences)) as advance:
            for sentence, (texts, features) in zip(sentences, lists, strict=True):
                pool.add(sentence, texts, features)
                advance(1)


def _has_stalled(history: Sequence[float]) -> bool:
    # Not measured against the start: a run from good weights may take a while to get back there.
    earlier, recent = history[1:-_PATIENCE], history[-_PATIENCE:]
    return bool(earlier) and max(recent) < max(earlier) + _LEAST_GAIN
