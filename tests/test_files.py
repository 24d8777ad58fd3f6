"""Line ends and limits of input; outputs that are redirected, special or protected."""

import gzip
import os
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BIN
from systems import CORPUS, SENTENCES

from moses_ff import Decoder, InputError, estimate_lm
from moses_ff.files import MAX_LINE_LENGTH, atomic_path, read_lines, write_lines


def lines_of(tmp_path, text, encoding="utf-8"):
    (tmp_path / "text").write_bytes(text.encode(encoding))
    return list(read_lines(tmp_path / "text", encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("", []),
        ("\r", [""]),
        ("a\r\rb\r", ["a", "", "b"]),
        ("\ufeffä\rb", ["ä", "b"]),
        ("a\rb\n", ["a\rb"]),
        ("a\rb\r\nc\rd", ["a\rb", "c\rd"]),
    ],
)
def test_cr_ends_lines_only_in_a_file_without_lf(tmp_path, text, lines, encoding):
    assert lines_of(tmp_path, text, encoding) == lines


def test_a_large_file_with_cr(tmp_path):
    lines = [f"line {number}" for number in range(250_000)]
    assert lines_of(tmp_path, "\r".join(lines)) == lines
    with pytest.raises(InputError, match="line 250000: ends with LF, but earlier"):
        lines_of(tmp_path, "\r".join(lines) + "\nmore")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_line_of_exactly_the_limit_is_read(tmp_path, end):
    longest = "x" * MAX_LINE_LENGTH
    assert lines_of(tmp_path, "\ufeff" + end.join([longest] * 3)) == [longest] * 3
    for excess in 1, 3, MAX_LINE_LENGTH * 2:
        with pytest.raises(InputError, match="line 2: longer than 1,000,000"):
            lines_of(tmp_path, f"a{end}{longest}{'x' * excess}{end}b")


def shell(script, *arguments, folder):
    return subprocess.run(
        ["sh", "-c", script, "sh", *arguments],
        cwd=folder,
        env=os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    "output", ["/dev/stdout >> all", "/dev/fd/3 3>> all", "link >> all", "/dev/stderr 2>> all"]
)
def test_a_redirected_output_is_added_to(system, tmp_path, output):
    (tmp_path / "all").write_text("earlier\n")
    (tmp_path / "link").symlink_to("/dev/stdout")
    script = f'echo Der Hund. | moses-ff translate "$1" -o {output}'
    assert shell(script, system.folder, folder=tmp_path).returncode == 0
    assert (tmp_path / "all").read_text() == f"earlier\n{system.translate('Der Hund.')}\n"


def test_a_descriptor_that_is_not_open_is_refused(tmp_path):
    result = shell('moses-ff lm "$1" -o /dev/fd/3', CORPUS[1], folder=tmp_path)
    assert "/dev/fd/3 is not open" in result.stderr


def test_a_trace_is_added_to_a_log(sample, tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    script = 'echo "$2" | moses-ff-decode -f "$1" -T /dev/stderr 2>> log'
    result = shell(script, sample.ini, SENTENCES[0], folder=tmp_path)
    assert result.stdout == f"{Decoder(sample.ini).translate(SENTENCES[0]).text}\n"
    assert (tmp_path / "log").read_text().startswith("earlier\nTrans Opt 0")


def test_standard_input_is_an_input_too(tmp_path):
    (tmp_path / "text").write_text("a b\n")
    assert "also an input" in shell("moses-ff lm - -o text < text", folder=tmp_path).stderr
    assert (tmp_path / "text").read_text() == "a b\n"


@pytest.mark.parametrize(("name", "unpack"), [("lm.bin", bytes), ("lm.gz", gzip.decompress)])
def test_a_fifo_gets_the_bytes_and_stays_a_fifo(tmp_path, name, unpack):
    os.mkfifo(fifo := tmp_path / f"fifo-{name}")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(fifo.read_bytes)
        for output in fifo, tmp_path / name:
            estimate_lm(CORPUS[1], output)
    assert fifo.is_fifo()
    assert unpack(received.result()) == unpack((tmp_path / name).read_bytes())


def test_a_read_only_output_is_refused(tmp_path):
    (output := tmp_path / "out").write_text("mine")
    output.chmod(0o444)
    for write in lambda: estimate_lm(CORPUS[1], output), lambda: write_lines(output, ["ours"]):
        with pytest.raises(InputError, match="out is read-only"):
            write()
    assert output.read_text() == "mine"


def test_a_private_output_is_private_while_it_is_written(tmp_path):
    (output := tmp_path / "out").touch(0o600)
    with atomic_path(output) as unfinished:
        assert stat.S_IMODE(unfinished.stat().st_mode) == 0o600
    assert stat.S_IMODE(output.stat().st_mode) == 0o600
