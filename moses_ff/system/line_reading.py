"""How a system turns a line into what its decoder takes, and translations into text."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from moses_ff.corpus.preprocessing import TextProcessor
from moses_ff.decoding.derivation import UNKNOWN_WORD
from moses_ff.decoding.translation import Translation
from moses_ff.text import pair
from moses_ff.text.pair import Encoded, TextPair
from moses_ff.text.pieces import cut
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


def load_reader(folder: Path, *, tokenized: bool) -> Reader:
    if tokenized or (folder / pair.FILE_NAME).exists():
        return reader_of(None if tokenized else TextPair.load(folder))
    source, target = (TextProcessor.load(folder / side) for side in ("source", "target"))
    return partial(_whole_line, source, target)


def reader_of(text: TextPair | None) -> Reader:
    """Without `text`, of tokenised lines."""
    if text:
        return partial(_in_pieces, text)
    return partial(_whole_line, TokenizedText(), TokenizedText())


def _whole_line(
    source: TextProcessor | TokenizedText, target: TextProcessor | TokenizedText, line: str
) -> Line:
    sentence = Sentence(source.encode(line), lambda found: Restored(target.decode(found.text)))
    return Line([sentence], ["", ""])


def _in_pieces(text: TextPair, line: str) -> Line:
    pieces, walls = cut(line, text.source)
    if not pieces:
        return Line([_NOTHING], [*walls, ""])
    encoded = map(text.encode_source, pieces)
    return Line([Sentence(" ".join(e.words), partial(_restore, text, e)) for e in encoded], walls)


def _restore(text: TextPair, source: Encoded, translation: Translation) -> Restored:
    root = translation.derivation  # in which <s> is word 0
    words = [(word, [i - 1 for i in links]) for word, links in root.target_words()]
    unknown = [rule.span[0] - 1 for rule in root.walk() if rule.table == UNKNOWN_WORD]
    return restore(text, source, words, unknown)
