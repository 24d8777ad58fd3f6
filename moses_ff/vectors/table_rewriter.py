"""Streams a table, text or packed, through the native code that sets or strips its vectors."""

from collections.abc import Callable, Iterator

from moses_ff import _engine
from moses_ff.errors import InputError
from moses_ff.files import StrPath, open_output
from moses_ff.grammar.pack import pack_text
from moses_ff.grammar.packed import is_packed, open_pack, pack_chunks, write_pack
from moses_ff.grammar.text_table import Chunk, map_chunks, read_chunks
from moses_ff.parallel import ordered_map, thread_count
from moses_ff.progress import progress

# Is given each chunk's survey, then None before the output gets its name. It may raise.
Inspect = Callable[[_engine.Survey | None], object]


def require_convertible(table: StrPath, output: StrPath) -> None:
    if is_packed(table) and not is_packed(output):
        raise InputError(f"{table} is packed, so the output's name must end in .pack too")


def rewrite_table(
    table: StrPath,
    output: StrPath,
    decoration: _engine.Decoration | None,
    inspect: Inspect,
    threads: int | None,
) -> None:
    """With no decoration, this strips."""
    model_id = decoration.model_id if decoration else ""
    with open_output(output, thread_count(threads)) as stream:
        if is_packed(table):
            rules = open_pack(table)
            pieces = _packed_pieces(rules, decoration, inspect, threads)
            write_pack(stream.write, pieces, lambda: (rules.words, model_id))
        elif is_packed(output):
            texts = _texts(table, decoration, inspect, threads)
            chunks = (Chunk(bytes(memoryview(text)), line) for text, line in texts)
            pack_text(chunks, table, stream.write, threads, model_id=model_id)
        else:
            for text, _ in _texts(table, decoration, inspect, threads):
                stream.write(memoryview(text))
        inspect(None)


def survey_table(
    table: StrPath, decoration: _engine.Decoration, threads: int | None
) -> list[_engine.Survey]:
    """What `rewrite_table` would see, without writing anything."""
    surveys: list[_engine.Survey] = []
    if is_packed(table):
        results: Iterator[object] = _packed_pieces(
            open_pack(table), decoration, surveys.append, threads
        )
    else:
        results = _texts(table, decoration, surveys.append, threads)
    for _ in results:
        pass
    return surveys


def _texts(
    table: StrPath,
    decoration: _engine.Decoration | None,
    inspect: Callable[[_engine.Survey], object],
    threads: int | None,
) -> Iterator[tuple[_engine.Buffer, int]]:
    def rewrite(chunk: Chunk) -> tuple[_engine.Buffer, _engine.Survey, int]:
        return *_engine.decorate_text(decoration, *chunk), chunk.first_line

    with progress("Decorating" if decoration else "Stripping", "rules") as advance:
        for text, survey, line in map_chunks(rewrite, read_chunks(table, advance), table, threads):
            inspect(survey)
            yield text, line


def _packed_pieces(
    rules: _engine.PackedTable,
    decoration: _engine.Decoration | None,
    inspect: Callable[[_engine.Survey], object],
    threads: int | None,
) -> Iterator[_engine.PackPiece]:
    decorator = _engine.PackDecorator(decoration, rules)
    results = ordered_map(lambda chunk: decorator.decorate(*chunk), pack_chunks(rules), threads)
    with progress(
        "Decorating" if decoration else "Stripping", "rules", rules.rule_count
    ) as advance:
        for piece, survey in results:
            inspect(survey)
            advance(piece.rules)
            yield piece
