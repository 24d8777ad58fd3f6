"""Language codes, as people write them in options, in headers and in file names."""

import re
from functools import lru_cache
from pathlib import Path

from moses_ff.files import StrPath

_COMPRESSION = re.compile(r"\.(gz|bz2|xz|zst)$")
_ONE_LANGUAGE = re.compile(r"(?:^|\.)([a-z]{2})(?:[-_][A-Z][A-Za-z]{1,3})?(?i:\.txt|\.sgml?)?$")
_TWO_LANGUAGES = re.compile(r"(?:^|\.)([a-z]{2})-([a-z]{2})\.(?i:tsv|txt|tab|csv|xlsx|jsonl?)$")
_CODE = re.compile(r"([a-z]{2,3})((?:-[a-z]{4})?(?:-(?:[a-z]{2}|[0-9]{3}))?)")
_LONGEST_NAME = 30


def standard_code(code: str) -> str:
    """`pt_BR` as `pt-br`."""
    return code.strip().lower().replace("_", "-")


def base_language(code: str | None) -> str | None:
    """`pt-BR` as `pt`."""
    return standard_code(code or "").partition("-")[0] or None


@lru_cache(maxsize=1000)
def language_called(name: str) -> str | None:
    """The standard code of `de`, `deu_Latn`, `German` or `Deutsch`, if `name` is such.

    Most strings of three letters are some language's code, so only those count that stand for a
    code of two.
    """
    import langcodes

    if code := _CODE.fullmatch(standard_code(name)):
        language, rest = code.groups()
        if len(language) == 3:
            language = langcodes.Language.get(language).language or ""
            language = langcodes.standardize_tag(language or "und", macro=True)
        return language + rest if len(language) == 2 and langcodes.tag_is_valid(language) else None
    if len(name) > _LONGEST_NAME or not name.replace(" ", "").isalpha():
        return None
    try:
        tag = langcodes.find(name)
    except LookupError:
        return None
    is_common = len(tag.language or "") == 2 or tag.language_name().lower() == name.lower()
    found = standard_code(str(tag))
    # `find` also takes any sentence that starts with a language's name.
    is_whole = found != language_called(name.rpartition(" ")[0])
    return found if is_common and is_whole else None


def code_of(language: str | None) -> str | None:
    """The standard code of what is known to be a language, however it is written."""
    if not language or len(base_language(language) or "") == 2:
        return standard_code(language or "") or None
    return language_called(language) or standard_code(language)


def script_of(code: str) -> str | None:
    """`Hant` for `zh-tw`."""
    import langcodes

    return langcodes.Language.get(code).maximize().script if langcodes.tag_is_valid(code) else None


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
