"""Text rule tables, read in chunks of whole lines that threads can work on."""

import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from moses_ff.errors import InputError
from moses_ff.files import (
    MAX_LINE_LENGTH,
    NUL_FAULT,
    StrPath,
    as_text,
    error_at,
    is_decoded,
    name_of,
    open_input,
    other_bytes_allowed_if,
)
from moses_ff.grammar.hiero_format import HIERO_LABEL, in_moses_format
from moses_ff.grammar.packed import is_packed, open_pack
from moses_ff.machine.parallel import ordered_map

Result = TypeVar("Result")

_CHUNK_SIZE = 1 << 20


class Chunk(NamedTuple):
    text: bytes
    first_line: int
    is_phrase_based: bool  # as the table's first rule is


def read_chunks(path: StrPath, advance: Callable[[int], object]) -> Iterator[Chunk]:
    """Yield the table's text, calling `advance` with the number of lines in each chunk.

    A table in Hiero's format comes in that of Moses.
    """
    first_line, first_side = 1, b""
    with open_input(path) as stream:
        while text := stream.read(_CHUNK_SIZE):
            rest_of_line = stream.readline(MAX_LINE_LENGTH)
            text += rest_of_line
            lines = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
            if len(rest_of_line) == MAX_LINE_LENGTH:
                raise error_at(path, first_line + lines, f"longer than {MAX_LINE_LENGTH:,} bytes")
            first_side = first_side or text.removeprefix(BOM_UTF8).partition(b"|||")[0].strip()
            if first_side == HIERO_LABEL:
                text = in_moses_format(text, path, first_line)
            yield Chunk(text, first_line, bool(first_side) and not first_side.endswith(b"]"))
            first_line += lines
            advance(lines)


def first_chunk(path: StrPath) -> Chunk:
    return next(read_chunks(path, lambda _: None), Chunk(b"", 1, False))


def estimated_rules(path: StrPath) -> float:
    """From the file's size and its first lines; 0 for a pipe."""
    if not Path(path).is_file():
        return 0
    if is_packed(path):
        return open_pack(path).rule_count
    text = first_chunk(path).text
    with Path(path).open("rb") as file:
        is_plain = file.read(16) == text[:16]
    size = len(text) if is_plain else len(zlib.compress(text, 1))
    return Path(path).stat().st_size * text.count(b"\n") / max(size, 1)


def is_phrase_based(path: StrPath) -> bool:
    if not is_packed(path):
        return first_chunk(path).is_phrase_based
    return not open_pack(path).has_gaps


def is_utf8(path: StrPath) -> bool:
    if is_packed(path):
        return open_pack(path).is_utf8
    chunks = read_chunks(path, lambda _: None)
    return all(is_decoded(as_text(each.text)) for each in chunks)


def text_in_encoding_of(*tables: StrPath) -> AbstractContextManager[None]:
    """As in Moses, a table's words are just bytes. Only if they are UTF-8 must text be so too."""
    return other_bytes_allowed_if(lambda: any(Path(t).is_file() and not is_utf8(t) for t in tables))


def read_checked(function: Callable[[Chunk], Result], path: StrPath, chunk: Chunk) -> Result:
    """Apply a native reader, whose errors begin with a line number, to a chunk of `path`."""
    if b"\r" in chunk.text and (stray := re.search(rb"\r[^\r\n]", chunk.text)):
        line = chunk.first_line + chunk.text.count(b"\n", 0, stray.start())
        raise error_at(path, line, "a carriage return inside the line; save it with LF or CRLF")
    if (nul := chunk.text.find(b"\0")) >= 0:
        raise error_at(path, chunk.first_line + chunk.text.count(b"\n", 0, nul), NUL_FAULT)
    try:
        return function(chunk)
    except InputError as error:
        raise InputError(f"{name_of(path)}, {error}") from None


def map_chunks(
    function: Callable[[Chunk], Result], chunks: Iterable[Chunk], path: StrPath, threads: int | None
) -> Iterator[Result]:
    return ordered_map(partial(read_checked, function, path), chunks, threads)
