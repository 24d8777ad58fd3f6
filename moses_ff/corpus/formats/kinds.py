"""What a file is, by its first bytes and then by its name."""

import codecs
import re
from enum import Enum
from pathlib import Path

from moses_ff.corpus.formats.archive import open_zip
from moses_ff.corpus.languages import uncompressed_name
from moses_ff.errors import InputError
from moses_ff.files import StrPath, open_input


class Kind(Enum):
    """The values are for messages."""

    TEXT = "plain text"
    SGML = "WMT's SGML"
    TABLE = "a table"
    WORKBOOK = "an Excel workbook"
    JSON_LINES = "JSON Lines"
    TMX = "a TMX translation memory"
    XLIFF = "an XLIFF file"
    WMT_XML = "WMT's XML"
    PO = "a PO catalogue"
    MO = "an MO catalogue"
    ZIP = "a zip file"


_AS_TEXT = "save its sentences as plain text, one a line, with a file for each language"
_AS_TABLE = "save it as xlsx or CSV"
_AS_ROWS = "convert it to JSON Lines or CSV, with a pair in each row"
_AS_MEMORY = "export it as TMX, XLIFF or PO"
_UNPACK = "unpack it, and name the files to read"

# Each other kind is what to call the file, and the way out.
_Foreign = tuple[str, str]
_HTML = ("an HTML page", _AS_TEXT)
_XML = ("XML, but not TMX, XLIFF or WMT's", f"{_AS_MEMORY}, or {_AS_TEXT}")
_JSON = ("a JSON document", _AS_ROWS)
_SUBTITLES = ("a subtitle file", _AS_TEXT)
_WORD = ("a Word document", _AS_TEXT)
_OLD_EXCEL = ("an Excel workbook of another format than xlsx", _AS_TABLE)
_TERMS = ("a TBX glossary", _AS_TABLE)

_BY_SIGNATURE: dict[bytes, Kind | _Foreign] = {
    rb"\xde\x12\x04\x95|\x95\x04\x12\xde": Kind.MO,
    rb"%PDF-\d": ("a PDF document", _AS_TEXT),
    rb"\{\\rtf": ("an RTF document", _AS_TEXT),
    rb"PAR1[\x00-\x15]": ("a Parquet file", _AS_ROWS),
    rb"ARROW1\x00|\xff\xff\xff\xff": ("an Arrow file", _AS_ROWS),
    rb"SQLite format 3\x00": ("an SQLite database, such as a Trados memory", _AS_MEMORY),
    rb"\xd0\xcf\x11\xe0": (
        "an old or encrypted Office file (xls, doc)",
        "save it as xlsx, CSV or plain text, without a password",
    ),
    rb"(?s:.{257})ustar[ \x00]": ("a tar archive", _UNPACK),
    rb"7z\xbc\xaf|Rar!\x1a": ("a 7z or RAR archive", _UNPACK),
    rb"\x89PNG|\xff\xd8\xff": ("an image", _AS_TEXT),
}
_BY_MEMBER: dict[str, Kind | _Foreign] = {
    "xl/workbook.xml": Kind.WORKBOOK,
    "xl/workbook.bin": _OLD_EXCEL,
    "word/document.xml": _WORD,
    "ppt/presentation.xml": ("a PowerPoint presentation", _AS_TEXT),
    "META-INF/container.xml": ("an EPUB book", _AS_TEXT),
    "content.xml": ("an OpenDocument file", "save it as xlsx, CSV or plain text"),
}
_BY_ROOT: dict[str, Kind | _Foreign] = {
    "tmx": Kind.TMX,
    "xliff": Kind.XLIFF,
    "dataset": Kind.WMT_XML,
    **dict.fromkeys(("mteval", "srcset", "refset", "tstset"), Kind.SGML),
    **dict.fromkeys(("martif", "tbx"), _TERMS),
    "workbook": _OLD_EXCEL,
    "ts": ("a Qt Linguist file", "convert it to PO or XLIFF with lconvert"),
}
_BY_OPENING: dict[str, Kind | _Foreign] = {
    r"(?i)(<doc\b[^<>]*>\s*(<\w+>\s*)*)?<seg\s+id=": Kind.SGML,
    r"(?i)<!doctype html|<html\b(?![^\n]*</html>[^\n]*\n.)": _HTML,
    r"(?i)<(url>http|doc\s+\w*id=|chapter id=)": (
        "text with lines of markup",
        "remove those lines from both languages",
    ),
    r'(#[^\n]*\n\s*)*msg(id|ctxt)\s+"': Kind.PO,
    r'\{[ \t]*"[^\n]*\}[ \t\r]*(\n|$)': Kind.JSON_LINES,
    r'\{\s*"[^"\n]*"\s*:|\[\s*[\[{]\s*"|\[\r?\n\s*"': _JSON,
    r"WEBVTT|\d+\r?\n[\d:,.]+ --> ": _SUBTITLES,
}
_BY_SUFFIX: dict[str, Kind | _Foreign] = {
    **dict.fromkeys((".tsv", ".csv"), Kind.TABLE),
    **dict.fromkeys((".jsonl", ".ndjson"), Kind.JSON_LINES),
    **dict.fromkeys((".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"), Kind.XLIFF),
    **dict.fromkeys((".sgm", ".sgml"), Kind.SGML),
    **dict.fromkeys((".po", ".pot"), Kind.PO),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _HTML),
    **dict.fromkeys((".yaml", ".yml"), ("a YAML file", _AS_ROWS)),
    **dict.fromkeys((".properties", ".strings"), ("a file of keys and values", _AS_MEMORY)),
    ".xlsx": Kind.WORKBOOK,
    ".tmx": Kind.TMX,
    ".mo": Kind.MO,
    ".zip": Kind.ZIP,
    ".xml": _XML,
    ".json": _JSON,
}
_PROLOGUE = re.compile(r"(?s:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>\s*)")
_OPENING_TAG = re.compile(r"<(?:\w+:)?(\w+)(\s[^<>]*)?>\s*(<?)")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_MARK_BYTES = "\xef\xbb\xbf\xff\xfe"
_HEAD_BYTES = 1 << 16


