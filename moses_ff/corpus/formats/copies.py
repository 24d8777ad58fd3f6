"""Scratch copies of files that cannot be read where they are."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from moses_ff.corpus.languages import uncompressed_name
from moses_ff.errors import InputError
from moses_ff.files import StrPath, is_compressed, is_pipe, name_of, read_blocks
from moses_ff.machine.scratch import scratch_folder

# Text packs to about a quarter, and XML to a twentieth.
_MOST_EXPANSION = 200
_ALWAYS_ALLOWED_BYTES = 20_000_000


def rereadable(path: StrPath) -> AbstractContextManager[StrPath]:
    """A copy if it is a pipe, since telling what a file is uses up its start."""
    return _copied(path) if _is_stream(path) else nullcontext(path)


def uncompressed(path: StrPath) -> AbstractContextManager[Path]:
    """For a library that reads no compression."""
    return _copied(path) if is_compressed(path) else nullcontext(Path(path))


def require_plausible_size(packed: StrPath, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(_ALWAYS_ALLOWED_BYTES, _MOST_EXPANSION * Path(packed).stat().st_size):
        raise InputError(
            f"{packed} would unpack to over {_MOST_EXPANSION} times its size;"
            " if you trust it, unpack it or save it as text"
        )


@contextmanager
def called(temporary: str, name: str) -> Iterator[None]:
    """Has messages name the user's file, and not our copy."""
    try:
        yield
    except InputError as error:
        error.args = (str(error).replace(temporary, name),)
        raise


def _is_stream(path: StrPath) -> bool:
    return is_pipe(path) or not Path(path).is_file()


@contextmanager
def _copied(path: StrPath) -> Iterator[Path]:
    with scratch_folder(None) as folder:
        copy = folder / f"copy.{uncompressed_name(path)}"
        with copy.open("wb") as stream:
            for block in read_blocks(path):
                stream.write(block)
                if not _is_stream(path):
                    require_plausible_size(path, stream.tell())
        with called(str(copy), name_of(path)):
            yield copy
