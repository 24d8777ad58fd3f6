"""Which entries a tuned system uses on dev data: with our decoder, or with the user's Moses."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from moses_ff import _engine
from moses_ff.corpus.text import split_words
from moses_ff.decoding.decoder import Decoder, at_line
from moses_ff.decoding.ini import Ini
from moses_ff.errors import InputError
from moses_ff.files import StrPath, read_lines, write_lines
from moses_ff.machine.child_process import require_success
from moses_ff.machine.workers import Workers
from moses_ff.parallel import thread_count
from moses_ff.pruning.columns import Keys

_POP_LIMIT = 50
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
    decoder = decoder.with_search(pop_limit=min(_POP_LIMIT, decoder.search.pop_limit))
    workers = Workers(partial(_same, decoder), threads)
    numbered = list(enumerate(sentences, 1))
    best, searched = zip(
        *workers.each("Translating", partial(_search, origin), numbered), strict=True
    )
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
    result = subprocess.run(
        [
            moses,
            "-f",
            "moses.ini",
            "-i",
            "dev",
            "-v",
            "0",
            "-threads",
            str(thread_count(threads)),
            *search,
        ],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    require_success("Moses", result)

    def keys(entries: Iterator[tuple[int | str, str, str, str]]) -> Keys:
        return np.fromiter(map(partial(_key, sentences), entries), np.uint64)

    best = (
        (number, first, last, target)
        for number, line in enumerate(result.stdout.split("\n"))
        for target, first, last in _SEGMENT.findall(line)
    )
    lines = map(_COVERED.fullmatch, read_lines(folder / "graph"))
    searched = {(match[1], match[2], match[3], match[4]) for match in lines if match}
    return Usage(sentences, keys(best), np.unique(keys(iter(searched))))


def _key(sentences: Sequence[list[str]], entry: tuple[int | str, str, str, str]) -> int:
    number, first, last, target = entry
    source = sentences[int(number)][int(first) : int(last) + 1]
    return _engine.TextKeys.of_phrases(source, split_words(target))
