import random
import time

import pytest
from support import SAMPLE

from moses_ff.corpus.bitext import read_bitext
from moses_ff.corpus.overlap import find_overlap

LONG = ("Am 3. Mai fährt Anna's Bruder mit dem Zug.", "On 3 May Anna's brother goes by train.")
SHORT = ("Die Datei fehlt hier.", "The file is missing.")


@pytest.mark.parametrize(
    ("held_out", "training", "repeats"),
    [
        (LONG, LONG, True),
        (LONG, ("am 17 . mai fa\u0308hrt anna &apos;s bruder mit dem zug !", "other"), True),
        (LONG, [side.replace("Mai", "Juni").replace("May", "June") for side in LONG], True),
        (LONG, (LONG[0].replace("Zug", "Bus"), "Something else is said here today."), False),
        (LONG, ("Am 3. Mai fährt Pauls Tante mit dem Rad.", LONG[1]), False),
        (SHORT, [f"Oh, {side}" for side in SHORT], True),
        (SHORT, ("Die Katze fehlt hier.", "The cat is missing."), False),
        (("我今天坐火车去北京。", "By train."), ("我 今天 坐 火车 去 北京 了", "by train"), True),
        (("दिन", "day"), ("दान", "gift"), False),
        (("1.", "1."), ("?", "?"), False),
        (("", "a"), (" ", "a"), False),
    ],
)
def test_what_counts_as_a_repeat(held_out, training, repeats):
    assert find_overlap([("x", "y"), tuple(training)], [held_out]) == [[1] * repeats]


def test_every_repeat_of_every_pair_is_listed():
    found = find_overlap(iter([LONG, SHORT, LONG]), [SHORT, ("neu", "new"), LONG, SHORT])
    assert found == [[1], [], [0, 2], [1]]


def test_the_sample_keeps_its_dev_set_apart():
    training, dev = (read_bitext(SAMPLE / f"{n}.de", SAMPLE / f"{n}.en") for n in ("train", "dev"))
    pairs = [list(zip(each.source, each.target, strict=True)) for each in (training, dev)]
    assert sum(map(bool, find_overlap(*pairs))) <= 1


def test_a_common_opening_does_not_make_it_quadratic():
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefgh", k=6)) for _ in range(2000)]
    lines = [" ".join(["there is an", *chance.choices(words, k=9)]) for _ in range(10_000)]
    pairs, start = [(line, line) for line in lines], time.process_time()
    assert find_overlap(pairs, pairs) == [[row] for row in range(len(pairs))]
    assert time.process_time() - start < 10
