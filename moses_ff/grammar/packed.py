"""Packed tables: memory-mapped, so that they need no loading or filtering."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from moses_ff import _engine
from moses_ff.files import StrPath

Write = Callable[[memoryview], object]

_CHUNK_SIZE = 1 << 19


def is_packed(path: StrPath) -> bool:
    return Path(path).suffix == ".pack"


def open_pack(path: StrPath) -> _engine.PackedTable:
    return _engine.PackedTable(os.fsencode(path))


def write_pack(
    write: Write,
    pieces: Iterable[_engine.PackPiece],
    words_and_model: Callable[[], tuple[_engine.Vocabulary, str]],
) -> int:
    """Write a whole table, and return its number of rules.

    Its vocabulary and model id are asked for after the last piece.
    """
    rules = 0
    writer = _engine.PackWriter()
    write(memoryview(writer.header()))
    for piece in pieces:
        writer.place(piece)
        rules += piece.rules
        if piece.rules:
            write(memoryview(piece.data))
    write(memoryview(writer.finish(*words_and_model())))
    return rules


def pack_chunks(table: _engine.PackedTable) -> Iterator[tuple[int, int]]:
    """Ranges of bytes that together hold all the rules."""
    begin = table.groups_begin
    while begin < table.groups_end:
        end = table.first_group_from(begin, begin + _CHUNK_SIZE)
        yield begin, end
        begin = end
