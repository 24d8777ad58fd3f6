"""`moses-ff export`."""

from pathlib import Path

import click

from moses_ff.cli import options
from moses_ff.system.export import export


@click.command("export")
@options.system
@options.output("The folder to write.")
def command(system: Path, output: Path) -> None:
    """Copy only what translating needs, for shipping.

    The training text is left out, but the models still hold its phrases and n-grams.
    """
    export(system, output)
