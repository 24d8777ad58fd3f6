"""The vector model: one file with both languages' word vectors and autoencoders."""

import json
import os
import struct
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.corpus.text import split_words
from moses_ff.files import StrPath, atomic_path
from moses_ff.vectors.autoencoder import Layers
from moses_ff.vectors.settings import EmbedSettings
from moses_ff.vectors.words import WordVectors

Side = Literal["source", "target"]
SIDES: tuple[Side, Side] = ("source", "target")


class VectorModel:
    """Turns phrases into vectors, with the code that decorating and both decoders use."""

    def __init__(self, path: StrPath) -> None:
        self.engine = _engine.VectorModel(os.fsencode(path))

    @property
    def id(self) -> str:
        """What a decorated table calls this model."""
        return self.engine.id

    @property
    def dimension(self) -> int:
        return self.engine.dimension

    @property
    def settings(self) -> dict[str, Any]:
        """How the model was trained."""
        return dict(json.loads(self.engine.section("settings")))

    def encode(self, phrases: Iterable[str], side: Side = "source") -> NDArray[np.float32]:
        """A unit vector for each tokenised phrase."""
        return self.engine.encode(list(map(split_words, phrases)), side == "target")

    def gap_vectors(self, stored: bytes, side: Side = "source") -> NDArray[np.float32]:
        """A row for each gap of a rule, from the bytes that it carries."""
        return self.engine.dequantize(stored)[:, SIDES.index(side)]


def write_model(
    path: StrPath, languages: Mapping[Side, tuple[WordVectors, Layers]], settings: EmbedSettings
) -> None:
    """native/semantic/vector_model.h reads these sections."""
    sections = {
        "dimension": struct.pack("<I", settings.dimension),
        "settings": json.dumps({"encoder": "rae", **asdict(settings)}).encode(),
    }
    for side, (words, layers) in languages.items():
        sections[f"{side}/tokens"] = words.tokens.encode()
        sections[f"{side}/merges"] = words.merges.encode()
        for name, matrix in {"vectors": words.vectors, **layers._asdict()}.items():
            sections[f"{side}/{name}"] = matrix.astype("<f4").tobytes()
    with atomic_path(path) as partial:
        partial.write_bytes(_engine.vector_model_file(sections))
