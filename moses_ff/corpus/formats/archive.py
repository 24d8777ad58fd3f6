"""A zip that holds one corpus."""

import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from moses_ff.corpus.formats.copies import require_plausible_size, uncompressed
from moses_ff.corpus.formats.header import Header
from moses_ff.corpus.formats.pairs import Languages
from moses_ff.corpus.languages import language_in_name
from moses_ff.errors import InputError
from moses_ff.files import StrPath
from moses_ff.progress import log

_NOT_CORPUS = re.compile(
    r"(^|/)(\.|__MACOSX/|(_about|readme|licen[cs]e|copying|citation|info)(\.[^/]*)?$)|/$", re.I
)
_BETWEEN_PARTS = re.compile(r"[-_./]")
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


def unpack_corpus(path: StrPath, wanted: Languages, folder: Path) -> tuple[list[Path], Languages]:
    """Write into `folder` the archive's one file, or its source and its target."""
    with open_zip(path) as archive:
        names = [name for name in archive.namelist() if not _NOT_CORPUS.search(name)]
        chosen, languages = (names, wanted) if len(names) == 1 else _two_sides(path, names, wanted)
        return [Path(archive.extract(name, folder)) for name in chosen], languages


def _two_sides(path: StrPath, names: list[str], wanted: Languages) -> tuple[list[str], Languages]:
    """What sets the names apart, such as `de` or `src`, is read as a table's header would be."""
    parts = [_BETWEEN_PARTS.split(name) for name in names]
    shared = set(parts[0]).intersection(*parts) if parts else set()
    labels = [
        language_in_name(name) or " ".join(part for part in own if part not in shared)
        for name, own in zip(names, parts, strict=True)
    ]
    header = Header(labels, wanted)
    # OPUS names its archives in alphabetical order, which says nothing of a direction.
    sides = header.columns(str(path), wanted, (None, None))
    if not sides:
        listed = ", ".join(names[:_NAMES_SHOWN]) + ", …" * (len(names) > _NAMES_SHOWN)
        raise InputError(
            f"{path} is a zip file that does not hold just one corpus ({listed or 'no files'});"
            " unpack it, and name the files to read"
        )
    source, target = sides
    if len(names) > 2:
        log.info(
            "Of the %d files in %s, reading %s and %s", len(names), path, *(names[s] for s in sides)
        )
    return [names[source], names[target]], (header.language_of(source), header.language_of(target))
