"""List arguments of the Python API, where a lone string would be read letter by letter."""

import os
from collections.abc import Iterable

from moses_ff.errors import InputError
from moses_ff.files import StrPath


def path_list(paths: StrPath | Iterable[StrPath]) -> list[StrPath]:
    """One path stands for a list of one."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def require_list(value: object, name: str) -> None:
    """Refuse a string or a path where sentences are needed: it could be one, many or a file."""
    if isinstance(value, str | bytes | os.PathLike):
        raise InputError(f"{name} must be a list, not a single {type(value).__name__}")
