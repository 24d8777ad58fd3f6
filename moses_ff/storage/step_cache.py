"""A cache of finished steps, keyed by all that each depends on."""

import hashlib
import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from moses_ff.errors import InputError
from moses_ff.files import StrPath, write_lines
from moses_ff.progress import log
from moses_ff.storage import owned
from moses_ff.storage.digests import digest_of
from moses_ff.storage.owned import Digests

RECORD = ".moses-ff.steps"  # beside the cache: the names of the folders that we made in it

_MANIFEST = "files.json"
_STEP_FOLDER = re.compile(r"([^/]+)-[0-9a-f]{16}")
_UNFINISHED = ".partial"


@dataclass(frozen=True)
class Artifact:
    """A file, and a digest of what it holds."""

    path: Path
    digest: str

    @classmethod
    def of(cls, path: StrPath) -> "Artifact":
        return cls(Path(path), digest_of(Path(path)))


Files = dict[str, Artifact]  # by their names in a step or a system


def digest_of_lines(lines: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for line in lines:
        digest.update(json.dumps(line).encode())
    return digest.hexdigest()


class StepCache:
    """Each step has a folder named after its key, which gets that name only when it is whole.

    Keys hold the contents of inputs, not their names or dates. So a step whose input was made
    again, but came out the same, is not.

    The cache may be a link to a disk that other jobs use. So it removes only folders that it has
    on record, and of a finished step only the files that are as the step left them.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._record = folder.parent / RECORD
        self._used: set[str] = set()
        if folder.is_symlink() and not folder.exists():
            raise InputError(f"{folder} links to {folder.readlink()}, which does not exist")
        folder.mkdir(exist_ok=True)
        self._made = self._recorded()
        self._forget({name for name in self._made if name.endswith(_UNFINISHED)})

    def run(self, name: str, depends_on: object, make: Callable[[Path], object]) -> Files:
        """The files that `make` writes into the folder it is given, by relative path.

        `depends_on` is any nesting of lists, artifacts, dataclasses and plain values.
        """
        key = json.dumps([version("moses-ff"), depends_on], default=_describe, sort_keys=True)
        done = self.folder / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        self._used.add(done.name)
        if (outputs := _intact_outputs(done)) is not None:
            log.info("[%s] done before", name)
            return outputs

        log.info("[%s] started", name)
        start = time.monotonic()
        try:
            with self.temporary(name) as partial:
                make(partial)
                files = sorted(path for path in partial.rglob("*") if path.is_file())
                manifest = {str(file.relative_to(partial)): digest_of(file) for file in files}
                (partial / _MANIFEST).write_text(json.dumps(manifest, indent=1))
                if (outputs := _intact_outputs(done)) is not None:  # by a job that shares the disk
                    return outputs
                self._forget({done.name} & self._made)
                if os.path.lexists(done):
                    owned.keep_aside(self.folder, [done.name])
                self._save(self._made | {done.name})
                partial.rename(done)
        except OSError as error:
            raise InputError(f"the step {name} failed: {error}. Run again to resume") from error
        log.info("[%s] took %.1f s", name, time.monotonic() - start)
        return {file: Artifact(done / file, digest) for file, digest in manifest.items()}

    def facts(
        self, name: str, depends_on: object, find: Callable[[], Mapping[str, object]]
    ) -> dict[str, Any]:
        """A step whose result is JSON."""

        def make(folder: Path) -> None:
            (folder / "result.json").write_text(json.dumps(find()))

        return dict(json.loads(self.run(name, depends_on, make)["result.json"].path.read_text()))

    @contextmanager
    def temporary(self, name: str) -> Iterator[Path]:
        """An empty folder in the cache, for this block."""
        folder = self.folder / f"{name}-{secrets.token_hex(8)}{_UNFINISHED}"
        self._save(self._made | {folder.name})
        try:
            folder.mkdir()
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            self._made.discard(folder.name)

    def forget_unused(self) -> None:
        self._forget(self._made - self._used)

    def _recorded(self) -> set[str]:
        if self._record.exists():
            names = self._record.read_text(errors="replace").splitlines()
        elif self.folder.is_symlink():
            names = []
        else:  # the first release kept no record, but its steps are known by their manifests
            found = [*finished_steps(self.folder), *self.folder.glob(f"*{_UNFINISHED}")]
            names = [path.name for path in found]
        return {name for name in names if _STEP_FOLDER.fullmatch(name.removesuffix(_UNFINISHED))}

    def _save(self, made: set[str]) -> None:
        write_lines(self._record, sorted(made))
        self._made = made

    def _forget(self, names: set[str]) -> None:
        for folder in (self.folder / name for name in sorted(names)):
            if folder.name.endswith(_UNFINISHED):
                shutil.rmtree(folder, ignore_errors=True)
            elif folder.is_dir() and not folder.is_symlink():
                _remove_step(folder)
        self._save(self._made - names)


def finished_steps(cache: Path) -> dict[Path, Digests]:
    """The folder of each step, with the digests that its files had."""
    folders = (path for path in cache.glob("*") if _STEP_FOLDER.fullmatch(path.name))
    manifests = {path: owned.read_digests(path / _MANIFEST) for path in folders}
    return {path: manifest for path, manifest in manifests.items() if manifest is not None}


def step_name(folder: Path) -> str:
    return folder.name.rpartition("-")[0]


def _remove_step(folder: Path) -> None:
    if (manifest := owned.read_digests(folder / _MANIFEST)) is not None:
        owned.remove_unchanged(folder, manifest)
        (folder / _MANIFEST).unlink()
    with suppress(OSError):
        folder.rmdir()
    if folder.exists():
        log.warning("%s is kept: it has files that are not as their step left them", folder)


def _describe(value: object) -> object:
    return value.digest if isinstance(value, Artifact) else vars(value)


def _intact_outputs(folder: Path) -> Files | None:
    """None unless the step was finished and its files are still as it left them."""
    if (manifest := owned.read_digests(folder / _MANIFEST)) is None:
        return None
    try:
        outputs = {file: Artifact.of(folder / file) for file in manifest}
    except OSError:
        return None
    return outputs if all(outputs[file].digest == manifest[file] for file in manifest) else None
