"""`moses-ff-decode`. Moses' flags are its moses.ini sections, so click cannot parse them."""

import logging
import re
import sys
from itertools import pairwise

from moses_ff.cli.run import run
from moses_ff.decoding import sections
from moses_ff.decoding.ini import Ini
from moses_ff.decoding.job import run_job
from moses_ff.errors import InputError
from moses_ff.progress import log

_FLAG = re.compile("-+[A-Za-z]")
_LEVELS = (logging.WARNING, logging.INFO, logging.DEBUG)


def main() -> None:
    run(lambda: _decode(sys.argv[1:]))


def _decode(arguments: list[str]) -> None:
    if {"-h", "-help", "--help"} & set(arguments):
        print(_help())
        return
    flags = _flags_as_in_moses(arguments)
    if len(flags.get("config", [])) != 1:
        raise InputError("name one moses.ini with -f; see --help")
    ini = sections.with_flags(Ini.read(flags["config"][0]), flags)
    log.setLevel(_LEVELS[min(sections.count_of(ini, "verbose", 1), len(_LEVELS) - 1)])
    run_job(ini)


def _flags_as_in_moses(arguments: list[str]) -> dict[str, list[str]]:
    """Scripts repeat flags, and Moses takes the first use, but a short name over a long one."""
    starts = [index for index, each in enumerate(arguments) if not index or _FLAG.match(each)]
    uses = [arguments[start:end] for start, end in pairwise([*starts, len(arguments)])]
    flags: dict[str, list[str]] = {}
    for use in sorted(uses, key=lambda use: use[0].lstrip("-") in sections.SUPPORTED):
        for section, values in sections.parse_flags(use).items():
            if flags.setdefault(section, values) != values:
                log.warning("Ignoring %s, as Moses does with a repeated flag", " ".join(use))
    return flags


def _help() -> str:
    lines = [
        "Usage: moses-ff-decode -f moses.ini [FLAGS] < input",
        "",
        "  Translate tokenised text with a hierarchical system, in place of the moses binary.",
        "  Each flag is also a section of moses.ini.",
        "",
    ]
    for name, (short, meaning) in sections.SUPPORTED.items():
        if meaning:
            lines.append(f"  {f'-{name}' + (f', -{short}' if short else ''):32} {meaning}")
    return "\n".join(lines)
