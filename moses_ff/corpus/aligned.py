"""A word-aligned corpus, checked and coded as integers."""

import re
from array import array
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.corpus.text import common_length, read_sentences, split_words
from moses_ff.errors import InputError
from moses_ff.files import StrPath, error_at, name_of, read_lines, require_files
from moses_ff.machine.memory import require_memory
from moses_ff.progress import log

MAX_SENTENCE_LENGTH = 1000

_BYTES_A_WORD = 64  # at the peak of checking the corpus and weighing its links
_LINES_AT_ONCE = 10_000
_LINK = re.compile(r"[0-9]{1,9}-[0-9]{1,9}")
_LINKS = re.compile(rf"\s*(?:{_LINK.pattern}(?:\s+|$))*", re.ASCII)

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Text:
    """One side: the words of all sentences in a row."""

    words: Integers
    lengths: Integers

    @property
    def starts(self) -> Integers:
        """Where each sentence begins, and then the end."""
        return np.concatenate(([0], np.cumsum(self.lengths)))

    def select(self, sentences: NDArray[np.bool_]) -> "Text":
        return Text(self.words[np.repeat(sentences, self.lengths)], self.lengths[sentences])


@dataclass(frozen=True)
class AlignedCorpus:
    vocabulary: list[str]  # of both languages, the most frequent word first
    source: Text
    target: Text
    link_sources: Integers  # positions in `source.words`
    link_targets: Integers  # positions in `target.words`, rising

    def select(self, sentences: NDArray[np.bool_]) -> "AlignedCorpus":
        sources, targets = (np.repeat(sentences, t.lengths) for t in (self.source, self.target))
        kept = targets[self.link_targets]
        return AlignedCorpus(
            self.vocabulary,
            self.source.select(sentences),
            self.target.select(sentences),
            np.cumsum(sources)[self.link_sources[kept]] - 1,
            np.cumsum(targets)[self.link_targets[kept]] - 1,
        )

    def sample(self, count: int, random: np.random.Generator) -> "AlignedCorpus":
        """At most `count` of the pairs."""
        return self.select(random.permutation(len(self.source.lengths)) < count)

    def sentences(self) -> list[list[list[str]]]:
        """The source's and the target's, as words."""
        words = np.array(self.vocabulary, object)
        return [
            [part.tolist() for part in np.split(words[text.words], text.starts[1:-1])]
            for text in (self.source, self.target)
        ]

    def coded(self) -> dict[str, NDArray[Any]]:
        """What `engine_corpus` takes."""
        sentence_start = np.repeat(self.source.starts[:-1], self.source.lengths)
        linked = self.link_sources - sentence_start[self.link_sources]
        link_counts = np.bincount(self.link_targets + 1, minlength=len(self.target.words) + 1)
        return {
            "words": np.frombuffer("\n".join(self.vocabulary).encode(), np.uint8),
            "source": self.source.words.astype(np.uint32) + _engine.FIRST_WORD,
            "source_starts": self.source.starts,
            "target": self.target.words.astype(np.uint32) + _engine.FIRST_WORD,
            "target_starts": self.target.starts,
            "first_link": np.cumsum(link_counts, dtype=np.uint64),
            "linked_source": linked.astype(np.uint16),
        }


def engine_corpus(coded: Mapping[str, NDArray[Any]]) -> _engine.Corpus:
    names = ("source", "source_starts", "target", "target_starts", "first_link", "linked_source")
    words = coded["words"].tobytes().decode().split("\n")
    return _engine.Corpus(words, *(coded[name] for name in names))


