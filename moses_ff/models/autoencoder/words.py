"""CBOW vectors for one language's frequent words and for the subwords of its rare ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from moses_ff import _engine
from moses_ff.files import as_bytes, is_decoded
from moses_ff.models.autoencoder.settings import EmbedSettings
from moses_ff.models.nn.layers import Floats
from moses_ff.text.escaping import SUBWORD_MARK
from moses_ff.text.subwords import SubwordSplitter, learn_merges

UNKNOWN = "<unk>"

_MOST_TYPES_FOR_MERGES = 6000  # learning is slow, and a sample shows the common pieces


@dataclass(frozen=True)
class WordVectors:
    tokens: str  # a line each: <unk>, then words and subwords
    merges: str  # a line each
    vectors: Floats  # a unit-length row for each token

    def embed(self, words: Sequence[str]) -> Floats:
        return _engine.embed_words(
            tokens=as_bytes(self.tokens),
            merges=self.merges,
            token_vectors=self.vectors,
            words=words,
        )

    def updated(self, words: Sequence[str], vectors: Floats) -> "WordVectors":
        """With these as tokens of their own."""
        rows = dict(zip(self.tokens.split("\n"), self.vectors, strict=False))
        rows |= zip(words, vectors, strict=True)
        return WordVectors(_as_lines(list(rows)), self.merges, np.stack(list(rows.values())))


def train_word_vectors(sentences: Sequence[Sequence[str]], settings: EmbedSettings) -> WordVectors:
    """Rare words are replaced by their subwords, so that both kinds of token share one space."""
    from gensim.models import Word2Vec

    counts = Counter(chain.from_iterable(sentences))
    types = list(filter(_can_split, counts))
    sample = types[:: len(types) // _MOST_TYPES_FOR_MERGES + 1]
    merges = learn_merges(dict.fromkeys(sample, 1), settings.merges)
    spellings = _spellings(counts, merges, settings.min_count)
    spelled = [[token for word in words for token in spellings[word]] for words in sentences]
    # One worker: with more, gensim's result depends on timing.
    trained = Word2Vec(
        spelled,
        vector_size=settings.dimension,
        window=settings.window,
        min_count=1,
        negative=5,
        sample=0.001,
        alpha=0.05,
        epochs=settings.word_epochs,
        seed=settings.seed,
        workers=1,
    ).wv
    tokens = [token for token in trained.index_to_key if token != UNKNOWN]
    unknown = trained[UNKNOWN] if UNKNOWN in trained else trained.vectors.mean(axis=0)
    vectors = np.stack([unknown, *(trained[token] for token in tokens)])
    if settings.encoder == "brae" and len(tokens) > 1:
        # From little text they all point one way, and the max-margin loss would keep them so.
        vectors[1:] -= vectors[1:].mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return WordVectors(_as_lines([UNKNOWN, *tokens]), _as_lines(merges), vectors)


def _as_lines(items: Sequence[str]) -> str:
    return "".join(f"{item}\n" for item in items)


def _can_split(word: str) -> bool:
    # subword-nmt would take other white space, which our words may hold, for a separator.
    is_short = len(as_bytes(word)) <= _engine.MAX_SPLIT_BYTES
    return is_short and is_decoded(word) and word.split() == [word]


def _spellings(counts: Counter[str], merges: list[str], min_count: int) -> dict[str, list[str]]:
    """The tokens that stand for each word. Subwords that are rare themselves become <unk>."""
    split = SubwordSplitter(merges).split if merges else list
    spellings = {}
    token_counts: Counter[str] = Counter()
    for word, count in counts.items():
        *inner, last = split(word) if count < min_count and _can_split(word) else [word]
        spellings[word] = [*(piece + SUBWORD_MARK for piece in inner), last]
        for token in spellings[word]:
            token_counts[token] += count
    return {
        word: [token for token in tokens if token_counts[token] >= min_count] or [UNKNOWN]
        for word, tokens in spellings.items()
    }
