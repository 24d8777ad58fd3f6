"""A system's weights as one vector, and the ways in which an optimiser may move it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from moses_ff.decoding.config import Weights
from moses_ff.decoding.decoder import Decoder

Vector = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class WeightSpace:
    columns: Mapping[str, slice]
    start: Vector
    tuneable: NDArray[np.bool_]
    scalable: bool  # whether the tuneable weights may all be multiplied by one number

    @classmethod
    def of(cls, decoder: Decoder) -> "WeightSpace":
        features, weights = decoder.features, decoder.weights
        # The penalty for an unknown word outweighs the rest at any ordinary scale.
        fixed = [each for each in features if not each.tuneable and each.kind != "unknown"]
        return cls(
            decoder.columns,
            np.array([weight for each in features for weight in weights[each.name]]),
            np.array([each.tuneable for each in features for _ in range(each.size)]),
            scalable=not any(any(weights[each.name]) for each in fixed),
        )

    def named(self, vector: Vector) -> Weights:
        return {name: tuple(vector[columns].tolist()) for name, columns in self.columns.items()}

    def normalized(self, vector: Vector) -> Vector:
        """At the scale that the beam threshold expects: absolute weights that add up to 1."""
        total = np.abs(vector[self.tuneable]).sum()
        if not (self.scalable and total):
            return vector
        return np.where(self.tuneable, vector / total, vector)

    def rounded(self, vector: Vector) -> Vector:
        """To digits that moses.ini holds exactly, so that it decodes as tuning did."""
        return np.where(self.tuneable, [float(f"{weight:.7g}") for weight in vector], self.start)
