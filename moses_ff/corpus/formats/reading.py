"""Gives each file to the reader of its kind."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import islice

from moses_ff.corpus.formats.archive import unpack_corpus
from moses_ff.corpus.formats.copies import called, rereadable
from moses_ff.corpus.formats.kinds import Kind, kind_of
from moses_ff.corpus.formats.pairs import Pairs, Wanted, filled_in
from moses_ff.corpus.formats.wmt import read_sgml
from moses_ff.corpus.languages import language_in_name, uncompressed_name
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of, read_lines, require_files
from moses_ff.machine.scratch import scratch_folder
from moses_ff.progress import log
from moses_ff.text.words import common_length

_LINES_SAMPLED = 200
# By module and function, so that a format's library is imported only for its files.
_READERS = {
    Kind.TEXT: ("delimited", "read_tab_separated"),
    Kind.TABLE: ("delimited", "read_delimited"),
    Kind.WORKBOOK: ("workbook", "read_workbook"),
    Kind.JSON_LINES: ("json_lines", "read_json_lines"),
    Kind.TMX: ("tmx", "read_tmx"),
    Kind.XLIFF: ("xliff", "read_xliff"),
    Kind.WMT_XML: ("wmt", "read_wmt_xml"),
    Kind.PO: ("catalogue", "read_po"),
    Kind.MO: ("catalogue", "read_mo"),
}


@dataclass(frozen=True)
class _Side:
    sentences: list[str]
    lines: Sequence[int]
    names: Sequence[tuple[str, str]] = ()  # of SGML's segments


def read_pairs(source: StrPath, target: StrPath | None, wanted: Wanted) -> Pairs:
    """The pairs of a file for each language or, without `target`, of one file with both."""
    paths = [source] if target is None else [source, target]
    require_files(*paths)
    with ExitStack() as copies:
        files = [copies.enter_context(rereadable(path)) for path in paths]
        pairs = _read_files(files, wanted)
    origin = " and ".join(map(name_of, paths))
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in pairs.skipped.items())
    if not any(s.strip() and t.strip() for s, t in zip(pairs.source, pairs.target, strict=True)):
        cause = f"{origin}: no sentence pair has text on both sides"
        raise InputError(f"{cause}; skipped {skipped}" if skipped else cause)
    if skipped:
        log.info("Segments skipped in %s: %s", origin, skipped)
    if all(pairs.languages) and pairs.languages == wanted.languages[::-1] != wanted.languages:
        pairs = replace(pairs, is_named_in_reverse=True)
    return replace(pairs, origin=origin, languages=filled_in(wanted.languages, pairs.languages))


def read_side(path: StrPath, encoding: str = "utf-8") -> list[str]:
    """The sentences of a file in one language: its lines, or the segments of WMT's SGML."""
    with rereadable(path) as file:
        return _read_side(file, encoding).sentences


def read_translations(path: StrPath, wanted: Wanted) -> list[str]:
    """`read_side`, or the target side of a file that holds both."""
    with rereadable(path) as file:
        if _is_one_side(file, kind_of(file, wanted.encoding), wanted.encoding):
            return _read_side(file, wanted.encoding).sentences
        return read_pairs(file, None, wanted).target


def require_lines(path: StrPath) -> None:
    """For steps that take a file as it is."""
    kind = kind_of(path)
    if kind is Kind.SGML or not _is_one_side(path, kind, "utf-8"):
        raise InputError(f"{path} is {kind.value}; tokenised text is needed, a sentence a line")


def _read_files(files: Sequence[StrPath], wanted: Wanted, in_zip: bool = False) -> Pairs:
    if len(files) == 2:
        return _read_two_files(files[0], files[1], wanted.encoding)
    (file,) = files
    kind = kind_of(file, wanted.encoding)
    if kind is Kind.SGML:
        raise InputError(f"{file} is {kind.value}, with one language; give the other's file too")
    if kind is Kind.ZIP:
        if in_zip:
            raise InputError(f"{file} is a zip file inside another; unpack it")
        with scratch_folder(None) as folder, called(f"{folder}/", f"{file}: "):
            members, languages = unpack_corpus(file, wanted.languages, folder)
            pairs = _read_files(members, wanted, in_zip=True)
        return replace(pairs, languages=filled_in(pairs.languages, languages))
    module, function = _READERS[kind]
    read: Callable[[StrPath, Wanted], Pairs] = getattr(
        import_module(f"{__package__}.{module}"), function
    )
    return read(file, wanted)


def _read_two_files(source: StrPath, target: StrPath, encoding: str) -> Pairs:
    left, right = _read_side(source, encoding), _read_side(target, encoding)
    targets = right.sentences
    by_name = dict(zip(right.names, targets, strict=False))
    if len(by_name) == len(targets) == len(left.names) and by_name.keys() == set(left.names):
        targets = [by_name[name] for name in left.names]  # documents may come in another order
    sides = {source: left.sentences, target: targets}
    length = common_length({path: list(map(str.strip, lines)) for path, lines in sides.items()})
    languages = language_in_name(source), language_in_name(target)
    return Pairs(left.sentences[:length], targets[:length], left.lines[:length], languages)


def _read_side(path: StrPath, encoding: str) -> _Side:
    kind = kind_of(path, encoding)
    if not _is_one_side(path, kind, encoding):
        raise InputError(
            f"{path} is {kind.value}, not a sentence a line; a file that holds both languages is"
            " given to train on its own, as --source"
        )
    if kind is not Kind.SGML:
        lines = list(read_lines(path, encoding))
        return _Side(lines, range(1, len(lines) + 1))
    found = read_sgml(path, encoding)
    return _Side([s.text for s in found], [s.line for s in found], [s.name for s in found])


def _is_one_side(path: StrPath, kind: Kind, encoding: str) -> bool:
    if kind is Kind.TABLE:  # by its name, but it may have one bare column
        lines = [line for line in islice(read_lines(path, encoding), _LINES_SAMPLED) if line]
        marks = "\t" if uncompressed_name(path).lower().endswith(".tsv") else '\t;,|"'
        return all(2 * sum(mark in line for line in lines) <= len(lines) for mark in marks)
    return kind in (Kind.TEXT, Kind.SGML)
