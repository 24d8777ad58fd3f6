"""Running other programs, and saying why one failed."""

import os
import subprocess
import sys
from collections.abc import Iterable


def filter_lines(module: str, arguments: Iterable[str], lines: Iterable[str]) -> list[str]:
    """What `python -m module` prints, given `lines` as its input.

    Unlike `multiprocessing`, this neither forks a threaded program nor reruns the user's script.
    """
    result = subprocess.run(
        [sys.executable, "-m", module, *arguments],
        input="".join(f"{line}\n" for line in lines),
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PYTHONIOENCODING": "utf-8", "PYTHONPATH": os.pathsep.join(sys.path)},
    )
    require_success(module, result)
    return result.stdout.split("\n")[:-1]


def require_success(name: str, result: "subprocess.CompletedProcess[str]") -> None:
    if result.returncode:
        last_words = result.stderr.strip().rpartition("\n")[2] or "it may have run out of memory"
        raise ChildProcessError(f"{name} stopped with status {result.returncode}: {last_words}")
