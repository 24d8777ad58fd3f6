"""What users stored with the first release must open, and give what it gave then."""

import shutil

import pytest
from support import SHARED, needs_shared, run

from moses_ff.files import read_lines

pytestmark = needs_shared
RELEASED = SHARED / "reference/released-c04cce6"


def test_a_system():
    sentences = (RELEASED / "raw-input.de").read_text()
    translations = run("moses-ff", "translate", RELEASED / "system", stdin=sentences).stdout
    assert translations == (RELEASED / "system.out").read_text()


@pytest.mark.parametrize("method", ["trained", "mean"])
def test_decorated_tables_and_their_models(tmp_path, method):
    files = ["-f", RELEASED / f"{method}.ini", "-i", RELEASED / "input.de"]
    run("moses-ff-decode", *files, "-n-best-list", tmp_path / "nbest", 5, "distinct")
    assert (tmp_path / "nbest").read_text() == (RELEASED / f"{method}.nbest").read_text()


def test_a_classifier(tmp_path):
    classifier = shutil.copyfile(RELEASED / "classifier.json", tmp_path / "classifier.json")
    options = ["--classifier", classifier, "--keep", 0.1]
    for name, suffix in ("source", "de"), ("target", "en"), ("alignment", "align"):
        options += [f"--{name}", RELEASED / f"corpus.{suffix}"]
    run("moses-ff", "prune", RELEASED / "trained.gz", *options, "-o", tmp_path / "pruned")
    assert len(list(read_lines(tmp_path / "pruned"))) == 2323
