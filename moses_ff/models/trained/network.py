"""The whole network: one encoder of the source sentence, and the losses that read its states."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from moses_ff.models.nn.layers import Floats, Weights, initial_matrix, lstm, normal
from moses_ff.models.trained.batch_pass import BatchPass, Outcome
from moses_ff.models.trained.context_network import ContextLosses, initial_context_weights
from moses_ff.models.trained.examples import Batch, Examples
from moses_ff.models.trained.settings import TrainedSettings
from moses_ff.models.trained.source_network import initial_source_weights, span_losses, word_loss
from moses_ff.models.trained.target_examples import TargetExamples

TABLES = ("spellings", "target_spellings", "targets", "pairs")  # a batch touches few of their rows


@dataclass(frozen=True)
class Network:
    examples: Examples
    targets: TargetExamples
    settings: TrainedSettings

    def initial_weights(self, random: np.random.Generator) -> Weights:
        settings, width = self.settings, self.settings.width
        spellings = len(self.examples.spellings.names)
        weights = {"spellings": normal(random, spellings, settings.embedding, spread=0.15)}
        for layer in range(settings.layers):
            inputs = initial_matrix(2 * width if layer else settings.embedding, 8 * width, random)
            inputs[0].reshape(2, 4, width)[:, 1] = 0.5  # forget little at first
            weights[f"lstm{layer}/input"] = inputs
            spread = 0.4 * width**-0.5
            weights[f"lstm{layer}/recurrent"] = normal(random, 2, width, 4 * width, spread=spread)
        weights |= initial_source_weights(self.examples, settings, random)
        return weights | initial_context_weights(self.targets, settings, random)

    def run(
        self, weights: Weights, batch: Batch, random: np.random.Generator, *, training: bool
    ) -> Outcome:
        """Only in `training` are there dropout and gradients."""
        one = BatchPass(self.examples, weights, self.settings, batch, random, training)
        states, back_to_words = encode(one)
        inner = slice(batch.count, -batch.count)  # without the markers
        from_words = word_loss(one, states[inner], batch.positions[inner])
        from_spans = span_losses(one, states[inner])
        from_context = ContextLosses(one, self.targets, states).run()
        if training:
            deltas = from_context()
            deltas[inner] += from_words()
            deltas[inner] += from_spans()
            back_to_words(deltas)
        return one.outcome


def encode(one: BatchPass) -> tuple[Floats, Callable[[Floats], None]]:
    """Each word's state in its sentence."""
    examples, settings = one.examples, one.settings
    words = examples.words[one.batch.positions]
    if one.noise:  # rare words pass for unseen ones at times
        chance = settings.word_dropout / (settings.word_dropout + examples.word_counts[words])
        words = words + len(examples.source_words) * (one.noise.random(len(words)) < chance)
    embedded, back_to_spellings = examples.spellings.embed(words, one.weights["spellings"])
    states, back = one.dropout(embedded)
    backs = [back]
    for layer in range(settings.layers):
        name = f"lstm{layer}"
        states, back = lstm(name, states, one.batch.length, one.weights, one.outcome.gradients)
        states, back_through_dropout = one.dropout(states)
        backs += [back, back_through_dropout]

    def backward(deltas: Floats) -> None:
        for back in reversed(backs):
            deltas = back(deltas)
        one.outcome.tables["spellings"] = back_to_spellings(deltas)

    return states, backward
