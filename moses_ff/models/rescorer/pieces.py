"""A corpus in pieces of words. Both languages share them, so that names can be copied."""

import io
from dataclasses import dataclass

import numpy as np

from moses_ff import _engine
from moses_ff.corpus.aligned import AlignedCorpus, Text
from moses_ff.models.rescorer.pairs import FIRST_PIECE, Pairs, Sentences

_CHARACTER_COVERAGE = 0.9995
_LONGEST_WORD = 100  # characters of it to learn from
_LEAST_WORDS_A_PIECE = 40


@dataclass(frozen=True)
class Pieces:
    texts: list[str]  # those that occur in targets first, as only they are predicted
    pairs: Pairs


def in_pieces(corpus: AlignedCorpus, size: int) -> Pieces:
    counts = sum(
        np.bincount(side.words, minlength=len(corpus.vocabulary))
        for side in (corpus.source, corpus.target)
    )
    size = min(size, int(np.sum(counts)) // _LEAST_WORDS_A_PIECE)
    texts = _learn(dict(zip(corpus.vocabulary, np.asarray(counts).tolist(), strict=True)), size)
    splitter = _engine.Pieces("".join(f"{text}\n" for text in texts).encode())
    spellings = Sentences.of([splitter.split([word]) for word in corpus.vocabulary])
    source, target = (_spelt(side, spellings) for side in (corpus.source, corpus.target))

    is_predicted = np.bincount(target.pieces, minlength=FIRST_PIECE + len(texts)) > 0
    is_predicted[:FIRST_PIECE] = True
    order = np.argsort(~is_predicted, kind="stable")
    numbers = np.argsort(order).astype(np.int32)
    source, target = (Sentences(numbers[side.pieces], side.lengths) for side in (source, target))
    pairs = Pairs(source, target, len(order), int(is_predicted.sum()))
    return Pieces([texts[i - FIRST_PIECE] for i in order[FIRST_PIECE:]], pairs)


def _learn(counts: dict[str, int], size: int) -> list[str]:
    """The characters, and up to `size` more pieces from byte-pair encoding."""
    from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

    words = [(word[:_LONGEST_WORD], count) for word, count in counts.items() if count]
    model = io.BytesIO()
    SentencePieceTrainer.Train(
        sentence_iterator=(f"{word}\t{count}" for word, count in words),
        input_format="tsv",
        model_writer=model,
        model_type="bpe",
        vocab_size=len({letter for word, _ in words for letter in word}) + 4 + size,
        hard_vocab_limit=False,
        character_coverage=_CHARACTER_COVERAGE,
        normalization_rule_name="identity",
        split_by_unicode_script=False,  # so that an escape or a mask can be one piece
        split_by_number=False,
        num_threads=1,
        minloglevel=2,
    )
    learnt = SentencePieceProcessor(model_proto=model.getvalue())
    return [learnt.id_to_piece(i) for i in range(3, len(learnt))]


def _spelt(text: Text, spellings: Sentences) -> Sentences:
    sizes = spellings.lengths[text.words]
    ends = np.cumsum(sizes)
    at = np.repeat(spellings.starts[text.words] - (ends - sizes), sizes) + np.arange(ends[-1])
    return Sentences(spellings.pieces[at], np.diff(np.r_[0, ends][text.starts]))
