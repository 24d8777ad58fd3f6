"""The n-best lists of a dev set under changing weights, from this machine or a cluster."""

import threading
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from moses_ff.decoding.decoder import Decoder, at_line
from moses_ff.decoding.weights import Weights
from moses_ff.machine.workers import Workers

Lists = tuple[list[str], NDArray[np.float32]]  # the texts and their features

_SENTENCES_A_TASK = 8


class DevLists:
    def __init__(
        self, decoder: Decoder, sources: Sequence[str], origin: str, size: int, threads: int | None
    ) -> None:
        self._workers = Workers(partial(_Tasks, decoder, sources, origin, size), threads)

    def under(self, weights: Weights, sentences: range, pop_limit: int) -> Iterator[Lists]:
        starts = range(0, len(sentences), _SENTENCES_A_TASK)
        tasks = ((weights, pop_limit, sentences[at : at + _SENTENCES_A_TASK]) for at in starts)
        return chain.from_iterable(self._workers.map(_Tasks.decode, tasks, lookahead=8))


class _Tasks:
    def __init__(self, decoder: Decoder, sources: Sequence[str], origin: str, size: int) -> None:
        self._decoder, self._sources, self._origin, self._size = decoder, sources, origin, size
        self._lock = threading.Lock()

    def decode(self, task: tuple[Weights, int, range]) -> list[Lists]:
        weights, pop_limit, sentences = task
        with self._lock:  # tasks with the same weights share the rules that have been ranked
            if weights != {name: self._decoder.weights[name] for name in weights}:
                self._decoder = self._decoder.with_weights(weights)
            if pop_limit != self._decoder.search.pop_limit:
                self._decoder = self._decoder.with_search(pop_limit=pop_limit)
            decoder = self._decoder
        lists = []
        for number in sentences:
            with at_line(self._origin, number + 1):
                found = decoder.nbest(self._sources[number], self._size, derivations=False)
            lists.append((found.texts, found.features))
        return lists
