from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import Any, ClassVar, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moses_ff.feature import _Hooks

_Path = str | bytes
_Floats = NDArray[np.float32]
_Indices = NDArray[np.int32]
_Keys = NDArray[np.uint64]
_Bytes: TypeAlias = bytes | memoryview | Buffer | NDArray[Any]
_Block = tuple[int, int]

COOCCURRENCE_NAMES: list[str]
FACT_NAMES: list[str]
FIRST_WORD: int
MARK_NAMES: list[str]
MAX_DIMENSION: int
MAX_GAPS: int
MAX_SCORES: int
MAX_SPLIT_BYTES: int
MAX_SYMBOLS: int
TAGS: list[str]
WIDEST_SPAN: int
HISTORY: int
LONGEST_JUMP: int

class Cancellation:
    def request(self) -> None: ...

# Tables

class Buffer:
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def write(self, more: _Bytes, /) -> None: ...

class Vocabulary:
    def __init__(self, words: Sequence[str] = ..., /) -> None: ...

class InputMatcher:
    def __init__(self, sentences: Sequence[Sequence[str]], max_span: int, /) -> None: ...

class PackPiece:
    data: Buffer
    rules: int
    scores: int

class Slots:
    def __len__(self) -> int: ...

class PackWriter:
    PARTS: ClassVar[int]
    held_bytes: int
    @staticmethod
    def header() -> bytes: ...
    def place(self, piece: PackPiece, /) -> None: ...
    def take_entries(self) -> list[Buffer]: ...
    def slots(self, part: int, taken: _Bytes, /) -> Slots: ...
    def start_index(self, slot_count: int, /) -> Buffer: ...
    def index(self, slots: Slots, /) -> Buffer: ...
    def finish(self, words: Vocabulary, model_id: str, /) -> Buffer: ...

class ParsedChunk:
    model_id: str
    local_piece: PackPiece
    def __init__(
        self, text: bytes, first_line: int, is_phrase_based: bool, scores: int
    ) -> None: ...
    def adopt(self, table_words: Vocabulary, /) -> None: ...
    def encode(self) -> PackPiece: ...

class PackedTable:
    words: Vocabulary
    rule_count: int
    model_id: str
    score_count: int
    marks: list[int]
    is_utf8: bool
    has_gaps: bool
    @overload
    def __init__(self, path: _Path, /) -> None: ...
    @overload
    def __init__(self, name: _Path, contents: Buffer, /) -> None: ...
    def require_score_count(self, declared: int, /) -> None: ...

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
    ) -> None: ...

class Limits:
    def __init__(self, **limits: int) -> None: ...

class Cutoffs:
    def __init__(self, **cutoffs: float) -> None: ...

def phrase_pairs(corpus: Corpus, limits: Limits, /) -> NDArray[np.uint32]: ...

class CorpusScanner:
    def __init__(self, corpus: Corpus, limits: Limits, inputs: InputMatcher | None, /) -> None: ...
    def sample(self, sentences: Sequence[int], /) -> tuple[int, int, _Keys]: ...
    def collect(
        self, block: _Block, shard_starts: Sequence[int], /
    ) -> tuple[list[Buffer], list[int]]: ...
    def count_targets(
        self, block: _Block, parts: int, filter: _Bytes, rule_stride: int
    ) -> tuple[list[Buffer], list[Buffer]]: ...
    @staticmethod
    def admit(hashes: _Bytes, filter: NDArray[np.uint8], /) -> None: ...

class Totals:
    def add(self, sums: _Bytes, /) -> None: ...
    def look_up(self, hashes: _Bytes, /) -> Buffer: ...
    def bins(self) -> list[int]: ...

class ShardScorer:
    def __init__(
        self, corpus: Corpus, source_factors: ArrayLike, target_factors: ArrayLike, cutoffs: Cutoffs
    ) -> None: ...
    def tally(
        self, occurrences: _Bytes, parts: int, slices: int
    ) -> tuple[Buffer, list[Buffer], list[int], int]: ...
    def text(
        self, rules: _Bytes, target_counts: Sequence[_Bytes], discounts: Sequence[float], /
    ) -> Buffer: ...
    def pack(
        self, rules: _Bytes, target_counts: Sequence[_Bytes], discounts: Sequence[float], /
    ) -> PackPiece: ...

def print_decimal(value: float, /) -> str: ...

# Vectors

