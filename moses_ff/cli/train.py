"""`moses-ff train`."""

from typing import Any

import click

from moses_ff.cli import options
from moses_ff.cli.limit_options import cutoff_options, limit_options
from moses_ff.corpus.align import MAX_ALIGNED_LENGTH
from moses_ff.corpus.symmetrization import HEURISTICS
from moses_ff.lm import MAX_ORDER, MIN_ORDER
from moses_ff.models.rescorer.settings import RescorerSettings
from moses_ff.pipeline.recipe import TRAIN_METHODS, Recipe
from moses_ff.pipeline.train import train
from moses_ff.tuning.settings import OPTIMIZERS


@click.command("train")
@click.option(
    "--source",
    type=options.FILE,
    required=True,
    multiple=True,
    help="A sentence a line; or, without --target, a file with both sides: TSV, CSV, xlsx, JSON"
    " Lines, TMX, XLIFF, PO, MO, WMT's XML or a zip. Repeat it to add corpora.",
)
@click.option(
    "--target", type=options.FILE, multiple=True, help="Its translation, line by line. Likewise."
)
@click.option(
    "--dev-source",
    type=options.FILE,
    multiple=True,
    help="Text to tune on, given like --source.  [default: held out]",
)
@click.option("--dev-target", type=options.FILE, multiple=True, help="Its translation.")
@click.option(
    "--columns",
    metavar="SOURCE,TARGET",
    help="A table's two columns, by name or number from 1.  [default: from its header]",
)
@click.option(
    "--check-parallel/--no-check-parallel",
    default=True,
    help="Stop at a corpus whose sides do not translate each other.",
)
@options.output("The system's folder. Naming it again resumes or updates it.")
@click.option("--source-language", help="A code such as de.  [default: from the files]")
@click.option("--target-language", help="Likewise.")
@options.encoding
@click.option("--tokenized", is_flag=True, help="The text is tokenised and escaped already.")
@click.option("--alignment", type=options.FILE, help="Links of tokenised text, to skip aligning.")
@click.option(
    "--lm",
    type=options.FILE,
    multiple=True,
    help="An ARPA or KenLM model to use instead of estimating one. May be repeated.",
)
@click.option(
    "--monolingual",
    type=options.FILE,
    multiple=True,
    help="More target text, for a further language model. May be repeated.",
)
@click.option(
    "--respell/--no-respell",
    default=True,
    help="Translate an unknown word as its pieces or its nearest form, where that beats a copy.",
)
@click.option("--semantic/--no-semantic", default=True, help="Use semantic nonterminals.")
@click.option(
    "--method", type=click.Choice(TRAIN_METHODS), default=Recipe.method, help="Of their vectors."
)
@click.option(
    "--rescorer/--no-rescorer",
    default=None,
    help="Also train a small Transformer that chooses among the translations. It needs PyTorch."
    "  [default: only if the system has one already]",
)
@click.option(
    "--rescorer-minutes", type=float, help="The longest to train it.  [default: by corpus size]"
)
@click.option(
    "--subwords", type=click.IntRange(0), default=0, help="Split words with this many BPE merges."
)
@click.option(
    "--max-length",
    type=click.IntRange(1, MAX_ALIGNED_LENGTH),
    default=Recipe.max_length,
    help="Leave out pairs with a longer side.",
)
@click.option(
    "--heuristic",
    type=click.Choice(list(HEURISTICS)),
    metavar="NAME",
    default=Recipe.heuristic,
    help="How to symmetrise the alignment; see moses-ff align --help.",
)
@click.option(
    "--lm-order",
    type=click.IntRange(MIN_ORDER, MAX_ORDER),
    default=Recipe.lm_order,
    help="Words in the longest n-grams.",
)
@click.option(
    "--optimizer", type=click.Choice(OPTIMIZERS), default=Recipe.optimizer, help="How to tune."
)
@click.option("--runs", type=click.IntRange(1), default=Recipe.runs, help="Tuning runs.")
@options.seed
@options.threads
@options.cluster
@cutoff_options
@limit_options
def command(rescorer_minutes: float | None, **arguments: Any) -> None:
    """Train and tune a translation system on parallel text."""
    if rescorer_minutes is not None and arguments["rescorer"] is not False:
        arguments["rescorer"] = RescorerSettings(rescorer_minutes, seed=arguments["seed"])
    train(**arguments)
