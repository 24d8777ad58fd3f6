"""Runs tasks on this machine's threads or, given a scheduler, on a Dask cluster."""

import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from moses_ff.errors import InputError
from moses_ff.files import StrPath, is_pipe
from moses_ff.machine.memory import require_memory
from moses_ff.machine.parallel import ordered_map, thread_count
from moses_ff.machine.settings import current
from moses_ff.progress import log, progress

State = TypeVar("State")
Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers(Generic[State]):
    """Each process calls `load` once, and passes the result to all its tasks.

    A task may be run twice, if its worker dies. `here` keeps the work on this machine.
    """

    def __init__(
        self, load: Callable[[], State], threads: int | None, *, here: bool = False
    ) -> None:
        self._client: Any = None if here else current.get().client
        self._threads = threads
        if self._client is None:
            self._state = load()
            return
        import cloudpickle

        if not self._client.nthreads():
            log.info("Waiting for a worker to join the cluster")
            self._client.wait_for_workers(1)
        self._shipped = self._client.submit(_Shipped, cloudpickle.dumps(load), pure=False)

    @property
    def count(self) -> int:
        """How many tasks can run at once."""
        if self._client:
            return max(1, sum(self._client.nthreads().values()))
        return thread_count(self._threads)

    def map(
        self,
        task: Callable[[State, Item], Result],
        items: Iterable[Item],
        task_bytes: float = 0,
        lookahead: int = 2,
    ) -> Generator[Result, None, None]:
        """In order. Here, no more tasks run at once than the memory that is left can hold."""
        if self._client:
            return ordered_map(partial(self._run_remotely, task), items, 2 * self.count)
        require_memory(task_bytes, "one task of this job")
        threads = thread_count(self._threads, task_bytes)
        return ordered_map(partial(task, self._state), items, threads, lookahead=lookahead)

    def each(
        self,
        title: str,
        task: Callable[[State, Item], Result],
        items: Sequence[Item],
        task_bytes: float = 0,
    ) -> Generator[Result, None, None]:
        """`map`, showing progress."""
        with progress(title, "parts", len(items)) as advance:
            for result in self.map(task, items, task_bytes):
                yield result
                advance(1)

    def _run_remotely(self, task: Callable[[State, Item], Result], item: Item) -> Result:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        # As one function, since Dask would look inside tuples and lists for its own objects.
        call = partial(_run, task, item)
        try:
            result: Result = self._client.submit(call, self._shipped, pure=False).result()
        except FileNotFoundError as error:
            raise InputError(
                f"a worker cannot see {error.filename}; all files must be in shared folders"
            ) from None
        except KilledWorker:
            raise InputError("workers keep dying on one task; do they lack memory?") from None
        except CancelledError:
            raise InputError("the scheduler has gone, or dropped our tasks") from None
        return result


def for_workers(path: StrPath) -> StrPath:
    """A cluster's workers have working directories of their own."""
    return Path(path).absolute() if current.get().client and not is_pipe(path) else path


def _run(task: Callable[[Any, Item], Result], item: Item, shipped: "_Shipped") -> Result:
    return task(shipped.state(), item)


class _Shipped:
    """A `load` that stays pickled until a worker needs its result. Dask copies only that."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled
        self._lock = threading.Lock()
        self._loaded: list[object] = []

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return _Shipped, (self._pickled,)

    def state(self) -> object:
        import cloudpickle

        with self._lock:
            self._loaded = self._loaded or [cloudpickle.loads(self._pickled)()]
        return self._loaded[0]
