"""The text of a moses.ini: its sections and feature lines, read, edited and written back.

Nothing here judges whether our decoder can run the file, so it also serves one meant for Moses.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from moses_ff import _engine
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of, read_lines, require_files, write_lines
from moses_ff.storage.replacement import finish_interrupted
from moses_ff.text.words import split_words

# They name files with an entry for each input sentence.
INPUT_KEYS = tuple(each.input_key for each in _engine.SCORER_TYPES if each.input_key)
FILE_KEYS = ("path", *INPUT_KEYS)

FORCED_TYPE = "ConstrainedDecoding"  # its path= may name several files

# Begins a line that we read, and that Moses takes for a comment.
NOT_FOR_MOSES = "#moses-ff:"

_exists = os.path.exists  # which never raises

_HEADING = re.compile(r"\[\s*(.*?)\s*\]")
_INEXPRESSIBLE = re.compile(r"[\s#=]")


@dataclass(frozen=True)
class Line:
    section: str | None
    raw: str
    origin: str  # for messages
    is_flag: bool = False  # a flag's value has no comment and is no heading

    @property
    def mark(self) -> str:
        return f"{NOT_FOR_MOSES} " if self.raw.lstrip().startswith(NOT_FOR_MOSES) else ""

    @property
    def parts(self) -> tuple[str, str, str]:
        """What it says, and the sign and the text of any comment."""
        return self.raw.lstrip().removeprefix(NOT_FOR_MOSES).partition("#")

    @property
    def text(self) -> str:
        return (self.raw if self.is_flag else self.parts[0]).strip()

    @property
    def is_heading(self) -> bool:
        return not self.is_flag and bool(_HEADING.fullmatch(self.text))

    def error(self, cause: object) -> InputError:
        return InputError(f"{self.origin}: {cause}")


@dataclass(frozen=True)
class FeatureLine:
    """`Type key=value ...`"""

    type: str
    name: str
    settings: Mapping[str, str]  # without the name
    line: Line

    def paths(self, key: str) -> list[str]:
        if key not in self.settings:
            return []
        return self.settings[key].split(",") if self.type == FORCED_TYPE else [self.settings[key]]


@dataclass(frozen=True)
class Ini:
    """Edits return a new `Ini` and keep the comments."""

    lines: tuple[Line, ...]
    folder: Path
    name: str = "moses.ini"
    tries_working_directory: bool = True  # for relative paths, before `folder`, as Moses does

    @classmethod
    def read(cls, path: StrPath) -> "Ini":
        finish_interrupted(Path(path).parent)  # it may be that of a system
        require_files(path)
        return cls.parse(read_lines(path), Path(path).parent, name_of(path))

    @classmethod
    def parse(cls, raw_lines: Iterable[str], folder: Path, name: str = "moses.ini") -> "Ini":
        lines = []
        section = None
        for number, raw in enumerate(raw_lines, 1):
            line = Line(section, raw, f"{name}, line {number}")
            if heading := _HEADING.fullmatch(line.text):
                section = heading[1]
            elif line.text and section is None:
                raise line.error("expected a section such as [feature]; is this a moses.ini?")
            lines.append(replace(line, section=section))
        return cls(tuple(lines), folder, name)

    def section(self, name: str) -> list[Line]:
        """The section's lines that say something."""
        return [
            line
            for line in self.lines
            if line.section == name and line.text and not line.is_heading
        ]

    def features(self) -> list[FeatureLine]:
        unnamed: Counter[str] = Counter()
        features: dict[str, FeatureLine] = {}
        for line in self.section("feature"):
            kind, *words = split_words(line.text)
            settings = parse_settings(words, line)
            name = settings.pop("name", None)
            if name is None:
                name = f"{kind}{unnamed[kind]}"
                unnamed[kind] += 1
            if name in features:
                raise line.error(f"two features are called {name}")
            features[name] = FeatureLine(kind, name, settings, line)
        return list(features.values())

    def resolve(self, path: str) -> Path:
        """Moses' scripts write `path=table` for the file `table.gz`."""
        found = self._located(path)
        compressed = Path(f"{found}.gz")
        return compressed if not _exists(found) and _exists(compressed) else found

    def _located(self, path: str) -> Path:
        is_here = self.tries_working_directory and (
            _exists(path) or (_exists(f"{path}.gz") and not _exists(self.folder / path))
        )
        return Path(path) if is_here else self.folder / path

    def model_files(self, keys: Sequence[str] = FILE_KEYS) -> list[Path]:
        """The files that the features name."""
        return [
            self.resolve(path) for f in self.features() for key in keys for path in f.paths(key)
        ]

    def with_line(self, section: str, text: str) -> "Ini":
        """Add a line at the end of a section, which is made if need be."""
        return self.with_added(Line(section, text, "a new line"))

    def with_added(self, new: Line) -> "Ini":
        section, origin = new.section, new.origin
        filled = [i for i, line in enumerate(self.lines) if line.section == section and line.text]
        if not filled:
            heading = (Line(section, "", origin), Line(section, f"[{section}]", origin))
            return replace(self, lines=(*self.lines, *heading, new))
        at = filled[-1] + 1
        return replace(self, lines=(*self.lines[:at], new, *self.lines[at:]))

    def with_replaced(self, old: Line, new: Line | None) -> "Ini":
        lines = (new if line is old else line for line in self.lines)
        return replace(self, lines=tuple(filter(None, lines)))

    def with_values(self, section: str, values: Sequence[str], origin: str) -> "Ini":
        """Replace a section's lines by position, as a flag of Moses does."""
        ini, old = self, self.section(section)
        for line, value in zip(old, values, strict=False):
            ini = ini.with_replaced(line, Line(section, value, origin, is_flag=True))
        for value in values[len(old) :] if values else [""]:
            ini = ini.with_added(Line(section, value, origin, is_flag=True))
        return ini

    def with_feature(
        self, name: str, settings: Mapping[str, str], kind: str | None = None
    ) -> "Ini":
        """Change some of a feature's keys, and perhaps its type."""
        ini = self._with_names(name, kind)
        old = ini._feature(name)
        return ini.with_replaced(
            old.line, _feature_line(replace(old, type=kind or old.type), settings)
        )

    def without_feature(self, name: str) -> "Ini":
        ini = self._with_names(name)
        line = ini._feature(name).line
        return ini.with_replaced(line, None).with_replaced(ini.weight_lines().get(name, line), None)

    def _feature(self, name: str) -> FeatureLine:
        return next(feature for feature in self.features() if feature.name == name)

    def _with_names(self, name: str, new_kind: str | None = None) -> "Ini":
        """Unnamed features are numbered by type, so to edit one could rename the others."""
        ini, kinds = self, (self._feature(name).type, new_kind)
        for each in self.features():
            if each.type in kinds and f"name={each.name}" not in split_words(each.line.text):
                ini = ini.with_replaced(each.line, _feature_line(each, {}))
        return ini

    def weight_lines(self) -> dict[str, Line]:
        return {line.text.partition("=")[0].strip(): line for line in self.section("weight")}

    def with_weights(self, weights: Mapping[str, Sequence[float]]) -> "Ini":
        ini = self
        old, marks = self.weight_lines(), {each.name: each.line.mark for each in self.features()}
        for name, values in weights.items():
            text = f"{name}= {' '.join(f'{value:.9g}' for value in values)}"
            if name in old:
                ini = ini.with_replaced(old[name], _with_text(old[name], text))
            else:
                ini = ini.with_line("weight", marks.get(name, "") + text)
        return ini

    def write(self, path: StrPath) -> None:
        """Write the file. In another folder, its paths are changed to lead to the same files."""
        write_lines(path, (line.raw for line in self.moved_to(Path(path).parent).lines))

    def moved_to(self, folder: Path) -> "Ini":
        def moved(path: str) -> str:
            found = self._located(path)
            return path if found.resolve() == (folder / path).resolve() else ini_path(found, folder)

        ini = self
        for feature in self.features():
            for key in FILE_KEYS:
                if (paths := list(map(moved, feature.paths(key)))) != feature.paths(key):
                    ini = ini.with_feature(feature.name, {key: ",".join(paths)})
        for line in self.section("weight-file"):
            ini = ini.with_replaced(line, _with_text(line, moved(line.text)))
        return replace(ini, folder=folder)


