"""Learns how to treat unknown words from those that a corpus has only once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from moses_ff.corpus.aligned import AlignedCorpus, Compact
from moses_ff.text.respelling import Respeller

_MOST_TRIALS = 10_000
_STEM = 5  # letters of a translation that must be right
_DOUBT = 5  # failed trials that every kind of guess starts with
# A wrong guess reads as a translation, where a copy shows that it is none. So a kind of guess must
# beat the copy by this share of how often a well-known word is right.
_LEAST_ADVANTAGE = 0.2
_WELL_KNOWN = 10  # uses


def learn_respeller(corpus: AlignedCorpus) -> Respeller:
    words, source, target = corpus.vocabulary, corpus.source, corpus.target
    seen = np.bincount(source.words, minlength=len(words))
    # A word has a rule of its own where its target words are linked to nothing else.
    is_shared = np.bincount(corpus.link_targets)[corpus.link_targets] > 1
    is_alone = np.zeros(len(source.words), bool)
    is_alone[corpus.link_sources] = True
    is_alone[corpus.link_sources[is_shared]] = False
    alone = np.bincount(source.words[is_alone], minlength=len(words))
    # A word that the target text has too is a name or a loan, and is copied.
    is_known = (alone > 0) | (seen > 1) | (np.bincount(target.words, minlength=len(words)) > 0)
    guesser = Respeller({words[i]: int(alone[i]) for i in np.flatnonzero(is_known)}, {})
    translations = _likeliest_translations(corpus)

    def share_right(guessed: Sequence[str], reference: Sequence[str]) -> float:
        stems = {word.lower()[:_STEM] for word in reference}
        right = sum(translations.get(word, "").lower()[:_STEM] in stems for word in guessed)
        return right / len(guessed)

    trials: defaultdict[str, list[tuple[float, bool]]] = defaultdict(list)
    for word, reference in _uses(corpus, seen == 1):
        for kind, guessed in guesser.guesses(word):
            trials[kind].append((share_right(guessed, reference), word in reference))
    # In a loosely translated corpus even well-known words often miss their translation.
    usual = [
        share_right([word], reference) for word, reference in _uses(corpus, seen > _WELL_KNOWN)
    ]
    least = _LEAST_ADVANTAGE * (sum(usual) + 1) / (len(usual) + 1)
    worth = {}
    for kind, outcomes in sorted(trials.items()):
        guess, copy = np.sum(outcomes, axis=0) / (len(outcomes) + _DOUBT)
        if guess >= 2 * copy + least:
            worth[kind] = round(float(guess), 3)
    return Respeller(guesser.counts, worth)


def _uses(corpus: AlignedCorpus, is_wanted: NDArray[np.bool_]) -> Iterator[tuple[str, list[str]]]:
    """Some of the wanted source words, each once, with the translation of a sentence of theirs."""
    source, target, words = corpus.source, corpus.target, corpus.vocabulary
    place_of = np.zeros(len(words), np.int64)
    place_of[source.words] = np.arange(len(source.words), dtype=np.int32)
    places = place_of[is_wanted]
    places = places[:: 1 + len(places) // _MOST_TRIALS]
    starts = target.starts
    for place, sentence in zip(
        places, np.searchsorted(source.starts, places, "right"), strict=True
    ):
        reference = target.words[starts[sentence - 1] : starts[sentence]]
        yield words[source.words[place]], [words[i] for i in reference]


def _likeliest_translations(corpus: AlignedCorpus) -> dict[str, str]:
    """For each linked source word, by the Dice coefficient, which passes over articles."""
    size = len(corpus.vocabulary)
    sources: Compact = corpus.source.words[corpus.link_sources]
    targets: Compact = corpus.target.words[corpus.link_targets]
    pairs, counts = np.unique(sources.astype(np.int64) * size + targets, return_counts=True)
    own, other = np.divmod(pairs, size)
    dice = counts**2 / (np.bincount(sources)[own] + np.bincount(targets)[other])
    order, words = np.argsort(dice, kind="stable"), corpus.vocabulary
    return {words[i]: words[j] for i, j in zip(own[order], other[order], strict=True)}
