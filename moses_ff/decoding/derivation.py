"""The tree of rules behind a translation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from moses_ff import _engine

GAPS = ("[X][X]", "[X][S]")
MARKERS = ("<s>", "</s>")
UNKNOWN_WORD, SUPPLIED, JOINED = -1, -2, -3


@dataclass(frozen=True, eq=False)
class Derivation:
    """A rule applied to a span, with the derivations that fill its gaps.

    Glue rules nest as deep as the sentence is long, so use `walk` rather than recursion.
    """

    span: tuple[int, int]  # words [begin, end) of the input, in which <s> is word 0
    label: str
    source: tuple[str, ...]
    target: tuple[str, ...]
    links: tuple[tuple[int, int], ...]  # between positions of the two sides, gaps included
    table: int  # its index, or UNKNOWN_WORD, SUPPLIED or JOINED
    scores: tuple[float, ...]  # of this rule alone, unweighted, in the decoder's order
    future_score: float = field(repr=False)
    vectors: bytes = field(repr=False)  # see VectorModel.gap_vectors
    children: tuple["Derivation", ...] = field(repr=False)  # in source order

    def walk(self) -> Iterator["Derivation"]:
        """This and all below it, parents first."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def source_positions(self) -> list[int]:
        """Where in the input each symbol of the source side begins."""
        children, position, positions = iter(self.children), self.span[0], []
        for symbol in self.source:
            positions.append(position)
            position = next(children).span[1] if symbol in GAPS else position + 1
        return positions

    def target_parts(self) -> list["str | Derivation"]:
        """The target side with each gap replaced by its child."""
        gaps = [i for i, symbol in enumerate(self.source) if symbol in GAPS]
        child_at = dict(zip(gaps, self.children, strict=True))
        parts: list[str | Derivation] = list(self.target)
        for source, target in self.links:
            parts[target] = child_at.get(source, parts[target])
        return parts

    def target_words(self) -> Iterator[tuple[str, list[int]]]:
        """Each output word with the input positions that it is linked to."""
        return ((word, linked) for _, word, linked in self.words_by_rule())

    def words_by_rule(self) -> Iterator[tuple["Derivation", str, list[int]]]:
        """The same, each after the rule that it comes from."""
        waiting: list[Derivation | tuple[Derivation, str, list[int]]] = [self]
        while waiting:
            item = waiting.pop()
            if not isinstance(item, Derivation):
                yield item
                continue
            positions = item.source_positions()
            for at, part in reversed(list(enumerate(item.target_parts()))):
                if isinstance(part, Derivation):
                    waiting.append(part)
                elif part not in MARKERS:
                    waiting.append((item, part, [positions[i] for i, j in item.links if j == at]))

    def alignment(self) -> list[tuple[int, int]]:
        """Sorted source-target links between words, counted from 0."""
        words = enumerate(self.target_words())
        return sorted((source - 1, target) for target, (_, linked) in words for source in linked)

    def __reduce__(self) -> tuple[object, ...]:
        """As a flat list, since pickle would recurse."""
        rules = [({**vars(node), "children": ()}, len(node.children)) for node in self.walk()]
        return _nested, (rules,)


def _nested(rules: Sequence[tuple[dict[str, Any], int]]) -> Derivation:
    """From each rule's fields and number of children, parents first."""
    finished: list[Derivation] = []
    for fields, gaps in reversed(rules):
        children = tuple(finished.pop() for _ in range(gaps))
        finished.append(Derivation(**fields | {"children": children}))
    return finished[0]


def build_derivation(steps: Sequence[_engine.Step], shift: int = 0) -> Derivation:
    """From the engine's steps, for a sentence that began `shift` words into the input."""
    finished: list[Derivation] = []
    for step in reversed(steps):
        source = tuple(step.source)
        children = tuple(finished.pop() for symbol in source if symbol in GAPS)
        begin, end = step.span
        finished.append(
            Derivation(
                (begin + shift, end + shift),
                step.label,
                source,
                tuple(step.target),
                tuple(step.links),
                step.table,
                tuple(step.scores),
                step.future_score,
                step.vectors,
                children,
            )
        )
    return finished[0]


def join_derivations(parts: Sequence[Derivation]) -> Derivation:
    """One root over the pieces of a sentence that was too long to translate whole."""
    gaps = (GAPS[1],) * len(parts)
    links = tuple((i, i) for i in range(len(parts)))
    span = (0, parts[-1].span[1])
    nothing = (0.0,) * len(parts[0].scores)
    return Derivation(span, "S", gaps, gaps, links, JOINED, nothing, 0.0, b"", tuple(parts))
