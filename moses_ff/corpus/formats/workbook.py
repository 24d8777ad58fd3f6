"""Excel's workbooks, whose sheets are tables."""

import warnings
from contextlib import closing
from dataclasses import replace
from datetime import datetime, time
from typing import Any

import openpyxl
from openpyxl.cell.cell import ERROR_CODES
from openpyxl.utils.escape import unescape

from moses_ff.corpus.formats.archive import open_zip
from moses_ff.corpus.formats.direction import MissingLanguage
from moses_ff.corpus.formats.pairs import Pairs, Place, Wanted, filled_in
from moses_ff.corpus.formats.table import Row, Table, read_table, split_header
from moses_ff.errors import InputError
from moses_ff.files import StrPath
from moses_ff.progress import log


def read_workbook(path: StrPath, wanted: Wanted) -> Pairs:
    """The visible sheets with a header or, if none has one, all that have several columns."""
    sheets = {title: Table(path, rows) for title, rows in _sheets(path).items()}
    headed = [title for title, table in sheets.items() if split_header(table, wanted)[0].names]
    chosen = headed or [title for title, table in sheets.items() if _is_wide(table)] or [*sheets]
    entries: list[tuple[Place, str, str]] = []
    faults = {title: "it has no header" for title in sheets if title not in chosen}
    for title in chosen:
        try:
            pairs = read_table(sheets[title], wanted, f"{path}, sheet {title!r}")
        except MissingLanguage as error:
            if title == chosen[-1] and not entries:
                raise
            faults[title] = str(error)
            continue
        places = (f"{row} of the sheet {title!r}" for row in pairs.places)
        entries += zip(places, pairs.source, pairs.target, strict=True)
        wanted = replace(wanted, languages=filled_in(wanted.languages, pairs.languages))
    for title, fault in faults.items():
        log.warning("Leaving out the sheet %r: %s", title, fault)
    return Pairs.of(entries, wanted.languages, "row")


def _is_wide(table: Table) -> bool:
    return any(sum(map(bool, cells)) > 1 for _, cells in table.rows)


def _sheets(path: StrPath) -> dict[str, list[Row]]:
    with open_zip(path) as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of styles and extensions that openpyxl lacks
        assert archive.fp
        try:
            with closing(
                openpyxl.load_workbook(archive.fp, read_only=True, data_only=True)
            ) as book:
                visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
                return {sheet.title: rows for sheet in visible if (rows := _rows(sheet))}
        except MemoryError:
            raise
        except Exception as error:  # openpyxl lets through whatever its parsers raise
            raise InputError(f"{path} is a damaged workbook ({error})") from None


def _rows(sheet: Any) -> list[Row]:
    sheet.reset_dimensions()  # some programs write them wrongly
    rows: list[Row] = []
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = list(map(_text, values))
        while cells and not cells[-1]:
            cells.pop()
        if cells or (rows and rows[-1][1]):  # one empty row is enough to show a gap
            rows.append((number, cells))
    return rows


def _text(value: object) -> str:
    if value is None or value in ERROR_CODES:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"  # Excel's precision
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return unescape(str(value)).replace("\r\n", "\n")
