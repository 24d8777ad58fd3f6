"""The text of a TMX or XLIFF segment, with each inline code as the native code that it stands for.

Where the file lacks that code, a simple tag stands in: `<x id="1"/>`, or `<g id="1">…</g>`.
"""

import re
from collections import Counter
from html import escape

from moses_ff.corpus.formats.xml_file import XML, Element, inherited, tag_of

_PAIRED = ("g", "pc")
_STAND_INS = {
    **dict.fromkeys(("x", "ph", "it", "ut"), '<x id="{}"/>'),
    **dict.fromkeys(("bx", "sc"), '<bx id="{}"/>'),
    **dict.fromkeys(("ex", "ec"), '<ex id="{}"/>'),
    "bpt": '<g id="{}">',
    "ept": "</g>",
}
_IDENTIFIERS = ("x", "id", "startRef", "i")  # TMX's x is the same in every language; its i is not
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
_CHARACTER = re.compile(r"(?!0*[dD][89a-fA-F]..$|0+$)0*(10|[0-9a-fA-F])?[0-9a-fA-F]{1,4}")


class UnitText:
    """Reads the segments of one unit, whose target may leave the native codes to its source."""

    def __init__(self, unit: Element) -> None:
        self._data = {
            each.get("id"): _content(each) for each in unit.iterfind("{*}originalData/{*}data")
        }
        self._native: dict[tuple[str, str], str] = {}
        self._seen: Counter[str] = Counter()

    def of(self, segment: Element) -> str:
        self._seen.clear()
        text = self._inside(segment)
        if "\n" not in text or inherited(segment, f"{XML}space") == "preserve":
            return text
        # Unless the file says otherwise, a line break is only its layout.
        return _WHITE_SPACE.sub(lambda run: " " if "\n" in run[0] else run[0], text).strip(" ")

    def _inside(self, element: Element) -> str:
        parts = (self._inline(child) + (child.tail or "") for child in element)
        return (element.text or "") + "".join(parts)

    def _inline(self, element: Element) -> str:
        tag = tag_of(element)
        if tag == "cp":
            return _character(element)
        if tag not in _PAIRED and tag not in _STAND_INS:  # a highlight or an annotation
            return "" if element.get("mtype") == "x-sdl-deleted" else self._inside(element)
        self._seen[tag] += 1
        name = next(filter(None, map(element.get, _IDENTIFIERS)), "")
        shown = escape(name or str(self._seen[tag]))
        if tag in _PAIRED:
            start, end = (self._data.get(element.get(f"dataRef{e}", "")) for e in ("Start", "End"))
            if start is None or end is None:
                start, end = f'<g id="{shown}">', "</g>"
            return start + self._inside(element) + end
        native = _content(element) or self._data.get(element.get("dataRef", ""))
        if native := native or element.get("equiv-text"):
            self._native[tag, name] = native
            return native
        return (name and self._native.get((tag, name))) or _STAND_INS[tag].format(shown)


def _content(element: Element) -> str:
    parts = (
        (_character(child) if tag_of(child) == "cp" else _content(child)) + (child.tail or "")
        for child in element
    )
    return (element.text or "") + "".join(parts)


def _character(element: Element) -> str:
    """XLIFF 2 spells out the characters that XML forbids."""
    number = element.get("hex", "")
    return chr(int(number, 16)) if _CHARACTER.fullmatch(number) else "\ufffd"
