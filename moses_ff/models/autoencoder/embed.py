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
from moses_ff.corpus.size import CorpusSize
from moses_ff.corpus.text import common_length, read_sentences
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of, require_files
from moses_ff.machine.memory import Needs, beside, within_budget
from moses_ff.models.autoencoder.autoencoder import Layers, train_autoencoder
from moses_ff.models.autoencoder.bilingual import Language, train_bilingual
from moses_ff.models.autoencoder.neighbours import frequent_phrases
from moses_ff.models.autoencoder.projection import train_projections
from moses_ff.models.autoencoder.words import WordVectors, train_word_vectors
from moses_ff.models.model import (
    SIDES,
    Section,
    Side,
    VectorModel,
    require_model_output,
    write_model,
)
from moses_ff.models.needs import language_bytes, library_of, training_needs
from moses_ff.models.nn.layers import Weights
from moses_ff.models.settings import EmbedSettings
from moses_ff.parallel import ordered_map, thread_count
from moses_ff.progress import log, progress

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
    if settings.encoder == "brae" and not alignment:
        raise InputError("a bilingual encoder learns from phrase pairs, so it needs --alignment")
    if alignment:
        corpus = read_aligned_corpus(source, target, alignment)
        with within_budget(lambda: _needs(CorpusSize.of(corpus), settings)):
            embed_corpus(corpus, output, settings, threads)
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
    with within_budget(lambda: _needs(CorpusSize.of_sentences(*sample), settings)):
        languages = _train_languages(sample, settings, threads)
        write_model(output, _sections(languages, sample), asdict(settings))


def _needs(size: CorpusSize, settings: EmbedSettings) -> Needs:
    return beside(library_of(settings), training_needs(size, settings))


def embed_corpus(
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
        write_model(Path(folder, "model"), sections, {})
        projections = train_projections(corpus, VectorModel(Path(folder, "model")), settings.seed)
    errors = projections.errors
    log.info(
        "Held-out projection error: %.4f linear and %.4f nonlinear, against %.4f for the mean",
        *(errors[name] for name in ("linear", "nonlinear", "mean")),
    )
    sections |= projection_sections(projections.weights)
    write_model(output, sections, {**facts, "projection_errors": errors})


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
    with (
        progress("Training vectors", "steps") as advance,
        threadpool_limits(1),
    ):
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
