from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Scores = float | Sequence[float]

class Rule(NamedTuple):
    source: tuple[str | int, ...]  # words, and gaps by their numbers in source order
    target: tuple[str | int, ...]
    label: str
    table: int
    table_scores: tuple[float, ...]

class Application(NamedTuple):
    rule: Rule
    span: tuple[int, int]
    gaps: tuple[tuple[int, int], ...]

class NativeFeature:
    size: int
    has_state: bool
    def load(self) -> None: ...
    def initialize_for_input(self, words: tuple[str, ...]) -> Any: ...

class Feature:
    size: int
    @property
    def has_state(self) -> bool: ...
    def load(self) -> None: ...
    def initialize_for_input(self, words: tuple[str, ...]) -> Any: ...
    def evaluate_in_isolation(self, rule: Rule) -> _Scores: ...
    def evaluate_with_source_context(self, sentence: Any, application: Application) -> _Scores: ...
    def evaluate_when_applied(
        self, sentence: Any, application: Application, gap_states: tuple[Any, ...]
    ) -> tuple[_Scores, Hashable]: ...

class _Hooks:
    def __init__(self, feature: Feature | NativeFeature) -> None: ...

def cosine(a: ArrayLike, b: ArrayLike) -> NDArray[np.float32]: ...
