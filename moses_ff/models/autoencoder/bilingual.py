"""Trains two autoencoders so that translations predict each other (Zhang et al. 2014)."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain

import numpy as np

from moses_ff.corpus.aligned import AlignedCorpus, Integers
from moses_ff.machine.parallel import ordered_map
from moses_ff.models.autoencoder.autoencoder import Layers, Trees, along_sphere, greedy_forest
from moses_ff.models.autoencoder.needs import BILINGUAL_SENTENCES
from moses_ff.models.autoencoder.phrase_pairs import significant_pairs
from moses_ff.models.autoencoder.projection import fit_nonlinear, projected
from moses_ff.models.autoencoder.settings import EmbedSettings
from moses_ff.models.autoencoder.words import WordVectors
from moses_ff.models.nn.adam import Adam
from moses_ff.models.nn.layers import Floats, affine_gradient, initial_matrix
from moses_ff.progress import log, progress
from moses_ff.text.words import split_words

RECONSTRUCTION_SHARE = 0.15

_MOST_HELD_OUT = 1000  # pairs to stop on, and as many to report on
_PAIRS_A_ROUND = 40_000
_LEAST_STEPS_A_ROUND = 30
_BATCH_SIZE = 128
_ROWS_AT_ONCE = 2048
_RATE, _WORD_RATE = 0.002, 0.05
_L2 = 0.00001


@dataclass(frozen=True)
class Language:
    words: WordVectors
    layers: Layers
    crossing: Floats | None = None  # guesses a translation's vector


class _Side:
    """One language's half of the pairs, and its parameters."""

    def __init__(self, phrases: Sequence[str], pretrained: Language, seed: Sequence[int]) -> None:
        split = list(map(split_words, phrases))
        self._types = list(dict.fromkeys(chain.from_iterable(split)))
        numbers = {word: i for i, word in enumerate(self._types)}
        self._tokens = np.array([numbers[word] for words in split for word in words])
        self._lengths = np.array(list(map(len, split)))
        self._starts = np.cumsum(self._lengths) - self._lengths
        self._pretrained, self._random = pretrained.words, np.random.default_rng(seed)

        self.words = pretrained.words.embed(self._types)
        self.layers = deepcopy(pretrained.layers)
        self.crossing = initial_matrix(self.words.shape[1], self.words.shape[1], self._random)
        self._adam = Adam([*self.layers, self.crossing], _RATE)
        self._squares = np.full(len(self.words), 1e-3, np.float32)

    def language(self) -> Language:
        words = self._pretrained.updated(self._types, self.words)
        return Language(words, deepcopy(self.layers), self.crossing.copy())

    def encode(self, rows: Integers, *, corrupted: bool = False) -> Floats:
        """If `corrupted`, a random word stands in for one of each phrase's."""
        vectors = []
        for some in np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1):
            tokens, lengths = self._tokens_of(some)
            if corrupted:
                places = np.cumsum(lengths) - 1 - self._random.integers(lengths)
                tokens[places] = self._random.choice(self._tokens, len(some))
            trees = self._trees(tokens, lengths)
            vectors.append(trees.vectors(trees.roots(lengths)))
        return np.concatenate(vectors)

    def guess(self, vectors: Floats) -> Floats:
        guesses: Floats = np.tanh(vectors @ self.crossing[1:] + self.crossing[0])
        return guesses

    def loss(
        self, rows: Integers, translations: Floats, corrupted: Floats
    ) -> tuple[float, list[Floats]]:
        """Summed over these phrases, with its gradients for the layers, crossing and tokens.

        A phrase's vector p gives the guess g = tanh(b + p W). For its translation t and each of two
        negatives n (t corrupted, and the batch's hardest), with s = RECONSTRUCTION_SHARE:

            loss = s (reconstruction error) + (1 - s) / 2 Σ max(0, 1 - g · (t - n))
            dg = (1 - s) / 2 Σ (n - t), where that hinge is above 0         dp = (dg (1 - g²)) Wᵀ
        """
        tokens, lengths = self._tokens_of(rows)
        trees = self._trees(tokens, lengths)
        roots = trees.roots(lengths)
        guesses = self.guess(vectors := trees.vectors(roots))
        # Between unit vectors, the difference of two squared errors is a dot product.
        agreements = guesses @ translations.T
        agreements[translations @ translations.T > 0.9999] = -np.inf  # the same phrase
        loss, slopes = RECONSTRUCTION_SHARE * trees.error, np.zeros_like(guesses)
        for negatives in corrupted, translations[agreements.argmax(axis=1)]:
            hinges = np.maximum(0, 1 - (guesses * (translations - negatives)).sum(axis=1))
            loss += (1 - RECONSTRUCTION_SHARE) * float(hinges.sum()) / 2
            slopes += (hinges > 0)[:, None] * (negatives - translations)
        slopes *= (1 - RECONSTRUCTION_SHARE) / 2 * (1 - guesses * guesses)
        layers, words = trees.gradients(RECONSTRUCTION_SHARE, (roots, slopes @ self.crossing[1:].T))
        return loss, [*layers, affine_gradient(vectors, slopes), words]

    def fit(
        self, rows: Integers, translations: Floats, corrupted: Floats, rate_factor: float
    ) -> None:
        for start in range(0, len(rows), _BATCH_SIZE):
            batch = slice(start, start + _BATCH_SIZE)
            *gradients, by_token = self.loss(rows[batch], translations[batch], corrupted[batch])[1]
            parameters = zip(gradients, [*self.layers, self.crossing], strict=True)
            self._adam.step(
                [slope / _BATCH_SIZE + _L2 * each for slope, each in parameters], rate_factor
            )
            # Words get AdaGrad with one sum a row, which touches only the rows in use.
            tokens = self._tokens_of(rows[batch])[0]
            order = np.argsort(tokens, kind="stable")
            types, firsts = np.unique(tokens[order], return_index=True)
            slopes = along_sphere(np.add.reduceat(by_token[order], firsts), self.words[types])
            self._squares[types] += (slopes * slopes).mean(axis=1)
            moved = (
                self.words[types]
                - slopes * (_WORD_RATE * rate_factor / np.sqrt(self._squares[types]))[:, None]
            )
            self.words[types] = moved / np.linalg.norm(moved, axis=1, keepdims=True)

    def _tokens_of(self, rows: Integers) -> tuple[Integers, Integers]:
        lengths = self._lengths[rows]
        shifts = np.repeat(self._starts[rows] - np.cumsum(lengths) + lengths, lengths)
        return self._tokens[shifts + np.arange(len(shifts))], lengths

    def _trees(self, tokens: Integers, lengths: Integers) -> Trees:
        words = self.words[tokens]
        return Trees(self.layers, words, greedy_forest(self.layers, words, lengths.tolist()))


