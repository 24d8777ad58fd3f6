import pytest
from support import refusal, run

from moses_ff.files import read_lines, write_lines

spacy = pytest.importorskip("spacy", reason="the extra 'parse' is not installed")

WORDS, TAGS = ["it", "'s", "a|b"], ["PRON", "AUX", "NOUN"]


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    """A spaCy pipeline that has learned one sentence."""
    spacy.util.fix_random_seed(1)
    nlp = spacy.blank("en")
    nlp.add_pipe("morphologizer")
    nlp.add_pipe("parser", config={"min_action_freq": 1})
    truth = {"words": WORDS, "pos": TAGS, "heads": [2, 2, 2], "deps": ["nsubj", "cop", "ROOT"]}
    example = spacy.training.Example.from_dict(spacy.tokens.Doc(nlp.vocab, WORDS), truth)
    optimiser = nlp.initialize(lambda: [example])
    for _ in range(30):
        nlp.update([example], sgd=optimiser)
    nlp.to_disk(folder := tmp_path_factory.mktemp("pipeline"))
    return folder


def test_our_tokens_are_parsed_once_each(pipeline, tmp_path):
    write_lines(tmp_path / "a", ["it &apos;s a&#124;b", "", "it  &apos;s a&#124;b"])
    write_lines(tmp_path / "b.gz", ["1\xa0000"])
    run(
        "moses-ff",
        "parse",
        tmp_path / "a",
        tmp_path / "b.gz",
        "--model",
        pipeline,
        "-o",
        tmp_path / "out",
    )
    rows = [line.split("\t") for line in read_lines(tmp_path / "out")]
    assert [(row[1], row[3], row[6]) for row in rows[:3]] == [
        ("it", "PRON", "3"),
        ("&apos;s", "AUX", "3"),
        ("a&#124;b", "NOUN", "0"),
    ]
    assert [row[:2] for row in rows[3:]] == [[""], ["1", "1\xa0000"], [""]]


def test_a_pipeline_that_cannot_parse_is_refused(tmp_path):
    write_lines(tmp_path / "a", ["it"])
    for model, message in ("blank:en", "no dependency parser"), (tmp_path / "none", "cannot load"):
        assert message in refusal(
            "moses-ff", "parse", tmp_path / "a", "--model", model, "-o", tmp_path / "out"
        )
