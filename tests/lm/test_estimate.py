import math
import random

import pytest
from support import SAMPLE, SHARED, SMALL, needs_shared, refusal, run

from moses_ff.errors import InputError
from moses_ff.files import read_lines, write_lines
from moses_ff.lm import estimate_lm

FOUR_SENTENCES = ["the cat sleeps", "the dog sleeps", "a dog barks", "the cat sees a dog"]


def read_arpa(path):
    """The probability and back-off of each n-gram, checked against the header's counts."""
    model, declared = {}, 0
    for line in read_lines(path):
        if line.startswith("ngram "):
            declared += int(line.partition("=")[2])
        elif "\t" in line:
            probability, words, *backoff = line.split("\t")
            model[tuple(words.split(" "))] = float(probability), float(*backoff)
    assert len(model) == declared
    return model


def log_probability(model, words):
    if words in model:
        return model[words][0]
    return model.get(words[:-1], (0, 0))[1] + log_probability(model, words[1:])


def assert_same_model(path, reference):
    ours, theirs = read_arpa(path), read_arpa(reference)
    assert ours.keys() == theirs.keys()
    assert (
        max(abs(a - b) for key in ours for a, b in zip(ours[key], theirs[key], strict=True)) < 1e-5
    )


@pytest.fixture
def estimate(tmp_path):
    def model_of(lines, order):
        write_lines(tmp_path / "text", lines)
        estimate_lm([tmp_path / "text"], tmp_path / "lm.arpa", order=order)
        return read_arpa(tmp_path / "lm.arpa")

    return model_of


@needs_shared
@pytest.mark.parametrize(
    ("text", "order", "reference"),
    [
        (SMALL / "corpus.en", 3, SMALL / "lm.arpa"),
        (SHARED / "data/de-en/train.en.gz", 4, SHARED / "reference/de-en/lm.arpa.gz"),
    ],
)
def test_equals_lmplz(tmp_path, text, order, reference):
    estimate_lm([text], tmp_path / "lm.arpa", order=order)
    assert_same_model(tmp_path / "lm.arpa", reference)


def test_reproduces_the_sample_model_from_two_files(tmp_path):
    lines = list(read_lines(SAMPLE / "tokenized/train.en"))
    write_lines(tmp_path / "first.xz", lines[:200])
    output = tmp_path / "lm.arpa.gz"
    (tmp_path / "rest").write_bytes("\r\n".join(lines[200:]).encode())
    run("moses-ff", "lm", "first.xz", "rest", "--order", 3, "-o", output, cwd=tmp_path)
    assert output.read_bytes().startswith(b"\x1f\x8b")
    assert_same_model(output, SAMPLE / "tokenized/lm.arpa")


@pytest.mark.parametrize("order", range(2, 7))
@pytest.mark.parametrize(
    "lines",
    [
        FOUR_SENTENCES,
        [*FOUR_SENTENCES, "", "a <unk> barks", "<UNK> 100% no\u00a0break"],
        list(read_lines(SAMPLE / "dev.en")),
    ],
    ids=["four sentences", "odd words", "sixty sentences"],
)
def test_probabilities_sum_to_one_after_any_context(estimate, lines, order):
    model = estimate(lines, order)
    assert max(map(len, model)) == order
    vocabulary = [words for words in model if len(words) == 1 and words != ("<s>",)]
    contexts = [words for words in model if len(words) < order]
    for context in [(), *random.Random(1).sample(contexts, min(40, len(contexts)))]:
        total = math.fsum(10 ** log_probability(model, context + word) for word in vocabulary)
        assert total == pytest.approx(1, abs=1e-5), context


def test_fallback_discounts_by_hand(estimate):
    # Both unigrams keep half of a count of 1; the other half is spread over a, </s> and <unk>.
    unigram = 0.5 / 2 + 0.5 / 3
    model = estimate(["a"], 2)
    assert 10 ** model["a",][0] == pytest.approx(unigram)
    assert 10 ** model["<s>", "a"][0] == pytest.approx(0.5 + 0.5 * unigram)


def test_unk_in_the_text_is_the_unknown_word(estimate):
    model = estimate(["a <unk> b", "c <UNK> b"], 2)
    assert {("a", "<unk>"), ("c", "<unk>")} <= model.keys()
    assert ("<UNK>",) not in model


def test_orders_longer_than_every_sentence_are_left_out(estimate):
    assert estimate(["yes", "no"], 6) == estimate(["yes", "no"], 3)


def test_bin_gets_kenlms_binary_format(tmp_path):
    write_lines(tmp_path / "text", FOUR_SENTENCES)
    estimate_lm([tmp_path / "text"], tmp_path / "lm.bin")
    assert (tmp_path / "lm.bin").read_bytes().startswith(b"mmap lm ")
    assert {path.name for path in tmp_path.iterdir()} == {"text", "lm.bin"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n \n", "no words"),
        (b"fine\n<s> marked </s>\n", "text, line 2"),
        (b"fine\ncaf\xe9\n", "text, line 2: not UTF-8"),
    ],
)
def test_refuses_bad_text(tmp_path, content, message):
    (tmp_path / "text").write_bytes(content)
    assert message in refusal("moses-ff", "lm", "text", "-o", "lm.arpa", cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["text"]


def test_refuses_bad_arguments(tmp_path):
    text = tmp_path / "text"
    write_lines(text, FOUR_SENTENCES)
    with pytest.raises(InputError, match="from 2 to 6"):
        estimate_lm([text], tmp_path / "lm.arpa", order=7)
    with pytest.raises(InputError, match="also an input"):
        estimate_lm([text], text)
