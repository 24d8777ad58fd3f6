"""Reads a whole system for damage, and lets in files that were replaced on purpose."""

import os
from collections.abc import Iterable
from pathlib import Path

from moses_ff.arguments import path_list
from moses_ff.errors import InputError
from moses_ff.files import StrPath, atomic_path, require_files
from moses_ff.progress import log
from moses_ff.storage import description
from moses_ff.storage.digests import digest_of
from moses_ff.storage.replacement import reading
from moses_ff.system import layout, ownership


def check(system: StrPath, *, accept: StrPath | Iterable[StrPath] = ()) -> None:
    """Read every byte of a system's files, and raise `InputError` unless all are as they should be.

    `accept` names files, such as `lm0.bin`, that the system is to use as they now are. They stay
    yours: training again keeps them aside.
    """
    folder = Path(system)
    with reading(folder):
        has_digests = layout.finished(folder)["format_version"] > 1
    if not has_digests:
        raise InputError(
            f"{folder} has format 1, which records no digests and takes any file;"
            " train it again or export it to get them"
        )
    if paths := path_list(accept):
        _accept(folder, paths)
    with reading(folder):
        stored = layout.finished(folder)
        names = layout.files_in_use(folder, stored)
        description.require_intact(folder, stored, names, digest_of)
    log.info("The %d files of %s are intact", len(names), folder)


def _accept(folder: Path, paths: list[StrPath]) -> None:
    with ownership.locked(folder):
        stored = layout.finished(folder)
        for path in paths:
            spellings = os.path.normpath(path), os.path.relpath(path, folder)
            name = next((each for each in spellings if each in stored["files"]), None)
            if name is None:
                raise InputError(f"{path} is none of the system's: {', '.join(stored['files'])}")
            require_files(folder / name)
            stored["accepted"][name] = digest_of(folder / name)
        with atomic_path(folder / layout.DESCRIPTION) as unfinished:
            unfinished.write_bytes(description.as_bytes(stored))
