"""Runs the README's examples, in order, in a folder that has what a fresh clone has."""

import os
import re
import subprocess
import sys

import pytest
from support import BIN, ROOT, code_blocks, run
from systems import corpus_options, write_ini

import moses_ff

DOG_IN_GARDEN = r"The dog .*garden.*\."  # the alignment, and so the rest, varies from run to run


def test_examples(tmp_path):
    for name in ("sample", "moses.ini.example"):
        (tmp_path / name).symlink_to(ROOT / name)
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}

    def execute(*command):
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    # The model that a Moses user would have. tests/moses covers the lines that need Moses itself.
    (tmp_path / "model").mkdir()
    run("moses-ff", "extract", *corpus_options(), "-o", tmp_path / "model/rule-table.gz")
    write_ini(tmp_path / "model/moses.ini", tmp_path / "model/rule-table.gz")
    lines = "".join(code_blocks(ROOT / "README.md", "sh")).splitlines()
    script = "\n".join(line for line in lines if "MOSES_ROOT" not in line)
    output = execute("bash", "-euo", "pipefail", "-c", script)
    assert re.match(DOG_IN_GARDEN, output)
    assert "the children are waiting for the bus ." in output
    assert "SemSource0" in moses_ff.Decoder(tmp_path / "model/semantic.ini").weights

    python = code_blocks(ROOT / "README.md", "python") + code_blocks(
        ROOT / "docs/python.md", "python"
    )
    assert re.match(DOG_IN_GARDEN, execute(sys.executable, "-c", "\n".join(python)))


@pytest.mark.parametrize("name", moses_ff.__all__)
def test_the_python_page_names_the_whole_api(name):
    assert getattr(moses_ff, name).__name__ == name
    assert f"`{name}" in (ROOT / "docs/python.md").read_text()
