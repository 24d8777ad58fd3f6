"""Vector models: their files, and the phrase encoder of the published methods."""

import json
import os
import struct
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.corpus.text import split_words
from moses_ff.errors import InputError
from moses_ff.files import StrPath, atomic_path, is_pipe, require_output

Side = Literal["source", "target"]
SIDES: tuple[Side, Side] = ("source", "target")

# A width, lines, text, or an array whose floats are stored as float32.
Section = int | Sequence[str] | str | NDArray[Any]

_PHRASES_AT_ONCE = 4096
_METHODS_BY_KIND = (("mean", "median"), ("syntax",), ("trained",))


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
        unread, parts = map(split_words, phrases), [np.zeros((0, self.dimension), np.float32)]
        while some := list(islice(unread, _PHRASES_AT_ONCE)):
            parts.append(self._engine.encode(some, side == "target"))
        return np.concatenate(parts)

    def cross(self, vectors: NDArray[np.float32], side: Side = "source") -> NDArray[np.float32]:
        """Guesses the vectors of the translations of that side's phrases."""
        if vectors.ndim != 2 or vectors.shape[1] != self.dimension:
            raise ValueError(f"expected rows of {self.dimension} values")
        return self._engine.cross(vectors, side == "target")

    def gap_vectors(self, stored: bytes, side: Side = "source") -> NDArray[np.float32]:
        """A row for each gap of a rule, from the bytes that it carries."""
        return self._engine.dequantize(stored)[:, SIDES.index(side)]


def open_model(path: StrPath) -> _engine.ModelFile:
    return _engine.ModelFile(os.fsencode(path))


def methods_of(model: _engine.ModelFile) -> tuple[str, ...]:
    """The methods of decorating that the model serves."""
    return _METHODS_BY_KIND[model.kind]


def kind_for(method: str) -> int:
    return next(kind for kind, methods in enumerate(_METHODS_BY_KIND) if method in methods)


def settings_of(model: _engine.ModelFile) -> dict[str, Any]:
    return dict(json.loads(model.section("settings")))


def require_model_output(path: StrPath, inputs: Iterable[StrPath]) -> None:
    require_output(path, inputs)
    if is_pipe(path):
        raise InputError("a vector model must be written to a file")


def write_model(path: StrPath, sections: Mapping[str, Section], settings: object) -> None:
    """The readers in native/semantic/ define the sections."""
    encoded = {name: _bytes_of(value) for name, value in sections.items()}
    encoded["settings"] = json.dumps(settings).encode()
    with atomic_path(path) as partial:
        partial.write_bytes(_engine.vector_model_file(encoded))


def _bytes_of(section: Section) -> bytes:
    if isinstance(section, int):
        return struct.pack("<I", section)
    if isinstance(section, np.ndarray):
        return section.astype("<f4" if section.dtype.kind == "f" else "<u4").tobytes()
    return (section if isinstance(section, str) else "".join(f"{s}\n" for s in section)).encode()