class ModelFile:
    id: str
    kind_name: str
    def __init__(self, path: _Path, /) -> None: ...
    def has_section(self, name: str, /) -> bool: ...
    def section(self, name: str, /) -> bytes: ...

class VectorModel:
    def __init__(self, file: ModelFile, /) -> None: ...
    def encode(self, phrases: Sequence[Sequence[str]], target: bool) -> _Floats: ...
    def cross(self, vectors: ArrayLike, from_target: bool) -> _Floats: ...
    def dequantize(self, stored: bytes, /) -> _Floats: ...

def vector_model_file(sections: Mapping[str, bytes], /) -> bytes: ...
def spellings(word: bytes, /) -> list[str]: ...
def embed_words(
    tokens: bytes, merges: str, token_vectors: ArrayLike, words: Sequence[str]
) -> _Floats: ...
def greedy_forest(
    encoder: ArrayLike, decoder: ArrayLike, words: ArrayLike, lengths: Sequence[int]
) -> tuple[_Indices, _Indices, _Indices, float]: ...

# Decoration

class Decoration:
    model_id: str

class FillerEncoder:
    values: int

def phrase_fillers(model: ModelFile, /) -> FillerEncoder: ...
def head_tag_fillers(model: ModelFile, name: _Path, parses: str, /) -> FillerEncoder: ...

class TrainedDecoration(Decoration):
    def __init__(self, model: ModelFile, corpus: Corpus, stores: bool) -> None: ...

class ShuffledDecoration(Decoration):
    def __init__(self, original: Decoration, seed: int, /) -> None: ...
    def deal(self) -> None: ...

class RuleKeys(Decoration):
    def __init__(self, corpus: Corpus, /) -> None: ...
    def __len__(self) -> int: ...
    def arrays(self) -> tuple[_Keys, NDArray[np.uint8]]: ...

class FillerSource:
    def __init__(
        self, corpus: Corpus, limits: Limits, blocks: Sequence[_Block], encoder: FillerEncoder
    ) -> None: ...

class Fillers(Decoration):
    PARTS: ClassVar[int]
    def collect(self, block: int, /) -> None: ...
    def sort(self, part: int, /) -> None: ...

def filler_index(source: FillerSource, medians: bool) -> Fillers: ...
def filler_sums(source: FillerSource, keys: ArrayLike, gaps: ArrayLike, /) -> Fillers: ...

class Survey:
    rules: list[int]  # without gaps, and with
    found_rules: list[int]
    most_source_symbols: int
    most_target_symbols: int
    most_gaps: int
    has_wordless_side: bool
    has_adjacent_source_gaps: bool
    has_unaligned_rule: bool

class Decorator:
    def __init__(
        self, decoration: Decoration | None, inputs: InputMatcher | None, table: PackedTable | None
    ) -> None: ...
    def text(
        self, text: bytes, first_line: int, is_phrase_based: bool, /
    ) -> tuple[Buffer, Survey]: ...
    def pack(self, begin: int, end: int, /) -> tuple[PackPiece, Survey]: ...

# Pruning

class TableChunk:
    def __init__(
        self, table: PackedTable, begin: int, end: int, rows: ArrayLike | None = None
    ) -> None: ...
    def piece(self) -> PackPiece: ...
    def describe(self, score: int, /) -> _Floats: ...

class TextKeys:
    def __init__(self, words: Vocabulary, /) -> None: ...
    @staticmethod
    def of_phrases(source: Sequence[str], target: Sequence[str], /) -> int: ...
    def of(self, chunk: TableChunk, /) -> _Keys: ...

class TableMatcher:
    def __init__(self, inputs: InputMatcher, words: Vocabulary, /) -> None: ...
    def of(self, chunk: TableChunk, /) -> NDArray[np.uint8]: ...

class KeyIndex:
    def __init__(self, entries: _Bytes, /) -> None: ...

class Fisher:
    def __init__(self, pairs: int, /) -> None: ...
    def significance(self, source: int, target: int, joint: int) -> float: ...

class Cooccurrence:
    def __init__(self, corpus: Corpus, words: Vocabulary, /) -> None: ...
    def of(self, chunk: TableChunk, /) -> _Floats: ...

class Parses:
    def __init__(self, name: _Path, text: str, /) -> None: ...
    def heads(self, sentence: Sequence[str], /) -> list[int]: ...

class SideParses:
    def __init__(self, heads: ArrayLike, opening: ArrayLike, closing: ArrayLike) -> None: ...

