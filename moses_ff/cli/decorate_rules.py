"""`decorate-rules`."""

from pathlib import Path
from typing import Any

import click

from moses_ff.cli import options
from moses_ff.cli.limit_options import limit_options
from moses_ff.decoding.decorated_ini import Decorated, decorated_ini, lines_to_add
from moses_ff.decoding.ini import Ini
from moses_ff.decoration import decorate
from moses_ff.errors import InputError
from moses_ff.files import is_regular_output, require_output
from moses_ff.models.registry import DEFAULT_METHOD, METHODS
from moses_ff.progress import log

_NEEDED = ("source", "target", "alignment", "vectors")


@click.command("decorate-rules")
@click.argument("table", type=options.FILE)
@click.option("--source", type=options.FILE, help="The tokenised source text behind the table.")
@click.option("--target", type=options.FILE, help="Its translation, line by line.")
@click.option("--alignment", type=options.FILE, help="Their source-target links.")
@click.option("--vectors", type=options.FILE, help="The vector model; it is trained if absent.")
@options.output("The new table: packed if the name ends in .pack, otherwise text.")
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    help="How rules get their vectors."
    f"  [default: {DEFAULT_METHOD}, or what the vector model was made for]",
)
@click.option("--parses", type=options.FILE, help="CoNLL-U parses of the source, for syntax.")
@click.option("--shuffle", is_flag=True, help="Give each rule another's vectors, as a control.")
@click.option("--ini", type=options.FILE, help="The moses.ini that uses TABLE.")
@click.option("--new-ini", type=options.FILE, help="Where to write it with the feature added.")
@click.option("--strip", is_flag=True, help="Take the vectors out instead.")
@click.option(
    "--least-found",
    type=click.FloatRange(0, 1),
    default=decorate.DEFAULT_LEAST_FOUND,
    help="Stop if the corpus has a smaller share of the rules.",
)
@options.for_input
@options.seed
@options.threads
@options.cluster
@limit_options
def command(
    table: Path, output: Path, ini: Path | None, new_ini: Path | None, strip: bool, **arguments: Any
) -> None:
    """Add semantic vectors to a Moses rule table or phrase table.

    Extraction limits that differ from Moses' defaults are inferred where the table shows them.
    """
    if strip:
        if ini or new_ini or arguments["for_input"]:
            raise click.UsageError("--strip changes no moses.ini, and drops no rule.")
        decorate.strip(table, output, threads=arguments["threads"])
        return
    if missing := [f"--{name}" for name in _NEEDED if arguments[name] is None]:
        raise click.UsageError(f"Missing {', '.join(missing)}.")
    if (ini is None) != (new_ini is None):
        raise click.UsageError("--ini and --new-ini go together.")

    method = decorate.chosen_method(arguments["method"], arguments["vectors"])
    decorated = Decorated(output, arguments["vectors"], method, arguments["parses"])
    if ini and new_ini:
        require_output(output, [ini])
        files = [*filter(None, map(arguments.get, (*_NEEDED, "parses"))), *arguments["for_input"]]
        require_output(new_ini, [ini, table, output, *files])
        changed = decorated_ini(Ini.read(ini), table, decorated, new_ini.parent)
        decorate.decorate(table, output=output, **arguments)
        changed.write(new_ini)
        log.info("Wrote %s. A new feature starts at weight 0: tune to make it count", new_ini)
        return
    decorate.decorate(table, output=output, **arguments)
    if is_regular_output(output):
        try:
            print(*lines_to_add(decorated), sep="\n")
            log.info("Add those lines to moses.ini, then tune: at weight 0 a feature does nothing")
        except InputError as error:
            log.warning("%s", error)


def main() -> None:
    options.run_click(command)
