import logging
import shutil
import signal
import subprocess

import pytest
import sacrebleu
from support import BIN, SAMPLE, refusal, run
from systems import CORPUS, SENTENCES, TOKENIZED, as_input, corpus_options, first_pairs

from moses_ff import InputError, System, train
from moses_ff.files import read_lines, write_lines
from moses_ff.system import layout

DEV = {"dev_source": TOKENIZED / "dev.de", "dev_target": TOKENIZED / "dev.en"}
RAW = ["--source", SAMPLE / "train.de", "--target", SAMPLE / "train.en"]


def train_tokenized(output, corpus=CORPUS, **settings):
    return train(*corpus[:2], alignment=corpus[2], tokenized=True, output=output, **settings)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in layout.own_files(folder)}


def test_the_sample_system_translates_well_from_anywhere(system, tmp_path):
    shutil.copytree(system.folder, tmp_path / "moved", ignore=shutil.ignore_patterns("work"))
    (tmp_path / "rule-table.pack").write_text("not the system's")
    source = (SAMPLE / "test.de").read_text()
    lines = run("moses-ff", "translate", "moved", stdin=source, cwd=tmp_path).stdout.splitlines()
    assert lines == system.translate_batch(source.splitlines())
    assert sacrebleu.corpus_bleu(lines, [list(read_lines(SAMPLE / "test.en"))]).score > 50


def test_the_feature_is_tuned_on_top_of_the_baseline(tmp_path, caplog):
    with caplog.at_level(logging.INFO, "moses_ff"):
        train_tokenized(tmp_path / "with", first_pairs(tmp_path, 150), **DEV)
    train_tokenized(tmp_path / "without", first_pairs(tmp_path, 150), semantic=False, **DEV)
    tuning, plain = (layout.read_description(tmp_path / n)["tuning"] for n in ("with", "without"))
    assert tuning["dev_bleu"] > plain["dev_bleu"] >= tuning["baseline"]
    assert f"over the {tuning['baseline']:.2f} without the semantic feature" in caplog.text


def test_one_line_for_each_line_and_text_stays_text(system):
    odd = [
        "[abc]",
        "[]",
        "(((",
        "a|b",
        "|||",
        "{{",
        "<s>",
        "&",
        "&amp;",
        '<n translation="x">y</n>',
    ]
    lines = [
        *odd,
        "",
        " \t",
        "Der Hund\u2028ist\rim\x85Garten.",
        "Hund " * 1100,
        "Der Hund ist im Garten.",
    ]
    output = run("moses-ff", "translate", system.folder, stdin="\n".join(lines)).stdout.split("\n")
    assert len(output) == len(lines) + 1
    for line, translation in zip(odd, output, strict=False):
        assert sorted(translation.lower().replace(" ", "")) == sorted(line.replace(" ", ""))
    assert output[len(odd) : len(odd) + 2] == ["", " \t"]
    assert output[-4] == output[-2] == "The dog is in the garden."


def test_other_encodings(system, tmp_path):
    (tmp_path / "in").write_text("Die Tür ist schön.\r\n", "cp1252")
    command = ["moses-ff", "translate", system.folder, "-i", tmp_path / "in"]
    assert "in, line 1: not UTF-8" in refusal(*command)
    expected = system.translate("Die Tür ist schön.")
    assert run(*command, "--encoding", "cp1252").stdout == f"{expected}\n"
    assert "also an input" in refusal(*command, "-o", system.folder / "moses.ini")


def test_nbest_lists_of_raw_text(system):
    best = system.nbest("Der Hund ist im Garten.", 5)
    assert (len(best), best[0].text) == (5, "The dog is in the garden.")
    assert (1, 1) in best[0].alignment
    assert {"SemSource0", "SemTarget0"} < best[0].features.keys()


def test_a_good_fit_never_counts_against_a_translation(system):
    weights = [*system.decoder.weights["SemSource0"], *system.decoder.weights["SemTarget0"]]
    assert min(weights) >= 0 < max(weights)


def test_results_repeat_whatever_the_threads(tmp_path):
    train_tokenized(tmp_path / "one", threads=1)
    system = train_tokenized(tmp_path / "many", threads=3)
    assert contents(tmp_path / "one") == contents(tmp_path / "many")
    assert system.translate("[x] a|b &amp; <s>").split() == ["[x]", "a|b", "&amp;", "<s>"]


def test_only_what_depends_on_a_change_is_done_again(tmp_path, caplog):
    corpus, folder = first_pairs(tmp_path, 100), tmp_path / "system"

    def steps_run(**settings):
        caplog.clear()
        with caplog.at_level(logging.INFO, "moses_ff"):
            train_tokenized(folder, corpus, **{**DEV, **settings})
        return {text[1 : text.index("]")] for text in caplog.messages if text.endswith("] started")}

    assert {
        "extract",
        "vectors-trained",
        "lm",
        "decorate-trained",
        "tune",
        "refine",
    } < steps_run()
    corpus[0].write_bytes(corpus[0].read_bytes().replace(b"\n", b"\r\n"))
    assert steps_run() == set()
    assert steps_run(lm_order=3) == {"lm", "tune", "refine"}
    write_lines(corpus[2], ["0-0", *list(read_lines(corpus[2]))[1:]])
    assert steps_run(lm_order=3) == {
        "tokenize",
        "rare-words",
        "respell",
        "extract",
        "vectors-trained",
        "decorate-trained",
        "tune",
        "refine",
    }
    next(folder.glob("work/lm-*/lm.bin")).write_text("damaged")
    assert steps_run(lm_order=3) == {"lm"}
    assert steps_run(lm_order=3, semantic=False) == {"refine"}
    assert not list(folder.rglob("vectors.model"))