class SyntaxMarks:
    def __init__(
        self,
        corpus: Corpus,
        limits: Limits,
        source: SideParses,
        target: SideParses,
        words: Vocabulary,
    ) -> None: ...
    def entries(self, block: _Block, /) -> _Keys: ...
    def of(self, chunk: TableChunk, index: KeyIndex, /) -> _Floats: ...

def is_well_formed(heads: Sequence[int], begin: int, end: int, /) -> bool: ...
def composition_entries(chunk: TableChunk, score: int, /) -> _Keys: ...
def compositions(chunk: TableChunk, index: KeyIndex, may_swap: bool) -> _Floats: ...
def similarities(model: VectorModel, chunk: TableChunk, /) -> _Floats: ...
def pack_with_similarities(model: VectorModel, chunk: TableChunk, /) -> PackPiece: ...
def text_with_similarities(
    model: VectorModel, text: bytes, first_line: int, is_phrase_based: bool
) -> Buffer: ...

# Decoding

class Feature: ...

def word_penalty() -> Feature: ...
def phrase_penalty() -> Feature: ...
def unknown_word_penalty() -> Feature: ...
def table_scores(table: int, size: int) -> Feature: ...
def language_model(path: _Path, lazily: bool, counts_unknown: bool) -> Feature: ...
def sparse_scores(weights: Sequence[dict[bytes, float]], /) -> Feature: ...
def forced_decoding(
    annotation: str, most_unknown: int, negates: bool, is_soft: bool
) -> Feature: ...
def matched_ngram_lengths(path: _Path, sentences: list[list[str]], /) -> list[list[int]]: ...
def build_binary_lm(arpa_path: _Path, output_path: _Path) -> None: ...
def substitution_count() -> Feature: ...
def callback_feature(hooks: _Hooks, /) -> Feature: ...

class Rescorer(Feature):
    size: int
    def __init__(self, path: _Path) -> None: ...
    def scores(
        self, source: Sequence[str], translations: Sequence[Sequence[str]]
    ) -> NDArray[np.float32]: ...

class Pieces:
    def __init__(self, lines: bytes) -> None: ...
    def split(self, words: Sequence[str], /) -> NDArray[np.uint32]: ...

class ScorerType:
    feature: str
    model_kind: str
    input_key: str
    score_names: list[str]
    usual_weights: list[float]
    has_state: bool
    def check(self, settings: Mapping[str, bytes], /) -> None: ...
    def load(
        self, settings: Mapping[str, bytes], read_file: Callable[[str], str], /
    ) -> Feature: ...

SCORER_TYPES: list[ScorerType]

def scorer_type(feature: str, settings: Mapping[str, bytes], /) -> ScorerType: ...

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
        rescorer_beam: int,
        guided: bool,
        drop_unknown: bool,
        unknown_prefix: str,
        unknown_suffix: str,
    ) -> None: ...

class Span:
    def __init__(self, begin: int, end: int) -> None: ...

class Force(Enum):
    COMPETES = 0
    CONSTRAINS = 1
    EXCLUDES = 2

class GraphExtent(Enum):
    NONE = 0
    USEFUL = 1
    ALL = 2

class SuppliedTranslation:
    def __init__(self, span: Span, words: Sequence[str], score: float, force: Force) -> None: ...

class Request:
    words: list[str]
    def __init__(
        self,
        words: Sequence[str],
        supplied: Sequence[SuppliedTranslation],
        *,
        best: int = 1,
        distinct: bool = True,
        with_derivations: bool = False,
        with_rule_keys: bool = False,
        graph: GraphExtent = ...,
    ) -> None: ...
    def annotate(self, key: str, text: bytes, /) -> None: ...
    def for_derivations(self, best: int, /) -> Request: ...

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

class SearchGraph:
    EDGE_SIZE: int
    rules: list[Step]
    edges: NDArray[np.int32]
    totals: _Floats
    scores: _Floats

class Translations:
    sparse_scores: list[dict[tuple[int, str], float]]
    unknown_words: list[str]
    graph: SearchGraph
    texts: list[str]
    used_rules: _Keys
    lattice_rules: _Keys
    totals: _Floats
    scores: _Floats
    def derivation(self, rank: int, /) -> list[Step]: ...
    def target_phrases(self) -> list[str]: ...

class Decoder:
    def __init__(
        self, model: Model, weights: Sequence[float], options: SearchOptions, /
    ) -> None: ...
    def decode(self, request: Request, cancellation: Cancellation | None, /) -> Translations: ...
