"""A word-aligned corpus, checked and coded as integers."""

import re
from array import array
from collections import defaultdict
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.corpus.text import common_length, read_sentences, split_words
from moses_ff.errors import InputError
from moses_ff.files import StrPath, error_at, name_of, read_lines, require_files
from moses_ff.progress import log

MAX_SENTENCE_LENGTH = 1000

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

    def to_engine(self) -> _engine.Corpus:
        source_starts = self.source.starts
        sentence_start = np.repeat(source_starts[:-1], self.source.lengths)
        return _engine.Corpus(
            self.vocabulary,
            self.source.words + _engine.FIRST_WORD,
            source_starts,
            self.target.words + _engine.FIRST_WORD,
            self.target.starts,
            np.searchsorted(self.link_targets, np.arange(len(self.target.words) + 1)),
            self.link_sources - sentence_start[self.link_sources],
        )


def read_aligned_corpus(source: StrPath, target: StrPath, alignment: StrPath) -> AlignedCorpus:
    """Read three parallel files, skipping and counting the pairs that can give no rule."""
    require_files(source, target, alignment)
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    sources, targets = _read_text(source, numbers), _read_text(target, numbers)
    links, link_counts = _read_links(alignment)
    sizes = {source: sources.lengths, target: targets.lengths, alignment: link_counts}
    pairs = common_length({path: counts.tolist() for path, counts in sizes.items()})
    sources, targets = (Text(text.words, text.lengths[:pairs]) for text in (sources, targets))
    link_counts = link_counts[:pairs]

    lengths = np.stack([sources.lengths, targets.lengths], axis=1)
    filled = lengths.min(axis=1) > 0
    sentence_of_link = np.repeat(np.arange(len(link_counts)), link_counts)
    of_filled = filled[sentence_of_link]
    _require_links_inside(alignment, links[of_filled], sentence_of_link[of_filled], lengths)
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
    lines = list(read_lines(path))
    for number, line in enumerate(lines, 1):
        if not _LINKS.fullmatch(line):
            word = next(word for word in split_words(line) if not _LINK.fullmatch(word))
            raise error_at(path, number, f"{word[:40]!r} is not a link such as 0-1")
    positions = np.fromstring(" ".join(lines).replace("-", " ").strip(), np.int64, sep=" ")
    return positions.reshape(-1, 2), np.array([line.count("-") for line in lines], np.int64)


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
