"""The programs that we start: what they import, and that they end with us."""

import os
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest
from support import ROOT

from moses_ff.machine.child_process import filter_lines, run_program
from moses_ff.text.subwords import learn_merges


@pytest.mark.parametrize("entry", ["", ".", "absolute"])
def test_children_import_nothing_from_the_working_folder(tmp_path, monkeypatch, entry):
    for name in "tokenize", "runpy", "sitecustomize", "subword_nmt", "moses_ff", "argparse", "re":
        (tmp_path / f"{name}.py").write_text("open('ran', 'w')")
    counts, entry = {"lower": 5, "lowest": 2}, entry.replace("absolute", str(tmp_path))
    expected = learn_merges(counts, 3)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry, *sys.path])
    monkeypatch.setenv("PYTHONPATH", f"{entry}{os.pathsep}")
    assert learn_merges(counts, 3) == expected
    assert filter_lines("moses_ff.errors", [], ["unread"]) == []
    assert not (tmp_path / "ran").exists()


def test_children_run_our_own_code_though_the_working_folder_is_its_source(tmp_path, monkeypatch):
    (tmp_path / "moses_ff.py").touch()
    (tmp_path / "where.py").write_text("import moses_ff; print(moses_ff.__file__)")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(ROOT)
    assert filter_lines("where", [], []) == [sys.modules["moses_ff"].__file__]


def test_a_program_gets_all_its_input_and_its_failure_is_explained():
    assert run_program("cat", ["cat"], text="ä\n" * 100_000) == "ä\n" * 100_000
    with pytest.raises(ChildProcessError, match="sh stopped with status 3: why"):
        run_program("sh", ["sh", "-c", "echo why >&2; exit 3"])


def eventually(find):
    deadline = time.monotonic() + 30
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def child_called(name, parent):
    return next((child for child in parent.children() if child.name() == name), None)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_program_and_its_scratch_files_go_with_us(tmp_path, stop):
    code = f"""
from moses_ff.machine.child_process import run_program
from moses_ff.machine.scratch import scratch_folder
with scratch_folder({str(tmp_path / "output")!r}) as folder:
    run_program("sleep", ["sleep", "100"], folder=folder)
"""
    with psutil.Popen([sys.executable, "-c", code]) as process:
        try:
            child = eventually(lambda: child_called("sleep", process))
            assert tmp_path.samefile(Path(child.cwd()).parent)
        finally:
            process.send_signal(stop)
    eventually(lambda: has_ended(child) and not list(tmp_path.iterdir()))
