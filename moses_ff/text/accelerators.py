"""Menu accelerators: the mark before the letter that chooses an item, as in `_Open` or `E&xit`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import regex

from moses_ff.text.casing import Truecaser, is_capitalised
from moses_ff.text.tokens import UNSPACED, Token, is_sign, is_word

_LETTERS = r"[\p{L}\p{M}'’-]"
_MARKED = regex.compile(
    rf"(?<![\w&;%$/\\.={{<#@-])(?<head>{_LETTERS}{{0,60}}+)(?<mark>&amp;|[_&])"
    rf"(?<tail>\p{{L}}{_LETTERS}{{0,60}}+)(?![\w;=/}}>]|\.\w|\(\))"
)
# Scripts without letters for keys add one: 打开(_O)
_WITHOUT_KEYS = regex.compile(
    rf"{UNSPACED}|[\p{{Hangul}}\p{{InSC=Consonant}}\p{{InSC=Vowel_Independent}}]", regex.V1
)
_APPENDED = regex.compile(r" ?\((?<mark>&amp;|[_&])(?<letter>[A-Za-z0-9])\)")
_SENTENCE = regex.compile(r"[^.]\.$")
_MOST_WORDS = 12
_LONGEST_CHANCE_WORD = 3  # a_b is no accelerator in German "ab"


@dataclass(frozen=True)
class Accelerator:
    mark: str
    word: str  # empty if the letter was appended
    offset: int
    letter: str

    def put_back(
        self, output: list[Token], source: Sequence[Token], offsets: Mapping[str, int]
    ) -> None:
        """`offsets` are where the corpus puts the mark in a word."""
        homes = {i for i, token in enumerate(source) if token.written == self.word}
        words = [token for token in output if is_word(token) and token.text[0].isalpha()]
        words.sort(key=lambda token: homes.isdisjoint(token.links))
        for token in words:
            if (offset := self._offset_in(token.text.lower(), offsets)) is not None:
                token.text = token.text[:offset] + self.mark + token.text[offset:]
                return
        last = next((token for token in reversed(output) if not is_sign(token.text)), output[-1])
        last.text += f"({self.mark}{self.letter.upper()})"

    def _offset_in(self, word: str, offsets: Mapping[str, int]) -> int | None:
        if word == self.word.lower():
            return self.offset
        if word in offsets:
            return offsets[word]
        if _WITHOUT_KEYS.match(word):
            return None
        return next((i for i, c in enumerate(word) if c.isascii() and c.isalpha()), 0)


def take_accelerator(label: str, truecaser: Truecaser) -> tuple[str, Accelerator | None]:
    """The text without its accelerator, if it is a label that has one."""
    if ("_" not in label and "&" not in label) or label.count(" ") >= _MOST_WORDS:
        return label, None
    if match := _APPENDED.search(label):
        found = Accelerator(match["mark"], "", 0, match["letter"])
        return label[: match.start()] + label[match.end() :], found
    matches = [each for each in _MARKED.finditer(label) if _is_accelerator(each, truecaser)]
    if len(matches) != 1:
        return label, None
    head, mark, tail = matches[0].group("head", "mark", "tail")
    begin, end = matches[0].span("mark")
    return label[:begin] + label[end:], Accelerator(mark, head + tail, len(head), tail[0])


def _is_accelerator(match: "regex.Match[str]", truecaser: Truecaser) -> bool:
    """Not so in user_name, _private, R&D or Page_up."""
    head, tail, label = match["head"], match["tail"], match.string.strip()
    word = head + tail
    is_label = label.lstrip("_&")[0].isupper() and not _SENTENCE.search(label)
    is_known = truecaser.knows(word)
    if not head:
        return (
            tail[0].isupper()
            or not tail.isascii()
            or (is_known and (is_label or label == match[0]))
        )
    if not tail.islower() or (tail[1:] and head[1:] and truecaser.knows(tail)):
        return False
    return not head.isascii() or (
        is_label and (is_capitalised(word) or (is_known and len(word) > _LONGEST_CHANCE_WORD))
    )
