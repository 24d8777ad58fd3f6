"""`moses-ff first-pass`."""

from pathlib import Path

import click

from moses_ff.cli import options
from moses_ff.decoding.first_pass import write_first_pass


@click.command("first-pass")
@click.argument("inputs", type=options.FILE, nargs=-1, required=True)
@options.config
@options.output("The file for the feature's phrases= key.")
@options.threads
def command(inputs: tuple[Path, ...], config: Path, output: Path, threads: int | None) -> None:
    """Collect the target phrases that SemanticTwoPass needs inside Moses."""
    write_first_pass(config, inputs, output, threads=threads)
