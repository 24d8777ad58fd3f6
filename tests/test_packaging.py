"""Builds a wheel from the source distribution, as pip would, and runs it outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, SAMPLE

pytestmark = pytest.mark.skipif(
    not os.environ.get("MOSES_FF_TEST_PACKAGING"),
    reason="it compiles everything; .ci/run sets MOSES_FF_TEST_PACKAGING",
)

BUILD = "import sys, setuptools.build_meta as backend; getattr(backend, sys.argv[1])(sys.argv[2])"
RUN = """
import sys, importlib.metadata as metadata
(installed,) = metadata.distributions(name="moses-ff", path=[sys.argv.pop(1)])
installed.entry_points[sys.argv.pop(1)].load()()
"""


def python(code, *arguments, cwd, stdin=None, **variables):
    command, environment = [sys.executable, "-c", code, *arguments], os.environ | variables
    result = subprocess.run(
        command, cwd=cwd, env=environment, input=stdin, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def tracked():
    listed = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, capture_output=True, check=True)
    return [name for name in listed.stdout.decode().split("\0") if (ROOT / name).is_file()]


@pytest.fixture(scope="module")
def installed(tracked, tmp_path_factory):
    """The folder that the wheel unpacks to. The sources that it was built from are gone."""
    folder, site = tmp_path_factory.mktemp("build"), tmp_path_factory.mktemp("site")
    for name in tracked:
        (folder / "checkout" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / "checkout" / name)
    python(BUILD, "build_sdist", folder, cwd=folder / "checkout")
    shutil.rmtree(folder / "checkout")
    shutil.unpack_archive(*folder.glob("*.tar.gz"), folder / "sdist")
    (sources,) = (folder / "sdist").iterdir()
    kenlm = os.environ.get("KENLM_ROOT") or str(next(ROOT.glob("build/kenlm-*"), ""))
    python(BUILD, "build_wheel", folder, cwd=sources, MOSES_FF_OPTIMIZE="0", KENLM_ROOT=kenlm)
    shutil.unpack_archive(*folder.glob("*.whl"), site, "zip")
    shutil.rmtree(folder)
    return site


def test_it_ships_the_package_and_the_sources_for_moses(tracked, installed):
    wanted = [name for name in tracked if name.startswith("moses_ff/")]
    wanted += [f"moses_ff/{name}" for name in tracked if name.startswith("native/")]
    assert "moses_ff/feature.pxd" in wanted
    assert [name for name in wanted if not (installed / name).is_file()] == []


def test_it_works_outside_the_checkout(installed, tmp_path):
    def run(code, *arguments, stdin=None):
        return python(code, *arguments, cwd=tmp_path, stdin=stdin, PYTHONPATH=str(installed))

    for module in "_engine", "_training", "_tuning", "feature":
        assert run(f"import moses_ff.{module} as m; print(m.__file__)").startswith(str(installed))
    moses_ff = (RUN, installed, "moses-ff")
    corpus = ["--source", SAMPLE / "train.de", "--target", SAMPLE / "train.en"]
    run(*moses_ff, "train", *corpus, "-o", "system")
    assert "garden" in run(*moses_ff, "translate", "system", stdin="Der Hund ist im Garten.")
    assert "dog" in run(*moses_ff, "explain", "system", "Ich habe einen Hund.", "--html", "-")
