"""Systems that the first release stored, which have no digests."""

import json
import os
import shutil

import pytest
from folders import append, put, snapshot, train_tiny, translations
from support import SHARED, needs_shared

from moses_ff import InputError, System, check, export, prune
from moses_ff.files import read_lines

RELEASED = SHARED / "reference" / "released-c04cce6"


@pytest.fixture
def old(folder):
    stored = json.loads((folder / "system.json").read_text())
    names = sorted(stored["files"].keys() - {"moses.ini"})
    put(
        folder / "system.json", json.dumps({"format_version": 1, "tokenized": True, "files": names})
    )
    put(folder / ".moses-ff.lock", "")
    (folder / ".moses-ff.steps").unlink()
    return folder


def test_its_steps_tell_which_files_are_unchanged(old, other):
    edited = append(old / "corpus/source", "mine\n")
    put(old / "work/lm-0123456789abcdef.partial/lm.bin")
    train_tiny(old, 45)
    kept = snapshot(old / "kept-1")
    assert sorted(kept) == ["corpus/source", "moses.ini", "system.json"]
    assert kept["corpus/source"][0] == edited
    shutil.rmtree(old / "kept-1")
    assert snapshot(old) == snapshot(other)


def test_without_its_steps_it_is_kept_whole(old, original, other):
    shutil.rmtree(old / "work")
    (old / ".moses-ff.lock").unlink()
    train_tiny(old, 45)
    assert translations(old / "kept-1") == translations(original)
    assert translations(old) == translations(other)


def test_it_takes_any_file(old, other):
    shutil.copyfile(other / "lm0.bin", old / "lm0.bin")
    assert all(translations(old))
    with pytest.raises(InputError, match="records no digests"):
        check(old)


@needs_shared
def test_the_released_system_though_read_only(other, tmp_path):
    folder = shutil.copytree(RELEASED / "system", tmp_path / "system")
    for path in folder, *folder.rglob("*"):
        path.chmod(0o555 if path.is_dir() else 0o444)
    sentences, expected = (list(read_lines(RELEASED / n)) for n in ("raw-input.de", "system.out"))
    before = snapshot(folder)
    export(folder, tmp_path / "shipped")
    check(tmp_path / "shipped")
    for system in folder, tmp_path / "shipped":
        assert System(system).translate_batch(sentences) == expected
    prune(folder, tmp_path / "small", method="threshold", keep=0.3)
    assert all(System(tmp_path / "small").translate_batch(filter(None, sentences)))
    assert snapshot(folder) == before

    if os.geteuid():
        for path in folder, *folder.rglob("*"):
            path.chmod(0o755)
    train_tiny(folder, 45)
    assert translations(folder) == translations(other)
    assert System(folder / "kept-1").translate_batch(sentences) == expected
