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
from moses_ff.errors import InputError
from moses_ff.files import StrPath, as_bytes, as_text, error_at, name_of, read_lines, require_files
from moses_ff.machine.memory import require_memory
from moses_ff.progress import log
from moses_ff.text.words import common_length, read_sentences, split_words

MAX_SENTENCE_LENGTH = 1000
PEAK_BYTES_A_WORD = 64  # of the corpus, while its links are weighed

_LINES_AT_ONCE = 10_000
_LINK = re.compile(r"[0-9]{1,9}-[0-9]{1,9}")
_LINKS = re.compile(rf"\s*(?:{_LINK.pattern}(?:\s+|$))*", re.ASCII)

Integers = NDArray[np.int64]
Compact = NDArray[np.int32]  # a product of two may overflow


@dataclass(frozen=True)
class Text:
    """One side: the words of all sentences in a row."""

    words: Compact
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
    link_sources: Compact  # positions in `source.words`
    link_targets: Compact  # positions in `target.words`, rising

    def select(self, sentences: NDArray[np.bool_]) -> "AlignedCorpus":
        sources, targets = (np.repeat(sentences, t.lengths) for t in (self.source, self.target))
        kept = targets[self.link_targets]
        return AlignedCorpus(
            self.vocabulary,
            self.source.select(sentences),
            self.target.select(sentences),
            np.cumsum(sources, dtype=np.int32)[self.link_sources[kept]] - 1,
            np.cumsum(targets, dtype=np.int32)[self.link_targets[kept]] - 1,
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
        linked = self.link_sources - _starts_of(self.source, self.source.lengths)[self.link_sources]
        link_counts = np.bincount(self.link_targets + 1, minlength=len(self.target.words) + 1)
        return {
            "words": np.frombuffer(as_bytes("\n".join(self.vocabulary)), np.uint8),
            "source": self.source.words.astype(np.uint32) + _engine.FIRST_WORD,
            "source_starts": self.source.starts,
            "target": self.target.words.astype(np.uint32) + _engine.FIRST_WORD,
            "target_starts": self.target.starts,
            "first_link": np.cumsum(link_counts, dtype=np.uint64),
            "linked_source": linked.astype(np.uint16),
        }


def engine_corpus(coded: Mapping[str, NDArray[Any]]) -> _engine.Corpus:
    names = ("source", "source_starts", "target", "target_starts", "first_link", "linked_source")
    words = as_text(coded["words"].tobytes()).split("\n")
    return _engine.Corpus(words, *(coded[name] for name in names))


def read_aligned_corpus(
    source: StrPath, target: StrPath, alignment: StrPath | None
) -> AlignedCorpus:
    """Read parallel files, skipping and counting the pairs that can give no rule.

    Without an `alignment`, for work that needs none, only each pair's first words are linked.
    """
    require_files(source, target, *filter(None, [alignment]))
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    sources, targets = read_text(source, numbers), read_text(target, numbers)
    require_memory(PEAK_BYTES_A_WORD * (len(sources.words) + len(targets.words)), "the corpus")
    sizes = {source: sources.lengths, target: targets.lengths}
    if alignment:
        links, sizes[alignment] = _read_links(alignment)
    link_counts = sizes[alignment] if alignment else np.ones_like(sources.lengths)
    pairs = common_length({path: counts.tolist() for path, counts in sizes.items()})
    sources, targets = (Text(text.words, text.lengths[:pairs]) for text in (sources, targets))
    link_counts = link_counts[:pairs]
    if not alignment:
        links = np.zeros((pairs, 2), np.int32)

    lengths = np.stack([sources.lengths, targets.lengths], axis=1).astype(np.int32)
    filled = lengths.min(axis=1) > 0
    links, link_counts = _links_of(filled, links, link_counts), link_counts * filled
    _require_links_inside(alignment or source, links, link_counts, lengths)
    usable = _usable_pairs(filled, lengths.max(axis=1) <= MAX_SENTENCE_LENGTH, link_counts > 0)
    if not usable.any():
        raise InputError(f"{name_of(source)} and {name_of(target)} have no aligned sentence pair")

    sources, targets = sources.select(usable), targets.select(usable)
    links, link_counts = _links_of(usable, links, link_counts), link_counts[usable]
    links[:, 0] += _starts_of(sources, link_counts)
    links[:, 1] += _starts_of(targets, link_counts)
    links = _sorted_and_distinct(links)

    # Frequent words get small numbers, which pack into fewer bytes.
    frequencies = np.bincount(sources.words, minlength=len(numbers))
    frequencies += np.bincount(targets.words, minlength=len(numbers))
    by_frequency = np.argsort(-frequencies, kind="stable")
    new_number = np.argsort(by_frequency).astype(np.int32)
    words = list(numbers)
    return AlignedCorpus(
        [words[number] for number in by_frequency[: np.count_nonzero(frequencies)]],
        Text(new_number[sources.words], sources.lengths),
        Text(new_number[targets.words], targets.lengths),
        links[:, 0],
        links[:, 1],
    )


def _links_of(sentences: NDArray[np.bool_], links: Compact, counts: Integers) -> Compact:
    return links if sentences.all() else links[np.repeat(sentences, counts)]


def _starts_of(text: Text, counts: Integers) -> Compact:
    """Each sentence's start, so many times."""
    return np.repeat(text.starts[:-1].astype(np.int32), counts)


def _sorted_and_distinct(links: Compact) -> Compact:
    """By target and then source, which are the high and the low half of a link's bytes."""
    whole = links.view("<i8").ravel()
    whole.sort()
    is_new = np.append(True, whole[1:] != whole[:-1])
    return links if is_new.all() else links[is_new]


def read_text(path: StrPath, numbers: defaultdict[str, int]) -> Text:
    words, lengths = array("i"), array("q")
    for sentence in read_sentences(path):
        words.extend(map(numbers.__getitem__, sentence))
        lengths.append(len(sentence))
    return Text(np.asarray(words), np.asarray(lengths))


def _read_links(path: StrPath) -> tuple[Compact, Integers]:
    positions, counts = array("i"), array("q")
    unread = read_lines(path)
    while lines := list(islice(unread, _LINES_AT_ONCE)):
        for number, line in enumerate(lines, len(counts) + 1):
            if not _LINKS.fullmatch(line):
                word = next(word for word in split_words(line) if not _LINK.fullmatch(word))
                raise error_at(path, number, f"{word[:40]!r} is not a link such as 0-1")
        numbers = " ".join(lines).replace("-", " ").strip()
        positions.frombytes(np.fromstring(numbers, np.int32, sep=" ").tobytes())
        counts.extend(line.count("-") for line in lines)
    return np.asarray(positions).reshape(-1, 2), np.asarray(counts)


def _require_links_inside(
    path: StrPath, links: Compact, counts: Integers, lengths: Compact
) -> None:
    limits = np.repeat(lengths, counts, axis=0)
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
    raise error_at(path, int(np.searchsorted(np.cumsum(counts), outside[0], "right")) + 1, cause)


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
