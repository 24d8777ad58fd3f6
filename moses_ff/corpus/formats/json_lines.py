"""JSON Lines, as a table whose columns are the keys. Nested ones are like `translation.de`."""

import json
import re
from collections.abc import Iterator

from moses_ff.corpus.formats.pairs import Pairs, Wanted
from moses_ff.corpus.formats.table import Row, Table, read_table
from moses_ff.files import StrPath, error_at, read_lines

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_MOST_KEYS = 1000


def read_json_lines(path: StrPath, wanted: Wanted) -> Pairs:
    columns: dict[str, int] = {}
    rows: list[Row] = []
    for number, line in enumerate(read_lines(path, wanted.encoding), 1):
        try:
            values = dict(_values(json.loads(line.strip() or "{}", parse_int=str, parse_float=str)))
        except (ValueError, RecursionError) as error:
            cause = f"not a whole JSON value ({getattr(error, 'msg', 'nested too deeply')})"
            raise error_at(path, number, cause) from None
        if any(map(_NOT_TEXT.search, values.values())):
            raise error_at(path, number, "a \\u escape here is a NUL, or half of a character")
        for key in values:
            columns.setdefault(key, len(columns))
        if len(columns) > _MOST_KEYS:
            raise error_at(path, number, f"over {_MOST_KEYS:,} keys; a line must hold one pair")
        rows.append((number, [values.get(key, "") for key in columns]))
    return read_table(Table(path, rows, names=list(columns)), wanted)


def _values(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, list):
        value = {str(number): item for number, item in enumerate(value, 1)}
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _values(item, f"{key}.{name}" if key else name)
    else:
        yield key, value if isinstance(value, str) else ""
