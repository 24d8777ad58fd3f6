"""Paths and helpers that the tests share."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SAMPLE = ROOT / "sample"
SHARED = ROOT.parent / "shared"
SMALL = SHARED / "reference" / "small"
MOSES_ROOT = Path(os.environ["MOSES_ROOT"]) if os.environ.get("MOSES_ROOT") else None
BIN = Path(sys.executable).parent

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the corpora and Moses outputs in ../shared are absent"
)
needs_moses = pytest.mark.skipif(MOSES_ROOT is None, reason="MOSES_ROOT is not set")
needs_feature = pytest.mark.skipif(
    not (MOSES_ROOT and (MOSES_ROOT / "moses/FF/moses_ff").is_dir()),
    reason="run moses-ff install-feature on MOSES_ROOT, and rebuild it",
)


def run(program, *arguments, stdin="", cwd=None):
    """Run one of our commands, which must succeed."""
    result = _run(program, arguments, stdin, cwd)
    assert result.returncode == 0, result.stderr
    return result


def refusal(program, *arguments, stdin="", cwd=None):
    """Run one of our commands, which must fail cleanly, and return its message."""
    result = _run(program, arguments, stdin, cwd)
    assert result.returncode in (1, 2), result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result.stderr


def _run(program, arguments, stdin, cwd):
    command = [BIN / program, *map(str, arguments)]
    return subprocess.run(command, input=stdin, cwd=cwd, capture_output=True, encoding="utf-8")


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
