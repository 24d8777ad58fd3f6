import csv
import json
import logging
import os

import pytest
import sacrebleu
from support import ROOT, SAMPLE, refusal, run
from systems import SENTENCES, TOKENIZED, first_pairs, write_random_parses

from moses_ff import InputError, experiment, resources
from moses_ff.files import read_lines, write_lines
from moses_ff.pipeline.experiment.config import read_experiment
from moses_ff.pipeline.experiment.held_out import read_experiment_texts

ODD_NAME = "a|b <i>$x^$</i>"


def write_config(folder, top="", more=""):
    source, target, alignment = first_pairs(folder, 100)
    for name in "dev.de", "dev.en":
        write_lines(folder / name, list(read_lines(TOKENIZED / name))[:15])
    write_random_parses(
        folder / "parses", [*read_lines(source), *read_lines(folder / "dev.de"), *SENTENCES]
    )
    (folder / "config.toml").write_text(f"""{top}
        [data]
        source = "{source.name}"
        target = "{target.name}"
        alignment = "{alignment.name}"
        parses = "parses"
        dev_source = "dev.de"
        dev_references = "dev.en"
        test_source = "{TOKENIZED / "test.de"}"
        test_references = ["{TOKENIZED / "test.en"}"]
        {more}""")
    return folder / "config.toml"


def steps_started(caplog):
    started = [text[1 : text.index("]")] for text in caplog.messages if text.endswith("] started")]
    caplog.clear()
    return started


def test_all_presets_run_and_share_their_work(tmp_path, caplog):
    caplog.set_level(logging.INFO, "moses_ff")
    presets, settings = 'presets = ["published", "trained", "ablations"]', "[settings]\nruns = 2\n"
    config, folder = write_config(tmp_path, presets, settings), tmp_path / "my résults"
    results = experiment(config, folder)
    assert list(results.systems) == list(read_experiment(config).systems)
    started = steps_started(caplog)
    assert started.count("tune") == 2 * (1 + len(results.systems))
    for step in "extract", "vectors-autoencoder", "vectors-trained", "decorate-median":
        assert started.count(step) == 1

    references = [list(read_lines(TOKENIZED / "test.en"))]
    stored = json.loads((folder / "results.json").read_text())["systems"]
    for name, runs in json.loads((folder / "translations.json").read_text()).items():
        scores = [
            sacrebleu.corpus_bleu(r, references, tokenize="none", force=True).score for r in runs
        ]
        assert stored[name]["runs"] == pytest.approx(scores)
        assert stored[name]["gain"] == pytest.approx(sum(scores) / 2 - stored["Baseline"]["bleu"])
        assert stored[name]["spread"] == pytest.approx(abs(scores[0] - scores[1]) / 2**0.5)
    assert {run["Added0"][0] for run in stored["Without words"]["weights"]} == {0}
    assert (folder / "results.png").read_bytes().startswith(b"\x89PNG")

    assert experiment(config, folder) == results
    assert steps_started(caplog) == []
    own = f'[systems."{ODD_NAME}"]\nmethod = "median"\nfeatures = "SemanticNonterminal side=target"'
    write_config(tmp_path, "", settings + own)
    shown = run("moses-ff", "experiment", config, "-o", folder)
    assert shown.stderr.count("] started") == 3
    assert shown.stdout == (folder / "results.md").read_text()
    assert r"| a\|b \<i\>\$x^\$\</i\> |" in shown.stdout


def test_the_shipped_configuration_names_files_that_exist():
    planned = read_experiment(ROOT / "sample/experiment.toml")
    assert planned.data.source.is_file()
    assert planned.data.test_references[0].is_file()
    assert sum(bool(variant.published) for variant in planned.systems.values()) == 12


