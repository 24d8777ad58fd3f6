"""The word aligner: several Markov chains, whose beliefs about each link are added up.

native/alignment/ has the model. Each chain sees the words through another kind of stem, so that
they share what they know about related forms and make different mistakes.
"""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import islice, pairwise
from operator import iadd
from typing import TypeVar

import numpy as np

from moses_ff import _training
from moses_ff._training import NO_PICK, Chain, Stage
from moses_ff.corpus.aligned import Text
from moses_ff.corpus.symmetrization import Link
from moses_ff.files import StrPath, atomic_path
from moses_ff.machine.parallel import ordered_map
from moses_ff.progress import progress

Result = TypeVar("Result")

_STEMS = [slice(None), slice(None), slice(5), slice(-5, None)]  # of a word, for each chain
_PRIORS = {"rare_null": 0.02, "frequent_null": 0.5, "agreement": 20.0, "copy": 0.5}
_ROUNDS = 2  # over a pair each time that its counts are looked up
_FINAL_ROUNDS = 8
_SWEEPS = 2500  # divided by the root of the number of pairs
_FEWEST_SWEEPS, _MOST_SWEEPS = 2, 40
_LINKS_AT_ONCE = 500_000  # possible ones


class Aligner:
    """Over pairs with 1 to MAX_ALIGNED_LENGTH words on each side.

    Its links depend on the seed, and not on the threads.
    """

    def __init__(
        self,
        sides: tuple[Text, Text],
        vocabulary: Sequence[str],
        seed: int,
        threads: int | None,
        saved: StrPath | None = None,
    ) -> None:
        self._sides, self._threads = sides, threads
        self._random = np.random.default_rng(seed)
        self._pairs = _training.Pairs([s.words for s in sides], [s.starts for s in sides])
        sizes = np.cumsum(sides[0].lengths * sides[1].lengths) // _LINKS_AT_ONCE
        ends = np.flatnonzero(np.diff(sizes)) + 1
        self._blocks = list(pairwise([0, *ends.tolist(), len(sizes)]))
        file = _training.AlignerFile(os.fsencode(saved)) if saved else None
        self._chains, self._stems = [], []
        for i, part in enumerate(_STEMS):
            known = file.section(f"stems{i}").decode().split("\n") if file else []
            numbers = {stem: number for number, stem in enumerate(known)}
            stems = [numbers.setdefault(word.lower()[part], len(numbers)) for word in vocabulary]
            self._stems.append("\n".join(numbers).encode())
            self._chains.append(Chain(self._pairs, stems, **_PRIORS))
            if file:
                self._chains[-1].restore(file, f"counts{i}")
        self._is_trained = bool(saved)

    def links(self) -> Iterator[tuple[set[Link], set[Link]]]:
        """For each pair, the links that the target words pick, and those of the source words."""
        self._train()
        for begin, end in self._blocks:
            beliefs = self._with_each_chain(Chain.posteriors, begin, end, _FINAL_ROUNDS)
            posteriors = reduce(iadd, beliefs)
            picks = iter(self._pairs.likeliest_picks(begin, end, posteriors))
            lengths = (side.lengths[begin:end].tolist() for side in self._sides)
            for sources, targets in zip(*lengths, strict=True):
                reverse = {(i, j) for i, j in enumerate(islice(picks, sources)) if j != NO_PICK}
                forward = {(i, j) for j, i in enumerate(islice(picks, targets)) if i != NO_PICK}
                yield forward, reverse

    def save(self, path: StrPath) -> None:
        sections = {f"stems{i}": stems for i, stems in enumerate(self._stems)}
        sections |= {f"counts{i}": chain.saved() for i, chain in enumerate(self._chains)}
        with atomic_path(path) as partial:
            partial.write_bytes(_training.aligner_file(sections))

    def _train(self) -> None:
        pairs = len(self._sides[0].lengths)
        sweeps = min(max(round(_SWEEPS / math.sqrt(pairs)), _FEWEST_SWEEPS), _MOST_SWEEPS)
        early = 1 if self._is_trained else max(2, sweeps // 3)
        stages = [Stage.WORDS] * early + [Stage.JUMPS] * early
        stages += [Stage.FERTILITY] * (_FEWEST_SWEEPS if self._is_trained else sweeps)
        with progress("Aligning", "pairs", pairs * len(stages)) as advance:
            for stage in stages:
                for begin, end in self._blocks:
                    rounds = 1 if stage == Stage.WORDS else _ROUNDS
                    list(self._with_each_chain(Chain.sweep, begin, end, stage, rounds))
                    advance(end - begin)

    def _with_each_chain(self, call: Callable[..., Result], *arguments: object) -> Iterator[Result]:
        seeds = self._random.integers(2**63, size=len(self._chains)).tolist()
        seeded = zip(self._chains, seeds, strict=True)
        return ordered_map(lambda each: call(each[0], *arguments, each[1]), seeded, self._threads)
