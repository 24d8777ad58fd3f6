"""The extraction limits as options."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from moses_ff.grammar.limits import Limits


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
