"""Against outputs of real Moses on the sample corpus; moses_runs.py made them."""

import numpy as np
import pytest
from moses_runs import (
    INPUT,
    OUTPUTS,
    RECORDED,
    TABLE_PAIRS,
    TRAINED,
    TRAINED_INPUT,
    decoding_flags,
    trained_flags,
)
from support import run
from systems import (
    assert_same_lists,
    assert_same_table,
    assert_same_trace,
    first_pairs,
    parse_nbest,
)

from moses_ff import extract


def test_table(tmp_path):
    extract(*first_pairs(tmp_path, TABLE_PAIRS), tmp_path / "table", good_turing=True)
    assert_same_table(tmp_path / "table", RECORDED / "rule-table.gz")


def test_decoding_with_the_feature(tmp_path):
    flags = decoding_flags(tmp_path)
    output = run("moses-ff-decode", *flags, stdin=INPUT).stdout
    assert output == (RECORDED / "output.txt").read_text().replace(" \n", "\n")
    nbest, trace, links = (
        [(f / name).read_text() for f in (tmp_path, RECORDED)] for name in OUTPUTS
    )
    assert_same_lists(*nbest)
    assert_same_trace(*trace)
    assert links[0] == links[1]
    shown = run("moses-ff-decode", *flags, "-show-weights").stdout
    assert shown == (RECORDED / "weights.txt").read_text()


@pytest.mark.parametrize("name", TRAINED)
def test_decoding_with_trained_vectors(tmp_path, name):
    lists = run("moses-ff-decode", *trained_flags(tmp_path, name), stdin=TRAINED_INPUT).stdout
    recorded = (RECORDED / f"{name}-nbest.txt").read_text()
    assert_same_lists(lists, recorded)
    trained = [values[-4:-1] for best in parse_nbest(recorded).values() for *_, values in best]
    assert np.count_nonzero(trained, axis=0).min() >= 10
