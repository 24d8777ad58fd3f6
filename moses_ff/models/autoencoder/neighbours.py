"""The training phrases that lie nearest to a vector or to another phrase."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from moses_ff.errors import InputError
from moses_ff.feature import cosine
from moses_ff.files import StrPath
from moses_ff.models.autoencoder.vector_model import VectorModel
from moses_ff.models.method import GapFit
from moses_ff.models.model_file import SIDES, Side
from moses_ff.text.words import split_words

_MOST_SENTENCES = 30_000
_MOST_PHRASES = 30_000
_LONGEST_PHRASE = 4
_LONGEST_QUERY = 200
_NEAREST_TO_A_GAP = 3


def frequent_phrases(sentences: Sequence[Sequence[str]]) -> list[str]:
    """What a model keeps of its text, to show as neighbours."""
    sample = sentences[:: len(sentences) // _MOST_SENTENCES + 1]
    counts: Counter[tuple[str, ...]] = Counter()
    for length in range(1, _LONGEST_PHRASE + 1):  # one at a time, to save memory
        runs = (zip(*(words[i:] for i in range(length)), strict=False) for words in sample)
        counts.update(dict(Counter(chain.from_iterable(runs)).most_common(_MOST_PHRASES)))
    return [" ".join(words) for words, _ in counts.most_common(_MOST_PHRASES)]


class PhraseIndex:
    def __init__(self, model: VectorModel, side: Side = "source") -> None:
        self._phrases = (
            model.file.section(f"{side}/phrases").decode(errors="replace").split("\n")[:-1]
        )
        self._model, self._side, self._vectors = model, side, model.encode(self._phrases, side)

    def nearest(self, vector: NDArray[np.float32], count: int) -> list[tuple[str, float]]:
        """Phrases with their cosines, the highest first."""
        cosines = cosine(self._vectors, vector)
        best = np.argsort(-cosines, kind="stable")[:count]
        return [(self._phrases[i], float(cosines[i])) for i in best]

    def gap_fit(self, stored: bytes, gap: int, filler: str) -> GapFit:
        vector = self._model.gap_vectors(stored, self._side)[gap]
        similarity = cosine(vector, self._model.encode([filler], self._side)[0])
        return GapFit(float(similarity), self.nearest(vector, _NEAREST_TO_A_GAP))


def neighbours(
    model: StrPath, phrase: str, *, side: Side = "source", translate: bool = False, count: int = 10
) -> list[tuple[str, float]]:
    """The phrases nearest to a tokenised one of that `side`: of its language, or of the other."""
    words = split_words(phrase)
    if side not in SIDES:
        raise InputError(f"the sides are {' and '.join(SIDES)}")
    if not 1 <= len(words) <= _LONGEST_QUERY:
        raise InputError(f"a phrase must have 1 to {_LONGEST_QUERY} words")
    vectors = VectorModel(model)
    vector = vectors.encode([phrase], side)
    if translate:
        other = SIDES[side == "source"]
        return PhraseIndex(vectors, other).nearest(vectors.cross(vector, side)[0], count)
    found = PhraseIndex(vectors, side).nearest(vector[0], count + 1)
    return [each for each in found if each[0] != " ".join(words)][:count]
