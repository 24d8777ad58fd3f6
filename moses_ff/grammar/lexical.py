"""Each corpus word's factor in the lexical weights of the rules that hold it."""

import numpy as np
from numpy.typing import NDArray

from moses_ff.corpus.aligned import AlignedCorpus, Compact, Integers

_DECIMALS = 7  # Moses' lexical tables have this many


def lexical_factors(corpus: AlignedCorpus) -> dict[str, NDArray[np.float64]]:
    """For the source and the target: each word's mean probability given the words it is linked to.

    A word with no link is linked to a null word, which counts like any other.
    """
    source, target = corpus.source.words, corpus.target.words
    null = len(corpus.vocabulary)
    lone_sources = _unlinked(corpus.link_sources, len(source))
    lone_targets = _unlinked(corpus.link_targets, len(target))
    # One more position on each side stands for the null word.
    sources = np.concatenate(
        [corpus.link_sources, lone_sources, np.full(len(lone_targets), len(source))]
    )
    targets = np.concatenate(
        [corpus.link_targets, np.full(len(lone_sources), len(target)), lone_targets]
    )
    source_words, target_words = np.append(source, null)[sources], np.append(target, null)[targets]
    _, pair, pair_counts = np.unique(
        source_words.astype(np.int64) * (null + 1) + target_words,
        return_inverse=True,
        return_counts=True,
    )

    def factors(positions: Integers, size: int, given: Integers) -> NDArray[np.float64]:
        probabilities = pair_counts[pair] / np.bincount(given)[given]
        rounded = np.maximum(probabilities.round(_DECIMALS), 10.0**-_DECIMALS)
        means: NDArray[np.float64] = (
            np.bincount(positions, rounded)[:size] / np.bincount(positions)[:size]
        )
        return means

    return {
        "source_factors": factors(sources, len(source), target_words),
        "target_factors": factors(targets, len(target), source_words),
    }


def _unlinked(linked: Compact, size: int) -> Integers:
    return np.flatnonzero(np.bincount(linked, minlength=size) == 0)
