"""Tags that come in pairs. They are lifted out of a line, and put round its words' translations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import regex

from moses_ff.text.codes import TAG, is_unnumbered
from moses_ff.text.masks import must_keep_order
from moses_ff.text.tokens import Token

_TAG = regex.compile(r"[<\[](/?)([\w:.-]+)(?:[\s=][^<]*?)?(?<!/)[>\]]", regex.DOTALL)
_QUOTED = regex.compile(r"\"[^\"]*\"|'[^']*'")
_LOOKED_BACK = 50  # open tags, for a closing tag's partner


@dataclass
class Element:
    """A pair of tags round the tokens [begin, end)."""

    opening: str
    begin: int
    closing: str = ""
    end: int = 0
    children: list["Element"] = field(default_factory=list)

    def walk(self) -> Iterator["Element"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def tags_alone(self) -> str:
        return self.opening + "".join(c.tags_alone() for c in self.children) + self.closing


def tag_name(token: Token) -> tuple[str, bool]:
    """The name of a tag that may have a partner, or nothing; and whether it closes."""
    match = _TAG.fullmatch(_QUOTED.sub("", token.text)) if token.code == TAG else None
    return (match[2].lower(), bool(match[1])) if match else ("", False)


def partners(tokens: Sequence[Token]) -> dict[int, int]:
    """The positions of well-nested opening tags and their closing tags, in order."""
    found: dict[int, int] = {}
    open_tags: list[tuple[str, int]] = []
    for i, token in enumerate(tokens):
        name, closes = tag_name(token) if token.code else ("", False)
        if name and not closes:
            open_tags.append((name, i))
        elif name:
            for depth in reversed(range(len(open_tags))[-_LOOKED_BACK:]):
                if open_tags[depth][0] == name:
                    found[open_tags[depth][1]] = i
                    del open_tags[depth:]
                    break
    return dict(sorted(found.items()))


def lift(tokens: list[Token]) -> tuple[list[Token], list[Element]]:
    """The tokens without their paired tags, and the outermost elements."""
    closing_of = partners(tokens)
    if not closing_of:
        return tokens, []
    closings = set(closing_of.values())
    kept: list[Token] = []
    nest, gap, i = [Element("", 0)], "", 0
    while i < len(tokens):
        token = tokens[i]
        gap = gap or token.gap
        if i in closing_of and 2 * _count_pairs(closing_of, i) == closing_of[i] - i + 1:
            whole = tokens[i : closing_of[i] + 1]  # an icon, say, which holds no word
            text = token.text + "".join(each.gap + each.text for each in whole[1:])
            token, i = Token(text, code=TAG), closing_of[i]
        elif i in closing_of or i in closings:
            if i in closing_of:
                nest[-1].children.append(element := Element(token.text, len(kept)))
                nest.append(element)
            else:
                element = nest.pop()
                element.closing, element.end = token.text, len(kept)
            i += 1
            continue
        token.gap, gap = gap if kept else "", ""
        kept.append(token)
        i += 1
    return kept, nest[0].children


def _count_pairs(closing_of: dict[int, int], opening: int) -> int:
    return sum(i in closing_of for i in range(opening, closing_of[opening]))


def wrap(output: list[Token], elements: Sequence[Element], source_length: int) -> int:
    """Put the tags back, well nested. Returns how many words and codes are on their wrong side."""
    ordered = [(token.links[0], j) for j, token in enumerate(output) if must_keep_order(token)]
    translations = defaultdict(list)
    for j, token in enumerate(output):
        for i in token.links:
            translations[i].append(j)
    holder: list[Element | None] = [None] * len(output)
    before, after = [""] * len(output), [""] * len(output)

    def place(element: Element, parent: Element | None, room: range, held: range) -> int:
        own = range(element.begin, element.end)
        wanted = {j for i in own for j in translations[i]}
        worth = {
            j: 1 if j in wanted else -1 if output[j].links else 0
            for j in (range(min(wanted), max(wanted) + 1) if wanted else ())
            if holder[j] is parent
        }
        span = room if own == held else _best_run(worth)
        if not span:
            after[room[-1]] = element.tags_alone() + after[room[-1]]
            return len(own)
        before[span[0]] += element.opening
        after[span[-1]] = element.closing + after[span[-1]]
        holder[span.start : span.stop] = [element] * len(span)
        faults = len(wanted.difference(span)) + sum(worth.get(j) == -1 for j in span)
        if is_unnumbered(element.opening):  # as in <a href="%s">
            faults += sum((i < own.start) != (j < span.start) for i, j in ordered)
            ordered.append((own.start, span.start))
        return faults + sum(place(child, element, span, own) for child in element.children)

    faults = sum(place(each, None, range(len(output)), range(source_length)) for each in elements)
    for token, opening, closing in zip(output, before, after, strict=True):
        token.text = opening + token.text + closing
    return faults


def _best_run(worth: dict[int, int]) -> range:
    """The consecutive positions with the greatest sum."""
    best, best_sum, begin, total = range(0), 0, 0, 0
    for j, value in worth.items():
        if total <= 0 or j - 1 not in worth:
            begin, total = j, 0
        total += value
        if total > best_sum:
            best, best_sum = range(begin, j + 1), total
    return best
