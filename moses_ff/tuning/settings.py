"""The choices that tuning offers."""

from dataclasses import dataclass, replace

from moses_ff.errors import InputError

OPTIMIZERS = ("expected", "mert", "mira")
_ROUGH_POP_LIMIT = 30


@dataclass(frozen=True)
class TuneSettings:
    optimizer: str = OPTIMIZERS[0]
    runs: int = 1  # independent of each other; the best on the dev set is kept
    seed: int = 1
    pop_limit: int = 100  # while tuning; the system's own applies where it is lower
    nbest: int = 100
    max_iterations: int = 15  # in each run
    refine: bool = False  # the weights are tuned already, but for those of new features

    def rough(self) -> "TuneSettings":
        """For weights that are still far from their best, and that tuning will go on from."""
        return replace(self, pop_limit=min(self.pop_limit, _ROUGH_POP_LIMIT))

    def __post_init__(self) -> None:
        if self.optimizer not in OPTIMIZERS:
            raise InputError(
                f"no optimizer is called {self.optimizer}; use {', '.join(OPTIMIZERS)}"
            )
        for name in ("runs", "pop_limit", "nbest", "max_iterations"):
            if getattr(self, name) < 1:
                raise InputError(f"{name} must be at least 1")
        if self.seed < 0:
            raise InputError("the seed must be at least 0")
