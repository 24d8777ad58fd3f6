"""Puts the feature and the reader of packed tables into a user's Moses checkout."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from moses_ff import _engine
from moses_ff.errors import InputError
from moses_ff.files import StrPath, atomic_path, require_writable
from moses_ff.progress import log
from moses_ff.storage import owned
from moses_ff.storage.digests import digest_of_bytes
from moses_ff.storage.replacement import finish_interrupted, replacement

# All of it is headers, so Moses' build files need no change.
_FOLDER = "moses/FF/moses_ff"
_RECORD = "installed.json"  # there: the digests of the headers as we wrote them
_MARK = b"  // moses-ff"
_INCLUDE = re.compile(rb'#include "(.*?)"')
_NEEDED = {
    "moses/parameters/AllOptions.h": b"AllOptions",
    "moses/FF/FeatureFunction.h": b"Load(AllOptions::ptr",
    "moses/TargetPhraseCollection.h": b"shared_ptr",
    "moses/TranslationTask.h": b"GetSource",
}


@dataclass(frozen=True)
class _Registry:
    """One of Moses' factories, and what we add to it."""

    path: str
    macro: str  # we add our entries after its first use
    includes: tuple[str, ...]
    entries: tuple[str, ...]


_ADAPTERS = ("moses/stateless_feature.h", "moses/stateful_feature.h")
_SCORERS = {t.feature: "Stateful" if t.has_state else "Stateless" for t in _engine.SCORER_TYPES}
_REGISTRIES = (
    _Registry(
        "moses/FF/Factory.cpp",
        "MOSES_FNAME",
        _ADAPTERS,
        (
            *(f'MOSES_FNAME2("{name}", {kind}ScorerFeature)' for name, kind in _SCORERS.items()),
            "MOSES_FNAME(SubstitutionCount)",
            "MOSES_FNAME(PhraseDictionaryPacked)",
        ),
    ),
    _Registry(
        "moses/PP/Factory.cpp",
        "MOSES_PNAME2",
        (),
        ('MOSES_PNAME2("SemanticVectors", PhraseProperty)',),
    ),
)


def install_feature(checkout: StrPath) -> bool:
    """Install or update. Returns whether anything changed, and so whether to rebuild Moses."""
    root = _checkout(checkout)
    for name, needed in _NEEDED.items():
        if not (root / name).is_file() or needed not in (root / name).read_bytes():
            raise InputError(f"{root} is too old a Moses; update the checkout")
    registries = {root / each.path: _registered(each, root / each.path) for each in _REGISTRIES}
    return _install_headers(root / _FOLDER) | _write_changed(registries)


def remove_feature(checkout: StrPath) -> bool:
    """Undo `install_feature`. Returns whether anything changed."""
    root = _checkout(checkout)
    paths, folder = [root / registry.path for registry in _REGISTRIES], root / _FOLDER
    changed = _write_changed({path: b"".join(_own_lines(path)) for path in paths})
    changed |= owned.remove_unchanged(folder, _installed(folder))
    with suppress(OSError):
        folder.rmdir()
    if folder.exists():
        log.warning("%s is kept: it has files that are not as moses-ff wrote them", folder)
    return changed


def _install_headers(folder: Path) -> bool:
    headers, old = dict(sorted(_headers().items())), _installed(folder)
    digests = {name: digest_of_bytes(text) for name, text in headers.items()}
    outdated = [name for name in headers if not owned.holds(folder, name, digests[name])]
    if outdated or owned.read_digests(folder / _RECORD) != digests:
        folder.mkdir(exist_ok=True)
        with replacement(folder, old) as new:
            for name, text in headers.items():
                if name in outdated:
                    new.write(name, text)
                else:
                    new.leave(name, digests[name])  # with its date, which spares a rebuild
            new.write(_RECORD, json.dumps(digests, indent=1).encode())
    return bool(outdated or old.keys() - {*headers, _RECORD})


def _installed(folder: Path) -> dict[str, str]:
    """The first release kept no record in the folder, so we carry one for it."""
    recorded = owned.with_record(folder, _RECORD)
    if recorded:
        return recorded
    first = owned.read_digests(Path(__file__).with_name("first_release_headers.json")) or {}
    current = {name: digest_of_bytes(text) for name, text in _headers().items()}
    return current | {name: old for name, old in first.items() if owned.holds(folder, name, old)}


def _checkout(checkout: StrPath) -> Path:
    root = Path(checkout)
    if not ((root / "Jamroot").is_file() and (root / "moses").is_dir()):
        raise InputError(f"{root} is not a Moses checkout: it has no Jamroot and moses/")
    if not all((root / registry.path).is_file() for registry in _REGISTRIES):
        raise InputError(f"{root} is too old a Moses; update the checkout")
    for registry in _REGISTRIES:
        require_writable(root / registry.path)
    finish_interrupted(root / _FOLDER)
    return root


def _headers() -> dict[str, bytes]:
    """The adapters and all that they include of ours, by path."""
    package = Path(__file__).parent
    native = package / "native" if (package / "native").is_dir() else package.parent / "native"
    headers: dict[str, bytes] = {}
    waiting = list(_ADAPTERS)
    while waiting:
        name = waiting.pop()
        if name not in headers and (native / name).is_file():
            headers[name] = (native / name).read_bytes()
            for included in _INCLUDE.findall(headers[name]):
                waiting.append(os.path.normpath(Path(name).parent / included.decode()))
    return headers


def _own_lines(path: Path) -> list[bytes]:
    """The file's lines without any that we added."""
    lines = path.read_bytes().splitlines(keepends=True)
    return [line for line in lines if not line.rstrip().endswith(_MARK)]


def _registered(registry: _Registry, path: Path) -> bytes:
    lines = _own_lines(path)
    additions = {
        b'#include "': [f'#include "{_FOLDER}/{name}"' for name in registry.includes],
        f"{registry.macro}(".encode(): [f"  {entry};" for entry in registry.entries],
    }
    for start, texts in additions.items():
        at = next((i for i, line in enumerate(lines) if line.lstrip().startswith(start)), None)
        if at is None:
            raise InputError(f"{path} has no line with {start.decode()}; is this Moses too old?")
        line_end = b"\r\n" if lines[at].endswith(b"\r\n") else b"\n"
        lines[at + 1 : at + 1] = [text.encode() + _MARK + line_end for text in texts]
    return b"".join(lines)


def _write_changed(contents: dict[Path, bytes]) -> bool:
    """Files that are right already keep their dates, which spares a rebuild."""
    changed = [p for p, text in contents.items() if not p.is_file() or p.read_bytes() != text]
    for path in changed:
        with atomic_path(path) as partial:
            partial.write_bytes(contents[path])
    return bool(changed)
