"""`moses-ff lm`."""

from pathlib import Path

import click

from moses_ff.cli import options
from moses_ff.lm import DEFAULT_ORDER, MAX_ORDER, MIN_ORDER, estimate_lm


@click.command("lm")
@click.argument("texts", metavar="TEXT...", type=options.FILE, nargs=-1, required=True)
@options.output(
    "The model to write: KenLM's binary format if the name ends in .bin, otherwise ARPA."
)
@click.option(
    "--order",
    type=click.IntRange(MIN_ORDER, MAX_ORDER),
    default=DEFAULT_ORDER,
    help="Words in the longest n-grams.",
)
@options.machine
def command(texts: tuple[Path, ...], output: Path, order: int) -> None:
    """Estimate a Kneser-Ney language model from tokenised text."""
    estimate_lm(texts, output, order=order)
