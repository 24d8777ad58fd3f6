"""Trains a vector model on the two sides of a corpus."""

import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from moses_ff.corpus.aligned import MAX_SENTENCE_LENGTH, AlignedCorpus, read_aligned_corpus
from moses_ff.corpus.text import common_length, read_sentences
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of, require_files
from moses_ff.parallel import ordered_map
from moses_ff.progress import log, progress
from moses_ff.vectors.autoencoder import Layers, train_autoencoder
from moses_ff.vectors.layers import Weights
from moses_ff.vectors.model import (
    SIDES,
    Section,
    Side,
    VectorModel,
    require_model_output,
    write_model,
)
from moses_ff.vectors.projection import train_projections
from moses_ff.vectors.settings import EmbedSettings
from moses_ff.vectors.words import WordVectors, train_word_vectors

Sentences = list[list[str]]


def embed(
    source: StrPath,
    target: StrPath,
    output: StrPath,
    *,
    alignment: StrPath | None = None,
    settings: EmbedSettings | None = None,
    threads: int | None = None,
) -> None:
    """Write the vector model. With the same settings it is the same, whatever the threads.

    Only with the `alignment` does it learn the projections that the target-side feature needs.
    """
    settings = settings or EmbedSettings()
    inputs = [source, target, *filter(None, [alignment])]
    require_files(*inputs)
    require_model_output(output, inputs)
    if alignment:
        embed_corpus(read_aligned_corpus(source, target, alignment), output, settings, threads)
        return
    texts = [
        [list(map(sys.intern, words)) for words in read_sentences(path)]
        for path in (source, target)
    ]
    usable = [
        row
        for row in range(common_length({source: texts[0], target: texts[1]}))
        if all(0 < len(text[row]) <= MAX_SENTENCE_LENGTH for text in texts)
    ]
    if not usable:
        raise InputError(f"{name_of(source)} and {name_of(target)} have no sentence pair")
    if len(usable) > settings.max_sentences:
        random = np.random.default_rng(settings.seed)
        usable = sorted(random.choice(usable, settings.max_sentences, replace=False))
    sample = [[text[row] for row in usable] for text in texts]
    write_model(output, _train_languages(sample, settings, threads), _described(settings))


def embed_corpus(
    corpus: AlignedCorpus, output: StrPath, settings: EmbedSettings, threads: int | None
) -> None:
    corpus = corpus.sample(settings.max_sentences, np.random.default_rng(settings.seed))
    sections = _train_languages(corpus.sentences(), settings, threads)
    # The projections learn from phrase vectors, which only a model's file can give.
    with TemporaryDirectory(prefix="moses-ff-") as folder, threadpool_limits(1):
        write_model(Path(folder, "model"), sections, {})
        projections = train_projections(corpus, VectorModel(Path(folder, "model")), settings.seed)
    errors = projections.errors
    log.info(
        "Held-out projection error: %.4f linear and %.4f nonlinear, against %.4f for the mean",
        *(errors[name] for name in ("linear", "nonlinear", "mean")),
    )
    sections |= projection_sections(projections.weights)
    write_model(output, sections, {**_described(settings), "projection_errors": errors})


def language_sections(side: Side, words: WordVectors, layers: Layers) -> dict[str, Section]:
    parts = {**vars(words), **layers._asdict()}
    return {"dimension": words.vectors.shape[1], **{f"{side}/{n}": parts[n] for n in parts}}


def projection_sections(weights: Weights) -> dict[str, Section]:
    parts: dict[str, Section] = {"width": weights["hidden"].shape[1], **weights}
    return {f"projection/{name}": part for name, part in parts.items()}


def _described(settings: EmbedSettings) -> dict[str, object]:
    return {"encoder": "rae", **asdict(settings)}


def _train_languages(
    texts: Sequence[Sentences], settings: EmbedSettings, threads: int | None
) -> dict[str, Section]:
    import gensim  # noqa: F401  (brings SciPy's BLAS, which the limit must see)

    log.info("Training vectors on %s sentence pairs", f"{len(texts[0]):,}")
    with (
        progress("Training vectors", "steps") as advance,
        threadpool_limits(1),
    ):
        abandoned = threading.Event()

        def step(amount: int) -> None:
            if abandoned.is_set():
                raise KeyboardInterrupt
            advance(amount)

        languages = ordered_map(lambda text: _train_language(text, settings, step), texts, threads)
        try:
            parts = [language_sections(s, *each) for s, each in zip(SIDES, languages, strict=True)]
        finally:
            abandoned.set()
    return parts[0] | parts[1]


def _train_language(
    sentences: Sentences, settings: EmbedSettings, advance: Callable[[int], object]
) -> tuple[WordVectors, Layers]:
    words = train_word_vectors(sentences, settings)
    numbers = {word: i for i, word in enumerate(dict.fromkeys(chain.from_iterable(sentences)))}
    vectors = words.embed(list(numbers))
    numbered = [np.array([numbers[word] for word in sentence]) for sentence in sentences]
    return words, train_autoencoder(vectors, numbered, settings, advance)
