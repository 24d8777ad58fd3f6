"""`moses-ff parse`."""

from pathlib import Path

import click

from moses_ff.cli import options
from moses_ff.corpus.parse import parse


@click.command("parse")
@click.argument("texts", type=options.FILE, nargs=-1, required=True)
@click.option("--model", required=True, help="A spaCy pipeline, such as de_core_news_sm.")
@options.output("The CoNLL-U file to write.")
def command(texts: tuple[Path, ...], output: Path, model: str) -> None:
    """Make dependency parses of tokenised text with spaCy."""
    parse(texts, output, model=model)
