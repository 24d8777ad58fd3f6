"""Times whole commands."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

OURS = Path(sys.executable).parent


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def timed(
    *command: object, log: Path, stdin: Path | str = os.devnull, stdout: Path | None = None
) -> Cost:
    with Path(stdin).open("rb") as source, log.open("ab") as errors:
        output = stdout.open("wb") if stdout else errors
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdin=source, stdout=output, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        output.close()
    if status:
        sys.exit(f"{command[0]} failed; see {log}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
