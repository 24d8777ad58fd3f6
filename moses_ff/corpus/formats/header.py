"""What a table's header says of its columns: their languages, or which is the source."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from moses_ff.corpus.formats.direction import choose_languages, is_reversed
from moses_ff.corpus.formats.pairs import Languages
from moses_ff.corpus.languages import base_language, language_called, standard_code

_SOURCE = ("source", "src", "original", "input", "msgid", "quelle", "quelltext", "ausgangstext")
_TARGET = (
    *("target", "tgt", "trg", "translation", "translated", "output", "msgstr", "reference"),
    *("ziel", "zieltext", "übersetzung", "cible", "traduction", "traducción"),
)
_FILLERS = ("text", "sentence", "sentences", "segment", "string", "term", "phrase", "content")
_NUMBERING = re.compile(
    r"\s*(id|no|nr)\.?\s*", re.IGNORECASE
)  # or Indonesian, Norwegian and Ndebele
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_BETWEEN_WORDS = re.compile(r"[-\s_.,:/()\[\]]+")
_MOST_WORDS = 5


@dataclass(frozen=True)
class _Label:
    is_source: bool | None = None
    language: str | None = None


class Header:
    def __init__(self, names: Sequence[str], wanted: Languages) -> None:
        self.names = names
        labels = {column: _label(name, wanted) for column, name in enumerate(names)}
        languages = [label.language for label in labels.values()]
        is_meant = len(names) == 2 and "en" in languages
        self._labels = {
            column: label
            for column, label in labels.items()
            if label != _Label()
            and (is_meant or label.language in wanted or not _NUMBERING.fullmatch(names[column]))
        }

    @property
    def is_telling(self) -> bool:
        """A pair such as `English, Englisch` says the same twice, and so is no header."""
        return len({*self._labels.values()}) > 1

    def language_of(self, column: int) -> str | None:
        return self._labels.get(column, _Label()).language

    def position_of(self, name: str) -> int | None:
        """Of the column with this name, or else in this language."""
        for column, own in enumerate(self.names):
            if name.casefold() in (own.strip().casefold(), own.rpartition(".")[2].casefold()):
                return column
        return self._column_in(language_called(name)) if self.is_telling else None

    def columns(self, origin: str, wanted: Languages, usual: Languages) -> tuple[int, int] | None:
        """The source's and the target's, if the header tells. `usual` is the file's direction."""
        if not self.is_telling:
            return None
        known = list(self._labels)
        sources, targets = (
            [column for column in known if self._labels[column].is_source is role]
            for role in (True, False)
        )
        codes = [code for code in map(self.language_of, known) if code]
        if len({*codes}) > 1:
            if len(sources) == 1:
                usual = self.language_of(sources[0]), None
            return self._by_language(origin, codes, wanted, usual)
        if len(sources) == len(targets) == 1:
            source, target = sources[0], targets[0]
        elif len(known) == 2 and (sources or targets):
            source, target = known if known[0] in sources or known[1] in targets else known[::-1]
        else:
            return None
        declared = self.language_of(source), self.language_of(target)
        return (target, source) if is_reversed(origin, declared, wanted) else (source, target)

    def _by_language(
        self, origin: str, codes: list[str], wanted: Languages, usual: Languages
    ) -> tuple[int, int] | None:
        if len({*codes}) < len(codes):
            return None
        first, second = (code if self._column_in(code) is not None else None for code in usual)
        if first and second and not any(wanted):
            wanted = first, second
        first = first or (codes[0] if len(codes) == 2 else None)
        source, target = map(self._column_in, choose_languages(origin, codes, wanted, first))
        return None if source is None or target is None else (source, target)

    def _column_in(self, language: str | None) -> int | None:
        """None also if several regions have a column each."""
        codes = {column: each.language for column, each in self._labels.items() if each.language}
        found = [column for column, code in codes.items() if code == language]
        found = found or [
            column for column, code in codes.items() if base_language(code) == language
        ]
        return found[0] if len(found) == 1 else None


def _label(name: str, wanted: Languages) -> _Label:
    """Of a name such as `de`, `English (US)`, `source_text` or `Target: de-AT`."""
    words = [word for word in _BETWEEN_WORDS.split(_CAMEL_HUMP.sub(" ", name).lower()) if word]
    if len(words) > _MOST_WORDS:
        return _Label()
    roles = {word in _SOURCE for word in words if word in _SOURCE + _TARGET}
    is_source = roles.pop() if len(roles) == 1 else None
    rest = [word for word in words if word not in _SOURCE + _TARGET + _FILLERS]
    if not rest:
        return _Label(is_source)
    code = standard_code("-".join(rest))
    if code in wanted:
        return _Label(is_source, code)
    language = language_called(code) if len(rest[0]) <= 3 else None
    language = language or language_called(" ".join(rest))
    if not language and "(" in name:
        outside, _, inside = name.rstrip(") ").partition("(")
        labels = (_label(part.replace("(", " "), wanted) for part in (outside, inside))
        language = next((label.language for label in labels if label.language), None)
    return _Label(is_source, language) if language else _Label()
