import signal
import subprocess
import sys
import time

import pytest
from support import BIN, refusal, run
from systems import SENTENCES, as_input, parse_nbest

from moses_ff import Decoder, InputError
from moses_ff.decoding.ini import Ini

SENTENCE = "ich habe einen hund ."


def decode(sample, *flags, stdin=f"{SENTENCE}\n"):
    return run("moses-ff-decode", "-f", sample.ini, *flags, stdin=stdin).stdout


def test_each_translation_is_flushed_before_the_next_line_arrives(sample):
    command = [BIN / "moses-ff-decode", "-f", sample.ini]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line, expected in ((SENTENCE, b"i have a dog .\n"), ("", b"\n")):
            process.stdin.write(f"{line}\n".encode())
            process.stdin.flush()
            assert process.stdout.readline() == expected
        process.stdin.close()
    assert process.returncode == 0


def test_a_closed_pipe_is_no_traceback(sample):
    script = f"yes '{SENTENCE}' | '{BIN}/moses-ff-decode' -f '{sample.ini}' | head -n 1"
    result = subprocess.run(script, shell=True, capture_output=True, text=True, timeout=60)
    assert (result.stdout, result.stderr) == ("i have a dog .\n", "")


def test_input_as_people_save_it(sample):
    typed = "\ufeff" + "\r\n".join(f" {s.replace(' ', '  ')}\t" for s in SENTENCES)
    assert decode(sample, "-th", 4, stdin=typed) == decode(
        sample, "-th", 1, stdin=as_input(SENTENCES)
    )


def test_weights_and_features_from_flags(sample):
    shown = decode(
        sample,
        *("-weight-overwrite", "TM0= x 2 x -4e-1 LM0= 0.25", "-show-weights"),
        *("-feature-add", "PhrasePenalty name=Again", "-weight-add", "Again= 3"),
        *("-feature-overwrite", "TM1 tuneable=false"),
    ).splitlines()
    assert shown[0] == "LM0= 0.250000"
    assert {"TM0= 0.210000 2.000000 0.230000 -0.400000", "Again= 3.000000"} < set(shown)
    assert "TM1 UNTUNEABLE" in shown


def test_nbest_to_standard_output(sample):
    lines = decode(sample, "-n-best-list", "-", 3, "-print-alignment-info-in-n-best").splitlines()
    assert len(lines) == 3
    assert lines[0].startswith("0 ||| i have a dog .  |||  LM0= -")
    assert " WordPenalty0= -7.000 " in lines[0]
    assert lines[0].endswith(" ||| 0-0 1-1 2-2 3-3 4-4 5-5 6-6 ")


def test_search_limits_take_effect(sample):
    def count(*flags):
        return len(
            parse_nbest(decode(sample, "-n-best-list", "-", 100_000, *flags, stdin="ein hund .\n"))[
                0
            ]
        )

    for flags in (["-cbp", 2], ["-s", 1], ["-b", 0.9], ["-rule-limit", 1], ["-max-chart-span", 1]):
        assert count(*flags) < count(), flags


