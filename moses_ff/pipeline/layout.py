"""The folder of a trained system."""

import fcntl
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from moses_ff.decoding.ini import Ini
from moses_ff.errors import InputError
from moses_ff.files import read_blocks, write_lines

INI = "moses.ini"
DESCRIPTION = "system.json"
TABLE = "rule-table.pack"
GLUE = "glue-grammar"
VECTORS = "vectors.model"
SOURCE_TEXT = "corpus/source"
TARGET_TEXT = "corpus/target"
ALIGNMENT = "corpus/alignment"
DEV_SOURCE = "corpus/dev.source"
DEV_TARGET = "corpus/dev.target"
WORK = "work"

_FORMAT_VERSION = 1
_LOCK = ".moses-ff.lock"
_LINKED_SUFFIXES = (".pack", ".bin", ".model")  # large, and nobody edits them in place


@contextmanager
def claimed(folder: Path, purpose: str) -> Iterator[None]:
    """Make the folder if need be, and keep other runs out of it."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; the {purpose} needs a folder")
    is_ours = (folder / _LOCK).exists() or (folder / DESCRIPTION).exists()
    if folder.is_dir() and not is_ours and any(folder.iterdir()):
        raise InputError(f"{folder} holds other files; name a new folder for the {purpose}")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / _LOCK).open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is at work in {folder}") from None
        yield


def publish(folder: Path, files: Mapping[str, Path], ini: Ini, facts: Mapping[str, object]) -> None:
    """Replace the system in `folder`. Old and new files never stand there with a moses.ini."""
    staging = folder / WORK / "publish.partial"
    for name, origin in files.items():
        _place(origin, staging / name)
    old_files = [folder / INI]
    with suppress(InputError):  # no whole system was there
        old_files = own_files(folder)
    for path in old_files:
        if path.resolve().is_relative_to(folder.resolve()):
            path.unlink(missing_ok=True)
    for name in files:
        (folder / name).parent.mkdir(exist_ok=True)
        (staging / name).replace(folder / name)
    description = {"format_version": _FORMAT_VERSION, **facts, "files": sorted(files)}
    write_lines(folder / DESCRIPTION, [json.dumps(description, indent=1)])
    replace(ini, folder=folder, tries_working_directory=False).write(folder / INI)


def read_description(folder: Path) -> dict[str, Any]:
    if not ((folder / DESCRIPTION).is_file() and (folder / INI).is_file()):
        hint = "run moses-ff train again to finish it"
        if not (folder / WORK).is_dir():
            hint = "for a moses.ini of your own, use moses-ff-decode"
        raise InputError(f"{folder} is not a folder that moses-ff train has finished; {hint}")
    try:
        description = dict(json.loads(b"".join(read_blocks(folder / DESCRIPTION))))
        found, _ = description["format_version"], description["tokenized"]
    except (ValueError, TypeError, KeyError):
        raise InputError(f"{folder / DESCRIPTION} is damaged") from None
    if found != _FORMAT_VERSION:
        raise InputError(
            f"{folder} has format version {found}; this moses-ff reads {_FORMAT_VERSION}"
        )
    return description


def own_files(folder: Path) -> list[Path]:
    """The files that make up the system, which no output may replace."""
    return [
        folder / name for name in (INI, DESCRIPTION, *read_description(folder).get("files", []))
    ]


def _place(origin: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    if origin.suffix in _LINKED_SUFFIXES:
        with suppress(OSError):  # not every file system has hard links
            destination.hardlink_to(origin)
    if not destination.exists():
        shutil.copyfile(origin, destination)
