"""`moses-ff align`."""

from typing import Any

import click

from moses_ff.cli import options
from moses_ff.corpus.align import MAX_ALIGNED_LENGTH, align
from moses_ff.corpus.symmetrization import DEFAULT_HEURISTIC, HEURISTICS


@click.command(
    "align",
    epilog=f"A pair with an empty side, or one of over {MAX_ALIGNED_LENGTH} words, gets no links.",
)
@options.source
@options.target
@options.output("The links to write.")
@click.option(
    "--heuristic",
    type=click.Choice(list(HEURISTICS)),
    default=DEFAULT_HEURISTIC,
    help="How to combine the two directions.",
)
@click.option("--model", type=options.FILE, help="A saved aligner to start from, for new pairs.")
@click.option("--save-model", type=options.FILE, help="Where to save what the aligner has learnt.")
@options.seed
@options.threads
@options.machine
def command(**arguments: Any) -> None:
    """Align the words of a tokenised corpus."""
    align(**arguments)
