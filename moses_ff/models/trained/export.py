"""Lays a trained network out as native/semantic/trained/ reads it."""

import numpy as np

from moses_ff._engine import HISTORY
from moses_ff.models.model_file import Section
from moses_ff.models.nn.layers import Weights
from moses_ff.models.trained.network import Network


def model_sections(network: Network, weights: Weights) -> dict[str, Section]:
    examples, settings = network.examples, network.settings
    words = list(dict.fromkeys([*examples.target_words, *examples.source_words]))
    numbers = {word: i for i, word in enumerate(words)}
    sources = np.array([numbers[word] for word in examples.source_words])[examples.pair_sources]
    frequent = examples.pair_counts >= settings.least_pair_count
    order = np.argsort(~frequent, kind="stable")
    widths = ("dimension", "gap_dimension", "embedding", "width", "span_width", "layers")
    sections: dict[str, Section] = {
        **{name: getattr(settings, name) for name in widths},
        **{name: weights[name] for name in ("word", "ends", "widths", "swap", "filler", "targets")},
        "spellings": examples.spellings.names,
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
    return sections | _context_sections(network, weights)


def _context_sections(network: Network, weights: Weights) -> dict[str, Section]:
    """One layer takes a word's vector to all that it adds, as history and as the prediction."""
    targets, settings = network.targets, network.settings
    words = np.arange(len(targets.vocabulary))
    vectors, _ = targets.spellings.embed(words, weights["target_spellings"])
    bias, history = weights["history"][:1], weights["history"][1:]
    prediction = np.roll(weights["prediction"], -1, axis=0).T  # its bias last
    roles = np.hstack([*np.split(history, HISTORY), prediction])
    return {
        **{f"context/{n}": getattr(settings, n) for n in ("target_embedding", "context_width")},
        "context/jump_width": settings.jump_width,
        "context/words": targets.vocabulary,
        "context/vectors": np.vstack([vectors, 0 * vectors[:1], weights["no_history"]]),
        "context/roles": np.vstack(
            [np.pad(bias, [(0, 0), (0, roles.shape[1] - bias.size)]), roles]
        ),
        **{f"context/{name}": weights[name] for name in ("positions", "no_source", "jumps")},
    }
