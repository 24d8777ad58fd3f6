"""Results do not depend on the memory, and what cannot fit is refused."""

import shutil
from unittest import mock

import pytest
from support import refusal
from systems import CORPUS, corpus_options

from moses_ff import InputError, decorate, estimate_lm, extract, resources


def with_memory_left(module, size):
    """Real budgets that bind would need corpora too large for a test."""
    return mock.patch(f"moses_ff.{module}.memory_left", lambda: size)


@pytest.mark.parametrize("name", ["rules.txt", "rules.pack"])
def test_extraction(tmp_path, name):
    extract(*CORPUS, tmp_path / name, good_turing=True)
    with (
        mock.patch("moses_ff.grammar.extraction._LEAST_TASK", 1),
        mock.patch("moses_ff.grammar.packed._SMALL_INDEX", 0),
        with_memory_left("grammar.extraction", 4 << 20),
        with_memory_left("grammar.packed", 100_000),
    ):
        extract(*CORPUS, tmp_path / f"tight-{name}", good_turing=True, threads=3)
    assert (tmp_path / f"tight-{name}").read_bytes() == (tmp_path / name).read_bytes()


def test_large_shards_are_counted_in_slices(sample, tmp_path):
    with mock.patch("moses_ff.grammar.extraction.Extraction._slices_for", lambda *_: 3):
        extract(*CORPUS, tmp_path / "sliced", good_turing=True)
    assert (tmp_path / "sliced").read_bytes() == sample.table.read_bytes()


@pytest.mark.parametrize("shuffle", [False, True])
def test_decoration(sample, tmp_path, caplog, shuffle):
    caplog.set_level("INFO", "moses_ff")
    decorate(sample.packed, *CORPUS, sample.model, tmp_path / "roomy.pack", shuffle=shuffle)
    with with_memory_left("vectors.decorations", 1 << 20):
        decorate(sample.packed, *CORPUS, sample.model, tmp_path / "tight.pack", shuffle=shuffle)
    assert shuffle or "To stay within the memory" in caplog.text
    assert (tmp_path / "tight.pack").read_bytes() == (tmp_path / "roomy.pack").read_bytes()


def test_language_models(tmp_path):
    estimate_lm([CORPUS[1]], tmp_path / "roomy.arpa")
    with with_memory_left("lm.estimate", 1 << 16):
        estimate_lm([CORPUS[1]], tmp_path / "tight.arpa")
    assert (tmp_path / "tight.arpa").read_bytes() == (tmp_path / "roomy.arpa").read_bytes()


def test_scratch_files_go_where_they_are_told_and_are_removed(tmp_path):
    (tmp_path / "scratch").mkdir()
    before = (tmp_path / "scratch").stat().st_mtime_ns
    with resources(temp_dir=tmp_path / "scratch"):
        extract(*CORPUS, tmp_path / "rules.pack")
    assert (tmp_path / "scratch").stat().st_mtime_ns > before
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["rules.pack", "scratch"]


def test_too_little_disk_is_refused_before_the_work(tmp_path):
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=100_000)
    with (
        mock.patch("shutil.disk_usage", lambda _: nearly_full),
        mock.patch("moses_ff.grammar.extraction.Extraction.count", side_effect=AssertionError),
        pytest.raises(InputError, match="of disk in"),
    ):
        extract(*CORPUS, tmp_path / "rules")


@pytest.mark.parametrize(
    ("option", "message"),
    [("--memory=1M", "raise --memory"), ("--memory=4", "such as 4G"), ("--temp-dir=no", "folder")],
)
def test_bad_settings_are_refused(tmp_path, option, message):
    assert message in refusal(
        "moses-ff", "extract", *corpus_options(), option, "-o", tmp_path / "t"
    )
    assert not list(tmp_path.iterdir())