def kind_named(path: StrPath) -> Kind:
    """By the name alone."""
    kind = _BY_SUFFIX.get(_suffix(path), Kind.TEXT)
    return kind if isinstance(kind, Kind) else Kind.WMT_XML


def kind_of(path: StrPath, encoding: str = "utf-8") -> Kind:
    """Refuses a file that holds no corpus in a form that we read."""
    with open_input(path) as stream:
        head = stream.read(_HEAD_BYTES)
    kind = _binary_kind(path, head) or _text_kind(head) or _BY_SUFFIX.get(_suffix(path), Kind.TEXT)
    if not isinstance(kind, Kind):
        raise InputError(f"{path} is {kind[0]}, which cannot be read as a corpus; {kind[1]}")
    declares_encoding = kind in (Kind.TMX, Kind.XLIFF, Kind.WMT_XML, Kind.PO)
    if head.startswith(_WIDE_MARKS) and encoding == "utf-8" and not declares_encoding:
        raise InputError(
            f"{path} is UTF-16 text; save it as UTF-8, or train with --encoding utf-16"
        )
    return kind


def _suffix(path: StrPath) -> str:
    return Path(uncompressed_name(path)).suffix.lower()


def _binary_kind(path: StrPath, head: bytes) -> Kind | _Foreign | None:
    if head.startswith((b"PK\3\4", b"PK\5\6")):
        with open_zip(path) as archive:
            members = set(archive.namelist())
        return next((kind for name, kind in _BY_MEMBER.items() if name in members), Kind.ZIP)
    return next((kind for mark, kind in _BY_SIGNATURE.items() if re.match(mark, head)), None)


def _text_kind(head: bytes) -> Kind | _Foreign | None:
    # All that tells is ASCII, which this finds in UTF-16 too.
    text = head.replace(b"\0", b"").decode("latin-1").lstrip(_MARK_BYTES).lstrip()
    start = 0
    while prologue := _PROLOGUE.match(text, start):
        start = prologue.end()
    root = _OPENING_TAG.match(text, start)
    is_declared = text.startswith(("<?xml", "<!DOCTYPE"))
    if root and (is_declared or root[2] or root[3]) and root[1].lower() in _BY_ROOT:
        return _BY_ROOT[root[1].lower()]
    for opening, kind in _BY_OPENING.items():
        if re.match(opening, text) or (is_declared and re.match(opening, text[start:])):
            return kind
    # A corpus may start with a tagged sentence, but not with a line that only opens an element.
    is_nested = root and root[3] and "\n" in root[0] and root[0].index(">") < root[0].rindex("\n")
    return _XML if is_declared or is_nested else None
