"""Word alignment of a tokenised corpus."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

from moses_ff.corpus.eflomal_program import align_both_ways, find_eflomal
from moses_ff.corpus.size import CorpusSize
from moses_ff.corpus.symmetrization import DEFAULT_HEURISTIC, HEURISTICS, Link, symmetrize
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of, require_files, require_output, write_lines
from moses_ff.machine.memory import MB, Needs, within_budget
from moses_ff.machine.parallel import thread_count
from moses_ff.progress import log, progress
from moses_ff.text.words import common_length, read_sentences

MAX_ALIGNED_LENGTH = 200


@dataclass(frozen=True)
class AlignmentCounts:
    """How many sentence pairs were aligned, and how many skipped for each reason."""

    aligned: int
    empty: int
    too_long: int


def align(
    source: StrPath,
    target: StrPath,
    output: StrPath,
    *,
    heuristic: str = DEFAULT_HEURISTIC,
    threads: int | None = None,
) -> AlignmentCounts:
    """Write a line of source-target links, such as `0-0 1-2`, for each pair of tokenised lines.

    A pair with an empty side, or one of over `MAX_ALIGNED_LENGTH` words, gets an empty line.
    eflomal samples and takes no seed, so runs differ slightly.
    """
    if heuristic not in HEURISTICS:
        raise InputError(f"no heuristic is called {heuristic!r}; choose {', '.join(HEURISTICS)}")
    require_files(source, target)
    require_output(output, [source, target])
    find_eflomal()

    sources, targets = _read(source), _read(target)
    del sources[common_length({source: sources, target: targets}) :]
    filled = [row for row in range(len(sources)) if sources[row] and targets[row]]
    rows = [
        row for row in filled if max(len(sources[row]), len(targets[row])) <= MAX_ALIGNED_LENGTH
    ]
    counts = AlignmentCounts(len(rows), len(sources) - len(filled), len(filled) - len(rows))
    if not rows:
        raise InputError(
            f"{name_of(source)} and {name_of(target)} have no sentence pair"
            f" with 1 to {MAX_ALIGNED_LENGTH} words on each side"
        )

    with within_budget(
        lambda: alignment_needs(CorpusSize.of_sentences(sources, targets), is_read=True)
    ):
        _announce(counts)
        directions = align_both_ways(
            [sources[row] for row in rows],
            [targets[row] for row in rows],
            thread_count(threads),
            output,
        )
        write_lines(output, _lines(len(sources), rows, directions, heuristic))
    return counts


def alignment_needs(size: CorpusSize, *, is_read: bool = False) -> Needs:
    """Most of it is eflomal's, with both directions at once."""
    text = 0 if is_read else size.bytes_at(word=9, type=100) + 150 * size.sentences
    return {"aligning words": 5 * MB + text + size.bytes_at(word=42, type=250)}


def _lines(
    count: int, rows: list[int], directions: Iterator[tuple[set[Link], set[Link]]], heuristic: str
) -> Iterator[str]:
    """`directions` has the links of the `rows`. The others of the `count` lines are empty."""
    written = 0
    with progress("Symmetrising", "pairs", len(rows)) as advance:
        for row, (forward, reverse) in zip(rows, directions, strict=True):
            yield from [""] * (row - written)
            yield " ".join(f"{i}-{j}" for i, j in symmetrize(forward, reverse, heuristic))
            written = row + 1
            advance(1)
    yield from [""] * (count - written)


def _read(path: StrPath) -> list[tuple[str, ...]]:
    return [tuple(map(sys.intern, words)) for words in read_sentences(path)]


def _announce(counts: AlignmentCounts) -> None:
    log.info("Aligning %s sentence pairs", f"{counts.aligned:,}")
    if counts.empty:
        log.warning("Pairs skipped for an empty side: %d", counts.empty)
    if counts.too_long:
        log.warning(
            "Pairs skipped for a side of over %d words: %d", MAX_ALIGNED_LENGTH, counts.too_long
        )