def read_aligned_corpus(
    source: StrPath, target: StrPath, alignment: StrPath | None
) -> AlignedCorpus:
    """Read parallel files, skipping and counting the pairs that can give no rule.

    Without an `alignment`, for work that needs none, only each pair's first words are linked.
    """
    require_files(source, target, *filter(None, [alignment]))
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    sources, targets = _read_text(source, numbers), _read_text(target, numbers)
    require_memory(_BYTES_A_WORD * (len(sources.words) + len(targets.words)), "the corpus")
    sizes = {source: sources.lengths, target: targets.lengths}
    if alignment:
        links, sizes[alignment] = _read_links(alignment)
    link_counts = sizes[alignment] if alignment else np.ones_like(sources.lengths)
    pairs = common_length({path: counts.tolist() for path, counts in sizes.items()})
    sources, targets = (Text(text.words, text.lengths[:pairs]) for text in (sources, targets))
    link_counts = link_counts[:pairs]
    if not alignment:
        links = np.zeros((pairs, 2), np.int64)

    lengths = np.stack([sources.lengths, targets.lengths], axis=1)
    filled = lengths.min(axis=1) > 0
    sentence_of_link = np.repeat(np.arange(len(link_counts)), link_counts)
    of_filled = filled[sentence_of_link]
    _require_links_inside(
        alignment or source, links[of_filled], sentence_of_link[of_filled], lengths
    )
    usable = _usable_pairs(filled, lengths.max(axis=1) <= MAX_SENTENCE_LENGTH, link_counts > 0)
    if not usable.any():
        raise InputError(f"{name_of(source)} and {name_of(target)} have no aligned sentence pair")

    sources, targets = sources.select(usable), targets.select(usable)
    links = links[usable[sentence_of_link]]
    link_counts = link_counts[usable]
    source_starts = np.repeat(sources.starts[:-1], link_counts)
    link_targets = links[:, 1] + np.repeat(targets.starts[:-1], link_counts)
    # Sorts the links by target and source, and drops those given twice.
    _, order = np.unique(link_targets * MAX_SENTENCE_LENGTH + links[:, 0], return_index=True)

    # Frequent words get small numbers, which pack into fewer bytes.
    frequencies = np.bincount(np.concatenate([sources.words, targets.words]))
    by_frequency = np.argsort(-frequencies, kind="stable")
    new_number = np.argsort(by_frequency)
    words = list(numbers)
    return AlignedCorpus(
        [words[number] for number in by_frequency[: np.count_nonzero(frequencies)]],
        Text(new_number[sources.words], sources.lengths),
        Text(new_number[targets.words], targets.lengths),
        (links[:, 0] + source_starts)[order],
        link_targets[order],
    )


def _read_text(path: StrPath, numbers: defaultdict[str, int]) -> Text:
    words, lengths = array("q"), array("q")
    for sentence in read_sentences(path):
        words.extend(map(numbers.__getitem__, sentence))
        lengths.append(len(sentence))
    return Text(np.asarray(words), np.asarray(lengths))


def _read_links(path: StrPath) -> tuple[Integers, Integers]:
    positions, counts = array("q"), array("q")
    unread = read_lines(path)
    while lines := list(islice(unread, _LINES_AT_ONCE)):
        for number, line in enumerate(lines, len(counts) + 1):
            if not _LINKS.fullmatch(line):
                word = next(word for word in split_words(line) if not _LINK.fullmatch(word))
                raise error_at(path, number, f"{word[:40]!r} is not a link such as 0-1")
        numbers = " ".join(lines).replace("-", " ").strip()
        positions.frombytes(np.fromstring(numbers, np.int64, sep=" ").tobytes())
        counts.extend(line.count("-") for line in lines)
    return np.asarray(positions).reshape(-1, 2), np.asarray(counts)


def _require_links_inside(
    path: StrPath, links: Integers, sentences: Integers, lengths: Integers
) -> None:
    limits = lengths[sentences]
    outside = np.flatnonzero((links >= limits).any(axis=1))
    if not len(outside):
        return
    (i, j), (source_length, target_length) = links[outside[0]], limits[outside[0]]
    cause = (
        f"the link {i}-{j} is outside a pair of {source_length} source"
        f" and {target_length} target words"
    )
    if (links[:, ::-1] < limits).all():
        cause += "; every link would fit with the source and the target swapped"
    elif links.min() > 0 and (links <= limits).all():
        cause += "; these links seem to count from 1, and must count from 0"
    raise error_at(path, sentences[outside[0]] + 1, cause)


def _usable_pairs(
    filled: NDArray[np.bool_], short: NDArray[np.bool_], linked: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    usable = np.ones_like(filled)
    for passes, fault in (
        (filled, "an empty side"),
        (short, f"a side of over {MAX_SENTENCE_LENGTH:,} words"),
        (linked, "having no links"),
    ):
        if len(skipped := np.flatnonzero(usable & ~passes)):
            log.warning(
                "Pairs skipped for %s: %d (first at line %d)", fault, len(skipped), skipped[0] + 1
            )
        usable &= passes
    return usable
