"""The folder of a trained system: its names, and how it is written and read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from moses_ff.decoding.ini import FILE_KEYS, Ini
from moses_ff.errors import InputError
from moses_ff.files import require_files
from moses_ff.storage import description, owned, step_cache
from moses_ff.storage.description import DESCRIPTION as DESCRIPTION
from moses_ff.storage.description import Description
from moses_ff.storage.digests import digest_of, digest_of_bytes
from moses_ff.storage.replacement import reading, replacement
from moses_ff.system.ownership import WORK as WORK
from moses_ff.system.ownership import claimed as claimed

INI = "moses.ini"
TABLE = "rule-table.pack"
GLUE = "glue-grammar"
VECTORS = "vectors.model"
RESCORER = "rescorer.model"
SOURCE_TEXT = "corpus/source"
TARGET_TEXT = "corpus/target"
ALIGNMENT = "corpus/alignment"
ALIGNED = (SOURCE_TEXT, TARGET_TEXT, ALIGNMENT)
DEV_SOURCE = "corpus/dev.source"
DEV_TARGET = "corpus/dev.target"
# Where the system has learnt its dev set, these let `prune` tune on models that have not.
HELD_OUT_ROWS = "corpus/held-out-rows"
TUNED_MODELS = "corpus/tuned-with-"  # and a language model's name

_LINKED_SUFFIXES = (".pack", ".bin", ".model")  # large, and seldom written over


def is_needed_to_translate(name: str) -> bool:
    return not name.startswith("corpus/")


def publish(folder: Path, files: Mapping[str, Path], ini: Ini, facts: Mapping[str, object]) -> None:
    """Replace the system in a `claimed` folder as one step, by these files and `ini`.

    A file that is given its own place as its origin stays there, and so does our record of it:
    moses.ini too, if it is among `files`.
    """
    ini = replace(ini, folder=folder, tries_working_directory=False)
    old = description.load(folder) if (folder / DESCRIPTION).exists() else {}
    written = _written_before(folder, old)
    staying = {name for name, origin in files.items() if origin == folder / name}
    _require_free(folder, [name for name in (*files, INI) if name not in staying], written)

    with replacement(folder, written) as new:
        for name, origin in files.items():
            if name in staying:
                new.leave(name, old.get("files", {}).get(name, owned.UNKNOWN))
            else:
                # Never linked to another system's file: writing over one would change both.
                is_cached = origin.is_relative_to(folder / WORK) and not origin.is_symlink()
                new.copy(name, origin, may_link=is_cached and origin.suffix in _LINKED_SUFFIXES)
        text = "".join(f"{line.raw}\n" for line in ini.lines).encode()
        digests = {INI: digest_of_bytes(text), **new.digests}
        named = {path.name for path in ini.model_files() if path.parent == folder}
        record = {
            "format_version": description.FORMAT_VERSION,
            "files": dict(sorted(digests.items())),
            "accepted": {n: d for n, d in old.get("accepted", {}).items() if n in staying},
            "models": sorted(named | staying.intersection(old.get("models", []))),
        }
        facts = {key: value for key, value in facts.items() if key not in record}
        new.write(DESCRIPTION, description.as_bytes(facts | record))
        if INI not in staying:
            new.write(INI, text)  # last, so that Moses never finds it among another system's files


@contextmanager
def opened(folder: Path) -> Iterator[Description]:
    """The system's description. In this block no run replaces the system, so load it here.

    Its files have been checked, but for the models: a `Decoder` checks those that it loads.
    """
    with reading(folder):
        stored = finished(folder)
        names = filter(is_needed_to_translate, stored["files"])
        skipped = (INI, *stored["models"])
        description.require_intact(folder, stored, (name for name in names if name not in skipped))
        yield stored


def read_description(folder: Path) -> Description:
    with opened(folder) as stored:
        return stored


def own_files(folder: Path) -> list[Path]:
    """The files that make up the system, which no output may replace."""
    with reading(folder):
        names = dict.fromkeys([INI, DESCRIPTION, *finished(folder)["files"]])
    return [folder / name for name in names]


def read_ini(folder: Path) -> Ini:
    return replace(Ini.read(folder / INI), tries_working_directory=False)


def files_in_use(folder: Path, stored: Description) -> list[str]:
    """The recorded files, without moses.ini and the models that it no longer names."""
    named = {path.resolve() for path in read_ini(folder).model_files()}
    unused = [name for name in stored["models"] if (folder / name).resolve() not in named]
    return [name for name in stored["files"] if name not in (INI, *unused)]


def contents(
    folder: Path, stored: Description, names: list[str], ini: Ini | None = None
) -> tuple[Ini, dict[str, Path]]:
    """What to `publish` for a copy of the system with these of its files, which must be intact.

    Whatever else an edited moses.ini names comes along, so that the copy can be moved.
    """
    description.require_intact(folder, stored, names)
    ini, files = ini or read_ini(folder), {name: folder / name for name in names}
    name_of = {path.resolve(): name for name, path in files.items()}
    for feature in ini.features():
        for key in filter(feature.settings.__contains__, FILE_KEYS):
            require_files(path := ini.resolve(feature.settings[key]))
            if path.resolve() not in name_of:
                taken = {INI, DESCRIPTION, WORK, *(name.partition("/")[0] for name in files)}
                spellings = chain([path.name], (f"{n}-{path.name}" for n in count(2)))
                name = next(each for each in spellings if each not in taken)
                name_of[path.resolve()], files[name] = name, path
            if (name := name_of[path.resolve()]) != feature.settings[key]:
                ini = ini.with_feature(feature.name, {key: name})
    return ini, files


def finished(folder: Path) -> Description:
    if not ((folder / DESCRIPTION).is_file() and (folder / INI).is_file()):
        hint = "run moses-ff train again to finish it"
        if not (folder / WORK).is_dir():
            hint = "for a moses.ini of your own, use moses-ff-decode"
        raise InputError(f"{folder} is not a folder that moses-ff train has finished; {hint}")
    return description.load(folder)


def _written_before(folder: Path, old: Description) -> dict[str, str]:
    """The digests that the old system's files had when we wrote them."""
    if not old:
        return {}
    if old["format_version"] > 1:
        return {**old["files"], DESCRIPTION: digest_of(folder / DESCRIPTION)}
    # Format 1 has no digests, but the steps of training have those of their outputs.
    made = {
        digest
        for step, outputs in step_cache.finished_steps(folder / WORK).items()
        if step_cache.step_name(step) != "prune"  # nothing says which system that table came from
        for digest in outputs.values()
    }
    found = {name: digest_of(folder / name) for name in old["files"] if (folder / name).is_file()}
    unknown = dict.fromkeys([*old["files"], INI, DESCRIPTION], owned.UNKNOWN)
    if found.get(TABLE) not in made:  # its steps are gone, so it is kept whole
        return unknown
    return unknown | {name: digest for name, digest in found.items() if digest in made}


def _require_free(folder: Path, names: list[str], written: Mapping[str, str]) -> None:
    """A file of ours that has changed can be kept aside; one that never was ours is not moved."""
    ours = {owned.obstacle(folder, name) for name in written}
    if foreign := {owned.obstacle(folder, name) for name in names} - ours - {None}:
        raise InputError(
            f"{folder} has {', '.join(sorted(map(str, foreign)))}, which moses-ff did not write but"
            " whose name the system needs; move that away, and run the command again to finish"
        )
