"""`moses-ff prune`."""

from pathlib import Path
from typing import Any

import click

from moses_ff.cli import options
from moses_ff.cli.limit_options import limit_options
from moses_ff.files import is_regular_output
from moses_ff.pruning.options import MEASURES, METHODS, NEGATIVES, PruneOptions

_FILES = {
    "source": "The tokenised source text behind the table.",
    "target": "Its translation, line by line.",
    "alignment": "Their links, for work with parses.",
    "source-parses": "CoNLL-U parses of the source text.",
    "target-parses": "Likewise.",
    "source-trees": "Bracketed trees of the source text.",
    "target-trees": "Likewise.",
    "vectors": "A model from embed --encoder brae, for similarities.",
    "reordering": "A lexicalised reordering table, to prune in step.",
    "reordering-output": "Where to write it.  [default: OUTPUT's name after reordering-]",
    "ini": "A tuned moses.ini that uses the table, for the classifier.",
    "dev": "Tokenised source text for that system to translate.",
    "moses": "The program, for a phrase-based system.  [default: $MOSES_ROOT/bin/moses]",
    "classifier": "A saved classifier to use; it is trained and saved if absent.",
}


def _files(command: options.Command) -> options.Command:
    for name, meaning in reversed(_FILES.items()):
        command = click.option(f"--{name}", type=options.FILE, help=meaning)(command)
    return command


@click.command("prune")
@click.argument("table", type=options.FILE, metavar="TABLE|SYSTEM")
@options.output("The smaller table, or the folder of the smaller system.")
@click.option(
    "--method", type=click.Choice(METHODS), default=METHODS[0], help="What rates entries."
)
@click.option("--keep", type=float, help="The share of entries to keep, such as 0.05.")
@click.option("--threshold", type=float, help="Instead, the cut-off in the method's own terms.")
@click.option("--by", type=click.Choice(MEASURES), default=MEASURES[0], help="For threshold.")
@click.option("--score", type=int, help="Which score is p(e|f), from 0.  [default: 2]")
@click.option(
    "--protect-words/--no-protect-words",
    default=True,
    help="Keep each source word's likeliest translation.",
)
@_files
@click.option("--features", default="", help="The classifier's groups, between commas.")
@click.option(
    "--negatives",
    type=click.Choice(NEGATIVES),
    default=NEGATIVES[0],
    help="Where its negative examples come from.",
)
@click.option("--ratio", default=float(PruneOptions.ratio), help="Negatives for each positive.")
@options.seed
@options.threads
@options.cluster
@limit_options
def command(table: Path, output: Path, features: str, **arguments: Any) -> None:
    """Drop the entries of a rule or phrase table that translation can do without.

    Given a system's folder, this needs no other input, and writes a retuned system.
    """
    from moses_ff.pipeline.prune import prune

    if arguments["reordering"] and not arguments["reordering_output"]:
        beside = output.with_name(f"reordering-{output.name}")
        if beside.exists() or not is_regular_output(output):
            raise click.UsageError("Name the pruned reordering table with --reordering-output.")
        arguments["reordering_output"] = beside
    prune(table, output, features=features.replace(",", " ").split(), **arguments)
