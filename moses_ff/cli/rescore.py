"""`moses-ff rescore`."""

from pathlib import Path
from typing import Any

import click

from moses_ff.cli import options
from moses_ff.errors import InputError
from moses_ff.files import PIPE
from moses_ff.models.rescorer.scoring import Framing
from moses_ff.tuning.rescore import rescore


@click.command("rescore")
@click.argument("model", type=click.Path(path_type=Path))
@options.source
@click.option("--nbest", type=options.FILE, required=True, help="Moses' n-best list for it.")
@click.option("--dev-source", type=options.FILE, help="Tokenised text to tune the weights on.")
@click.option("--dev-nbest", type=options.FILE, help="Its n-best list.")
@click.option(
    "--dev-reference",
    "dev_references",
    type=options.FILE,
    multiple=True,
    help="Its tokenised translation. May be repeated.",
)
@click.option("--weights", help="Instead, the weights that an earlier run printed.")
@click.option("-o", "--output", type=options.FILE, default=PIPE, help="The best translations.")
@click.option("--new-nbest", type=options.FILE, help="Also write the list, with its new scores.")
@click.option("--detokenize", is_flag=True, help="The CTranslate2 model reads untokenised text.")
@click.option("--source-prefix", default="", help="Its tokens before each source, as a language's.")
@click.option("--source-suffix", default="", help="Its tokens after each source, such as </s>.")
@click.option("--target-prefix", default="", help="Its tokens before each translation.")
@options.threads
def command(weights: str | None, **arguments: Any) -> None:
    """Choose again among the translations of a Moses n-best list.

    MODEL is a rescorer, or the folder of a CTranslate2 model of the same languages.
    """
    try:
        numbers = None if weights is None else [*map(float, weights.replace(",", " ").split())]
    except ValueError:
        raise InputError(f"--weights takes numbers between commas, not {weights!r}") from None
    framing = Framing(**{key: arguments.pop(key) for key in vars(Framing())})
    rescore(**arguments, weights=numbers, framing=framing)
