"""TMX translation memories."""

from dataclasses import dataclass
from xml.parsers import expat

from moses_ff.corpus.languages import base_language, standard_code
from moses_ff.errors import InputError
from moses_ff.files import StrPath, error_at, name_of, read_blocks
from moses_ff.progress import log

# These hold the original document's formatting codes, not its text.
_NATIVE_CODE = frozenset({"bpt", "ept", "it", "ph", "ut"})


@dataclass(frozen=True)
class TranslationMemory:
    """Translation units, each a text by language code, and the header's source language."""

    path: StrPath
    units: list[dict[str, str]]
    source_language: str | None

    def choose_languages(self, source: str | None, target: str | None) -> tuple[str, str]:
        """The codes to read, filling in those that the file leaves no doubt about."""
        codes = list(dict.fromkeys(code for unit in self.units for code in unit))
        if not codes:
            raise InputError(f"{name_of(self.path)} has no translation units")
        languages = list(dict.fromkeys(map(base_language, codes)))
        contents = f"{name_of(self.path)} holds {', '.join(codes)}"

        def resolve(wanted: str | None, other: str | None, side: str) -> str:
            if wanted and standard_code(wanted) in codes:
                return standard_code(wanted)
            if wanted and base_language(wanted) not in languages:
                raise InputError(f"{contents}, but no {wanted}")
            rest = [code for code in languages if code != base_language(other)]
            if chosen := base_language(wanted) or (rest[0] if len(rest) == 1 else None):
                return chosen
            raise InputError(f"{contents}; say which is the {side} language")

        if not source and self.source_language != base_language(target):
            source = self.source_language if self.source_language in languages else None
        source = resolve(source, target, "source")
        target = resolve(target, source, "target")
        if source == target:
            raise InputError(f"{contents}; the source and the target cannot both be {source}")
        return source, target

    def pairs(self, source: str, target: str) -> list[tuple[str, str]]:
        """The texts of the units that have both languages."""
        texts = ((_text_in(unit, source), _text_in(unit, target)) for unit in self.units)
        pairs = [(left, right) for left, right in texts if left is not None and right is not None]
        if skipped := len(self.units) - len(pairs):
            log.info("Translation units skipped for lack of %s or %s: %d", source, target, skipped)
        return pairs


def _text_in(unit: dict[str, str], language: str) -> str | None:
    regional = (text for code, text in unit.items() if code.startswith(f"{language}-"))
    return unit[language] if language in unit else next(regional, None)


def read_tmx(path: StrPath) -> TranslationMemory:
    """Read a TMX file, in the encoding that it declares."""
    collector = _UnitCollector()
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = collector.start
    parser.EndElementHandler = collector.end
    parser.CharacterDataHandler = collector.text
    parser.EntityDeclHandler = parser.SkippedEntityHandler = _refuse_entity
    try:
        for block in read_blocks(path):
            parser.Parse(block)
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        cause = f"not well-formed XML: {expat.ErrorString(error.code)}"
        raise error_at(path, error.lineno, cause) from None
    except (ValueError, LookupError) as error:  # from the handlers, or for an unusable encoding
        raise error_at(path, parser.CurrentLineNumber, error) from None
    return TranslationMemory(path, collector.units, collector.source_language)


def _refuse_entity(name: str, *_: object) -> None:
    # A declared entity can expand without limit, or name another file.
    raise ValueError(f"TMX allows only XML's own entities, not &{name};")


class _UnitCollector:
    """Expat's handlers."""

    def __init__(self) -> None:
        self.units: list[dict[str, str]] = []
        self.source_language: str | None = None
        self._language = ""
        self._segment: list[str] | None = None
        self._code_depth = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "header":
            self.source_language = base_language(attributes.get("srclang"))
        elif tag == "tu":
            self.units.append({})
        elif tag == "tuv":
            self._language = standard_code(attributes.get("xml:lang") or attributes.get("lang", ""))
        elif tag == "seg":
            if not (self.units and self._language):
                raise ValueError("a <seg> must be inside a <tu> and a <tuv> with xml:lang")
            self._segment = []
        elif tag in _NATIVE_CODE:
            if tag == "ph":  # often a line break or an image, with no space around it
                self.text(" ")
            self._code_depth += 1

    def end(self, tag: str) -> None:
        if tag == "seg" and self._segment is not None:
            self.units[-1].setdefault(self._language, " ".join("".join(self._segment).split()))
            self._segment = None
        elif tag == "tuv":
            self._language = ""
        elif tag in _NATIVE_CODE:
            self._code_depth -= 1

    def text(self, characters: str) -> None:
        if self._segment is not None and not self._code_depth:
            self._segment.append(characters)
