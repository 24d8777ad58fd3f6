"""Against what Moses wrote for the systems in ../shared/reference."""

import re

import pytest
from support import SMALL, needs_shared, run
from systems import assert_same_lists, assert_same_trace

pytestmark = needs_shared


def decode(*flags):
    return run(
        "moses-ff-decode", "-f", SMALL / "moses.ini", "-i", SMALL / "input.de", *flags
    ).stdout


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ([], "output.en"),
        (["-du"], "output.drop-unknown.en"),
        (["--mark-unknown", "-threads", "3"], "output.mark-unknown.en"),
        (["-show-weights"], "show-weights.txt"),
    ],
)
def test_output(flags, name):
    assert re.sub(" +\n", "\n", (SMALL / name).read_text()) == decode(*flags)


@pytest.mark.parametrize("model", ["lm.arpa", "lm.probing.bin", "lm.trie.bin"])
def test_nbest_lists_alignments_and_trace(tmp_path, model):
    decode(
        *("-feature-overwrite", f"LM0 path={model}"),
        *("-n-best-list", tmp_path / "nbest", 50, "distinct"),
        *("-T", tmp_path / "trace", "-alignment-output-file", tmp_path / "links"),
    )
    ours, theirs = (tmp_path / "nbest").read_text(), (SMALL / "nbest.txt").read_text()
    assert_same_lists(ours, theirs)
    assert ours.splitlines()[0] == theirs.splitlines()[0]
    assert (tmp_path / "links").read_text() == (SMALL / "alignment.txt").read_text()
    assert_same_trace((tmp_path / "trace").read_text(), (SMALL / "trace.txt").read_text())


def test_wide_search(tmp_path):
    decode("-cbp", 100000, "-s", 0, "-b", 0, "-n-best-list", tmp_path / "nbest", 10, "distinct")
    assert_same_lists(
        (tmp_path / "nbest").read_text(), (SMALL / "nbest.wide-search.txt").read_text()
    )
