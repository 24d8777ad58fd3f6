import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from support import BIN, SAMPLE, refusal, run

from moses_ff.corpus.align import MAX_ALIGNED_LENGTH, AlignmentCounts, align
from moses_ff.files import read_lines, write_lines

ARGUMENTS = ["align", "--source", "source", "--target", "target", "-o", "links"]


def write_corpus(folder, pairs):
    write_lines(folder / "source", [source for source, _ in pairs])
    write_lines(folder / "target", [target for _, target in pairs])


def test_finds_a_known_alignment_and_skips_unusable_pairs(tmp_path, monkeypatch):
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
    monkeypatch.setenv("PATH", "")

    counts = align(tmp_path / "source", tmp_path / "target", tmp_path / "links.gz", threads=1)

    lines = list(read_lines(tmp_path / "links.gz"))
    assert counts == AlignmentCounts(aligned=150, empty=2, too_long=1)
    assert len(lines) == 153
    assert lines[:3] == ["", "", ""]
    assert lines.count("0-1 1-2 2-3 3-0") > 135
    assert "eflomal" not in sys.modules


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


@pytest.mark.skipif(
    not Path(f"/proc/self/task/{os.getpid()}/children").exists(),
    reason="the system does not list child processes",
)
def test_ctrl_c_stops_eflomal_and_leaves_nothing(tmp_path):
    sides = (read_lines(SAMPLE / f"tokenized/train.{language}") for language in ("de", "en"))
    write_corpus(tmp_path, list(zip(*sides, strict=True)) * 20)
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [BIN / "moses-ff", *ARGUMENTS],
        cwd=tmp_path,
        env=environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while not (child := children.read_text().strip()):
            assert process.poll() is None
            time.sleep(0.02)
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=3) == 130
    time.sleep(0.2)
    with suppress(FileNotFoundError):
        assert "State:\tZ" in Path("/proc", child, "status").read_text()  # dead, not yet reaped
    assert {path.name for path in tmp_path.iterdir()} == {"source", "target"}
