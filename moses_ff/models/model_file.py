"""The file of a model: its kind, its settings, and the sections of its family."""

import json
import os
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.errors import InputError
from moses_ff.files import StrPath, as_bytes, atomic_path, is_pipe, require_output

Side = Literal["source", "target"]
SIDES: tuple[Side, Side] = ("source", "target")

# A width, lines, text, or an array whose floats are stored as float32.
Section = int | Sequence[str] | str | NDArray[Any]


def open_model(path: StrPath) -> _engine.ModelFile:
    return _engine.ModelFile(os.fsencode(path))


def settings_of(model: _engine.ModelFile) -> dict[str, Any]:
    return dict(json.loads(model.section("settings")))


def require_model_output(path: StrPath, inputs: Iterable[StrPath]) -> None:
    require_output(path, inputs)
    if is_pipe(path):
        raise InputError("a model must be written to a file")


def write_model(
    path: StrPath, kind: str, sections: Mapping[str, Section], settings: object
) -> None:
    """The readers in native/semantic/ define the sections."""
    encoded = {name: _bytes_of(value) for name, value in sections.items()}
    encoded |= {"kind": kind.encode(), "settings": json.dumps(settings).encode()}
    with atomic_path(path) as partial:
        partial.write_bytes(_engine.vector_model_file(encoded))


def _bytes_of(section: Section) -> bytes:
    if isinstance(section, int):
        return struct.pack("<I", section)
    if isinstance(section, np.ndarray):
        return section.astype("<f4" if section.dtype.kind == "f" else "<u4").tobytes()
    return as_bytes(section if isinstance(section, str) else "".join(f"{s}\n" for s in section))
