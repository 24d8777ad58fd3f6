"""`moses-ff`: finds the subcommand, importing only that one."""

from importlib import import_module

import click

from moses_ff.cli.options import run_click

_COMMANDS = (
    "train",
    "translate",
    "explain",
    "add-rescorer",
    "export",
    "check",
    "align",
    "lm",
    "extract",
    "embed",
    "pack",
    "filter",
    "prune",
    "add-similarity",
    "neighbours",
    "parse",
    "first-pass",
    "tune",
    "train-rescorer",
    "rescore",
    "compare",
    "experiment",
    "install-feature",
)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"moses_ff.cli.{cmd_name.replace('-', '_')}").command
        return command


@click.group(cls=_LazyGroup)
@click.version_option(package_name="moses-ff")
def command() -> None:
    """Train, tune and run hierarchical translation systems with semantic nonterminals."""


def main() -> None:
    run_click(command)
