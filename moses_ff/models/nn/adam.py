"""The Adam optimiser (Kingma and Ba 2015)."""

from collections.abc import Sequence

import numpy as np

from moses_ff import _training
from moses_ff.models.nn.layers import Floats

_MEAN_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.999, 1e-8


class Adam:
    """Updates its parameters in place. `decay` is that of the weights, as in AdamW."""

    def __init__(self, parameters: Sequence[Floats], rate: float, decay: float = 0) -> None:
        self._parameters = parameters
        self._rate, self._decay = rate, decay
        self._means = [np.zeros_like(each) for each in parameters]
        self._squares = [np.zeros_like(each) for each in parameters]
        self._steps = 0

    def step(self, gradients: Sequence[Floats], rate_factor: float = 1.0) -> None:
        self._steps += 1
        rate = (
            rate_factor
            * self._rate
            * (1 - _SQUARE_DECAY**self._steps) ** 0.5
            / (1 - _MEAN_DECAY**self._steps)
        )
        for arrays in zip(self._parameters, self._means, self._squares, gradients, strict=True):
            weights, means, squares, gradient = (a.reshape(-1, a.shape[-1]) for a in arrays)
            _training.adam(
                *(weights, means, squares, np.ascontiguousarray(gradient, weights.dtype)),
                rate=rate,
                mean_decay=_MEAN_DECAY,
                square_decay=_SQUARE_DECAY,
                epsilon=_EPSILON,
                shrinking=rate_factor * self._rate * self._decay,
            )