def test_a_killed_run_resumes_to_the_same_result(tmp_path):
    command = [
        "moses-ff",
        "train",
        "--tokenized",
        *corpus_options(first_pairs(tmp_path, 200)),
        "-o",
    ]
    run(*command, tmp_path / "straight")
    arguments = [BIN / command[0], *command[1:], tmp_path / "killed"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "[vectors-trained] started" in line)
        process.send_signal(signal.SIGSTOP)
        try:
            assert "another run" in refusal(*command, tmp_path / "killed")
        finally:
            process.kill()
    assert "[extract] done before" in run(*command, tmp_path / "killed").stderr
    assert contents(tmp_path / "killed") == contents(tmp_path / "straight")


def test_a_failed_run_leaves_the_earlier_system(tmp_path):
    corpus = first_pairs(tmp_path, 30)
    before = contents(train_tokenized(tmp_path / "system", corpus, semantic=False).folder)
    with pytest.raises(InputError, match="KenLM cannot read"):
        train_tokenized(tmp_path / "system", corpus, lm=[corpus[0]])
    assert contents(tmp_path / "system") == before


def test_own_models_and_more_text(tmp_path):
    models = {"lm": [TOKENIZED / "lm.arpa"], "monolingual": [TOKENIZED / "dev.en"]}
    first = train_tokenized(tmp_path / "first", first_pairs(tmp_path, 50), semantic=False, **models)
    assert [feature.name for feature in first.decoder.features][:3] == [
        "LM0",
        "LM1",
        "UnknownWordPenalty0",
    ]
    binaries = [first.folder / "lm0.bin", first.folder / "lm1.bin"]
    second = train_tokenized(
        tmp_path / "second", first_pairs(tmp_path, 50), semantic=False, lm=binaries
    )
    assert second.translate_batch(SENTENCES) == first.translate_batch(SENTENCES)


def test_four_awkward_pairs_in_one_file(tmp_path):
    pairs = [
        "Das [Haus] | ist <s> alt.\tThe [house] | is <s> old.",
        "Das Auto ||| ist neu.\tThe car ||| is new.",
    ]
    pairs += [
        "Das Haus ist {{neu}}.\tThe house is {{new}}.",
        "Ja & nein.\tYes & no.",
        "\tempty",
        "x " * 300 + "\tlong",
    ]
    write_lines(tmp_path / "tiny.de-en.tsv.gz", pairs)
    report = run(
        "moses-ff", "train", "--source", tmp_path / "tiny.de-en.tsv.gz", "-o", tmp_path / "s"
    ).stderr
    assert "an empty side: 1" in report
    assert "over 100 words (see --max-length): 1" in report
    assert "not tuned" in report
    assert "&" in System(tmp_path / "s").translate("Ja & nein.")


def test_subwords_are_joined_again(tmp_path):
    run("moses-ff", "train", *RAW, "--subwords", 300, "--no-semantic", "-o", tmp_path / "s")
    assert "@@" in (tmp_path / "s/corpus/target").read_text()
    translated = run(
        "moses-ff", "translate", tmp_path / "s", stdin=as_input(read_lines(SAMPLE / "test.de"))
    )
    assert "@@" not in translated.stdout
    assert "garden" in translated.stdout


def test_faults_show_before_the_first_step(tmp_path):
    (tmp_path / "full").mkdir()
    (tmp_path / "full/notes").write_text("mine")
    write_lines(tmp_path / "links", ["0-0", "0-0 99-0", *["0-0"] * 535])
    for arguments, message in (
        ([*RAW, "--lm", tmp_path / "absent"], "absent: no such file"),
        ([*RAW, "--dev-source", SAMPLE / "dev.de", "--dev-target", SAMPLE / "test.en"], "has 60, "),
        ([*RAW, "--alignment", CORPUS[2]], "needs --tokenized"),
        (["--tokenized", *corpus_options([*CORPUS[:2], tmp_path / "links"])], "links, line 2"),
        ([*RAW, "-o", tmp_path / "full"], "holds other files"),
        ([*RAW, "-o", SAMPLE], "needs a folder of its own"),
    ):
        output = [] if "-o" in arguments else ["-o", tmp_path / "system"]
        report = refusal("moses-ff", "train", *output, *arguments)
        assert message in report
        assert "started" not in report
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["full", "links", "notes"]
    assert "not a folder that moses-ff train has finished" in refusal(
        "moses-ff", "translate", tmp_path
    )
