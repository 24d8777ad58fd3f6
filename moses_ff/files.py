"""Reading and writing users' files: plain or compressed, named or piped."""

import fcntl
import glob
import io
import lzma
import os
import secrets
import shutil
import stat
import sys
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal

from xopen import xopen

from moses_ff.errors import InputError

StrPath = str | os.PathLike[str]

PIPE = "-"
MAX_LINE_LENGTH = 1_000_000
_SECONDS_TO_LOCK = 1  # between making a file and locking it
_FORMATS: dict[str, Literal["gz", "bz2", "xz", "zst"]] = {
    ".gz": "gz",
    ".bz2": "bz2",
    ".xz": "xz",
    ".zst": "zst",
}
# What isal and zstd raise on damaged data has no common base class with these.
_READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError)
_READ_ERROR_NAMES = ("IsalError", "ZstdError", "error")


def is_pipe(path: StrPath) -> bool:
    return os.fspath(path) == PIPE


def is_regular_output(path: StrPath) -> bool:
    """False for a pipe or a device, where what is written cannot be taken back."""
    return not is_pipe(path) and (Path(path).is_file() or not Path(path).exists())


def name_of(path: StrPath) -> str:
    return "standard input" if is_pipe(path) else os.fspath(path)


def error_at(path: StrPath, line_number: int, cause: object) -> InputError:
    return InputError(f"{name_of(path)}, line {line_number}: {cause}")


def require_files(*paths: StrPath) -> None:
    """Fail before the work starts, not when it reaches the missing file."""
    if sum(map(is_pipe, paths)) > 1:
        raise InputError("only one of the inputs can be standard input")
    for path in paths:
        try:
            if not is_pipe(path) and stat.S_ISDIR(Path(path).stat().st_mode):
                raise InputError(f"{path} is a folder; a file is needed")
        except FileNotFoundError:
            raise InputError(f"{path}: no such file") from None
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None


def require_output(output: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Fail before the work starts if `output` cannot be written or is one of `inputs`."""
    if is_pipe(output):
        return
    path = Path(output)
    if path.is_dir():
        raise InputError(f"{output} is a folder; name a file to write")
    if not path.parent.is_dir():
        raise InputError(f"{output}: the folder {path.parent} does not exist")
    for other in map(Path, inputs if is_regular_output(output) else ()):
        same_file = path.exists() and other.exists() and path.samefile(other)
        if same_file or path.resolve() == other.resolve():
            raise InputError(f"{output} is also an input; write to another file")


@contextmanager
def open_input(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file for reading bytes, decompressing it."""
    try:
        with xopen(os.fspath(path), "rb", threads=0) as stream:
            yield stream
    except Exception as error:
        if isinstance(error, _READ_ERRORS) or type(error).__name__ in _READ_ERROR_NAMES:
            cause = getattr(error, "strerror", None) or f"damaged compressed file ({error})"
            raise InputError(f"{name_of(path)}: {cause}") from error
        raise


def read_lines(path: StrPath, encoding: str = "utf-8") -> Iterator[str]:
    """Yield lines without their ends. Only LF or CRLF ends a line, in every step."""
    with open_input(path) as stream:
        try:
            text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="\n")
        except LookupError:
            raise InputError(f"{encoding!r} is not a text encoding; try utf-16 or cp1252") from None
        number = 1
        try:
            while line := text.readline(MAX_LINE_LENGTH + 1):
                if len(line) > MAX_LINE_LENGTH:
                    raise error_at(path, number, f"longer than {MAX_LINE_LENGTH:,} characters")
                if b"\0" in line.encode():  # encoding fails on the bytes that did not decode
                    raise error_at(path, number, "a NUL character; is this UTF-16, or not text?")
                yield line.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r")
                number += 1
        except UnicodeError:
            raise error_at(path, number, f"not {encoding.upper()} text") from None


def read_text(path: StrPath) -> str:
    """A whole file, with LF after each line."""
    return "".join(f"{line}\n" for line in read_lines(path))


@contextmanager
def decompressed(path: StrPath) -> Iterator[Path]:
    """A plain file with the contents of `path`, for a library that reads no compression."""
    if Path(path).suffix not in _FORMATS:
        yield Path(path)
        return
    with tempfile.NamedTemporaryFile(prefix="moses-ff-") as copy:
        for block in read_blocks(path):
            copy.write(block)
        copy.flush()
        yield Path(copy.name)


def read_blocks(path: StrPath, size: int = 1 << 20) -> Iterator[bytes]:
    with open_input(path) as stream:
        while block := stream.read(size):
            yield block


@contextmanager
def claim(path: Path) -> Iterator[None]:
    """Make a file, and lock it for this block. The lock goes with us if we are killed."""
    with path.open("xb") as file:
        with suppress(OSError):  # some file systems have no locks
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def is_abandoned(path: Path) -> bool:
    """Whether the file was claimed by a process that has died."""
    with suppress(OSError), path.open("r+b") as file:
        if time.time() - path.stat().st_mtime > _SECONDS_TO_LOCK:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """A temporary name beside `path`, renamed to it when the block succeeds."""
    final = Path(path).resolve()
    partial = final.with_name(f".{final.name}.{secrets.token_hex(4)}.partial")
    try:
        for old in final.parent.glob(f".{glob.escape(final.name)}.{'[0-9a-f]' * 8}.partial"):
            if is_abandoned(old):
                old.unlink(missing_ok=True)
        with claim(partial):
            yield partial
            if final.exists():
                shutil.copymode(final, partial)
            partial.replace(final)
    except BrokenPipeError:  # of standard output, not of this file
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def open_output(path: StrPath, threads: int = 1) -> Iterator[BinaryIO]:
    """Open a file for writing bytes, compressed as its name says. It appears only when whole."""
    if is_pipe(path):
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif not is_regular_output(path):
        with Path(path).open("wb") as device:
            yield device
    else:
        compression = _FORMATS.get(Path(path).suffix)
        workers = threads if compression == "gz" and threads > 1 else 0
        with (
            atomic_path(path) as partial,
            xopen(partial, "wb", threads=workers, format=compression) as stream,
        ):
            yield stream


def write_lines(path: StrPath, lines: Iterable[str]) -> None:
    with open_output(path) as stream:
        for line in lines:
            stream.write(f"{line}\n".encode())
