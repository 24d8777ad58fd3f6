"""Splitting words into subwords with subword-nmt's byte-pair encoding."""

import io
from collections.abc import Mapping, Sequence

from moses_ff.machine.child_process import filter_lines


def learn_merges(word_counts: Mapping[str, int], limit: int) -> list[str]:
    """Up to `limit` merges, each two symbols with a space between them."""
    entries = [f"{word} {count}" for word, count in word_counts.items() if len(word) > 1]
    if not entries:
        return []
    # In this process it would draw its own progress bar, whatever the logging settings.
    arguments = ["--dict-input", "--symbols", str(limit)]
    _version, *merges = filter_lines("subword_nmt.learn_bpe", arguments, entries)
    return merges


class SubwordSplitter:
    def __init__(self, merges: Sequence[str]) -> None:
        from subword_nmt.apply_bpe import BPE

        if not merges or any(len(merge.split(" ")) != 2 for merge in merges):
            raise ValueError("each merge must be two symbols")  # BPE would exit the program
        self._encoding = BPE(io.StringIO("\n".join(["#version: 0.2", *merges])), separator="")

    def split(self, word: str) -> list[str]:
        pieces: list[str] = self._encoding.segment_tokens([word])
        return pieces
