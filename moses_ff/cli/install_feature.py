"""`moses-ff install-feature`."""

from pathlib import Path

import click

from moses_ff.moses_checkout import install_feature, remove_feature


@click.command("install-feature")
@click.argument("checkout", metavar="MOSES_CHECKOUT", type=click.Path(path_type=Path))
@click.option("--remove", is_flag=True, help="Take it out again.")
def command(checkout: Path, remove: bool) -> None:
    """Add SemanticNonterminal and PhraseDictionaryPacked to the source of your Moses."""
    if not (remove_feature if remove else install_feature)(checkout):
        print(f"{checkout} {'does not have the feature' if remove else 'is up to date'}.")
        return
    print(f"{'Removed from' if remove else 'Installed in'} {checkout}.")
    print("Now rebuild Moses as you usually do, for example with ./bjam -j4.")
