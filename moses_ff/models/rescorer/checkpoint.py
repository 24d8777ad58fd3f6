"""The state of an unfinished training, as plain arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from moses_ff.files import atomic_path
from moses_ff.progress import log

State = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    job: str  # a digest of the corpus and the settings

    def save(self, state: State) -> None:
        with atomic_path(self.path) as unfinished, unfinished.open("wb") as file:
            arrays: dict[str, Any] = {"job": self.job, **state}
            np.savez(file, **arrays)

    def load(self) -> State | None:
        if not self.path.exists():
            return None
        try:
            with np.load(self.path, allow_pickle=False) as saved:
                if saved["job"] == self.job:
                    return dict(saved)
        except (OSError, ValueError, KeyError, EOFError, TypeError, BadZipFile):
            pass
        log.warning("%s is damaged or from another job, so training starts afresh", self.path)
        return None
