"""Writes the entries that pruning leaves, as they stood."""

from collections.abc import Iterable, Iterator
from itertools import chain, compress
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.files import StrPath
from moses_ff.grammar.packed import write_pack
from moses_ff.grammar.text_table import read_chunks
from moses_ff.machine.parallel import ordered_map
from moses_ff.progress import progress
from moses_ff.pruning.columns import Evidence, Reader
from moses_ff.pruning.examples import is_among

Masks = Iterable[NDArray[np.bool_]]

_BYTE_ORDER_MARK = "\ufeff".encode()


def write_packed(
    evidence: Evidence, masks: Masks, stream: BinaryIO, output: StrPath, threads: int | None
) -> None:
    reader = Reader(evidence)
    pieces = ordered_map(_engine.TableChunk.piece, _kept(reader, masks), threads)
    write_pack(stream.write, pieces, lambda: (reader.table.words, reader.table.model_id), output)


def write_text(table: StrPath, masks: Masks, stream: BinaryIO) -> None:
    """Together, the masks have a value for each line with a rule."""
    keeps = chain.from_iterable(mask.tobytes() for mask in masks)
    with progress("Pruning", "entries") as advance:
        for chunk in read_chunks(table, advance):
            lines = [line for line in chunk.text.split(b"\n") if b"|" in line]
            kept = compress(lines, keeps)
            stream.writelines(
                line.removeprefix(_BYTE_ORDER_MARK).removesuffix(b"\r") + b"\n" for line in kept
            )


def reordering_mask(evidence: Evidence, masks: Masks) -> NDArray[np.bool_]:
    """The lines of the reordering table whose phrase pairs stay, in whatever order it is."""
    reader = Reader(evidence)
    kept = np.sort(np.concatenate(list(map(reader.keys, _kept(reader, masks)))))
    mask = np.zeros(len(rows := evidence.reordering("rows")), bool)
    mask[rows] = is_among(evidence.reordering("keys"), kept)
    return mask


def _kept(reader: Reader, masks: Masks) -> Iterator[_engine.TableChunk]:
    for chunk, mask in zip(reader.evidence.chunks(), masks, strict=True):
        yield reader.chunk(chunk, np.flatnonzero(mask))
