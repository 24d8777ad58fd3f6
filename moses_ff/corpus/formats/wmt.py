"""Test sets as WMT and IWSLT publish them: SGML with one language, or XML with several."""

import html
import re
from dataclasses import dataclass

from moses_ff.corpus.formats.direction import Unit, pairs_of_units
from moses_ff.corpus.formats.pairs import Pairs, Wanted
from moses_ff.corpus.languages import code_of
from moses_ff.errors import InputError
from moses_ff.files import StrPath, error_at, read_lines
from moses_ff.progress import log

# No parser reads these files: their text has bare ampersands and angle brackets.
_TAG = re.compile(r"<(/?seg|doc|refset|tstset)(\s[^<>]*)?>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/]+))""")
_ENTITY = re.compile(r"&#?\w{1,10};")


@dataclass(frozen=True)
class Segment:
    line: int
    name: tuple[str, str]  # its document's and its own
    text: str


def read_sgml(path: StrPath, encoding: str) -> list[Segment]:
    """The segments of the first translation, if the file has several."""
    text = "\n".join(read_lines(path, encoding))
    versions: dict[tuple[str, str], list[Segment]] = {}
    around: dict[str, str] = {}
    line, counted, start = 1, 0, None
    for tag in _TAG.finditer(text):
        name = tag[1].lower()
        if start is None:
            line, counted = line + text.count("\n", counted, tag.start()), tag.start()
            if name == "/seg":
                raise error_at(path, line, "a </seg> without its <seg>")
            around |= {
                key.lower(): "".join(value) for key, *value in _ATTRIBUTE.findall(tag[2] or "")
            }
            start = tag.end() if name == "seg" else None
        elif name == "seg":
            break
        if start is not None and (name == "/seg" or tag[0].endswith("/>")):
            words = " ".join(map(str.strip, text[start : tag.start()].split("\n"))).strip(" ")
            words = _ENTITY.sub(lambda entity: html.unescape(entity[0]), words)
            segment = Segment(line, (around.get("docid", ""), around.get("id", "")), words)
            version = around.get("sysid", ""), around.get("refid", "")
            versions.setdefault(version, []).append(segment)
            start = None
    if start is not None:
        raise error_at(path, line, "a <seg> without its </seg>")
    if not versions:
        raise InputError(f"{path} is SGML without any <seg>")
    return _first_of_each(path, list(versions.values()))


def _first_of_each(path: StrPath, versions: list[list[Segment]]) -> list[Segment]:
    segments = versions[0]
    for version in versions[1:]:
        known = {segment.name for segment in segments}
        segments += [segment for segment in version if segment.name not in known]
    if sum(map(len, versions[1:])) and known & {segment.name for segment in versions[-1]}:
        log.warning("%s has several translations of its segments; reading the first", path)
    return segments


def read_wmt_xml(path: StrPath, wanted: Wanted) -> Pairs:
    """Each source segment with its first reference in the target language."""
    from moses_ff.corpus.formats.xml_file import error_in, line_of, read_elements, tag_of

    units: list[Unit] = []
    source_language = None
    for document in read_elements(path, "doc"):
        by_name: dict[str | None, Unit] = {}
        for side in *document.iterchildren("{*}src"), *document.iterchildren("{*}ref"):
            if not (language := code_of(side.get("lang"))):
                raise error_in(path, side, f"a <{tag_of(side)}> needs lang")
            source_language = source_language or language
            for segment in side.iter("{*}seg"):
                _, texts = by_name.setdefault(segment.get("id"), (line_of(segment), {}))
                texts[language] = texts.get(language) or (segment.text or "").strip()
        units += by_name.values()
    return pairs_of_units(path, units, wanted.languages, source_language)
