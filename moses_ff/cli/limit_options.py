"""The extraction limits and cut-offs as options."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from moses_ff.grammar.limits import Cutoffs, Limits


def limit_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add an option for each limit. The command gets them together, as `limits`."""

    @wraps(command)
    def with_limits(**arguments: Any) -> None:
        limits = Limits(**{limit.name: arguments.pop(limit.name) for limit in fields(Limits)})
        command(limits=limits, **arguments)

    decorated: Callable[..., None] = with_limits
    for limit in reversed(fields(Limits)):
        bounds = limit.metadata.get("range")
        decorated = click.option(
            f"--{limit.name.replace('_', '-')}",
            type=click.IntRange(*bounds) if bounds else bool,
            is_flag=not bounds,
            default=limit.default,
            help=limit.metadata["help"],
        )(decorated)
    return decorated


def cutoff_options(command: Callable[..., None]) -> Callable[..., None]:
    """Likewise, as `cutoffs`, which is None if no option was given."""

    @click.option("--min-count", type=float, help="Drop rules with a lower joint count.")
    @click.option("--min-count-hierarchical", type=float, help="Likewise, for rules with gaps.")
    @click.option(
        "--min-score",
        multiple=True,
        metavar="INDEX:LEAST",
        help="Drop rules with a lower p(f|e), which is 0, or p(e|f), which is 2; as 2:0.0001.",
    )
    @wraps(command)
    def with_cutoffs(min_score: tuple[str, ...], **arguments: Any) -> None:
        counts = {name: arguments.pop(name) for name in ("min_count", "min_count_hierarchical")}
        given = {name: value for name, value in counts.items() if value is not None}
        for setting in filter(None, ",".join(min_score).split(",")):
            index, _, least = setting.partition(":")
            try:
                given[{"0": "min_inverse_score", "2": "min_direct_score"}[index]] = float(least)
            except (KeyError, ValueError):
                raise click.UsageError("--min-score takes 0:LEAST or 2:LEAST.") from None
        command(cutoffs=Cutoffs(**given) if given else None, **arguments)

    return with_cutoffs
