"""Raw sentence pairs, from two files, a tab-separated file or a translation memory."""

import re
from dataclasses import dataclass

from moses_ff.corpus.languages import (
    base_language,
    language_in_name,
    languages_in_name,
    uncompressed_name,
)
from moses_ff.corpus.text import common_length
from moses_ff.corpus.tmx import read_tmx
from moses_ff.errors import InputError
from moses_ff.files import StrPath, error_at, name_of, read_lines, require_files

_QUOTED_CELL = re.compile(r'"[^"]*(?:""[^"]*)*"')


@dataclass(frozen=True)
class Bitext:
    """Sentences and their translations, in step. A language is a code such as `de`, or None."""

    source: list[str]
    target: list[str]
    source_language: str | None
    target_language: str | None


def read_bitext(
    source: StrPath,
    target: StrPath | None = None,
    *,
    encoding: str = "utf-8",
    source_language: str | None = None,
    target_language: str | None = None,
) -> Bitext:
    """Read two files line by line or, without `target`, one TMX or tab-separated file.

    Pairs with an empty side are kept, so that a pair's position is its line number. Languages
    that are not given come from the TMX file or from file names such as `train.de.gz`.
    """
    paths = [source] if target is None else [source, target]
    require_files(*paths)
    if target is not None:
        pairs = _read_two_files(source, target, encoding)
        languages = language_in_name(source), language_in_name(target)
    elif _is_tmx(source):
        memory = read_tmx(source)
        languages = codes = memory.choose_languages(source_language, target_language)
        pairs = memory.pairs(*codes)
    else:
        pairs = _read_columns(source, encoding)
        languages = languages_in_name(source)
    if not any(left.strip() and right.strip() for left, right in pairs):
        names = " and ".join(map(name_of, paths))
        raise InputError(f"{names}: no sentence pair has text on both sides")
    return Bitext(
        [left for left, _ in pairs],
        [right for _, right in pairs],
        base_language(source_language or languages[0]),
        base_language(target_language or languages[1]),
    )


def _is_tmx(path: StrPath) -> bool:
    return uncompressed_name(path).lower().endswith((".tmx", ".xml"))


def _read_two_files(source: StrPath, target: StrPath, encoding: str) -> list[tuple[str, str]]:
    for path in filter(_is_tmx, (source, target)):
        raise InputError(f"{path} is XML, not a sentence a line; give a TMX file on its own")
    left, right = list(read_lines(source, encoding)), list(read_lines(target, encoding))
    common_length({source: list(map(str.strip, left)), target: list(map(str.strip, right))})
    return list(zip(left, right, strict=False))


def _read_columns(path: StrPath, encoding: str) -> list[tuple[str, str]]:
    pairs = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        columns = line.split("\t") if line.strip() else ["", ""]
        if len(columns) != 2:
            cause = f"expected 2 tab-separated columns (source and target), found {len(columns)}"
            hint = "; if this file holds one language, give the other's file too"
            raise error_at(path, number, cause + hint * (number == len(columns) == 1))
        pairs.append((columns[0], columns[1]))
    return _without_spreadsheet_quotes(pairs)


def _without_spreadsheet_quotes(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Outer quotes are a sentence's own, unless it has doubled ones or every cell has them."""
    all_quoted = all(_QUOTED_CELL.fullmatch(cell) for pair in pairs for cell in pair if cell)

    def unquoted(cell: str) -> str:
        is_quoted = all_quoted or ('""' in cell and _QUOTED_CELL.fullmatch(cell))
        return cell[1:-1].replace('""', '"') if is_quoted else cell

    return [(unquoted(left), unquoted(right)) for left, right in pairs]
