import random
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moses_ff import train
from moses_ff.corpus.aligned import read_aligned_corpus
from moses_ff.corpus.rare_words import learn_respeller
from moses_ff.files import write_lines
from moses_ff.text.respelling import Respeller

KNOWN = ["arbeit", "platz", "Schnee", "eule", "grau", "roten", "大学", "生", "alisababisha"]
GUESSER = Respeller(dict.fromkeys(KNOWN, 3) | {"phrase": 0}, {})


@pytest.mark.parametrize(
    ("word", "guess"),
    [
        ("arbeitsplatz", ["arbeit", "platz"]),
        ("Schneeeule", ["Schnee", "eule"]),
        ("grau-roten", ["grau", "roten"]),
        ("大学生", ["大学", "生"]),
        ("vilisababisha", ["alisababisha"]),
        ("arbeiten", ["arbeit"]),
        ("PLATZ", ["platz"]),
    ],
)
def test_guesses(word, guess):
    assert guess in [each.words for each in GUESSER.guesses(word)]


@pytest.mark.parametrize("word", ["arbeit2", "arbeit_platz", "⦅9⦆", "", "phrases", "grau" * 10**5])
def test_only_plain_words_with_translatable_relatives_get_guesses(word):
    assert not list(GUESSER.guesses(word))


@given(st.lists(st.sampled_from(KNOWN) | st.text(max_size=3), max_size=4).map("".join))
def test_a_guess_is_of_other_words_that_are_known(word):
    for guess in GUESSER.guesses(word):
        assert guess.words != [word]
        assert {*guess.words} <= {*KNOWN}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Compounds are translated piece by piece, and names that look like them are copied."""
    folder, chance = tmp_path_factory.mktemp("compounds"), random.Random(1)
    nouns = {"".join(chance.choices("bcdfgaeiou", k=6)): f"t{letter}x" for letter in "abcdefghijkl"}
    pairs = [(f"so {noun}", f"thus {word}") for noun, word in nouns.items()] * 12
    compounds = [(a, b) for a, b in product(nouns, nouns) if a != b]
    chance.shuffle(compounds)
    pairs += [(f"so {a}{b}", f"thus {nouns[a]} {nouns[b]}") for a, b in compounds[:40]]
    pairs += [(f"so {a.title()}{b}", f"thus {a.title()}{b}") for a, b in compounds[40:80]]
    paths = [folder / name for name in ("train.de", "train.en", "links")]
    links = ["0-0 1-1" + " 1-2" * (target.count(" ") - 1) for _, target in pairs]
    for path, lines in zip(paths, [*zip(*pairs, strict=True), links], strict=True):
        write_lines(path, lines)
    return paths, nouns, compounds[-1]


def test_the_corpus_decides_which_guesses_beat_a_copy(corpus):
    paths, _, (a, b) = corpus
    respeller = learn_respeller(read_aligned_corpus(*paths))
    line = f"so {a}{b} {a.title()}{b} unrelated"
    assert respeller.respelt_line(line) == f"so {a} {b} {a.title()}{b} unrelated"


@pytest.mark.parametrize("tokenized", [False, True])
def test_a_system_translates_a_new_compound_and_keeps_a_new_name(corpus, tmp_path, tokenized):
    paths, nouns, (a, b) = corpus
    settings = {"tokenized": tokenized, "semantic": False, "check_parallel": False}
    system = train(*paths[:2], output=tmp_path / "system", **settings)
    assert system.translate(f"so {a}{b}") == f"thus {nouns[a]} {nouns[b]}"
    assert system.translate(f"so {a.title()}{b}") == f"thus {a.title()}{b}"
    if not tokenized:
        assert system.translate(f"so <b>{a}{b}</b>") == f"thus <b>{nouns[a]} {nouns[b]}</b>"
    copying = train(*paths[:2], output=tmp_path / "system", respell=False, **settings)
    assert copying.translate(f"so {a}{b}") == f"thus {a}{b}"
