"""The rescorer's training loop.

The learning rate falls to 0 as the passes or the minutes run out, whichever is first, so a model
is finished whatever the speed of the machine.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from moses_ff.models.rescorer.network import Network
from moses_ff.models.rescorer.optimizer import Optimizer
from moses_ff.models.rescorer.pairs import BACKWARD, END, FORWARD, PADDING, Pairs, Rows
from moses_ff.models.rescorer.settings import RescorerSettings
from moses_ff.progress import log, progress

Arrays = Mapping[str, NDArray[Any]]

_BATCH_PIECES = 1500
_LEAST_BATCHES = 40  # a pass, so a small corpus has smaller ones
_LEAST_BATCH_PIECES = 300
_WARM_UP_STEPS = 60
_FALLING_SHARE = 0.7  # of the run, in which the rate falls
_DROPOUT_PASSES = 15  # until dropout is at its full rate
_SMOOTHING = 0.1
_PATIENCE = 4  # passes without a lower held-out loss
_SECONDS_BETWEEN_SAVES = 30


@dataclass
class _Position:
    step: float = 0
    seconds: float = 0
    best_loss: float = math.inf
    stale_passes: float = 0
    last_step: float = math.inf  # once the held-out loss has stopped falling


class Training:
    directions: tuple[int, ...] = (FORWARD, BACKWARD)

    def __init__(
        self, pairs: Pairs, rows: Rows, held_out: Rows, settings: RescorerSettings, seconds: float
    ) -> None:
        self._pairs, self._rows, self._held_out = pairs, rows, held_out
        self._settings, self._seconds = settings, seconds
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        counts = np.bincount(pairs.target.pieces, minlength=pairs.predicted) + 0.5
        counts[END] = len(rows)
        bias = torch.tensor(0.7 * np.log(counts / counts.sum()), dtype=torch.float32)
        with torch.random.fork_rng([]):
            torch.manual_seed(settings.seed)
            self.network = Network(settings, pairs.vocabulary_size, bias).to(self.device)
        self._optimizer = Optimizer(self.network)
        self._best = {name: w.clone() for name, w in self.network.state_dict().items()}
        self._at = _Position()
        pieces = int(pairs.source.lengths[rows].sum() + pairs.target.lengths[rows].sum()) // 2
        self._batch_size = min(_BATCH_PIECES, max(_LEAST_BATCH_PIECES, pieces // _LEAST_BATCHES))
        self._pass_steps = len(self._batches(0))

    @property
    def summary(self) -> dict[str, float]:
        passes = self._at.step / self._pass_steps
        return {"passes_made": passes, "loss": self._at.best_loss}

    def finish(self, threads: int, saved: Arrays | None, save: Callable[[Arrays], None]) -> Arrays:
        """The weights with the lowest held-out loss. `save` is given a state now and then."""
        if saved:
            self._restore(saved)
            log.info("Going on with the rescorer from %.0f%%", 100 * self._share_done())
        log.info(
            "Training the rescorer on the %s, for at most %.1f minutes",
            *("GPU" if self.device.type == "cuda" else "CPU", self._seconds / 60),
        )
        began, shown, last_save = time.monotonic() - self._at.seconds, 0, self._at.seconds
        with _isolated(threads), progress("Training the rescorer", "per cent", 100) as advance:
            for rows in self._remaining_batches():
                self._learn(rows)
                self._at.seconds = time.monotonic() - began
                is_over = self._share_done() >= 1
                if is_over or self._at.step % self._pass_steps == 0:
                    self._check()
                advance((now := min(100, int(100 * self._share_done()))) - shown)
                shown = now
                if is_over:
                    break
                if self._at.seconds >= last_save + _SECONDS_BETWEEN_SAVES:
                    save(self._state())
                    last_save = self._at.seconds
        log.info(
            "The rescorer read the corpus %.1f times; its held-out loss is %.3f a piece",
            *(self.summary["passes_made"], self._at.best_loss),
        )
        self.network.load_state_dict(self._best)
        return {name: weights.cpu().numpy() for name, weights in self._best.items()}

    @torch.no_grad()
    def loss(self, rows: Rows) -> float:
        """The sum over the pieces of these pairs, in each direction."""
        logits, labels = self._predictions(rows)
        return float(functional.cross_entropy(logits.float(), labels, reduction="sum"))

    def _predictions(self, rows: Rows) -> tuple[Tensor, Tensor]:
        each_way = [
            self._pairs.target.padded(rows, backward=d == BACKWARD) for d in self.directions
        ]
        targets = np.stack(each_way, 1).reshape(len(rows) * len(each_way), -1)
        prefixes = np.column_stack([np.tile(self.directions, len(rows)), targets[:, :-1]])
        filled = np.flatnonzero(targets != PADDING)
        arrays = self._pairs.source.padded(rows), prefixes, filled, targets.flat[filled]
        source, inputs, wanted, labels = (torch.from_numpy(a).to(self.device) for a in arrays)
        with torch.autocast("cpu", enabled=self.device.type == "cpu" and _has_bfloat16()):
            states = self.network.decode(self.network.encode(source), inputs)
            return self.network.logits(states.flatten(0, 1).index_select(0, wanted)), labels

    def _batches(self, number: int) -> list[Rows]:
        random = np.random.default_rng([self._settings.seed, number])
        return self._pairs.batches(self._rows, self._batch_size, random)

    def _remaining_batches(self) -> Iterator[Rows]:
        while True:
            number, done = divmod(int(self._at.step), self._pass_steps)
            batches = self._batches(number)
            yield from (batches[i % len(batches)] for i in range(done, self._pass_steps))

    def _share_done(self) -> float:
        steps = min(self._at.last_step, self._settings.passes * self._pass_steps)
        return max(self._at.step / steps, self._at.seconds / self._seconds)

    def _learn(self, rows: Rows) -> None:
        step = int(self._at.step)
        torch.manual_seed(self._settings.seed + step)  # so that a resumed run draws alike
        ramp = min(1, step // self._pass_steps / _DROPOUT_PASSES)
        self.network.drop.set_rate(self._settings.dropout * ramp, self.device)
        logits, labels = self._predictions(rows)
        # The gradient of the smoothed loss, written out, as that is several times quicker.
        gradient = logits.detach().softmax(-1).sub_(_SMOOTHING / logits.shape[1])
        gradient[torch.arange(len(labels), device=self.device), labels] -= 1 - _SMOOTHING
        torch.autograd.backward(logits, gradient)
        falling = (1 - self._share_done()) / _FALLING_SHARE
        self._optimizer.step(step + 1, min((step + 1) / _WARM_UP_STEPS, 1, falling))
        self._at.step += 1

    def _check(self) -> None:
        at, pairs = self._at, self._pairs
        batches = pairs.batches(self._held_out, _BATCH_PIECES, np.random.default_rng(0))
        count = len(self.directions) * float((pairs.target.lengths[self._held_out] + 1).sum())
        loss = sum(map(self.loss, batches)) / count
        at.stale_passes += 1
        if loss < at.best_loss:
            at.best_loss, at.stale_passes = loss, 0
            for name, weights in self.network.state_dict().items():
                self._best[name].copy_(weights)
        if at.stale_passes >= _PATIENCE:  # a falling rate still gains, so it ends with that
            at.last_step = min(at.last_step, at.step + _PATIENCE * self._pass_steps)

    def _tensors(self) -> dict[str, Tensor]:
        parts = {"now": self.network.state_dict(), "best": self._best}
        parts["moments"] = self._optimizer.moments
        return {f"{part} {name}": t for part, named in parts.items() for name, t in named.items()}

    def _state(self) -> Arrays:
        arrays = {name: tensor.cpu().numpy() for name, tensor in self._tensors().items()}
        return arrays | {"position": np.array(astuple(self._at), float)}

    def _restore(self, saved: Arrays) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(torch.from_numpy(saved[name]))
        self._at = _Position(*saved["position"].tolist())


def _has_bfloat16() -> bool:
    """Where a processor only emulates it, it is far slower than single precision."""
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


@contextmanager
def _isolated(threads: int) -> Iterator[None]:
    """A program that imports us keeps its own threads and random numbers."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(range(torch.cuda.device_count())), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(before)
