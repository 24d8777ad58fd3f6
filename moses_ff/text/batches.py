"""Encoding a whole corpus, in several processes if it is large."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import Any

from moses_ff.machine.child_process import filter_lines
from moses_ff.machine.parallel import ordered_map, thread_count
from moses_ff.progress import progress

# A job turns its settings into a function of an item. Both are JSON, and so is what it returns.
Job = Callable[[Any], Callable[[Any], Any]]

# Fewer lines do not repay starting a process; more would leave Ctrl-C waiting for it.
_FEWEST_LINES_A_PROCESS = 10_000
_MOST_LINES_A_PROCESS = 20_000
_PROCESS_BYTES = 250 << 20  # with a segmenter, and its lines both there and here


def map_lines(
    job: Job, settings: object, items: Sequence[Any], threads: int | None
) -> Iterator[Any]:
    def in_child(start: int) -> list[str]:
        lines = map(json.dumps, [settings, *items[start : start + size]])
        return filter_lines(__name__, [job.__module__, job.__name__], lines)

    workers = min(thread_count(threads, _PROCESS_BYTES), len(items) // _FEWEST_LINES_A_PROCESS)
    with progress("Tokenising", "lines", len(items)) as advance:
        if workers > 1:
            size = min(-(-len(items) // workers), _MOST_LINES_A_PROCESS)
            shares = ordered_map(in_child, range(0, len(items), size), workers, lookahead=1)
            results: Iterator[Any] = (json.loads(line) for share in shares for line in share)
        else:
            results = map(job(settings), items)
        for result in results:
            yield result
            advance(1)


if __name__ == "__main__":
    given = map(json.loads, sys.stdin)
    function = getattr(import_module(sys.argv[1]), sys.argv[2])(next(given))
    sys.stdout.writelines(f"{json.dumps(function(item))}\n" for item in given)
