"""What a file holds, as its SHA-256."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

_BLOCK_SIZE = 1 << 20
_LARGEST_ALWAYS_READ = 16 << 20  # takes a few hundredths of a second


def digest_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(_BLOCK_SIZE):
            digest.update(block)
    return digest.hexdigest()


def digest_of_bytes(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()


def quick_digest_of(path: Path) -> str:
    """`digest_of`, but a large file is read only once until it is next written, moved or copied."""
    if path.stat().st_size <= _LARGEST_ALWAYS_READ:
        return digest_of(path)
    stamp = _stamp(path)
    with suppress(OSError, RuntimeError, ValueError):
        noted_stamp, digest = _note_of(path).read_text().splitlines(keepends=True)
        if noted_stamp == f"{stamp}\n" and digest.endswith("\n"):
            return digest.strip()
    digest = digest_of(path)
    if _stamp(path) == stamp:
        with suppress(OSError, RuntimeError):  # with no home to write in, we read it every time
            _note_of(path).parent.mkdir(parents=True, exist_ok=True)
            _note_of(path).write_text(f"{stamp}\n{digest}\n")
    return digest


def _stamp(path: Path) -> str:
    """Every write changes it: unlike the time of modification, ctime cannot be set back."""
    status = path.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _note_of(path: Path) -> Path:
    """In the user's cache, since a system may be read-only."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "moses-ff" / "digests" / digest_of_bytes(bytes(path.resolve()))
