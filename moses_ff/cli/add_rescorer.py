"""`moses-ff add-rescorer`."""

from pathlib import Path
from typing import Any

import click

from moses_ff.cli import options
from moses_ff.cli.rescorer_options import rescorer_options
from moses_ff.models.rescorer.settings import RescorerSettings
from moses_ff.pipeline.add_rescorer import add_rescorer


@click.command("add-rescorer")
@options.system
@rescorer_options
@options.threads
@options.machine
def command(system: Path, threads: int | None, **settings: Any) -> None:
    """Train a small Transformer that chooses among a system's translations."""
    add_rescorer(system, settings=RescorerSettings(**settings), threads=threads)
