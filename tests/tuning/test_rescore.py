"""`moses-ff rescore`, on lists in Moses' format."""

import gzip

import ctranslate2
import numpy as np
import pytest
from ctranslate2.specs import TransformerSpec
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer
from support import SAMPLE, refusal, run
from systems import TOKENIZED, parse_nbest

from moses_ff import Framing, InputError, rescore
from moses_ff._tuning import Pool
from moses_ff.files import read_lines, write_lines
from moses_ff.tuning.rescorer_weights import weights_for_lists

SOURCE, REFERENCE = TOKENIZED / "dev.de", TOKENIZED / "dev.en"
REFERENCES = list(read_lines(REFERENCE))


@pytest.fixture
def nbest(tmp_path):
    """Each reference is listed second, after its own words in reverse."""
    lines = []
    for number, text in enumerate(REFERENCES):
        lines.append(f"{number} ||| {' '.join(text.split()[::-1])}  ||| LM0= -1 ||| -1 ||| 0-0")
        lines.append(f"{number} ||| {text}  ||| LM0= -2 ||| -{2 + number / 50} ||| 0-1")
    write_lines(tmp_path / "nbest", lines)
    return tmp_path / "nbest"


def test_tuned_weights_choose_better_and_can_be_given_again(rescorer, nbest, tmp_path):
    given = rescorer, "--source", SOURCE, "--nbest", nbest
    dev = "--dev-source", SOURCE, "--dev-nbest", nbest, "--dev-reference", REFERENCE
    tuned = run("moses-ff", "rescore", *given, *dev, "--new-nbest", tmp_path / "new")
    assert tuned.stdout.splitlines() == REFERENCES
    weights = tuned.stderr.split()[-1]
    assert run("moses-ff", "rescore", *given, weights, "--threads=1").stdout == tuned.stdout

    numbers = np.array(weights.partition("=")[2].split(","), float)
    for number, lines in parse_nbest((tmp_path / "new").read_text()).items():
        (text, names, values), (_, _, worse) = lines
        assert (text, names) == (REFERENCES[number], ["LM0=", "Rescorer0="])
        assert worse[-1] == pytest.approx(-1 + numbers @ worse[1:4], abs=1e-2)
        assert values[-1] > worse[-1]
    assert (tmp_path / "new").read_text().splitlines()[0].endswith(" ||| 0-1")


def test_a_score_that_only_misleads_gets_no_weight():
    pool = Pool([[text] for text in REFERENCES], 3)
    for number, text in enumerate(REFERENCES):
        pool.add(number, [text, "no"], [[0, -5, 1], [-1, -1, 1]])
    assert not weights_for_lists(pool).any()


def test_lists_as_moses_writes_them(rescorer, tmp_path):
    write_lines(tmp_path / "source", ["", "der hund", "", "die katze", ""])
    text = "\ufeff1 ||| the |0-0| dog |1-1| ||| a= 1 ||| -1\r\n\r\n3 ||| ||| a= 1 ||| 0\r\n"
    (tmp_path / "nbest.gz").write_bytes(gzip.compress(text.encode()))
    files = tmp_path / "source", tmp_path / "nbest.gz", tmp_path / "best"
    rescore(rescorer, *files, weights=[1, 1, 1])
    assert (tmp_path / "best").read_text() == "\nthe dog\n\n\n\n"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["the dog"], "line 1: expected number"),
        (["0 ||| a ||| b ||| nan"], "line 1: expected number"),
        (["0 ||| a|DT ||| b ||| 1"], "line 1: factors"),
        (["0 ||| a ||| b ||| 1"], "no translation numbered 1, for line 2"),
        ([f"{n} ||| a ||| b ||| 1" for n in (0, 1, 0)], "line 3: sentence 0 comes after 1"),
        ([f"{n} ||| a ||| b ||| 1" for n in (0, 1, 2)], "line 3: sentence 2, .* past the end"),
    ],
)
def test_a_faulty_list_is_named_and_leaves_no_output(rescorer, tmp_path, lines, cause):
    write_lines(tmp_path / "source", ["der hund", "die katze"])
    write_lines(tmp_path / "nbest", lines)
    with pytest.raises(InputError, match=cause):
        rescore(rescorer, *(tmp_path / n for n in ("source", "nbest", "best")), weights=[1, 1, 1])
    assert not (tmp_path / "best").exists()


def test_faulty_options_are_named(rescorer, nbest):
    given = "moses-ff", "rescore", rescorer, "--source", SOURCE, "--nbest", nbest
    assert "either --dev-source" in refusal(*given)
    assert "needs 3 weights" in refusal(*given, "--weights=1,2")
    assert "takes numbers" in refusal(*given, "--weights=a")
    assert "also an input" in refusal(*given, "--weights=1,2,3", "-o", nbest)


def random_ctranslate2_model(folder, pieces, width=16):
    random, spec = np.random.default_rng(1), TransformerSpec.from_config(1, 2)

    def fill(part, outputs=width):
        part.weight = random.normal(0, 0.3, (outputs, width)).astype(np.float32)

    def neutral(norm):
        norm.gamma, norm.beta = np.ones(width, np.float32), np.zeros(width, np.float32)

    for part in spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection:
        fill(part, len(pieces))
    for side in spec.encoder, spec.decoder:
        (layer,) = side.layer
        blocks = [(layer.self_attention, layer.self_attention.linear, (3, 1))]
        blocks += [(layer.ffn, (layer.ffn.linear_0, layer.ffn.linear_1), (1, 1))]
        if side is spec.decoder:
            blocks += [(layer.attention, layer.attention.linear, (1, 2, 1))]
        neutral(side.layer_norm)
        for block, parts, sizes in blocks:
            neutral(block.layer_norm)
            for part, size in zip(parts, sizes, strict=True):
                fill(part, size * width)
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.validate()
    spec.save(str(folder))


def test_a_ctranslate2_model_reads_its_own_subwords(tmp_path):
    (folder := tmp_path / "model").mkdir()
    texts = [str(SAMPLE / "train.de"), str(SAMPLE / "train.en")]
    SentencePieceTrainer.Train(input=texts, model_prefix=folder / "spm", vocab_size=300)
    subwords = SentencePieceProcessor(str(folder / "spm.model"))
    random_ctranslate2_model(folder, subwords.id_to_piece(list(range(300))))
    write_lines(tmp_path / "source", ["der hund ."])
    write_lines(tmp_path / "nbest", ["0 ||| it &apos;s a dog . ||| a= 1 ||| -1"])

    files, framing = (tmp_path / "source", tmp_path / "nbest"), Framing(True, source_suffix="</s>")
    new = tmp_path / "new"
    rescore(folder, *files, tmp_path / "best", weights=[1, 0], new_nbest=new, framing=framing)
    source, target = subwords.encode(["der hund.", "it's a dog."], out_type=str)
    (found,) = ctranslate2.Translator(str(folder)).score_batch([[*source, "</s>"]], [target])
    expected = sum(found.log_probs)
    assert parse_nbest(new.read_text())[0][0][2] == pytest.approx(
        [1, expected, 5, expected - 1], 1e-4
    )

    (folder / "model.bin").write_bytes(b"")
    with pytest.raises(InputError, match="no CTranslate2 translation model"):
        rescore(folder, *files, tmp_path / "best", weights=[1, 0])
