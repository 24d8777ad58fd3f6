"""Chooses again among the translations of Moses' n-best lists."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from moses_ff._tuning import Pool
from moses_ff.arguments import path_list
from moses_ff.decoding.feature_specs import RESCORER_NAME
from moses_ff.errors import InputError
from moses_ff.files import StrPath, is_pipe, open_output, read_lines, require_files, require_output
from moses_ff.machine.parallel import ordered_map, thread_count
from moses_ff.models.rescorer.scoring import Framing, ListScorer, load_scorer
from moses_ff.progress import log, progress
from moses_ff.text.words import split_words
from moses_ff.tuning.nbest_file import Entry, read_lists
from moses_ff.tuning.parallel_text import by_sentence, read_parallel
from moses_ff.tuning.rescorer_weights import weights_for_lists
from moses_ff.tuning.space import Vector


def rescore(
    model: StrPath,
    source: StrPath,
    nbest: StrPath,
    output: StrPath,
    *,
    dev_source: StrPath | None = None,
    dev_nbest: StrPath | None = None,
    dev_references: StrPath | Sequence[StrPath] = (),
    weights: Sequence[float] | None = None,
    new_nbest: StrPath | None = None,
    framing: Framing | None = None,
    threads: int | None = None,
) -> list[float]:
    """Write the best translation of each line of `source`, and return the weights that chose it.

    Those are tuned on the dev files, unless `weights` gives them. The list's total has weight 1.
    """
    references = path_list(dev_references)
    if {bool(dev_source), bool(dev_nbest), bool(references)} != {weights is None}:
        raise InputError("give either --dev-source, --dev-nbest and --dev-reference, or --weights")
    inputs = [source, nbest, *filter(None, [dev_source, dev_nbest]), *references]
    require_files(*inputs)
    inputs += Path(model).iterdir() if Path(model).is_dir() else [model]
    require_output(output, inputs)
    if new_nbest:
        require_output(new_nbest, [*inputs, output])
        if is_pipe(new_nbest) and is_pipe(output):
            raise InputError("the list and the translations cannot both go to standard output")
    scorer = load_scorer(Path(model), framing or Framing(), thread_count(threads))
    sources = list(read_lines(source))
    if dev_source and dev_nbest:
        weights = _tuned(scorer, dev_source, dev_nbest, references, threads)
    if weights is None or len(weights) != scorer.size or not np.isfinite(weights).all():
        raise InputError(f"{model} needs {scorer.size} weights, all finite")

    with ExitStack() as stack:
        best = stack.enter_context(open_output(output))
        listed = stack.enter_context(open_output(new_nbest)) if new_nbest else None
        for entries, rows in _scored(scorer, sources, source, nbest, threads):
            totals = rows @ np.r_[1, weights]
            order = np.argsort(-totals, kind="stable")
            best.write(f"{' '.join(entries[order[0]].words if entries else [])}\n".encode())
            if listed:
                lines = (
                    entries[i].with_scores(RESCORER_NAME, rows[i, 1:], totals[i]) for i in order
                )
                listed.write("".join(f"{line}\n" for line in lines).encode())
    return list(weights)


def _tuned(
    scorer: ListScorer,
    source: StrPath,
    nbest: StrPath,
    references: Sequence[StrPath],
    threads: int | None,
) -> list[float]:
    texts = read_parallel([source, *references])
    pool = Pool(by_sentence([texts[path] for path in references]), 1 + scorer.size)
    for number, (entries, rows) in enumerate(
        _scored(scorer, texts[source], source, nbest, threads)
    ):
        if entries:
            pool.add(number, [" ".join(entry.words) for entry in entries], rows - rows[0])
        else:
            pool.add(number, [""], np.zeros(1 + scorer.size, np.float32))
    weights: list[float] = weights_for_lists(pool).tolist()
    log.info("To use them again, give --weights=%s", ",".join(f"{each:g}" for each in weights))
    return weights


def _scored(
    scorer: ListScorer, sources: Sequence[str], origin: StrPath, nbest: StrPath, threads: int | None
) -> Iterator[tuple[list[Entry], Vector]]:
    """Each sentence's entries, with a row for each: its total, then the new scores."""

    def score(entries: list[Entry]) -> tuple[list[Entry], Vector]:
        if not entries:
            return entries, np.zeros((0, 1 + scorer.size))
        source = split_words(sources[entries[0].sentence])
        scores = scorer.scores(source, [entry.words for entry in entries])
        return entries, np.column_stack([[entry.total for entry in entries], scores])

    with progress("Rescoring", "sentences", len(sources)) as advance:
        for each in ordered_map(score, read_lists(nbest, sources, origin), threads, lookahead=8):
            yield each
            advance(1)
