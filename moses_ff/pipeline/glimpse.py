"""A small, even sample of a text that may not be tokenised or aligned yet, to size it by."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from moses_ff.corpus.aligned import AlignedCorpus, Text
from moses_ff.corpus.size import CorpusSize
from moses_ff.grammar.inputs import Inputs
from moses_ff.grammar.limits import Limits
from moses_ff.grammar.occurrences import Occurrences
from moses_ff.text.words import split_words

Split = Callable[[str], list[str]]

_MOST_CHARACTERS = 1_000_000
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff"  # scripts, from Thai to Han
_ROUGH_TOKEN = re.compile(
    rf"[{_UNSPACED}]{{1,2}}|[^\s!-/:-@\[-`{{-~\u3001\u3002\uff0c{_UNSPACED}]+|\S"
)
_LINK = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


def rough_tokens(line: str) -> list[str]:
    """About as many as a tokeniser finds in raw text."""
    return _ROUGH_TOKEN.findall(line)


@dataclass(frozen=True)
class Glimpse:
    sample: AlignedCorpus
    scale: float  # how many times as much the whole has

    @classmethod
    def of(
        cls,
        rows: Iterable[Sequence[str]],
        longest: int,
        split: Split = split_words,
        stretch: float = 1,
    ) -> "Glimpse":
        """A row has a source, a target and perhaps links. Pairs that are too long are left out.

        Without links, words are linked in order, which gives more rules than most corpora do.
        Each word that `split` finds stands for `stretch` tokens.
        """
        chosen, scale = evenly(rows)
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        words: tuple[list[int], list[int]] = [], []
        lengths, links = [], []
        for row in chosen:
            source, target = map(split, row[:2])
            if 0 < len(source) <= longest and 0 < len(target) <= longest:
                found = _links(len(source), len(target), *row[2:])
                links += [(len(words[0]) + i, len(words[1]) + j) for j, i in found]
                lengths.append((len(source), len(target)))
                for side, sentence in zip(words, (source, target), strict=True):
                    side.extend(map(numbers.__getitem__, sentence))
        if not lengths:
            return cls.of([("a", "a")], 1)
        sources, targets = map(Text, (np.array(w, np.int32) for w in words), np.array(lengths).T)
        link_ends = np.array(links, np.int32).reshape(-1, 2).T
        return cls(AlignedCorpus(list(numbers), sources, targets, *link_ends), scale * stretch)

    @property
    def size(self) -> CorpusSize:
        return CorpusSize.of(self.sample, self.scale)

    def occurrences(self, limits: Limits, inputs: Inputs | None = None) -> Occurrences:
        return Occurrences.of(self.sample, limits, inputs, self.scale)


def evenly(rows: Iterable[Sequence[str]]) -> tuple[list[Sequence[str]], float]:
    """Every so many rows, found in one pass, and how many times their characters all have."""
    chosen: list[Sequence[str]] = []
    step, held, total = 1, 0, 0
    for number, row in enumerate(rows):
        total += (size := sum(map(len, row[:2])))
        if number % step == 0:
            chosen.append(row)
            held += size
            if held > _MOST_CHARACTERS:
                chosen, step = chosen[::2], 2 * step
                held = sum(map(len, chain.from_iterable(each[:2] for each in chosen)))
    return chosen, max(1, total / max(held, 1))


def _links(sources: int, targets: int, given: str | None = None) -> list[tuple[int, int]]:
    """Each a target and a source position, in order."""
    if given is None:
        most = max(sources, targets)
        return [(k * targets // most, k * sources // most) for k in range(most)]
    found = {(int(j), int(i)) for i, j in _LINK.findall(given)}
    return sorted((j, i) for j, i in found if j < targets and i < sources)
