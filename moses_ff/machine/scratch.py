"""Scratch folders, and the compressed files in which tasks hand work to later ones."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import zstandard

from moses_ff.errors import InputError
from moses_ff.files import StrPath, claim, is_abandoned, is_regular_output
from moses_ff.machine.child_process import if_we_are_killed
from moses_ff.machine.memory import in_words
from moses_ff.machine.settings import current

_PREFIX = ".moses-ff-scratch-"
_LOCK = "lock"


@contextmanager
def scratch_folder(output: StrPath | None) -> Iterator[Path]:
    """A folder for this block alone. By default beside the output, as /tmp is often memory."""
    parent = current.get().temp_dir
    if parent is None:
        beside = output is not None and is_regular_output(output)
        parent = Path(output or "").resolve().parent if beside else Path(tempfile.gettempdir())
    for old in parent.glob(f"{_PREFIX}*"):  # left by a power cut, or a batch job's end
        if is_abandoned(old / _LOCK):
            shutil.rmtree(old, ignore_errors=True)
    with _writing(parent):
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with claim(folder / _LOCK), if_we_are_killed("rm", "-rf", folder.absolute()):
            yield folder
    finally:
        # Tasks may still be running. Once the folder has moved, they can add nothing to it.
        shutil.rmtree(folder.rename(f"{folder}-old"), ignore_errors=True)


def require_disk(*needs: tuple[StrPath, float]) -> None:
    """Refuse unless these folders and outputs have room for so many bytes, all at once."""
    by_device: dict[int, float] = {}
    for place, size in needs:
        if not Path(place).is_dir() and not is_regular_output(place):
            continue
        folder = Path(place) if Path(place).is_dir() else Path(place).resolve().parent
        device = folder.stat().st_dev
        by_device[device] = by_device.get(device, 0) + size
        if by_device[device] > (free := shutil.disk_usage(folder).free):
            shown = folder.parent if folder.name.startswith(_PREFIX) else folder
            raise InputError(
                f"this needs about {in_words(by_device[device])} of disk in {shown}, which has"
                f" {in_words(free)} free; make room, or name another --temp-dir or output"
            )


@contextmanager
def scratch_file(path: Path) -> Iterator[Path]:
    """A name to write to, so that a task which is run twice or killed leaves no part of a file."""
    partial = path.with_name(f"{secrets.token_hex(4)}-{path.name}")
    with _writing(path.parent.parent):
        yield partial
        partial.replace(path)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write scratch files in {folder}: {error.strerror or error}; see --temp-dir"
        ) from error


@dataclass(frozen=True)
class Spill:
    """Numbered files, each of numbered parts. A task writes one file, or reads one part of all."""

    folder: Path
    name: str

    def write(self, number: int, parts: Sequence[Any]) -> None:
        """The parts are buffers."""
        compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
        frames = [compress(part) for part in parts]
        offsets = np.cumsum([8 * (len(frames) + 1), *map(len, frames)], dtype=np.int64)
        with scratch_file(self._path(number)) as partial, partial.open("wb") as file:
            file.writelines([offsets.tobytes(), *frames])

    def read(self, number: int, part: int = 0) -> bytes:
        return self.gather([number], part)[0]

    def gather(self, numbers: Sequence[int], part: int) -> list[bytes]:
        decompress = zstandard.ZstdDecompressor().decompress
        parts = []
        for path in map(self._path, numbers):
            try:
                with path.open("rb", buffering=0) as file:
                    file.seek(8 * part)
                    begin, end = memoryview(file.read(16)).cast("q")
                    file.seek(begin)
                    parts.append(decompress(file.read(end - begin)))
            except (zstandard.ZstdError, ValueError, TypeError):
                raise InputError(f"the scratch file {path} is damaged; run again") from None
        return parts

    def remove(self) -> None:
        for path in self.folder.glob(f"{self.name}.*"):
            path.unlink()

    def _path(self, number: int) -> Path:
        return self.folder / f"{self.name}.{number}"
