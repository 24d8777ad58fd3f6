"""Scores for lists of translations, from a rescorer of ours or a user's CTranslate2 model."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.errors import InputError
from moses_ff.files import require_files
from moses_ff.text.escaping import unescape

Words = Sequence[str]

# The files of a CTranslate2 model's subwords, for each side or for both.
_SUBWORD_FILES = ("{}.spm", "sentencepiece.model", "sentencepiece.bpe.model", "spm.model")
_LONGEST_PIECES = 500
_PIECES_A_BATCH = 2048


class ListScorer(Protocol):
    size: int

    def scores(self, source: Words, translations: Sequence[Words]) -> NDArray[np.float32]:
        """A row for each: log probabilities, then its words. All are 0 for a very long source."""


@dataclass(frozen=True)
class Framing:
    """What a CTranslate2 model expects of its text."""

    detokenize: bool = False
    source_prefix: str = ""
    source_suffix: str = ""
    target_prefix: str = ""


def load_scorer(path: Path, framing: Framing, threads: int) -> ListScorer:
    if (path / "model.bin").is_file():
        return _CTranslate2(path, framing, threads)
    if framing != Framing():
        raise InputError(f"{path} is no CTranslate2 model, so it takes the text as it stands")
    require_files(path)
    return _engine.Rescorer(os.fsencode(path))


class _CTranslate2:
    size = 2

    def __init__(self, folder: Path, framing: Framing, threads: int) -> None:
        try:
            import ctranslate2
        except ImportError:
            raise InputError(f'{folder} needs moses-ff with the extra "ctranslate2"') from None
        try:
            # Quantised arithmetic would make a score depend on the rest of its batch.
            self._model = ctranslate2.Translator(
                str(folder), compute_type="float32", inter_threads=threads, intra_threads=1
            )
            self._source, self._target = (
                _splitter(folder, side, framing.detokenize) for side in ("source", "target")
            )
        except (RuntimeError, ValueError, OSError, MemoryError) as error:
            raise InputError(f"{folder} is no CTranslate2 translation model: {error}") from None
        self._framing = framing

    def scores(self, source: Words, translations: Sequence[Words]) -> NDArray[np.float32]:
        before, after = self._framing.source_prefix.split(), self._framing.source_suffix.split()
        pieces, forced = self._source(source), self._framing.target_prefix.split()
        targets = [forced + self._target(words) for words in translations]
        if not pieces or max(map(len, [pieces, *targets])) > _LONGEST_PIECES:
            return np.zeros((len(translations), self.size), np.float32)
        found = self._model.score_batch(
            [before + pieces + after] * len(targets),
            targets,
            max_batch_size=_PIECES_A_BATCH,
            batch_type="tokens",
        )
        sums = [sum(each.log_probs[len(forced) :]) for each in found]
        return np.column_stack([sums, list(map(len, translations))]).astype(np.float32)


def _splitter(folder: Path, side: str, detokenize: bool) -> Callable[[Words], list[str]]:
    """A model without a SentencePiece file takes the words as they stand."""
    path = next(filter(Path.is_file, (folder / name.format(side) for name in _SUBWORD_FILES)), None)
    if not path:
        if detokenize:
            raise InputError(f"{folder} needs {side}.spm to read untokenised text")
        return list
    from sacremoses import MosesDetokenizer
    from sentencepiece import SentencePieceProcessor

    subwords = SentencePieceProcessor(model_proto=path.read_bytes())
    join = MosesDetokenizer().detokenize if detokenize else lambda words: unescape(" ".join(words))
    return lambda words: list(subwords.encode(join(words), out_type=str))
