"""From a text table to a packed one, in a file or in memory."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from moses_ff import _engine
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of, open_output, require_files, require_output
from moses_ff.grammar.packed import (
    Write,
    bytes_a_rule,
    is_packed,
    open_pack,
    streaming_needs,
    write_pack,
)
from moses_ff.grammar.text_table import (
    Chunk,
    estimated_rules,
    first_chunk,
    map_chunks,
    read_checked,
    read_chunks,
)
from moses_ff.machine.memory import MB, has_budget, within_budget
from moses_ff.machine.parallel import ordered_map
from moses_ff.machine.scratch import require_disk, scratch_folder
from moses_ff.progress import progress

ANY_NUMBER = -1

_SMALL_FILE = MB


def pack(table: StrPath, output: StrPath, *, threads: int | None = None) -> None:
    """Write a text table, decorated or not, in the packed form."""
    require_files(table)
    require_output(output, [table])
    if is_packed(table):
        raise InputError(f"{table} is packed already")
    if not is_packed(output):
        raise InputError(f"{output}: the name of a packed table must end in .pack")
    require_disk((output, estimated_rules(table) * bytes_a_rule(output) / 2))
    with within_budget(streaming_needs, output):
        write_packed(table, output, threads)


def write_packed(
    table: StrPath, output: StrPath, threads: int | None, scores: int = ANY_NUMBER
) -> None:
    with progress("Packing", "rules") as advance, open_output(output) as stream:
        chunks = read_chunks(table, advance)
        if (
            not pack_text(chunks, table, stream.write, output, threads, scores)
            and scores == ANY_NUMBER
        ):
            raise InputError(f"{name_of(table)} has no rules")


def check_table(path: StrPath, scores: int) -> None:
    """Look at the start of a table, so that a wrong one is refused before anything loads."""
    if is_packed(path):
        open_pack(path).require_score_count(scores)
    elif Path(path).is_file():
        first = first_chunk(path)
        read_checked(partial(_parsed, scores=scores), path, first)
        if first.is_phrase_based:
            raise InputError(
                f"{path}: its sides end with no label such as [X], and our decoder cannot run a"
                " phrase-based table"
            )


def load_table(path: StrPath, scores: int, threads: int | None = None) -> _engine.PackedTable:
    """Open a packed table, or pack a text table: in memory, unless there is a budget for that.

    Each rule must have `scores` scores.
    """
    if is_packed(path):
        table = open_pack(path)
        if scores != ANY_NUMBER:
            table.require_score_count(scores)
        return table
    if has_budget() and not (Path(path).is_file() and Path(path).stat().st_size < _SMALL_FILE):
        with scratch_folder(None) as folder:
            write_packed(path, folder / "table.pack", threads, scores)
            return open_pack(folder / "table.pack")  # which can be read after it has lost its name
    contents = _engine.Buffer()
    with progress(f"Loading {os.fspath(path)}", "rules") as advance:
        pack_text(read_chunks(path, advance), path, contents.write, None, threads, scores)
    return _engine.PackedTable(os.fsencode(path), contents)


def pack_text(
    chunks: Iterable[Chunk],
    path: StrPath,
    write: Write,
    output: StrPath | None,
    threads: int | None,
    scores: int = ANY_NUMBER,
    model_id: str = "",
) -> int:
    """Pack the chunks of the table at `path`. `model_id` is for a model whose rules name none.

    Returns the number of rules.
    """
    words = _engine.Vocabulary()
    model_ids: set[str] = set()

    def parse(some: Iterable[Chunk], scores: int) -> Iterator[_engine.ParsedChunk]:
        return map_chunks(partial(_parsed, scores=scores), some, path, threads)

    def adopted(parsed: _engine.ParsedChunk) -> _engine.ParsedChunk:
        parsed.adopt(words)
        model_ids.update(filter(None, [parsed.model_id]))
        if len(model_ids) > 1:
            raise InputError(f"{name_of(path)} has vectors of two models; decorate it again")
        return parsed

    chunks = iter(chunks)
    parsed: list[_engine.ParsedChunk] = []
    while scores == ANY_NUMBER and (chunk := next(chunks, None)):  # the first rule decides
        parsed += parse([chunk], scores)
        if parsed[-1].local_piece.rules:
            scores = parsed[-1].local_piece.scores
    in_order = map(adopted, chain(parsed, parse(chunks, scores)))
    pieces = ordered_map(_engine.ParsedChunk.encode, in_order, threads)
    return write_pack(write, pieces, lambda: (words, "".join(model_ids) or model_id), output)


def _parsed(chunk: Chunk, *, scores: int) -> _engine.ParsedChunk:
    return _engine.ParsedChunk(*chunk, scores=scores)
