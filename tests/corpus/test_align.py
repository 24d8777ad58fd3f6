import random
import re
import signal
import subprocess
from collections import Counter

import pytest
from support import BIN, SHARED, needs_shared, refusal, run
from systems import CORPUS

from moses_ff.corpus.align import MAX_ALIGNED_LENGTH, AlignmentCounts, align
from moses_ff.files import read_lines, write_lines

ARGUMENTS = ["align", "--source", "source", "--target", "target", "-o", "links"]


def write_corpus(folder, pairs):
    write_lines(folder / "source", [source for source, _ in pairs])
    write_lines(folder / "target", [target for _, target in pairs])


def test_finds_a_known_alignment_and_skips_unusable_pairs(tmp_path):
    rng = random.Random(1)
    sentences = [rng.sample(range(25), 4) for _ in range(150)]
    # The last word moves to the front, so links in the wrong direction would differ. Python
    # would split the source words and lines at these characters; Moses would not.
    pairs = [
        (
            " ".join(f"s\u00a0\u2028{word}" for word in words),
            "\t".join(f"t{word}" for word in [words[3], *words[:3]]),
        )
        for words in sentences
    ]
    skipped = [("", "t1"), ("s1", " "), ("s1 " * (MAX_ALIGNED_LENGTH + 1), "t1")]
    write_corpus(tmp_path, skipped + pairs)

    counts = align(tmp_path / "source", tmp_path / "target", tmp_path / "links.gz", threads=1)

    lines = list(read_lines(tmp_path / "links.gz"))
    assert counts == AlignmentCounts(aligned=150, empty=2, too_long=1)
    assert len(lines) == 153
    assert lines[:3] == ["", "", ""]
    assert lines.count("0-1 1-2 2-3 3-0") > 135


def test_aligns_four_sentences(tmp_path):
    write_corpus(tmp_path, [("a b", "x y"), ("a c", "x z"), ("d b", "w y"), ("d c", "w z")])
    run("moses-ff", *ARGUMENTS, "--heuristic", "union", cwd=tmp_path)
    lines = list(read_lines(tmp_path / "links"))
    assert len(lines) == 4
    assert all(line and set(line.split()) <= {"0-0", "0-1", "1-0", "1-1"} for line in lines)


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        (["a", "b"], ["x"], "source has 2, target has 1"),
        (["a", "b|c"], ["x", "y"], "source, line 2"),
        (["a", ""], ["", "y"], "no sentence pair"),
    ],
)
def test_refuses_bad_input(tmp_path, source, target, message):
    write_lines(tmp_path / "source", source)
    write_lines(tmp_path / "target", target)
    assert message in refusal("moses-ff", *ARGUMENTS, cwd=tmp_path)
    assert not (tmp_path / "links").exists()


def links_in(path):
    return {(row, link) for row, line in enumerate(read_lines(path)) for link in line.split()}


def agreement(ours, theirs):
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def test_links_depend_on_the_seed_and_not_on_the_threads(tmp_path):
    for name, seed, threads in ("a", 1, 1), ("b", 1, 3), ("c", 2, 1):
        align(*CORPUS[:2], tmp_path / name, seed=seed, threads=threads)
    a, b, c = (links_in(tmp_path / name) for name in "abc")
    assert a == b != c
    assert agreement(a, c) > 0.9


@needs_shared
def test_links_mostly_agree_with_eflomals(tmp_path):
    for name in "de", "en", "align":
        write_lines(tmp_path / name, [*read_lines(SHARED / f"data/de-en/train.{name}.gz")][:3000])
    align(tmp_path / "de", tmp_path / "en", tmp_path / "ours")
    assert agreement(links_in(tmp_path / "ours"), links_in(tmp_path / "align")) > 0.85


def test_a_saved_aligner_links_new_pairs_and_learns_them(tmp_path):
    def aligned(pairs, *options):
        write_corpus(tmp_path, pairs)
        run("moses-ff", *ARGUMENTS, *options, cwd=tmp_path)
        return list(read_lines(tmp_path / "links"))

    rng = random.Random(1)
    sentences = [[f"s{word}" for word in rng.sample(range(20), 3)] for _ in range(300)]
    shuffled = [(" ".join(s), " ".join(rng.sample(s, 3)).replace("s", "t")) for s in sentences]
    aligned(shuffled, "--save-model=old")
    new = [("s1 s2 s3", "t3 t2 t1"), *((f"s{i} katze s9", f"t9 t{i} cat") for i in range(4))]
    links = aligned(new, "--model=old", "--save-model=new")
    assert links == ["0-2 1-1 2-0", *["0-1 1-2 2-0"] * 4]
    assert aligned([("katze hund", "dog cat")], "--model=new") == ["0-1 1-0"]

    (tmp_path / "cut").write_bytes((tmp_path / "old").read_bytes()[:-9])
    for options, message in (
        (["--model=cut"], "cut is damaged"),
        (["--model=source"], "not a moses-ff aligner"),
        (["--model=old", "--save-model=old"], "also an input"),
    ):
        assert message in refusal("moses-ff", *ARGUMENTS, *options, cwd=tmp_path)


@needs_shared
def test_words_seen_once_are_linked_to_their_copies(tmp_path):
    sides = (read_lines(SHARED / f"data/news-sw-en/train.{name}.gz") for name in ("sw", "en"))
    pairs = [[re.findall(r"\w+", line)[:40] for line in pair] for pair in zip(*sides, strict=True)]
    pairs = pairs[::20]
    write_corpus(tmp_path, [tuple(map(" ".join, pair)) for pair in pairs])
    align(tmp_path / "source", tmp_path / "target", tmp_path / "links")
    counts = Counter(word for source, _ in pairs for word in source)
    copies = {
        (row, f"{i}-{target.index(word)}")
        for row, (source, target) in enumerate(pairs)
        for i, word in enumerate(source)
        if counts[word] == 1 == target.count(word)
    }
    assert len(copies & links_in(tmp_path / "links")) > 0.97 * len(copies) > 500


def test_ctrl_c_stops_it_and_leaves_nothing(tmp_path):
    write_corpus(tmp_path, list(zip(*map(read_lines, CORPUS[:2]), strict=True)) * 100)
    with subprocess.Popen(
        [BIN / "moses-ff", *ARGUMENTS],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if b"Aligning" in line)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=3) == 130
    assert {path.name for path in tmp_path.iterdir()} == {"source", "target"}
