"""Options that several commands share, and the way into a click command."""

import sys
from collections import Counter
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, NoReturn

import click

from moses_ff.cli.run import run
from moses_ff.grammar.inputs import DEFAULT_MAX_SPAN, WIDEST_SPAN
from moses_ff.machine.settings import resources

Command = Callable[..., None]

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


def output(meaning: str) -> Callable[[Command], Command]:
    return click.option("-o", "--output", type=FILE, required=True, help=meaning)


def for_input(command: Command) -> Command:
    command = click.option(
        "--max-chart-span",
        type=click.IntRange(1, WIDEST_SPAN),
        default=DEFAULT_MAX_SPAN,
        help="The table's, in moses.ini; for --for-input.",
    )(command)
    meaning = "Keep only the rules that can apply to this tokenised text. May be repeated."
    return click.option("--for-input", type=FILE, multiple=True, help=meaning)(command)


def machine(command: Command) -> Command:
    """Adds --memory and --temp-dir, and runs the command within them and any --scheduler."""

    @click.option("--memory", help="To stay within, such as 4G.  [default: 3/4 of the machine's]")
    @click.option(
        "--temp-dir",
        type=click.Path(path_type=Path),
        help="For scratch files.  [default: beside the output]",
    )
    @wraps(command)
    def within(
        memory: str | None, temp_dir: Path | None, scheduler: str | None = None, **arguments: Any
    ) -> None:
        with resources(memory=memory, temp_dir=temp_dir, scheduler=scheduler):
            command(**arguments)

    return within


def cluster(command: Command) -> Command:
    """`machine`, with --scheduler."""
    meaning = "Run on the Dask cluster at this address. All files must be in shared folders."
    return click.option("--scheduler", metavar="ADDRESS", help=meaning)(machine(command))


def _refuse_repeats(command: click.Command, arguments: list[str]) -> None:
    """Click would keep an option's last value, and drop the others without a word."""
    context = click.Context(command, resilient_parsing=True)
    _, rest, given = command.make_parser(context).parse_args(list(arguments))
    for option, count in Counter(given).items():
        if (
            count > 1
            and isinstance(option, click.Option)
            and not (option.multiple or option.is_flag)
        ):
            raise click.UsageError(f"{option.opts[-1]} takes one value, but was given {count}.")
    if (
        isinstance(command, click.Group)
        and rest
        and (inner := command.get_command(context, rest[0]))
    ):
        _refuse_repeats(inner, rest[1:])


def run_click(command: click.Command) -> NoReturn:
    def invoke() -> None:
        try:
            _refuse_repeats(command, sys.argv[1:])
            command.main(
                standalone_mode=False, help_option_names=["-h", "--help"], show_default=True
            )
        except click.Abort:
            raise KeyboardInterrupt from None
        except click.ClickException as error:
            error.show()
            sys.exit(error.exit_code)

    run(invoke)
