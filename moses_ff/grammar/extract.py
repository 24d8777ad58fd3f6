"""From a word-aligned corpus to a Moses hierarchical rule table."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from moses_ff import _engine
from moses_ff.corpus.aligned import read_aligned_corpus
from moses_ff.files import StrPath, open_output, require_files, require_output, write_lines
from moses_ff.grammar.lexical import lexical_factors
from moses_ff.grammar.limits import Limits
from moses_ff.grammar.packed import is_packed, write_pack
from moses_ff.parallel import numbered_tasks, thread_count

GLUE_RULES = (
    "<s> [X] ||| <s> [S] ||| 1 ||| 0-0 ||| 0 ||| |||",
    "[X][S] </s> [X] ||| [X][S] </s> [S] ||| 1 ||| 0-0 1-1 ||| 0 ||| |||",
    "[X][S] [X][X] [X] ||| [X][S] [X][X] [S] ||| 2.718 ||| 0-0 1-1 ||| 0 ||| |||",
)

_LARGEST_DISCOUNTED_COUNT = 8
_LEAST_DISCOUNT = 0.01


def extract(
    source: StrPath,
    target: StrPath,
    alignment: StrPath,
    output: StrPath,
    *,
    glue_grammar: StrPath | None = None,
    limits: Limits | None = None,
    good_turing: bool = False,
    threads: int | None = None,
) -> None:
    """Write the rule table: packed if `output` ends in `.pack`, else as Moses' sorted text."""
    inputs = [source, target, alignment]
    require_files(*inputs)
    require_output(output, inputs)
    if glue_grammar is not None:
        require_output(glue_grammar, [*inputs, output])

    corpus = read_aligned_corpus(source, target, alignment)
    coded = corpus.to_engine()
    occurrences = _engine.Occurrences(coded, (limits or Limits()).to_engine())
    extractor = _engine.Extractor(occurrences, *lexical_factors(corpus))
    del corpus
    list(numbered_tasks("Finding rules", extractor.collect, occurrences.block_count, threads))
    shards = extractor.shard_count
    if good_turing:
        counts = numbered_tasks("Smoothing", extractor.counts_of_counts, shards, threads)
        extractor.set_discounts(good_turing_discounts(np.sum(list(counts), axis=0).tolist()))

    with open_output(output, thread_count(threads)) as stream:
        if is_packed(output):
            pieces = numbered_tasks("Scoring rules", extractor.pack, shards, threads)
            write_pack(stream.write, pieces, lambda: (coded.words, ""))
        else:
            for lines in numbered_tasks("Scoring rules", extractor.text, shards, threads):
                stream.write(memoryview(lines))
    if glue_grammar is not None:
        write_lines(glue_grammar, GLUE_RULES)


def good_turing_discounts(rules_by_count: Sequence[int]) -> list[float]:
    """The factor for each count from 0 up, given how many rules have each count."""
    factors = (
        min(1, (r + 1) / r * (rules_by_count[r + 1] + 0.1) / (rules_by_count[r] + 0.1))
        for r in range(1, _LARGEST_DISCOUNTED_COUNT + 1)
    )
    return list(accumulate(factors, max, initial=_LEAST_DISCOUNT))
