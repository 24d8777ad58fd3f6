"""The measures of a corpus that its memory depends on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moses_ff.corpus.aligned import AlignedCorpus, Text


@dataclass(frozen=True)
class TextSize:
    words: float
    types: float
    sentences: float
    longest: float  # of the sentences

    @classmethod
    def of(cls, text: Text, scale: float = 1) -> "TextSize":
        """Given a `scale`, `text` is a sample of so many times as much."""
        types = distinct_in_whole(np.bincount(text.words), scale)
        longest = int(text.lengths.max(initial=0))
        return cls(scale * len(text.words), types, scale * len(text.lengths), longest)


@dataclass(frozen=True)
class CorpusSize:
    source: TextSize
    target: TextSize

    @classmethod
    def of(cls, corpus: AlignedCorpus, scale: float = 1) -> "CorpusSize":
        return cls(TextSize.of(corpus.source, scale), TextSize.of(corpus.target, scale))

    @classmethod
    def of_sentences(cls, *sides: Sequence[Sequence[str]]) -> "CorpusSize":
        def size_of(side: Sequence[Sequence[str]]) -> TextSize:
            types = len(set(chain.from_iterable(side)))
            return TextSize(sum(map(len, side)), types, len(side), max(map(len, side)))

        return cls(*map(size_of, sides))

    @property
    def words(self) -> float:
        return self.source.words + self.target.words

    @property
    def types(self) -> float:
        return self.source.types + self.target.types

    @property
    def sentences(self) -> float:
        return self.source.sentences

    def bytes_at(self, *, word: float, type: float) -> float:
        return word * self.words + type * self.types

    def at_most(self, share: float) -> "CorpusSize":
        """Of a sample with that share of the pairs, if it is less than all."""
        share = min(1, share)
        return CorpusSize(
            *(
                TextSize(share * s.words, share**0.5 * s.types, share * s.sentences, s.longest)
                for s in (self.source, self.target)
            )
        )


def distinct_in_whole(counts: NDArray[Any], scale: float) -> float:
    """From a sample's count of each item, how many distinct ones `scale` times as much would have.

    Heaps' law, whose exponent is the share of those seen once. It falls later, so this errs high.
    """
    distinct = int(np.count_nonzero(counts))
    return float(distinct * scale ** (np.count_nonzero(counts == 1) / max(1, distinct)))
