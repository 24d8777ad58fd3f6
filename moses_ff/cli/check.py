"""`moses-ff check`."""

from pathlib import Path

import click

from moses_ff.cli import options
from moses_ff.system.check import check


@click.command("check")
@options.system
@click.option(
    "--accept",
    metavar="FILE",
    multiple=True,
    help="A file of the system that you replaced on purpose, such as lm0.bin. May be repeated.",
)
def command(system: Path, accept: tuple[str, ...]) -> None:
    """Read all of a system's files, and name any that is damaged or not its own."""
    check(system, accept=accept)
