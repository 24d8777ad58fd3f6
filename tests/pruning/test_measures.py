"""What pruning knows of an entry, against SciPy and the definitions."""

from collections import defaultdict
from itertools import combinations

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom
from support import SHARED, needs_shared
from systems import first_pairs, write_random_parses

from moses_ff import InputError, PruneOptions, _engine, extract
from moses_ff.files import read_lines, read_text, write_lines
from moses_ff.pruning.columns import Columns, Reader
from moses_ff.pruning.evidence import corpus_for, gather, stashed
from moses_ff.pruning.parses import side_parses


@given(st.data(), st.sampled_from([1, 2, 30, 1000, 29_000]))
def test_p_values_equal_the_hypergeometric_tail(data, pairs):
    source, target = (data.draw(st.integers(1, min(pairs, 3000))) for _ in "st")
    joint = data.draw(st.integers(max(0, source + target - pairs), min(source, target)))
    expected = -hypergeom.logsf(joint - 1, pairs, source, target)
    found = _engine.Fisher(pairs).significance(source, target, joint)
    assert found == pytest.approx(expected, rel=1e-6, abs=1e-6)


def is_well_formed(heads, begin, end):
    """Some outside word, whose own head is outside too, is the head of all that lead out."""
    inside = range(begin, end)
    return any(
        all(heads[k] in inside or heads[k] == h for k in inside)
        and (h == -1 or heads[h] not in inside)
        for h in {heads[k] for k in inside} - set(inside)
    )


@needs_shared
@pytest.mark.parametrize("language", ["de", "en", "zh"])
def test_well_formedness_on_every_span_of_a_treebank(language):
    text = read_text(SHARED / f"data/treebanks/{language}_pud-ud-test.conllu.gz")
    verdicts = set()
    for block in text.strip().split("\n\n"):
        rows = [line.split("\t") for line in block.split("\n")]
        heads = [int(row[6]) - 1 for row in rows if row[0].isdigit()]
        for span in combinations(range(len(heads) + 1), 2):
            verdicts.add(verdict := _engine.is_well_formed(heads, *span))
            assert verdict == is_well_formed(heads, *span)
    assert verdicts == {True, False}


def columns_of(table, names, families, folder, **options):
    options = PruneOptions(**options)
    corpus = corpus_for(families, options)
    stash = corpus and stashed(corpus, options, "syntax" in families, folder)
    evidence = gather(table, families, options, stash, folder, 1)
    chunks = [Columns(Reader(evidence), chunk) for chunk in evidence.chunks()]
    values = np.concatenate([np.column_stack([each[n] for n in names]) for each in chunks])
    return dict(zip(oracles.read_table(table), values, strict=True))


def sentences_with(side, sentences):
    runs = " ".join("|" if w == oracles.GAP or isinstance(w, int) else w for w in side).split("|")
    runs = [f" {run.strip()} " for run in runs if run.strip()]
    return {i for i, sentence in enumerate(sentences) if all(r in f" {sentence} " for r in runs)}


def test_significance_counts_the_sentences_with_all_runs_of_words(tmp_path):
    corpus = first_pairs(tmp_path, 25)
    extract(*corpus, tmp_path / "table")
    sources, targets = (list(read_lines(path)) for path in corpus[:2])
    names = ["source_sentences", "target_sentences", "joint_sentences", "significance"]
    sides = {"source": corpus[0], "target": corpus[1]}
    found = columns_of(tmp_path / "table", names, ["cooccurrence"], tmp_path, **sides)
    for (source, target), values in found.items():
        f, e = sentences_with(source, sources), sentences_with(target, targets)
        tail = -hypergeom.logsf(len(f & e) - 1, 25, len(f), len(e))
        assert values == pytest.approx([len(f), len(e), len(f & e), tail], rel=1e-4, abs=1e-5)


def test_composition_is_the_best_product_of_two_shorter_entries(tmp_path):
    rows = [("a", "x", 0.5), ("a", "x y", 0.1), ("b", "y z", 0.2), ("b", "z", 0.4)]
    rows += [("a b", "x y z", 0.3), ("a b", "z x", 0.3), ("a b", "q", 0.4)]
    links = {"x y z": "0-0 1-2", "z x": "0-1 1-0"}
    table = tmp_path / "phrases"
    write_lines(table, (f"{f} ||| {e} ||| 1 1 {p} 1 ||| {links.get(e, '0-0')}" for f, e, p in rows))
    evidence = gather(table, ["composition"], PruneOptions(), None, tmp_path, 1)
    found = Columns(Reader(evidence), *evidence.chunks())["composed"]
    assert np.exp(found) == pytest.approx([0, 0, 0, 0, 0.5 * 0.2, 0.5 * 0.4, 0], rel=1e-2)


def test_dependency_features_are_shares_of_occurrences(tmp_path):
    corpus = first_pairs(tmp_path, 30)
    extract(*corpus, tmp_path / "table")
    files = [tmp_path / "f.conllu", tmp_path / "e.conllu"]
    parses = [write_random_parses(f, read_lines(c)) for f, c in zip(files, corpus, strict=False)]
    marks = defaultdict(list)
    for rule, _, sides in oracles.occurrences(oracles.read_corpus(*corpus), spans=True):
        source, target = (
            is_well_formed([head for _, head in parsed[tuple(words)]], span.start, span.stop)
            for parsed, (words, span) in zip(parses, sides, strict=True)
        )
        marks[rule].append([source, target, source and target])
    names = ["source_well_formed", "target_well_formed", "well_formed"]
    keys = ["source", "target", "alignment", "source_parses", "target_parses"]
    options = dict(zip(keys, [*corpus, *files], strict=True))
    found = columns_of(tmp_path / "table", names, ["syntax"], tmp_path, **options)
    expected = np.array([np.mean(marks[rule], axis=0) for rule in found])
    assert 0 < expected[:, 2].mean() < 1
    np.testing.assert_allclose(list(found.values()), expected, atol=1e-6)


def test_bracketed_trees_give_constituents(tmp_path):
    trees = tmp_path / "trees"
    trees.write_text("( (S (NP (D the) (N dog))\n (VP (V ran) (P -LRB-))))\n")
    _, opening, closing = side_parses([["the", "dog", "ran", "("]], None, trees)
    none = np.iinfo(np.int16).max
    assert (opening.tolist(), closing.tolist()) == ([2, none, 2, none], [none, 2, none, 2])
    with pytest.raises(InputError, match="no tree for the sentence"):
        side_parses([["a", "cat"]], None, trees)
    trees.write_text("(S (N a))\n(S (N b)\n")
    with pytest.raises(InputError, match="line 2: this tree's brackets never close"):
        side_parses([["a"]], None, trees)
