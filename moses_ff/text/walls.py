"""Walls: layout that no word may cross, such as indentation, a tab, `\\n` or `<li>`.

What lies between two walls is translated on its own.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import regex

from moses_ff.text.codes import BREAK, COUNT, MESSAGE_CHOICE
from moses_ff.text.markup import partners, tag_name
from moses_ff.text.tokens import SPACES, Token, is_word, joined

_LAYOUT = regex.compile(r"[\t\n]|   ")
_MAY_HAVE_WALLS = regex.compile(rf"[<\[{{\\]|{_LAYOUT.pattern}")
_ALWAYS_BLOCK = regex.compile(r"</?(?:br|hr|p|div|li|ul|ol|tr|td|th)\b(?![-:])", regex.IGNORECASE)
# Alone, such a tag is more likely the <table> or <option> of a usage line.
_BLOCK_IF_PAIRED = regex.compile(
    r"h[1-6]|table|thead|tbody|caption|d[dlt]|blockquote|section|article|header|footer|nav|aside"
    r"|figure|figcaption|option|title|head|body|html|legend|summary"
)
_DEEPEST_ELEMENT = 20


def cut_at_walls(line: str, tokens: list[Token]) -> tuple[list[list[Token]], list[str]]:
    """The stretches that have words, and the text before, between and after them."""
    if not _MAY_HAVE_WALLS.search(line) and any(map(is_word, tokens)):
        indentation, tokens[0].gap = tokens[0].gap, ""
        return [tokens], [indentation, line[len(line.rstrip(SPACES)) :]]
    is_wall = _wall_tokens(tokens)
    stretches: list[list[Token]] = [[]]
    walls = [""]

    def close() -> None:
        if any(map(is_word, stretches[-1])):
            walls[-1] += stretches[-1][0].gap
            stretches[-1][0].gap = ""
            stretches.append([])
            walls.append("")
        else:
            walls[-1] += joined(stretches[-1])
            stretches[-1].clear()

    for i, token in enumerate(tokens):
        if i in is_wall:
            close()
            walls[-1] += token.gap + token.text
            continue
        if token.gap != " " and _LAYOUT.search(token.gap):
            close()
        stretches[-1].append(token)
    close()
    walls[-1] += line[len(line.rstrip(SPACES)) :]
    return stretches[:-1], walls


def _wall_tokens(tokens: Sequence[Token]) -> set[int]:
    closing_of = partners(tokens)
    closings = set(closing_of.values())
    walls = set(_choice_syntax(tokens))
    depth = 0
    for i, token in enumerate(tokens):
        if not token.code:
            continue
        name, closes = tag_name(token)
        depth += (i in closing_of) - (i in closings)
        if (
            token.code == BREAK
            or _ALWAYS_BLOCK.match(token.text)
            or (closes and i not in closings)
            or (i in closing_of and (depth > _DEEPEST_ELEMENT or _BLOCK_IF_PAIRED.fullmatch(name)))
        ):
            walls.add(i)
        elif i in closing_of and i - 1 in closings and not token.gap:  # <a>One</a><a>Two</a>
            walls |= {i - 1, i}
    # A pair of tags with a wall between them, or on one of them, is a pair of walls.
    walls_before = list(
        accumulate(
            (i in walls or bool(_LAYOUT.search(token.gap)) for i, token in enumerate(tokens)),
            initial=0,
        )
    )
    for opening, closing in closing_of.items():
        if opening in walls or walls_before[closing + 1] > walls_before[opening + 1]:
            walls |= {opening, closing}
    return walls


def _choice_syntax(tokens: Sequence[Token]) -> Iterator[int]:
    """All but the messages of ICU's `{n, plural, one {# file} other {# files}}`.

    It makes a code of the `#`, which stands for the number.
    """
    in_choice: list[bool] = []  # for each open brace, whether it is a choice's or a message's
    for i, token in enumerate(tokens):
        if token.code == MESSAGE_CHOICE:
            in_choice.append(True)
        elif in_choice and token.text == "{":
            in_choice.append(False)
        elif in_choice and not token.text.strip("}"):
            del in_choice[-len(token.text) :]
        elif not (in_choice and in_choice[-1]):
            if in_choice and token.text == "#":
                token.code = COUNT
            continue
        yield i
