"""How word vectors and autoencoders are trained. The model's file records these."""

from dataclasses import dataclass

from moses_ff import _engine
from moses_ff.errors import InputError

KIND = "autoencoder"
ENCODERS = ("rae", "brae")  # of phrases: recursive autoencoders, plain or bilingual


@dataclass(frozen=True)
class EmbedSettings:
    encoder: str = ENCODERS[0]
    dimension: int = 0  # by default 30 for rae, and 50 for brae
    window: int = 5
    min_count: int = 5  # rarer words are spelled with subwords
    merges: int = 1000  # of the subwords' byte-pair encoding
    word_epochs: int = 5
    max_sentences: int = 1_000_000  # a larger corpus is sampled
    # The autoencoder stops when it no longer improves, or at the first of these.
    max_steps: int = 3000
    max_epochs: int = 20
    rounds: int = 30  # of bilingual training; the best on held-out pairs stays
    seed: int = 1

    def __post_init__(self) -> None:
        if self.encoder not in ENCODERS:
            raise InputError(f"the encoders are {' and '.join(ENCODERS)}")
        if self.rounds < 1:
            raise InputError("rounds must be at least 1")
        if not self.dimension:
            object.__setattr__(self, "dimension", 50 if self.encoder == "brae" else 30)
        if not 2 <= self.dimension <= _engine.MAX_DIMENSION:
            raise InputError(f"the dimension must be between 2 and {_engine.MAX_DIMENSION}")
