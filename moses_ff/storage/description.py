"""A system's `system.json`: its facts, and the digests by which it knows its files."""

import json
import shlex
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from moses_ff.errors import InputError
from moses_ff.storage.digests import quick_digest_of
from moses_ff.storage.owned import UNKNOWN, checked_digests

DESCRIPTION = "system.json"
FORMAT_VERSION = 2

# Beside the facts, it has these keys:
#   files      the digest of each file as we wrote it; format 1 had only their names
#   accepted   the digests of files that the user has put in their place
#   models     the files that moses.ini named, which are checked only if a moses.ini still does
Description = dict[str, Any]


def load(folder: Path) -> Description:
    """With the keys of the newest format."""
    try:
        stored = {"accepted": {}, "models": [], **json.loads((folder / DESCRIPTION).read_bytes())}
        if (found := stored["format_version"]) not in (1, FORMAT_VERSION):
            raise InputError(
                f"{folder} has format version {found}; this moses-ff reads 1 and {FORMAT_VERSION}"
            )
        if found == 1:
            stored["files"] = dict.fromkeys(map(str, stored["files"]), UNKNOWN)
            stored["models"] = [name for name in stored["files"] if "/" not in name]
        checked_digests(stored["files"])
        checked_digests(stored["accepted"])
        if not (isinstance(stored["tokenized"], bool) and isinstance(stored["models"], list)):
            raise ValueError
    except (OSError, ValueError, TypeError, KeyError):
        raise InputError(f"{folder / DESCRIPTION} is damaged, or not from moses-ff") from None
    return stored


def as_bytes(description: Mapping[str, object]) -> bytes:
    return f"{json.dumps(description, indent=1)}\n".encode()


def require_intact(
    folder: Path,
    description: Description,
    names: Iterable[str],
    digest_of: Callable[[Path], str] = quick_digest_of,
) -> None:
    """Refuse the files that are neither as we wrote them nor as they were accepted."""
    missing, changed = [], []
    for name in names:
        known = description["files"][name], description["accepted"].get(name)
        if not (folder / name).is_file():
            missing.append(name)
        elif any(known) and digest_of(folder / name) not in known:
            changed.append(name)
    if missing:
        raise InputError(f"{folder} lacks {', '.join(missing)}; restore it, or make it again")
    if changed:
        accept = [f"--accept={name}" for name in changed]
        raise InputError(
            f"damaged, or not this system's: {', '.join(str(folder / name) for name in changed)}."
            " Restore the system, or make it again. If you made the change on purpose, run:"
            f" {shlex.join(['moses-ff', 'check', str(folder), *accept])}"
        )


def require_intact_model(path: Path) -> None:
    """If the file is a system's model, it must be the one that the system knows."""
    try:
        description = load(path.parent)
    except InputError:  # no system, or one that `System` will refuse
        return
    if path.name in description["files"]:
        require_intact(path.parent, description, [path.name])
