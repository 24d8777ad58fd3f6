"""What the parts of the network share while one batch goes through it."""

from dataclasses import dataclass, field

import numpy as np

from moses_ff.corpus.aligned import Integers
from moses_ff.models.nn.layers import Backward, Floats, Weights, affine, dropout, sigmoid
from moses_ff.models.nn.rows import RowGradients
from moses_ff.models.trained.examples import Batch, Examples
from moses_ff.models.trained.settings import TrainedSettings

_SELF_NORMALIZATION = 0.1  # λ: keeps a softmax's sum near 1, so that a dot product is a score
_LARGEST_LOGIT = 30


@dataclass
class Outcome:
    losses: dict[str, float] = field(default_factory=dict)  # weighted
    gradients: Weights = field(default_factory=dict)
    tables: dict[str, RowGradients] = field(default_factory=dict)


@dataclass
class BatchPass:
    """Each part computes its output or loss, and returns the function that goes back through it."""

    examples: Examples
    weights: Weights
    settings: TrainedSettings
    batch: Batch
    random: np.random.Generator
    is_training: bool
    outcome: Outcome = field(default_factory=Outcome)

    @property
    def noise(self) -> np.random.Generator | None:
        """For what only training does, such as dropout."""
        return self.random if self.is_training else None

    def affine(self, name: str, inputs: Floats) -> tuple[Floats, Backward]:
        return affine(name, inputs, self.weights, self.outcome.gradients)

    def dropout(self, inputs: Floats, rate: float | None = None) -> tuple[Floats, Backward]:
        return dropout(inputs, self.settings.dropout if rate is None else rate, self.noise)

    def binary_loss(
        self, name: str, logits: Floats, truth: Floats, weights: Floats | float
    ) -> Floats:
        """The cross-entropy w (log(1 + exp z) - y z). Returns dz = w (sigmoid z - y)."""
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        self.outcome.losses[name] = float((weights * (softplus - truth * logits)).sum(dtype=float))
        return weights * (sigmoid(logits) - truth)

    def softmax_loss(
        self,
        name: str,
        logits: Floats,
        truth: Integers,
        weights: Floats | float,
        prior: Floats | float = 1.0,
    ) -> Floats:
        """For a row of logits z, a prior q, the true class t and Z = Σ q exp z:

            loss = w (log Z + λ log² Z - z_t)          dz = w ((1 + 2 λ log Z) q exp z / Z - [t])

        Returns dz, in the place of z.
        """
        own = np.arange(len(truth)), truth
        right = logits[own]
        deltas = np.exp(np.clip(logits, -_LARGEST_LOGIT, _LARGEST_LOGIT, out=logits), out=logits)
        deltas *= prior
        sums = deltas @ np.ones(deltas.shape[1], deltas.dtype)
        log_sums = np.log(sums)
        losses = weights * (log_sums + _SELF_NORMALIZATION * log_sums * log_sums - right)
        self.outcome.losses[name] = float(losses.sum(dtype=float))
        deltas *= (weights * (1 + 2 * _SELF_NORMALIZATION * log_sums) / sums)[:, None]
        deltas[own] -= weights
        return deltas
