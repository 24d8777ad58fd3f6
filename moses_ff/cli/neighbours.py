"""`moses-ff neighbours`."""

from pathlib import Path
from typing import Any

import click

from moses_ff.cli import options
from moses_ff.files import PIPE, write_lines
from moses_ff.models.autoencoder.neighbours import neighbours
from moses_ff.models.model_file import SIDES


@click.command("neighbours")
@click.argument("model", type=options.FILE)
@click.argument("phrase")
@click.option("--side", type=click.Choice(SIDES), default=SIDES[0], help="PHRASE's language.")
@click.option("--translate", is_flag=True, help="List phrases of the other language.")
@click.option("-n", "--count", type=click.IntRange(1), default=10, help="How many to list.")
def command(model: Path, phrase: str, **arguments: Any) -> None:
    """List the training phrases nearest to a tokenised PHRASE, with their cosines."""
    found = neighbours(model, phrase, **arguments)
    write_lines(PIPE, (f"{cosine:.3f}\t{text}" for text, cosine in found))
