import doctest
import json
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SAMPLE, SHARED, needs_shared

from moses_ff.corpus import preprocessing
from moses_ff.corpus.preprocessing import TextProcessor
from moses_ff.errors import InputError
from moses_ff.files import read_lines
from moses_ff.text.words import checked_words

RAW = {language: list(read_lines(SAMPLE / f"train.{language}")) for language in ("de", "en")}
SYNTAX = [
    "￭",
    "␣",
    "↓",
    "⦅9⦆",
    "&#32;",
    "[abc]",
    "[]",
    "(((",
    "a|b",
    "|||",
    "{{",
    "<s>",
    "</w>",
    "&",
    "&amp;",
    "@@",
    "x@@",
    "@-@",
]


@pytest.fixture(scope="module")
def english():
    return TextProcessor.learn(RAW["en"], "en")[0]


@pytest.fixture(scope="module")
def german():
    return TextProcessor.learn(RAW["de"], "de-DE", subwords=200)[0]


@pytest.fixture(scope="module")
def japanese():
    return TextProcessor.learn(["彼は「はい」と言った。", "3月にTokyoへ行く。"] * 9, "ja")[0]


def test_documented_example():
    assert doctest.testmod(preprocessing) == (0, 3)


def test_tokenises_truecases_and_escapes(english):
    encoded = english.encode('The dog, Anna, is "big" . Is it? no.')
    assert encoded == "the dog , Anna , is &quot; big ￭&quot; ␣. is it ?↓ no ."


@pytest.mark.parametrize("language", RAW)
@pytest.mark.parametrize("subwords", [0, 200])
def test_sample_survives_the_round_trip(language, subwords):
    processor, encoded = TextProcessor.learn(RAW[language], language, subwords=subwords)
    assert encoded == processor.encode_batch(RAW[language])
    assert any("@@ " in line for line in encoded) == bool(subwords)
    assert list(map(processor.decode, encoded)) == RAW[language]


@needs_shared
@pytest.mark.parametrize(
    "language",
    [
        "am",
        "ar",
        "ca",
        "de",
        "en",
        "fi",
        "fr",
        "he",
        "hi",
        "ja",
        "km",
        "ko",
        "mt",
        "ru",
        "th",
        "tr",
        "zh",
    ],
)
def test_unseen_real_text_survives_the_round_trip(language):
    lines = list(read_lines(SHARED / f"data/scripts/news.{language}.gz"))
    processor, _ = TextProcessor.learn(lines[:1000], language)
    unseen = lines[1000:]
    back = list(map(processor.decode, processor.encode_batch(unseen)))
    assert sum(map(is_restored, unseen, back)) == len(unseen)
    assert sacrebleu.corpus_bleu(back, [unseen]).score > 99


@needs_shared
def test_the_lines_that_went_wrong():
    for case in map(json.loads, read_lines(SHARED / "cases/text/round-trip.jsonl")):
        processor, (encoded,) = TextProcessor.learn([case["text"]], case["language"])
        assert processor.decode(encoded) == case["text"]


def is_restored(line, back):
    """Up to composed accents and the case of the first letter."""
    line = unicodedata.normalize("NFC", line)
    first = next((i for i, character in enumerate(line) if character.isalpha()), len(line)) + 1
    return back[first:] == line[first:] and back[:first].upper() == line[:first].upper()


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
        ("fr", "«\u00a0Oui\u202f!\u00a0» 5\u00a0km"),
        ("nl", "IJs is koud. Het ijs smelt."),
        ("tr", "İyi. Bu iyi, Irmak ılık."),
        ("en", "\t Two  spaces,\ta tab and \u200b\ufeff "),
        (None, "한국어 문장 ไทยน้ำ हिन्दी می\u200cخواهم"),
    ],
)
def test_other_text_survives_the_round_trip(language, line):
    processor, (encoded,) = TextProcessor.learn([line], language)
    assert processor.decode(encoded) == line


@settings(max_examples=1000)
@given(
    st.lists(
        st.sampled_from([*SYNTAX, *" '\".!:\u00a0\u200b語ก", " ", "Der", "the", "Hund", "%s", "5"])
        | st.text(st.characters(), max_size=4)
    ).map("".join)
)
def test_any_text_encodes_safely_and_comes_back(english, german, japanese, line):
    for processor in (english, german, japanese):
        encoded = processor.encode(line)
        assert " ".join(checked_words(encoded)).encode().decode() == encoded
        assert is_restored(line, processor.decode(encoded))


@pytest.mark.parametrize("unit", ["-", "a.", "<a ", "{", "%(", "a/", "1,", " ", "語", "\u0301"])
def test_a_long_run_comes_back(japanese, unit):
    line = unit * (50_000 // len(unit))
    assert japanese.decode(japanese.encode(line)) == line


def test_text_that_the_user_segmented_stays_so():
    for language, line in (
        ("ja", "私 は 図書館 で 勉強 する 。"),
        ("zh", "我们 今天去 北京大学 。"),
    ):
        processor, (encoded,) = TextProcessor.learn([line], language)
        assert encoded == line == processor.decode(encoded)


def test_unspaced_text_is_cut_into_the_pieces_that_recur():
    nouns = ["แมว", "หมา", "ปลา", "ครู", "เด็ก"]
    lines = [f"{a}{verb}{b}" for a in nouns for verb in ("กิน", "เห็น", "ชอบ") for b in nouns]
    processor, _ = TextProcessor.learn(lines, "th")
    assert processor.encode("แมวหมาปลา") == "แมว หมา ปลา"


def test_empty_and_unfinished_lines(english):
    assert english.encode("") == english.decode("") == ""
    assert english.decode("the sta@@ tion@@") == "The station"
    assert TextProcessor.learn(["a b", "cd"], None, subwords=10)[1] == ["a b", "cd"]


def test_chinese_is_split_into_words():
    assert TextProcessor.learn(["我们今天去北京。"], "zh-CN")[1] == ["我们 今天 去 北京 。"]


def run_script(path, text):
    path.write_text("from moses_ff.corpus.preprocessing import TextProcessor\n" + text)
    return subprocess.run([sys.executable, path], capture_output=True, text=True, timeout=60)


def test_chinese_without_jieba_names_the_extra(tmp_path):
    script = "import sys\nsys.modules['jieba'] = None\nTextProcessor.learn(['北京'], 'zh')"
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
        ('"format_version": 2', '"format_version": 9', "format version 9"),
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
