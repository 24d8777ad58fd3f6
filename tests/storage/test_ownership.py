"""We remove or replace only what we wrote, and only if it is unchanged."""

import json
import shutil
import stat

import pytest
from folders import append, put, snapshot, train_tiny, translations, writable_copy
from support import refusal

from moses_ff import InputError, export, prune
from moses_ff.pipeline.experiment.results_folder import results_folder
from moses_ff.storage.step_cache import StepCache
from moses_ff.system import layout

QUICK = {"method": "threshold", "keep": 0.5}


def test_training_again_leaves_nothing_of_the_old_system(folder, other):
    train_tiny(folder, 45)
    assert snapshot(folder) == snapshot(other)


def test_edits_are_kept_and_named(folder, other, caplog):
    edited = {name: append(folder / name, "# mine\n") for name in ("moses.ini", "corpus/target")}
    train_tiny(folder, 45)
    assert {name: text for name, (text, _) in snapshot(folder / "kept-1").items()} == edited
    assert "kept-1, as you may have changed them: corpus/target, moses.ini" in caplog.text
    assert translations(folder) == translations(other)


def test_links_in_place_of_our_files_are_kept_and_not_followed(folder, tmp_path):
    (away := tmp_path / "away").mkdir()
    for name in "lm0.bin", "corpus":
        (folder / name).rename(away / name)
        (folder / name).symlink_to(f"../away/{name}")
    before = snapshot(away)
    train_tiny(folder, 45)
    assert snapshot(away) == before
    for name in "lm0.bin", "corpus":
        assert (folder / "kept-1" / name).samefile(away / name)


def test_a_foreign_file_with_a_name_that_we_need_stops_the_run(folder, original):
    mine = put(folder / "lm1.bin")
    with pytest.raises(InputError, match=r"has lm1\.bin, which moses-ff did not write"):
        train_tiny(folder, lm=[original / "lm0.bin"] * 2)
    assert mine.read_text() == "mine"
    assert translations(folder) == translations(original)


def test_modes_survive_training_and_pruning(folder, tmp_path):
    for name in "corpus/source", "lm0.bin":
        (folder / name).chmod(0o600)
    train_tiny(folder, 45)
    prune(folder, tmp_path / "small", **QUICK)
    for system in folder, tmp_path / "small":
        for name in "corpus/source", "lm0.bin":
            assert stat.S_IMODE((system / name).stat().st_mode) == 0o600


@pytest.mark.parametrize("name", [".", "moses.ini", "rule-table.pack"])
def test_a_read_only_system_is_not_replaced(folder, name):
    (folder / name).chmod(0o555)
    before = snapshot(folder)
    with pytest.raises(InputError, match="is read-only"):
        train_tiny(folder, 45)
    assert snapshot(folder) == before


def test_work_on_a_disk_that_other_jobs_use(folder, other, disk, tmp_path):
    shutil.copytree(folder / "work", disk, dirs_exist_ok=True)
    shutil.rmtree(folder / "work")
    (folder / "work").symlink_to(disk)
    old_steps = {path.name for path in disk.iterdir()}
    (neighbour := tmp_path / "neighbour").mkdir()
    (neighbour / "work").symlink_to(disk)
    train_tiny(neighbour, 20)
    for name in "job/results", "job.partial/data", "lm-0123456789abcdef.partial/data", "notes":
        put(disk / name)
    theirs = {k: v for k, v in snapshot(disk).items() if k.partition("/")[0] not in old_steps}
    train_tiny(folder, 45)
    assert theirs.items() <= snapshot(disk).items()
    assert not old_steps & {path.name for path in disk.iterdir()}
    assert translations(folder) == translations(other)


def test_changes_inside_a_finished_step_are_kept(folder, caplog):
    step = next(folder.glob("work/tokenize-[0-9a-f][0-9a-f][0-9a-f]*"))
    edited, _ = append(step / "source", "mine\n"), put(step / "notes")
    train_tiny(folder, 45)
    assert {name: text for name, (text, _) in snapshot(step).items()} == {
        "source": edited,
        "notes": b"mine",
    }
    assert f"{step} is kept" in caplog.text


@pytest.mark.parametrize("text", ["{}", "[]", "", '{"format_version": 1, "files": ["corpus"]}'])
def test_a_file_called_system_json_does_not_make_a_folder_ours(tmp_path, text):
    put(tmp_path / "mine/system.json", text)
    put(tmp_path / "mine/corpus/source")
    before = snapshot(tmp_path / "mine")
    with pytest.raises(InputError, match="holds other files"):
        train_tiny(tmp_path / "mine")
    assert snapshot(tmp_path / "mine") == before


def test_a_record_cannot_name_files_outside_its_folder(folder, tmp_path):
    mine, stored = put(tmp_path / "mine"), json.loads((folder / "system.json").read_text())
    put(folder / "system.json", json.dumps(stored | {"files": {"../mine": ""}}))
    with pytest.raises(InputError, match=r"system\.json is damaged"):
        train_tiny(folder)
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("is_from_first_release", [False, True])
def test_train_refuses_an_experiment(tmp_path, is_from_first_release):
    with layout.claimed(folder := tmp_path / "experiment", "experiment"):
        StepCache(folder / "work").run("test", 1, lambda step: put(step / "result.json"))
    if is_from_first_release:
        put(folder / ".moses-ff.lock", "")
    before = snapshot(folder)
    with pytest.raises(InputError, match="holds an experiment"):
        train_tiny(folder)
    assert snapshot(folder) == before
    with layout.claimed(folder, "experiment"):
        pass


def test_prune_and_export_replace_only_their_own_result(folder, other, tmp_path):
    small, shipped = tmp_path / "small", tmp_path / "shipped"
    for pairs in 30, 45:
        train_tiny(folder, pairs)
        prune(folder, small, **QUICK)
        export(folder, shipped)
    assert translations(shipped) == translations(other)
    assert not list(tmp_path.glob("*/kept-*"))
    unrelated = writable_copy(other, tmp_path / "unrelated")
    before = snapshot(tmp_path)
    for command, message in (
        (["prune", folder, "--method=threshold", "-o", unrelated], "holds a system"),
        (["prune", unrelated, "--method=threshold", "-o", small], "made from another system"),
        (["export", unrelated, "-o", shipped], "made from another system"),
        (["export", folder, "-o", small], "holds a pruned system"),
    ):
        assert message in refusal("moses-ff", *command)
    with pytest.raises(InputError, match="holds an exported system"):
        train_tiny(shipped)
    assert before.items() <= snapshot(tmp_path).items()


def test_writing_over_a_copy_s_model_spares_the_original(folder, original, tmp_path):
    prune(folder, tmp_path / "small", **QUICK)
    export(folder, tmp_path / "shipped")
    for copy in "small", "shipped":
        put(tmp_path / copy / "lm0.bin")
    assert translations(folder) == translations(original)


def test_edited_results_of_an_experiment_are_kept(tmp_path):
    def report(text, *names):
        with results_folder(tmp_path) as empty:
            for name in names:
                put(empty / name, text)

    report("first", "results.md", "results.json", "pruning.png")
    append(tmp_path / "results.md", ", edited")
    report("second", "results.md", "results.json")
    put(tmp_path / "pruning.png")
    report("third", "results.md", "results.json")
    assert {name: text for name, (text, _) in snapshot(tmp_path).items() if name[0] != "."} == {
        "results.md": b"third",
        "results.json": b"third",
        "pruning.png": b"mine",
        "kept-1/results.md": b"first, edited",
    }
