from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moses_ff.feature import _Hooks

_Path = str | bytes
_Floats = NDArray[np.float32]
_Indices = NDArray[np.int32]

FIRST_WORD: int
MAX_DIMENSION: int
MAX_GAPS: int
MAX_SCORES: int
MAX_SPLIT_BYTES: int
MAX_SYMBOLS: int
TAGS: list[str]
WIDEST_SPAN: int

class Cancellation:
    def request(self) -> None: ...

# Tables

class Buffer:
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def write(self, more: memoryview, /) -> None: ...

class Vocabulary: ...

class PackPiece:
    data: Buffer
    rules: int
    scores: int

class PackWriter:
    @staticmethod
    def header() -> bytes: ...
    def place(self, piece: PackPiece, /) -> None: ...
    def finish(self, words: Vocabulary, model_id: str, /) -> Buffer: ...

class ParsedChunk:
    model_id: str
    local_piece: PackPiece
    def __init__(self, text: bytes, first_line: int, scores: int, /) -> None: ...
    def adopt(self, table_words: Vocabulary, /) -> None: ...
    def encode(self) -> PackPiece: ...

class PackedTable:
    words: Vocabulary
    rule_count: int
    model_id: str
    groups_begin: int
    groups_end: int
    @overload
    def __init__(self, path: _Path, /) -> None: ...
    @overload
    def __init__(self, name: _Path, contents: Buffer, /) -> None: ...
    def require_score_count(self, declared: int, /) -> None: ...
    def first_group_from(self, group: int, offset: int, /) -> int: ...

class TableFilter:
    def __init__(self, table: PackedTable, max_span: int, /) -> None: ...
    def add(self, sentence: Sequence[str], /) -> None: ...
    def sort(self) -> int: ...
    def piece(self, begin: int, end: int, /) -> PackPiece: ...

# Extraction

class Corpus:
    words: Vocabulary
    def __init__(
        self,
        words: Sequence[str],
        source: ArrayLike,
        source_starts: ArrayLike,
        target: ArrayLike,
        target_starts: ArrayLike,
        first_link: ArrayLike,
        linked_source: ArrayLike,
        /,
    ) -> None: ...

class Limits:
    def __init__(self, **limits: int) -> None: ...

class Occurrences:
    block_count: int
    pair_count: int
    def __init__(self, corpus: Corpus, limits: Limits, /) -> None: ...
    def pair(self, index: int, /) -> tuple[int, int, int, int, int]: ...

class Extractor:
    shard_count: int
    def __init__(
        self, occurrences: Occurrences, source_factors: ArrayLike, target_factors: ArrayLike, /
    ) -> None: ...
    def collect(self, block: int, /) -> None: ...
    def counts_of_counts(self, shard: int, /) -> list[int]: ...
    def set_discounts(self, discounts: Sequence[float], /) -> None: ...
    def text(self, shard: int, /) -> Buffer: ...
    def pack(self, shard: int, /) -> PackPiece: ...

def print_decimal(value: float, /) -> str: ...

# Vectors

class ModelFile:
    id: str
    kind: int
    def __init__(self, path: _Path, /) -> None: ...
    def section(self, name: str, /) -> bytes: ...

class VectorModel:
    def __init__(self, file: ModelFile, /) -> None: ...
    def encode(self, phrases: Sequence[Sequence[str]], target: bool, /) -> _Floats: ...
    def dequantize(self, stored: bytes, /) -> _Floats: ...

def vector_model_file(sections: Mapping[str, bytes], /) -> bytes: ...
def spellings(word: str, /) -> list[str]: ...
def embed_words(
    tokens: str, merges: str, token_vectors: ArrayLike, words: Sequence[str], /
) -> _Floats: ...
def greedy_forest(
    encoder: ArrayLike, decoder: ArrayLike, words: ArrayLike, lengths: Sequence[int], /
) -> tuple[_Indices, _Indices, _Indices, float]: ...

# Decoration

class Decoration:
    model_id: str

class FillerEncoder: ...

def phrase_fillers(model: ModelFile, /) -> FillerEncoder: ...
def head_tag_fillers(model: ModelFile, name: _Path, parses: str, /) -> FillerEncoder: ...

class TrainedDecoration(Decoration):
    def __init__(self, model: ModelFile, corpus: Corpus, stores: bool, /) -> None: ...

class ShuffledDecoration(Decoration):
    def __init__(self, original: Decoration, seed: int, /) -> None: ...
    def deal(self) -> None: ...

class FillerIndex(Decoration):
    PARTS: ClassVar[int]
    def __init__(
        self, occurrences: Occurrences, fillers: FillerEncoder, medians: bool, /
    ) -> None: ...
    def collect(self, block: int, /) -> None: ...
    def sort(self, part: int, /) -> None: ...

class Survey:
    gapped_rules: int
    found_rules: int
    most_source_symbols: int
    most_target_symbols: int
    most_gaps: int
    has_wordless_side: bool
    has_adjacent_source_gaps: bool
    has_unaligned_rule: bool

class PackDecorator:
    def __init__(self, decoration: Decoration | None, table: PackedTable, /) -> None: ...
    def decorate(self, begin: int, end: int, /) -> tuple[PackPiece, Survey]: ...

def decorate_text(
    decoration: Decoration | None, text: bytes, first_line: int, /
) -> tuple[Buffer, Survey]: ...

# Decoding

class Feature: ...

def word_penalty() -> Feature: ...
def phrase_penalty() -> Feature: ...
def unknown_word_penalty() -> Feature: ...
def table_scores(table: int, size: int, /) -> Feature: ...
def language_model(path: _Path, lazily: bool, /) -> Feature: ...
def build_binary_lm(arpa_path: _Path, output_path: _Path, /) -> None: ...
def substitution_count() -> Feature: ...
def callback_feature(hooks: _Hooks, /) -> Feature: ...

class SemanticOptions:
    def __init__(self, is_two_pass: bool, settings: Mapping[str, bytes], /) -> None: ...
    def require_fitting(self, model_kind: int, /) -> None: ...
    def load(self, read_file: Callable[[str], str], /) -> Feature: ...

class Table:
    def __init__(self, rules: PackedTable, max_span: int, table_limit: int) -> None: ...

class Model:
    def __init__(self, tables: Sequence[Table], features: Sequence[Feature], /) -> None: ...

class SearchOptions:
    def __init__(
        self,
        *,
        pop_limit: int,
        stack_size: int,
        rule_limit: int,
        beam: float,
        rule_memory: int,
        drop_unknown: bool,
        unknown_prefix: str,
        unknown_suffix: str,
    ) -> None: ...

class SuppliedTranslation:
    def __init__(
        self, begin: int, end: int, words: Sequence[str], score: float, exclusive: bool, /
    ) -> None: ...

class Step:
    span: tuple[int, int]
    table: int
    label: str
    source: list[str]
    target: list[str]
    links: list[tuple[int, int]]
    vectors: bytes
    future_score: float
    scores: list[float]

class Translations:
    texts: list[str]
    phrases: str
    totals: _Floats
    scores: _Floats
    def derivation(self, rank: int, /) -> list[Step]: ...

class Decoder:
    def __init__(
        self, model: Model, weights: Sequence[float], options: SearchOptions, /
    ) -> None: ...
    def decode(
        self,
        words: Sequence[str],
        supplied: Sequence[SuppliedTranslation],
        best: int,
        distinct: bool,
        with_derivations: bool,
        with_phrases: bool,
        first_pass_phrases: str,
        cancellation: Cancellation | None,
        /,
    ) -> Translations: ...
