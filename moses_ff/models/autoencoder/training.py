"""Trains word vectors and autoencoders for the two sides of a corpus."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from moses_ff.corpus.aligned import AlignedCorpus
from moses_ff.corpus.size import CorpusSize
from moses_ff.files import StrPath
from moses_ff.machine.parallel import ordered_map, thread_count
from moses_ff.models.autoencoder.autoencoder import Layers, train_autoencoder
from moses_ff.models.autoencoder.bilingual import Language, train_bilingual
from moses_ff.models.autoencoder.needs import language_bytes
from moses_ff.models.autoencoder.neighbours import frequent_phrases
from moses_ff.models.autoencoder.projection import train_projections
from moses_ff.models.autoencoder.settings import KIND, EmbedSettings
from moses_ff.models.autoencoder.vector_model import VectorModel
from moses_ff.models.autoencoder.words import WordVectors, train_word_vectors
from moses_ff.models.model_file import SIDES, Section, Side, write_model
from moses_ff.models.nn.layers import Weights
from moses_ff.progress import log, progress

Sentences = list[list[str]]


def train_on_texts(
    texts: Sequence[Sentences], output: StrPath, settings: EmbedSettings, threads: int | None
) -> None:
    """Without links there are no projections."""
    languages = _train_languages(texts, settings, threads)
    write_model(output, KIND, _sections(languages, texts), asdict(settings))


def train_on_corpus(
    corpus: AlignedCorpus, output: StrPath, settings: EmbedSettings, threads: int | None
) -> None:
    corpus = corpus.sample(settings.max_sentences, np.random.default_rng(settings.seed))
    texts, facts = corpus.sentences(), asdict(settings)
    languages = _train_languages(texts, settings, threads)
    if settings.encoder == "brae":
        with threadpool_limits(1):
            languages, found = train_bilingual(corpus, languages, settings, threads)
        facts["translations_found"] = found
        log.info(
            "Of %d held-out phrases, %.1f%% find their translation; %.1f%% did by projection",
            *(found["phrases"], 100 * found["bilingual"], 100 * found["autoencoder"]),
        )
    sections = _sections(languages, texts)
    del texts
    # The projections learn from phrase vectors, which only a model's file can give.
    with TemporaryDirectory(prefix="moses-ff-") as folder, threadpool_limits(1):
        write_model(Path(folder, "model"), KIND, sections, {})
        projections = train_projections(corpus, VectorModel(Path(folder, "model")), settings.seed)
    errors = projections.errors
    log.info(
        "Held-out projection error: %.4f linear and %.4f nonlinear, against %.4f for the mean",
        *(errors[name] for name in ("linear", "nonlinear", "mean")),
    )
    sections |= projection_sections(projections.weights)
    write_model(output, KIND, sections, {**facts, "projection_errors": errors})


def language_sections(side: Side, words: WordVectors, layers: Layers) -> dict[str, Section]:
    parts = {**vars(words), **layers._asdict()}
    return {"dimension": words.vectors.shape[1], **{f"{side}/{n}": parts[n] for n in parts}}


def projection_sections(weights: Weights) -> dict[str, Section]:
    parts: dict[str, Section] = {"width": weights["hidden"].shape[1], **weights}
    return {f"projection/{name}": part for name, part in parts.items()}


def _sections(languages: Sequence[Language], texts: Sequence[Sentences]) -> dict[str, Section]:
    sections: dict[str, Section] = {}
    for side, language, text in zip(SIDES, languages, texts, strict=True):
        sections |= language_sections(side, language.words, language.layers)
        sections[f"{side}/phrases"] = frequent_phrases(text)
        if language.crossing is not None:
            sections[f"{side}/crossing"] = language.crossing
    return sections


def _train_languages(
    texts: Sequence[Sentences], settings: EmbedSettings, threads: int | None
) -> list[Language]:
    import gensim  # noqa: F401  (brings SciPy's BLAS, which the limit must see)

    log.info("Training vectors on %s sentence pairs", f"{len(texts[0]):,}")
    with progress("Training vectors", "steps") as advance, threadpool_limits(1):
        abandoned = threading.Event()

        def step(amount: int) -> None:
            if abandoned.is_set():
                raise KeyboardInterrupt
            advance(amount)

        threads = thread_count(threads, language_bytes(CorpusSize.of_sentences(*texts), settings))
        languages = ordered_map(lambda text: _train_language(text, settings, step), texts, threads)
        try:
            return list(languages)
        finally:
            abandoned.set()


def _train_language(
    sentences: Sentences, settings: EmbedSettings, advance: Callable[[int], object]
) -> Language:
    words = train_word_vectors(sentences, settings)
    numbers = {word: i for i, word in enumerate(dict.fromkeys(chain.from_iterable(sentences)))}
    vectors = words.embed(list(numbers))
    numbered = [np.array([numbers[word] for word in sentence]) for sentence in sentences]
    return Language(words, train_autoencoder(vectors, numbered, settings, advance))
