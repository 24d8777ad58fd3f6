"""`moses-ff extract`."""

from pathlib import Path
from typing import Any

import click

from moses_ff.cli import options
from moses_ff.cli.limit_options import cutoff_options, limit_options
from moses_ff.files import is_regular_output
from moses_ff.grammar.extract import extract
from moses_ff.progress import log


@click.command("extract")
@options.source
@options.target
@options.alignment
@options.output("The table: packed if the name ends in .pack, otherwise text.")
@click.option(
    "--glue-grammar",
    type=options.FILE,
    help="Where to write the glue rules.  [default: glue-grammar beside the table, if absent]",
)
@click.option("--good-turing", is_flag=True, help="Smooth the translation probabilities.")
@options.for_input
@options.threads
@options.cluster
@cutoff_options
@limit_options
def command(output: Path, glue_grammar: Path | None, **arguments: Any) -> None:
    """Extract a hierarchical rule table from a word-aligned corpus."""
    beside = output.parent / "glue-grammar"
    if (
        glue_grammar is None
        and is_regular_output(output)
        and not beside.exists()
        and beside != output
    ):
        glue_grammar = beside
    extract(output=output, glue_grammar=glue_grammar, **arguments)
    log.info("Wrote %s", " and ".join(map(str, filter(None, [output, glue_grammar]))))
