"""How a system turns a line into what its decoder takes, and translations into text."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from moses_ff.corpus.preprocessing import TextProcessor
from moses_ff.decoding.derivation import UNKNOWN_WORD
from moses_ff.decoding.translation import Translation
from moses_ff.text import pair
from moses_ff.text.pair import Encoded, TextPair
from moses_ff.text.pieces import cut
from moses_ff.text.respelling import Respeller
from moses_ff.text.restoring import Restored, restore
from moses_ff.text.tokenized import TokenizedText


@dataclass(frozen=True)
class Sentence:
    encoded: str
    restore: Callable[[Translation], Restored]


@dataclass(frozen=True)
class Line:
    """At least one sentence, and the text before, between and after the sentences."""

    sentences: list[Sentence]
    walls: list[str]

    def join(self, translations: list[str]) -> str:
        return "".join(map(str.__add__, self.walls, [*translations, ""]))


Reader = Callable[[str], Line]

_NOTHING = Sentence("", lambda _: Restored(""))
_NO_RESPELLING = Respeller({}, {})


def load_reader(folder: Path, *, tokenized: bool, respells: bool) -> Reader:
    if tokenized or (folder / pair.FILE_NAME).exists():
        respeller = Respeller.load(folder) if respells else None
        return reader_of(None if tokenized else TextPair.load(folder), respeller)
    source, target = (TextProcessor.load(folder / side) for side in ("source", "target"))
    return partial(_whole_line, source, target, _NO_RESPELLING)


def reader_of(text: TextPair | None, respeller: Respeller | None) -> Reader:
    """Without `text`, of tokenised lines."""
    if text:
        return partial(_in_pieces, text, respeller or _NO_RESPELLING)
    return partial(_whole_line, TokenizedText(), TokenizedText(), respeller or _NO_RESPELLING)


def _whole_line(
    source: TextProcessor | TokenizedText,
    target: TextProcessor | TokenizedText,
    respeller: Respeller,
    line: str,
) -> Line:
    encoded = respeller.respelt_line(source.encode(line))
    return Line([Sentence(encoded, lambda found: Restored(target.decode(found.text)))], ["", ""])


def _in_pieces(text: TextPair, respeller: Respeller, line: str) -> Line:
    pieces, walls = cut(line, text.source)
    if not pieces:
        return Line([_NOTHING], [*walls, ""])
    encoded = (_respelt(text.encode_source(piece), respeller) for piece in pieces)
    return Line([Sentence(" ".join(e.words), partial(_restore, text, e)) for e in encoded], walls)


def _respelt(source: Encoded, respeller: Respeller) -> Encoded:
    parts = list(map(respeller.respelt, source.words))
    owners = [owner for owner, words in zip(source.owners, parts, strict=True) for _ in words]
    return replace(source, words=[word for words in parts for word in words], owners=owners)


def _restore(text: TextPair, source: Encoded, translation: Translation) -> Restored:
    root = translation.derivation  # in which <s> is word 0
    words = [(word, [i - 1 for i in links]) for word, links in root.target_words()]
    unknown = [rule.span[0] - 1 for rule in root.walk() if rule.table == UNKNOWN_WORD]
    return restore(text, source, words, unknown)
