"""Moses' heuristics for making one word alignment from those of the two directions."""

from collections import defaultdict
from collections.abc import Callable, Set
from functools import partial

Link = tuple[int, int]
"""A source position and a target position."""

# The order of the steps, like that of the links, decides between competing links.
_STRAIGHT = ((0, -1), (-1, 0), (0, 1), (1, 0))
_DIAGONAL = (*_STRAIGHT, (-1, -1), (1, -1), (-1, 1), (1, 1))


def _by_target(link: Link) -> Link:
    return link[1], link[0]


def _grow(
    forward: Set[Link],
    reverse: Set[Link],
    steps: tuple[Link, ...],
    final_new_words: int | None = None,
) -> Set[Link]:
    """Extend the intersection to neighbouring links of the union that cover a new word.

    The final step then takes links anywhere that cover at least `final_new_words` new words.
    """
    links = set(forward & reverse)
    sources = {source for source, _ in links}
    targets = {target for _, target in links}

    def add(link: Link, new_words: int) -> None:
        if (link[0] not in sources) + (link[1] not in targets) >= new_words:
            links.add(link)
            sources.add(link[0])
            targets.add(link[1])

    union, disputed = forward | reverse, forward ^ reverse
    neighbours = defaultdict(list)
    for source_step, target_step in steps:
        for source, target in disputed:
            if (origin := (source - source_step, target - target_step)) in union:
                neighbours[origin].append((source, target))
    origins = sorted(neighbours, key=_by_target)
    size = 0
    while size != len(links):
        size = len(links)
        for origin in filter(links.__contains__, origins):  # sees links added during the sweep
            for link in neighbours[origin]:
                add(link, 1)

    if final_new_words:
        for direction in (forward, reverse):
            for link in sorted(direction - links, key=_by_target):
                add(link, final_new_words)
    return links


HEURISTICS: dict[str, Callable[[Set[Link], Set[Link]], Set[Link]]] = {
    "grow-diag-final-and": partial(_grow, steps=_DIAGONAL, final_new_words=2),
    "grow-diag-final": partial(_grow, steps=_DIAGONAL, final_new_words=1),
    "grow-diag": partial(_grow, steps=_DIAGONAL),
    "grow-final-and": partial(_grow, steps=_STRAIGHT, final_new_words=2),
    "grow-final": partial(_grow, steps=_STRAIGHT, final_new_words=1),
    "grow": partial(_grow, steps=_STRAIGHT),
    "intersect": lambda forward, reverse: forward & reverse,
    "union": lambda forward, reverse: forward | reverse,
    "srctotgt": lambda forward, reverse: reverse,
    "tgttosrc": lambda forward, reverse: forward,
}
DEFAULT_HEURISTIC = "grow-diag-final-and"


def symmetrize(forward: Set[Link], reverse: Set[Link], heuristic: str) -> list[Link]:
    """Combine two alignments of a sentence pair, as Moses' `symal` does.

    `forward` links each target word at most once, and `reverse` each source word.
    """
    return sorted(HEURISTICS[heuristic](forward, reverse))
