"""Layers with their gradients. Each returns its output and the function that goes back through it.

That function takes the output's gradient, sets those of the weights in `gradients`, and returns the
input's. In the equations of all models, dx is the gradient of the loss with respect to x.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Weights = dict[str, Floats]
Backward = Callable[[Floats], Floats]


def initial_matrix(inputs: int, outputs: int, random: np.random.Generator) -> Floats:
    """It has a column an output. Its first row is the bias, and the others belong to inputs."""
    reach = (6 / (inputs + outputs)) ** 0.5
    weights = random.uniform(-reach, reach, (inputs, outputs))
    return np.vstack([np.zeros(outputs), weights]).astype(np.float32)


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
    noise = np.frombuffer(random.bytes(inputs.size), np.uint8).reshape(inputs.shape)
    mask = (noise >= round(256 * rate)) * np.float32(1 / (1 - rate))
    return inputs * mask, lambda deltas: deltas * mask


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
    by_direction = projected.reshape(length, count, 2, 4, width).transpose(2, 0, 3, 1, 4)
    # By step, gate, direction and sentence: each gate of a step is then one block.
    gates = np.empty((length, 4, 2, count, width), kind)
    gates[:, :, 0], gates[:, :, 1] = by_direction[0], by_direction[1, ::-1]
    by_gate = np.ascontiguousarray(recurrent.reshape(2, width, 4, width).transpose(2, 0, 1, 3))
    cells, states = np.zeros((2, length + 1, 2, count, width), kind)
    squashed = np.empty_like(cells[1:])
    for t, gate in enumerate(gates):
        gate += states[t] @ by_gate
        np.tanh(gate, out=gate)
        for sigmoids in gate[:2], gate[3]:
            sigmoids += 1
            sigmoids *= 0.5
        np.multiply(gate[1], cells[t], out=cells[t + 1])
        cells[t + 1] += gate[0] * gate[2]
        np.multiply(gate[3], np.tanh(cells[t + 1], out=squashed[t]), out=states[t + 1])

    def backward(deltas: Floats) -> Floats:
        d_outputs = deltas.reshape(length, count, 2, width)
        d_gates = np.empty((2, length, count, 4, width), kind)
        d_state, d_cell = np.zeros((2, 2, count, width), kind)
        d_gate = np.empty_like(gates[0])
        transposed = np.ascontiguousarray(recurrent.transpose(0, 2, 1))
        for t in reversed(range(length)):
            gate = gates[t]
            d_state[0] += d_outputs[t, :, 0]
            d_state[1] += d_outputs[length - 1 - t, :, 1]
            d_cell += d_state * (gate[3] - states[t + 1] * squashed[t])
            np.subtract(1, gate, out=d_gate)
            d_gate *= gate
            d_gate += d_gate
            d_gate[0] *= gate[2]
            d_gate[1] *= cells[t]
            np.multiply(1 - gate[2] * gate[2], gate[0], out=d_gate[2])
            d_gate[:3] *= d_cell
            d_gate[3] *= d_state * squashed[t]
            d_gates[:, t] = d_gate.transpose(1, 2, 0, 3)
            d_cell *= gate[1]
            d_state = d_gates[:, t].reshape(2, count, -1) @ transposed
        flat = d_gates.reshape(2, length, count, -1)
        earlier = states[:-1].transpose(1, 3, 0, 2).reshape(2, width, -1)
        gradients[f"{name}/recurrent"] = earlier @ flat.reshape(2, length * count, -1)
        return back_to_inputs(_side_by_side(flat[0], flat[1]))

    return _side_by_side(states[1:, 0], states[1:, 1]), backward


def _side_by_side(forward: Floats, reverse: Floats) -> Floats:
    joined = np.concatenate([forward, reverse[::-1]], axis=2)
    return joined.reshape(-1, joined.shape[2])
