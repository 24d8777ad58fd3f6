"""How a vector model is trained. The model's file records these."""

from dataclasses import dataclass

from moses_ff import _engine
from moses_ff.errors import InputError


@dataclass(frozen=True)
class EmbedSettings:
    dimension: int = 30
    window: int = 5
    min_count: int = 5  # rarer words are spelled with subwords
    merges: int = 1000  # of the subwords' byte-pair encoding
    word_epochs: int = 5
    max_sentences: int = 1_000_000  # a larger corpus is sampled
    # The autoencoder stops when it no longer improves, or at the first of these.
    max_steps: int = 3000
    max_epochs: int = 20
    seed: int = 1

    def __post_init__(self) -> None:
        if not 2 <= self.dimension <= _engine.MAX_DIMENSION:
            raise InputError(f"the dimension must be between 2 and {_engine.MAX_DIMENSION}")
