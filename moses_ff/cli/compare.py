"""`moses-ff compare`."""

from pathlib import Path
from typing import Any

import click

from moses_ff.cli import options
from moses_ff.tuning import report
from moses_ff.tuning.compare import TOKENIZERS, CompareSettings, compare_files


@click.command("compare")
@click.argument("baseline", type=options.FILE)
@click.argument("outputs", type=options.FILE, nargs=-1)
@click.option(
    "--reference",
    type=options.FILE,
    required=True,
    multiple=True,
    help="A reference translation. Repeat the option for several.",
)
@click.option(
    "--tokenize",
    type=click.Choice(TOKENIZERS),
    default=CompareSettings.tokenize,
    help="sacreBLEU's tokeniser for BLEU; none for tokenised text.",
)
@click.option("--lowercase", is_flag=True, help="Ignore case.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
@options.seed
def command(
    baseline: Path,
    outputs: tuple[Path, ...],
    reference: tuple[Path, ...],
    as_json: bool,
    **settings: Any,
) -> None:
    """Score translations with BLEU and chrF, and test each against BASELINE."""
    comparison = compare_files([baseline, *outputs], reference, CompareSettings(**settings))
    click.echo(report.as_json(comparison) if as_json else report.as_table(comparison))
