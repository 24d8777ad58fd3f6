"""Appends a bilingual model's two similarities to each entry's scores."""

from functools import partial
from itertools import chain

from moses_ff import _engine
from moses_ff.decoration.table_rewriter import require_convertible
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of, open_output, require_files, require_output
from moses_ff.grammar.pack import pack_text
from moses_ff.grammar.packed import (
    Range,
    is_packed,
    open_pack,
    pack_chunks,
    streaming_needs,
    write_pack,
)
from moses_ff.grammar.text_table import Chunk, map_chunks, read_chunks
from moses_ff.machine.memory import within_budget
from moses_ff.machine.parallel import ordered_map, thread_count
from moses_ff.models.autoencoder.vector_model import open_bilingual
from moses_ff.progress import progress

SIMILARITY_SCORES = 2


def add_similarity(
    table: StrPath, vectors: StrPath, output: StrPath, *, threads: int | None = None
) -> int:
    """Write `table` with two more scores, which any Moses can use. Returns how many it then has."""
    require_files(table, vectors)
    require_output(output, [table, vectors])
    require_convertible(table, output)
    model = open_bilingual(vectors)
    with (
        within_budget(streaming_needs, output),
        progress("Scoring", "entries") as advance,
        open_output(output, thread_count(threads)) as stream,
    ):
        if is_packed(table):
            rules = open_pack(table)

            def piece(chunk: Range) -> _engine.PackPiece:
                found = _engine.pack_with_similarities(model, _engine.TableChunk(rules, *chunk))
                advance(found.rules)
                return found

            pieces = ordered_map(piece, pack_chunks(rules), threads)
            write_pack(stream.write, pieces, lambda: (rules.words, rules.model_id), output)
            return rules.score_count + SIMILARITY_SCORES

        chunks = read_chunks(table, advance)
        first = next(chunks, Chunk(b"", 1, False))
        fields = first.text.split(b"|||", 3)
        if len(fields) < 3:
            raise InputError(f"{name_of(table)} has no rules")
        scored = map_chunks(partial(_scored, model), chain([first], chunks), table, threads)
        if is_packed(output):
            pack_text(scored, table, stream.write, output, threads)
        else:
            stream.writelines(chunk.text for chunk in scored)
        return len(fields[2].partition(b"\n")[0].split()) + SIMILARITY_SCORES


def _scored(model: _engine.VectorModel, chunk: Chunk) -> Chunk:
    return chunk._replace(text=bytes(memoryview(_engine.text_with_similarities(model, *chunk))))
