"""What a word-aligned corpus says about each source word and span, as the network learns it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from moses_ff.corpus.aligned import AlignedCorpus, Compact, Integers, Text
from moses_ff.models.nn.layers import Floats
from moses_ff.models.trained.spellings import Spellings

_UNLINKED = ""  # what a word without links is translated as
_MARKERS = ("<s>", "</s>")


@dataclass(frozen=True)
class Batch:
    """Sentences of one length, with their markers."""

    sentences: Integers
    starts: Integers  # in `Examples.words`
    length: int

    @property
    def count(self) -> int:
        return len(self.sentences)

    @cached_property
    def positions(self) -> Integers:
        """In `Examples.words`, by position in the sentence and then by sentence."""
        return (self.starts + np.arange(self.length)[:, None]).ravel()

    def split(self, parts: int) -> list["Batch"]:
        return [
            Batch(self.sentences[i::parts], self.starts[i::parts], self.length)
            for i in range(min(parts, self.count))
        ]


@dataclass(frozen=True)
class NoiseContrast:
    """For each of some words, the pairs observed there and then its noise samples."""

    pairs: Integers
    is_observed: Floats
    weights: Floats
    words: Integers  # that each belongs to


@dataclass(frozen=True)
class SpanFacts:
    """Of a batch's spans, by width, then first word, then sentence."""

    is_phrase: NDArray[np.bool_]  # it has a link, and none leaves it
    swapped: Floats  # 1 if its last word is translated before its first, 0 if after, else 1/2
    first: Integers  # of the target words that it is linked to
    last: Integers


