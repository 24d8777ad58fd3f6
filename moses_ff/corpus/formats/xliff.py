"""XLIFF 1.2 and 2."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from moses_ff.corpus.formats.direction import Unit, as_wanted, pairs_of_units
from moses_ff.corpus.formats.inline_codes import UnitText
from moses_ff.corpus.formats.pairs import Languages, Pairs, Wanted
from moses_ff.corpus.formats.xml_file import XML, Element, inherited, line_of, read_elements
from moses_ff.corpus.languages import code_of
from moses_ff.errors import InputError
from moses_ff.files import StrPath

_UNFINISHED = ("new", "initial", "needs-")


def read_xliff(path: StrPath, wanted: Wanted) -> Pairs:
    """The finished segments."""
    found: dict[Languages, list[tuple[int, str, str]]] = defaultdict(list)
    skipped: Counter[str] = Counter()
    for unit in read_elements(path, "trans-unit", "unit"):
        if inherited(unit, "translate") == "no" or unit.get("restype") == "x-gettext-domain-header":
            continue
        reader = UnitText(unit)
        for source, target in segments_of(unit):
            texts = reader.of(source), "" if target is None else reader.of(target)
            if target is None or not all(map(str.strip, texts)):
                skipped["untranslated"] += 1
            elif (state := inherited(target, "state") or "").startswith(_UNFINISHED):
                skipped[f"in the state {state}"] += 1
            else:
                found[_languages(source, target)].append((line_of(source), *texts))
    if len(found) > 1:
        return replace(_of_several_files(path, found, wanted), skipped=skipped)
    languages, entries = next(iter(found.items()), ((None, None), []))
    return as_wanted(path, Pairs.of(entries, languages, skipped=skipped), wanted.languages)


def segments_of(unit: Element) -> Iterator[tuple[Element, Element | None]]:
    """The elements that hold each source segment and its translation."""
    for holder in unit.findall("{*}segment") or [unit]:
        source, target = holder.find("{*}source"), holder.find("{*}target")
        sources, targets = _marked_segments(holder.find("{*}seg-source")), _marked_segments(target)
        if sources and targets:
            yield from ((segment, targets.get(name)) for name, segment in sources.items())
        elif source is not None:
            yield source, target


def _marked_segments(side: Element | None) -> dict[str | None, Element]:
    marks = () if side is None else side.iter("{*}mrk")
    return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}


def _languages(source: Element, target: Element) -> Languages:
    def language(side: Element, *attributes: str) -> str | None:
        declared = (inherited(side, attribute) for attribute in attributes)
        return code_of(next(filter(None, declared), side.get(f"{XML}lang")))

    return (
        language(source, "srcLang", "source-language"),
        language(target, "trgLang", "target-language"),
    )


def _of_several_files(
    path: StrPath, found: dict[Languages, list[tuple[int, str, str]]], wanted: Wanted
) -> Pairs:
    """Each <file> of XLIFF 1.2 has languages of its own."""
    units: list[Unit] = []
    for (source, target), entries in found.items():
        if not (source and target):
            raise InputError(f"{path}: only some of its files name both their languages")
        units += [(line, {source: left, target: right}) for line, left, right in entries]
    return pairs_of_units(path, units, wanted.languages, next(iter(found))[0])
