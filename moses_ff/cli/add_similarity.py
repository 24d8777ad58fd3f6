"""`moses-ff add-similarity`."""

from pathlib import Path

import click

from moses_ff.cli import options
from moses_ff.decoding.ini import ini_path
from moses_ff.errors import InputError
from moses_ff.files import is_regular_output
from moses_ff.progress import log
from moses_ff.pruning.similarity import add_similarity


@click.command("add-similarity")
@click.argument("table", type=options.FILE)
@click.option("--vectors", type=options.FILE, required=True, help="From embed --encoder brae.")
@options.output("The new table.")
@options.threads
@options.machine
def command(table: Path, vectors: Path, output: Path, threads: int | None) -> None:
    """Append to each entry the similarities of its two sides, as two more scores."""
    scores = add_similarity(table, vectors, output, threads=threads)
    if not is_regular_output(output):
        return
    try:
        path = ini_path(output, Path.cwd())
    except InputError as error:
        log.warning("%s", error)
        return
    print(
        "# In the table's line under [feature], set:",
        f"num-features={scores} path={path}",
        sep="\n",
    )
    print("# To the end of its line under [weight], add:", "0 0", sep="\n")
    log.info("Change moses.ini so, then tune: at weight 0 the similarities do nothing")
