"""Moses' own answers for its less usual settings, its server and its experiment scripts."""

import re
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from xmlrpc.client import ServerProxy

import pytest
from moses_runs import moses_program
from support import BIN, MOSES_ROOT, needs_feature, needs_moses, run
from systems import CORPUS, TOKENIZED, assert_same_lists, write_phrase_table
from toy import RULES, serving, write_toy

from moses_ff import Decoder, pack
from moses_ff.files import write_lines

pytestmark = needs_moses
NBEST = "-n-best-list", "-", 20, "distinct"
DENSE = [" ||| ".join(rule.split(" ||| ")[:5]) for rule in RULES]
ONE_SPARSE = [rule.removesuffix(" long 0.5") for rule in RULES]  # Moses lists them in any order
HIERO = ["[X] ||| b ||| y ||| A=1 B=0 C=0 D=1", "[X] ||| a [X,1] ||| [X,1] x ||| A=0 B=2 C=0 D=0"]


def both(*flags, stdin):
    theirs = moses_program("bin/moses", *flags, stdin=stdin)
    return run("moses-ff-decode", *flags, stdin=stdin).stdout, theirs


@pytest.mark.parametrize(
    ("rules", "change", "flags", "lines"),
    [
        (HIERO, None, [], "a b"),
        ([], None, [], "a b"),
        (DENSE, ("name=TM0", "name=TM0 tuneable-components=1,0,0,1"), [], "a b"),
        (DENSE, ("LM0= 0.5", "LM0= 0.5 2"), [], "a b q"),
        (ONE_SPARSE, ("[weight]", "[weight]\nTM0_web= 0.7"), [], "a b"),
        (DENSE, None, ["-labeled-n-best-list", "false"], "a b"),
        (DENSE, None, ["-xi", "inclusive"], 'a <n english="q">b</n>'),
        (DENSE, None, ["-xi", "inclusive"], '<weight-overwrite weights="LM0= 2"/> b\nb'),
        (DENSE, None, [], '<seg id="0"> a b </seg>'),
        (DENSE, ("[weight]", "ConstrainedDecoding path=REFERENCE\n[weight]"), [], "a b"),
    ],
)
def test_the_same_lists(tmp_path, rules, change, flags, lines):
    ini = write_toy(tmp_path, rules)
    (tmp_path / "reference").write_text("z x\n")
    text = ini.read_text().replace(*change or ("", ""))
    text = text.replace("name=LM0", "name=LM0 oov-feature=1") if "0.5 2" in text else text
    ini.write_text(text.replace("REFERENCE", str(tmp_path / "reference")))
    assert_same_lists(*both("-f", ini, *NBEST, *flags, stdin=f"{lines}\n"), least_shared=1)
    ours, theirs = both("-f", ini, "-show-weights", stdin="")
    assert ours == theirs


@needs_feature
def test_a_packed_table_keeps_its_sparse_scores(tmp_path):
    ini = write_toy(tmp_path, ONE_SPARSE, weights=["TM0_web= 0.7"])
    pack(tmp_path / "rules", tmp_path / "rules.pack")
    text = ini.read_text().replace("Memory name=TM0", "Packed table-limit=1 name=TM0")
    ini.write_text(text.replace("/rules ", "/rules.pack "))
    assert_same_lists(*both("-f", ini, *NBEST, stdin="a b\n"), least_shared=1)


def test_its_tuning_script_tunes_sparse_weights_with_our_decoder(tmp_path):
    ini = write_toy(tmp_path)
    write_lines(tmp_path / "dev.f", ["a b a b b"] * 5)
    write_lines(tmp_path / "dev.e", ["x z x z z"] * 5)
    moses_program(
        "scripts/training/mert-moses.pl",
        *(tmp_path / "dev.f", tmp_path / "dev.e", BIN / "moses-ff-decode", ini),
        *("--mertdir", MOSES_ROOT / "bin", "--working-dir", tmp_path / "mert", "--batch-mira"),
        *("--no-filter-phrase-table", "--maximum-iterations=3"),
    )
    tuned = Decoder(tmp_path / "mert/moses.ini")
    assert tuned.config.sparse_weights["TM0_web"] > 0
    assert tuned.translate("b").text == "z"


def test_the_same_lines_of_output(tmp_path):
    ini, lines = write_toy(tmp_path, DENSE), "p a b q\nb\n"
    flags = "-f", ini, *["-t", "-print-id", "-cbd", "3", "-text-type", "test", "-output-hypo-score"]
    ours = run("moses-ff-decode", *flags, "-output-unknowns", tmp_path / "ours", stdin=lines).stdout
    theirs = moses_program(
        "bin/moses", *flags, "-output-unknowns", tmp_path / "theirs", stdin=lines
    )
    assert ours.split() == theirs.split()
    assert (tmp_path / "ours").read_text() == (tmp_path / "theirs").read_text()


def hypotheses(graph):
    """Without their numbers, which are arbitrary."""
    pattern = r"(\d+) \d+(->)?\d*(.*): c=.* (\[\d+\.\.\d+\])([ \d]*) \[total=(\S+)\] core=\((.*)\) "
    found = (re.fullmatch(pattern, line).groups("") for line in graph.splitlines())
    return sorted(
        (*same, len(gaps.split()), *(round(float(x), 2) for x in [total, *scores.split(",")]))
        for *same, gaps, total, scores in found
    )


