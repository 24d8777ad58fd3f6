import logging
import random

import pytest
from support import SAMPLE, SHARED, needs_shared

from moses_ff.corpus.formats.pairs import Pairs
from moses_ff.corpus.parallelism import find_unparallel, require_parallel
from moses_ff.errors import InputError
from moses_ff.files import read_lines

GERMAN, ENGLISH = (list(read_lines(SAMPLE / f"train.{code}")) for code in ("de", "en"))


def check(source, target):
    require_parallel(Pairs(source, target, range(1, len(source) + 1), origin="a"), "--anyway")


def invented(count, length=None):
    """A corpus and its word-for-word translation into a script without spaces."""
    chance = random.Random(1)
    words = {
        "".join(chance.choices("abcdefghijkl", k=5)): chr(0x4E00 + 2 * n) + chr(0x4E01 + 2 * n)
        for n in range(1500)
    }
    vocabulary = list(words)
    lines = [chance.choices(vocabulary, k=length or chance.randint(2, 12)) for _ in range(count)]
    return list(map(" ".join, lines)), ["".join(map(words.get, line)) for line in lines]


@pytest.mark.parametrize("start", [0, 30, 300, 490])
@pytest.mark.parametrize("shift", [1, -1, 3])
def test_a_shift_is_found_with_its_start(start, shift):
    rest = [""] * shift + ENGLISH[start:] if shift > 0 else [*ENGLISH[start - shift :], ""]
    (stretch,) = find_unparallel(GERMAN, (ENGLISH[:start] + rest)[: len(GERMAN)])
    assert stretch.rows.start == pytest.approx(start, abs=4)
    assert stretch.is_last


def test_the_message():
    with pytest.raises(InputError, match=r"a, line 20[0-2]: .* 1 line too early.* --anyway"):
        check(GERMAN, [*ENGLISH[:200], *ENGLISH[201:], "The end."])
    with pytest.raises(InputError, match=r"a, line [1-5]: .* unrelated"):
        check(GERMAN, random.Random(1).sample(ENGLISH, len(ENGLISH)))


def test_sentences_of_one_length_in_another_script():
    source, target = invented(1000, length=5)
    assert find_unparallel(source, target) == []
    (stretch,) = find_unparallel(source, target[:600] + target[602:] + target[:2])
    assert (stretch.rows.start, stretch.shift) == (pytest.approx(600, abs=4), -2)


def test_a_short_lapse_in_a_large_corpus_is_a_warning_but_not_at_its_end(caplog):
    source, target = invented(9000)
    with caplog.at_level(logging.WARNING, "moses_ff"):
        check(source, target[:1000] + target[1001:1200] + target[1199:])
    assert "going on all the same" in caplog.text
    with pytest.raises(InputError, match=r"line 89[45]\d"):
        check(source, [*target[:8950], *target[8951:], target[0]])


def test_no_alarm_for_parallel_text_however_it_is_arranged():
    pairs = list(zip(GERMAN, ENGLISH, strict=True))
    for arranged in (
        pairs,
        pairs[:25],
        pairs * 2,
        sorted(pairs),
        sorted(pairs, key=lambda pair: len(pair[0])),
        [(de, ending + en) for de, en in pairs for ending in ("", "Well, ", "So ")],
        list(zip(*invented(1000, length=1), strict=True)),
        [("Ja.", "Yes.")] * 100,
    ):
        assert find_unparallel(*zip(*arranged, strict=True)) == []


@needs_shared
@pytest.mark.parametrize("codes", [("th", "zh"), ("ja", "am"), ("km", "fi"), ("hi", "ar")])
def test_news_in_other_scripts(codes):
    source, target = (list(read_lines(SHARED / f"data/scripts/news.{c}.gz")) for c in codes)
    assert find_unparallel(source, target) == []
    shifted = find_unparallel(source, [*target[:900], *target[901:], ""])
    assert shifted[0].rows.start == pytest.approx(900, abs=10)