@pytest.mark.parametrize(
    ("mode", "line", "expected"),
    [
        ("exclusive", 'ich habe einen <n translation="good boy">hund</n> .', "i have a good boy ."),
        ("exclusive", "<n translation='cat||dog' prob='0.001||1'>x</n> .", "dog ."),
        ("exclusive", 'ich x y <n translation="we" span="1-2"/>', "i we"),
        ("inclusive", 'ich habe einen <n translation="zzz" prob="0">hund</n> .', "i have a dog ."),
        ("inclusive", 'ich habe einen <n translation="dog">xyzzy</n> .', "i have a dog ."),
        ("ignore", 'ich habe einen <n translation="dog">xyzzy</n> .', "i have a xyzzy ."),
        ("pass-through", "<b>", "<b>"),
    ],
)
def test_xml_input(sample, mode, line, expected):
    assert Decoder(sample.ini).with_search(xml_input=mode).translate(line).text == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("<n>hund", "never closed"),
        ("hund</n>", "closes no open"),
        ('<n translation="a" prob="high">hund</n>', "must be a probability"),
        ('<n translation="a" span="5">hund</n>', "must cover words"),
        ('<n label="NP">hund</n>', "syntactic labels"),
        ("hund|NN", "as syntax"),
    ],
)
def test_a_bad_line_stops_after_the_good_ones(sample, tmp_path, line, message):
    command = [BIN / "moses-ff-decode", "-f", sample.ini, "-xi", "exclusive", "-T", tmp_path / "t"]
    result = subprocess.run(
        command, input=as_input([SENTENCE, line]), capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (1, "i have a dog .\n")
    assert result.stderr.startswith("error: standard input, line 2: ")
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "[weight]",
            "[ttable-file]",
            r"line \d+: \[ttable-file\] is from an old-style .* \[feature\]",
        ),
        ("[non-terminals]", "[lattice-samples]", r"\[lattice-samples\] is not supported"),
        ("algorithm]\n3", "algorithm]\n0", "phrase-based"),
        ("factors]\n0", "factors]\n0\n1", "factors are not supported"),
        ("\nX\n", "\nX\nNP\n", "syntactic labels"),
        ("[mapping]", "[inputtype]\n2\n[mapping]", "lattices"),
        ("1 T 1", "0 G 0", "generation"),
        ("1 T 1\n", "", "2 rule tables but 1 lines"),
        ("\nPhrasePenalty\n", "\nDistortion\n", "feature Distortion is not supported"),
        ("\nPhrasePenalty\n", "\nPhrasePenalty size=1\n", "key size= of PhrasePenalty"),
        ("name=LM0", "name=TM0", "two features are called TM0"),
        ("LM0 factor=0", "LM0 factor=1", "factors are not supported"),
        ("side=source", "side=left", "side=left is not supported"),
        ("0.21 0.17 0.23 0.19", "0.2", "TM0 has 4 scores but 1 weights"),
        ("TM1= 1", "TM7= 1", "weight for TM7, but no feature"),
        ("TM1= 1", "TM9_the= 1", "no feature of that name"),
        ("TM1= 1", "TM1= 0,5", "expected a number"),
        ("num-features=1", "num-features=2", "TM1 has 2 scores but 1 weights"),
        ("lm.arpa", "absent.arpa", r"absent.arpa: no such file \(LM0 in .*line \d+\)"),
        ("lm.arpa", "train.en", "KenLM cannot read .*train.en, line 1: "),
        ("decorated.pack", "my rules.pack", "values cannot hold spaces"),
    ],
)
def test_what_we_lack_is_refused_by_name(sample, tmp_path, old, new, message):
    text = sample.ini.read_text()
    assert old in text
    (tmp_path / "moses.ini").write_text(text.replace(old, new))
    with pytest.raises(InputError, match=message):
        Decoder(tmp_path / "moses.ini")


@pytest.mark.parametrize("table", ["packed", "table"])
def test_a_table_with_other_scores_than_declared(sample, table):
    changes = {"num-features": "1", "path": str(getattr(sample, table))}
    ini = Ini.read(sample.plain_ini).with_feature("TM0", changes).with_weights({"TM0": [1]})
    with pytest.raises(InputError, match=r"has 4 scores .* 1"):
        Decoder(ini)


def test_bad_flags_are_refused(sample):
    for flags, message in (
        (["-tree-translation-details", "x"], "-tree-translation-details is not supported"),
        (["-cbp", "many"], "whole number"),
        (["-threads"], "needs a value"),
        (["-n-best-list", "x"], "FILE N"),
        (["-n-best-list", "-", 10**7], "100,000"),
        (["-n-best-list", sample.packed, 1], "also an input"),
        (["-xi", "strict"], "strict is not supported"),
    ):
        assert message in refusal("moses-ff-decode", "-f", sample.ini, *flags)
    assert "-f" in refusal("moses-ff-decode")


def test_an_ini_as_people_save_it(sample, tmp_path):
    lines = [
        f"  {line.replace('= ', ' =')}\t# note" for line in sample.ini.read_text().splitlines()
    ]
    (tmp_path / "moses.ini").write_bytes(("\ufeff" + "\r\n\r\n".join(lines)).encode())
    assert Decoder(tmp_path / "moses.ini").translate(SENTENCE) == Decoder(sample.ini).translate(
        SENTENCE
    )


@pytest.mark.parametrize("call", ["translate(text)", "translate_batch([text] * 4)"])
def test_ctrl_c_stops_a_long_search(sample, call):
    program = f"""
import moses_ff
decoder = moses_ff.Decoder({str(sample.ini)!r}).with_search(
    pop_limit=10**9, stack_size=0, beam_threshold=0)
text = {" ".join(SENTENCES * 4)!r}
print(flush=True)
decoder.{call}
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as process:
        process.stdout.readline()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        try:
            _, errors = process.communicate(timeout=10)
        finally:
            process.kill()
    assert b"KeyboardInterrupt" in errors
