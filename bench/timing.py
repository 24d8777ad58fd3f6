"""Times commands, and prints tables."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil

OURS = Path(sys.executable).parent
MOSES = Path(os.environ["MOSES_ROOT"]) if os.environ.get("MOSES_ROOT") else None


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def timed(*command: object, log: Path, stdin: Path | str = os.devnull) -> Cost:
    """The memory is that of its largest process, and no less than this one's."""
    with Path(stdin).open("rb") as source, log.open("ab") as output:
        start = time.perf_counter()
        process = subprocess.Popen([*map(str, command)], stdin=source, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
    if status:
        sys.exit(f"{command[0]} failed; see {log}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def served(command: Sequence[object], lines: Sequence[str], log: Path) -> tuple[float, Cost]:
    """The seconds until a decoder has translated the first line, and then the cost of the rest."""
    with log.open("ab") as errors, ThreadPoolExecutor(1) as feeder:
        began, pipe = time.perf_counter(), subprocess.PIPE
        process = subprocess.Popen(
            [*map(str, command)], stdin=pipe, stdout=pipe, stderr=errors, cwd=log.parent
        )

        def translate(some: Sequence[str]) -> tuple[float, float]:
            feeder.submit(process.stdin.write, "".join(f"{line}\n" for line in some).encode())
            feeder.submit(process.stdin.flush)
            if not all(process.stdout.readline() for _ in some):
                sys.exit(f"{command[0]} failed; see {log}")
            return time.perf_counter(), sum(psutil.Process(process.pid).cpu_times()[:2])

        start, end = translate(lines[:1]), translate(lines[1:])
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        process.communicate()
    return start[0] - began, Cost(end[0] - start[0], end[1] - start[1], int(peak[1]) / 1024)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(title: str, *cells: str) -> None:
    print(f"\n### {title}\n")
    print_row(*cells)
    print_row(*["---"] * len(cells))
