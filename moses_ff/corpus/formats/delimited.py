"""Tables in text files: tab-separated, or CSV."""

import csv
import re
from collections.abc import Iterator, Sequence

from moses_ff.corpus.formats.pairs import Pairs, Wanted
from moses_ff.corpus.formats.table import Row, Table, read_table, usual
from moses_ff.files import MAX_LINE_LENGTH, StrPath, error_at, read_lines

_SEPARATORS = "\t;|,"  # those that are rarer in sentences first
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?')  # Excel's
_QUOTED_CELL = re.compile(r'"[^"]*(?:""[^"]*)*"')
_NEEDS_QUOTES = re.compile('[,"]')
_LINES_SAMPLED = 200
_LEAST_QUOTED_FOR_COMMAS = 3


def read_tab_separated(path: StrPath, wanted: Wanted) -> Pairs:
    lines = list(read_lines(path, wanted.encoding))
    return read_table(Table(path, _tab_separated_rows(lines), separator="\t"), wanted)


def read_delimited(path: StrPath, wanted: Wanted) -> Pairs:
    """A file named as a table, whose separator depends on who saved it."""
    lines = list(read_lines(path, wanted.encoding))
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    if declared := _DECLARED_SEPARATOR.fullmatch(lines[0] if lines else ""):
        separator, lines[0] = declared[1], ""
    else:
        separator = max(_SEPARATORS, key=lambda each: _regular_rows(lines, each))
    rows = _tab_separated_rows(lines) if separator == "\t" else [*_csv_rows(path, lines, separator)]
    return read_table(Table(path, rows, separator=separator), wanted)


def _ended(lines: Sequence[str], start: int = 0) -> Iterator[str]:
    # The csv module takes a lone CR for the end of a row.
    return (lines[row].replace("\r", " ") + "\n" for row in range(start, len(lines)))


def _regular_rows(lines: Sequence[str], separator: str) -> float:
    """The share of the first rows that have the usual number of several cells."""
    sample = lines[:_LINES_SAMPLED]
    rows = csv.reader(_ended(sample), delimiter=separator, skipinitialspace=True)
    try:
        widths = [len(row) for row in rows if row]
    except csv.Error:
        return 0
    return widths.count(usual(width for width in widths if width > 1)) / max(1, len(widths))


def _csv_rows(path: StrPath, lines: Sequence[str], separator: str) -> Iterator[Row]:
    rows = csv.reader(_ended(lines), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in rows:
            yield number, cells
            number = rows.line_num + 1
    except csv.Error as error:
        cause = f"not well-formed CSV ({error}); a quote inside a quoted cell must be doubled"
        raise error_at(path, number, cause) from None


def _tab_separated_rows(lines: Sequence[str]) -> list[Row]:
    """Most such files have no quoting, so quotes join cells or lines only to mend a row."""
    tabbed = [line for line in lines if "\t" in line]
    width = 1 + usual(line.count("\t") for line in [t for t in tabbed if '"' not in t] or tabbed)
    rows: list[Row] = []
    mended: dict[int, list[str]] = {}
    index = 0
    while index < len(lines):
        cells, length = _quoted_row(lines, index) if '"' in lines[index] else ([], 1)
        spanned = lines[index : index + length]
        if len(cells) == width and any(line.count("\t") != width - 1 for line in spanned):
            mended[index + 1] = cells
        else:
            length = 1
            rows.append((index + 1, lines[index].split("\t")))
        index += length
    return sorted([*_without_spreadsheet_quotes(rows), *mended.items()])


def _quoted_row(lines: Sequence[str], start: int) -> tuple[list[str], int]:
    """The cells as a spreadsheet would read them, and the number of lines that they take."""
    rows = csv.reader(_ended(lines, start), delimiter="\t", strict=True)
    try:
        return next(rows), rows.line_num
    except csv.Error:
        return [], 1


def _without_spreadsheet_quotes(rows: list[Row]) -> list[Row]:
    """Outer quotes are a sentence's own, unless it has doubled ones or the file quotes by rule."""

    def cells() -> Iterator[str]:
        return (cell for _, row in rows if len(row) > 1 for cell in row if cell)

    quoted = sum(map(bool, map(_QUOTED_CELL.fullmatch, cells())))
    if not quoted:
        return rows
    by_rule = all(_QUOTED_CELL.fullmatch(cell) or cell.isdigit() for cell in cells()) or (
        quoted >= _LEAST_QUOTED_FOR_COMMAS and all(map(_is_as_excel_writes, cells()))
    )

    def unquoted(cell: str) -> str:
        is_quoted = (by_rule or '""' in cell) and _QUOTED_CELL.fullmatch(cell)
        return cell[1:-1].replace('""', '"') if is_quoted else cell

    return [(number, list(map(unquoted, row))) for number, row in rows]


def _is_as_excel_writes(cell: str) -> bool:
    if _QUOTED_CELL.fullmatch(cell):
        return bool(_NEEDS_QUOTES.search(cell[1:-1]))
    return not _NEEDS_QUOTES.search(cell)
