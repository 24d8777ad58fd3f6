"""KenLM's reader and converter, with its errors put in our terms."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from moses_ff import _engine
from moses_ff.errors import InputError
from moses_ff.files import StrPath, is_compressed, read_blocks
from moses_ff.machine.parallel import interruptibly
from moses_ff.machine.scratch import scratch_folder

Result = TypeVar("Result")

_BINARY_MAGIC = b"mmap lm "
_POSITION = re.compile(r"\s*Byte: (\d+)\s*$")
_LONGEST_CAUSE = 300


def load_model(
    path: StrPath, *, lazily: bool = False, counts_unknown: bool = False
) -> _engine.Feature:
    return _reading(
        path, lambda plain: _engine.language_model(os.fsencode(plain), lazily, counts_unknown)
    )


def write_binary(path: StrPath, output: Path) -> None:
    """Convert an ARPA model to the probing format, or check and copy one that is binary."""

    def convert(plain: Path) -> None:
        if next(read_blocks(plain), b"").startswith(_BINARY_MAGIC):
            _engine.language_model(os.fsencode(plain), lazily=True, counts_unknown=False)
            shutil.copyfile(plain, output)
        else:
            _engine.build_binary_lm(os.fsencode(plain), os.fsencode(output))

    _reading(path, convert)


def _reading(path: StrPath, read: Callable[[Path], Result]) -> Result:
    with _decompressed(path) as plain:
        try:
            return interruptibly(lambda: read(plain))
        except InputError as error:
            cause, place = str(error), ""
            if position := _POSITION.search(cause):
                cause = cause[: position.start()]
                place = f", line {_line_at(plain, int(position[1]))}"
            cause = " ".join(cause[:_LONGEST_CAUSE].split())
            raise InputError(f"KenLM cannot read {path}{place}: {cause}") from None


@contextmanager
def _decompressed(path: StrPath) -> Iterator[Path]:
    """KenLM is built without compression."""
    if not is_compressed(path):
        yield Path(path)
        return
    with scratch_folder(None) as folder:
        with (folder / "model").open("wb") as copy:
            copy.writelines(read_blocks(path))
        yield folder / "model"


def _line_at(path: Path, bytes_read: int) -> int:
    """The line of the last byte read."""
    line, left = 1, bytes_read - 1
    for block in read_blocks(path):
        if left <= 0:
            break
        line += block.count(b"\n", 0, left)
        left -= len(block)
    return line
