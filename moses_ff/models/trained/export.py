"""Lays a trained network out as native/semantic/trained/ reads it."""

import numpy as np

from moses_ff.models.model_file import Section
from moses_ff.models.nn.layers import Weights
from moses_ff.models.trained.examples import Examples
from moses_ff.models.trained.settings import TrainedSettings


def model_sections(
    examples: Examples, weights: Weights, settings: TrainedSettings
) -> dict[str, Section]:
    words = list(dict.fromkeys([*examples.target_words, *examples.source_words]))
    numbers = {word: i for i, word in enumerate(words)}
    sources = np.array([numbers[word] for word in examples.source_words])[examples.pair_sources]
    frequent = examples.pair_counts >= settings.least_pair_count
    order = np.argsort(~frequent, kind="stable")
    widths = ("dimension", "gap_dimension", "embedding", "width", "span_width", "layers")
    sections: dict[str, Section] = {
        **{name: getattr(settings, name) for name in widths},
        **{name: weights[name] for name in ("word", "ends", "widths", "swap", "filler", "targets")},
        "spellings": examples.spellings,
        "spellings/vectors": weights["spellings"],
        "words": words,
        "pairs": np.column_stack([sources, examples.pair_targets])[order],
        "pairs/vectors": weights["pairs"][frequent],
        "neighbour_classes": examples.neighbour_count + 1,
        # No rule holds a sentence's marker, which is the last class.
        "neighbours": weights["neighbours"].T.reshape(2, -1, settings.gap_dimension)[:, :-1],
    }
    for layer in range(settings.layers):
        inputs = np.hsplit(weights[f"lstm{layer}/input"], 2)
        for direction, recurrent in enumerate(weights[f"lstm{layer}/recurrent"]):
            sections[f"lstm{2 * layer + direction}"] = np.vstack([inputs[direction], recurrent])
    return sections
