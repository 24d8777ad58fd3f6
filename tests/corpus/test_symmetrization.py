import random
import subprocess

import pytest
from support import MOSES_ROOT, needs_moses

from moses_ff.corpus.symmetrization import HEURISTICS, symmetrize


def random_pairs():
    """Two lengths and two noisy alignments, each linking a word at most once."""
    rng = random.Random(1)

    def links(length, other_length):
        return {
            (here, min(other_length - 1, max(0, round(rng.gauss(here, 1.3)))))
            for here in range(length)
            if rng.random() < 0.85
        }

    for _ in range(1000):
        sources, targets = rng.randint(1, 12), rng.randint(1, 12)
        forward = {(source, target) for target, source in links(targets, sources)}
        yield sources, targets, forward, links(sources, targets)


@pytest.mark.parametrize(
    ("heuristic", "added"),
    [
        ("intersect", set()),
        ("grow", {(0, 1)}),
        ("grow-diag", {(0, 1), (1, 2)}),
        ("grow-diag-final-and", {(0, 1), (1, 2), (4, 4)}),
        ("grow-diag-final", {(0, 1), (1, 2), (4, 4), (6, 0)}),
        ("tgttosrc", {(0, 1), (4, 4)}),
        ("srctotgt", {(1, 2), (6, 0)}),
    ],
)
def test_worked_example(heuristic, added):
    forward, reverse = {(0, 0), (0, 1), (4, 4)}, {(0, 0), (1, 2), (6, 0)}
    assert symmetrize(forward, reverse, heuristic) == sorted({(0, 0)} | added)


def test_each_heuristic_extends_the_one_before():
    chain = ["intersect", "grow-diag", "grow-diag-final-and", "union"]
    for *_, forward, reverse in random_pairs():
        least, grown, final, most = (set(symmetrize(forward, reverse, name)) for name in chain)
        assert least <= grown <= final <= most


def test_final_covers_every_word_that_the_union_does():
    for *_, forward, reverse in random_pairs():
        links = symmetrize(forward, reverse, "grow-diag-final")
        for side in (0, 1):
            assert {link[side] for link in links} == {link[side] for link in forward | reverse}


def symal_line(length, links):
    partners = dict(links)
    positions = " ".join(str(partners.get(here, -1) + 1) for here in range(length))
    return f"{length} {'word ' * length}# {positions}\n"


@needs_moses
@pytest.mark.parametrize("heuristic", HEURISTICS)
def test_equals_symal(heuristic):
    pairs = list(random_pairs())
    text = "".join(
        "1\n" + symal_line(targets, [link[::-1] for link in forward]) + symal_line(sources, reverse)
        for sources, targets, forward, reverse in pairs
    )
    method, *steps = heuristic.split("-")
    flags = [
        f"-{flag}={'yes' if step in steps else 'no'}"
        for flag, step in [("diagonal", "diag"), ("final", "final"), ("both", "and")]
    ]
    command = [MOSES_ROOT / "bin/symal", f"-alignment={method}", *flags]
    output = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    for (*_, forward, reverse), line in zip(pairs, output.splitlines(), strict=True):
        expected = sorted(tuple(map(int, link.split("-"))) for link in line.split())
        assert symmetrize(forward, reverse, heuristic) == expected
