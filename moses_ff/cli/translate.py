"""`moses-ff translate`."""

import sys
from pathlib import Path

import click

from moses_ff.cli import options
from moses_ff.files import (
    PIPE,
    is_pipe,
    is_regular_output,
    open_output,
    read_lines,
    require_files,
    require_output,
)
from moses_ff.progress import progress
from moses_ff.system.layout import own_files
from moses_ff.system.system import System


@click.command("translate")
@options.system
@click.option("-i", "--input", "source", type=options.FILE, default=PIPE, help="Text to translate.")
@click.option("-o", "--output", type=options.FILE, default=PIPE, help="Where to write, as UTF-8.")
@options.encoding
@options.threads
def command(system: Path, source: Path, output: Path, encoding: str, threads: int | None) -> None:
    """Translate raw text with a trained system, one line for each line."""
    require_files(source)
    require_output(output, [source, *own_files(system)])
    translations = System(system).translate_stream(read_lines(source, encoding), threads=threads)
    is_live = not is_regular_output(output)
    on_screen = is_pipe(output) and sys.stdout.isatty()
    with (
        open_output(output) as stream,
        progress("Translating", "lines", shown=not on_screen) as advance,
    ):
        for translation in translations:
            stream.write(f"{translation}\n".encode())
            if is_live:
                stream.flush()
            advance(1)