def ini_path(path: StrPath, folder: Path) -> str:
    """`path` for a moses.ini in `folder`: absolute, as Moses likes it, where the syntax allows."""
    absolute = os.path.abspath(path)  # noqa: PTH100  (links stay links)
    for spelling in (absolute, os.path.relpath(absolute, folder.resolve())):
        if not _INEXPRESSIBLE.search(spelling):
            return spelling
    raise InputError(
        f"moses.ini cannot hold the path {absolute!r}, as it has a space, # or =;"
        " rename the file, or keep moses.ini in its folder"
    )


def parse_settings(words: Iterable[str], line: Line) -> dict[str, str]:
    settings = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not (key and equals and value):
            raise line.error(f"expected key=value, not {word!r}; values cannot hold spaces")
        if key in settings:
            raise line.error(f"{key}= is given twice")
        settings[key] = value
    return settings


def _feature_line(feature: FeatureLine, changes: Mapping[str, str]) -> Line:
    settings = {"name": feature.name, **feature.settings, **changes}
    words = (f"{key}={value}" for key, value in settings.items())
    return _with_text(feature.line, " ".join([feature.type, *words]))


def _with_text(line: Line, text: str) -> Line:
    _, sign, comment = line.parts
    return replace(line, raw=f"{line.mark}{text}  {sign}{comment}".rstrip())
