"""How a vector model is trained. The model's file records these."""

from moses_ff.models.autoencoder.settings import ENCODERS as ENCODERS
from moses_ff.models.autoencoder.settings import EmbedSettings as EmbedSettings
from moses_ff.models.trained.settings import TrainedSettings as TrainedSettings

METHODS = ("trained", "mean", "median", "syntax")  # of decorating; the first is the default
# As native/semantic/trained_scorer.h orders them.
TRAINED_SCORES = ("words", "gaps", "order")


def settings_for(method: str, seed: int = 1) -> EmbedSettings | TrainedSettings | None:
    """How the model of a method of decorating is trained. That of "syntax" is not."""
    if method == "syntax":
        return None
    return TrainedSettings(seed=seed) if method == "trained" else EmbedSettings(seed=seed)
