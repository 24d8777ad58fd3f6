"""One run of the decoder as the moses binary does it: a moses.ini in, files and lines out."""

import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from moses_ff import _engine
from moses_ff.decoding import formats, sections
from moses_ff.decoding.config import check_config
from moses_ff.decoding.decoder import MAX_NBEST, Decoder
from moses_ff.decoding.feature_specs import TABLE_TYPES
from moses_ff.decoding.ini import Ini
from moses_ff.decoding.translation import NBest
from moses_ff.files import (
    PIPE,
    as_bytes,
    is_pipe,
    is_regular_output,
    name_of,
    open_output,
    read_lines,
    require_files,
    require_output,
)
from moses_ff.grammar.text_table import text_in_encoding_of
from moses_ff.progress import log, progress

_REPORTS = (
    "translation-details",
    "alignment-output-file",
    "output-unknowns",
    "output-search-graph",
)


@dataclass(frozen=True)
class _NBestFile:
    path: str = ""
    size: int = 1
    distinct: bool = False


def run_job(ini: Ini) -> None:
    """Translate the input that `ini` names, or standard input, writing all that it asks for."""
    if sections.is_set(ini, "show-weights"):
        print(*formats.weight_lines(check_config(ini)), sep="\n")
    elif sections.is_set(ini, "server"):
        from moses_ff.decoding.server import serve

        serve(ini, _threads(ini))
    else:
        with text_in_encoding_of(*_tables(ini)):
            _translate(ini)


def _tables(ini: Ini) -> list[Path]:
    features = (each for each in ini.features() if each.type in TABLE_TYPES)
    return [ini.resolve(path) for each in features for path in each.paths("path")]


def _translate(ini: Ini) -> None:
    source = sections.text_of(ini, "input-file", PIPE)
    nbest, threads = _nbest_file(ini), _threads(ini)
    files = {name: path for name in _REPORTS if (path := sections.text_of(ini, name, ""))}
    if nbest.path:
        files["n-best-list"] = nbest.path
    outputs = list(files.values())
    require_files(source)
    for i, output in enumerate(outputs):
        require_output(output, [source, ini.name, *ini.model_files(), *outputs[:i]])

    decoder = Decoder(ini, threads=threads)
    reports = _reports(decoder, is_pipe(nbest.path))
    if not is_pipe(nbest.path):
        files = {"translation": PIPE} | files
    results = decoder.nbest_batch(
        read_lines(source),
        nbest.size,
        distinct=nbest.distinct,
        derivations=sections.is_set(ini, "print-alignment-info-in-n-best")
        or not files.keys().isdisjoint(["translation-details", "alignment-output-file"]),
        graph=_graph_extent(ini) if "output-search-graph" in files else _engine.GraphExtent.NONE,
        threads=threads,
        origin=name_of(source),
    )
    with ExitStack() as stack:
        streams = {path: stack.enter_context(open_output(path)) for path in {PIPE, *outputs}}
        live = [stream for path, stream in streams.items() if not is_regular_output(path)]
        advance = stack.enter_context(
            progress("Translating", "sentences", shown=not sys.stdout.isatty())
        )
        for best in results:
            for name, path in files.items():
                streams[path].write(as_bytes("".join(f"{line}\n" for line in reports[name](best))))
            for stream in live:
                stream.flush()
            if best:
                log.debug(
                    "Sentence %d: %s [total=%.3f]", best.sentence_id, best.texts[0], best.scores[0]
                )
            else:
                log.warning("Sentence %d: no derivation gives a reference", best.sentence_id)
            advance(1)


def _reports(decoder: Decoder, fixed_decimals: bool) -> dict[str, Callable[[NBest], Iterable[str]]]:
    """A sentence's lines in each output. Forced decoding may have found no translation."""
    is_set, rules = partial(sections.is_set, decoder.ini), formats.RuleFormat(decoder)
    lists = formats.NBestFormat(
        decoder,
        fixed_decimals=fixed_decimals,
        alignments=is_set("print-alignment-info-in-n-best"),
        labels=is_set("labeled-n-best-list", default=True),
    )
    line = "{1:.3f} {0}" if is_set("output-hypo-score") else "{0}"
    return {
        "translation": lambda best: [line.format(best.texts[0], best.scores[0]) if best else ""],
        "n-best-list": lists.lines,
        "translation-details": lambda best: rules.trace_lines(best) if best else [],
        "alignment-output-file": lambda best: [formats.alignment_line(best[0]) if best else ""],
        "output-unknowns": lambda best: ["".join(f"{word} " for word in best.unknown_words)],
        "output-search-graph": partial(
            rules.graph_lines, labels=is_set("include-lhs-in-search-graph")
        ),
    }


def _graph_extent(ini: Ini) -> _engine.GraphExtent:
    is_unpruned = sections.is_set(ini, "unpruned-search-graph")
    return _engine.GraphExtent.ALL if is_unpruned else _engine.GraphExtent.USEFUL


def _nbest_file(ini: Ini) -> _NBestFile:
    heading = sections.heading_of(ini, "n-best-list")
    if heading is None:
        return _NBestFile()
    lines = ini.section("n-best-list")
    if len(lines) < 2 or [line.text for line in lines[2:]] not in ([], ["distinct"]):
        raise heading.error("n-best-list takes FILE N [distinct]")
    size = sections.parse_count(lines[1].text, lines[1], 1, MAX_NBEST)
    return _NBestFile(lines[0].text, size, len(lines) == 3)


def _threads(ini: Ini) -> int | None:
    line = sections.only_line(ini, "threads")
    return (
        None
        if line is None or line.text == "all"
        else sections.parse_count(line.text, line, 1, 1024)
    )
