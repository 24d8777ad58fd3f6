"""What Moses' tags in the input give: a sentence's number, translations and weights."""

import math
import re
from dataclasses import dataclass

from moses_ff import _engine
from moses_ff.errors import InputError
from moses_ff.text.words import checked_words

_TAG = re.compile(r"<(/?)([^\W\d][^\s<>/]*)((?:\s[^<>]*?)?)(/?)>")
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_SPAN = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")
_SEGMENT = re.compile(r"\s*<seg(\s[^>]*)?>(.*?)(?:</seg>|$)", re.IGNORECASE | re.DOTALL)
_SEGMENT_ID = re.compile(r"""\sid\s*=\s*["']?([0-9]{1,9})(?![0-9])""", re.IGNORECASE)
_CACHE_TAG = re.compile(r"<dlt\s[^<>]*/>", re.IGNORECASE)  # for features that we lack
_LOWEST_SCORE = -100.0


@dataclass(frozen=True)
class Supplied:
    """A translation of the words [begin, end), counted from 0."""

    begin: int
    end: int
    words: list[str]
    score: float


def segment_id(line: str) -> int | None:
    """That of a line such as <seg id="7"> ... </seg>."""
    segment = _SEGMENT.match(line)
    number = _SEGMENT_ID.search(segment[1] or "") if segment else None
    return int(number[1]) if number else None


def weight_changes(line: str, mode: str) -> list[str]:
    if mode == "pass-through" or "<weight-overwrite" not in line:
        return []
    tags = (tag for tag in _TAG.finditer(line) if tag[2] == "weight-overwrite")
    return [_attributes(tag[3]).get("weights", "") for tag in tags]


def parse_input(line: str, mode: str) -> tuple[list[str], list[Supplied]]:
    """The words of a line, and the translations that its tags supply."""
    if "<" in line:
        line = _CACHE_TAG.sub(" ", segment[2] if (segment := _SEGMENT.match(line)) else line)
    if mode == "pass-through" or "<" not in line:
        return checked_words(line), []
    words: list[str] = []
    supplied: list[Supplied] = []
    open_tags: list[tuple[str, str, int]] = []
    position = 0
    for tag in _TAG.finditer(line):
        words += checked_words(line[position : tag.start()])
        position = tag.end()
        closes, name, attributes, is_empty = tag.groups()
        if name == "update":
            raise InputError("the tag <update> is for a kind of table that is not supported")
        if not closes:
            open_tags.append((name, attributes, len(words)))
        if closes or is_empty:
            if not open_tags or open_tags[-1][0] != name:
                raise InputError(f"the tag </{name}> closes no open <{name}>")
            _, attributes, begin = open_tags.pop()
            supplied += _translations(attributes, begin, len(words))
    if open_tags:
        raise InputError(
            f"the tag <{open_tags[-1][0]}> is never closed; as text, < and > are &lt; and &gt;"
        )
    words += checked_words(line[position:])
    for translation in supplied:
        if not translation.begin < translation.end <= len(words):
            raise InputError("a tag with a translation must cover words of the sentence")
        if max(translation.end - translation.begin, len(translation.words)) > _engine.MAX_SYMBOLS:
            raise InputError(f"a tag may translate at most {_engine.MAX_SYMBOLS} words")
    return words, [] if mode == "ignore" else supplied


def _attributes(text: str) -> dict[str, str]:
    return {name: double or single for name, double, single in _ATTRIBUTE.findall(text)}


def _translations(text: str, begin: int, end: int) -> list[Supplied]:
    attributes = _attributes(text)
    if set(attributes.get("label", "X").split("||")) != {"X"}:
        raise InputError("label=: syntactic labels are not supported")
    if "span" in attributes:
        if not (span := _SPAN.fullmatch(attributes["span"])):
            raise InputError('span= must be like "2" or "2-4"')
        begin, end = int(span[1]), int(span[2] or span[1]) + 1
    # The second is an older name for the first.
    if not (texts := "||".join(filter(None, map(attributes.get, ("translation", "english"))))):
        return []
    probabilities = dict(enumerate(attributes.get("prob", "").split("||")))
    return [
        Supplied(begin, end, checked_words(words), _log(probabilities.get(i) or "1"))
        for i, words in enumerate(texts.split("||"))
    ]


def _log(probability: str) -> float:
    try:
        value = float(probability)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise InputError(f"prob= must be a probability, not {probability!r}")
    return max(math.log(value), _LOWEST_SCORE) if value else _LOWEST_SCORE
