"""`moses-ff train-rescorer`."""

from pathlib import Path
from typing import Any

import click

from moses_ff.cli import options
from moses_ff.cli.rescorer_options import rescorer_options
from moses_ff.models.rescorer.settings import RescorerSettings
from moses_ff.models.rescorer.train import train_rescorer


@click.command("train-rescorer")
@options.source
@options.target
@options.output("The model to write.")
@rescorer_options
@options.threads
@options.machine
def command(source: Path, target: Path, output: Path, threads: int | None, **settings: Any) -> None:
    """Train a rescorer on tokenised text, for moses-ff rescore."""
    train_rescorer(source, target, output, settings=RescorerSettings(**settings), threads=threads)
