"""The text of a language pair: how the source is read, and how its translation is written."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import regex

from moses_ff.files import StrPath
from moses_ff.text import masks
from moses_ff.text.anchors import Anchors
from moses_ff.text.codes import NUMBER, translated_lookalikes
from moses_ff.text.conventions import LINES_FOR_HABITS, Conventions, spread
from moses_ff.text.pieces import Piece, cut
from moses_ff.text.stored import CONVENTIONS, store, stored
from moses_ff.text.styles import SENTENCE, Styles, take_style
from moses_ff.text.tokens import SPECIAL_SPACES, Token, is_mask, is_sign, is_word

FILE_NAME = "text-pair.json"

_SIDES = ("source", "target")
_LONGEST_ABBREVIATION = 4
_STOP = regex.compile(r"\p{Terminal_Punctuation}")
_TARGET_GAPS = frozenset(["", " ", *SPECIAL_SPACES])


class Example(NamedTuple):
    """A sentence pair as the models learn it."""

    source: str
    target: str
    anchors: Anchors


@dataclass(frozen=True)
class Encoded:
    """A piece as tokenised text."""

    piece: Piece
    words: list[str]
    owners: list[int]  # for each word, the position of its token; -1 for white space
    style: str


@dataclass(frozen=True)
class TextPair:
    """Threads may share it."""

    source: Conventions
    target: Conventions
    styles: Styles
    accelerators: dict[str, int] = field(default_factory=dict)  # the mark's place in target words
    # The signs and masks in the source side of the corpus, once it is encoded.
    source_signs: Sequence[str] = ()

    @classmethod
    def learn(
        cls,
        sources: Sequence[str],
        targets: Sequence[str],
        languages: tuple[str | None, str | None],
        subwords: int = 0,
    ) -> "TextPair":
        some = list(
            zip(*(spread(side, LINES_FOR_HABITS) for side in (sources, targets)), strict=True)
        )
        plain = translated_lookalikes(some)
        source = Conventions.learn(sources, languages[0], subwords, plain)
        target = Conventions.learn(targets, languages[1], subwords, plain)
        marks: Counter[tuple[str, int]] = Counter()

        def styled() -> Iterable[tuple[str, list[Token]]]:
            for source_line, target_line in some:
                originals, translations = cut(source_line, source)[0], cut(target_line, target)[0]
                if len(originals) == len(translations) == 1:
                    yield take_style(originals[0].tokens, source.truecaser), translations[0].tokens
                    if (mark := translations[0].accelerator) and mark.word:
                        marks[mark.word.lower(), mark.offset] += 1

        styles = Styles.learn(styled(), target.truecaser)
        return cls(source, target, styles, dict(mark for mark, _ in reversed(marks.most_common())))

    def knowing(self, source_words: Iterable[str]) -> "TextPair":
        """Told which spellings of signs and masks the rules will have."""
        parsed = {word: self.source.spacing.parse(word).text for word in source_words if word}
        signs = (word for word, text in parsed.items() if is_sign(text) or is_mask(text))
        return replace(self, source_signs=sorted(signs))

    def as_json(self) -> dict[str, Any]:
        sides = {"source": self.source.as_json(), "target": self.target.as_json()}
        return {
            "accelerators": self.accelerators,
            "source_signs": self.source_signs,
            **sides,
            "styles": vars(self.styles),
        }

    @classmethod
    def from_json(cls, settings: dict[str, Any]) -> "TextPair":
        return cls(
            Conventions.from_json(settings["source"]),
            Conventions.from_json(settings["target"]),
            Styles(**settings["styles"]),
            dict(settings["accelerators"]),
            settings["source_signs"],
        )

    def save(self, folder: StrPath) -> None:
        settings = self.as_json()
        for side in _SIDES:
            store(Path(folder, side, CONVENTIONS), settings.pop(side))
        store(Path(folder, FILE_NAME), settings)

    @classmethod
    def load(cls, folder: StrPath) -> "TextPair":
        """From a system's folder."""
        sides = {}
        for side in _SIDES:
            with stored(Path(folder, side, CONVENTIONS)) as settings:
                sides[side] = settings
        with stored(Path(folder, FILE_NAME)) as settings:
            return cls.from_json(settings | sides)

    def encode_source(self, piece: Piece) -> Encoded:
        style = self._mask_source(piece)
        return _spelt(piece, style, self.source, self._known_form)

    def encode_target(self, line: str) -> list[str]:
        """The sentences that a line of the target language gives a language model."""
        pieces, _ = cut(line, self.target)
        return [" ".join(self._encode_target(piece, SENTENCE).words) for piece in pieces]

    def examples(self, source_line: str, target_line: str, *, for_tuning: bool) -> list[Example]:
        """One for each piece, if the two lines have as many; else one for the whole lines."""
        sources, targets = cut(source_line, self.source)[0], cut(target_line, self.target)[0]
        if not (sources and targets):  # codes alone teach nothing
            return (
                [] if source_line.strip() and target_line.strip() else [Example("", "", Anchors())]
            )
        if len(sources) != len(targets):
            sources, targets = [_as_one(sources)], [_as_one(targets)]
        return [self._example(*pair, for_tuning) for pair in zip(sources, targets, strict=True)]

    def _example(self, source: Piece, target: Piece, for_tuning: bool) -> Example:
        style = self._mask_source(source)
        translation = self._encode_target(target, style)
        matches = masks.matching_codes(source.tokens, target.tokens)
        if not for_tuning:
            matched = {i for i, _ in matches}
            for i, token in enumerate(source.tokens):
                if token.code and i not in matched:
                    token.text = masks.UNMATCHED
        original = _spelt(source, style, self.source, self._known_form)
        anchors = Anchors.between(
            matches, source.elements, target.elements, original.owners, translation.owners
        )
        return Example(" ".join(original.words), " ".join(translation.words), anchors)

    def _mask_source(self, piece: Piece) -> str:
        style = take_style(piece.tokens, self.source.truecaser)
        _mask(piece.tokens)
        self.source.spacing.level(piece.tokens)
        _mark_abbreviations(piece.tokens)
        return style

    def _encode_target(self, piece: Piece, style: str) -> Encoded:
        self.styles.take(piece.tokens, style, self.target.truecaser)
        _mask(piece.tokens)
        for token in piece.tokens:
            if token.gap not in _TARGET_GAPS:
                token.gap = " "
        return _spelt(piece, style, self.target, lambda token: token)

    def _known_form(self, token: Token) -> Token:
        """A mask or a stop that the rules lack, as the nearest one that they have."""
        spell, known = self.source.spacing.spell, self._source_signs
        if not known or not (token.code or is_sign(token.text)) or spell(token) in known:
            return token
        if token.code:
            other = replace(token, text=masks.broader_mask(token))
        elif (
            _STOP.fullmatch(token.text) and token.right == " " and not token.keeps_case
        ):  # "Hello !" as "Hello!"
            other = self.source.spacing.parse(token.text)
        else:
            return token
        return other if spell(other) in known else token

    @cached_property
    def _source_signs(self) -> frozenset[str]:
        return frozenset(self.source_signs)


