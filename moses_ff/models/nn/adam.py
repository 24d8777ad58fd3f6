"""The Adam optimiser (Kingma and Ba 2015)."""

from collections.abc import Sequence

import numpy as np

from moses_ff.models.nn.layers import Floats

_MEAN_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.999, 1e-8


class Adam:
    """Updates its parameters in place."""

    def __init__(self, parameters: Sequence[Floats], rate: float) -> None:
        self._parameters = parameters
        self._rate = rate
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
        for parameter, gradient, mean, square in zip(
            self._parameters, gradients, self._means, self._squares, strict=True
        ):
            mean += (1 - _MEAN_DECAY) * (gradient - mean)
            square += (1 - _SQUARE_DECAY) * (gradient * gradient - square)
            parameter -= rate * mean / (np.sqrt(square) + _EPSILON)
