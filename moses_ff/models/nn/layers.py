"""Layers with their gradients. Each returns its output and the function that goes back through it.

That function takes the output's gradient, sets those of the weights in `gradients`, and returns the
input's. In the equations of all models, dx is the gradient of the loss with respect to x.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from moses_ff import _training

Floats = NDArray[np.floating]
Weights = dict[str, Floats]
Backward = Callable[[Floats], Floats]


def initial_matrix(inputs: int, outputs: int, random: np.random.Generator) -> Floats:
    """It has a column an output. Its first row is the bias, and the others belong to inputs."""
    reach = (6 / (inputs + outputs)) ** 0.5
    weights = random.uniform(-reach, reach, (inputs, outputs))
    return np.vstack([np.zeros(outputs), weights]).astype(np.float32)


def normal(random: np.random.Generator, *shape: int, spread: float) -> Floats:
    return (spread * random.standard_normal(shape)).astype(np.float32)


def affine_gradient(inputs: Floats, deltas: Floats) -> Floats:
    """For y = b + x W: db = Σ dy, over dW = xᵀ dy."""
    return np.vstack([np.ones(len(deltas), deltas.dtype) @ deltas, inputs.T @ deltas])


def affine(
    name: str, inputs: Floats, weights: Weights, gradients: Weights
) -> tuple[Floats, Backward]:
    """y = b + x W, so dx = dy Wᵀ."""
    matrix = weights[name]
    outputs = inputs @ matrix[1:]
    outputs += matrix[0]

    def backward(deltas: Floats) -> Floats:
        gradients[name] = affine_gradient(inputs, deltas)
        return deltas @ matrix[1:].T

    return outputs, backward


def dropout(
    inputs: Floats, rate: float, random: np.random.Generator | None
) -> tuple[Floats, Backward]:
    """y = m x and dx = m dy, where m is 0 or 1 / (1 - rate). Without `random`, m is 1."""
    if random is None:
        return inputs, lambda deltas: deltas
    seed = int(random.integers(2**32))

    def masked(values: Floats) -> Floats:
        outputs = np.empty(values.shape, values.dtype)
        _training.dropout(outputs, values, rate, seed)
        return outputs

    return masked(inputs), masked


def sigmoid(logits: Floats) -> Floats:
    halved: Floats = np.tanh(logits * 0.5) * 0.5
    return halved + 0.5


def lstm(
    name: str, inputs: Floats, length: int, weights: Weights, gradients: Weights
) -> tuple[Floats, Backward]:
    """Both directions over sentences of one length. Rows go by position, then by sentence.

    The gates are in the order input, forget, candidate, output. With a = b + x W + h₋ U, a gate is
    (1 + tanh a) / 2 and the candidate g is tanh a, so that one tanh serves all four. Below, ₋ marks
    the step before and ₊ the step after.

        c = f c₋ + i g          dh = dy + da₊ Uᵀ
        h = o tanh c            dc = f₊ dc₊ + dh (o - h tanh c)

        da_i = 2 i (1 - i) g dc         da_g = (1 - g²) i dc
        da_f = 2 f (1 - f) c₋ dc        da_o = 2 o (1 - o) dh tanh c        dU = Σ h₋ᵀ da
    """
    projected, back_to_inputs = affine(f"{name}/input", inputs, weights, gradients)
    recurrent = weights[f"{name}/recurrent"]  # by direction
    width, count, kind = recurrent.shape[1], len(inputs) // length, inputs.dtype
    gates = projected.reshape(length, count, 2, 4 * width)
    # By position, with zeros before the first and after the last.
    cells, states = np.zeros((2, length + 2, count, 2, width), kind)
    orders = [(range(1, length + 1), -1), (range(length, 0, -1), 1)]
    for way, (positions, back) in enumerate(orders):
        gate, cell, state = gates[:, :, way], cells[:, :, way], states[:, :, way]
        for t in positions:
            carried = state[t + back] @ recurrent[way]
            _training.lstm_forward(gate[t - 1], cell[t], state[t], carried, cell[t + back])

    def backward(deltas: Floats) -> Floats:
        """The gates' gradients take their place."""
        d_recurrent = gradients[f"{name}/recurrent"] = np.empty_like(recurrent)
        for way, (positions, back) in enumerate(orders):
            gate, cell = gates[:, :, way], cells[:, :, way]
            d_output = deltas.reshape(length, count, 2, width)[:, :, way]
            d_state, d_cell = np.zeros((2, count, width), kind)
            transposed = np.ascontiguousarray(recurrent[way].T)
            for t in reversed(positions):
                _training.lstm_backward(
                    gate[t - 1], d_cell, cell[t + back], cell[t], d_output[t - 1], d_state
                )
                d_state = gate[t - 1] @ transposed
            earlier = states[1 + back : 1 + back + length].reshape(-1, 2, width)[:, way]
            d_recurrent[way] = earlier.T @ gates.reshape(-1, 2, 4 * width)[:, way]
        return back_to_inputs(projected)

    return states[1:-1].reshape(len(inputs), -1), backward
