"""Text rule tables, read in chunks of whole lines that threads can work on."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from moses_ff.errors import InputError
from moses_ff.files import MAX_LINE_LENGTH, StrPath, error_at, name_of, open_input
from moses_ff.grammar.packed import is_packed, open_pack
from moses_ff.machine.parallel import ordered_map

Result = TypeVar("Result")

_CHUNK_SIZE = 1 << 20


class Chunk(NamedTuple):
    text: bytes
    first_line: int


def read_chunks(path: StrPath, advance: Callable[[int], object]) -> Iterator[Chunk]:
    """Yield the table's text, calling `advance` with the number of lines in each chunk."""
    first_line = 1
    with open_input(path) as stream:
        while text := stream.read(_CHUNK_SIZE):
            rest_of_line = stream.readline(MAX_LINE_LENGTH)
            text += rest_of_line
            lines = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
            if len(rest_of_line) == MAX_LINE_LENGTH:
                raise error_at(path, first_line + lines, f"longer than {MAX_LINE_LENGTH:,} bytes")
            yield Chunk(text, first_line)
            first_line += lines
            advance(lines)


def first_text(path: StrPath) -> bytes:
    return next((chunk.text for chunk in read_chunks(path, lambda _: None)), b"")


def estimated_rules(path: StrPath) -> float:
    """From the file's size and its first lines; 0 for a pipe."""
    if not Path(path).is_file():
        return 0
    if is_packed(path):
        return open_pack(path).rule_count
    text = first_text(path)
    with Path(path).open("rb") as file:
        is_plain = file.read(16) == text[:16]
    size = len(text) if is_plain else len(zlib.compress(text, 1))
    return Path(path).stat().st_size * text.count(b"\n") / max(size, 1)


def is_phrase_based(path: StrPath) -> bool:
    return not is_packed(path) and lacks_labels(first_text(path))


def lacks_labels(text: bytes) -> bool:
    """Whether the first rule's source side lacks the label that ends a hierarchical one."""
    return not text.partition(b"|||")[0].rstrip().endswith(b"]")


def read_checked(function: Callable[[Chunk], Result], path: StrPath, chunk: Chunk) -> Result:
    """Apply a native reader, whose errors begin with a line number, to a chunk of `path`."""
    if b"\r" in chunk.text and (stray := re.search(rb"\r[^\r\n]", chunk.text)):
        line = chunk.first_line + chunk.text.count(b"\n", 0, stray.start())
        raise error_at(path, line, "a carriage return inside the line; save it with LF or CRLF")
    try:
        if not chunk.text.isascii():
            chunk.text.decode()
        return function(chunk)
    except UnicodeDecodeError as error:
        line = chunk.first_line + chunk.text.count(b"\n", 0, error.start)
        raise error_at(path, line, "not UTF-8 text") from None
    except InputError as error:
        raise InputError(f"{name_of(path)}, {error}") from None


def map_chunks(
    function: Callable[[Chunk], Result], chunks: Iterable[Chunk], path: StrPath, threads: int | None
) -> Iterator[Result]:
    return ordered_map(partial(read_checked, function, path), chunks, threads)
