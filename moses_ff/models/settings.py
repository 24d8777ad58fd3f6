"""How a vector model is trained. The model's file records these."""

from dataclasses import dataclass

from moses_ff import _engine
from moses_ff.errors import InputError

METHODS = ("trained", "mean", "median", "syntax")  # of decorating; the first is the default
ENCODERS = ("rae", "brae")  # of phrases: recursive autoencoders, plain or bilingual
# As native/semantic/trained_scorer.h orders them.
TRAINED_SCORES = ("words", "gaps", "order")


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


def settings_for(method: str, seed: int = 1) -> EmbedSettings | TrainedSettings | None:
    """How the model of a method of decorating is trained. That of "syntax" is not."""
    if method == "syntax":
        return None
    return TrainedSettings(seed=seed) if method == "trained" else EmbedSettings(seed=seed)
