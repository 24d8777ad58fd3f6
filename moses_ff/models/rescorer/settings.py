"""The choices that training a rescorer offers, and what it needs."""

import math
from dataclasses import dataclass
from importlib.util import find_spec

from moses_ff.corpus.size import CorpusSize
from moses_ff.errors import InputError
from moses_ff.machine.memory import MB, Needs, library_bytes

KIND = "rescorer"
HEAD_WIDTH = 32  # as in native/rescorer/transformer.h
MOST_WORDS = 40_000_000  # of both sides; no budget on a laptop reads more

_MINUTES_FOR_A_MILLION_WORDS = 10.5
_TRAINING_BYTES = 330 * MB


@dataclass(frozen=True)
class RescorerSettings:
    minutes: float | None = None  # on the clock; by default, by the size of the corpus
    passes: int = 40  # over the corpus, if there is time for so many
    width: int = 128
    encoder_layers: int = 3
    decoder_layers: int = 2
    pieces: int = 4000  # the size of the vocabulary, beside the characters
    dropout: float = 0.2  # which it rises to as the corpus is read again and again
    seed: int = 1

    def __post_init__(self) -> None:
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise InputError("the rescorer's minutes must be a number above 0")
        for name in ("passes", "encoder_layers", "decoder_layers", "pieces"):
            if getattr(self, name) < 1:
                raise InputError(f"the rescorer's {name} must be at least 1")
        if self.width % HEAD_WIDTH or not 0 < self.width <= 1024:
            raise InputError(f"the rescorer's width must be a multiple of {HEAD_WIDTH}, up to 1024")
        if not 0 <= self.dropout < 1:
            raise InputError("the rescorer's dropout must be from 0 to below 1")

    def minutes_for(self, words: float) -> float:
        """`words` are those of both sides."""
        return self.minutes or _MINUTES_FOR_A_MILLION_WORDS * math.sqrt(words / 1e6)


def has_pytorch() -> bool:
    return find_spec("torch") is not None


def require_pytorch() -> None:
    if not has_pytorch():
        raise InputError(
            'training a rescorer needs PyTorch: install moses-ff with the extra "neural".'
            " Without a GPU, first install PyTorch's much smaller CPU build; see docs/rescorer.md"
        )


def rescorer_needs(size: CorpusSize) -> Needs:
    corpus = size.at_most(MOST_WORDS / max(1, size.words)).bytes_at(word=30, type=600)
    return {"training the rescorer": library_bytes("torch") + _TRAINING_BYTES + corpus}
