"""JSON Lines, as a table whose columns are the keys. Nested ones are like `translation.de`."""

import json
import re
from collections.abc import Iterator
from itertools import chain

from moses_ff.corpus.formats.pairs import Pairs, Wanted
from moses_ff.corpus.formats.table import Table, read_table
from moses_ff.errors import InputError
from moses_ff.files import StrPath, error_at, read_lines

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_MOST_KEYS = 500


def read_json_lines(path: StrPath, wanted: Wanted) -> Pairs:
    records = list(_records(path, wanted.encoding))
    # The order of the keys gives the direction, so take it from a record that lacks none.
    fullest = max(records, key=len, default={})
    names = list(dict.fromkeys(chain(fullest, *records)))
    if len(names) > _MOST_KEYS:
        raise InputError(f"{path} has over {_MOST_KEYS} keys; each line must hold one pair")
    rows = [(line, [each.get(name, "") for name in names]) for line, each in enumerate(records, 1)]
    return read_table(Table(path, rows, names), wanted)


def _records(path: StrPath, encoding: str) -> Iterator[dict[str, str]]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        try:
            values = dict(_values(json.loads(line.strip() or "{}", parse_int=str, parse_float=str)))
        except (ValueError, RecursionError) as error:
            cause = f"not a whole JSON value ({getattr(error, 'msg', 'nested too deeply')})"
            raise error_at(path, number, cause) from None
        if any(map(_NOT_TEXT.search, values.values())):
            raise error_at(path, number, "a \\u escape here is a NUL, or half of a character")
        yield values


def _values(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, list):
        value = {str(number): item for number, item in enumerate(value, 1)}
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _values(item, f"{key}.{name}" if key else name)
    else:
        yield key, value if isinstance(value, str) else ""
