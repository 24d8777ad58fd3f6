"""Word alignment of a tokenised corpus."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from moses_ff._training import MAX_ALIGNED_LENGTH as MAX_ALIGNED_LENGTH
from moses_ff.corpus.aligned import Text, read_text
from moses_ff.corpus.aligner import Aligner
from moses_ff.corpus.size import CorpusSize, TextSize
from moses_ff.corpus.symmetrization import DEFAULT_HEURISTIC, HEURISTICS, symmetrize
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of, require_files, require_output, write_lines
from moses_ff.machine.memory import MB, Needs, within_budget
from moses_ff.progress import log
from moses_ff.text.words import common_length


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
    seed: int = 1,
    model: StrPath | None = None,
    save_model: StrPath | None = None,
    threads: int | None = None,
) -> AlignmentCounts:
    """Write a line of source-target links, such as `0-0 1-2`, for each pair of tokenised lines.

    A pair with an empty side, or one of over `MAX_ALIGNED_LENGTH` words, gets an empty line.
    The aligner starts from what it wrote to `save_model` before, if that is given as `model`.
    """
    if heuristic not in HEURISTICS:
        raise InputError(f"no heuristic is called {heuristic!r}; choose {', '.join(HEURISTICS)}")
    inputs = [source, target, *filter(None, [model])]
    require_files(*inputs)
    require_output(output, inputs)
    if save_model:
        require_output(save_model, [*inputs, output])

    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    texts = read_text(source, numbers), read_text(target, numbers)
    pairs = common_length({source: texts[0].lengths.tolist(), target: texts[1].lengths.tolist()})
    lengths = np.stack([text.lengths[:pairs] for text in texts])
    filled = lengths.min(axis=0) > 0
    usable = filled & (lengths.max(axis=0) <= MAX_ALIGNED_LENGTH)
    counts = AlignmentCounts(int(usable.sum()), int((~filled).sum()), int((filled & ~usable).sum()))
    if not counts.aligned:
        raise InputError(
            f"{name_of(source)} and {name_of(target)} have no sentence pair"
            f" with 1 to {MAX_ALIGNED_LENGTH} words on each side"
        )
    sides = Text(texts[0].words, lengths[0]), Text(texts[1].words, lengths[1])
    texts = sides = sides[0].select(usable), sides[1].select(usable)
    size = CorpusSize(*map(TextSize.of, sides))

    with within_budget(lambda: alignment_needs(size, is_read=True)):
        _announce(counts)
        aligner = Aligner(sides, list(numbers), seed, threads, model)
        write_lines(output, _lines(aligner, usable, heuristic))
        if save_model:
            aligner.save(save_model)
    return counts


def alignment_needs(size: CorpusSize, *, is_read: bool = False) -> Needs:
    """Most of it is the samplers' counts of word pairs. It is fitted to four language pairs."""
    text = 0 if is_read else size.bytes_at(word=9, type=100) + 50 * size.sentences
    return {"aligning words": 20 * MB + text + size.bytes_at(word=36, type=2000)}


def _lines(aligner: Aligner, usable: NDArray[np.bool_], heuristic: str) -> Iterator[str]:
    directions = aligner.links()
    for is_usable in usable:
        links = symmetrize(*next(directions), heuristic) if is_usable else []
        yield " ".join(f"{i}-{j}" for i, j in links)


def _announce(counts: AlignmentCounts) -> None:
    log.info("Aligning %s sentence pairs", f"{counts.aligned:,}")
    if counts.empty:
        log.warning("Pairs skipped for an empty side: %d", counts.empty)
    if counts.too_long:
        log.warning(
            "Pairs skipped for a side of over %d words: %d", MAX_ALIGNED_LENGTH, counts.too_long
        )
