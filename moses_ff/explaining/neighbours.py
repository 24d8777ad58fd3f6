"""The training phrases that lie nearest to a vector."""

from collections import Counter
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from moses_ff.corpus.text import read_sentences
from moses_ff.feature import cosine
from moses_ff.files import StrPath
from moses_ff.vectors.model import VectorModel

_MOST_SENTENCES = 30_000
_MOST_PHRASES = 30_000
_LONGEST_PHRASE = 4


class PhraseIndex:
    """The most frequent short phrases of a source text, with their vectors."""

    def __init__(self, text: StrPath, model: VectorModel) -> None:
        counts: Counter[tuple[str, ...]] = Counter()
        for words in islice(read_sentences(text), _MOST_SENTENCES):
            for length in range(1, _LONGEST_PHRASE + 1):
                counts.update(zip(*(words[i:] for i in range(length)), strict=False))
        self._phrases = [" ".join(words) for words, _ in counts.most_common(_MOST_PHRASES)]
        self._vectors = model.encode(self._phrases)

    def nearest(self, vector: NDArray[np.float32], count: int) -> list[tuple[str, float]]:
        """Phrases with their cosines, the highest first."""
        cosines = cosine(self._vectors, vector)
        best = np.argsort(-cosines, kind="stable")[:count]
        return [(self._phrases[i], float(cosines[i])) for i in best]
