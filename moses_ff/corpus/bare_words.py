"""A sentence's words in a form that is the same whether it is raw or tokenised."""

import html
import unicodedata

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+|\p{{L}}\p{{M}}*")


def bare_words(sentence: str) -> list[str]:
    """Without case, punctuation or numbers. In a script without spaces, each letter is a word."""
    return _WORD.findall(unicodedata.normalize("NFKC", html.unescape(sentence)).casefold())
