"""Running other programs, which end with us and import nothing from the working folder."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from moses_ff.files import StrPath

_PACKAGE_PARENT = str(Path(__file__).absolute().parents[2])

# Sets the path before any import, and takes this very copy of moses_ff, wherever others are.
_RUN_MODULE = """
import sys
sys.path[:] = {path}
import runpy
from importlib import machinery, util
spec = machinery.PathFinder.find_spec("moses_ff", [{package_parent}])
sys.modules["moses_ff"] = package = util.module_from_spec(spec)
spec.loader.exec_module(package)
runpy.run_module({module}, run_name="__main__", alter_sys=True)
"""


def filter_lines(module: str, arguments: Iterable[str], lines: Iterable[str]) -> list[str]:
    """What `python -m module` prints, given `lines` as its input.

    Unlike `multiprocessing`, this neither forks a threaded program nor reruns the user's script.
    """
    here = os.path.realpath(os.curdir)
    path = [os.fspath(entry) for entry in sys.path if os.path.realpath(entry) != here]
    code = _RUN_MODULE.format(
        path=ascii([*path, _PACKAGE_PARENT]),  # what we depend on may be installed beside us
        package_parent=ascii(_PACKAGE_PARENT),
        module=ascii(module),
    )
    output = run_program(
        module,
        [sys.executable, "-c", code, *arguments],
        text="".join(f"{line}\n" for line in lines),
        variables={"PYTHONIOENCODING": "utf-8", "PYTHONPATH": "", "PYTHONSAFEPATH": "1"},
    )
    return output.split("\n")[:-1]


def run_program(
    name: str,
    command: Sequence[StrPath],
    *,
    text: str = "",
    folder: Path | None = None,
    variables: Mapping[str, str] | None = None,
) -> str:
    """What the program prints, given `text` as its input. It ends when we do, however we end."""
    # It starts at a first line of input, which comes once its end is provided for.
    gated = ["/bin/sh", "-c", 'read _ && exec "$@"', name, *command]
    with subprocess.Popen(
        gated,
        cwd=folder,
        env={**os.environ, **(variables or {})},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            with if_we_are_killed("kill", "-KILL", str(process.pid)):
                output, errors = process.communicate(f"\n{text}")
        finally:
            process.kill()
    require_success(name, subprocess.CompletedProcess(command, process.returncode, output, errors))
    return output


@contextmanager
def if_we_are_killed(*command: StrPath) -> Iterator[None]:
    """Have a command run if this process dies within the block, even by SIGKILL.

    A shell waits on a pipe that only we hold open. It has its own session, to outlive our group.
    """
    with subprocess.Popen(
        ["/bin/sh", "-c", 'read _; "$@"', "moses-ff-cleanup", *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": os.defpath},
        start_new_session=True,
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()


def require_success(name: str, result: "subprocess.CompletedProcess[str]") -> None:
    if result.returncode:
        last_words = result.stderr.strip().rpartition("\n")[2] or "it may have run out of memory"
        raise ChildProcessError(f"{name} stopped with status {result.returncode}: {last_words}")
