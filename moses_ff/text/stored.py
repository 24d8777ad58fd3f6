"""The JSON files in which a system keeps what it learnt of its text."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from moses_ff.errors import InputError
from moses_ff.files import read_blocks, require_files, write_lines

FORMAT_VERSION = 2
CONVENTIONS = "text-processor.json"


def store(path: Path, settings: Mapping[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"format_version": FORMAT_VERSION, **settings}, ensure_ascii=False, indent=1)
    # A lone surrogate becomes its JSON escape.
    write_lines(path, [text.encode(errors="backslashreplace").decode()])


@contextmanager
def stored(path: Path) -> Iterator[dict[str, Any]]:
    """What `store` wrote. If the block cannot use it, the file is reported as damaged."""
    require_files(path)
    try:
        settings = json.loads(b"".join(read_blocks(path)))
        if (version := settings["format_version"]) not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"{path} has format version {version}; this moses-ff reads 1 to {FORMAT_VERSION}"
            )
        yield settings
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged ({type(error).__name__}: {error})") from None
