"""`moses-ff tune`."""

from pathlib import Path
from typing import Any

import click

from moses_ff.cli import options
from moses_ff.tuning.settings import OPTIMIZERS, TuneSettings

_COUNT = click.IntRange(min=1)


@click.command("tune")
@options.config
@options.source
@click.option(
    "--reference",
    type=options.FILE,
    required=True,
    multiple=True,
    help="Its tokenised translation. Name several, or repeat the option.",
)
@click.argument("more_references", type=options.FILE, nargs=-1, metavar="")
@options.output("The moses.ini to write, with the tuned weights.")
@click.option(
    "--optimizer",
    type=click.Choice(OPTIMIZERS),
    default=TuneSettings.optimizer,
    help="Expected BLEU, MERT with random restarts, or k-best MIRA.",
)
@click.option(
    "--runs", type=_COUNT, default=TuneSettings.runs, help="Independent runs; the best is kept."
)
@click.option(
    "--pop-limit",
    type=_COUNT,
    default=TuneSettings.pop_limit,
    help="The highest pop limit to use while tuning.",
)
@click.option(
    "--nbest", type=_COUNT, default=TuneSettings.nbest, help="Translations in each n-best list."
)
@click.option(
    "--max-iterations",
    type=_COUNT,
    default=TuneSettings.max_iterations,
    help="The most iterations in a run.",
)
@click.option(
    "--refine", is_flag=True, help="The weights are tuned already, but for a new feature's."
)
@options.seed
@options.threads
@options.cluster
def command(
    config: Path,
    source: Path,
    reference: tuple[Path, ...],
    more_references: tuple[Path, ...],
    output: Path,
    threads: int | None,
    **settings: Any,
) -> None:
    """Tune a system's weights for BLEU on a dev set."""
    from moses_ff.tuning.tune_files import tune_files

    references = [*reference, *more_references]
    tune_files(
        config, source, references, output, settings=TuneSettings(**settings), threads=threads
    )
