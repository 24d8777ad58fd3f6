"""Whether a command may write in a folder, and keeping other runs out while it does."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from moses_ff.errors import InputError
from moses_ff.files import require_writable
from moses_ff.storage import description, step_cache
from moses_ff.storage.description import DESCRIPTION
from moses_ff.storage.digests import digest_of_bytes
from moses_ff.storage.replacement import STAGING, finish_interrupted

SYSTEM, PRUNED, EXPORTED, EXPERIMENT = "system", "pruned system", "exported system", "experiment"
WORK = "work"

_MARK = ".moses-ff.lock"  # holds the folder's purpose and origin, a line each
_ANY_ORIGIN = "*"


@contextmanager
def claimed(folder: Path, purpose: str, origin: Path | None = None) -> Iterator[None]:
    """Make the folder if need be, and keep other runs out of it.

    One that is not empty must have been made for the same purpose, and from the same `origin`:
    the system that is pruned or exported.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; the {purpose} needs a folder")
    mark = purpose, _origin_id(origin, folder) if origin else ""
    finish_interrupted(folder)
    _require_fitting(folder, *mark)  # before anything is written there
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder) as file:
        _require_fitting(folder, *mark)
        file.truncate(0)
        print(*mark, sep="\n", file=file, flush=True)
        yield


@contextmanager
def locked(folder: Path) -> Iterator[TextIO]:
    """Keep other writers out."""
    try:
        descriptor = os.open(folder / _MARK, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    except OSError as error:
        raise InputError(f"cannot write {folder / _MARK}: {error.strerror}") from None
    with os.fdopen(descriptor, "w") as file:
        with suppress(OSError):  # some file systems have no locks
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"another run is at work in {folder}") from None
        yield file


def _origin_id(origin: Path, folder: Path) -> str:
    """Survives moving the two together, and shows no path to those who are given the folder."""
    if folder.resolve().is_relative_to(origin.resolve()) or origin.resolve().is_relative_to(
        folder.resolve()
    ):
        raise InputError(f"{folder} overlaps {origin}; the new system needs a folder of its own")
    way = os.path.relpath(origin.resolve(), folder.resolve())
    return digest_of_bytes(os.fsencode(way))


def _require_fitting(folder: Path, purpose: str, origin: str) -> None:
    if _is_unused(folder):
        require_writable(folder)
        return
    remedy = f"name a new folder for the {purpose}"
    found_purpose, found_origin = _mark_of(folder)
    if not found_purpose:
        raise InputError(f"{folder} holds other files; {remedy}")
    if found_purpose != purpose:
        article = "an" if found_purpose.startswith("e") else "a"
        raise InputError(f"{folder} holds {article} {found_purpose}; {remedy}")
    if found_origin not in (origin, _ANY_ORIGIN):
        raise InputError(f"{folder} was made from another system; {remedy}")
    if purpose == EXPERIMENT or not os.path.lexists(folder / DESCRIPTION):
        require_writable(folder)
        return
    try:
        stored = description.load(folder)
    except InputError as error:
        raise InputError(f"{error}; {remedy}") from None
    if stored["format_version"] > 1:  # of format 1, all that could be missed is kept aside
        for path in (folder, folder / DESCRIPTION, *(folder / name for name in stored["files"])):
            if not path.is_symlink():
                require_writable(path)


def _is_unused(folder: Path) -> bool:
    """A link to a scratch disk may be there already, and so may the traces of a failed start."""
    names = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    work = folder / WORK
    if work.is_symlink() or (work.is_dir() and not any(work.iterdir())):
        names.discard(WORK)
    return names <= {_MARK, STAGING, step_cache.RECORD}


def _mark_of(folder: Path) -> tuple[str, str]:
    """The purpose, which is empty for a folder that is not ours, and the origin."""
    with suppress(OSError, ValueError):
        purpose, origin = (folder / _MARK).read_text().splitlines()
        return purpose, origin
    # The first release left the mark empty, and a copy may lack it.
    done = {step_cache.step_name(path) for path in step_cache.finished_steps(folder / WORK)}
    with suppress(InputError):
        stored = description.load(folder)
        if stored["format_version"] == 1 and "prune" in done:
            return PRUNED, _ANY_ORIGIN
        return str(stored.get("kind", SYSTEM)), ""
    if not (folder / _MARK).exists():
        return "", ""
    if "prune" in done:
        return PRUNED, _ANY_ORIGIN
    is_training = all(name.startswith("own-lm") for name in done) or "tokenize-source" in done
    return SYSTEM if is_training else EXPERIMENT, ""
