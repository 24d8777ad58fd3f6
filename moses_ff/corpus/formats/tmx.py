"""TMX translation memories."""

from moses_ff.corpus.formats.direction import Unit, pairs_of_units
from moses_ff.corpus.formats.inline_codes import UnitText
from moses_ff.corpus.formats.pairs import Pairs, Wanted
from moses_ff.corpus.formats.xml_file import XML, error_in, line_of, read_elements, tag_of
from moses_ff.corpus.languages import code_of
from moses_ff.files import StrPath


def read_tmx(path: StrPath, wanted: Wanted) -> Pairs:
    units: list[Unit] = []
    source_language = None
    for element in read_elements(path, "header", "tu"):
        if tag_of(element) == "header":
            source_language = code_of(element.get("srclang"))
            continue
        texts: dict[str, str] = {}
        reader = UnitText(element)
        for variant in element.iterchildren("{*}tuv"):
            if not (language := code_of(variant.get(f"{XML}lang") or variant.get("lang"))):
                raise error_in(path, variant, "a <tuv> needs xml:lang")
            for segment in variant.iterchildren("{*}seg"):
                texts.setdefault(language, reader.of(segment))
        units.append((line_of(element), texts))
    return pairs_of_units(path, units, wanted.languages, source_language)
