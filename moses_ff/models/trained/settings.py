"""How the span network is trained. The model's file records these."""

from dataclasses import dataclass

from moses_ff import _engine
from moses_ff.errors import InputError


@dataclass(frozen=True)
class TrainedSettings:
    dimension: int = 24  # of a word's vector
    gap_dimension: int = 16
    neighbours: int = 126  # the target words that gaps tell apart
    least_pair_count: int = 3  # rarer pairs of words have only the target word's vector
    embedding: int = 64
    width: int = 48  # of the LSTM, in each direction
    layers: int = 2
    span_width: int = 48
    dropout: float = 0.15
    word_dropout: float = 1.0  # a word with this count passes for unseen half of the time
    word_weight: float = 3.0  # of the three losses
    gap_weight: float = 0.5
    order_weight: float = 1.0
    rate: float = 0.007
    table_rate: float = 0.25
    epochs: int = 6
    max_words: int = 6_000_000  # read in all epochs together; a larger corpus is sampled
    seed: int = 1

    def __post_init__(self) -> None:
        most = _engine.MAX_DIMENSION
        for name in "dimension", "gap_dimension", "width", "span_width":
            if getattr(self, name) not in range(8, most + 1, 8):
                raise InputError(f"{name} must be a multiple of 8, up to {most}")
        for name in "neighbours", "embedding", "layers", "epochs":
            if not 1 <= getattr(self, name) < most:
                raise InputError(f"{name} must be between 1 and {most - 1}")
        if not 0 <= self.dropout < 1 or self.max_words < 1:
            raise InputError("dropout must be at least 0 and below 1, and max_words at least 1")
