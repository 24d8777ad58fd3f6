"""Installs the committed project as users do. Each case compiles it, which takes minutes."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, SAMPLE

pytestmark = pytest.mark.skipif(
    not os.environ.get("MOSES_FF_TEST_PACKAGING"), reason="MOSES_FF_TEST_PACKAGING is not set"
)


@pytest.mark.parametrize("origin", ["sdist", "git"])
def test_it_works_outside_the_checkout(tmp_path, origin):
    programs = tmp_path / "env/bin"

    def execute(*command, stdin=None):
        result = subprocess.run(command, cwd=tmp_path, input=stdin, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    execute(sys.executable, "-m", "venv", "env")
    if origin == "git":
        execute(programs / "pip", "install", f"git+{ROOT.as_uri()}")
    else:
        execute("git", "clone", ROOT, "clone")
        execute(programs / "pip", "install", "build")
        execute(programs / "python", "-m", "build", "clone", "--outdir", "dist")  # wheel from sdist
        execute(programs / "pip", "install", *tmp_path.glob("dist/*.whl"))
        shutil.rmtree(tmp_path / "clone")

    corpus = ["--source", SAMPLE / "train.de", "--target", SAMPLE / "train.en"]
    execute(programs / "moses-ff", "train", *corpus, "-o", "system")
    translation = execute(
        programs / "moses-ff", "translate", "system", stdin="Der Hund ist im Garten."
    )
    assert "garden" in translation
    assert "<meter" in execute(
        programs / "moses-ff", "explain", "system", "Ich habe einen Hund gekauft.", "--html", "-"
    )
    (package,) = tmp_path.glob("env/lib/*/site-packages/moses_ff")
    for shipped in (
        "feature.pxd",
        "_engine.pyi",
        "py.typed",
        "native/moses/semantic_nonterminal.h",
    ):
        assert (package / shipped).is_file()
