"""`moses-ff embed`."""

from pathlib import Path

import click

from moses_ff.cli import options
from moses_ff.vectors.embed import embed
from moses_ff.vectors.settings import EmbedSettings


@click.command("embed")
@options.source
@options.target
@click.option(
    "--alignment", type=options.FILE, help="Their links, to learn the projections for side=target."
)
@options.output("The vector model to write.")
@click.option("--dimension", default=EmbedSettings.dimension, help="Values in each vector.")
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
    **settings: int,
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
