"""A zip that holds one corpus."""

import lzma
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

from moses_ff.corpus.formats.copies import require_plausible_size, uncompressed
from moses_ff.corpus.formats.direction import choose_languages
from moses_ff.corpus.formats.pairs import Languages
from moses_ff.corpus.languages import base_language, language_called, language_in_name
from moses_ff.errors import InputError
from moses_ff.files import StrPath

_NOT_CORPUS = re.compile(
    r"(^|/)(\.|__MACOSX/|(_about|readme|licen[cs]e|copying|citation|info)(\.[^/]*)?$)|/$", re.I
)
_NAMES_SHOWN = 8
# RuntimeError is for a password, or a method that Python lacks.
_ZIP_ERRORS = (BadZipFile, RuntimeError, EOFError, UnicodeError, zlib.error, lzma.LZMAError)


@contextmanager
def open_zip(path: StrPath) -> Iterator[ZipFile]:
    try:
        with uncompressed(path) as plain, ZipFile(plain) as archive:
            # Reading a member stops at the size that it declares.
            require_plausible_size(plain, sum(each.file_size for each in archive.infolist()))
            yield archive
    except _ZIP_ERRORS as error:
        raise InputError(f"{path} is a damaged or encrypted zip file ({error})") from None


def unpack_corpus(path: StrPath, wanted: Languages, folder: Path) -> list[Path]:
    """Write into `folder` the archive's one file, or its source and its target."""
    with open_zip(path) as archive:
        names = [name for name in archive.namelist() if not _NOT_CORPUS.search(name)]
        files = []
        for name in names if len(names) == 1 else _two_sides(path, names, wanted):
            files.append(folder / PurePosixPath(name).name)
            with archive.open(name) as packed, files[-1].open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        return files


def _two_sides(path: StrPath, names: list[str], wanted: Languages) -> list[str]:
    sides = [(language_called(language_in_name(name) or ""), name) for name in names]
    by_language = {language: name for language, name in sides if language}
    if not 2 <= len(by_language) == sum(bool(language) for language, _ in sides):
        listed = ", ".join(names[:_NAMES_SHOWN]) + ", …" * (len(names) > _NAMES_SHOWN)
        raise InputError(
            f"{path} is a zip file that does not hold just one corpus ({listed or 'no files'});"
            " unpack it, and name the files to read"
        )
    codes = list(by_language)
    # OPUS names its archives in alphabetical order, which says nothing of a direction.
    chosen = choose_languages(path, codes, wanted, codes[0] if len(codes) == 2 else None)
    return [by_language[base_language(code) or code] for code in chosen]
