"""Gettext's catalogues: PO and MO."""

import gettext
import re
import struct
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polib

from moses_ff.corpus.formats.copies import uncompressed
from moses_ff.corpus.formats.direction import as_wanted
from moses_ff.corpus.formats.pairs import Languages, Pairs, Place, Wanted
from moses_ff.corpus.languages import base_language, code_of, language_called, uncompressed_name
from moses_ff.errors import InputError
from moses_ff.files import StrPath, error_at, read_lines

_PLURAL_RULE = re.compile(r"\bplural\s*=([^;]+)")
_FAULTY_LINE = re.compile(r"\(line (\d+)\)(: .*)?$")
_SOME = 3  # a number that takes a plural; two may take a dual


def read_po(path: StrPath, wanted: Wanted) -> Pairs:
    with uncompressed(path) as plain:
        encoding = polib.detect_encoding(str(plain))
        for _ in read_lines(path, encoding):  # polib would not name a line that does not decode
            pass
        try:
            catalogue = polib.pofile(str(plain), encoding=encoding)
        except (OSError, ValueError, IndexError) as error:
            if not (fault := _FAULTY_LINE.search(str(error))):
                raise InputError(f"{path} is not a well-formed PO file") from None
            raise error_at(path, int(fault[1]), f"not well-formed PO{fault[2] or ''}") from None
    finished: list[tuple[Place, polib.POEntry | polib.MOEntry]] = [
        (entry.linenum or 1, entry) for entry in catalogue if not (entry.obsolete or entry.fuzzy)
    ]
    skipped = Counter({"fuzzy or obsolete": len(catalogue) - len(finished)})
    return _pairs(path, finished, catalogue.metadata, wanted, "line", skipped)


def read_mo(path: StrPath, wanted: Wanted) -> Pairs:
    with uncompressed(path) as plain:
        try:
            catalogue = polib.mofile(str(plain))
            if not plain.read_bytes().endswith(b"\0"):
                raise ValueError("it is cut short")
        except (OSError, ValueError, struct.error) as error:
            raise InputError(f"{path} is a damaged MO file: {error}") from None
    return _pairs(path, [*enumerate(catalogue, 1)], catalogue.metadata, wanted, "entry", Counter())


def _pairs(
    path: StrPath,
    entries: list[tuple[Place, polib.POEntry | polib.MOEntry]],
    header: dict[str, str],
    wanted: Wanted,
    unit: str,
    skipped: Counter[str],
) -> Pairs:
    one, some = _plural_forms(header.get("Plural-Forms", ""))

    def translated() -> Iterator[tuple[Place, str, str]]:
        for place, entry in entries:
            forms = [(entry.msgid, entry.msgstr or entry.msgstr_plural.get(one))]
            if entry.msgid_plural:
                forms.append((entry.msgid_plural, entry.msgstr_plural.get(some)))
            for source, target in forms:
                if source and target:
                    yield place, source, target
                else:
                    skipped["untranslated"] += 1

    pairs = Pairs.of(list(translated()), _languages(path, header, wanted.languages), unit, skipped)
    return as_wanted(path, pairs, wanted.languages)


def _plural_forms(declaration: str) -> tuple[int, int]:
    """Which translations go with the singular and the plural. In Arabic, the first is for none."""
    rule = _PLURAL_RULE.search(declaration)
    try:
        form_for = gettext.c2py(rule[1] if rule else "")
        return form_for(1), form_for(_SOME)
    except (ValueError, ZeroDivisionError):  # a template's rule, or none
        return 0, 1


def _languages(path: StrPath, header: dict[str, str], wanted: Languages) -> Languages:
    # Messages are in English by custom, which two other languages that were asked for overrule.
    usual = None if all(wanted) and "en" not in map(base_language, wanted) else "en"
    folder, stem = Path(path).absolute().parent, Path(uncompressed_name(path)).stem
    named = folder.parent.name if folder.name == "LC_MESSAGES" else stem.rpartition(".")[2]
    declared, named = (re.split("[@.]", each)[0] for each in (header.get("Language", ""), named))
    source = code_of(header.get("X-Source-Language")) or usual
    return source, code_of(declared) or language_called(named)
