"""The trained features and packed tables in Moses' phrase-based searches."""

import re
from itertools import pairwise

import pytest
from moses_runs import moses_program
from support import needs_feature
from systems import CORPUS, SENTENCES, TOKENIZED, as_input, assert_same_lists, write_phrase_table
from trained_oracle import TrainedModel

from moses_ff import decorate
from moses_ff.decoding.derivation import Derivation
from moses_ff.files import write_lines

pytestmark = needs_feature


def phrases_of(source, target, segments, links):
    """From the fields of a line in Moses' n-best list."""
    links = [tuple(map(int, link.split("-"))) for link in links.split()]
    for segment in segments.split():
        (begin, end), (first, last) = (
            (int(side.split("-")[0]), int(side.split("-")[-1]) + 1) for side in segment.split("=")
        )
        own = tuple((i - begin, j - first) for i, j in links if begin <= i < end)
        sides = tuple(source.split()[begin:end]), tuple(target.split()[first:last])
        yield Derivation((begin + 1, end + 1), "X", *sides, own, 0, (), 0, b"", ())


def assert_equals_oracle(nbest, sentences, model):
    """Returns how many lines it checked, and how many of those move phrases."""
    oracle, lines, reordered = TrainedModel(model), nbest.splitlines(), 0
    for line in lines:
        number, target, scores, _, segments, links = line.split("|||")
        source = sentences[int(number)]
        phrases = list(phrases_of(source, target, segments, links))
        values = (
            re.search(f"{name}=([^A-Z]*)", scores)[1] for name in ("SemSource0", "SemTarget0")
        )
        # Both the rules' vectors and the context's are quantised.
        expected = pytest.approx(oracle.phrase_scores(source, phrases), abs=0.25)
        assert list(map(float, " ".join(values).split())) == expected, line
        reordered += any(left.span > right.span for left, right in pairwise(phrases))
    return len(lines), reordered


@pytest.fixture(scope="module")
def inis(sample, trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("phrase-based")
    table = write_phrase_table(sample.table, folder / "phrases")
    for kind, name in ("Memory", "decorated"), ("Packed", "decorated.pack"):
        decorate(table, *CORPUS, trained.model, folder / name)
        lines = [
            *("[input-factors]", "0", "[mapping]", "0 T 0", "[distortion-limit]", "6", "[feature]"),
            *("UnknownWordPenalty", "WordPenalty", "PhrasePenalty", "Distortion"),
            f"PhraseDictionary{kind} name=TM0 num-features=4 path={folder / name}"
            " input-factor=0 output-factor=0",
            f"KENLM name=LM0 factor=0 path={TOKENIZED / 'lm.arpa'}",
            f"SemanticNonterminal name=SemSource0 path={trained.model} similarity=dot",
            f"SemanticContext name=SemTarget0 path={trained.model}",
            *("[weight]", "WordPenalty0= -1", "PhrasePenalty0= 0.2", "Distortion0= 0.05"),
            *(
                "TM0= 0.21 0.17 0.23 0.19",
                "LM0= 0.5",
                "SemSource0= 0.3 0 0.1",
                "SemTarget0= 0.3 0.1",
            ),
        ]
        write_lines(folder / f"{kind}.ini", lines)
    return folder / "Memory.ini", folder / "Packed.ini"


@pytest.mark.parametrize("search", [0, 1])
def test_the_scores_are_the_oracles(inis, trained, search):
    flags = "-search-algorithm", search, "-threads", 2, "-n-best-list", "-", 20, "distinct"
    flags += "-include-segmentation-in-n-best", "-print-alignment-info-in-n-best"
    text, packed = (
        moses_program("bin/moses", "-f", ini, *flags, stdin=as_input(SENTENCES)) for ini in inis
    )
    assert_same_lists(packed, text, least_shared=0.9)
    checked, reordered = assert_equals_oracle(text, SENTENCES, trained.model)
    assert checked > reordered > 20


def test_odd_input(inis):
    lines = ["", "xyzzy", 'ich habe <n translation="a yak">einen hund</n> .']
    output = moses_program("bin/moses", "-f", inis[1], "-xi", "exclusive", stdin=as_input(lines))
    assert [line.strip() for line in output.splitlines()] == ["", "xyzzy", "i have a yak ."]
