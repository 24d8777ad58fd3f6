"""A system's weights as one vector, and the ways in which an optimiser may move it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.feature_specs import FeatureSpec
from moses_ff.decoding.weights import Weights

Vector = NDArray[np.float64]

# As shares of all the weight, by kind and size of feature. A table with one score is the glue.
_MORE_RULES = {("phrase", 1): 0.3, ("table", 1): -0.2}
_OVERRIDING = ("unknown", "forced")  # they outweigh the rest at any ordinary scale
_LM_WEIGHT = 0.1  # in a system that has none


@dataclass(frozen=True, eq=False)
class WeightSpace:
    columns: Mapping[str, slice]
    start: Vector
    tuneable: NDArray[np.bool_]
    more_rules: Vector  # a move towards more rules with gaps
    usual: Vector  # of the scores that rise with the fit, given the language models' weight; else 0
    scalable: bool  # whether the tuneable weights may all be multiplied by one number

    @classmethod
    def of(cls, decoder: Decoder, fixed: Mapping[str, Sequence[int]]) -> "WeightSpace":
        features, weights = decoder.features, decoder.weights
        sizes = [each.size for each in features]
        start = np.array([weight for each in features for weight in weights[each.name]])
        tuneable = np.concatenate([each.tuneable_scores for each in features])
        for name, positions in fixed.items():
            tuneable[decoder.columns[name]][list(positions)] = False
        sets_scale = ~tuneable & np.repeat(
            [each.kind not in _OVERRIDING for each in features], sizes
        )
        more_rules = [_MORE_RULES.get((each.kind, each.size), 0.0) for each in features]
        return cls(
            decoder.columns,
            start,
            tuneable,
            np.repeat(more_rules, sizes),
            np.concatenate([_usual_shares(each) for each in features])
            * language_model_weight(decoder),
            scalable=not start[sets_scale].any(),
        )

    @property
    def prior(self) -> Vector:
        """The start, in which a new feature has its usual weights."""
        return np.where(self.tuneable & (self.start == 0), self.usual, self.start)

    def named(self, vector: Vector) -> Weights:
        return {name: tuple(vector[columns].tolist()) for name, columns in self.columns.items()}

    def probes(self, vector: Vector) -> list[Vector]:
        """Weights like these that prefer many small rules, and ones that prefer few."""
        step = self.more_rules * self.tuneable * np.abs(vector[self.tuneable]).sum()
        return [self.normalized(vector + sign * step) for sign in (1, -1)] if step.any() else []

    def normalized(self, vector: Vector) -> Vector:
        """At the scale that the beam threshold expects: absolute weights that add up to 1."""
        total = np.abs(vector[self.tuneable]).sum()
        if not (self.scalable and total):
            return vector
        return np.where(self.tuneable, vector / total, vector)

    def rounded(self, vector: Vector) -> Vector:
        """To digits that moses.ini holds exactly, so that it decodes as tuning did."""
        return np.where(self.tuneable, [float(f"{weight:.7g}") for weight in vector], self.start)


def language_model_weight(decoder: Decoder) -> float:
    models = (feature for feature in decoder.features if feature.kind == "lm")
    return sum(abs(decoder.weights[each.name][0]) for each in models) or _LM_WEIGHT


def _usual_shares(feature: FeatureSpec) -> Sequence[float]:
    return (feature.scorer and feature.scorer.usual_weights) or [0.0] * feature.size
