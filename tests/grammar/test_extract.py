import gzip
import random

import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SHARED, SMALL, needs_shared, refusal, run
from systems import CORPUS, assert_same_table, corpus_options, first_pairs

from moses_ff import InputError, Limits, _engine, extract
from moses_ff.files import read_lines, write_lines
from moses_ff.grammar.packed import open_pack

LIMITS = [
    Limits(),
    Limits(max_span=4, max_symbols_source=3, max_symbols_target=3),
    Limits(min_hole_source=1, min_hole_target=2, max_scope=1),
    Limits(min_hole_source=1, max_nonterminals=3, adjacent_source_gaps=True, max_scope=2),
    Limits(min_hole_source=1, min_words=0, allow_unaligned=True, adjacent_source_gaps=True),
    Limits(min_words=2, max_symbols_source=7),
    Limits(min_words=0, min_hole_source=1, max_nonterminals=4, adjacent_source_gaps=True),
    Limits(max_nonterminals=0),
]


def write_corpus(folder, source, target, links):
    paths = [folder / name for name in ("f", "e", "links")]
    for path, lines in zip(paths, (source, target, links), strict=True):
        write_lines(path, lines)
    return paths


def random_corpus(folder, seed):
    """Few words, so that rules recur; among them some that sort around `[X]`."""
    chance = random.Random(seed)
    rows = []
    for _ in range(8):
        f, e = (chance.choices(["a", "ab", "Z", "[a", "é"], k=chance.randint(1, 7)) for _ in "fe")
        links = {(0, 0)} | {
            (i, max(0, min(len(e) - 1, i + chance.randint(-1, 1))))
            for i in chance.choices(range(len(f)), k=len(f))
        }
        rows.append((" ".join(f), " ".join(e), " ".join(f"{i}-{j}" for i, j in sorted(links))))
    return write_corpus(folder, *zip(*rows, strict=True))


@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize("seed", range(3))
def test_rules_and_counts_follow_the_definition(tmp_path, limits, seed):
    corpus = random_corpus(tmp_path, seed)
    extract(*corpus, tmp_path / "table", limits=limits)
    table = oracles.read_table(tmp_path / "table")
    counts = {rule: float(fields[4].split()[2]) for rule, fields in table.items()}
    expected = oracles.joint_counts(oracles.read_corpus(*corpus), limits)
    assert counts == pytest.approx(dict(expected), rel=1e-5)
    sides = [" ||| ".join(fields[:2]).encode() for fields in table.values()]
    assert sides == sorted(sides)


@needs_shared
@pytest.mark.parametrize("name", ["rule-table.gz", "rule-table.good-turing.gz"])
def test_equals_moses_table(tmp_path, name):
    corpus = [SMALL / f"corpus.{suffix}" for suffix in ("de", "en", "align")]
    smoothing = ["--good-turing"] * ("good" in name)
    run("moses-ff", "extract", *corpus_options(corpus), *smoothing, "-o", tmp_path / "table.gz")
    assert_same_table(tmp_path / "table.gz", SMALL / name)
    assert (tmp_path / "glue-grammar").read_bytes() == (SMALL / "glue-grammar").read_bytes()


@needs_shared
def test_finds_as_many_rules_as_moses_on_a_whole_corpus(tmp_path):
    corpus = [SHARED / f"data/de-en/train.{suffix}.gz" for suffix in ("de", "en", "align")]
    extract(*corpus, tmp_path / "table.pack")
    assert open_pack(tmp_path / "table.pack").rule_count == 11_587_606
    (tmp_path / "table.pack").unlink()


@pytest.mark.parametrize("suffix", [".txt", ".pack"])
def test_threads_change_nothing(tmp_path, suffix):
    one, many = tmp_path / f"one{suffix}", tmp_path / f"many{suffix}"
    extract(*CORPUS, one, good_turing=True, threads=1)
    extract(*CORPUS, many, good_turing=True, threads=5)
    assert one.read_bytes() == many.read_bytes()


