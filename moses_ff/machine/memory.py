"""The memory budget: what is left of it, and whether a job can keep to it.

A job states once, before its long work, the least that each of its steps needs. From then on it
is never refused, and its steps size their parts, caches and threads by what is left.
"""

import gc
import math
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import ParamSpec

import psutil

from moses_ff.errors import InputError
from moses_ff.machine.allocator import keeping_little, release_freed_memory
from moses_ff.machine.settings import current

# By step, such as "tuning": the bytes beyond those in use now, with one thread and the least parts.
Needs = Mapping[str, float]
Arguments = ParamSpec("Arguments")

MB = 1 << 20

_SAFE_SHARE = 0.75
_LEAST_SHARE = 0.1  # for us, in a program that has filled the rest
_CGROUPS = Path("/sys/fs/cgroup")
_SLACK = 1.03  # of the budget that a refusal names, as no two runs use quite the same
_LIBRARY_BYTES = {
    "scipy.sparse": 15 * MB,
    "scipy.optimize": 45 * MB,
    "gensim": 75 * MB,
    "sklearn.svm": 85 * MB,
    "torch": 330 * MB,
    "jieba": 80 * MB,
}

_is_admitted = ContextVar("is_admitted", default=False)


def has_budget() -> bool:
    return current.get().memory is not None


def memory_left() -> int:
    if (budget := current.get().memory) is not None:
        return max(0, budget - _in_use())
    return int(max(_SAFE_SHARE * _allowed() - _in_use(), _LEAST_SHARE * _allowed()))


def within_budget(
    needs: Callable[Arguments, Needs], *arguments: Arguments.args, **named: Arguments.kwargs
) -> AbstractContextManager[None]:
    """Run a job, or refuse a budget that is too small for it, naming the least that would do.

    `needs` is not called without a budget, or inside a job that has answered for this one.
    """
    budget = current.get().memory
    if budget is None or _is_admitted.get():
        return nullcontext()
    step, need = max(needs(*arguments, **named).items(), key=lambda item: item[1])
    gc.collect()
    if (least := _in_use() + need) > budget:
        raise InputError(
            f"{in_words(budget)} of memory is too little for {step};"
            f" raise --memory to {math.ceil(least * _SLACK / MB) + 1}M or more"
        )
    return _admitted(budget)


@contextmanager
def _admitted(budget: int) -> Iterator[None]:
    token = _is_admitted.set(True)
    try:
        with keeping_little(budget):
            yield
    finally:
        _is_admitted.reset(token)


def require_memory(amount: float, purpose: str, remedy: str = "") -> None:
    """Refuse a step that the machine cannot hold. A budget is for `within_budget` to judge."""
    if not has_budget() and amount > (left := memory_left()):
        raise InputError(
            f"{purpose} needs about {in_words(amount)} of memory, and {in_words(left)} is left;"
            f" raise --memory{f', or {remedy}' if remedy else ''}"
        )


def beside(held: float, needs: Needs) -> dict[str, float]:
    """The needs of steps that run while so many more bytes are held."""
    return {step: held + need for step, need in needs.items()}


def library_bytes(name: str) -> int:
    """What importing it would add, for good."""
    return 0 if name in sys.modules else _LIBRARY_BYTES[name]


def in_words(size: float) -> str:
    return f"{size / 2**30:.1f} GB" if size >= 2**30 else f"{size / 2**20:.0f} MB"


def _in_use() -> int:
    if has_budget():
        release_freed_memory()
    return int(psutil.Process().memory_info().rss)


@cache
def _allowed() -> int:
    """By the machine, and by each control group that we are in: a container's or a batch job's."""
    limits: list[int] = [psutil.virtual_memory().total]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            group = Path(line.split(":", 2)[2].lstrip("/"))
            for each in (group, *group.parents):
                for file in (each / "memory.max", "memory" / each / "memory.limit_in_bytes"):
                    with suppress(OSError, ValueError):  # absent, or "max"
                        limits.append(int((_CGROUPS / file).read_text()))
    return min(limits)
