"""Training a rescorer, and the native code's agreement with PyTorch."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from support import SAMPLE, refusal
from systems import CORPUS, QUICK_RESCORER

import moses_ff
from moses_ff import InputError, _engine
from moses_ff.corpus.aligned import read_aligned_corpus
from moses_ff.models.model_file import open_model, settings_of
from moses_ff.models.rescorer import training
from moses_ff.models.rescorer.checkpoint import Checkpoint
from moses_ff.models.rescorer.pairs import BACKWARD, FIRST_PIECE, FORWARD, UNKNOWN
from moses_ff.models.rescorer.train import examples

TINY = replace(QUICK_RESCORER, passes=4)


def sentences(name):
    return [line.split() for line in (SAMPLE / "tokenized" / name).read_text().splitlines()]


def training_run(settings):
    pieces, rows, held_out = examples(read_aligned_corpus(*CORPUS[:2], None), settings)
    return training.Training(pieces.pairs, rows, held_out, settings, 1000)


def test_native_scores_are_those_of_pytorch(rescorer, monkeypatch):
    monkeypatch.setattr(training, "_has_bfloat16", lambda: False)
    run, stored = training_run(QUICK_RESCORER), open_model(rescorer)
    for name, weights in run.network.state_dict().items():
        weights.copy_(torch.tensor(np.frombuffer(stored.section(name), "<f4")).view_as(weights))
    native, sources, targets = (
        _engine.Rescorer(str(rescorer)),
        *map(sentences, ("train.de", "train.en")),
    )
    for row in range(0, len(sources), 97):
        expected = []
        for run.directions in (FORWARD,), (BACKWARD,):
            expected.append(-run.loss(np.array([row])))
        found = native.scores(sources[row], [targets[row]])[0]
        assert found == pytest.approx([*expected, len(targets[row])], abs=2e-3)


def test_it_prefers_a_sentences_own_translation(rescorer):
    native, sources, targets = (
        _engine.Rescorer(str(rescorer)),
        *map(sentences, ("dev.de", "dev.en")),
    )
    table = np.array([native.scores(source, targets) for source in sources])
    for direction in 0, 1:
        assert np.mean(table[..., direction].argmax(0) == np.arange(len(sources))) > 0.7


def test_a_score_does_not_depend_on_the_rest_of_the_list(rescorer):
    native, source = _engine.Rescorer(str(rescorer)), sentences("dev.de")[0]
    random, words = np.random.default_rng(1), sentences("dev.en")[0] + ["zzz", "猫", "x" * 5000]
    targets = [[], *(random.choice(words[:-1], 12).tolist() for _ in range(2000)), words]
    together = native.scores(source, targets)
    assert np.isfinite(together).all()
    for i in 0, 1, 700, 2000, 2001:
        assert (native.scores(source, [targets[i]])[0] == together[i]).all()


def test_a_source_far_longer_than_any_it_has_seen_is_not_judged(rescorer):
    native = _engine.Rescorer(str(rescorer))
    assert not native.scores(["hund"] * 200, [["dog"]]).any()
    assert native.scores(["hund"], [["dog"]]).all()


def test_pieces_are_the_longest_that_fit():
    pieces = _engine.Pieces("▁\n▁h\n▁hund\ne\nä\n".encode())
    expected = [FIRST_PIECE + 2, FIRST_PIECE + 3, FIRST_PIECE + 1, FIRST_PIECE + 4, UNKNOWN]
    assert pieces.split(["hunde", "hä猫"]).tolist() == expected


def test_held_out_sources_are_not_trained_on(tmp_path):
    twice = [tmp_path / "source", tmp_path / "target"]
    for path, original in zip(twice, CORPUS, strict=False):
        path.write_text(2 * original.read_text())
    _, rows, held_out = examples(read_aligned_corpus(*twice, None), TINY)
    lines = np.array(twice[0].read_text().splitlines())
    assert len(held_out) and not set(lines[rows]) & set(lines[held_out])


def test_a_stopped_run_goes_on_to_the_same_model(tmp_path, monkeypatch):
    whole, resumed, saves = tmp_path / "whole", tmp_path / "resumed", []
    moses_ff.train_rescorer(*CORPUS[:2], whole, settings=TINY, threads=1)

    def save_and_stop(checkpoint, state, save=Checkpoint.save):
        saves.append(state["position"][0])
        if len(saves) == 31:
            save(checkpoint, state)
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "_SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(Checkpoint, "save", save_and_stop)
    with pytest.raises(KeyboardInterrupt):
        moses_ff.train_rescorer(*CORPUS[:2], resumed, settings=TINY, threads=1)
    moses_ff.train_rescorer(*CORPUS[:2], resumed, settings=TINY, threads=1)
    assert saves[31] == 32
    assert resumed.read_bytes() == whole.read_bytes()
    assert sorted(tmp_path.iterdir()) == [resumed, whole]


def test_a_damaged_or_foreign_checkpoint_is_not_used(tmp_path):
    path = tmp_path / "checkpoint"
    Checkpoint(path, "a").save({"x": np.arange(1000)})
    assert Checkpoint(path, "a").load()["x"][-1] == 999
    assert Checkpoint(path, "b").load() is None
    for size in 4000, 3, 0:
        path.write_bytes(path.read_bytes()[:size])
        assert Checkpoint(path, "a").load() is None


def test_it_learns_alike_in_bfloat16(monkeypatch):
    losses = []
    for is_native in True, False:
        monkeypatch.setattr(training, "_has_bfloat16", lambda is_native=is_native: is_native)
        run = training_run(replace(TINY, passes=2))
        run.finish(1, None, lambda _: None)
        losses.append(run.summary["loss"])
    assert losses[0] == pytest.approx(losses[1], rel=0.02)


def test_the_minutes_end_a_run(tmp_path):
    settings = replace(TINY, minutes=0.01, passes=10**6)
    moses_ff.train_rescorer(*CORPUS[:2], tmp_path / "model", settings=settings, threads=1)
    assert 0 < settings_of(open_model(tmp_path / "model"))["passes_made"] < 10**3


def test_a_loss_that_stops_falling_ends_a_run(tmp_path):
    few = [tmp_path / "source", tmp_path / "target"]
    for path, original in zip(few, CORPUS, strict=False):
        path.write_text("".join(original.read_text().splitlines(keepends=True)[::20]))
    settings = replace(TINY, passes=2000)
    moses_ff.train_rescorer(*few, tmp_path / "model", settings=settings, threads=1)
    assert settings_of(open_model(tmp_path / "model"))["passes_made"] < 500


def test_faults_are_named(tmp_path, trained):
    (tmp_path / "few").write_text("a b\n" * 100)
    sides = "--source", tmp_path / "few", "--target", tmp_path / "few", "-o", tmp_path / "model"
    assert "at least 20 different pairs" in refusal("moses-ff", "train-rescorer", *sides)
    for option, cause in ("--minutes=nan", "above 0"), ("--width=100", "multiple of 32"):
        assert cause in refusal("moses-ff", "train-rescorer", *sides, option)
    with pytest.raises(InputError, match="not a rescorer"):
        _engine.Rescorer(str(trained.model))


def test_without_pytorch_training_is_refused_at_once(tmp_path):
    code = "import sys, moses_ff; sys.modules['torch'] = None;"
    code += "moses_ff.train(*sys.argv[1:3], output=sys.argv[3], rescorer=True)"
    command = [sys.executable, "-c", code, *CORPUS[:2], tmp_path / "system"]
    assert 'the extra "neural"' in subprocess.run(command, capture_output=True, text=True).stderr
    assert not (tmp_path / "system").exists()
