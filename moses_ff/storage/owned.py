"""The rule for files that we once wrote: only an unchanged one is ours to remove."""

import json
import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath

from moses_ff.progress import log
from moses_ff.storage.digests import digest_of, quick_digest_of

Digests = Mapping[str, str]  # by relative path

UNKNOWN = ""  # in place of a digest; no file has it


def checked_digests(value: object) -> dict[str, str]:
    """Raises ValueError unless these are digests of files inside a folder."""
    if not isinstance(value, dict):
        raise ValueError("not a record of files")
    for name, digest in value.items():
        if {"", ".", ".."} & set(name.split("/")) or "\0" in name or not isinstance(digest, str):
            raise ValueError("not a record of files")
    return value


def read_digests(record: Path) -> dict[str, str] | None:
    """None if the file is absent, or something else."""
    try:
        return checked_digests(json.loads(record.read_bytes()))
    except (OSError, ValueError):
        return None


def with_record(folder: Path, record: str) -> dict[str, str]:
    """What a record lists, and the record itself; nothing if there is none."""
    listed = read_digests(folder / record)
    return listed | {record: digest_of(folder / record)} if listed else {}


def obstacle(folder: Path, name: str) -> str | None:
    """What stands at this name: the entry itself, or a link or file in place of its folder."""
    for parent in reversed(PurePosixPath(name).parents[:-1]):
        if (folder / parent).is_symlink() or (folder / parent).is_file():
            return str(parent)
    return name if os.path.lexists(folder / name) else None


def holds(folder: Path, name: str, digest: str | None) -> bool:
    """Whether this is a plain file, reached by no link, with this digest."""
    path = folder / name
    is_plain = obstacle(folder, name) == name and path.is_file() and not path.is_symlink()
    return is_plain and bool(digest) and quick_digest_of(path) == digest


def remove_unchanged(folder: Path, written: Digests) -> bool:
    """Returns whether there were any."""
    unchanged = [name for name, digest in written.items() if holds(folder, name, digest)]
    for name in unchanged:
        (folder / name).unlink()
    remove_empty_folders(folder, written)
    return bool(unchanged)


def remove_empty_folders(folder: Path, names: Iterable[str]) -> None:
    """Those that held the files of these names."""
    for name in names:
        if obstacle(folder, name) is None:
            for parent in PurePosixPath(name).parents[:-1]:
                with suppress(OSError):
                    (folder / parent).rmdir()


def keep_aside(folder: Path, names: Collection[str]) -> None:
    """Move what is in our way to a new folder `kept-N`, and say so."""
    if not names:
        return
    kept = next(path for n in count(1) if not os.path.lexists(path := folder / f"kept-{n}"))
    kept.mkdir(mode=0o700)  # the files may come from a private folder
    for name in names:
        old, new = folder / name, kept / name
        if old.is_symlink() and not old.readlink().is_absolute():
            new.parent.mkdir(parents=True, exist_ok=True)
            new.symlink_to(os.path.relpath(old.parent, new.parent) / old.readlink())
            old.unlink()
        else:
            move(old, new)
    log.warning("Kept in %s, as you may have changed them: %s", kept, ", ".join(sorted(names)))


def move(old: Path, new: Path) -> None:
    new.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(old, new)  # either folder may be a mount point
