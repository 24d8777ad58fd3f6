"""A system knows its files."""

import shlex
import shutil
from unittest import mock

import pytest
from folders import append, put, train_tiny, translations, writable_copy, zero_block
from support import refusal, run
from systems import SENTENCES, TOKENIZED

from moses_ff import Decoder, InputError, System, check, export, prune
from moses_ff.storage import digests
from moses_ff.system import layout


def test_a_zeroed_block_anywhere_in_any_file_is_refused(system, tmp_path):
    export(system.folder, folder := tmp_path / "system")
    paths = [path for path in layout.own_files(folder) if path.name != "moses.ini"]
    assert {"lm0.bin", "rule-table.pack", "vectors.model"} < {path.name for path in paths}
    for path in paths:
        whole = path.read_bytes()
        for share in 0, 0.3, 0.7, 1:
            zero_block(path, share)
            with pytest.raises(InputError, match=f"damaged.*{path.name}|{path.name} is damaged"):
                System(folder)
            path.write_bytes(whole)


def test_every_way_to_use_a_system_refuses_another_s_model(folder, other, tmp_path):
    shutil.copyfile(other / "lm0.bin", folder / "lm0.bin")
    for use in (
        lambda: System(folder),
        lambda: Decoder(folder / "moses.ini"),
        lambda: check(folder),
        lambda: export(folder, tmp_path / "out"),
        lambda: prune(folder, tmp_path / "out", method="threshold"),
    ):
        with pytest.raises(InputError, match=r"not this system's: .*lm0\.bin"):
            use()
    assert not (tmp_path / "out").exists()


def test_a_changed_text_processor_is_refused(system, tmp_path):
    export(system.folder, folder := tmp_path / "system")
    append(path := next(folder.glob("source/*.json")), "\n")
    with pytest.raises(InputError, match="not this system's"):
        System(folder)
    check(folder, accept=path)
    assert System(folder).translate("Der Hund.") == system.translate("Der Hund.")
    path.unlink()
    with pytest.raises(InputError, match="lacks source/"):
        System(folder)


def test_the_message_gives_the_way_in_and_the_file_stays_the_user_s(folder, other, original):
    shutil.copyfile(other / "lm0.bin", folder / "lm0.bin")
    run(*shlex.split(refusal("moses-ff", "translate", folder).partition("run: ")[2]))
    scores = [System(each).nbest(SENTENCES[0], 1)[0].score for each in (folder, original)]
    assert scores[0] != scores[1]
    train_tiny(folder)
    assert (folder / "kept-1/lm0.bin").read_bytes() == (other / "lm0.bin").read_bytes()
    assert translations(folder) == translations(original)


def test_an_edited_moses_ini_still_translates(folder):
    ini = (folder / "moses.ini").read_text().replace("LM0= 0.5", "LM0= 0.7")
    put(folder / "moses.ini", ini.replace("lm0.bin", "mine.arpa"))
    shutil.copyfile(TOKENIZED / "lm.arpa", folder / "mine.arpa")
    (folder / "lm0.bin").unlink()
    check(folder)
    assert System(folder).decoder.weights["LM0"] == (0.7,)
    assert all(translations(folder))


def test_only_check_and_prune_mind_the_corpus(folder, original):
    append(folder / "corpus/source", "more\n")
    assert translations(folder) == translations(original)
    assert "corpus/source" in refusal("moses-ff", "check", folder)
    with pytest.raises(InputError, match="none of the system's"):
        check(folder, accept="notes")


def test_a_large_file_is_read_again_only_after_a_change(folder, tmp_path, monkeypatch):
    def files_read(system):
        with mock.patch.object(digests, "digest_of", wraps=digests.digest_of) as reader:
            System(system)
        return {call.args[0].name for call in reader.call_args_list}

    monkeypatch.setattr(digests, "_LARGEST_ALWAYS_READ", 1000)
    assert files_read(folder) == {"glue-grammar", "known-words.json", "lm0.bin", "rule-table.pack"}
    assert files_read(folder) == {"glue-grammar"}
    assert "lm0.bin" in files_read(writable_copy(folder, tmp_path / "copy"))
    zero_block(folder / "lm0.bin", 0.5)
    for _ in range(2):
        with pytest.raises(InputError, match="damaged"):
            System(folder)


def test_a_cache_that_cannot_be_written_is_done_without(folder, original, tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "_LARGEST_ALWAYS_READ", 0)
    put(tmp_path / "cache")
    assert translations(folder) == translations(original)
