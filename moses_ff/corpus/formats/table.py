"""From a table's rows to pairs: its title, its header, and the two columns that matter."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from moses_ff.corpus.formats.header import Header
from moses_ff.corpus.formats.pairs import Languages, Pairs, Wanted
from moses_ff.corpus.languages import languages_in_name
from moses_ff.errors import InputError
from moses_ff.files import StrPath, error_at
from moses_ff.progress import log

Row = tuple[int, list[str]]  # its number in the file, and its cells

_ROWS_ABOVE_HEADER = 20
_COLUMNS_SHOWN = 20
_CHARACTERS_SHOWN = 32
_UNTOLD = "does not say which columns are the source and the target"
_NUMBER = re.compile(r"[0-9]{1,5}")


@dataclass(frozen=True)
class Table:
    path: StrPath
    rows: list[Row]
    names: Sequence[str] = ()  # of the columns, if the format has them outside its rows
    separator: str = ""  # in a text file, where a stray or missing one changes a row's width


def read_table(table: Table, wanted: Wanted, origin: str = "") -> Pairs:
    """`origin` names the table in messages, if its file's name is not enough."""
    origin = origin or str(table.path)
    header, rows = split_header(table, wanted)
    filled = [row for row in rows if _filled_cells(row)]
    if not filled:
        return Pairs.of([], (None, None))
    width = len(header.names) or usual(len(cells) for _, cells in filled)
    if not table.separator:
        width = max(width, *(len(cells) for _, cells in filled))
    named = _named_columns(origin, header, filled, width, wanted)
    columns = named or header.columns(origin, wanted.languages, languages_in_name(table.path))
    source, target = columns or _only_columns(origin, header, filled, width)
    if not named and _is_numbering(source, filled) != _is_numbering(target, filled):
        raise _ask_for_columns(f"{origin} {_UNTOLD}", header, filled, width)
    for number, cells in filled if table.separator else ():
        if len(cells) <= max(source, target) or (not named and "".join(cells[width:]).strip()):
            cause = f"expected {width} columns separated by {table.separator!r}, found {len(cells)}"
            raise error_at(table.path, number, cause)

    is_plain_text = table.separator == "\t" and len(rows) == len(table.rows)
    entries = [
        (number, _cell(cells, source), _cell(cells, target))
        for number, cells in (rows if is_plain_text else filled)
    ]
    languages: Languages = header.language_of(source), header.language_of(target)
    if not any(languages):
        in_name = languages_in_name(table.path)
        languages = in_name[::-1] if named and source > target else in_name
    return Pairs.of(entries, languages)


def split_header(table: Table, wanted: Wanted) -> tuple[Header, list[Row]]:
    """The header, which has no names if there is none, and the rows below it and any title."""
    if table.names:
        return Header(table.names, wanted.languages), table.rows
    top = table.rows[:_ROWS_ABOVE_HEADER]
    full = max(2, usual(filter(None, map(_filled_cells, table.rows[:1000]))))
    names = [name for name in wanted.columns if not _NUMBER.fullmatch(name)]
    may_be_header = True
    for index, row in enumerate(top):
        if may_be_header and _filled_cells(row) > 1:
            header = Header(row[1], wanted.languages)
            if header.is_telling or (names and None not in map(header.position_of, names)):
                return header, table.rows[index + 1 :]
        # After a row that looks like data, only a gap can announce a header.
        may_be_header = not _filled_cells(row) or (may_be_header and _filled_cells(row) < full)
    first = next((index for index, (_, cells) in enumerate(top) if len(cells) > 1), 0)
    has_title = any(map(_filled_cells, top[:first]))
    return Header((), wanted.languages), table.rows[first:] if has_title else table.rows


def usual(counts: Iterable[int]) -> int:
    return next((count for count, _ in Counter(counts).most_common(1)), 0)


def _filled_cells(row: Row) -> int:
    return sum(map(bool, map(str.strip, row[1])))


def _cell(cells: Sequence[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _named_columns(
    origin: str, header: Header, rows: list[Row], width: int, wanted: Wanted
) -> tuple[int, int] | None:
    positions = []
    for name in wanted.columns:
        position = header.position_of(name)
        if position is None and _NUMBER.fullmatch(name):
            position = int(name) - 1
        elif position is None and len(name) == 1:
            position = ascii_uppercase.find(name)
        if position is None or not 0 <= position < width or position in positions:
            if not wanted.must_have_columns:
                log.warning("%s has no column %s, so --columns does not apply to it", origin, name)
                return None
            raise _ask_for_columns(f"{origin} has no column {name}", header, rows, width)
        positions.append(position)
    return (positions[0], positions[1]) if positions else None


def _only_columns(origin: str, header: Header, rows: list[Row], width: int) -> tuple[int, int]:
    used = [c for c in range(width) if any(_cell(cells, c).strip() for _, cells in rows)]
    if len(used) < 2:
        cause = f"{origin}, line {rows[0][0]}: expected a source and a target, found one column"
        raise InputError(f"{cause}; if this file holds one language, give the other's file too")
    if len(used) > 2:
        raise _ask_for_columns(f"{origin} {_UNTOLD}", header, rows, width)
    return used[0], used[1]


def _is_numbering(column: int, rows: list[Row]) -> bool:
    below_any_header = rows[1:] if len(rows) > 2 else rows
    return all(_cell(cells, column).strip().isdigit() for _, cells in below_any_header)


def _ask_for_columns(cause: str, header: Header, rows: list[Row], width: int) -> InputError:
    examples = [header.names] * bool(header.names) + [cells for _, cells in rows[:2]]
    shown = [
        f"  {column + 1}: " + " | ".join(_shortened(_cell(cells, column)) for cells in examples)
        for column in range(min(width, _COLUMNS_SHOWN))
    ]
    advice = "Name the source's and the target's with --columns, as in --columns 1,2. It has:"
    return InputError("\n".join([f"{cause}. {advice}", *shown]))


def _shortened(cell: str) -> str:
    return " ".join(cell[:_CHARACTERS_SHOWN].split()) + "…" * (len(cell) > _CHARACTERS_SHOWN)
