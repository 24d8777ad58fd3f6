"""One run of the decoder as the moses binary does it: a moses.ini in, files and lines out."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass

from moses_ff.decoding import formats, sections
from moses_ff.decoding.config import check_config
from moses_ff.decoding.decoder import MAX_NBEST, Decoder
from moses_ff.decoding.ini import Ini
from moses_ff.files import (
    PIPE,
    is_pipe,
    is_regular_output,
    name_of,
    open_output,
    read_lines,
    require_files,
    require_output,
)
from moses_ff.progress import log, progress


@dataclass(frozen=True)
class _NBestFile:
    path: str = ""
    size: int = 1
    distinct: bool = False


def run_job(ini: Ini) -> None:
    """Translate the input that `ini` names, or standard input, writing all that it asks for."""
    if sections.is_set(ini, "show-weights"):
        print(*formats.weight_lines(check_config(ini)), sep="\n")
        return
    source = sections.text_of(ini, "input-file", PIPE)
    nbest = _nbest_file(ini)
    trace = sections.text_of(ini, "translation-details", "")
    alignments = sections.text_of(ini, "alignment-output-file", "")
    aligned_nbest = sections.is_set(ini, "print-alignment-info-in-n-best")
    first_id = sections.count_of(ini, "start-translation-id", 0)
    threads = _threads(ini)
    outputs = list(filter(None, [nbest.path, trace, alignments]))
    require_files(source)
    for i, output in enumerate(outputs):
        require_output(output, [source, ini.name, *ini.model_files(), *outputs[:i]])

    decoder = Decoder(ini, threads=threads)
    nbest_format = formats.NBestFormat(
        decoder, fixed_decimals=is_pipe(nbest.path), alignments=aligned_nbest
    )
    results = decoder.nbest_batch(
        read_lines(source),
        nbest.size,
        distinct=nbest.distinct,
        derivations=bool(trace or alignments or aligned_nbest),
        threads=threads,
        origin=name_of(source),
    )
    with ExitStack() as stack:
        streams = {path: stack.enter_context(open_output(path)) for path in {PIPE, *outputs}}
        live = [stream for path, stream in streams.items() if not is_regular_output(path)]
        advance = stack.enter_context(
            progress("Translating", "sentences", shown=not sys.stdout.isatty())
        )

        def write(path: str, lines: Iterable[str]) -> None:
            streams[path].write("".join(f"{line}\n" for line in lines).encode())

        for sentence, best in enumerate(results, first_id):
            if not is_pipe(nbest.path):
                write(PIPE, best.texts[:1])
            if nbest.path:
                write(nbest.path, nbest_format.lines(sentence, best))
            if trace:
                write(trace, formats.trace_lines(sentence, best[0], decoder))
            if alignments:
                write(alignments, [formats.alignment_line(best[0])])
            for stream in live:
                stream.flush()
            log.debug("Sentence %d: %s [total=%.3f]", sentence, best.texts[0], best.scores[0])
            advance(1)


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
