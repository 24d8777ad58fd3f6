"""A system is replaced as one step: for a later reader after a kill, and for one at that moment."""

import os
import signal
import sys
import threading
from itertools import count

import pytest
from folders import append, put, snapshot, train_tiny, translations, writable_copy
from systems import SENTENCES

from moses_ff import Decoder
from moses_ff.system import layout

CHANGES = ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.link", "os.chmod")


def publish_copy(origin, folder):
    with layout.claimed(folder, "system"), layout.opened(origin) as stored:
        ini, files = layout.contents(origin, stored, layout.files_in_use(origin, stored))
        layout.publish(folder, files, ini, stored)


def is_killed_after(changes, work):
    if not (child := os.fork()):
        done = count()

        def count_change(event, _):
            if event in CHANGES and next(done) == changes:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(count_change)
            work()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_every_change_leaves_a_whole_system(original, other, tmp_path):
    generations, seen = [translations(original), translations(other)], []
    assert generations[0] != generations[1]
    publish_copy(original, without_steps := tmp_path / "system")
    for changes in count():
        folder = writable_copy(without_steps, tmp_path / str(changes))
        edited, mine = append(folder / "moses.ini", "# mine\n"), put(folder / "corpus/notes")
        was_killed = is_killed_after(changes, lambda: publish_copy(other, folder))  # noqa: B023
        if changes % 2:  # the one who finishes the work may be killed too
            is_killed_after(changes % 7, lambda: layout.read_description(folder))  # noqa: B023
        if changes % 3:
            Decoder(folder / "moses.ini").translate(SENTENCES[0])
        seen.append(generations.index(translations(folder)))
        assert edited in [path.read_bytes() for path in folder.rglob("moses.ini")]
        publish_copy(other, folder)
        assert translations(folder) == generations[1]
        assert (mine.read_text(), (folder / ".moses-ff.new").exists()) == ("mine", False)
        if not was_killed:
            break
    assert seen == sorted(seen)
    assert min(seen.count(0), seen.count(1)) > 10


def test_readers_never_see_a_mixture(folder, original, other):
    def alternate():
        for origin in [other, original] * 15:
            publish_copy(origin, folder)

    allowed = [Decoder(each / "moses.ini").translate(SENTENCES[0]) for each in (original, other)]
    (writer := threading.Thread(target=alternate)).start()
    try:
        while writer.is_alive():
            with layout.opened(folder):
                decoder = Decoder(layout.read_ini(folder))
            assert decoder.translate(SENTENCES[0]) in allowed
    finally:
        writer.join()


def test_some_files_can_be_replaced_while_the_others_stay(folder, tmp_path):
    edited, inode = append(folder / "moses.ini", "# mine\n"), (folder / "lm0.bin").stat().st_ino
    with layout.claimed(folder, "system"):
        stored = layout.read_description(folder)
        files = {name: folder / name for name in stored["files"]}
        files["extra.json"] = put(tmp_path / "extra.json", "{}")
        layout.publish(folder, files, layout.read_ini(folder), stored)
    assert (folder / "lm0.bin").stat().st_ino == inode
    assert (folder / "extra.json").read_text() == "{}"
    train_tiny(folder, 45)
    assert not (folder / "extra.json").exists()
    assert {name: text for name, (text, _) in snapshot(folder / "kept-1").items()} == {
        "moses.ini": edited
    }
