"""Moves of the weights, measured by their effect on a pool's scores, so units do not matter."""

import numpy as np

from moses_ff._tuning import Pool
from moses_ff.tuning.space import Vector, WeightSpace

_LEAST_SPREAD = 1e-4  # a feature that varies less differs only by rounding
_LEAST_VARIANCE = 1e-4  # of a mix of standardised features; with less, they repeat each other


def covariance_of(pool: Pool) -> Vector:
    values = np.array(pool.covariance())
    return values.reshape(round(len(values) ** 0.5), -1)


class Geometry:
    """Each direction changes the scores of a sentence's translations by about 1."""

    def __init__(self, pool: Pool, space: WeightSpace) -> None:
        width = len(space.start)
        covariance = covariance_of(pool)
        self.spreads = spreads = np.sqrt(covariance.diagonal().clip(0))
        self.free = free = space.tuneable & (spreads > _LEAST_SPREAD)
        self._covariance = covariance * np.outer(free, free)
        self.axes: Vector = np.eye(width)[free] / spreads[free, None]
        # These matrices are too small for BLAS to share among threads, so the rounding is fixed.
        variances, mixes = np.linalg.eigh(self.axes @ self._covariance @ self.axes.T)
        useful = variances > _LEAST_VARIANCE
        # Uncorrelated directions, which follow the ridges between the axes.
        self._principal: Vector = (mixes[:, useful] / np.sqrt(variances[useful])).T @ self.axes

    def size(self, weights: Vector) -> float:
        """The spread of the scores that `weights` give, or 1 where they give none."""
        return float(max(weights @ self._covariance @ weights, 0) ** 0.5) or 1.0

    def random_direction(self, random: np.random.Generator) -> Vector:
        shares = random.normal(size=len(self._principal))
        return shares @ self._principal / np.linalg.norm(shares)
