"""Cutting words out of scripts that are written without spaces, such as Chinese and Thai."""

import base64
import io
import logging
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate, takewhile

import regex

from moses_ff.errors import InputError
from moses_ff.text.tokens import UNSPACED, ZERO_WIDTH_SPACE

Segmenter = Callable[[str], list[str]]

AS_WRITTEN = ""
JIEBA = "jieba"
# Segmenters are slower than linear, so longer runs are cut.
RUN = rf"{UNSPACED}[{UNSPACED}\p{{M}}]{{0,199}}+"

_RUN = regex.compile(RUN, regex.V1)
_BREAK = regex.compile(rf"(?<={UNSPACED})[ {ZERO_WIDTH_SPACE}](?={UNSPACED})", regex.V1)
_LEAST_SHARE = 0.05  # of the text's characters; below it they are quotations
# Breaks for each letter. Segmented Khmer has about 0.17, and ordinary Thai 0.02.
_BREAKS_IF_SEGMENTED = 0.12
_LETTERS_TO_LEARN_FROM = 1_000_000
_FEWEST_PIECES, _MOST_PIECES = 50, 8000
_LETTERS_A_PIECE = 40


def learn_segmenter(lines: Sequence[str], language: str | None) -> str:
    """`AS_WRITTEN`, `JIEBA`, or a SentencePiece model in Base64."""
    unspaced = [line for line in lines if not line.isascii() and _RUN.search(line)]
    runs = [run for line in unspaced for run in _RUN.findall(line)]
    letters = sum(map(len, runs))
    breaks = sum(len(_BREAK.findall(line)) for line in unspaced)
    if letters <= _LEAST_SHARE * sum(map(len, lines)) or breaks > _BREAKS_IF_SEGMENTED * letters:
        return AS_WRITTEN
    if language == "zh":
        return JIEBA
    ends = takewhile(_LETTERS_TO_LEARN_FROM.__ge__, accumulate(map(len, runs)))
    return _learn_pieces([run for run, _ in zip(runs, ends, strict=False)])


def load_segmenter(model: str) -> Segmenter:
    if model == AS_WRITTEN:
        return lambda run: [run]
    if model == JIEBA:
        return chinese_segmenter()
    from sentencepiece import SentencePieceProcessor

    segment: Segmenter = SentencePieceProcessor(model_proto=base64.b64decode(model)).EncodeAsPieces
    return segment


@cache
def chinese_segmenter() -> Segmenter:
    try:
        import jieba
    except ImportError:
        raise InputError("splitting Chinese into words needs jieba: pip install jieba") from None
    jieba.setLogLevel(logging.WARNING)
    segment: Segmenter = jieba.Tokenizer().lcut
    return segment


def _learn_pieces(runs: Sequence[str]) -> str:
    from sentencepiece import SentencePieceTrainer

    text, model = "".join(runs), io.BytesIO()
    pieces = min(_MOST_PIECES, _FEWEST_PIECES + len(text) // _LETTERS_A_PIECE)
    SentencePieceTrainer.Train(
        sentence_iterator=iter(runs),
        model_writer=model,
        # The alphabet, SentencePiece's three symbols of its own, and longer pieces.
        vocab_size=len(set(text)) + 3 + pieces,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        max_sentencepiece_length=8,
        num_threads=1,
        minloglevel=2,
    )
    return base64.b64encode(model.getvalue()).decode()
