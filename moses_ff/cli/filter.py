"""`moses-ff filter`."""

from pathlib import Path
from typing import Any

import click

from moses_ff.cli import options
from moses_ff.grammar.filter import filter_table
from moses_ff.grammar.inputs import DEFAULT_MAX_SPAN, WIDEST_SPAN
from moses_ff.progress import log


@click.command("filter")
@click.argument("table", type=options.FILE)
@click.argument("inputs", type=options.FILE, nargs=-1, required=True)
@options.output("The packed table to write.")
@click.option(
    "--max-span",
    type=click.IntRange(1, WIDEST_SPAN),
    default=DEFAULT_MAX_SPAN,
    help="The table's max-chart-span in moses.ini.",
)
@options.threads
@options.machine
def command(table: Path, inputs: tuple[Path, ...], output: Path, **arguments: Any) -> None:
    """Keep the rules of TABLE that can apply to the tokenised INPUTS."""
    log.info("Kept %s rules", f"{filter_table(table, inputs, output, **arguments):,}")
