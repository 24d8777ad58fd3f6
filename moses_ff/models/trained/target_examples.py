"""Each target word of a corpus with what the target-context model predicts it from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from moses_ff.corpus.aligned import AlignedCorpus, Integers
from moses_ff.models.nn.rows import ranges
from moses_ff.models.trained.examples import Batch, Examples, between_markers, firsts, numbered
from moses_ff.models.trained.spellings import Spellings

_LOOKS_LEFT = 0.1  # how often an unlinked word ends its rule, and so goes with the word before
_UNSEEN_COUNT = 2  # a source word is taken to have had so many more, random translations
_LEAST_RANDOM_SHARE = 0.1


@dataclass(frozen=True)
class TargetBatch:
    """The target words of a batch's sentences, and then each one's end marker."""

    places: Integers  # in `TargetExamples.words`
    sentences: Integers  # their numbers in the batch
    depths: Integers  # how many words, and the start marker, come before
    sources: Integers  # the position of each word's source word
    earlier_sources: Integers  # the same for the word before it


class TargetExamples:
    """Arrays over the target words of all sentences, each sentence between two markers.

    A word's source word is the middle one that it is linked to. A word without links takes that of
    the next linked word, or else of the last.
    """

    def __init__(self, corpus: AlignedCorpus, examples: Examples) -> None:
        self._examples = examples
        self._lengths = corpus.target.lengths + 2
        self._starts = np.cumsum(self._lengths) - self._lengths
        ends, places = self._starts + self._lengths - 1, between_markers(corpus.target)
        self.vocabulary, numbers = numbered(corpus.target, corpus.vocabulary)
        self.words = np.full(self._lengths.sum(), len(self.vocabulary) + 1, np.int32)
        self.words[self._starts], self.words[places] = len(self.vocabulary), numbers
        self.vocabulary += ["<s>", "</s>"]
        self.counts = np.bincount(self.words)
        self.spellings = Spellings(self.vocabulary, self.counts)

        self._sources = self._source_positions(corpus, places)
        self._sources[:, self._starts], self._sources[:, ends] = 0, examples.lengths - 1
        source_words = examples.words[np.repeat(examples.starts, self._lengths) + self._sources[0]]
        self._words_by_source = self.words[np.argsort(source_words, kind="stable")]
        self._first_of_source = firsts(source_words, len(examples.source_words))

    def of(self, batch: Batch, random: np.random.Generator | None) -> TargetBatch:
        starts = self._starts[batch.sentences]
        places, sentences = ranges(starts + 1, self._lengths[batch.sentences] - 1)
        looks_left = random.random(len(places)) < _LOOKS_LEFT if random else 0 * places
        sources = self._sources[looks_left.astype(np.int64), places].astype(np.int64)
        depths = places - starts[sentences]
        return TargetBatch(places, sentences, depths, sources, np.roll(sources, 1) * (depths > 1))

    def noise(self, source_words: Integers, samples: int, random: np.random.Generator) -> Integers:
        """For each source word a row of its translations, drawn by frequency, and of any words."""
        first, end = self._first_of_source[source_words], self._first_of_source[source_words + 1]
        own = ((1 - _LEAST_RANDOM_SHARE) * (end - first) / (end - first + _UNSEEN_COUNT))[:, None]
        is_own = (random.random(own.shape) + np.arange(samples)) / samples < own
        start = np.where(is_own, first[:, None], 0)
        size = np.where(is_own, (end - first)[:, None], len(self.words))
        drawn = start + (random.random(size.shape) * size).astype(np.int64)
        return np.asarray(self._words_by_source[drawn])

    def _source_positions(self, corpus: AlignedCorpus, places: Integers) -> NDArray[np.int16]:
        """A row in which unlinked words look right first, and one in which they look left."""
        sentence_of = np.repeat(np.arange(len(self._lengths), dtype=np.int32), self._lengths)
        links = firsts(corpus.link_targets, len(places))
        has_link = np.diff(links) > 0
        middles = corpus.link_sources[(links[:-1] + links[1:] - 1)[has_link] // 2]
        is_linked = np.zeros(len(self.words), bool)
        is_linked[places] = has_link
        sentences = sentence_of[is_linked]
        positions = (middles - corpus.source.starts[sentences] + 1).astype(np.int16)
        so_far = np.cumsum(is_linked, dtype=np.int32)
        after, before = (so_far - is_linked).clip(max=len(positions) - 1), (so_far - 1).clip(0)
        after = np.where(sentences[after] == sentence_of, after, before)
        before = np.where(sentences[before] == sentence_of, before, after)
        return np.stack([positions[after], positions[before]])
