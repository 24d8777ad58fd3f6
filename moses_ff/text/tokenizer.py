"""Cuts a line into words, signs and codes. Their texts and gaps together are the line."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

import regex

from moses_ff.text.codes import code_pattern
from moses_ff.text.segmenting import AS_WRITTEN, RUN, Segmenter, learn_segmenter, load_segmenter
from moses_ff.text.tokens import APOSTROPHES, LETTER, SPACES, Token

_LETTERS = rf"{LETTER}[{LETTER}\p{{Join_Control}}\u180e\p{{No}}]*+"
_INSIDE_WORD = (
    rf"[-‐‑&{APOSTROPHES}[\p{{WB=MidLetter}}--[:：]]](?![A-Za-z]{{2,31}};)"
    r'|(?<=\p{Hebrew})"(?=\p{Hebrew}\b)'
)
_WORD = rf"{_LETTERS}(?:(?:{_INSIDE_WORD}){_LETTERS})*+"
_INITIALS = (
    r"(?:(?:\p{Lu}\p{Ll}?|\p{Ll})\.){2,9}+(?!\w)|\p{Lu}(?:\.\p{Lu}){1,9}+(?![\w.])"
    r"|\p{Lu}\.(?= \p{Lu})"
)
_SIGN = (
    r"[-=<>!][=<>]{1,3}(?![\w/=<>])|<-(?![\w-])"
    r"|(?<same>.)(?:\g<same>{2,}+|(?<=[-.!?*_=+&|/:#~])\g<same>)?\p{M}*+"
)
# In other lines, what stands between two spaces can be cut up on its own, and remembered.
_NEEDS_CONTEXT = regex.compile(r"[<{`\\]|^[- ]|  |\d \d|\b\p{Lu}\. |\[/|\$t\(")
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 50_000, 30
_COMMONEST = r"\p{Lu}?\p{Ll}++(?= |$|[.,](?: |$))"  # spares most words the search for codes

_MAY_BE_ABBREVIATED = regex.compile(r"(?<![\w.'’-])(\p{L}{1,4}+)\. (?=.)")
# Of a word's occurrences, those with a full stop and more text after them. Titles such as Mr are
# also written without one.
_SHARE_IF_ABBREVIATED, _SHARE_IF_TITLE = 0.8, 0.3
_WITH_APOSTROPHE = regex.compile(
    rf"(?<!{LETTER})({LETTER}++)([{APOSTROPHES}])({LETTER}++)", regex.V1
)
_LONGEST_CLITIC = 6
_WORDS_TO_JUDGE_CLITICS = 20

_Fields = tuple[str, str, str]  # a token's text, gap and kind of code


@dataclass(frozen=True)
class Tokenizer:
    abbreviations: Sequence[str] = ()  # words that keep their full stop, such as Mr
    clitics: Sequence[str] = ()  # such as 's and l', which are tokens of their own
    apostrophe: str = "'"  # the usual one
    segmenter: str = field(default=AS_WRITTEN, repr=False)
    plain: Sequence[str] = ()  # see `codes.DOUBTFUL`

    @classmethod
    def learn(cls, lines: Sequence[str], language: str | None, plain: Sequence[str]) -> "Tokenizer":
        apostrophized = [
            found
            for line in lines
            if "'" in line or "’" in line
            for found in _WITH_APOSTROPHE.findall(line)
        ]
        apostrophes = Counter(apostrophe for _, apostrophe, _ in apostrophized)
        return cls(
            _abbreviations(lines),
            _clitics({(head.lower(), tail.lower()) for head, _, tail in apostrophized}),
            max(APOSTROPHES, key=apostrophes.__getitem__),
            learn_segmenter(lines, language),
            plain,
        )

    def split(self, line: str) -> list[Token]:
        """All but the white space at the end."""
        if not line.isprintable() or _NEEDS_CONTEXT.search(line):
            return [Token(*fields) for fields in self._scan(line)]
        remembered = self._remembered
        tokens = [
            Token(*fields)
            for chunk in line.split(" ")
            for fields in remembered.get(chunk) or self._remember(chunk)
        ]
        if tokens:
            tokens[0].gap = ""
        return tokens

    def _remember(self, chunk: str) -> list[_Fields]:
        found = list(self._scan(f" {chunk}"))
        if len(chunk) <= _LONGEST_REMEMBERED and len(self._remembered) < _MOST_REMEMBERED:
            self._remembered[chunk] = found
        return found

    def _scan(self, line: str) -> Iterator[_Fields]:
        for match in self._pattern.finditer(line.rstrip(SPACES)):
            gap, kind = match[1], match.lastgroup or ""
            text = match[kind]
            if kind in ("word", "run"):
                for part in self._clitics_apart(text) if kind == "word" else self._segment(text):
                    yield part, gap, ""
                    gap = ""
            else:
                yield text, gap, "" if kind == "text" else kind

    def _clitics_apart(self, word: str) -> list[str]:
        straight = word.replace("’", "'")
        head, tail = straight.find("'") + 1, straight.rfind("'")
        begin = head if straight[:head].lower() in self._clitics else 0
        end = tail if tail > begin and straight[tail:].lower() in self._clitics else len(word)
        return [part for part in (word[:begin], word[begin:end], word[end:]) if part]

    @cached_property
    def _remembered(self) -> dict[str, list[_Fields]]:
        return {}

    @cached_property
    def _clitics(self) -> frozenset[str]:
        return frozenset(self.clitics)

    @cached_property
    def _segment(self) -> Segmenter:
        return load_segmenter(self.segmenter)

    @cached_property
    def _pattern(self) -> "regex.Pattern[str]":
        return _pattern(tuple(self.abbreviations), tuple(self.plain))


@cache
def _pattern(abbreviations: tuple[str, ...], plain: tuple[str, ...]) -> "regex.Pattern[str]":
    return regex.compile(
        rf"([{SPACES}]*+)(?:"
        rf"(?<text>(?=\p{{L}}{{1,4}}+\.)(?:\L<abbreviations>\.(?![\w.])|{_INITIALS})"
        rf"|{_COMMONEST}|[.,](?= |$))"
        rf"|(?<run>{RUN})|{code_pattern(plain)}|(?<word>{_WORD})|(?<text>{_SIGN}))",
        regex.V1 | regex.DOTALL,
        abbreviations=abbreviations or [" "],  # which is never met
    )


def _abbreviations(lines: Sequence[str]) -> list[str]:
    with_stop = Counter(
        word for line in lines if ". " in line for word in _MAY_BE_ABBREVIATED.findall(line)
    )
    words = Counter(word.strip('.,;:!?"()') for line in lines for word in line.split())
    return sorted(
        word
        for word, count in with_stop.items()
        if count
        >= max(2, words[word] * (_SHARE_IF_TITLE if word.istitle() else _SHARE_IF_ABBREVIATED))
    )


def _clitics(halves: set[tuple[str, str]]) -> list[str]:
    """Of the two halves of a word, the clitic is the one that goes with more other words."""
    heads, tails = Counter(head for head, _ in halves), Counter(tail for _, tail in halves)
    found = {
        f"{head}'" if (heads[head], -len(head)) > (tails[tail], -len(tail)) else f"'{tail}"
        for head, tail in halves
    }
    # A pronoun such as the I of I'll has several clitics too, so the rarer direction is dropped
    # unless the language really uses it.
    uses = {clitic: max(heads[clitic[:-1]], tails[clitic[1:]]) for clitic in found}
    most = [max((n for c, n in uses.items() if c[side] == "'"), default=0) for side in (0, -1)]
    least = 2 if len(halves) >= _WORDS_TO_JUDGE_CLITICS else 1
    return sorted(
        clitic
        for clitic in found
        if uses[clitic] >= least
        and len(clitic) <= _LONGEST_CLITIC + 1
        and 4 * most[clitic[0] != "'"] >= max(most)
    )
