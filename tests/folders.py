"""Tiny systems, and what users and accidents do to their folders."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from systems import SENTENCES, first_pairs

from moses_ff import System, train

# Runs moses-ff, which kills itself just before its n-th change to the file system.
_KILLED_AT = """
import os, signal, sys
from moses_ff.cli.main import main

left, sign = int(sys.argv.pop(1)), sys.argv.pop(1)

def count(event, arguments):
    global left, sign
    if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.link", "os.chmod"):
        sign = "" if sign in str(arguments) else sign
        left -= not sign
        if left < 0:
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(count)
main()
"""


def train_tiny(folder, pairs=30, **settings):
    (texts := folder.with_name(f"{folder.name}-texts")).mkdir(exist_ok=True)
    source, target, links = first_pairs(texts, pairs)
    settings = {"tokenized": True, "semantic": False, **settings}
    return train(source, target, alignment=links, output=folder, **settings)


def translations(folder):
    return System(folder).translate_batch(SENTENCES[:6], threads=1)


def snapshot(folder):
    """Each file's bytes and mode, and each link's target."""
    return {
        str(path.relative_to(folder)): state(path)
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def state(path):
    return path.readlink() if path.is_symlink() else (path.read_bytes(), path.stat().st_mode)


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def append(path, text):
    with path.open("a") as file:
        file.write(text)
    return path.read_bytes()


def zero_block(path, share):
    """As a failing disk does it: the size and the date stay."""
    status, whole = path.stat(), path.read_bytes()
    start = int(max(0, len(whole) - 512) * share)
    start = min(start, len(whole.rstrip(b"\0")) - 1)
    start += len(whole[start:]) - len(whole[start:].lstrip(b"\0"))
    with path.open("r+b") as file:
        file.seek(start)
        file.write(bytes(min(512, len(whole) - start)))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def writable_copy(origin, destination):
    shutil.copytree(origin, destination, copy_function=shutil.copyfile)
    for folder, _, _ in os.walk(destination):
        Path(folder).chmod(0o755)
    return destination


def run_killed(changes, *arguments, after=""):
    """Whether it was killed before it ended. Counting starts at a path that has `after` in it."""
    command = [sys.executable, "-c", _KILLED_AT, str(changes), after, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode in (0, -9), result.stderr
    return result.returncode == -9
