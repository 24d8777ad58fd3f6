"""How often rules occur in a corpus, which the memory of extracting and decorating depends on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.corpus.aligned import AlignedCorpus, engine_corpus
from moses_ff.grammar.inputs import Inputs
from moses_ff.grammar.limits import Limits

_SAMPLED_WORDS = 30_000


@dataclass(frozen=True)
class Occurrences:
    """Of rules in a corpus, estimated from a sample."""

    total: float
    wanted: float  # by some inputs, or else all
    commonest: float  # those wanted that begin with the same source words

    @classmethod
    def of(
        cls, corpus: AlignedCorpus, limits: Limits, inputs: Inputs | None = None, scale: float = 1
    ) -> "Occurrences":
        words, pairs = len(corpus.source.words), len(corpus.source.lengths)
        sample = corpus.sample(1 + pairs * _SAMPLED_WORDS // words, np.random.default_rng(1))
        matcher = inputs.matcher() if inputs else None
        scanner = _engine.CorpusScanner(engine_corpus(sample.coded()), limits.to_engine(), matcher)
        found = scanner.sample(range(len(sample.source.lengths)))
        return cls.in_whole(*found, scale * words / len(sample.source.words))

    @classmethod
    def in_whole(
        cls, found: int, wanted: int, prefixes: NDArray[np.uint64], scale: float
    ) -> "Occurrences":
        """From what the scanner tells of a sample."""
        share = np.unique(prefixes, return_counts=True)[1].max(initial=0) / max(1, len(prefixes))
        return cls(scale * found, scale * wanted, float(share * scale * wanted))
