"""Gathers, in a scratch folder, what pruning needs to know beyond the table."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.corpus.aligned import AlignedCorpus, read_aligned_corpus
from moses_ff.corpus.stash import StashedCorpus
from moses_ff.errors import InputError
from moses_ff.files import StrPath
from moses_ff.grammar.limits import Limits
from moses_ff.grammar.pack import write_packed
from moses_ff.grammar.packed import bytes_a_rule, is_packed, open_pack, pack_chunks
from moses_ff.grammar.text_table import estimated_rules, is_phrase_based
from moses_ff.machine.memory import memory_left, require_memory
from moses_ff.machine.scratch import Spill, require_disk, scratch_file
from moses_ff.machine.workers import Workers, for_workers
from moses_ff.models.model_file import SIDES
from moses_ff.pruning.columns import PARSE_ARRAYS, Evidence, Reader
from moses_ff.pruning.needs import reordering_bytes
from moses_ff.pruning.options import PruneOptions
from moses_ff.pruning.parses import side_parses

_INDEX_BYTES_A_WORD = 130
_OCCURRENCES_A_BLOCK = 1_000_000
_KEY_PARTS = 64
_MOSES_PHRASE_LENGTH = 7


def packed_copy(table: StrPath, copy: Path, threads: int | None) -> StrPath:
    """Its rules stand in the order of the text's lines."""
    if is_packed(table):
        return for_workers(table)
    require_disk((copy.parent, estimated_rules(table) * bytes_a_rule(copy)))
    write_packed(table, copy, threads)
    return copy


def require_sources(families: Collection[str], options: PruneOptions) -> None:
    """Fail, before any work, if the options lack what these families of columns come from."""
    for family, given, needed in (
        ("cooccurrence", options.source, "the training corpus: --source and --target"),
        ("syntax", options.source and options.alignment, "--source, --target and --alignment"),
        ("syntax", any(options.parses), "parses: --source-parses or --target-parses"),
        ("similarity", options.vectors, "--vectors, from moses-ff embed --encoder brae"),
        ("reordering", options.reordering, "--reordering"),
    ):
        if family in families and not given:
            raise InputError(f"--method {options.method} needs {needed}")


def gather(
    table: StrPath,
    families: Collection[str],
    options: PruneOptions,
    corpus: StashedCorpus | None,
    folder: Path,
    threads: int | None,
) -> Evidence:
    limits, vectors = limits_of(table, options), options.vectors and for_workers(options.vectors)
    evidence = Evidence(folder, "", is_phrase_based(table), 0, limits, corpus, vectors)
    if "similarity" in families:
        evidence.model()  # a wrong one is refused before any work

    packed = packed_copy(table, folder / "table.pack", threads)
    scores = open_pack(packed).score_count
    score = min(2, scores - 1) if options.score is None else options.score
    if not 0 <= score < scores:
        raise InputError(f"{table} has {scores} scores, so --score counts from 0 to {scores - 1}")
    evidence = replace(evidence, table=packed, score=score)

    if options.reordering:
        _index_reordering(
            packed_copy(options.reordering, folder / "reordering.pack", threads), folder
        )
    workers = Workers(partial(Reader, evidence), threads)
    if "composition" in families:
        entries = workers.each("Indexing rules", Reader.composition_entries, evidence.chunks())
        _write_sorted(entries, folder / "composition")
    if "syntax" in families and corpus:
        occurrences = corpus.occurrences(corpus.load(), limits.to_engine())
        require_disk((folder, 16 * occurrences))
        blocks = corpus.blocks(occurrences / _OCCURRENCES_A_BLOCK)
        _write_sorted(
            workers.each("Reading parses", Reader.syntax_entries, blocks), folder / "syntax"
        )
    return evidence


def limits_of(table: StrPath, options: PruneOptions) -> Limits:
    limits = options.limits
    if not is_phrase_based(table):
        return limits
    span = _MOSES_PHRASE_LENGTH if limits.max_span == Limits.max_span else limits.max_span
    return Limits(max_span=span, max_symbols_source=span, max_nonterminals=0)


def corpus_for(families: Collection[str], options: PruneOptions) -> AlignedCorpus | None:
    if not {"cooccurrence", "syntax"} & set(families):
        return None
    assert options.source and options.target
    return read_aligned_corpus(options.source, options.target, options.alignment)


def stashed(
    corpus: AlignedCorpus, options: PruneOptions, with_parses: bool, folder: Path
) -> StashedCorpus:
    words = len(corpus.source.words) + len(corpus.target.words)
    require_memory(words * _INDEX_BYTES_A_WORD, "an index of the corpus", "use --method threshold")
    arrays: dict[str, NDArray[Any]] = {}
    for i, sentences in enumerate(corpus.sentences() if with_parses else []):
        found = side_parses(sentences, options.parses[i], options.parses[2 + i])
        arrays |= {f"{SIDES[i]}_{name}": a for name, a in zip(PARSE_ARRAYS, found, strict=True)}
    return StashedCorpus.of(corpus, folder, **arrays)


def _index_reordering(packed: StrPath, folder: Path) -> None:
    table = open_pack(packed)
    require_memory(reordering_bytes(table.rule_count, table.score_count), "the reordering table")
    chunks = [_engine.TableChunk(table, *each) for each in pack_chunks(table)]
    keys = np.concatenate(list(map(_engine.TextKeys(table.words).of, chunks)))
    scores = np.concatenate([each.describe(0)[:, len(_engine.FACT_NAMES) :] for each in chunks])
    order = np.argsort(keys, kind="stable")
    for name, array in (("keys", keys[order]), ("rows", order), ("scores", scores[order])):
        with scratch_file(folder / f"reordering-{name}.npy") as partial_file:
            np.save(partial_file, array)


def _write_sorted(pieces: Iterable[NDArray[np.uint64]], path: Path) -> None:
    spill, runs = Spill(path.parent, f"{path.name}-runs"), 0
    starts = np.arange(1, _KEY_PARTS, dtype=np.uint64) * np.uint64(2**64 // _KEY_PARTS)
    pieces, budget = iter(pieces), memory_left() // 8
    for first in pieces:
        held, size = [first], first.nbytes
        while size < budget and (piece := next(pieces, None)) is not None:
            held.append(piece)
            size += piece.nbytes
        keys = np.sort(np.concatenate(held))
        spill.write(runs, np.split(keys, np.searchsorted(keys, starts)))
        runs += 1
    with scratch_file(path) as partial_file, partial_file.open("wb") as file:
        file.write(bytes(8))  # so that the file is never empty, which could not be mapped
        for part in range(_KEY_PARTS):
            file.write(
                np.sort(np.frombuffer(b"".join(spill.gather(range(runs), part)), np.uint64)).data
            )
    spill.remove()
