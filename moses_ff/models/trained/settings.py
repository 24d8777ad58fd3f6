"""How the network is trained. The model's file records these."""

from dataclasses import dataclass

from moses_ff import _engine
from moses_ff.errors import InputError

_BUDGET = 6500  # words to read, times the root of the corpus's
_LARGEST_SAMPLE = 12_000_000  # words, which bounds the memory


@dataclass(frozen=True)
class TrainedSettings:
    dimension: int = 24  # of a word's vector
    gap_dimension: int = 16
    neighbours: int = 126  # the target words that gaps tell apart
    least_pair_count: int = 3  # rarer pairs of words have only the target word's vector
    embedding: int = 96
    width: int = 96  # of the LSTM, in each direction
    layers: int = 2
    span_width: int = 48
    target_embedding: int = 96
    context_width: int = 192  # of the hidden layer that predicts a target word
    jump_width: int = 64  # and of the one that predicts its source word
    dropout: float = 0.25
    word_dropout: float = 1.0  # a word with this count passes for unseen half of the time
    word_weight: float = 3.0  # of the five losses
    gap_weight: float = 0.5
    order_weight: float = 1.0
    context_weight: float = 2.0
    jump_weight: float = 1.0
    rate: float = 0.005
    weight_decay: float = 0.15
    table_rate: float = 0.05
    epochs: int = 12
    max_words: int | None = None  # read in all epochs together; by default it grows with the corpus
    seed: int = 1

    def __post_init__(self) -> None:
        most = _engine.MAX_DIMENSION
        for name in "dimension", "gap_dimension", "width", "span_width", "context_width":
            if getattr(self, name) not in range(8, most + 1, 8):
                raise InputError(f"{name} must be a multiple of 8, up to {most}")
        for name in "neighbours", "embedding", "target_embedding", "jump_width", "layers", "epochs":
            if not 1 <= getattr(self, name) < most:
                raise InputError(f"{name} must be between 1 and {most - 1}")
        if not 0 <= self.dropout < 1 or (self.max_words is not None and self.max_words < 1):
            raise InputError("dropout must be at least 0 and below 1, and max_words at least 1")

    def budget(self, source_words: float) -> int:
        """The most words that training reads of a corpus with so many."""
        return self.max_words or int(_BUDGET * source_words**0.5)

    def sampled_share(self, source_words: float) -> float:
        return min(1, min(self.budget(source_words), _LARGEST_SAMPLE) / source_words)