@pytest.mark.parametrize(
    ("top", "more", "message"),
    [
        ("presets = [", "", r"config.toml: .*line"),
        ('presets = "all"', "", "no preset is called 'all'"),
        ('skip = "Syn-Mis"', "", "cannot skip"),
        ("", 'lm = "absent"', "absent: no such file"),
        ("", "size = 3", r"\[data\]: no key is called size"),
        ("", '[settings]\nruns = "3"', "runs must be a whole number"),
        ("", "[settings]\nruns = 0", "runs must be at least 1"),
        ("", '[systems.a]\nmethod = "mean"', "go together"),
        ("", '[systems.a]\nfeatures = "KENLM path=x"', "the features are"),
        ("", '[systems.Baseline]\nfeatures = "SubstitutionCount"', "choose another name"),
        ("", '[systems.a]\nmethod = "mean"\nfeatures = "SemanticTwoPass x=1"', "'a': .*key x="),
        (
            "",
            '[systems.a]\nmethod = "mean"\nfeatures = "SemanticNonterminal side=left"',
            "side=left",
        ),
        ("", '[systems.a]\nmethod = "trained"\nfeatures = "SemanticNonterminal"', "similarity=dot"),
    ],
)
def test_faults_show_before_any_work(tmp_path, top, more, message):
    with pytest.raises(InputError, match=message):
        experiment(write_config(tmp_path, top, more), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_other_files_are_left_alone(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/results.md").write_text("mine")
    assert "holds other files" in refusal(
        "moses-ff", "experiment", write_config(tmp_path), "-o", tmp_path / "out"
    )


def test_pruning_and_similarities(tmp_path):
    systems = """
        [settings]
        runs = 1
        [systems.Count]
        prune = "threshold"
        keep = [0.5, 0.2]
        [systems.Well-formed]
        prune = "well-formed"
        [systems.Similarities]
        similarity = 8
    """
    experiment(write_config(tmp_path, more=systems), tmp_path / "out")
    stored = json.loads((tmp_path / "out/results.json").read_text())["systems"]
    kept = [stored[name]["kept"] for name in ("Count, 50%", "Count, 20%")]
    assert kept == pytest.approx([0.5, 0.2], abs=1e-3)
    assert 0 < stored["Well-formed"]["kept"] < 1
    assert len(stored["Similarities"]["weights"][0]["TranslationModel0"]) == 6
    assert (tmp_path / "out/pruning.png").read_bytes().startswith(b"\x89PNG")


def with_more_training_text(folder, name, count):
    """A configuration whose training text also has, nearly, the first pairs of a held-out set."""
    config = write_config(folder, more="[settings]\nruns = 1")
    for code in "de", "en":
        seen = [f"{line} !" for line in read_lines(TOKENIZED / f"{name}.{code}")][:count]
        write_lines(folder / f"corpus.{code}", [*read_lines(folder / f"corpus.{code}"), *seen])
    write_lines(folder / "aligned.given", [*read_lines(folder / "aligned.given"), *["0-0"] * count])
    return config


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("test", r"test\.de: 1[23] of its 20 .*line 1 is like .*line 101"),
        ("dev", "too few to tune"),
    ],
)
def test_held_out_text_that_is_largely_seen_is_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        experiment(with_more_training_text(tmp_path, name, 12), tmp_path / "out")


def test_a_small_overlap_is_reported_and_not_tuned_on(tmp_path):
    _, dev, _, overlap = read_experiment_texts(
        read_experiment(with_more_training_text(tmp_path, "dev", 3))
    )
    assert (overlap.dev, dev.sources) == (3, list(read_lines(tmp_path / "dev.de"))[3:])
    assert dev.references == [list(read_lines(tmp_path / "dev.en"))[3:]]
    results = experiment(with_more_training_text(tmp_path, "test", 2), tmp_path / "out")
    assert "has 2 of the 20 test sentences" in results.as_markdown()


def test_shifted_training_text_is_refused(tmp_path):
    config, target = write_config(tmp_path), tmp_path / "corpus.en"
    write_lines(target, ["a", *read_lines(target)][:-1])
    with pytest.raises(InputError, match=r"corpus\.en, line [12]: .*check_parallel = false"):
        experiment(config, tmp_path / "out")


def test_limits_and_a_feature_of_ones_own(tmp_path, monkeypatch):
    code = """from moses_ff import Feature
class Gaps(Feature):
    def evaluate_with_source_context(self, sentence, application):
        assert len(application.rule.source) <= 3, "the limit was not applied"
        return {}
"""
    more = """[settings]
        runs = 1
        [limits]
        max_span = 3
        [systems.Own]
        features = "PythonFeature class=own_gaps:Gaps"
    """
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    command = ["moses-ff", "experiment", write_config(tmp_path, more=more), "-o", tmp_path / "out"]
    (tmp_path / "own_gaps.py").write_text(code.format("len(application.rule.source) ** 2"))
    assert "| Own |" in run(*command).stdout
    stored = json.loads((tmp_path / "out/results.json").read_text())["systems"]["Own"]
    assert len(stored["weights"][0]["Added0"]) == 1
    assert "started" not in run(*command).stderr
    (tmp_path / "own_gaps.py").write_text(code.format("0"))
    assert "[tune] started" in run(*command).stderr


def test_raw_text_is_scored_as_it_is_written(tmp_path):
    sources, targets = (list(read_lines(SAMPLE / f"test.{code}")) for code in ("de", "en"))
    sources, targets = [*sources, "Hund\t<b>%s</b>"], [*targets, "Dog\t<b>%s</b>"]
    with (tmp_path / "test.csv").open("w") as table:
        csv.writer(table).writerows([("English", "German"), *zip(targets, sources, strict=True)])
    (tmp_path / "config.toml").write_text(f"""
        [data]
        tokenized = false
        source = "{SAMPLE / "train.de"}"
        target = "{SAMPLE / "train.en"}"
        dev_source = "{SAMPLE / "dev.de"}"
        dev_references = ["{SAMPLE / "dev.en"}", "{SAMPLE / "dev.en"}"]
        test_source = "test.csv"
        [settings]
        runs = 1""")
    with resources(memory="4G"):
        results = experiment(tmp_path / "config.toml", tmp_path / "out")
    (output,) = json.loads((tmp_path / "out/translations.json").read_text())["Baseline"]
    assert output[-1].endswith("\t<b>%s</b>")
    assert all(line[0].isupper() and line[-2] != " " for line in output)
    bleu = sacrebleu.corpus_bleu(output, [targets]).score
    assert results.systems["Baseline"].bleu == pytest.approx(bleu)
    assert bleu > 40
