"""Replaces many files of a folder as one, wherever a kill lands.

    with replacement(folder, old_digests) as new:
        new.write("a", b"...")

The new files are gathered inside the folder, so on its file system. Saving a plan beside them is
the one step that decides: before it nothing has changed, and after it whoever next comes through
`reading` carries the plan out. Moves happen under a lock that `reading` shares, so a reader sees
all the old files or all the new ones.
"""

import fcntl
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from moses_ff.errors import InputError
from moses_ff.files import copy_permissions, write_lines
from moses_ff.progress import log
from moses_ff.storage import owned
from moses_ff.storage.digests import digest_of
from moses_ff.storage.owned import Digests

STAGING = ".moses-ff.new"

_PLAN = f"{STAGING}/plan.json"
_NEW = f"{STAGING}/new"
_OLD = f"{STAGING}/old"


class NewFiles:
    """They arrive in the order given, and the last one's predecessor is the first to go."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.digests: dict[str, str] = {}

    def leave(self, name: str, digest: str) -> None:
        """The file that is there stays."""
        self.digests[name] = digest

    def write(self, name: str, contents: bytes) -> None:
        with self._staged(name) as path:
            path.write_bytes(contents)

    def copy(self, name: str, origin: Path, *, may_link: bool = False) -> None:
        with self._staged(name) as path:
            if may_link:
                with suppress(OSError):  # from another file system, or one with no hard links
                    path.hardlink_to(origin)
            if not path.exists():
                shutil.copyfile(origin, path)
                path.chmod(origin.stat().st_mode & 0o777 | 0o200)

    @contextmanager
    def _staged(self, name: str) -> Iterator[Path]:
        path = self._folder / _NEW / name
        path.parent.mkdir(parents=True, exist_ok=True)
        yield path
        if (self._folder / name).is_file():
            copy_permissions(self._folder / name, path)
        _flush(path)
        self.digests[name] = digest_of(path)


@contextmanager
def replacement(folder: Path, old: Digests) -> Iterator[NewFiles]:
    """Put new files in place of the `old` ones. What is in the way and has changed is kept aside.

    The caller keeps other writers out, and is not itself `reading` the folder.
    """
    finish_interrupted(folder)
    shutil.rmtree(folder / STAGING, ignore_errors=True)
    try:
        (folder / STAGING).mkdir()
        yield (new := NewFiles(folder))
        for parent in {(folder / name).parent for name in (*old, *new.digests)}:
            if parent.is_dir() and not parent.is_symlink() and not os.access(parent, os.W_OK):
                raise InputError(f"{parent} is read-only; make it writable, or write elsewhere")
        with _locked(folder, fcntl.LOCK_EX):
            write_lines(folder / _PLAN, [json.dumps([dict(old), new.digests])])
            _flush(folder / _PLAN)
            _carry_out(folder)
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror or error}") from error
    finally:
        if (folder / _PLAN).exists():
            with suppress(InputError):  # after Ctrl-C, finish; after a fault, leave it to the next
                finish_interrupted(folder)
        else:
            shutil.rmtree(folder / STAGING, ignore_errors=True)


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """In this block the folder's files are of one generation. A replacement waits for its end."""
    while True:
        finish_interrupted(folder)
        with _locked(folder, fcntl.LOCK_SH):
            if not os.path.lexists(folder / _PLAN):
                yield
                return


def finish_interrupted(folder: Path) -> None:
    if not os.path.lexists(folder / _PLAN):
        return
    with _locked(folder, fcntl.LOCK_EX):
        try:
            if os.path.lexists(folder / _PLAN):  # its writer was killed, and not just busy
                _carry_out(folder)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"a run was stopped while replacing the files of {folder}, and finishing its work"
                f" failed: {error}. Open the folder once as a user who may write to it"
            ) from error


def _carry_out(folder: Path) -> None:
    """Can be stopped at any point and run again."""
    if any((folder / part).is_symlink() for part in (STAGING, _NEW, _OLD)):
        raise ValueError(f"{STAGING} has a link")
    old, new = map(owned.checked_digests, json.loads((folder / _PLAN).read_bytes()))
    arriving = [name for name in new if owned.obstacle(folder / _NEW, name) == name]
    leaving = [*reversed(arriving), *(name for name in old if name not in new)]
    ours = [name for name in leaving if owned.holds(folder, name, old.get(name))]
    changed = {owned.obstacle(folder, name) for name in leaving if name not in ours}

    # Moving is quicker than deleting, and programs that take no lock are waiting.
    (folder / _OLD).mkdir(exist_ok=True)
    for number, name in enumerate(ours):
        owned.move(folder / name, folder / _OLD / str(number))
    owned.keep_aside(folder, sorted(filter(None, changed)))
    owned.remove_empty_folders(folder, [name for name in old if name not in new])
    for name in arriving:
        owned.move(folder / _NEW / name, folder / name)
    (folder / _PLAN).unlink()
    shutil.rmtree(folder / STAGING, ignore_errors=True)


@contextmanager
def _locked(folder: Path, kind: int) -> Iterator[None]:
    """The lock is on the folder itself, so that it can be taken in a read-only one."""
    with ExitStack() as stack:
        with suppress(OSError):  # some file systems have no locks
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
            except BlockingIOError:
                log.info("Waiting for another program that is using %s", folder)
                fcntl.flock(descriptor, kind)
            stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # a fork may share it
        yield


def _flush(path: Path) -> None:
    """Or a power cut could leave zeros under the new name."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
