import random
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from systems import CORPUS, SENTENCES, write_ini

from moses_ff import Decoder, InputError, _engine, extract, pack, strip
from moses_ff.files import read_lines, write_lines
from moses_ff.grammar.packed import open_pack

RULE = "a [X][X] [X] ||| [X][X] b [X] ||| 0.5 1e-05 ||| 0-1 1-0 ||| 1 2 3 ||| |||"


def nbest(sample, table, **weights):
    shutil.copy(sample.folder / "glue-grammar", table.parent / "glue")
    (table.parent / "glue").replace(table.parent / "glue-grammar")
    decoder = Decoder(write_ini(table.with_suffix(".ini"), table), weights=weights)
    return list(decoder.nbest_batch(SENTENCES, 20))


def test_text_packed_and_directly_packed_tables_decode_alike(sample, tmp_path):
    shutil.copy(sample.table, tmp_path / "text")
    pack(sample.table, tmp_path / "packed.pack")
    extract(*CORPUS, tmp_path / "direct.pack", good_turing=True)
    assert open_pack(tmp_path / "direct.pack").rule_count == len(list(read_lines(sample.table)))
    # With the weights that prefer other rules too: table-limit applies when decoding.
    for weights in ({}, {"TM0": [-0.1, 0.3, -0.2, 0.1]}):
        expected = nbest(sample, tmp_path / "text", **weights)
        for name in ("packed.pack", "direct.pack"):
            for ours, theirs in zip(
                nbest(sample, tmp_path / name, **weights), expected, strict=True
            ):
                assert ours.texts == theirs.texts
                np.testing.assert_array_equal(ours.features, theirs.features)


def test_an_unsorted_table_keeps_every_rule(sample, tmp_path):
    lines = list(read_lines(sample.table))
    write_lines(tmp_path / "sorted", lines)
    random.Random(1).shuffle(lines)
    write_lines(tmp_path / "shuffled", lines)
    pack(tmp_path / "shuffled", tmp_path / "shuffled.pack")
    expected = nbest(sample, tmp_path / "sorted")
    for ours, theirs in zip(nbest(sample, tmp_path / "shuffled.pack"), expected, strict=True):
        np.testing.assert_allclose(ours.scores[:3], theirs.scores[:3], atol=1e-4)


def test_threads_change_nothing(sample, tmp_path):
    pack(sample.decorated, tmp_path / "one.pack", threads=1)
    assert (tmp_path / "one.pack").read_bytes() == sample.packed.read_bytes()


def test_saving_on_windows_changes_nothing(tmp_path):
    (tmp_path / "clean").write_text(f"{RULE}\n{RULE}\n")
    (tmp_path / "saved").write_bytes(f"\ufeff{RULE}\r\n\r\n{RULE.replace(' ', '  ')}".encode())
    for name in ("clean", "saved"):
        pack(tmp_path / name, tmp_path / f"{name}.pack")
    assert (tmp_path / "clean.pack").read_bytes() == (tmp_path / "saved.pack").read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (RULE, "just words", "not a rule"),
        (RULE, "a ||| b ||| 0.5 0.5 ||| 0-0", "each side must end with a label"),
        ("[X][X]", "[X][NP]", "Syntactic labels are not supported"),
        ("a ", "a|DT ", "Factors are not supported"),
        ("0.5 ", "", "has 1 scores where 2 are expected"),
        ("0.5", "0,5", "'0,5' is not a number"),
        ("0.5", "nan", "'nan' is not a number"),
        ("0.5", "-0.5", "is negative"),
        (" 1-0", "", "link each source gap"),
        ("0-1", "0-7", "past the end"),
        ("a ", "a " * 101, "more than 100 symbols"),
        ("||| |||", "||| ||| {{SemanticVectors x *}}", "property is damaged"),
        ("b", "\0", "NUL character"),
    ],
)
def test_a_bad_line_is_named(tmp_path, old, new, message):
    text = f"{RULE}\n" * 20_000 + RULE.replace(old, new)  # more than one chunk
    (tmp_path / "table").write_bytes(text.encode(errors="surrogateescape"))
    with pytest.raises(InputError, match=f"table, line 20001: .*{message}"):
        pack(tmp_path / "table", tmp_path / "out.pack")
    assert [path.name for path in tmp_path.iterdir()] == ["table"]


def test_carriage_returns_alone_do_not_hide_rules(tmp_path):
    (tmp_path / "table").write_bytes(f"{RULE}\r{RULE}\r".encode())
    with pytest.raises(InputError, match="line 1: a carriage return"):
        pack(tmp_path / "table", tmp_path / "out.pack")


def test_an_empty_table_is_refused(tmp_path):
    (tmp_path / "table").write_text("\n")
    with pytest.raises(InputError, match="table has no rules"):
        pack(tmp_path / "table", tmp_path / "out.pack")


@settings(max_examples=500)
@given(st.integers(0, 120), st.integers(0, 8), st.text("[]XS| -01e.{}\r\t", max_size=6))
def test_any_edit_of_a_line_is_read_or_refused(start, length, inserted):
    line = RULE + " {{SemanticVectors 0a1b2c3d AAAA 2}}"
    edited = (line[:start] + inserted + line[start + length :]).encode()
    try:
        parsed = _engine.ParsedChunk(edited, 1, False, 2)
        stripped, _ = _engine.Decorator(None, None, None).text(edited, 1, False)
    except InputError as error:
        assert str(error).startswith("line 1: ")
    else:
        parsed.adopt(_engine.Vocabulary())
        assert parsed.encode().rules == 1
        assert bytes(stripped).count(b"\n") == 1


def test_damage_is_refused_and_never_misread(sample, tmp_path):
    write_lines(tmp_path / "text", list(read_lines(sample.table))[:50])
    pack(tmp_path / "text", tmp_path / "whole.pack")
    whole = (tmp_path / "whole.pack").read_bytes()
    table = open_pack(tmp_path / "whole.pack")
    trailer = whole.rindex(b"layout") - 8
    damaged = [whole[:size] for size in (0, 7, 30, len(whole) // 2, len(whole) - 1)]
    for at in (*range(0, table.marks[-1], 7), *range(trailer, len(whole), 3)):
        damaged.append(whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :])
    for contents in damaged:
        (tmp_path / "bad.pack").unlink(missing_ok=True)
        (tmp_path / "bad.pack").write_bytes(contents)
        with pytest.raises(InputError, match=r"bad\.pack (is damaged|is not a|has format version)"):
            strip(tmp_path / "bad.pack", tmp_path / "out.pack")


def test_a_damaged_index_stops_decoding(sample, tmp_path):
    contents = bytearray(sample.packed.read_bytes())
    index = slice(open_pack(sample.packed).marks[-1] + 64, contents.rindex(b"layout") - 64)
    contents[index] = bytes(index.stop - index.start)
    (tmp_path / "bad.pack").write_bytes(contents)
    with pytest.raises(InputError, match="is damaged"):
        nbest(sample, tmp_path / "bad.pack")
