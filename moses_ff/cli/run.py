"""What every command does around its work: logging, error messages and the exit status."""

import logging
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from moses_ff.errors import InputError
from moses_ff.progress import log


def run(command: Callable[[], object]) -> NoReturn:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that partial files are removed
    os.environ["PYTHONSAFEPATH"] = "1"  # a Python that a library starts ignores the working folder
    status = _status_of(command)
    with suppress(OSError):
        sys.stdout.flush()
    # Threads may still be blocked on a pipe or busy in a library, and every file is closed.
    os._exit(status)


def _status_of(command: Callable[[], object]) -> int:
    try:
        command()
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except MemoryError:
        log.error("error: out of memory")
        return 1
    except (InputError, OSError) as error:
        log.error("error: %s", error)
        return 1
    return 0
