import shutil

import numpy as np
import pytest
from support import refusal, run
from systems import SENTENCES, write_semantic_ini

from moses_ff import Decoder, filter_table
from moses_ff.files import write_lines
from moses_ff.grammar.packed import open_pack


@pytest.mark.parametrize("form", ["packed", "decorated"])
def test_a_filtered_table_translates_its_input_alike(sample, tmp_path, form):
    sentences, small = [*SENTENCES[:5], "", "ein xyzzy"], tmp_path / "small.pack"
    write_lines(tmp_path / "input", sentences)
    shutil.copy(sample.folder / "glue-grammar", tmp_path)
    kept = filter_table(getattr(sample, form), [tmp_path / "input"], small, threads=1)
    assert kept == open_pack(small).rule_count < open_pack(sample.packed).rule_count / 10
    whole = Decoder(sample.ini)
    filtered = Decoder(write_semantic_ini(tmp_path / "ini", small, sample.model))
    for sentence in sentences:
        expected, found = (each.nbest(sentence, 300, distinct=False) for each in (whole, filtered))
        np.testing.assert_array_equal(found.features, expected.features)

    arguments = ["filter", getattr(sample, form), tmp_path / "input", "--threads", 3, "-o"]
    run("moses-ff", *arguments, tmp_path / "again.pack")
    assert (tmp_path / "again.pack").read_bytes() == small.read_bytes()
    assert "must end in .pack" in refusal("moses-ff", *arguments, tmp_path / "small.gz")
