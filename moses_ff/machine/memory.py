"""The memory budget, and what is left of it."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from moses_ff.errors import InputError
from moses_ff.machine.settings import current

_SAFE_SHARE = 0.75
_LEAST_SHARE = 0.1  # for us, in a program that has filled the rest
_CGROUPS = Path("/sys/fs/cgroup")


def memory_left() -> int:
    used: int = psutil.Process().memory_info().rss
    if (budget := current.get().memory) is not None:
        return max(0, budget - used)
    return int(max(_SAFE_SHARE * _allowed() - used, _LEAST_SHARE * _allowed()))


def require_memory(amount: float, purpose: str, remedy: str = "") -> None:
    if amount > (left := memory_left()):
        raise InputError(
            f"{purpose} needs about {in_words(amount)} of memory, and {in_words(left)} is left;"
            f" raise --memory{f', or {remedy}' if remedy else ''}"
        )


def in_words(size: float) -> str:
    return f"{size / 2**30:.1f} GB" if size >= 2**30 else f"{size / 2**20:.0f} MB"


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
