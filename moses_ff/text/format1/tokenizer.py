"""Raw text to words and back: sacremoses, kept away from what it could not put together again."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import regex

from moses_ff.text.segmenting import chinese_segmenter

_UNKNOWN_LANGUAGE = "und"
_WITH_APOSTROPHE_RULES = ("en", "fr", "it")
_WITHOUT_SPACES = ("zh", "ja")

# Joiners are part of the spelling in Arabic and Indic scripts.
_INVISIBLE = regex.compile(
    r"(?!(?<=[\p{Arabic}\p{ccc=Virama}])\p{Join_Control})[\p{Cc}\p{Cf}\p{Cs}]"
)
_CURLY_APOSTROPHE = regex.compile(r"(?<=\w)’(?=\w)")
_STRAIGHT_APOSTROPHE = regex.compile(r"(?<=\w)'(?=\w)")
_DOUBLE_QUOTE = regex.compile('["„“”]')
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\u30fb\u30fc\uff01-\uff65]"
_SPACE_INSIDE_UNSPACED = regex.compile(f"(?<={_UNSPACED}) (?={_UNSPACED})")
_SPACE_BESIDE_UNSPACED = regex.compile(f"(?<={_UNSPACED}) | (?={_UNSPACED})")
_CHINESE = regex.compile(r"\p{Han}+")

_LETTER = r"[^\W\p{Han}]"
_WORD_START = f"(?<!{_LETTER})"
_WHOLE_WORDS = (
    r"\b(?:https?://|www\.)[!#-;=?-~]*[A-Za-z0-9/]",
    r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+",
    r"</?[A-Za-z]\w*+/?>|\[\w*+\]|\{\w*+\}",  # tags and placeholders
    r"\({2,}|\){2,}|\{{2,}|\}{2,}",
    r"\p{So}[\p{M}\p{Emoji_Modifier}]++",
    rf"{_WORD_START}\d++(?:[:/]\d++)+{_LETTER}*+",  # 10:30
    rf"{_WORD_START}{_LETTER}*+(?:(?:&#?\w++;|[&|@#_]){_LETTER}*+)+",  # a|b, R&D, &amp;, #1
    # Letters that sacremoses does not know, and would set apart one by one.
    rf"{_WORD_START}{_LETTER}*?[\p{{M}}\p{{Hangul}}\p{{Join_Control}}]{_LETTER}*+",
    rf"{_WORD_START}{_LETTER}*?DOTMULTI{_LETTER}*+",  # sacremoses would turn it into dots
)
_WORD_WITH_APOSTROPHE = rf"{_WORD_START}{_LETTER}++(?:'{_LETTER}++)+"


def _clean(line: str) -> str:
    """`line` in composed form, with plain spaces and nothing invisible."""
    visible = _INVISIBLE.sub("", " ".join(line.split()))
    return unicodedata.normalize("NFC", visible)


class Tokenizer:
    """Splits and joins the words of one language, with no escaping. Threads may share it."""

    def __init__(self, language: str | None) -> None:
        self._language = language or _UNKNOWN_LANGUAGE
        patterns = list(_WHOLE_WORDS)
        if self._language == "zh":
            patterns.insert(0, _CHINESE.pattern)
        if self._language not in _WITH_APOSTROPHE_RULES:
            patterns.append(_WORD_WITH_APOSTROPHE)
        self._whole_word = regex.compile(f"({'|'.join(patterns)})")

    def split(self, line: str) -> list[str]:
        words: list[str] = []
        text = _CURLY_APOSTROPHE.sub("'", _clean(line))
        for index, part in enumerate(self._whole_word.split(text)):
            if index % 2 == 0:
                words += self._splitter.tokenize(part, escape=False)
            elif self._language == "zh" and _CHINESE.fullmatch(part):
                words += chinese_segmenter()(part)
            else:
                words.append(part)
        return words

    def join(self, words: Sequence[str], *, curly_apostrophes: bool = False) -> str:
        # sacremoses pairs up straight quotes only, so the others stand aside meanwhile.
        spaced = " ".join(words)
        quotes = iter(_DOUBLE_QUOTE.findall(spaced))
        text = self._joiner.detokenize(_DOUBLE_QUOTE.sub('"', spaced).split(), unescape=False)
        text = _DOUBLE_QUOTE.sub(lambda _: next(quotes), text).replace(" / ", "/")
        if curly_apostrophes:
            text = _STRAIGHT_APOSTROPHE.sub("’", text)
        unspaced = self._language in _WITHOUT_SPACES
        return (_SPACE_BESIDE_UNSPACED if unspaced else _SPACE_INSIDE_UNSPACED).sub("", text)

    @cached_property
    def _splitter(self) -> Any:
        from sacremoses import MosesTokenizer

        # Its rules for these languages would make one word of a whole clause.
        unspaced = self._language in _WITHOUT_SPACES
        return MosesTokenizer(_UNKNOWN_LANGUAGE if unspaced else self._language)

    @cached_property
    def _joiner(self) -> Any:
        from sacremoses import MosesDetokenizer

        # Its Korean rules are the general ones, except that they keep the spaces in Korean.
        has_rules = self._language in _WITH_APOSTROPHE_RULES
        return MosesDetokenizer(self._language if has_rules else "ko")
