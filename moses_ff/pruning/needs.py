"""The least memory that pruning a table takes."""

from collections.abc import Collection
from pathlib import Path

from moses_ff.corpus.size import CorpusSize
from moses_ff.grammar.packed import STREAMING_BYTES
from moses_ff.grammar.text_table import estimated_rules
from moses_ff.machine.memory import MB, Needs, library_bytes
from moses_ff.pruning.options import PruneOptions
from moses_ff.tuning.needs import VECTOR_FILE_FACTOR, DevSize

USAGE_POP_LIMIT = 50

_ENTRIES_A_CHUNK = 60_000
_ENTRY_BYTES, _COMPOSED_ENTRY_BYTES = 300, 900  # while its chunk is rated
_KEY_BYTES = 10  # in a mapped index, all of which is soon resident
_PARSE_BYTES_A_WORD = 250
_EXAMPLE_BYTES_A_SENTENCE = 25_000
_MOST_EXAMPLE_BYTES = 40 * MB


def chunk_bytes(entries: float, families: Collection[str]) -> float:
    """What a thread needs to rate its part of the table."""
    each = _COMPOSED_ENTRY_BYTES if "composition" in families else _ENTRY_BYTES
    return MB + each * min(entries, _ENTRIES_A_CHUNK)


def reordering_bytes(entries: float, scores: int = 6) -> float:
    return entries * (24 + 8 * scores)


def learning_library() -> int:
    return library_bytes("sklearn.svm")


def pruning_needs(
    options: PruneOptions,
    families: Collection[str],
    entries: float,
    corpus: CorpusSize | None = None,
    occurrences: float = 0,
    dev: DevSize | None = None,
    models: float = 0,
) -> Needs:
    """`dev` is what the classifier learns from, decoded with `models` of so many bytes."""
    needs, held = {}, _KEY_BYTES * entries * ("composition" in families)
    if corpus and "cooccurrence" in families:
        held += corpus.bytes_at(word=100, type=150)
    if corpus and "syntax" in families:
        held += corpus.bytes_at(word=30, type=150) + _KEY_BYTES * occurrences
        needs["the parses"] = corpus.source.words * _PARSE_BYTES_A_WORD + held / 2
    if options.vectors and "similarity" in families:
        held += VECTOR_FILE_FACTOR * Path(options.vectors).stat().st_size
    if options.reordering:
        held += reordering_bytes(estimated_rules(options.reordering))
    task = max(chunk_bytes(entries, families), STREAMING_BYTES)
    if dev:
        needs["translating the dev set"] = models + dev.decoding_bytes(USAGE_POP_LIMIT)
        examples = _EXAMPLE_BYTES_A_SENTENCE * dev.sentences * (1 + options.ratio) / 4
        held += learning_library() + min(examples, _MOST_EXAMPLE_BYTES)
    return needs | {"rating the table's entries": held + task}
