"""Commands keep to the least budget that they accept, and their results do not depend on it."""

import random
import re
import shutil
from itertools import islice
from types import SimpleNamespace
from unittest import mock

import pytest
from peaks import least_megabytes, run_in_least_memory
from support import SAMPLE, SHARED, needs_shared, refusal, run
from systems import (
    CORPUS,
    TOKENIZED,
    corpus_options,
    write_ini,
    write_random_model,
    write_random_parses,
)

from moses_ff import InputError, decorate, extract, prune, resources
from moses_ff.files import read_lines, write_lines


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """The sample's pairs joined in twos, which gives enough rules to outgrow a small budget."""
    folder, choose = tmp_path_factory.mktemp("large"), random.Random(1).choice
    pairs = list(zip(*map(read_lines, CORPUS), strict=True))
    rows = []
    for _ in range(900):
        (source, target, links), second = choose(pairs), choose(pairs)
        moved = [
            f"{int(i) + len(source.split())}-{int(j) + len(target.split())}"
            for i, j in re.findall(r"(\d+)-(\d+)", second[2])
        ]
        rows.append((f"{source} {second[0]}", f"{target} {second[1]}", " ".join([links, *moved])))
    corpus = [folder / name for name in ("source", "target", "links")]
    for path, lines in zip(corpus, zip(*rows, strict=True), strict=True):
        write_lines(path, lines)
    text, packed = folder / "rules.txt", folder / "rules.pack"
    for table in text, packed:
        extract(*corpus, table, glue_grammar=folder / "glue-grammar", good_turing=True)
    return SimpleNamespace(corpus=corpus, options=corpus_options(corpus), text=text, packed=packed)


def assert_same(first, second):
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize("kind", ["text", "packed"])
def test_extraction(large, tmp_path, kind):
    roomy = getattr(large, kind)
    tight = tmp_path / roomy.name
    run_in_least_memory("moses-ff", "extract", *large.options, "--good-turing", "-o", tight)
    assert_same(tight, roomy)


@needs_shared
def test_alignment(tmp_path):
    options = []
    for side, language in ("source", "de"), ("target", "en"):
        lines = read_lines(SHARED / f"data/de-en/train.{language}.gz")
        write_lines(tmp_path / side, islice(lines, 6000))
        options += [f"--{side}", tmp_path / side]
    run_in_least_memory("moses-ff", "align", *options, "-o", tmp_path / "links")


def test_large_shards_are_counted_in_slices(sample, tmp_path):
    with mock.patch("moses_ff.grammar.extraction.Extraction._slices_for", lambda *_: 3):
        extract(*CORPUS, tmp_path / "sliced", good_turing=True)
    assert_same(tmp_path / "sliced", sample.table)


def test_a_large_index_is_spilled(large, tmp_path):
    with mock.patch.multiple("moses_ff.grammar.packed", _SMALL_INDEX=10_000, memory_left=lambda: 0):
        extract(*large.corpus, tmp_path / "spilled.pack", good_turing=True)
    assert_same(tmp_path / "spilled.pack", large.packed)


def test_packing_takes_only_the_threads_that_fit(large, tmp_path):
    run("moses-ff", "pack", large.text, "-o", tmp_path / "roomy.pack")
    run_in_least_memory("moses-ff", "pack", large.text, "-o", tmp_path / "tight.pack", times=1.5)
    assert_same(tmp_path / "tight.pack", tmp_path / "roomy.pack")


def test_a_compressor_is_counted(sample, tmp_path):
    command = "decorate-rules", sample.decorated, "--strip", "-o"
    plain, compressed = (least_megabytes(*command, tmp_path / name) for name in ("t", "t.xz"))
    assert compressed > plain + 90


@pytest.mark.parametrize(
    ("method", "shuffle"), [("mean", False), ("mean", True), ("median", False), ("syntax", False)]
)
def test_decoration(large, tmp_path, method, shuffle):
    model, roomy, tight = tmp_path / "model", tmp_path / "roomy.pack", tmp_path / "tight.pack"
    options, parses = [f"--method={method}", *["--shuffle"] * shuffle], None
    if method == "syntax":
        write_random_parses(parses := tmp_path / "parses", read_lines(large.corpus[0]))
        options.append(f"--parses={parses}")
    else:
        write_random_model(model)
    decorate(
        large.packed, *large.corpus, model, roomy, method=method, shuffle=shuffle, parses=parses
    )
    progress = run_in_least_memory(
        "decorate-rules", large.packed, *large.options, f"--vectors={model}", *options, "-o", tight
    )
    assert ("the corpus is read" in progress) == (method != "median" and not shuffle)
    assert_same(tight, roomy)


