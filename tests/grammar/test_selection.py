"""Extraction and decoration of a part of the table."""

import oracles
import pytest
from support import run
from systems import CORPUS, SENTENCES, TOKENIZED, corpus_options

from moses_ff import Cutoffs, InputError, decorate, extract
from moses_ff.files import read_lines

INPUT = TOKENIZED / "test.de"


def can_apply(source, words, span):
    def ends(symbols, at):
        if not symbols:
            return [at]
        if symbols[0] != oracles.GAP:
            return ends(symbols[1:], at + 1) if words[at : at + 1] == [symbols[0]] else []
        return [end for cut in range(at + 1, len(words) + 1) for end in ends(symbols[1:], cut)]

    return any(end - begin <= span for begin in range(len(words)) for end in ends(source, begin))


def applicable(table, span):
    sentences = [sentence.split() for sentence in SENTENCES]
    return {
        (source, target): fields
        for (source, target), fields in oracles.read_table(table).items()
        if any(
            {*source} <= {oracles.GAP, *words} and can_apply(source, words, span)
            for words in sentences
        )
    }


@pytest.mark.parametrize("span", [4, 20])
def test_for_input_keeps_the_lines_that_can_apply(sample, tmp_path, span):
    extract(*CORPUS, tmp_path / "few", good_turing=True, for_input=[INPUT], max_chart_span=span)
    assert oracles.read_table(tmp_path / "few") == applicable(sample.table, span)


def test_decorating_for_input(sample, tmp_path):
    decorate(sample.table, *CORPUS, sample.model, tmp_path / "few", for_input=[INPUT])
    assert oracles.read_table(tmp_path / "few") == applicable(sample.decorated, 20)


def test_cut_offs_drop_lines_and_change_none(sample, tmp_path):
    cutoffs = ["--min-count=0.2", "--min-count-hierarchical=0.5", "--min-score=0:0.02,2:0.05"]
    run("moses-ff", "extract", *corpus_options(), "--good-turing", *cutoffs, "-o", tmp_path / "cut")

    def stays(line):
        source, _, scores, _, counts = line.split("|||")[:5]
        inverse, _, direct, _ = map(float, scores.split())
        least = 0.5 if oracles.GAP in source else 0.2
        return float(counts.split()[2]) >= least - 1e-5 and inverse >= 0.02 and direct >= 0.05

    assert list(read_lines(tmp_path / "cut")) == list(filter(stays, read_lines(sample.table)))


def test_an_empty_table_is_not_written(tmp_path):
    with pytest.raises(InputError, match="no rule is left"):
        extract(*CORPUS, tmp_path / "table", cutoffs=Cutoffs(min_count=1e6))
    assert not list(tmp_path.iterdir())
