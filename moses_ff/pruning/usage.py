"""Which entries a tuned system uses on dev data: with our decoder, or with the user's Moses."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from moses_ff import _engine
from moses_ff.decoding.decoder import Decoder, at_line
from moses_ff.decoding.ini import Ini
from moses_ff.errors import InputError
from moses_ff.files import StrPath, read_lines, write_lines
from moses_ff.machine.child_process import run_program
from moses_ff.machine.memory import has_budget
from moses_ff.machine.parallel import thread_count
from moses_ff.machine.workers import Workers
from moses_ff.pruning.columns import Keys
from moses_ff.pruning.needs import USAGE_POP_LIMIT
from moses_ff.text.words import split_words
from moses_ff.tuning.needs import DevSize, fitted

_LATTICES_AT_ONCE = 100
_COVERED = re.compile(r"(\d+) .* covered=(\d+)-(\d+) out=(.*)")
_SEGMENT = re.compile(r"(.*?) ?\|(\d+)-(\d+)\|")


@dataclass(frozen=True)
class Usage:
    sentences: list[list[str]]
    best: Keys  # of the entries in best translations, once for each use
    searched: Keys  # of those in the search lattice, sorted


def hierarchical_usage(
    decoder: Decoder, sentences: list[list[str]], origin: str, threads: int | None
) -> Usage:
    pop_limit = min(USAGE_POP_LIMIT, decoder.search.pop_limit)
    decoder = decoder.with_search(pop_limit=pop_limit)
    if has_budget():
        decoder, threads = fitted(decoder, pop_limit, DevSize.of(map(len, sentences)), threads)
    workers = Workers(partial(_same, decoder), threads)
    numbered = list(enumerate(sentences, 1))
    best, searched = [], [np.zeros(0, np.uint64)]
    for used, lattice in workers.each("Translating", partial(_search, origin), numbered):
        best.append(used)
        searched.append(lattice)
        if len(searched) > _LATTICES_AT_ONCE:
            searched = [np.unique(np.concatenate(searched))]
    return Usage(sentences, np.concatenate(best), np.unique(np.concatenate(searched)))


def _same(decoder: Decoder) -> Decoder:
    return decoder


def _search(origin: str, decoder: Decoder, numbered: tuple[int, list[str]]) -> tuple[Keys, Keys]:
    with at_line(origin, numbered[0]):
        return decoder.rules_searched(" ".join(numbered[1]))


def find_moses(given: StrPath | None) -> Path:
    root = os.environ.get("MOSES_ROOT")
    program = Path(given) if given else Path(root, "bin/moses") if root else None
    if program is None or not program.is_file():
        raise InputError(
            "a phrase-based system needs Moses to decode: give --moses, or set MOSES_ROOT"
        )
    return program.resolve()


def phrase_usage(
    moses: Path, ini: Ini, sentences: list[list[str]], folder: Path, threads: int | None
) -> Usage:
    write_lines(folder / "dev", map(" ".join, sentences))
    ini.write(folder / "moses.ini")
    search = ["-output-search-graph", "graph", "-report-segmentation"]
    options = ["-f", "moses.ini", "-i", "dev", "-v", "0", "-threads", str(thread_count(threads))]
    translations = run_program("Moses", [moses, *options, *search], folder=folder)

    def keys(entries: Iterator[tuple[int | str, str, str, str]]) -> Keys:
        return np.fromiter(map(partial(_key, sentences), entries), np.uint64)

    best = (
        (number, first, last, target)
        for number, line in enumerate(translations.split("\n"))
        for target, first, last in _SEGMENT.findall(line)
    )
    lines = map(_COVERED.fullmatch, read_lines(folder / "graph"))
    searched = {(match[1], match[2], match[3], match[4]) for match in lines if match}
    return Usage(sentences, keys(best), np.unique(keys(iter(searched))))


def _key(sentences: Sequence[list[str]], entry: tuple[int | str, str, str, str]) -> int:
    number, first, last, target = entry
    source = sentences[int(number)][int(first) : int(last) + 1]
    return _engine.TextKeys.of_phrases(source, split_words(target))
