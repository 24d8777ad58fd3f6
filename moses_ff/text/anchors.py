"""What codes and tags show of a sentence pair's alignment, and mending the aligner's links by it.

With mended links, every rule that can apply has the same codes on both of its sides.
"""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from moses_ff.text.markup import Element
from moses_ff.text.masks import UNMATCHED
from moses_ff.text.tokens import MASK_START

Link = tuple[int, int]

_MOST_LINKS_TO_GUESS = 4


class Anchors(NamedTuple):
    codes: Sequence[Link] = ()
    elements: Sequence[tuple[int, int, int, int]] = ()  # the source's words, then the target's

    @classmethod
    def between(
        cls,
        codes: Sequence[Link],
        source_elements: Sequence[Element],
        target_elements: Sequence[Element],
        source_owners: Sequence[int],
        target_owners: Sequence[int],
    ) -> "Anchors":
        """From positions of tokens, and the token of each word."""
        if not (codes or source_elements):
            return cls()
        source, target = _Words(source_owners), _Words(target_owners)
        partners = _unique(target_elements)
        return cls(
            [(source.of(i, i + 1)[0], target.of(j, j + 1)[0]) for i, j in codes],
            [
                (*source.of(element.begin, element.end), *target.of(other.begin, other.end))
                for tag, element in _unique(source_elements).items()
                if (other := partners.get(tag))
            ],
        )

    def as_line(self) -> str:
        return json.dumps(self) if any(self) else ""

    @classmethod
    def from_line(cls, line: str) -> "Anchors":
        return cls(*json.loads(line)) if line else cls()

    def mend(self, source: str, target: str, alignment: str) -> tuple[str, str]:
        """The source, perhaps with a further word, and its links as in `0-0 1-2`."""
        if alignment and not any(self) and MASK_START not in target:
            return source, alignment
        numbers = map(int, alignment.replace("-", " ").split())
        links = set(zip(numbers, numbers, strict=True))
        whole = (0, source.count(" ") + 1, 0, target.count(" ") + 1)
        for begin, end, target_begin, target_end in (*self.elements, whole):
            sources, targets = range(begin, end), range(target_begin, target_end)
            links = {(i, j) for i, j in links if (i in sources) == (j in targets)}
            is_linked = any(i in sources for i, _ in links)
            if not is_linked and len(sources) * len(targets) <= _MOST_LINKS_TO_GUESS:
                links |= set(product(sources, targets))
        coded_sources, coded_targets = ({link[side] for link in self.codes} for side in (0, 1))
        links = {(i, j) for i, j in links if i not in coded_sources and j not in coded_targets}
        links |= {(i, j) for i, j in self.codes}
        # A rule that would invent a code is given a source word that no input has.
        masks = (j for j, word in enumerate(target.split(" ")) if MASK_START in word)
        if invented := [j for j in masks if j not in coded_targets]:
            words = source.split(" ")
            place = next((i for i, word in enumerate(words) if UNMATCHED in word), len(words))
            links |= {(place, j) for j in invented}
            source += f" {UNMATCHED}" * (place == len(words))
        return source, " ".join(f"{i}-{j}" for i, j in sorted(links))


class _Words:
    def __init__(self, owners: Sequence[int]) -> None:
        self._positions = [position for position, owner in enumerate(owners) if owner >= 0]
        self._owners = [owners[position] for position in self._positions]

    def of(self, begin: int, end: int) -> tuple[int, int]:
        """Those of the tokens [begin, end)."""
        first, last = bisect_left(self._owners, begin), bisect_right(self._owners, end - 1) - 1
        return self._positions[first], self._positions[last] + 1


def _unique(outermost: Sequence[Element]) -> dict[str, Element]:
    """By their opening tags, where those tell them apart."""
    elements = [element for outer in outermost for element in outer.walk()]
    first = {element.opening: element for element in reversed(elements)}
    last = {element.opening: element for element in elements}
    return {tag: element for tag, element in last.items() if first[tag] is element}
