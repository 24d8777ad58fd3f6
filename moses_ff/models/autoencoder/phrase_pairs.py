"""Phrase pairs of an aligned corpus, to train on."""

import math
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.corpus.aligned import AlignedCorpus, Integers, engine_corpus
from moses_ff.grammar.limits import Limits
from moses_ff.grammar.pack import pack_text
from moses_ff.grammar.packed import pack_chunks
from moses_ff.grammar.text_table import Chunk

Pair = tuple[str, str]

_LONGEST_PHRASE = 7
_FEW_PAIRS = 1000


def random_pairs(corpus: AlignedCorpus, count: int, random: np.random.Generator) -> list[Pair]:
    """The distinct ones among so many occurrences, in a random order."""
    spans = _engine.phrase_pairs(engine_corpus(corpus.coded()), Limits().to_engine())
    return list(dict.fromkeys(_spelled(corpus, spans[random.permutation(len(spans))[:count]])))


def significant_pairs(corpus: AlignedCorpus) -> list[Pair]:
    """Those with links at all four ends that pass Fisher's test; in a tiny corpus, others too."""
    coded = engine_corpus(corpus.coded())
    spans = _engine.phrase_pairs(coded, Limits(max_span=_LONGEST_PHRASE).to_engine())
    for i, (text, links) in enumerate(
        [(corpus.source, corpus.link_sources), (corpus.target, corpus.link_targets)]
    ):
        is_linked = np.bincount(links, minlength=len(text.words)) > 0
        ends: Integers = text.starts[spans[:, :1]] + spans[:, 1 + 2 * i : 3 + 2 * i] - [0, 1]
        spans = spans[is_linked[ends].all(axis=1)]
    counts = Counter(_spelled(corpus, spans))
    repeated = [pair for pair, count in counts.items() if count > 1]
    if len(repeated) < _FEW_PAIRS:
        return list(counts) or random_pairs(corpus, _FEW_PAIRS, np.random.default_rng(1))

    lines = "".join(f"{source} ||| {target} ||| 1\n" for source, target in repeated)
    contents = _engine.Buffer()
    pack_text([Chunk(lines.encode(), 1, True)], "", contents.write, None, 1)
    table = _engine.PackedTable("", contents)
    counter = _engine.Cooccurrence(coded, table.words)
    rows = np.concatenate([counter.of(_engine.TableChunk(table, *r)) for r in pack_chunks(table)])
    significance = rows[:, _engine.COOCCURRENCE_NAMES.index("significance")]
    passing = np.flatnonzero(significance > math.log(len(corpus.source.lengths)))
    return [repeated[row] for row in passing] if len(passing) >= _FEW_PAIRS else repeated


def _spelled(corpus: AlignedCorpus, spans: NDArray[np.uint32]) -> list[Pair]:
    sources, targets = corpus.sentences()
    return [
        (" ".join(sources[row][f_begin:f_end]), " ".join(targets[row][e_begin:e_end]))
        for row, f_begin, f_end, e_begin, e_end in spans.tolist()
    ]
