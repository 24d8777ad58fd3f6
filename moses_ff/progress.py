"""Progress on standard error: bars on a terminal, plain lines in a log.

Everything goes through the `moses_ff` logger, so a program that imports us stays quiet until it
enables that logger at INFO.
"""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("moses_ff")

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress(
    title: str, unit: str, total: int | None = None, *, shown: bool = True
) -> Iterator[Callable[[int], object]]:
    """Yield a function to call with each amount of work done."""
    if shown and log.isEnabledFor(logging.INFO) and sys.stderr.isatty():
        from tqdm import tqdm

        large = total is None or total >= 10_000
        with tqdm(desc=title, total=total, unit=f" {unit}", unit_scale=large, leave=False) as bar:
            yield bar.update
        return

    done = 0
    last_line = time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, last_line
        done += amount
        if shown and time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            share = f"{done:,} of {total:,}" if total else f"{done:,}"
            log.info("%s: %s %s", title, share, unit)

    yield advance
