"""The memory, scratch folder and cluster that the calls in a `with` block may use."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from moses_ff.errors import InputError
from moses_ff.files import StrPath

_SIZE = re.compile(r"(\d+(?:\.\d*)?) *([KMGT])(?:i?B)?", re.IGNORECASE)
_SECONDS_TO_CONNECT = 20


@dataclass(frozen=True)
class Settings:
    memory: int | None = None
    temp_dir: Path | None = None
    client: Any = None  # Dask's


current = ContextVar("resources", default=Settings())  # noqa: B039  (it is frozen)


@contextmanager
def resources(
    *,
    memory: int | str | None = None,
    temp_dir: StrPath | None = None,
    scheduler: str | None = None,
) -> Iterator[None]:
    """Set what the calls in this block may use. None of it changes a result.

    `memory` is for the whole process, in bytes or as "4G". `temp_dir` takes spilled work, which
    otherwise goes beside the output. `scheduler` is the address of a Dask scheduler.
    """
    outer = current.get()
    if temp_dir is not None and not Path(temp_dir).is_dir():
        raise InputError(f"{temp_dir}: no such folder")
    with ExitStack() as stack:
        settings = Settings(
            outer.memory if memory is None else _in_bytes(memory),
            outer.temp_dir if temp_dir is None else Path(temp_dir).resolve(),
            stack.enter_context(_connected(scheduler)) if scheduler else outer.client,
        )
        stack.callback(current.reset, current.set(settings))
        yield


def _in_bytes(size: int | str) -> int:
    if isinstance(size, int):
        return size
    if not (match := _SIZE.fullmatch(size.strip())):
        raise InputError(f"{size!r} is not an amount of memory, such as 4G or 500M")
    return int(float(match[1]) * 1024 ** ("KMGT".index(match[2].upper()) + 1))


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'a cluster needs Dask: install moses-ff with the extra "cluster"'
        ) from None
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
