"""`moses-ff experiment`."""

from pathlib import Path

import click

from moses_ff.cli import options
from moses_ff.files import PIPE, write_lines
from moses_ff.progress import log


@click.command("experiment")
@click.argument("config", type=options.FILE)
@options.output("The folder for the results and the finished steps.")
@options.threads
@options.cluster
def command(config: Path, output: Path, threads: int | None) -> None:
    """Tune and compare the systems that the TOML file CONFIG names. Run it again to resume."""
    from moses_ff.pipeline.experiment.run import experiment

    write_lines(PIPE, [experiment(config, output, threads=threads).as_markdown()])
    log.info("The tables and the plot are in %s", output)
