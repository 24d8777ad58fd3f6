"""`moses-ff embed`."""

from pathlib import Path
from typing import Any

import click

from moses_ff.cli import options
from moses_ff.models.autoencoder.embed import embed
from moses_ff.models.autoencoder.settings import ENCODERS, EmbedSettings


@click.command("embed")
@options.source
@options.target
@click.option(
    "--alignment",
    type=options.FILE,
    help="Their links, for brae and for the projections of side=target.",
)
@options.output("The vector model to write.")
@click.option(
    "--encoder",
    type=click.Choice(ENCODERS),
    default=EmbedSettings.encoder,
    help="Autoencoders for each language, or bilingually constrained ones.",
)
@click.option(
    "--dimension", default=0, show_default="30 for rae, 50 for brae", help="Values in each vector."
)
@click.option(
    "--min-count",
    type=click.IntRange(1),
    default=EmbedSettings.min_count,
    help="Rarer words get their vectors from subwords.",
)
@options.seed
@options.threads
def command(
    source: Path,
    target: Path,
    alignment: Path | None,
    output: Path,
    threads: int | None,
    **settings: Any,
) -> None:
    """Train word vectors and a phrase encoder for both languages."""
    embed(
        source,
        target,
        output,
        alignment=alignment,
        settings=EmbedSettings(**settings),
        threads=threads,
    )
