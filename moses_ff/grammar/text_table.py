"""Text rule tables, read in chunks of whole lines that threads can work on."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from moses_ff.errors import InputError
from moses_ff.files import MAX_LINE_LENGTH, StrPath, error_at, name_of, open_input
from moses_ff.parallel import ordered_map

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


def map_chunks(
    function: Callable[[Chunk], Result], chunks: Iterable[Chunk], path: StrPath, threads: int | None
) -> Iterator[Result]:
    """Apply a native reader, whose errors begin with a line number, to the chunks of `path`."""

    def checked(chunk: Chunk) -> Result:
        try:
            chunk.text.decode()
            return function(chunk)
        except UnicodeDecodeError as error:
            line = chunk.first_line + chunk.text.count(b"\n", 0, error.start)
            raise error_at(path, line, "not UTF-8 text") from None
        except InputError as error:
            raise InputError(f"{name_of(path)}, {error}") from None

    return ordered_map(checked, chunks, threads)
