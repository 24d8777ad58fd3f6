"""The peak memory of a command and all its children, sampled from outside.

`python tests/peaks.py COMMAND...` prints it before each line of the command's progress.
"""

import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from support import BIN, refusal

_SECONDS_BETWEEN_SAMPLES = 0.1
_TOLERANCE = 1.2
_MANY_THREADS = "--threads=8"


class Measured(NamedTuple):
    status: int
    stderr: str
    megabytes: float


def measure(command, *, cwd=None, on_line=lambda line, megabytes: None):
    """`on_line` gets each line of standard error, with the peak since the one before."""
    process = psutil.Popen(
        list(map(str, command)), cwd=cwd, stderr=subprocess.PIPE, encoding="utf-8"
    )
    lines, samples, record = [], [0], 0

    def read():
        start = 0
        for line in process.stderr:
            lines.append(line)
            on_line(line, max(samples[start:]))
            start = len(samples) - 1

    reader = threading.Thread(target=read)
    reader.start()
    while reader.is_alive():
        with suppress(psutil.Error, OSError):
            before, record = record, _record(process)
            samples.append(max(_resident(process), record if record > before else 0) / 2**20)
        time.sleep(_SECONDS_BETWEEN_SAMPLES)
    process.stderr.close()
    return Measured(process.wait(), "".join(lines), max(samples))


def least_megabytes(program, *arguments):
    """The budget that one of our commands names when it refuses one."""
    message = refusal(program, *arguments, "--memory=1M")
    assert "started" not in message
    return int(re.search(r"raise --memory to (\d+)M or more", message)[1])


def run_in_least_memory(program, *arguments, times=1, threads=True):
    """The command must succeed, and keep to the budget that it asks for, or so many times that."""
    budget = int(times * least_megabytes(program, *arguments))
    options = [f"--memory={budget}M", *[_MANY_THREADS] * threads]
    result = measure([BIN / program, *arguments, *options])
    assert result.status == 0, result.stderr
    assert result.megabytes <= _TOLERANCE * budget, f"{result.megabytes:.0f} MB of {budget}"
    assert times > 1 or result.megabytes > budget / 2, "it asked for far more than it needs"
    return result.stderr


def _resident(process):
    # Until it has started its own program, a child shows its parent's memory.
    children = [c for c in process.children(recursive=True) if c.cmdline() != process.cmdline()]
    return sum(each.memory_info().rss for each in (process, *children))


def _record(process):
    """Linux keeps the highest that a process has reached, which samples could miss."""
    status = Path(f"/proc/{process.pid}/status")
    found = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
    return int(found[1]) << 10 if found else 0


if __name__ == "__main__":
    result = measure(sys.argv[1:], on_line=lambda line, mb: print(f"{mb:6.0f} MB  {line}", end=""))
    print(f"{result.megabytes:6.0f} MB at the peak")
    sys.exit(result.status)
