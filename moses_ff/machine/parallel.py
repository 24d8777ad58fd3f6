"""Threads for native calls, which release the GIL and are kept short so that Ctrl-C works."""

import os
import queue
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from moses_ff.machine.memory import MB, has_budget, memory_left
from moses_ff.progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

# A thread's chunk of a table and its waiting results, in each of the pools that feed one another.
_THREAD_BYTES = 24 * MB


def thread_count(requested: int | None, bytes_each: float = 0, reserved: float = 0) -> int:
    """`requested`, or every core that this process may use; fewer if memory cannot hold them.

    `reserved` is the part of what is left that they may not have.
    """
    count = requested or _cores()
    bytes_each = bytes_each or _THREAD_BYTES * has_budget()
    if not bytes_each:
        return count
    return max(1, min(count, int((memory_left() - reserved) / bytes_each)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int | None,
    *,
    lookahead: int = 2,
) -> Generator[Result, None, None]:
    """Like `map`, on threads, with at most `lookahead` unread results a thread.

    A thread of its own reads `items`, so a result never waits for input that has yet to arrive.
    """
    workers = thread_count(threads)
    pool = ThreadPoolExecutor(workers)
    pending: queue.SimpleQueue[Future[Result] | BaseException | None] = queue.SimpleQueue()
    room = threading.Semaphore(workers * lookahead)

    def feed() -> None:
        try:
            for item in items:
                room.acquire()
                pending.put(pool.submit(function, item))  # raises once the reader has left
            pending.put(None)
        except BaseException as error:
            pending.put(error)

    threading.Thread(target=copy_context().run, args=[feed], daemon=True).start()
    try:
        while (future := pending.get()) is not None:
            if isinstance(future, BaseException):
                raise future
            yield future.result()
            room.release()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        room.release()


def numbered_tasks(
    title: str, task: Callable[[int], Result], count: int, threads: int | None
) -> Generator[Result, None, None]:
    """Yield task(0), task(1), ... from `ordered_map`, showing progress."""
    with progress(title, "parts", count) as advance:
        for result in ordered_map(task, range(count), threads, lookahead=4):
            yield result
            advance(1)


def interruptibly(function: Callable[[], Result]) -> Result:
    """Run a library call that cannot be stopped on a thread that Ctrl-C abandons."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(function())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result()
