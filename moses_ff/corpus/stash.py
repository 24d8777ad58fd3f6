"""An aligned corpus in a scratch folder, from which any worker can load it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.corpus.aligned import AlignedCorpus, engine_corpus
from moses_ff.machine.scratch import scratch_file

Block = tuple[int, int]  # sentences [begin, end)

_SAMPLED_SHARE = 0.02
_SAMPLE_SIZES = (200, 20_000)  # the least and the most sentences


@dataclass(frozen=True)
class StashedCorpus:
    path: Path

    @classmethod
    def of(cls, corpus: AlignedCorpus, folder: Path, **more: NDArray[Any]) -> "StashedCorpus":
        with scratch_file(folder / "corpus.npz") as partial:
            np.savez(partial, **corpus.coded(), **more)  # type: ignore[arg-type]
        return cls(folder / "corpus.npz")

    def load(self) -> _engine.Corpus:
        with np.load(self.path) as arrays:
            return engine_corpus(arrays)

    def array(self, name: str) -> NDArray[Any]:
        with np.load(self.path) as arrays:
            found: NDArray[Any] = arrays[name]
            return found

    def sample(self) -> tuple[Sequence[int], float]:
        """Some sentences, and how many times their words the corpus has."""
        lengths = np.diff(self.array("source_starts"))
        count = int(np.clip(_SAMPLED_SHARE * len(lengths), *_SAMPLE_SIZES))
        chosen = np.sort(np.random.default_rng(1).permutation(len(lengths))[:count])
        return chosen.tolist(), float(lengths.sum() / lengths[chosen].sum())

    def blocks(self, count: float) -> list[Block]:
        """About so many, with equal numbers of words."""
        starts = self.array("source_starts")
        cuts = np.searchsorted(starts, np.linspace(0, starts[-1], int(count) + 2))
        return list(pairwise(np.unique(cuts).tolist()))

    def occurrences(self, corpus: _engine.Corpus, limits: _engine.Limits) -> float:
        """An estimate of their number. `corpus` is this one, loaded."""
        sentences, scale = self.sample()
        return scale * _engine.CorpusScanner(corpus, limits, None).sample(sentences)[0]
