"""Packed tables: read in place, so that they need no loading or filtering."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

from moses_ff import _engine
from moses_ff.files import StrPath
from moses_ff.machine.memory import MB, Needs, memory_left
from moses_ff.machine.parallel import ordered_map
from moses_ff.machine.scratch import Spill, scratch_folder

Write = Callable[[memoryview], object]

Range = tuple[int, int]  # of a table's bytes

STREAMING_BYTES = 24 * MB  # for a thread to pass a table through, a chunk at a time

_COMPRESSOR_BYTES = {".xz": 95 * MB, ".bz2": 8 * MB, ".zst": 8 * MB}
_BYTES_A_RULE = {".pack": 35, ".gz": 30, ".bz2": 20, ".xz": 20, ".zst": 25}
_BYTES_A_LINE = 150
_SMALL_INDEX = 1 << 22


def is_packed(path: StrPath) -> bool:
    return Path(path).suffix == ".pack"


def open_pack(path: StrPath) -> _engine.PackedTable:
    return _engine.PackedTable(os.fsencode(path))


def bytes_a_rule(path: StrPath) -> int:
    """Roughly, and rather too few, in an undecorated table of this name."""
    return _BYTES_A_RULE.get(Path(path).suffix, _BYTES_A_LINE)


def compressor_bytes(output: StrPath) -> int:
    return _COMPRESSOR_BYTES.get(Path(output).suffix, 0)


def streaming_needs(output: StrPath, held: float = 0) -> Needs:
    """Of a job that rewrites a table as it reads it."""
    return {"rewriting a table": held + STREAMING_BYTES + compressor_bytes(output)}


def write_pack(
    write: Write,
    pieces: Iterable[_engine.PackPiece],
    words_and_model: Callable[[], tuple[_engine.Vocabulary, str]],
    output: StrPath | None,
) -> int:
    """Write a whole table, and return its number of rules.

    Its vocabulary and model id are asked for after the last piece. A large index is spilled, unless
    the table has no `output` file.
    """
    rules = spills = 0
    budget = 0.0
    writer = _engine.PackWriter()
    write(memoryview(writer.header()))
    with ExitStack() as stack:
        for piece in pieces:
            # Asked only now, when whatever makes the pieces has loaded.
            budget = budget or max(_SMALL_INDEX, memory_left() / 8)
            writer.place(piece)
            rules += piece.rules
            if piece.rules:
                write(memoryview(piece.data))
            if output and writer.held_bytes > budget:
                if not spills:
                    spill = Spill(stack.enter_context(scratch_folder(output)), "index")
                spill.write(spills, writer.take_entries())
                spills += 1

        def slots(part: int) -> _engine.Slots:
            return writer.slots(part, b"".join(spill.gather(range(spills), part) if spills else []))

        def all_slots() -> Iterable[_engine.Slots]:
            parts = range(writer.PARTS)
            is_small = not spills and writer.held_bytes < _SMALL_INDEX
            return map(slots, parts) if is_small else ordered_map(slots, parts, 2)

        write(memoryview(writer.start_index(sum(map(len, all_slots())))))
        for part in all_slots():
            write(memoryview(writer.index(part)))
    write(memoryview(writer.finish(*words_and_model())))
    return rules


def pack_chunks(table: _engine.PackedTable, size: int = 2) -> list[Range]:
    """Together they hold all the rules. `size` is in quarters of a megabyte."""
    *marks, end = table.marks
    return list(pairwise([*marks[::size], end]))
