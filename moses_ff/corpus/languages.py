"""Language codes, as people write them in options and in file names."""

import re
from pathlib import Path

from moses_ff.files import StrPath

_COMPRESSION = re.compile(r"\.(gz|bz2|xz|zst)$")
_ONE_LANGUAGE = re.compile(r"(?:^|\.)([a-z]{2})(?:[-_][A-Z][A-Za-z]{1,3})?(?:\.txt)?$")
_TWO_LANGUAGES = re.compile(r"(?:^|\.)([a-z]{2})-([a-z]{2})\.(?:tsv|txt)$")


def standard_code(code: str) -> str:
    """`pt_BR` as `pt-br`."""
    return code.strip().lower().replace("_", "-")


def base_language(code: str | None) -> str | None:
    """`pt-BR` as `pt`."""
    return standard_code(code or "").partition("-")[0] or None


def uncompressed_name(path: StrPath) -> str:
    return _COMPRESSION.sub("", Path(path).name)


def language_in_name(path: StrPath) -> str | None:
    """The language of a file named like `train.de.gz` or `de.txt`."""
    match = _ONE_LANGUAGE.search(uncompressed_name(path))
    return match[1] if match else None


def languages_in_name(path: StrPath) -> tuple[str | None, str | None]:
    """The languages of a file named like `news.de-en.tsv`."""
    match = _TWO_LANGUAGES.search(uncompressed_name(path))
    return (match[1], match[2]) if match else (None, None)
