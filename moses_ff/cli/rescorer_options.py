"""The options of the commands that train a rescorer."""

import click

from moses_ff.cli import options
from moses_ff.models.rescorer.settings import RescorerSettings


def rescorer_options(command: options.Command) -> options.Command:
    for option in (
        options.seed,
        click.option(
            "--width",
            type=int,
            default=RescorerSettings.width,
            help="Of its layers. A wider one is slower to train and to use.",
        ),
        click.option(
            "--passes",
            type=int,
            default=RescorerSettings.passes,
            help="The most times to read the corpus.",
        ),
        click.option(
            "--minutes", type=float, help="The longest to train.  [default: by the corpus's size]"
        ),
    ):
        command = option(command)
    return command
