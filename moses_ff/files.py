"""Reading and writing users' files: plain or compressed, named or piped."""

import fcntl
import glob
import io
import lzma
import os
import re
import secrets
import shutil
import stat
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO, Literal

from xopen import xopen

from moses_ff.errors import InputError

StrPath = str | os.PathLike[str]

PIPE = "-"
_ENCODING_HINT = "convert it, or name raw text's encoding with --encoding"
NUL_FAULT = "a NUL character; is this UTF-16, or not text?"
MAX_LINE_LENGTH = 1_000_000
_LONGEST_READ = MAX_LINE_LENGTH + len("\ufeff\r\n")
_MOST_LINKS = 40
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
_UNDECODED = re.compile("[\ud800-\udfff]")

_allows_other_bytes = ContextVar[Callable[[], bool]]("allows_other_bytes", default=lambda: False)


def is_pipe(path: StrPath) -> bool:
    return os.fspath(path) == PIPE


def is_regular_output(path: StrPath) -> bool:
    """False for a pipe or a device, where what is written cannot be taken back."""
    return _descriptor_of(path) is None and (Path(path).is_file() or not Path(path).exists())


def _descriptor_of(output: StrPath) -> int | None:
    """The open file that `-`, /dev/stderr or /dev/fd/3 names, whatever it is redirected to."""
    if is_pipe(output):
        return 1
    path, descriptors = Path(output), os.path.realpath("/dev/fd")
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == descriptors:
            return int(path.name)
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    raise InputError(f"{output}: too many levels of symbolic links")


def require_writable(path: Path) -> None:
    """Renaming over a file ignores its mode, and so does root."""
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise InputError(f"{path} is read-only; make it writable, or write elsewhere")


def copy_permissions(old: Path, new: Path) -> None:
    """So that replacing a file does not change who may read it."""
    status = old.stat()
    for owner in (-1, status.st_uid):  # only root may give a file away
        with suppress(OSError):
            os.chown(new, owner, status.st_gid)
    new.chmod(stat.S_IMODE(status.st_mode) | stat.S_IWUSR)


def is_compressed(path: StrPath) -> bool:
    return Path(path).suffix in _FORMATS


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
    if not is_regular_output(output):
        if not path.exists():  # later, its number could be that of a file that we opened
            raise InputError(f"{output} is not open; redirect it to a file")
        return
    for other in inputs:
        if _is_same_file(path, other):
            raise InputError(f"{output} is also an input; write to another file")
    require_writable(path)


def _is_same_file(path: Path, other: StrPath) -> bool:
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(0) if is_pipe(other) else Path(other).stat())
    return path.resolve() == Path(other).resolve()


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


@contextmanager
def other_bytes_allowed_if(condition: Callable[[], bool]) -> Iterator[None]:
    """Then `read_lines` gives what does not decode as surrogates, which `as_bytes` turns back."""
    token = _allows_other_bytes.set(cache(condition))
    try:
        yield
    finally:
        _allows_other_bytes.reset(token)


def is_decoded(text: str) -> bool:
    """Whether it has no surrogate in place of a byte."""
    return text.isascii() or not _UNDECODED.search(text)


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def as_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def read_lines(path: StrPath, encoding: str = "utf-8") -> Iterator[str]:
    """Yield lines without their ends. LF or CRLF ends a line; CR does in a file with no LF."""
    with open_input(path) as stream:
        try:
            text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="\n")
        except LookupError:
            raise InputError(f"{encoding!r} is not a text encoding; try utf-16 or cp1252") from None
        number = 1
        try:
            for ended_line in _ended_lines(text):
                line = ended_line.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r")
                if len(line) > MAX_LINE_LENGTH:
                    raise error_at(path, number, f"longer than {MAX_LINE_LENGTH:,} characters")
                if not (is_decoded(line) or _allows_other_bytes.get()()):
                    raise UnicodeError
                if "\0" in line:
                    raise error_at(path, number, NUL_FAULT)
                yield line
                number += 1
        except UnicodeError:
            raise error_at(path, number, f"not {encoding.upper()} text; {_ENCODING_HINT}") from None
        except _MixedLineEnds:
            raise error_at(path, number, "ends with LF, but earlier lines end with CR") from None


class _MixedLineEnds(Exception):
    pass


def _ended_lines(text: io.TextIOWrapper) -> Iterator[str]:
    """Lines with their ends. One that is too long comes cut short, but still too long."""
    pieces = iter(partial(text.readline, _LONGEST_READ), "")
    first = next(pieces, "")
    if first.endswith("\n") or "\r" not in first:
        yield from chain(filter(None, [first]), pieces)
        return
    rest = ""
    for piece in chain([first], pieces):
        *lines, rest = (rest + piece).split("\r")
        yield from lines
        if rest.endswith("\n"):
            raise _MixedLineEnds
        if len(rest) >= _LONGEST_READ:
            break
    if rest:
        yield rest


def read_text(path: StrPath) -> str:
    """A whole file, with LF after each line."""
    return "".join(f"{line}\n" for line in read_lines(path))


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
    """A file to write, which becomes `path` when the block succeeds. A pipe is sent its bytes."""
    try:
        with _renamed_to(Path(path)) if is_regular_output(path) else _sent_to(path) as unfinished:
            yield unfinished
    except BrokenPipeError:  # of standard output, not of this file
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _renamed_to(path: Path) -> Iterator[Path]:
    require_writable(path)
    final = path.resolve()
    for old in final.parent.glob(f".{glob.escape(final.name)}.{'[0-9a-f]' * 8}.partial"):
        if is_abandoned(old):
            old.unlink(missing_ok=True)
    unfinished = final.with_name(f".{final.name}.{secrets.token_hex(4)}.partial")
    try:
        with claim(unfinished):
            if final.exists():
                copy_permissions(final, unfinished)
            yield unfinished
            unfinished.replace(final)
    finally:
        unfinished.unlink(missing_ok=True)


@contextmanager
def _sent_to(path: StrPath) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="moses-ff-") as folder:
        yield Path(folder, "output")
        with Path(folder, "output").open("rb") as whole, _open_device(path) as device:
            shutil.copyfileobj(whole, device)


@contextmanager
def _open_device(path: StrPath) -> Iterator[BinaryIO]:
    descriptor = _descriptor_of(path)
    if descriptor == 1:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif descriptor is None:
        with Path(path).open("wb") as device:
            yield device
    else:  # opening it by name would empty the file that it is redirected to
        with os.fdopen(descriptor, "wb", closefd=False) as device:
            yield device


@contextmanager
def open_output(path: StrPath, threads: int = 1) -> Iterator[BinaryIO]:
    """Open a file for writing bytes, compressed as its name says. It appears only when whole."""
    compression = _FORMATS.get(Path(path).suffix)
    if compression or is_regular_output(path):
        workers = threads if compression == "gz" and threads > 1 else 0
        with (
            atomic_path(path) as unfinished,
            xopen(unfinished, "wb", threads=workers, format=compression) as stream,
        ):
            yield stream
    else:
        with _open_device(path) as device:
            yield device


def write_lines(path: StrPath, lines: Iterable[str]) -> None:
    with open_output(path) as stream:
        for line in lines:
            stream.write(as_bytes(f"{line}\n"))
