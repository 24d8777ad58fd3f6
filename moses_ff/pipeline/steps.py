"""A cache of finished steps, keyed by all that each depends on."""

import hashlib
import json
import shutil
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from moses_ff.errors import InputError
from moses_ff.files import StrPath
from moses_ff.progress import log

_MANIFEST = "files.json"
_BLOCK_SIZE = 1 << 20


@dataclass(frozen=True)
class Artifact:
    """A file, and a digest of what it holds."""

    path: Path
    digest: str

    @classmethod
    def of(cls, path: StrPath) -> "Artifact":
        digest = hashlib.sha256()
        with Path(path).open("rb") as stream:
            while block := stream.read(_BLOCK_SIZE):
                digest.update(block)
        return cls(Path(path), digest.hexdigest())


Outputs = Mapping[str, Artifact]


def digest_of_lines(lines: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for line in lines:
        digest.update(json.dumps(line).encode())
    return digest.hexdigest()


class StepCache:
    """Each step has a folder named after its key, which gets that name only when it is whole.

    Keys hold the contents of inputs, not their names or dates. So a step whose input was made
    again, but came out the same, is not.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._used: set[Path] = set()
        folder.mkdir(exist_ok=True)
        self._delete(folder.glob("*.partial"))

    def run(self, name: str, depends_on: object, make: Callable[[Path], object]) -> Outputs:
        """The files that `make` writes into the folder it is given, by relative path.

        `depends_on` is any nesting of lists, artifacts, dataclasses and plain values.
        """
        key = json.dumps([version("moses-ff"), depends_on], default=_describe, sort_keys=True)
        done = self.folder / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        self._used.add(done)
        if (outputs := _intact_outputs(done)) is not None:
            log.info("[%s] done before", name)
            return outputs

        log.info("[%s] started", name)
        start = time.monotonic()
        partial = done.with_suffix(".partial")
        try:
            partial.mkdir()
            make(partial)
            files = sorted(path for path in partial.rglob("*") if path.is_file())
            manifest = {str(f.relative_to(partial)): Artifact.of(f).digest for f in files}
            (partial / _MANIFEST).write_text(json.dumps(manifest, indent=1))
            self._delete([done])
            partial.rename(done)
        except OSError as error:
            raise InputError(f"the step {name} failed: {error}. Run again to resume") from error
        finally:
            self._delete([partial])
        log.info("[%s] took %.1f s", name, time.monotonic() - start)
        return {file: Artifact(done / file, digest) for file, digest in manifest.items()}

    def forget_unused(self) -> None:
        self._delete(set(self.folder.iterdir()) - self._used)

    @staticmethod
    def _delete(folders: Iterable[Path]) -> None:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)


def _describe(value: object) -> object:
    return value.digest if isinstance(value, Artifact) else vars(value)


def _intact_outputs(folder: Path) -> Outputs | None:
    """None unless the step was finished and its files are still as it left them."""
    try:
        manifest = json.loads((folder / _MANIFEST).read_text())
        outputs = {file: Artifact.of(folder / file) for file in manifest}
    except (OSError, ValueError):
        return None
    return outputs if all(outputs[file].digest == manifest[file] for file in manifest) else None