@pytest.mark.parametrize("flags", [[], ["-unpruned-search-graph", "-lhssg"]])
def test_the_same_search_graph(tmp_path, flags):
    ini, lines = write_toy(tmp_path, DENSE), "a b b\nb\n"
    run("moses-ff-decode", "-f", ini, *flags, "-osg", tmp_path / "ours", stdin=lines)
    moses_program("bin/moses", "-f", ini, *flags, "-osg", tmp_path / "theirs", stdin=lines)
    ours, theirs = (hypotheses((tmp_path / name).read_text()) for name in ("ours", "theirs"))
    assert ours == theirs


def assert_same_answer(ours, theirs):
    assert ours.keys() == theirs.keys()
    for key in ours.keys() & {"text", "hyp", "align", "word-align"}:
        assert ours[key] == theirs[key]
    if "scores" in ours:
        assert ours["scores"]["TM0"] == [pytest.approx(theirs["scores"]["TM0"][0]), {}]
    for entries in zip(ours.get("nbest", []), theirs.get("nbest", []), strict=True):
        assert_same_answer(*entries)


def test_the_same_answers_as_its_phrase_based_server(tmp_path):
    """Its chart decoder answers with no alignments or lists."""
    if b"Listening on port" not in (MOSES_ROOT / "bin/moses").read_bytes():
        pytest.skip("this Moses was built without XML-RPC")
    ini, phrase_based = write_toy(tmp_path, DENSE[:4]), tmp_path / "phrase-based.ini"
    phrases = write_phrase_table(tmp_path / "rules", tmp_path / "phrases")
    lines = ini.read_text().replace(str(tmp_path / "rules"), str(phrases)).splitlines()
    kept = [line for line in lines[2:] if "TM1" not in line and line != "1 T 1"]
    write_lines(phrase_based, ["[distortion-limit]", "0", *kept])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [MOSES_ROOT / "bin/moses", "-f", phrase_based, "--server", "--server-port", str(port)]
    with serving(ini) as address, subprocess.Popen(command, stderr=subprocess.DEVNULL) as moses:
        try:
            ours = ServerProxy("http://{}:{}/RPC2".format(*address))
            theirs = ServerProxy(f"http://127.0.0.1:{port}/RPC2")
            for _ in range(100):
                with suppress(OSError):
                    theirs.system.listMethods()
                    break
                time.sleep(0.1)
            request = {"text": "größe b a", "nbest": 3, "no-ReportSegmentation": "true"}
            request |= dict.fromkeys(["align", "word-align", "add-score-breakdown"], "true")
            assert_same_answer(ours.translate(request), theirs.translate(request))
        finally:
            moses.kill()


def run_ems(folder, corpus, dev, test):
    """With the settings of its hierarchical example, on aligned tokens. Returns its BLEU."""
    for path, name in zip(corpus, ("corpus.de", "corpus.en", "aligned.given"), strict=True):
        shutil.copy(path, folder / name)
    (folder / "model").mkdir()  # its first steps race to make this
    (folder / "config").write_text(f"""
[GENERAL]
working-dir = {folder}
input-extension = de
output-extension = en
pair-extension = de-en
moses-src-dir = {MOSES_ROOT}
moses-bin-dir = $moses-src-dir/bin
moses-script-dir = $moses-src-dir/scripts
external-bin-dir = $moses-bin-dir
decoder = {BIN}/moses-ff-decode
ttable-binarizer = "$moses-bin-dir/CreateOnDiskPt 1 1 4 100 2"
[LM]
lm-training = "$moses-script-dir/ems/support/lmplz-wrapper.perl -bin $moses-bin-dir/lmplz"
settings = "--discount_fallback -T {folder} -S 100M"
order = 3
lm-binarizer = $moses-bin-dir/build_binary
type = 8
[LM:own]
split-corpus = {folder}/corpus.en
[TRAINING]
script = $moses-script-dir/training/train-model.perl
corpus = {folder}/corpus
word-alignment = {folder}/aligned
alignment-symmetrization-method = given
hierarchical-rule-set = true
score-settings = "--GoodTuring --MinScore 2:0.0001"
[TUNING]
tuning-script = $moses-script-dir/training/mert-moses.pl
tuning-settings = "-mertdir $moses-bin-dir --maximum-iterations=3"
input = {dev}.de
reference = {dev}.en
nbest = 100
decoder-settings = "-threads 2 -cube-pruning-pop-limit 100"
[EVALUATION]
decoder-settings = "-threads 2 -cube-pruning-pop-limit 100"
multi-bleu = $moses-script-dir/generic/multi-bleu.perl
analysis = $moses-script-dir/ems/support/analysis.perl
analyze-coverage = yes
report-segmentation = yes
analyze-search-graph = yes
[EVALUATION:test]
input = {test}.de
tokenized-reference = {test}.en
[REPORTING]
""")
    flags = "-config", "config", "-exec", "-no-graph", "-sleep", 1
    log = moses_program("scripts/ems/experiment.perl", *flags, cwd=folder)
    assert "crashed" not in log, log
    return float(re.search(r"test: (\S+)", (folder / "evaluation/report.1").read_text())[1])


def test_ems_runs_an_experiment_with_our_decoder(tmp_path):
    assert run_ems(tmp_path, CORPUS, TOKENIZED / "dev", TOKENIZED / "test") > 30
