"""Hiero's own format of rules, which Moses reads too:

[X] ||| ne [X,1] pas ||| not [X,1] ||| Name=cost ...
"""

import math
import re

from moses_ff.files import StrPath, error_at

HIERO_LABEL = b"[X]"  # Moses knows the format by this first field

_GAP = re.compile(rb"\[(\w+),(\d+)\]")


def in_moses_format(text: bytes, path: StrPath, first_line: int) -> bytes:
    lines = text.split(b"\n")
    for i, line in enumerate(lines):
        try:
            if line.strip() and b"\r" not in line.rstrip():  # the reader names that fault
                lines[i] = _converted(line)
        except (ValueError, KeyError, OverflowError):
            expected = "expected Hiero's [X] ||| source ||| target ||| costs, with numbered gaps"
            raise error_at(path, first_line + i, expected) from None
    return b"\n".join(lines)


def _converted(line: bytes) -> bytes:
    _, source, target, costs, *_ = map(bytes.split, line.split(b"|||"))
    sources, targets = (
        {gap[2]: i for i, word in enumerate(side) if (gap := _GAP.fullmatch(word))}
        for side in (source, target)
    )
    fields = (
        *([*(_GAP.sub(rb"[X][\1]", word) for word in side), b"[X]"] for side in (source, target)),
        [b"%g" % math.exp(-float(cost.rpartition(b"=")[2])) for cost in costs],
        [b"%d-%d" % (i, targets[number]) for number, i in sources.items()],
    )
    return b" ||| ".join(map(b" ".join, fields))