class Examples:
    """Arrays over the words of all sentences, each sentence between two markers.

    A pair is a source word with one target word that it is linked to, or with none. A target
    word without links pairs with the source of the next link.
    """

    def __init__(self, corpus: AlignedCorpus, neighbour_count: int) -> None:
        self.lengths = corpus.source.lengths + 2
        self.starts = np.cumsum(self.lengths) - self.lengths
        sources, targets = between_markers(corpus.source), between_markers(corpus.target)
        self.source_words, numbers = numbered(corpus.source, corpus.vocabulary)
        self.words = np.full(self.lengths.sum(), len(self.source_words) + 1)
        self.words[self.starts], self.words[sources] = len(self.source_words), numbers
        self.source_words += _MARKERS
        self.word_counts = np.bincount(self.words)
        self.spellings = Spellings(self.source_words, self.word_counts)

        self.target_words, numbers = numbered(corpus.target, corpus.vocabulary)
        # The most frequent words are classes of their own. Then come the rest, and the markers.
        self.neighbour_count = min(neighbour_count, len(self.target_words))
        self._classes = np.full(targets[-1] + 2, self.neighbour_count + 1)
        self._classes[targets] = np.minimum(numbers, self.neighbour_count)
        self.class_shares = (np.bincount(self._classes) / len(self._classes)).astype(np.float32)
        self.target_words.append(_UNLINKED)

        linked = sources[corpus.link_sources]
        self._place_translations(linked, targets[corpus.link_targets], targets)
        unlinked = sources[self._link_counts[sources] == 0]
        inserted, hosts = self._hosts(corpus.link_targets, targets)
        nothing = np.full(len(unlinked), len(self.target_words) - 1)
        self._index_pairs(
            np.concatenate([linked, linked[hosts], unlinked]),
            np.concatenate([numbers[corpus.link_targets], numbers[inserted], nothing]),
        )

    def batches(
        self, sentences: Integers, words: int, random: np.random.Generator
    ) -> Iterator[Batch]:
        """All of `sentences` in a random order, about so many words at a time."""
        shuffled = random.permutation(sentences)
        groups = []
        for length in np.unique(self.lengths[sentences]):
            equal = shuffled[self.lengths[shuffled] == length]
            groups += np.array_split(equal, min(len(equal), -(-len(equal) * length // words)))
        for number in random.permutation(len(groups)):
            group = groups[number]
            length = int(self.lengths[group[0]])
            yield Batch(group, self.starts[group], length)

    def with_noise(
        self, positions: Integers, samples: int, random: np.random.Generator
    ) -> NoiseContrast:
        """Noise samples are pairs of the same word, drawn by frequency.

        They are weighted by how many pairs the word has on average, so that a context also learns
        to call for more of them or fewer.
        """
        first_own = self._first_pair_of_place[positions]
        own_counts = self._first_pair_of_place[positions + 1] - first_own
        sizes = own_counts + samples
        word_of = np.repeat(np.arange(len(positions)), sizes)
        offset = np.arange(len(word_of)) - (np.cumsum(sizes) - samples)[word_of]
        is_observed = offset < 0
        words = self.words[positions]
        first, end = self._first_pair_of_word[words], self._first_pair_of_word[words + 1]
        # Evenly spaced draws follow the frequencies more closely than independent ones.
        shares = (random.random(len(words))[:, None] + np.arange(samples)) / samples
        drawn = first[:, None] + (shares * (end - first)[:, None]).astype(np.int64)
        pairs = np.empty(len(word_of), np.int64)
        pairs[is_observed] = self._pairs_by_place[
            ((first_own + own_counts)[word_of] + offset)[is_observed]
        ]
        pairs[~is_observed] = self._pairs_by_word[drawn.ravel()]
        weights = np.where(is_observed, 1, ((end - first) / self.word_counts[words])[word_of])
        return NoiseContrast(
            pairs, is_observed.astype(np.float32), weights.astype(np.float32), word_of
        )

    def span_facts(self, batch: Batch, widths: Sequence[int]) -> SpanFacts:
        """For the spans between the markers that have one of the rising `widths`."""
        inner = batch.positions.reshape(batch.length, -1)[1:-1]
        starts, ends = self._first_target[inner], self._last_target[inner]
        counts = self._link_counts[inner]
        middles = np.where(counts > 0, starts + ends, np.nan)
        first, last, links = starts, ends, counts
        parts = []
        for width in range(1, widths[-1] + 1):
            if width > 1:
                first = np.minimum(first[:-1], starts[width - 1 :])
                last = np.maximum(last[:-1], ends[width - 1 :])
                links = links[:-1] + counts[width - 1 :]
            if width in widths:
                parts.append((first, last, links, middles[: len(first)] - middles[width - 1 :]))
        first, last, links, lead = (
            np.concatenate(each).ravel() for each in zip(*parts, strict=True)
        )
        arriving = self._links_before_target[last + 1] - self._links_before_target[first]
        swapped = 0.5 + 0.5 * ((lead > 0).astype(np.float32) - (lead < 0))
        return SpanFacts((links > 0) & (arriving == links), swapped, first, last)

    def neighbours(self, first: Integers, last: Integers, random: np.random.Generator) -> Integers:
        """The classes before and after target phrases.

        As in extraction, a phrase may take in an unlinked word at its edge, or not.
        """
        outward = np.array([-1, 1])
        places = np.column_stack([first, last]) + outward
        grows = self._is_unlinked[places] & (random.random(places.shape) < 0.5)
        return np.asarray(self._classes.take(places + outward * grows))

    def _hosts(self, linked: Compact, places: Integers) -> tuple[Integers, Integers]:
        """The target words without links, each with the next link of its sentence."""
        unlinked = np.flatnonzero(self._is_unlinked[places[: linked[-1]]])
        hosts = np.searchsorted(linked, unlinked)
        same_sentence = places[linked[hosts]] - places[unlinked] == linked[hosts] - unlinked
        return unlinked[same_sentence], hosts[same_sentence]

    def _index_pairs(self, places: Integers, targets: Integers) -> None:
        codes, pairs = np.unique(
            self.words[places] * len(self.target_words) + targets, return_inverse=True
        )
        self.pair_sources, self.pair_targets = np.divmod(codes, len(self.target_words))
        self.pair_counts = np.bincount(pairs)
        self._pairs_by_word = np.repeat(np.arange(len(codes)), self.pair_counts)
        self._first_pair_of_word = firsts(self.words[places], len(self.source_words))
        self._pairs_by_place = pairs[np.argsort(places, kind="stable")]
        self._first_pair_of_place = firsts(places, len(self.words))

    def _place_translations(self, sources: Integers, targets: Integers, words: Integers) -> None:
        """From the two ends of each link, and the places of all target words."""
        self._link_counts = np.bincount(sources, minlength=len(self.words))
        self._first_target = np.full(len(self.words), len(self._classes) - 1)
        self._last_target = np.zeros(len(self.words), np.int64)
        np.minimum.at(self._first_target, sources, targets)
        np.maximum.at(self._last_target, sources, targets)
        self._links_before_target = firsts(targets, len(self._classes))
        self._is_unlinked = np.zeros(len(self._classes), bool)
        self._is_unlinked[words] = True
        self._is_unlinked[targets] = False


def between_markers(text: Text) -> Integers:
    """Each word's place, once every sentence has one more before it and after it."""
    sentences = np.repeat(np.arange(len(text.lengths)), text.lengths)
    return np.arange(len(sentences)) + 2 * sentences + 1


def numbered(text: Text, vocabulary: Sequence[str]) -> tuple[list[str], Integers]:
    """The text's own words, the most frequent first, and the text in their numbers."""
    counts = np.bincount(text.words)
    ranked = np.argsort(-counts, kind="stable")
    return [vocabulary[i] for i in ranked[: np.count_nonzero(counts)]], np.argsort(ranked)[
        text.words
    ]


def firsts(keys: Integers | Compact, size: int) -> Integers:
    """Where each key's items would begin if they were sorted, and then the end."""
    return np.concatenate([[0], np.cumsum(np.bincount(keys, minlength=size))])
