"""Trains a vector model on the two sides of a corpus."""

import sys
import threading
from collections.abc import Callable
from itertools import chain

import numpy as np
from threadpoolctl import threadpool_limits

from moses_ff.corpus.aligned import MAX_SENTENCE_LENGTH
from moses_ff.corpus.text import common_length, read_sentences
from moses_ff.errors import InputError
from moses_ff.files import StrPath, is_pipe, name_of, require_files, require_output
from moses_ff.parallel import ordered_map
from moses_ff.progress import log, progress
from moses_ff.vectors.autoencoder import Layers, train_autoencoder
from moses_ff.vectors.model import SIDES, write_model
from moses_ff.vectors.settings import EmbedSettings
from moses_ff.vectors.words import WordVectors, train_word_vectors

Sentences = list[list[str]]


def embed(
    source: StrPath,
    target: StrPath,
    output: StrPath,
    *,
    settings: EmbedSettings | None = None,
    threads: int | None = None,
) -> None:
    """Write the vector model. With the same settings it is the same, whatever the threads."""
    chosen = settings or EmbedSettings()
    require_files(source, target)
    require_output(output, [source, target])
    if is_pipe(output):
        raise InputError("a vector model must be written to a file")
    texts = {
        side: [list(map(sys.intern, words)) for words in read_sentences(path)]
        for side, path in zip(SIDES, (source, target), strict=True)
    }
    usable = [
        row
        for row in range(common_length({source: texts["source"], target: texts["target"]}))
        if all(0 < len(text[row]) <= MAX_SENTENCE_LENGTH for text in texts.values())
    ]
    if not usable:
        raise InputError(f"{name_of(source)} and {name_of(target)} have no sentence pair")
    if len(usable) > chosen.max_sentences:
        random = np.random.default_rng(chosen.seed)
        usable = sorted(random.choice(usable, chosen.max_sentences, replace=False))

    import gensim  # noqa: F401  (brings SciPy's BLAS, which the limit must see)

    log.info("Training vectors on %s sentence pairs", f"{len(usable):,}")
    with (
        progress("Training vectors", "steps") as advance,
        threadpool_limits(1),
    ):
        abandoned = threading.Event()

        def step(amount: int) -> None:
            if abandoned.is_set():
                raise KeyboardInterrupt
            advance(amount)

        languages = ordered_map(
            lambda text: _train_language([text[row] for row in usable], chosen, step),
            texts.values(),
            threads,
        )
        try:
            write_model(output, dict(zip(SIDES, languages, strict=True)), chosen)
        finally:
            abandoned.set()


def _train_language(
    sentences: Sentences, settings: EmbedSettings, advance: Callable[[int], object]
) -> tuple[WordVectors, Layers]:
    words = train_word_vectors(sentences, settings)
    numbers = {word: i for i, word in enumerate(dict.fromkeys(chain.from_iterable(sentences)))}
    vectors = words.embed(list(numbers))
    numbered = [np.array([numbers[word] for word in sentence]) for sentence in sentences]
    return words, train_autoencoder(vectors, numbered, settings, advance)