@pytest.mark.parametrize("method", ["mean", "trained"])
def test_decoration_that_trains_its_model(sample, trained, tmp_path, method):
    model, table = tmp_path / "model", tmp_path / "table"
    options = [f"--method={method}", f"--vectors={model}", "-o", table]
    run_in_least_memory("decorate-rules", sample.table, *corpus_options(), *options)
    assert_same(table, sample.decorated if method == "mean" else trained.text)


def test_pruning_a_table(large, tmp_path):
    """The classifier's features take in those of the other methods."""
    options = {"source": large.corpus[0], "target": large.corpus[1], "dev": TOKENIZED / "dev.de"}
    options["ini"] = write_ini(tmp_path / "ini", large.packed)
    prune(large.text, tmp_path / "roomy", **options)
    flags = [f"--{name}={value}" for name, value in options.items()]
    run_in_least_memory("moses-ff", "prune", large.text, *flags, "-o", tmp_path / "tight")
    assert_same(tmp_path / "tight", tmp_path / "roomy")


def test_tuning_with_a_text_table(large, tmp_path):
    dev = f"--source={TOKENIZED / 'dev.de'}", f"--reference={TOKENIZED / 'dev.en'}"
    command = "moses-ff", "tune", "-f", write_ini(tmp_path / "ini", large.text), *dev, "-o"
    run(*command, tmp_path / "roomy")
    run_in_least_memory(*command, tmp_path / "tight")
    assert_same(tmp_path / "tight", tmp_path / "roomy")


def test_filtering_a_text_table(large, tmp_path):
    command = "moses-ff", "filter", large.text, TOKENIZED / "dev.de", "-o"
    run(*command, tmp_path / "roomy.pack")
    run_in_least_memory(*command, tmp_path / "tight.pack")
    assert_same(tmp_path / "tight.pack", tmp_path / "roomy.pack")


def test_language_models(tmp_path):
    random_words = random.Random(1).choices
    lines = (" ".join(map(str, random_words(range(5000), k=20))) for _ in range(12_000))
    write_lines(tmp_path / "text", lines)
    command = "moses-ff", "lm", tmp_path / "text", "-o"
    run(*command, tmp_path / "roomy.bin")
    run_in_least_memory(*command, tmp_path / "tight.bin", threads=False)
    assert_same(tmp_path / "tight.bin", tmp_path / "roomy.bin")


def test_training_from_raw_text_and_pruning_the_system(tmp_path):
    texts = f"--source={SAMPLE / 'train.de'}", f"--target={SAMPLE / 'train.en'}"
    system, small = tmp_path / "system", tmp_path / "small"
    assert "[align] took" in run_in_least_memory("moses-ff", "train", *texts, "-o", system)
    assert "[tune] took" in run_in_least_memory("moses-ff", "prune", system, "-o", small)


def test_an_experiment(tmp_path):
    config = tmp_path / "experiment.toml"
    data = (
        (SAMPLE / "experiment.toml").read_text().partition("[data]")[2].partition("[settings]")[0]
    )
    config.write_text(
        f"[data]{data.replace('tokenized/', f'{TOKENIZED}/')}[settings]\nruns = 1\n"
        '[systems.Pruned]\nprune = "significance"\n'
    )
    progress = run_in_least_memory("moses-ff", "experiment", config, "-o", tmp_path / "out")
    assert "[prune] took" in progress


def test_each_job_in_a_block_is_judged(tmp_path):
    with resources(memory="100G"):
        extract(*CORPUS, tmp_path / "first")
        with resources(memory="1M"), pytest.raises(InputError, match="raise --memory to"):
            extract(*CORPUS, tmp_path / "second")
    assert [path.name for path in tmp_path.iterdir()] == ["first"]


def test_without_a_budget_no_estimate_refuses(sample, tmp_path):
    with mock.patch("moses_ff.grammar.extract.extraction_needs", return_value={"all": 2**60}):
        extract(*CORPUS, tmp_path / "rules", good_turing=True)
    assert_same(tmp_path / "rules", sample.table)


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
