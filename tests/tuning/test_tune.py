import pytest
from sacrebleu.metrics import BLEU
from support import SAMPLE, refusal, run

from moses_ff.decoding.decoder import Decoder
from moses_ff.errors import InputError
from moses_ff.files import read_lines, write_lines
from moses_ff.tuning.settings import OPTIMIZERS, TuneSettings
from moses_ff.tuning.tune import tune

DATA = SAMPLE / "tokenized"
SOURCES, TARGETS = (list(read_lines(DATA / name)) for name in ("dev.de", "dev.en"))
INI = """\
[search-algorithm]
3
[cube-pruning-pop-limit]
20
[mapping]
0 T 0
1 T 1
[max-chart-span]
20
1000
[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty tuneable=false
PhraseDictionaryPacked name=Table num-features=4 path=table.pack
PhraseDictionaryMemory name=Glue num-features=1 path=glue-grammar
KENLM name=LM path=lm.arpa
[weight]
WordPenalty0= -1
PhrasePenalty0= 0.123456789
Table= 0.2 0.2 0.2 0.2
[weight-overwrite]
LM= 0
"""


@pytest.fixture(scope="module")
def ini(tmp_path_factory):
    folder = tmp_path_factory.mktemp("system")
    corpus = ["--source", DATA / "train.de", "--target", DATA / "train.en"]
    links = ["--alignment", DATA / "train.align"]
    run("moses-ff", "extract", *corpus, *links, "-o", folder / "table.pack")
    (folder / "lm.arpa").symlink_to(DATA / "lm.arpa")
    (folder / "moses.ini").write_text(INI)
    return folder / "moses.ini"


@pytest.fixture(scope="module")
def decoder(ini):
    return Decoder(ini)


def decoded_bleu(decoder, references=(TARGETS,)):
    outputs = [translation.text for translation in decoder.translate_batch(SOURCES)]
    return BLEU(tokenize="none").corpus_score(outputs, references).score


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_tuning_improves_the_sample_system(decoder, optimizer):
    result = tune(decoder, SOURCES, [TARGETS], settings=TuneSettings(optimizer))
    assert result.start_bleu == pytest.approx(decoded_bleu(decoder))
    assert result.bleu == pytest.approx(decoded_bleu(decoder.with_weights(result.weights)))
    assert result.bleu > result.start_bleu + 2
    assert result.weights["LM"][0] > 0
    assert result.weights["PhrasePenalty0"] == (0.123456789,)
    assert result.weights["UnknownWordPenalty0"] == (1,)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_the_seed_alone_decides_the_result(decoder, optimizer):
    def tuned(seed, threads):
        settings = TuneSettings(optimizer, runs=2, seed=seed, nbest=20, max_iterations=1)
        return tune(decoder, SOURCES, [TARGETS], settings=settings, threads=threads)

    result = tuned(5, threads=1)
    assert result == tuned(5, threads=3)
    assert result.weights != tuned(6, threads=1).weights
    assert result.runs[0].weights != result.runs[1].weights
    assert result.bleu == max(each.bleu for each in result.runs)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("target", [TARGETS[0], "nothing here matches it", ""])
def test_weights_stay_when_nothing_is_better(decoder, optimizer, target):
    sources = [SOURCES[0], "", SOURCES[1]]
    perfect = [translation.text for translation in decoder.translate_batch(sources)]
    matched = target == TARGETS[0]
    references = perfect if matched else [target.upper()] * 3
    result = tune(decoder, sources, [references], settings=TuneSettings(optimizer))
    assert result.bleu == pytest.approx(100 if matched else 0)
    assert result.weights == decoder.weights


def test_long_sentences(decoder):
    sources, targets = (
        [" ".join(lines[i : i + 10]) for i in (0, 10, 20)] for lines in (SOURCES, TARGETS)
    )
    result = tune(decoder, sources, [targets], settings=TuneSettings(max_iterations=3))
    assert result.bleu > result.start_bleu


@pytest.mark.parametrize(
    ("references", "cause"),
    [([], "at least one"), (["a"], "must be a list"), ([["a", "b"]], "has 1 sentences, but")],
)
def test_misshapen_references_are_refused(decoder, references, cause):
    with pytest.raises(InputError, match=cause):
        tune(decoder, ["a"], references)


def test_the_command_writes_the_system_that_it_scored(ini, tmp_path):
    other = [line.replace(" .", " !") for line in TARGETS]
    write_lines(tmp_path / "other.gz", other)
    command = ["tune", "-f", ini, "--source", DATA / "dev.de", "--max-iterations", 1]
    first, second = ["--reference", DATA / "dev.en"], tmp_path / "other.gz"
    log = run("moses-ff", *command, *first, second, "-o", tmp_path / "a.ini").stderr
    run("moses-ff", *command, *first, "--reference", second, "-o", tmp_path / "b.ini")
    assert (tmp_path / "a.ini").read_text() == (tmp_path / "b.ini").read_text()
    bleu = decoded_bleu(Decoder(tmp_path / "a.ini"), [TARGETS, other])
    assert f"dev BLEU {bleu:.2f}, from" in log


@pytest.mark.parametrize(
    ("source", "reference", "output", "cause"),
    [
        (b"a\nb\n", b"a\n", "out", "source has 2, reference has 1"),
        (b"", b"", "out", "source is empty"),
        (b"a\nb\n", b"a\n\xff\n", "out", "reference, line 2: not UTF-8"),
        (b"a\nb|c\n", b"a\nb\n", "out", "source, line 2"),
        (b"a\n", b"a\n", "reference", "also an input"),
        (b"a\n", b"a\n", "missing/out", "does not exist"),
    ],
)
def test_bad_files_are_refused(ini, tmp_path, source, reference, output, cause):
    (tmp_path / "source").write_bytes(source)
    (tmp_path / "reference").write_bytes(reference)
    files = ["--source", "source", "--reference", "reference", "-o", output]
    assert cause in refusal("moses-ff", "tune", "-f", ini, *files, cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["reference", "source"]
