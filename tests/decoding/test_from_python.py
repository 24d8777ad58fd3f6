"""Results cross to other processes, and a string is never taken for a list."""

import pickle
from dataclasses import replace

import pytest
from systems import CORPUS, SENTENCES

from moses_ff import (
    Decoder,
    InputError,
    VectorModel,
    decorate,
    estimate_lm,
    extract,
    filter_table,
    prune,
    write_first_pass,
)
from moses_ff.corpus.preprocessing import TextProcessor


@pytest.fixture(scope="module")
def decoder(sample):
    return Decoder(sample.ini).with_search(pop_limit=10)


def unpickled(value):
    return pickle.loads(pickle.dumps(value))


def rules(translation):
    return [vars(rule) | {"children": len(rule.children)} for rule in translation.derivation.walk()]


@pytest.mark.parametrize("sentence", [SENTENCES[0], "", "xyz " * 1100], ids=len)
def test_results_can_be_pickled(decoder, sentence):
    nbest = decoder.nbest(sentence, 4)
    assert list(unpickled(unpickled(nbest))) == list(nbest)
    for translation, from_list in zip(nbest, unpickled(nbest), strict=True):
        alone = unpickled(translation)
        assert alone == translation
        for copy in alone, from_list, unpickled(replace(alone, text="other")):
            assert rules(copy) == rules(translation)
            assert copy.alignment == translation.alignment


@pytest.mark.parametrize("sentence", [SENTENCES[0], "xyz " * 1100], ids=len)
def test_results_without_derivations_can_be_pickled(decoder, sentence):
    nbest = decoder.nbest(sentence, 4, derivations=False)
    for copy in unpickled(nbest)[0], unpickled(nbest[0]):
        assert copy == nbest[0]
        with pytest.raises(InputError, match="derivations=False"):
            _ = copy.alignment


def test_a_string_is_no_batch(decoder, sample, tmp_path):
    for call in (
        lambda: decoder.translate_batch("der hund"),
        lambda: decoder.nbest_batch("der hund", 1),
        lambda: VectorModel(sample.model).encode("der hund"),
        lambda: TextProcessor.learn("Der Hund.", "de"),
        lambda: prune(sample.packed, tmp_path / "out.pack", features="counts"),
    ):
        with pytest.raises(InputError, match="must be a list, not a single str"):
            call()


@pytest.mark.parametrize("kind", [str, lambda path: path, lambda path: iter([path])])
def test_one_path_is_a_list_of_one(sample, tmp_path, kind):
    text = tmp_path / "text"
    text.write_text(f"{SENTENCES[0]}\n")
    for write in (
        lambda texts, output: estimate_lm(texts, output),
        lambda texts, output: filter_table(sample.packed, texts, output),
        lambda texts, output: extract(*CORPUS, output, for_input=texts),
        lambda texts, out: decorate(sample.table, *CORPUS, sample.model, out, for_input=texts),
        lambda texts, output: write_first_pass(sample.ini, texts, output),
    ):
        write([text], tmp_path / "list.pack")
        write(kind(text), tmp_path / "one.pack")
        assert (tmp_path / "one.pack").read_bytes() == (tmp_path / "list.pack").read_bytes()
