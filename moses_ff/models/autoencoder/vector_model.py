"""The phrase encoder of the published methods."""

import struct
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.arguments import require_list
from moses_ff.files import StrPath
from moses_ff.models.model_file import SIDES, Side, open_model, settings_of
from moses_ff.text.words import split_words

_PHRASES_AT_ONCE = 4096


class VectorModel:
    """Turns phrases into vectors, with the code that decorating and both decoders use."""

    def __init__(self, path: StrPath) -> None:
        self.file = open_model(path)
        self._engine = _engine.VectorModel(self.file)

    @property
    def id(self) -> str:
        """What a decorated table calls this model."""
        return self.file.id

    @property
    def dimension(self) -> int:
        return int(struct.unpack("<I", self.file.section("dimension"))[0])

    @property
    def settings(self) -> dict[str, Any]:
        """How the model was trained."""
        return settings_of(self.file)

    def encode(self, phrases: Iterable[str], side: Side = "source") -> NDArray[np.float32]:
        """A unit vector for each tokenised phrase."""
        require_list(phrases, "phrases")
        unread, parts = map(split_words, phrases), [np.zeros((0, self.dimension), np.float32)]
        while some := list(islice(unread, _PHRASES_AT_ONCE)):
            parts.append(self._engine.encode(some, target=side == "target"))
        return np.concatenate(parts)

    def cross(self, vectors: NDArray[np.float32], side: Side = "source") -> NDArray[np.float32]:
        """Guesses the vectors of the translations of that side's phrases."""
        if vectors.ndim != 2 or vectors.shape[1] != self.dimension:
            raise ValueError(f"expected rows of {self.dimension} values")
        return self._engine.cross(vectors, from_target=side == "target")

    def gap_vectors(self, stored: bytes, side: Side = "source") -> NDArray[np.float32]:
        """A row for each gap of a rule, from the bytes that it carries."""
        return self._engine.dequantize(stored)[:, SIDES.index(side)]


def open_bilingual(path: StrPath) -> _engine.VectorModel:
    model = _engine.VectorModel(open_model(path))
    model.cross(np.zeros((0, 0)), from_target=True)  # refuses a model that is not bilingual
    return model
