"""The choices that tuning offers."""

from dataclasses import dataclass

from moses_ff.errors import InputError

OPTIMIZERS = ("mert", "mira")


@dataclass(frozen=True)
class TuneSettings:
    optimizer: str = "mert"
    runs: int = 1  # independent of each other; the best on the dev set is kept
    seed: int = 1
    pop_limit: int = 30  # while tuning; the system's own applies where it is lower
    nbest: int = 100
    max_iterations: int = 15  # in each run
    refine: bool = False  # the weights are tuned already, but for those of new features

    def __post_init__(self) -> None:
        if self.optimizer not in OPTIMIZERS:
            raise InputError(f"no optimizer is called {self.optimizer}; use mert or mira")
        for name in ("runs", "pop_limit", "nbest", "max_iterations"):
            if getattr(self, name) < 1:
                raise InputError(f"{name} must be at least 1")
        if self.seed < 0:
            raise InputError("the seed must be at least 0")
