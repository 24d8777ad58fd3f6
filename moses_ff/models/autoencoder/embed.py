"""Trains a vector model on the two sides of a corpus."""

import sys

import numpy as np

from moses_ff.corpus.aligned import MAX_SENTENCE_LENGTH, read_aligned_corpus
from moses_ff.corpus.size import CorpusSize
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of, require_files
from moses_ff.models.autoencoder.method import Mean
from moses_ff.models.autoencoder.settings import EmbedSettings
from moses_ff.models.autoencoder.training import train_on_corpus, train_on_texts
from moses_ff.models.model_file import require_model_output
from moses_ff.text.words import common_length, read_sentences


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
        with Mean(settings).budgeted(lambda: CorpusSize.of(corpus)):
            train_on_corpus(corpus, output, settings, threads)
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
    with Mean(settings).budgeted(lambda: CorpusSize.of_sentences(*sample)):
        train_on_texts(sample, output, settings, threads)
