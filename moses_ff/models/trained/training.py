"""Trains the network and its rule tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import asdict
from functools import reduce
from operator import iadd

import numpy as np
from threadpoolctl import threadpool_limits

from moses_ff._training import adagrad
from moses_ff.corpus.aligned import AlignedCorpus, Integers
from moses_ff.machine.parallel import thread_count
from moses_ff.models.model_file import Section
from moses_ff.models.nn.adam import Adam
from moses_ff.models.nn.layers import Weights
from moses_ff.models.trained.batch_pass import Outcome
from moses_ff.models.trained.examples import Batch, Examples
from moses_ff.models.trained.export import model_sections
from moses_ff.models.trained.network import TABLES, Network
from moses_ff.models.trained.settings import TrainedSettings
from moses_ff.models.trained.target_examples import TargetExamples
from moses_ff.progress import log, progress

_SHARDS = 2  # of each step: fixed, so that the model does not depend on the threads
_SHARD_WORDS = (150, 600)  # the least and the most
_LEAST_STEPS = 1000  # a small corpus gets smaller shards, and more epochs
_MOST_EPOCHS = 20
_HELD_OUT_SHARE = 0.05
_MOST_HELD_OUT_WORDS = 10_000
_CHECKS = 10
_FIRST_SQUARE = 0.01


def train_network(
    corpus: AlignedCorpus, settings: TrainedSettings, threads: int | None
) -> tuple[dict[str, Section], dict[str, object]]:
    """The sections of the model's file, and the facts that it records."""
    random = np.random.default_rng(settings.seed)
    words = len(corpus.source.words)
    share, budget = settings.sampled_share(words), settings.budget(words)
    corpus = corpus.sample(max(1, int(share * len(corpus.source.lengths))), random)
    log.info("Training vectors on %s sentence pairs", f"{len(corpus.source.lengths):,}")
    examples = Examples(corpus, settings.neighbours)
    network = Network(examples, TargetExamples(corpus, examples), settings)
    del corpus
    with threadpool_limits(1), ThreadPoolExecutor(min(_SHARDS, thread_count(threads))) as pool:
        weights, losses = _Training(network, random, pool).run(budget)
    facts = {"encoder": "lstm", **asdict(settings), "held_out_losses": losses}
    return model_sections(network, weights), facts


class _Training:
    def __init__(
        self, network: Network, random: np.random.Generator, pool: ThreadPoolExecutor
    ) -> None:
        self._network, self._random, self._pool = network, random, pool
        self._examples, self._settings = network.examples, network.settings
        self._weights = network.initial_weights(random)
        self._layers = [name for name in self._weights if name not in TABLES]
        layers = [self._weights[name] for name in self._layers]
        self._adam = Adam(layers, self._settings.rate, self._settings.weight_decay)
        self._squares = {
            name: np.full((len(self._weights[name]), 1), _FIRST_SQUARE, np.float32)
            for name in TABLES
        }

    def run(self, budget: int) -> tuple[Weights, dict[str, float]]:
        """The weights that did best on held-out sentences, and their losses for a word."""
        held_out, training = self._split()
        epoch = int(self._examples.lengths[training].sum())
        enough = min(_MOST_EPOCHS * epoch, _LEAST_STEPS * _SHARDS * _SHARD_WORDS[1])
        planned = min(max(self._settings.epochs * epoch, enough), budget)
        steps = self._steps(training, int(np.clip(planned / _LEAST_STEPS / _SHARDS, *_SHARD_WORDS)))
        best, best_losses = deepcopy(self._weights), self._losses(held_out)
        done = 0
        with progress("Training vectors", "words", planned) as advance:
            for check in range(1, _CHECKS + 1):
                while done < planned * check / _CHECKS:
                    shards = next(steps)
                    # The rate is constant for half of the way, and then falls to zero.
                    self._update(self._passes(shards, self._random), min(1, 2 - 2 * done / planned))
                    words = sum(len(shard.positions) for shard in shards)
                    done += words
                    advance(words)
                losses = self._losses(held_out)
                log.debug("Held-out losses: %s", losses)
                if sum(losses.values()) < sum(best_losses.values()):
                    best_losses = losses
                    for name, weights in self._weights.items():
                        np.copyto(best[name], weights)
        return best, best_losses

    def _split(self) -> tuple[Integers, Integers]:
        order = self._random.permutation(len(self._examples.lengths))
        words = np.cumsum(self._examples.lengths[order])
        count = np.searchsorted(words, min(_MOST_HELD_OUT_WORDS, _HELD_OUT_SHARE * words[-1]))
        return order[: count or None], order[count:]

    def _steps(self, sentences: Integers, shard_words: int) -> Iterator[list[Batch]]:
        while True:
            for batch in self._examples.batches(sentences, _SHARDS * shard_words, self._random):
                yield batch.split(_SHARDS)

    def _passes(
        self, batches: Sequence[Batch], random: np.random.Generator, *, training: bool = True
    ) -> list[Outcome]:
        def run(batch: Batch, draws: np.random.Generator) -> Outcome:
            return self._network.run(self._weights, batch, draws, training=training)

        return list(self._pool.map(run, batches, random.spawn(len(batches))))

    def _update(self, outcomes: Sequence[Outcome], rate_factor: float) -> None:
        def update_layers() -> None:
            gradients = [
                reduce(iadd, (each.gradients[n] for each in outcomes)) for n in self._layers
            ]
            self._adam.step(gradients, rate_factor)

        updated = self._pool.submit(update_layers)
        # Tables get AdaGrad with one sum a row, which touches only the rows in use.
        rate = self._settings.table_rate * rate_factor
        for name, squares in self._squares.items():
            for slopes in (outcome.tables[name] for outcome in outcomes):
                adagrad(self._weights[name], squares, slopes.rows, slopes.values, rate)
        updated.result()

    def _losses(self, sentences: Integers) -> dict[str, float]:
        same_draws = np.random.default_rng(self._settings.seed)
        batches = list(self._examples.batches(sentences, _SHARD_WORDS[1], same_draws))
        totals: Counter[str] = Counter()
        for outcome in self._passes(batches, same_draws, training=False):
            totals.update(outcome.losses)
        words = int(self._examples.lengths[sentences].sum())
        return {name: total / words for name, total in totals.items()}
