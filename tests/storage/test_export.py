import shutil

import pytest
from folders import put, snapshot, translations
from support import SAMPLE, refusal, run
from systems import TOKENIZED

from moses_ff import InputError, System, export, prune
from moses_ff.files import read_lines


def test_an_export_translates_alike_and_has_no_training_text(system, tmp_path):
    run("moses-ff", "export", system.folder, "-o", shipped := tmp_path / "shipped")
    sentences = list(read_lines(SAMPLE / "test.de"))
    assert System(shipped).translate_batch(sentences) == system.translate_batch(sentences)
    assert not {"corpus", "work"} & {path.name for path in shipped.iterdir()}
    everything = b"".join(contents for contents, _ in snapshot(shipped).values())
    for side in "source", "target":
        lines = [line for line in read_lines(system.folder / "corpus" / side) if len(line) > 50]
        assert lines
        assert not [line for line in lines if line.encode() in everything]
    assert bytes(system.folder.parent) not in everything
    assert "has no training text" in refusal("moses-ff", "prune", shipped, "-o", tmp_path / "small")


@pytest.mark.parametrize("copy", [export, lambda *paths: prune(*paths, method="threshold", keep=1)])
def test_the_user_s_own_model_comes_along_and_other_files_do_not(folder, tmp_path, copy):
    own = shutil.copyfile(TOKENIZED / "lm.arpa", tmp_path / "own.arpa")
    ini = (folder / "moses.ini").read_text().replace("lm0.bin", str(own))
    put(folder / "moses.ini", ini.replace("path=rule-table", f"path={folder}/rule-table"))
    put(folder / "notes")
    expected = translations(folder)
    copy(folder, tmp_path / "copy")
    shutil.rmtree(folder)
    own.unlink()
    assert translations(tmp_path / "copy") == expected
    assert not {"notes", "lm0.bin"} & set(snapshot(tmp_path / "copy"))


def test_it_needs_a_folder_of_its_own(folder, tmp_path):
    for output, message in (
        (folder, "overlaps"),
        (folder / "inside", "overlaps"),
        (put(tmp_path / "file"), "is a file"),
        (put(tmp_path / "full/notes").parent, "holds other files"),
    ):
        with pytest.raises(InputError, match=message):
            export(folder, output)