@given(st.floats(1e-200, 1e12))
def test_numbers_print_as_printf_does(value):
    printed = _engine.print_decimal(value)
    assert printed == f"{float(printed):g}"
    assert printed in {f"{value * nudge:g}" for nudge in (1 - 1e-14, 1, 1 + 1e-14)}


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.rstrip(b"\n"),
        lambda text: text.replace(b" ", b" \t ").replace(b"\n", b" \n"),
        lambda text: text.replace(b" ", b"\r", 3),
        gzip.compress,
    ],
    ids=["crlf", "bom", "no-final-newline", "spacing", "lone-cr", "gzip"],
)
def test_files_as_people_save_them(tmp_path, change):
    corpus = first_pairs(tmp_path, 20)
    extract(*corpus, tmp_path / "clean")
    for path in corpus:
        path.write_bytes(change(path.read_bytes()))
    extract(*corpus, tmp_path / "changed")
    assert (tmp_path / "changed").read_bytes() == (tmp_path / "clean").read_bytes()


def test_blank_lines_at_the_end_of_one_file(tmp_path):
    corpus = first_pairs(tmp_path, 20)
    extract(*corpus, tmp_path / "clean")
    for path, blank in zip(corpus, (b"\n\n", b"", b" \n"), strict=True):
        path.write_bytes(path.read_bytes() + blank)
    extract(*corpus, tmp_path / "changed")
    assert (tmp_path / "changed").read_bytes() == (tmp_path / "clean").read_bytes()


def test_unicode_spaces_and_line_separators_stay_inside_words(tmp_path):
    corpus = write_corpus(tmp_path, ["1\xa0000 a\u2028b\x85c"], ["x y"], ["0-0 1-1"])
    extract(*corpus, tmp_path / "table")
    assert "a\u2028b\x85c [X] ||| y [X]" in "".join(read_lines(tmp_path / "table"))


def test_useless_pairs_are_skipped_and_counted(tmp_path):
    source = ["a b", "", "c", "w " * 1001]
    corpus = write_corpus(tmp_path, source, ["x y", "z", "z", "v"], ["0-0 1-1 1-1", "", "", "0-0"])
    report = run("moses-ff", "extract", *corpus_options(corpus), "-o", tmp_path / "table").stderr
    assert "an empty side: 1 (first at line 2)" in report
    assert "no links: 1 (first at line 3)" in report
    assert "over 1,000 words: 1 (first at line 4)" in report
    assert len(oracles.read_table(tmp_path / "table")) == 3


@pytest.mark.parametrize(
    ("source", "links", "message"),
    [
        (["a b"], ["0-0", "0-0"], "f has 1, .*e has 2, .*links has 2"),
        (["a", "a b"], ["0-0", "0-0 5-0"], "links, line 2: the link 5-0 .* 2 source and 3 target"),
        (["a", "a b"], ["0-0", "2-1"], "line 2: .* the source and the target swapped"),
        (["a", "a b"], ["1-1", "1-1 2-3"], "line 1: .* count from 1"),
        (["a", "a b"], ["0-0", "0:1"], "links, line 2: '0:1' is not a link"),
        *(
            (["a", f"a {word}"], ["0-0", "0-0"], "f, line 2: .* as syntax")
            for word in ("[abc]", "[]", "a|b", "|||", "<s>")
        ),
        (["a", "b"], ["", ""], "no aligned sentence pair"),
    ],
)
def test_bad_corpus_is_refused(tmp_path, source, links, message):
    corpus = write_corpus(tmp_path, source, ["x", "x y z"], links)
    with pytest.raises(InputError, match=message):
        extract(*corpus, tmp_path / "table")
    assert sorted(tmp_path.iterdir()) == sorted(corpus)


def test_bad_files_are_refused(tmp_path):
    corpus = first_pairs(tmp_path, 20)
    command = ["moses-ff", "extract", *corpus_options(corpus), "-o"]
    assert "also an input" in refusal(*command, corpus[1])
    assert "does not exist" in refusal(*command, tmp_path / "absent/table")
    assert "No space left" in refusal(*command, "/dev/full")
    text = corpus[0].read_bytes()
    corpus[0].write_bytes(b"gut\n\xe4\n")
    assert "corpus.de, line 2: not UTF-8" in refusal(*command, tmp_path / "table")
    corpus[0].write_bytes(gzip.compress(text)[:-30])
    assert "corpus.de: damaged" in refusal(*command, tmp_path / "table")
    assert not (tmp_path / "table").exists()


def test_a_glue_grammar_that_is_there_stays(tmp_path):
    (tmp_path / "glue-grammar").write_text("mine")
    run("moses-ff", "extract", *corpus_options(first_pairs(tmp_path, 5)), "-o", tmp_path / "table")
    assert (tmp_path / "glue-grammar").read_text() == "mine"
