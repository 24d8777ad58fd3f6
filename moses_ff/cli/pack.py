"""`moses-ff pack`."""

from pathlib import Path

import click

from moses_ff.cli import options
from moses_ff.grammar.pack import pack


@click.command("pack")
@click.argument("table", type=options.FILE)
@options.output("The packed table; its name ends in .pack.")
@options.threads
@options.machine
def command(table: Path, output: Path, threads: int | None) -> None:
    """Pack a text rule table or phrase table, so that decoding starts at once."""
    pack(table, output, threads=threads)
