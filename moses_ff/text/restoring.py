"""From the decoder's words to the translation that the user sees."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import regex

from moses_ff.text.codes import NUMBER
from moses_ff.text.markup import wrap
from moses_ff.text.masks import restore_order, unmask
from moses_ff.text.pair import Encoded, TextPair
from moses_ff.text.styles import give_capitals
from moses_ff.text.tokens import SPACES, Token, is_sign, is_word, joined

_CONTINUES_CODE = regex.compile(r"[\p{Latin}\d_]{2}")
_DOUBLE_QUOTES = ('"', "“”„", "«»")
_OPENING, _CLOSING = regex.compile(r"(?![„‚])\p{Ps}"), regex.compile(r"\p{Pe}")
_ENCLOSING = regex.compile(r'[\p{Ps}\p{Pe}"“”«»‹›]')
_SINGLE_QUOTES = "'‘’‚"
_FAULTS_FOR_ORDER = 100  # the wrong value in a placeholder is worse than a misplaced tag


class Restored(NamedTuple):
    text: str
    faults: int = 0  # what had to be mended; another translation may need less


def restore(
    pair: TextPair,
    source: Encoded,
    words: Iterable[tuple[str, Sequence[int]]],
    unknown: Collection[int],
) -> Restored:
    """`words` come with the source words that they are linked to, of which some are `unknown`."""
    piece, owners = source.piece, source.owners
    output = pair.target.tokens_of((word, [owners[i] for i in links]) for word, links in words)
    _keep_copies(output, piece.tokens, {owners[i] for i in unknown}, pair)
    output = [token for token in pair.target.spacing.spaced(output) if token.text.strip(SPACES)]
    if not any(map(is_word, output)):
        output = [replace(token, links=(i,)) for i, token in enumerate(piece.tokens)]
        _keep_copies(output, piece.tokens, range(len(output)), pair)
        faults = len(output)
    else:
        faults = 0
    output = unmask(output, piece.tokens)
    output[0].gap = ""
    faults += _FAULTS_FOR_ORDER * restore_order(output)
    pair.styles.give(output, piece.tokens, source.style, pair.target.truecaser)
    if not pair.source.truecaser.capitalises_nouns:
        give_capitals(output, piece.tokens, source.style, pair.target.truecaser)
    faults += _part_codes(output, piece.tokens)
    faults += _is_balanced(piece.tokens) and not _is_balanced(output)
    faults += _misquoted(output)
    if piece.accelerator:
        piece.accelerator.put_back(output, piece.tokens, pair.accelerators)
    if piece.elements:
        faults += wrap(output, piece.elements, len(piece.tokens))
    return Restored(joined(output), faults)


def _keep_copies(
    output: list[Token], source: Sequence[Token], unknown: Collection[int], pair: TextPair
) -> None:
    """What no rule translated is spelt and spaced as the source had it."""
    for token in output:
        token.links = tuple(i for i in token.links if i >= 0)
        if len(token.links) != 1 or (origin := source[token.links[0]]).text != token.text:
            continue
        if token.links[0] in unknown and not origin.code:
            token.text, token.is_copy = origin.written, True
            if is_sign(token.text) or pair.source.spacing.forms.get(origin.text):
                token.left, token.right = origin.left, origin.right


def _part_codes(output: Sequence[Token], source: Sequence[Token]) -> int:
    """Put a space where a word would become part of a code. Returns how many it took."""
    count = 0
    for before, token in pairwise(output):
        if token.gap or not (before.code or token.code):
            continue
        has_ending = before.code == NUMBER and not (token.code or token.left)  # 3rd
        as_source = any(i - 1 in before.links and not source[i].gap for i in token.links)
        if not (has_ending or as_source) and _CONTINUES_CODE.match(before.text[-1] + token.text):
            token.gap = " "
            count += 1
    return count


def _misquoted(output: Sequence[Token]) -> int:
    """How many tokens have moved into or out of quotes or brackets that no rule knows."""
    marks = [t.links[0] for t in output if t.is_copy and _ENCLOSING.fullmatch(t.text)]
    if len(marks) % 2:
        return 0
    in_source, in_output = sorted(marks), {*marks}
    count, is_inside = 0, False
    for token in output:
        count += bool(token.links) and all(
            bisect_left(in_source, i) % 2 != is_inside for i in token.links
        )
        is_inside ^= token.is_copy and token.links[0] in in_output
    return count


def _is_balanced(tokens: Sequence[Token]) -> bool:
    """Whether quotes and brackets come in pairs. A lone apostrophe may end a word."""
    signs = [token for token in tokens if not token.code and is_sign(token.text)]
    text = "".join(token.text for token in signs)
    singles = [token for token in signs if token.text in _SINGLE_QUOTES]
    return (
        len(_OPENING.findall(text)) == len(_CLOSING.findall(text))
        and all(sum(map(text.count, family)) % 2 == 0 for family in _DOUBLE_QUOTES)
        and (len(singles) % 2 == 0 or not any(token.gap for token in singles))
    )
