"""The Transformer in PyTorch, for training. native/rescorer/reading.cpp computes the same.

One decoder reads translations both forwards and backwards. Layers are normalised first and have
neither gains nor biases, and one table of embeddings serves both inputs and the output.

Two things let it learn local order in few passes: a piece's input includes its neighbours', and
each head's attention fades with distance at a rate of its own (Press, Smith and Lewis 2022).
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from moses_ff.models.rescorer.pairs import PADDING
from moses_ff.models.rescorer.settings import HEAD_WIDTH, RescorerSettings

_HIDDEN_WIDTHS = 2
_NEVER = -1e4
_MASK_POOL = 1 << 22


class Dropout:
    """Takes stretches of one long mask, since a CPU draws random numbers slowly."""

    def __init__(self) -> None:
        self._rate, self._draws, self._mask = 0.0, torch.rand(_MASK_POOL), torch.empty(0)

    def set_rate(self, rate: float, device: torch.device) -> None:
        if rate and rate != self._rate:
            self._mask = (self._draws >= rate).to(device) / (1 - rate)
        self._rate = rate

    def __call__(self, values: Tensor) -> Tensor:
        size = values.numel()
        if not self._rate or not torch.is_grad_enabled():
            return values
        if 2 * size > _MASK_POOL:
            return functional.dropout(values, self._rate)
        start = int(torch.randint(_MASK_POOL - size, ()))
        return values * self._mask[start : start + size].view_as(values)


class Layer(nn.Module):
    def __init__(self, width: int, drop: Dropout, *, reads_source: bool) -> None:
        super().__init__()
        hidden, self.drop = _HIDDEN_WIDTHS * width, drop
        self.attention_in, self.attention_out = _matrix(3 * width, width), _zeros(width, width)
        self.expand, self.contract = _matrix(2 * hidden, width), _zeros(width, hidden)
        if reads_source:
            self.source_query, self.source_in = _matrix(width, width), _matrix(2 * width, width)
            self.source_out = _zeros(width, width)

    def forward(self, rows: Tensor, mask: Tensor, source: tuple[Tensor, Tensor] | None) -> Tensor:
        queries, keys, values = _heads(functional.linear(_normal(rows), self.attention_in), 3)
        rows = self._added(rows, _attend(queries, keys, values, mask), self.attention_out)
        if source:
            states, source_mask = source
            # All the translations of one source are queries of the same keys.
            grouped = functional.linear(_normal(rows), self.source_query)
            (queries,) = _heads(grouped.view(len(states), -1, rows.shape[-1]), 1)
            keys, values = _heads(functional.linear(states, self.source_in), 2)
            attended = _attend(queries, keys, values, source_mask).view_as(rows)
            rows = self._added(rows, attended, self.source_out)
        gates, values = functional.linear(_normal(rows), self.expand).chunk(2, -1)
        return self._added(rows, gates.relu() * values, self.contract)

    def _added(self, rows: Tensor, inputs: Tensor, matrix: Tensor) -> Tensor:
        return rows + self.drop(functional.linear(inputs, matrix))


class Network(nn.Module):
    def __init__(self, settings: RescorerSettings, vocabulary_size: int, bias: Tensor) -> None:
        super().__init__()
        width, self.drop = settings.width, Dropout()
        self.embeddings, self.bias = _matrix(vocabulary_size, width), nn.Parameter(bias)
        self.source_neighbours = _zeros(width, 2 * width)
        self.target_neighbour = _zeros(width, width)
        self.encoder, self.decoder = (
            nn.ModuleList(Layer(width, self.drop, reads_source=reads) for _ in range(count))
            for count, reads in ((settings.encoder_layers, False), (settings.decoder_layers, True))
        )

    def encode(self, source: Tensor) -> tuple[Tensor, Tensor]:
        mask = torch.where(source == PADDING, _NEVER, 0.0)[:, None, None]
        vectors = self._vectors(source) * (source != PADDING)[..., None]
        neighbours = torch.cat([_shifted(vectors, 1), _shifted(vectors, -1)], -1)
        positions, fading = self._positions(source)
        rows = self.drop(
            vectors + positions + functional.linear(neighbours, self.source_neighbours)
        )
        for layer in self.encoder:
            rows = layer(rows, mask + fading, None)
        return _normal(rows), mask

    def decode(self, source: tuple[Tensor, Tensor], prefixes: Tensor) -> Tensor:
        """Each source has as many `prefixes`, in a row. They begin with their direction."""
        vectors, (positions, fading) = self._vectors(prefixes), self._positions(prefixes)
        mask = fading + torch.full_like(fading, _NEVER).triu(1)
        rows = vectors + positions + functional.embedding(prefixes[:, :1], self.embeddings)
        rows = self.drop(rows + functional.linear(_shifted(vectors, 1), self.target_neighbour))
        for layer in self.decoder:
            rows = layer(rows, mask, source)
        return _normal(rows)

    def logits(self, states: Tensor) -> Tensor:
        return functional.linear(states, self.embeddings[: len(self.bias)], self.bias)

    def _vectors(self, pieces: Tensor) -> Tensor:
        return functional.embedding(pieces, self.embeddings) * math.sqrt(self.embeddings.shape[1])

    def _positions(self, pieces: Tensor) -> tuple[Tensor, Tensor]:
        """Their vectors, and what each head adds to the score of each pair of them."""
        width = self.embeddings.shape[1]
        places, waves, heads = (
            torch.arange(count, device=pieces.device)
            for count in (pieces.shape[1], width // 2, width // HEAD_WIDTH)
        )
        angles = places[:, None] * 1000 ** -(waves / len(waves))
        slopes = 256 ** -(heads / len(heads))
        fading = -slopes[:, None, None] * (places[:, None] - places).abs()
        return torch.cat([angles.sin(), angles.cos()], 1), fading


def _matrix(outputs: int, inputs: int) -> nn.Parameter:
    return nn.Parameter(0.7 * inputs**-0.5 * torch.randn(outputs, inputs))


def _zeros(outputs: int, inputs: int) -> nn.Parameter:
    return nn.Parameter(torch.zeros(outputs, inputs))


def _shifted(rows: Tensor, places: int) -> Tensor:
    return functional.pad(rows, (0, 0, places, -places))


def _normal(rows: Tensor) -> Tensor:
    return functional.rms_norm(rows, rows.shape[-1:], eps=1e-5)


def _heads(projected: Tensor, parts: int) -> tuple[Tensor, ...]:
    split = projected.view(*projected.shape[:2], parts, -1, HEAD_WIDTH)
    return split.permute(2, 0, 3, 1, 4).unbind()


def _attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    """PyTorch's fused attention is far slower than this for short sentences on a CPU."""
    scores = torch.add(mask, queries @ keys.mT, alpha=HEAD_WIDTH**-0.5)
    return (scores.softmax(-1) @ values).transpose(1, 2).flatten(2)
