"""Muon (Jordan et al. 2024) for the layers' matrices, and Adam for the embeddings and the bias.

Muon steps by the nearest orthogonal matrix to the mean gradient. PyTorch's own does that in
bfloat16, which most processors only emulate.
"""

from collections import defaultdict

import torch
from torch import Tensor

from moses_ff.models.rescorer.network import Network

_MUON_RATE, _ADAM_RATE = 0.015, 0.012
_DECAY = 0.05
_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.98
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
_NEWTON_SCHULZ_STEPS = 5


class Optimizer:
    def __init__(self, network: Network) -> None:
        self._tables = [network.embeddings, network.bias]
        self._by_shape: defaultdict[str, list[Tensor]] = defaultdict(list)
        for matrix in network.parameters():
            if all(matrix is not table for table in self._tables):
                self._by_shape[str(list(matrix.shape))].append(matrix)
        self.moments = {
            shape: torch.zeros_like(torch.stack(group)) for shape, group in self._by_shape.items()
        }
        for number, table in enumerate(self._tables):
            self.moments[str(number)] = table.new_zeros(2, *table.shape)

    @torch.no_grad()
    def step(self, number: int, share: float) -> None:
        """The step of that `number`, from 1, at this `share` of the full rates."""
        for shape, group in self._by_shape.items():
            gradients = torch.stack(list(map(_taken_gradient, group)))
            mean = self.moments[shape].lerp_(gradients, 1 - _MOMENTUM)
            directions = _orthogonal(gradients.lerp_(mean, _MOMENTUM))
            for matrix, direction in zip(group, directions, strict=True):
                _move(matrix, direction, share * _MUON_RATE)
        correction = (1 - _SQUARES_MOMENTUM**number) ** 0.5 / (1 - _MOMENTUM**number)
        for index, table in enumerate(self._tables):
            gradient, (mean, squares) = _taken_gradient(table), self.moments[str(index)]
            mean.lerp_(gradient, 1 - _MOMENTUM)
            squares.lerp_(gradient.square_(), 1 - _SQUARES_MOMENTUM)
            _move(table, mean / squares.sqrt().add_(1e-9), share * correction * _ADAM_RATE)


def _taken_gradient(weights: Tensor) -> Tensor:
    gradient, weights.grad = weights.grad, None
    assert gradient is not None
    return gradient


def _move(weights: Tensor, direction: Tensor, rate: float) -> None:
    weights.mul_(1 - rate * _DECAY).sub_(direction, alpha=rate)


def _orthogonal(matrices: Tensor) -> Tensor:
    _, outputs, inputs = matrices.shape
    if outputs > inputs:
        return _orthogonal(matrices.mT).mT * float((outputs / inputs) ** 0.5)
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-9)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        gram = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, gram, matrices, beta=linear)
    return matrices
