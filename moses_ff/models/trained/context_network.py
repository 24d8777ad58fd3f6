"""The target-context model: its losses and their gradients.

native/semantic/trained/context_network.h runs the same network for use.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from moses_ff._engine import HISTORY, LONGEST_JUMP
from moses_ff._training import add_rows, distinct
from moses_ff.corpus.aligned import Integers
from moses_ff.models.nn.layers import Floats, Weights, initial_matrix, normal
from moses_ff.models.nn.rows import RowProducts, summed_rows
from moses_ff.models.trained.batch_pass import BatchPass
from moses_ff.models.trained.settings import TrainedSettings
from moses_ff.models.trained.target_examples import TargetBatch, TargetExamples

_NOISE_SAMPLES = 16
_CUT_HISTORY = 0.05  # the share of examples with each shorter history, as at a hypothesis's edge
_JUMPS = 2 * LONGEST_JUMP + 1


def initial_context_weights(
    targets: TargetExamples, settings: TrainedSettings, random: np.random.Generator
) -> Weights:
    size, words, jumps = settings.target_embedding, settings.context_width, settings.jump_width
    return {
        "target_spellings": normal(random, len(targets.spellings.names), size, spread=0.1),
        "history": initial_matrix(HISTORY * size, words + jumps, random),
        "no_history": normal(random, 1, size, spread=0.1),
        "no_source": normal(random, 1, words + jumps, spread=0.1),
        "positions": initial_matrix(2 * settings.width, 2 * (words + jumps), random),
        "jumps": normal(random, _JUMPS + 1, words + jumps, spread=0.1),
        "prediction": initial_matrix(words, size, random) / 2,
    }


class ContextLosses:
    """For a word e at the source position i, after e₁ e₂ e₃ of which e₁ is at the position k:

        (here_i, key_i, left_i) = positions(state_i)       (J, K) = jumps[i - k]
        (h, g) = max(0, history(x(e₁), x(e₂), x(e₃)) + left_k + (here_i + J, 0))

        word score = x(e) · prediction(h)                  jump score = g · (key_i + K)

    Where the history is cut, no_history stands for x, and no_source for left_k.
    """

    def __init__(self, one: BatchPass, targets: TargetExamples, states: Floats) -> None:
        self._pass, self._targets, self._states = one, targets, states
        self._split = one.settings.context_width
        self._width = self._split + one.settings.jump_width

    def run(self) -> Callable[[], Floats]:
        one, split, width, count = self._pass, self._split, self._width, self._pass.batch.count
        batch = self._targets.of(one.batch, one.noise)
        tokens = np.arange(len(batch.places))
        known = np.minimum(batch.depths, HISTORY)
        if one.noise:
            known = np.minimum(known, (one.noise.random(len(known)) / _CUT_HISTORY).astype(int))
        rows = batch.sources * count + batch.sentences
        vectors, candidates, earlier, back_to_spellings = self._embed(batch, rows, known)

        inputs, back_through_dropout = one.dropout(vectors[earlier].reshape(len(tokens), -1))
        hidden, back_to_inputs = one.affine("history", inputs)
        positions, back_to_states = one.affine("positions", self._states)
        lefts = np.vstack([positions[:, width:], one.weights["no_source"]])
        left_rows = np.where(known, batch.earlier_sources * count + batch.sentences, len(positions))
        jumps = np.where(known, _jump_classes(batch.sources - batch.earlier_sources), _JUMPS)
        add_rows(hidden, tokens, lefts, left_rows)
        add_rows(hidden[:, :split], tokens, positions[:, :split], rows)
        add_rows(hidden[:, :split], tokens, one.weights["jumps"][:, :split], jumps)
        np.maximum(hidden, 0, out=hidden)
        hidden, back_to_hidden = one.dropout(hidden, one.settings.dropout / 2)

        from_words = self._word_loss(hidden[:, :split], vectors, candidates)
        from_jumps = self._jump_loss(hidden[:, split:], positions[:, split:width], batch, known > 0)

        def backward() -> Floats:
            d_words, d_vectors = from_words()
            d_pointers, d_keys, d_jump_keys = from_jumps()
            deltas = back_to_hidden(np.hstack([d_words, d_pointers]))
            deltas *= hidden > 0
            d_inputs = back_through_dropout(back_to_inputs(deltas)).reshape(earlier.size, -1)
            add_rows(d_vectors, earlier.ravel(), d_inputs, np.arange(earlier.size))
            back_to_spellings(d_vectors)
            d_lefts = summed_rows(len(lefts), left_rows, deltas, tokens)
            d_here = summed_rows(len(positions), rows, deltas[:, :split], tokens)
            d_jumps = summed_rows(_JUMPS + 1, jumps, deltas[:, :split], tokens)
            one.outcome.gradients["no_source"] = d_lefts[-1:]
            one.outcome.gradients["jumps"] = np.hstack([d_jumps, d_jump_keys])
            return back_to_states(np.hstack([d_here, d_keys, d_lefts[:-1]]))

        return backward

    def _embed(
        self, batch: TargetBatch, rows: Integers, known: Integers
    ) -> tuple[Floats, Integers, Integers, Callable[[Floats], None]]:
        """Vectors, and their rows for each word with its noise and for the words before it."""
        one, targets = self._pass, self._targets
        sources = one.examples.words[one.batch.positions[rows]]
        noise = targets.noise(sources, _NOISE_SAMPLES, one.random)
        earlier = targets.words[np.maximum(batch.places[:, None] - 1 - np.arange(HISTORY), 0)]
        columns = np.column_stack([targets.words[batch.places], noise, earlier])
        words, places = distinct(columns.ravel(), len(targets.vocabulary))
        vectors, back = targets.spellings.embed(words, one.weights["target_spellings"])
        places = places.reshape(columns.shape)
        history = np.where(np.arange(HISTORY) < known[:, None], places[:, -HISTORY:], len(words))

        def backward(deltas: Floats) -> None:
            one.outcome.gradients["no_history"] = deltas[-1:]
            one.outcome.tables["target_spellings"] = back(deltas[:-1])

        vectors = np.vstack([vectors, one.weights["no_history"]])
        return vectors, places[:, :-HISTORY], history, backward

    def _word_loss(
        self, hidden: Floats, vectors: Floats, candidates: Integers
    ) -> Callable[[], tuple[Floats, Floats]]:
        """Tells each word from k others that its source word gets (noise-contrastive estimation).

        The score that does so best is the log of how much likelier the context makes the word. Its
        logit is that score less log k.
        """
        one = self._pass
        predictions, back = one.affine("prediction", hidden)
        tokens = np.repeat(np.arange(len(hidden)), candidates.shape[1])
        products = RowProducts(predictions, tokens, vectors, candidates.ravel())
        logits = products.forward().reshape(candidates.shape) - float(np.log(_NOISE_SAMPLES))
        truth = (np.arange(candidates.shape[1]) == 0).astype(np.float32)
        d_logits = one.binary_loss("context", logits, truth, one.settings.context_weight)

        def backward() -> tuple[Floats, Floats]:
            d_predictions, d_vectors = products.backward(d_logits.ravel())
            return back(d_predictions), d_vectors

        return backward

    def _jump_loss(
        self, pointers: Floats, keys: Floats, batch: TargetBatch, has_jump: NDArray[np.bool_]
    ) -> Callable[[], tuple[Floats, Floats, Floats]]:
        """A softmax over the source positions but the start marker's."""
        one = self._pass
        jump_keys = one.weights["jumps"][:, self._split :]
        places = np.arange(1, one.batch.length)
        tokens = np.repeat(np.arange(len(pointers)), len(places))
        rows = places * one.batch.count + batch.sentences[:, None]
        products = RowProducts(pointers, tokens, keys, rows.ravel())
        cells = (
            tokens * (_JUMPS + 1) + _jump_classes(places - batch.earlier_sources[:, None]).ravel()
        )
        logits = (products.forward() + (pointers @ jump_keys.T).take(cells)).reshape(rows.shape)
        weights = one.settings.jump_weight * has_jump.astype(np.float32)
        d_logits = one.softmax_loss("jumps", logits, batch.sources - 1, weights).ravel()

        def backward() -> tuple[Floats, Floats, Floats]:
            d_pointers, d_keys = products.backward(d_logits)
            by_jump = np.bincount(cells, d_logits, len(pointers) * (_JUMPS + 1))
            by_jump = by_jump.reshape(len(pointers), -1).astype(pointers.dtype)
            return d_pointers + by_jump @ jump_keys, d_keys, by_jump.T @ pointers

        return backward


def _jump_classes(jumps: Integers) -> Integers:
    return np.clip(jumps, -LONGEST_JUMP, LONGEST_JUMP) + LONGEST_JUMP
