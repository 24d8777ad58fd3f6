"""Tables other than Moses' usual hierarchical one in UTF-8."""

import subprocess

import pytest
from support import BIN, refusal, run
from systems import CORPUS, SENTENCES, as_input, corpus_options, write_ini, write_phrase_table
from toy import write_toy

import moses_ff
from moses_ff import Decoder, InputError
from moses_ff.grammar.text_table import is_phrase_based

HIERO = [
    "[X] ||| a ||| x ||| A=0 B=0 C=0 D=1",
    "[X] ||| b ||| y ||| 0 0 0 2",
    "[X] ||| [X,2] c [X,1] ||| [X,1] z [X,2] ||| A=0 B=0 C=0 D=0.5",
]


def test_hieros_format(tmp_path):
    best = Decoder(write_toy(tmp_path, HIERO)).translate("a c b")
    assert (best.text, best.features["TM0"]) == ("y z x", pytest.approx((0, 0, 0, -3.5), abs=1e-4))
    with pytest.raises(InputError, match="line 4: expected Hiero's"):
        Decoder(write_toy(tmp_path, [*HIERO, "[X] ||| a [X,1] ||| x ||| 0 0 0 0"]))


def test_a_phrase_table_is_decorated_packed_and_stripped(sample, trained, tmp_path):
    table = write_phrase_table(sample.table, tmp_path / "phrases")
    for name in "decorated", "decorated.pack":
        coverage = moses_ff.decorate(table, *CORPUS, trained.model, tmp_path / name)
        assert (coverage.share, coverage.gapped_rules) == (1, len(table.read_text().splitlines()))
        assert is_phrase_based(tmp_path / name)
    assert not is_phrase_based(trained.packed)
    assert all("{{SemanticVectors" in x for x in (tmp_path / "decorated").read_text().splitlines())
    moses_ff.strip(tmp_path / "decorated", tmp_path / "stripped")
    assert (tmp_path / "stripped").read_text() == table.read_text()
    with pytest.raises(InputError, match="only --method trained takes a phrase table"):
        moses_ff.decorate(table, *CORPUS, tmp_path / "new.model", tmp_path / "out", method="mean")
    assert not (tmp_path / "new.model").exists()


@pytest.fixture(scope="module")
def latin1(sample, tmp_path_factory):
    """The sample's files, converted."""
    folder = tmp_path_factory.mktemp("latin-1")
    for path in *CORPUS, sample.table, sample.folder / "glue-grammar":
        (folder / path.name).write_bytes(path.read_text().encode("latin-1"))
    (folder / "input").write_bytes(as_input(SENTENCES).encode("latin-1"))
    assert not (folder / "input").read_bytes().isascii()
    return folder


def test_latin1_is_filtered_and_decoded_as_it_is(sample, latin1, tmp_path):
    moses_ff.filter_table(latin1 / "rules.txt", latin1 / "input", latin1 / "filtered.pack")
    ini = write_ini(tmp_path / "moses.ini", latin1 / "filtered.pack")
    command = [BIN / "moses-ff-decode", "-f", ini, "-i", latin1 / "input"]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    expected = run("moses-ff-decode", "-f", sample.plain_ini, stdin=as_input(SENTENCES)).stdout
    assert output.decode("latin-1") == expected


@pytest.mark.parametrize("method", ["trained", "mean"])
def test_latin1_is_decorated_as_it_is(latin1, tmp_path, method):
    corpus, table = [latin1 / path.name for path in CORPUS], latin1 / "rules.txt"
    coverage = moses_ff.decorate(
        table, *corpus, tmp_path / "model", tmp_path / "out", method=method
    )
    assert coverage.share == 1
    moses_ff.strip(tmp_path / "out", tmp_path / "stripped")
    assert (tmp_path / "stripped").read_bytes() == table.read_bytes()


def test_latin1_is_pruned_as_it_is(sample, latin1, tmp_path):
    converted = [latin1 / path.name for path in CORPUS]
    for table, corpus, name in (sample.table, CORPUS, "a"), (latin1 / "rules.txt", converted, "b"):
        options = "--method", "significance", *corpus_options(corpus)
        run("moses-ff", "prune", table, *options, "-o", tmp_path / name)
    assert (tmp_path / "b").read_text("latin-1") == (tmp_path / "a").read_text()


def test_latin1_text_does_not_go_with_a_table_in_utf8(sample, latin1, tmp_path):
    for command in (
        ["moses-ff", "filter", sample.table, latin1 / "input", "-o", tmp_path / "out.pack"],
        ["moses-ff-decode", "-f", sample.ini, "-i", latin1 / "input"],
    ):
        assert "not UTF-8" in refusal(*command)
