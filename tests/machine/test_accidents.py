"""No accident leaves an output that looks whole, or harms an earlier one."""

import os
import random
import resource
import subprocess
import time

import pytest
from support import BIN, run
from systems import CORPUS, corpus_options

EARLIER = b"an earlier result"


@pytest.fixture(params=["extract", "pack", "decorate", "prune", "lm"])
def job(request, sample, tmp_path):
    """A command, and its output, which is there already."""
    sides = corpus_options()
    *command, name = {
        "extract": ["moses-ff", "extract", *sides, f"--glue-grammar={os.devnull}", "out.gz"],
        "pack": ["moses-ff", "pack", sample.decorated, "out.pack"],
        "decorate": ["decorate-rules", sample.table, *sides, "--vectors", sample.model, "out"],
        "prune": ["moses-ff", "prune", sample.table, "--method=significance", *sides, "out"],
        "lm": ["moses-ff", "lm", CORPUS[1], "out.bin"],
    }[request.param]
    (tmp_path / name).write_bytes(EARLIER)
    return [*command, "-o", tmp_path / name], tmp_path / name


def start(command, **options):
    return subprocess.Popen([BIN / command[0], *command[1:]], stderr=subprocess.PIPE, **options)


def test_kill_at_random_moments(job):
    command, output = job
    began = time.monotonic()
    run(*command)
    duration, whole = time.monotonic() - began, output.read_bytes()
    chance = random.Random(1)
    for _ in range(3):
        output.write_bytes(EARLIER)
        with start(command) as process:
            time.sleep(chance.uniform(0.5, 1) * duration)
            process.kill()
        assert output.read_bytes() in (EARLIER, whole)
    for leftover in output.parent.rglob("*"):
        os.utime(leftover, (0, 0))  # a file that is very new may be about to get its lock
    run(*command)
    assert output.read_bytes() == whole
    assert list(output.parent.iterdir()) == [output]


@pytest.mark.parametrize("room", [1000, 60_000])
def test_a_full_disk(job, room):
    command, output = job

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    with start(command, preexec_fn=limit_files) as process:
        message = process.stderr.read().decode()
    assert (process.returncode, "Traceback" in message) == (1, False), message
    assert output.read_bytes() == EARLIER
    assert list(output.parent.iterdir()) == [output]


def test_a_closed_pipe(tmp_path):
    command = ["moses-ff", "extract", *corpus_options(), "--temp-dir", tmp_path, "-o", "-"]
    with start(command, stdout=subprocess.PIPE, cwd=tmp_path) as process:
        process.stdout.readline()
        process.stdout.close()
        assert not process.stderr.read()
    assert process.returncode != 0
    assert not list(tmp_path.iterdir())
