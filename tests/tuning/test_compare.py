import json
import unicodedata

import pytest
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest
from support import SAMPLE, refusal, run

from moses_ff.errors import InputError
from moses_ff.files import read_lines, write_lines
from moses_ff.tuning.compare import CompareSettings, compare, compare_files, compare_runs

REFERENCE_FILE = SAMPLE / "dev.en"
REFERENCE = list(read_lines(REFERENCE_FILE))


def damaged(every, offset=0):
    return [
        line.partition(" ")[2] if i % every == offset else line for i, line in enumerate(REFERENCE)
    ]


def test_scores_and_tests_equal_sacrebleu(monkeypatch):
    monkeypatch.setenv("SACREBLEU_SEED", "7")
    outputs = {"baseline": damaged(3), "close": damaged(4, 1), "worse": damaged(1)}
    metrics = {"BLEU": BLEU(), "chrF2": CHRF()}
    _, theirs = PairedTest(list(outputs.items()), metrics, [REFERENCE], test_type="bs")()
    ours = compare(outputs, [REFERENCE], CompareSettings(seed=7)).systems
    for metric, their_name in (("BLEU", "BLEU"), ("chrF", "chrF2")):
        for scores, expected in zip(ours.values(), theirs[their_name], strict=True):
            assert scores[metric].score == pytest.approx(expected.score)
            assert scores[metric].p_value == pytest.approx(expected.p_value)
            assert scores[metric].margin == pytest.approx(expected.ci, abs=0.05)
    assert ours["worse"]["BLEU"].p_value < 0.05 < ours["close"]["BLEU"].p_value


def test_equal_outputs_do_not_differ():
    assert (
        compare({"a": damaged(2), "b": damaged(2)}, [REFERENCE]).systems["b"]["BLEU"].p_value == 1
    )


def test_runs_are_averaged_and_repeating_one_adds_no_evidence():
    a, b = damaged(3), damaged(4, 1)
    single = compare({"a": a, "b": b}, [REFERENCE]).systems
    runs = compare_runs({"a": [a] * 3, "b": [b] * 3, "both": [a, b]}, [REFERENCE]).systems
    assert runs["b"]["BLEU"].p_value == single["b"]["BLEU"].p_value
    scores = (single["a"]["BLEU"].score, single["b"]["BLEU"].score)
    assert runs["both"]["BLEU"].runs == scores
    assert runs["both"]["BLEU"].score == pytest.approx(sum(scores) / 2)


def test_a_short_output_is_refused():
    with pytest.raises(InputError, match="short has 2 sentences"):
        compare({"short": REFERENCE[:2]}, [REFERENCE])


def test_the_command(tmp_path):
    write_lines(tmp_path / "upper", map(str.upper, damaged(2)))
    write_lines(tmp_path / "other", damaged(2))
    command = ["moses-ff", "compare", "--reference", REFERENCE_FILE]
    table = run(*command, "upper", "other", cwd=tmp_path).stdout.splitlines()
    assert "p =" not in table[1]
    assert f"{BLEU().corpus_score(damaged(2), [REFERENCE]).score:.2f} ±" in table[2]
    assert "(p = 0.001)" in table[2]

    flags = ["--reference", "other", "--lowercase", "--tokenize", "none", "--json"]
    alone = json.loads(run(*command, *flags, "upper", cwd=tmp_path).stdout)
    assert alone["systems"]["upper"]["BLEU"]["score"] == pytest.approx(100)
    assert {"nrefs:2", "case:lc", "tok:none"} <= set(alone["signatures"]["BLEU"].split("|"))

    assert "test.en has 20" in refusal(*command, SAMPLE / "test.en")
    assert "no such file" in refusal(*command, tmp_path / "absent")


def test_composed_and_decomposed_accents_score_alike():
    composed = list(read_lines(SAMPLE / "dev.de"))
    decomposed = [unicodedata.normalize("NFD", line) for line in composed]
    for reference in composed, decomposed:
        for scores in compare({"c": composed, "d": decomposed}, [reference]).systems.values():
            assert [score.score for score in scores.values()] == pytest.approx([100, 100])


def test_references_as_they_are_published(tmp_path):
    segments = (f'<seg id="{n}">{line}</seg>' for n, line in enumerate(REFERENCE))
    write_lines(tmp_path / "ref.sgm", ['<refset setid="t">', *segments, "</refset>"])
    write_lines(tmp_path / "ref.tsv", ["source\ttarget", *(f"x\t{line}" for line in REFERENCE)])
    for name in "ref.sgm", "ref.tsv":
        (scores,) = compare_files([REFERENCE_FILE], [tmp_path / name]).systems.values()
        assert scores["BLEU"].score == pytest.approx(100)
