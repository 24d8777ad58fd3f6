"""`install-feature` writes a folder in the user's Moses checkout."""

import pytest
from folders import append, put, run_killed, snapshot

from moses_ff import install_feature, remove_feature


@pytest.fixture
def checkout(tmp_path):
    for name in "Jamroot", "parameters/AllOptions.h", "FF/FeatureFunction.h":
        put(tmp_path / ("" if name == "Jamroot" else "moses") / name, "Load(AllOptions::ptr")
    for name in "TargetPhraseCollection.h", "TranslationTask.h":
        put(tmp_path / "moses" / name, "shared_ptr GetSource")
    for name in "FF", "PP":
        put(tmp_path / f"moses/{name}/Factory.cpp", '#include "a"\nMOSES_FNAME(\nMOSES_PNAME2(\n')
    install_feature(tmp_path)
    return tmp_path


@pytest.mark.parametrize("changes", [2, 8, 12])
def test_edited_and_foreign_headers_outlive_a_killed_update_and_removal(checkout, changes):
    folder = checkout / "moses/FF/moses_ff"
    installed = snapshot(folder)
    edited, _ = append(folder / "moses/stop.h", "// mine\n"), put(folder / "moses/mine.h")
    assert run_killed(changes, "install-feature", checkout, after=".moses-ff.new")
    install_feature(checkout)
    assert installed.items() <= snapshot(folder).items()
    assert run_killed(changes, "install-feature", checkout, "--remove")
    remove_feature(checkout)
    assert sorted(text for text, _ in snapshot(folder).values()) == sorted([edited, b"mine"])


def test_an_installation_by_the_first_release(checkout):
    folder = checkout / "moses/FF/moses_ff"
    (folder / "installed.json").unlink()
    assert not install_feature(checkout)
    (folder / "installed.json").unlink()
    assert remove_feature(checkout)
    assert not folder.exists()
