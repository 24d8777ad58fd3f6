"""What is known of a table's entries, in named columns that are computed when first asked for."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.corpus.stash import Block, StashedCorpus
from moses_ff.files import StrPath
from moses_ff.grammar.limits import Limits
from moses_ff.grammar.packed import Range, open_pack, pack_chunks
from moses_ff.models.autoencoder.vector_model import open_bilingual
from moses_ff.models.model_file import SIDES

Floats = NDArray[np.float32]
Keys = NDArray[np.uint64]
Part = TypeVar("Part")

PARSE_ARRAYS = ("heads", "opening", "closing")

_CHUNK_MARKS = 8
_UNKNOWN_ORIENTATION = np.log(1 / 3)


@dataclass(frozen=True)
class Evidence:
    folder: Path
    table: StrPath  # packed
    is_phrase_based: bool
    score: int  # the one that is p(e|f)
    limits: Limits
    corpus: StashedCorpus | None
    vectors: StrPath | None

    def chunks(self) -> list[Range]:
        return pack_chunks(open_pack(self.table), _CHUNK_MARKS)

    def model(self) -> _engine.VectorModel:
        return open_bilingual(self.vectors or "")

    def reordering(self, name: str) -> NDArray[Any]:
        """Its `keys`, sorted, and their `rows` and `scores`."""
        found: NDArray[Any] = np.load(self.folder / f"reordering-{name}.npy", "r")
        return found


class Reader:
    """Loads each part of the evidence once. Any thread may use it."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.table = open_pack(evidence.table)
        self._parts: dict[object, Any] = {}
        self._lock = threading.RLock()

    def chunk(self, chunk: Range, rows: NDArray[np.integer] | None = None) -> _engine.TableChunk:
        return _engine.TableChunk(self.table, *chunk, rows=rows)

    def part(self, name: object, load: Callable[[], Part]) -> Part:
        with self._lock:
            if name not in self._parts:
                self._parts[name] = load()
            found: Part = self._parts[name]
            return found

    def keys(self, chunk: _engine.TableChunk) -> Keys:
        return self.part("keys", lambda: _engine.TextKeys(self.table.words)).of(chunk)

    def composition_entries(self, chunk: Range) -> Keys:
        return _engine.composition_entries(self.chunk(chunk), self.evidence.score)

    def syntax_entries(self, block: Block) -> Keys:
        return self._marks().entries(block)

    def cooccurrence(self, chunk: _engine.TableChunk) -> dict[str, Floats]:
        counter = self.part(
            "counter", lambda: _engine.Cooccurrence(self._corpus(), self.table.words)
        )
        return dict(zip(_engine.COOCCURRENCE_NAMES, counter.of(chunk).T, strict=True))

    def composition(self, chunk: _engine.TableChunk) -> dict[str, Floats]:
        index = self._index("composition")
        return {
            "composed": _engine.compositions(chunk, index, may_swap=self.evidence.is_phrase_based)
        }

    def similarity(self, chunk: _engine.TableChunk) -> dict[str, Floats]:
        return {
            "similarities": _engine.similarities(self.part("model", self.evidence.model), chunk)
        }

    def syntax(self, chunk: _engine.TableChunk) -> dict[str, Floats]:
        marks = self._marks().of(chunk, self._index("syntax"))
        return dict(zip(["occurrences", *_engine.MARK_NAMES], marks.T, strict=True))

    def reordering(self, chunk: _engine.TableChunk) -> dict[str, Floats]:
        keys, known = self.keys(chunk), self.evidence.reordering("keys")
        rows = np.minimum(np.searchsorted(known, keys), len(known) - 1)
        scores = np.array(self.evidence.reordering("scores")[rows])
        scores[known[rows] != keys] = _UNKNOWN_ORIENTATION
        return {"orientations": scores}

    def _corpus(self) -> _engine.Corpus:
        assert self.evidence.corpus
        return self.part("corpus", self.evidence.corpus.load)

    def _index(self, name: str) -> _engine.KeyIndex:
        path = self.evidence.folder / name
        return self.part(path, lambda: _engine.KeyIndex(np.memmap(path, np.uint64, "r")))

    def _marks(self) -> _engine.SyntaxMarks:
        def load() -> _engine.SyntaxMarks:
            corpus = self.evidence.corpus
            assert corpus
            source, target = (
                _engine.SideParses(*(corpus.array(f"{side}_{name}") for name in PARSE_ARRAYS))
                for side in SIDES
            )
            limits = self.evidence.limits.to_engine()
            return _engine.SyntaxMarks(
                self._corpus(), limits, source=source, target=target, words=self.table.words
            )

        return self.part("marks", load)


_FAMILY_OF = {
    **dict.fromkeys(_engine.COOCCURRENCE_NAMES, "cooccurrence"),
    **dict.fromkeys(["occurrences", *_engine.MARK_NAMES], "syntax"),
    "composed": "composition",
    "similarities": "similarity",
    "orientations": "reordering",
}


class Columns(dict[str, Floats]):
    """Of one chunk's entries, or some rows of them. native/pruning/ names and defines them."""

    def __init__(
        self, reader: Reader, chunk: Range, rows: NDArray[np.integer] | None = None
    ) -> None:
        self._reader, self.chunk = reader, reader.chunk(chunk, rows)
        facts = self.chunk.describe(reader.evidence.score)[slice(None) if rows is None else rows]
        by_column = np.ascontiguousarray(facts.T)
        super().__init__(zip(_engine.FACT_NAMES, by_column, strict=False))
        self["scores"] = by_column[len(_engine.FACT_NAMES) :].T
        self["direct"] = self["scores"][:, reader.evidence.score]

    def __missing__(self, name: str) -> Floats:
        self.update(getattr(self._reader, _FAMILY_OF[name])(self.chunk))
        return self[name]
