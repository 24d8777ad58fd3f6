"""Options that several commands share, and the way into a click command."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import click

from moses_ff.cli.run import run

FILE = click.Path(path_type=Path, allow_dash=True)

threads = click.option(
    "--threads", type=click.IntRange(1, 1024), help="Threads to use.  [default: all cores]"
)
seed = click.option(
    "--seed", type=click.IntRange(0, 2**31 - 1), default=1, help="Seed of the random choices."
)
system = click.argument("system", type=click.Path(path_type=Path))
config = click.option("-f", "--config", type=FILE, required=True, help="The system's moses.ini.")
encoding = click.option("--encoding", default="utf-8", help="Of the raw text, such as cp1252.")
source = click.option("--source", type=FILE, required=True, help="Tokenised source text.")
target = click.option("--target", type=FILE, required=True, help="Its translation, line by line.")
alignment = click.option(
    "--alignment", type=FILE, required=True, help="Source-target links, such as 0-0 1-2."
)


def output(meaning: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option("-o", "--output", type=FILE, required=True, help=meaning)


def run_click(command: click.Command) -> NoReturn:
    def invoke() -> None:
        try:
            command.main(
                standalone_mode=False, help_option_names=["-h", "--help"], show_default=True
            )
        except click.Abort:
            raise KeyboardInterrupt from None
        except click.ClickException as error:
            error.show()
            sys.exit(error.exit_code)

    run(invoke)
