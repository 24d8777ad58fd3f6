import doctest
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SAMPLE, SHARED, needs_shared

from moses_ff.corpus import preprocessing
from moses_ff.corpus.preprocessing import TextProcessor
from moses_ff.corpus.text import checked_words
from moses_ff.errors import InputError
from moses_ff.files import read_lines

RAW = {language: list(read_lines(SAMPLE / f"train.{language}")) for language in ("de", "en")}
SYNTAX = ["[abc]", "[]", "(((", "a|b", "|||", "{{", "<s>", "</w>", "&", "&amp;", "@@", "x@@", "@-@"]


@pytest.fixture(scope="module")
def english():
    return TextProcessor.learn(RAW["en"], "en")[0]


@pytest.fixture(scope="module")
def german():
    return TextProcessor.learn(RAW["de"], "de-DE", subwords=200)[0]


def test_documented_example():
    assert doctest.testmod(preprocessing) == (0, 3)


def test_tokenises_truecases_and_escapes(english):
    encoded = english.encode("The DOG isn't Anna's. Berlin is \"big\".")
    assert encoded == "the dog isn &apos;t Anna &apos;s . Berlin is &quot; big &quot; ."


@pytest.mark.parametrize("language", RAW)
@pytest.mark.parametrize("subwords", [0, 200])
def test_sample_survives_the_round_trip(language, subwords):
    processor, encoded = TextProcessor.learn(RAW[language], language, subwords=subwords)
    assert encoded == processor.encode_batch(RAW[language])
    assert any("@@ " in line for line in encoded) == bool(subwords)
    assert list(map(processor.decode, encoded)) == RAW[language]


@needs_shared
def test_real_text_survives_the_round_trip():
    lines = list(read_lines(SHARED / "data/raw-de-en/dev.en.gz"))
    processor, encoded = TextProcessor.learn(lines, "en")
    changed = [a for a, b in zip(lines, encoded, strict=True) if a != processor.decode(b)]
    assert len(changed) <= 3


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("en", "See https://example.org/a?b=1, or write to me@example.org at 10:30."),
        ("en", "“Yes” and/or “no”: it’s R&D’s $5 (50%) DOTMULTI ❤️"),
        ("en", "all in small letters. it stays so."),
        ("de", "Er sagt: „So geht's nicht“, z.B. um 3,5 Grad."),
        ("fr", "L'eau n'est pas chaude !"),
        ("ja", "私はカタカナと漢字を書く。"),
        ("zh", "他说“我们今天去北京”。"),
        (None, "한국어 문장 ไทยน้ำ हिन्दी می\u200cخواهم"),
    ],
)
def test_other_text_survives_the_round_trip(language, line):
    processor, (encoded,) = TextProcessor.learn([line], language)
    assert processor.decode(encoded) == line


@pytest.mark.parametrize("token", SYNTAX)
def test_syntax_stays_text_when_the_decoder_copies_it(english, german, token):
    for source in (english, german):
        encoded = source.encode(f"Xavier {token} Yvonne")
        assert checked_words(encoded)
        decoded = english.decode(encoded)
        assert decoded.replace(" ", "") == f"Xavier{token}Yvonne"
        assert token in decoded or token == "@-@"


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from([*SYNTAX, " ", "'", '"', "."]) | st.text(max_size=4)).map("".join))
def test_any_text_encodes_safely_and_loses_no_symbol(english, german, line):
    for processor in (english, german):
        encoded = processor.encode(line)
        assert " ".join(checked_words(encoded)) == encoded
        decoded = processor.decode(encoded)
        assert len(decoded.splitlines()) <= 1
        assert [decoded.count(sign) for sign in "|[]&@"] == [line.count(sign) for sign in "|[]&@"]


def test_dirty_text_equals_clean_text(german):
    clean = "Die Tür ist schön."
    dirty = [clean.replace(" ", space) for space in ["\u00a0", "\t", "  ", "\u2028", "\x85", "\r"]]
    dirty += [clean.replace("ü", f"ü{unseen}") for unseen in "\u200b\u200d\u00ad\ufeff\x07\x7f"]
    dirty.append(unicodedata.normalize("NFD", clean))
    assert set(german.encode_batch(dirty)) == {german.encode(clean)}


def test_empty_and_unfinished_lines(english):
    assert english.encode(" \u200b") == english.decode("") == ""
    assert english.decode("the sta@@ tion@@") == "The station"
    assert TextProcessor.learn(["a b", "cd"], None, subwords=10)[1] == ["a b", "cd"]


def test_chinese_is_split_into_words():
    assert TextProcessor.learn(["我们今天去北京。"], "zh-CN")[1] == ["我们 今天 去 北京 。"]


def run_script(path, text):
    path.write_text("from moses_ff.corpus.preprocessing import TextProcessor\n" + text)
    return subprocess.run([sys.executable, path], capture_output=True, text=True, timeout=60)


def test_chinese_without_jieba_names_the_extra(tmp_path):
    script = "import sys\nsys.modules['jieba'] = None\nTextProcessor.learn(['a'], 'zh')"
    assert "pip install jieba" in run_script(tmp_path / "script.py", script).stderr


def test_processes_agree_with_one_thread_in_an_unguarded_script(tmp_path):
    script = """
lines = [f"T\\xfcr\\u2028{number}!" if number % 7 else "" for number in range(20_001)]
processor, encoded = TextProcessor.learn(lines, "de", threads=2)
print(len(encoded), encoded[::50] == [processor.encode(line) for line in lines[::50]])
"""
    assert run_script(tmp_path / "script.py", script).stdout == "20001 True\n"


def test_a_loaded_processor_gives_the_same_results_on_many_threads(german, tmp_path):
    german.save(tmp_path / "source")
    loaded = TextProcessor.load(tmp_path / "source")
    lines = list(read_lines(SAMPLE / "dev.de"))
    with ThreadPoolExecutor(4) as pool:
        encoded = list(pool.map(loaded.encode, lines))
        assert list(pool.map(loaded.decode, encoded)) == lines
    assert encoded == german.encode_batch(lines)
    assert loaded.language == "de"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 9', "format version 9"),
        ("}", "", "damaged"),
        ('"merges": [', '"merges": ["x",', "damaged"),
    ],
)
def test_refuses_a_changed_file(german, tmp_path, old, new, message):
    german.save(tmp_path)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(InputError, match=message):
        TextProcessor.load(tmp_path)
