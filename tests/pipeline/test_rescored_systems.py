"""A system's life with a rescorer."""

import json
import logging
import subprocess
import sys
from dataclasses import replace

import pytest
from folders import writable_copy
from support import SAMPLE, SHARED, needs_shared, refusal, run
from systems import QUICK_RESCORER, TOKENIZED

import moses_ff
from moses_ff.decoding.ini import Ini
from moses_ff.files import read_lines

TEXT = SAMPLE / "train.de", SAMPLE / "train.en"
SENTENCES = list(read_lines(SAMPLE / "test.de"))


def facts_of(folder):
    return json.loads((folder / "system.json").read_text())


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """Its dev set is held out from its corpus."""
    folder = tmp_path_factory.mktemp("plain") / "system"
    return moses_ff.train(*TEXT, output=folder, semantic=False).folder


@pytest.fixture(scope="module")
def rescored(plain, tmp_path_factory):
    folder = writable_copy(plain, tmp_path_factory.mktemp("rescored") / "system")
    return moses_ff.add_rescorer(folder, settings=QUICK_RESCORER, threads=1)


def test_it_gains_on_dev_and_leaves_the_rest_as_it_was(plain, rescored):
    before, after = facts_of(plain), facts_of(rescored.folder)
    assert before["tuning"]["dev_bleu"] < after["tuning"]["dev_bleu"]
    differing = after["files"].items() - before["files"].items()
    assert {name for name, _ in differing} == {"moses.ini", "rescorer.model"}
    lines = (rescored.folder / "moses.ini").read_text().splitlines()
    for_moses = [line for line in lines if not line.startswith("#moses-ff:")]
    assert for_moses == (plain / "moses.ini").read_text().splitlines()
    assert not list(rescored.folder.glob("kept-*"))
    moses_ff.check(rescored.folder)


def test_codes_are_kept(rescored):
    text = rescored.translate("%s ist im <b>Garten</b> von {name}.")
    assert text.count("%s") == text.count("{name}") == 1
    assert "<b>garden</b>" in text


def test_explain_shows_the_translation_without_it(plain, rescored):
    for sentence in SENTENCES:
        explanation = moses_ff.explain(rescored, sentence)
        assert explanation.translation == rescored.translate(sentence)
        assert explanation.without_rescorer == moses_ff.System(plain).translate(sentence)
    assert "Without the rescorer" in run("moses-ff", "explain", rescored.folder, "Hallo").stdout


def test_an_export_translates_alike_without_pytorch(rescored, tmp_path):
    moses_ff.export(rescored.folder, tmp_path / "shipped")
    code = "import sys, moses_ff; sys.modules['torch'] = None;"
    code += "print(*moses_ff.System(sys.argv[1]).translate_batch(sys.argv[2:]), sep='\\n')"
    command = [sys.executable, "-c", code, tmp_path / "shipped", *SENTENCES]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == rescored.translate_batch(SENTENCES)
    assert "no training text" in refusal("moses-ff", "add-rescorer", tmp_path / "shipped")


def test_training_again_keeps_it_unless_told_not_to(rescored, tmp_path, caplog):
    folder = writable_copy(rescored.folder, tmp_path / "system")
    with caplog.at_level(logging.INFO, "moses_ff"):
        again = moses_ff.train(*TEXT, output=folder, semantic=False)
    assert "[rescorer] done before" in caplog.text
    assert again.translate_batch(SENTENCES) == rescored.translate_batch(SENTENCES)
    moses_ff.train(*TEXT, output=folder, semantic=False, rescorer=False)
    assert not (folder / "rescorer.model").exists()
    assert "Rescorer" not in (folder / "moses.ini").read_text()


def test_a_new_one_replaces_it_and_edits_stay(rescored, tmp_path):
    folder = writable_copy(rescored.folder, tmp_path / "system")
    (folder / "lm0.bin").rename(folder / "mine.bin")
    edited = Ini.read(folder / "moses.ini").with_feature("LM0", {"path": "mine.bin"})
    edited.with_line("stack", "77").write(folder / "moses.ini")
    run("moses-ff", "add-rescorer", folder, "--passes=1", "--width=32")
    assert facts_of(folder)["rescorer"]["width"] == 32
    assert (folder / "moses.ini").read_text().count("#moses-ff:") == 2
    assert moses_ff.System(folder).decoder.search.stack_size == 77


def test_a_pruned_system_keeps_it(rescored, tmp_path):
    moses_ff.prune(rescored.folder, tmp_path / "small", method="threshold", keep=0.5)
    assert moses_ff.explain(moses_ff.System(tmp_path / "small"), SENTENCES[0]).without_rescorer


def test_an_experiment_compares_it(tmp_path, rescorer):
    data = {"source": "train.de", "target": "train.en", "alignment": "train.align"}
    for part in "dev", "test":
        data |= {f"{part}_source": f"{part}.de", f"{part}_references": f"{part}.en"}
    lines = ["[data]", *(f"{key} = '{TOKENIZED / name}'" for key, name in data.items())]
    lines += [
        f"rescorer = '{rescorer}'",
        "[settings]",
        "runs = 1",
        "[systems.R]",
        "rescorer = true",
    ]
    (tmp_path / "config.toml").write_text("\n".join(lines))
    results = moses_ff.experiment(tmp_path / "config.toml", tmp_path / "out")
    assert results.systems["R"].dev_bleu >= results.systems["Baseline"].dev_bleu
    assert "Rescorer0" in (tmp_path / "out/results.json").read_text()


@needs_shared
def test_a_released_system_can_be_given_one(tmp_path):
    released = SHARED / "reference" / "released-c04cce6" / "system"
    folder = writable_copy(released, tmp_path / "system")
    system = moses_ff.add_rescorer(folder, settings=replace(QUICK_RESCORER, passes=1))
    without = [moses_ff.explain(system, sentence).without_rescorer for sentence in SENTENCES]
    assert without == moses_ff.System(released).translate_batch(SENTENCES)