def train_bilingual(
    corpus: AlignedCorpus,
    pretrained: Sequence[Language],
    settings: EmbedSettings,
    threads: int | None,
) -> tuple[list[Language], dict[str, float]]:
    """Also says how often held-out phrases find their translations, before and after."""
    random = np.random.default_rng(settings.seed)
    pairs = significant_pairs(corpus.sample(BILINGUAL_SENTENCES, random))
    sides = [_Side([pair[i] for pair in pairs], pretrained[i], [settings.seed, i]) for i in (0, 1)]
    order = random.permutation(len(pairs))
    # No phrase is tested twice, so that each has one right answer.
    by_target = {pairs[row][1]: row for row in order}.values()
    unique = random.permutation(list({pairs[row][0]: row for row in by_target}.values()))
    held = min(_MOST_HELD_OUT, len(unique) // 10)
    test, dev = (unique[:held], unique[held : 2 * held]) if held else (order, order)
    training = order[~np.isin(order, unique[: 2 * held])]

    some = training[:_PAIRS_A_ROUND]
    source, target = sides
    plain = fit_nonlinear(
        source.encode(some), target.encode(some), source.encode(dev), target.encode(dev), random
    )
    before = _found(projected(plain, sides[0].encode(test)), sides[1].encode(test))

    def found(rows: Integers) -> float:
        return _found(sides[0].guess(sides[0].encode(rows)), sides[1].encode(rows))

    size = min(_PAIRS_A_ROUND, max(len(training), _LEAST_STEPS_A_ROUND * _BATCH_SIZE))
    best, best_share, after = list(pretrained), -1.0, 0.0
    with progress("Matching translations", "rounds", settings.rounds) as advance:
        for number in range(settings.rounds):
            rows = np.resize(random.permutation(training), size)
            _alternate(sides, rows, min(1, 2 - 2 * number / settings.rounds), threads)
            log.debug("Round %d: %.3f found", number, share := found(dev))
            if share > best_share:
                best, best_share, after = [side.language() for side in sides], share, found(test)
            advance(1)
    return best, {"phrases": len(test), "autoencoder": before, "bilingual": after}


def _alternate(
    sides: Sequence[_Side], rows: Integers, rate_factor: float, threads: int | None
) -> None:
    """Each side learns to predict the other's vectors, which are held as they were."""

    def aims(side: _Side) -> tuple[Floats, Floats]:
        return side.encode(rows), side.encode(rows, corrupted=True)

    fixed = list(ordered_map(aims, sides, threads))
    list(ordered_map(lambda i: sides[i].fit(rows, *fixed[1 - i], rate_factor), (0, 1), threads))


def _found(guesses: Floats, translations: Floats) -> float:
    """The share of guesses that have their highest cosine with their own translations."""
    return float(((guesses @ translations.T).argmax(axis=1) == np.arange(len(guesses))).mean())