def _mark_abbreviations(tokens: list[Token]) -> None:
    """The stop of an abbreviation that the corpus lacks, as in `ca. 20`, ends no sentence."""
    for i, token in enumerate(tokens):
        token.keeps_case = (
            token.text == "."
            and 0 < i < len(tokens) - 1
            and (token.keeps_case or tokens[i + 1].code == NUMBER)
            and len(tokens[i - 1].text) <= _LONGEST_ABBREVIATION
            and is_word(tokens[i - 1])
        )


def _mask(tokens: list[Token]) -> None:
    if codes := [token for token in tokens if token.code]:
        masks.fix_versions(tokens)
        for token in codes:
            token.text = masks.mask_of(token)


def _spelt(
    piece: Piece, style: str, conventions: Conventions, form: Callable[[Token], Token]
) -> Encoded:
    words: list[str] = []
    owners: list[int] = []
    position = 0
    for token in conventions.spacing.attached(piece.tokens):
        spelling = conventions.words_of(token if token.text.isalpha() else form(token))
        words += spelling
        owners += [position if token.written else -1] * len(spelling)
        position += bool(token.written)
    return Encoded(piece, words, owners, style)


def _as_one(pieces: Sequence[Piece]) -> Piece:
    for piece in pieces[1:]:
        piece.tokens[0].gap = " "
    return Piece([token for piece in pieces for token in piece.tokens], [])
