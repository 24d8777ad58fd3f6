from collections.abc import Mapping, Sequence
from enum import Enum

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.floating]
_Rows = NDArray[np.integer]

MAX_ALIGNED_LENGTH: int
NO_PICK: int

class Stage(Enum):
    WORDS = ...
    JUMPS = ...
    FERTILITY = ...

class Pairs:
    def __init__(self, words: Sequence[_Rows], starts: Sequence[_Rows]) -> None: ...
    def likeliest_picks(self, begin: int, end: int, posteriors: _Floats) -> list[int]: ...

class AlignerFile:
    def __init__(self, path: bytes, /) -> None: ...
    def section(self, name: str, /) -> bytes: ...

class Chain:
    def __init__(
        self,
        pairs: Pairs,
        stems: Sequence[int],
        *,
        rare_null: float,
        frequent_null: float,
        agreement: float,
        copy: float,
    ) -> None: ...
    def sweep(self, begin: int, end: int, stage: Stage, rounds: int, seed: int) -> None: ...
    def posteriors(self, begin: int, end: int, rounds: int, seed: int) -> _Floats: ...
    def saved(self) -> bytes: ...
    def restore(self, file: AlignerFile, section: str) -> None: ...

def aligner_file(sections: Mapping[str, bytes], /) -> bytes: ...
def lstm_forward(
    gates: _Floats, cells: _Floats, states: _Floats, recurrent: _Floats, earlier_cells: _Floats
) -> None: ...
def lstm_backward(
    gates: _Floats,
    d_cells: _Floats,
    earlier_cells: _Floats,
    cells: _Floats,
    d_outputs: _Floats,
    d_states: _Floats,
) -> None: ...
def dropout(outputs: _Floats, inputs: _Floats, rate: float, seed: int) -> None: ...
def add_rows(
    sums: _Floats, sum_rows: _Rows, terms: _Floats, term_rows: _Rows, factors: _Floats | None = None
) -> None: ...
def row_dots(a: _Floats, a_rows: _Rows, b: _Floats, b_rows: _Rows) -> _Floats: ...
def adam(
    weights: _Floats,
    means: _Floats,
    squares: _Floats,
    gradient: _Floats,
    *,
    rate: float,
    mean_decay: float,
    square_decay: float,
    epsilon: float,
    shrinking: float,
) -> None: ...
def adagrad(
    table: _Floats, squares: _Floats, rows: _Rows, gradients: _Floats, rate: float
) -> None: ...
def distinct(numbers: _Rows, end: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
