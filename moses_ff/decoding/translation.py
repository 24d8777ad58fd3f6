"""What the decoder returns."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import getitem

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.decoding.derivation import Derivation, build_derivation, join_derivations
from moses_ff.errors import InputError


@dataclass(frozen=True)
class Translation:
    text: str
    score: float  # the weighted sum of the features
    features: Mapping[str, tuple[float, ...]]
    _build_derivation: Callable[[], Derivation] | None = field(repr=False, compare=False)

    @cached_property
    def derivation(self) -> Derivation:
        if self._build_derivation is None:
            raise InputError("this translation was made with derivations=False, so it has none")
        return self._build_derivation()

    @property
    def alignment(self) -> list[tuple[int, int]]:
        """Source-target links between the tokenised words, counted from 0."""
        return self.derivation.alignment()

    def __reduce__(self) -> tuple[object, ...]:
        """The engine's record cannot be pickled, so the derivation is built now."""
        built = partial(getitem, [self.derivation], 0) if self._build_derivation else None
        return Translation, (self.text, self.score, self.features, built)


@dataclass(frozen=True, eq=False)
class NBest:
    """Translations, best first: one by one, or in bulk through the fields."""

    texts: list[str]
    scores: NDArray[np.float32]
    features: NDArray[np.float32]  # a row for each translation
    columns: Mapping[str, slice]  # of each feature
    _build_derivation: Callable[[int], Derivation] | None = field(repr=False)
    sentence_id: int = 0
    unknown_words: Sequence[str] = ()  # those that no rule translates alone, from right to left
    # For each translation, by table and name. There are none if no rule has any.
    sparse_scores: Sequence[Mapping[tuple[int, str], float]] = ()
    graphs: Mapping[int, _engine.SearchGraph] = field(default_factory=dict, repr=False)  # by shift

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[Translation]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, rank: int) -> Translation:
        rank = range(len(self))[rank]
        values = self.features[rank].tolist()
        return Translation(
            self.texts[rank],
            float(self.scores[rank]),
            {name: tuple(values[columns]) for name, columns in self.columns.items()},
            partial(self._build_derivation, rank) if self._build_derivation else None,
        )

    def __reduce__(self) -> tuple[object, ...]:
        build = self._build_derivation
        built = partial(getitem, list(map(build, range(len(self))))) if build else None
        details = self.sentence_id, self.unknown_words, self.sparse_scores
        return NBest, (self.texts, self.scores, self.features, self.columns, built, *details)


def nbest_of(
    found: _engine.Translations, columns: Mapping[str, slice], shift: int, has_derivations: bool
) -> NBest:
    width = max(each.stop for each in columns.values())
    return NBest(
        found.texts,
        found.totals,
        found.scores.reshape(-1, width),
        columns,
        (lambda rank: build_derivation(found.derivation(rank), shift)) if has_derivations else None,
        unknown_words=found.unknown_words,
        sparse_scores=found.sparse_scores,
        graphs={shift: found.graph} if len(found.graph.totals) else {},
    )


def join_best(pieces: Sequence[NBest]) -> NBest:
    """The one translation that the best of each piece make together."""

    def joined(_rank: int) -> Derivation:
        return join_derivations([piece[0].derivation for piece in pieces])

    sparse: Counter[tuple[int, str]] = Counter()
    for piece in pieces:
        sparse.update(*piece.sparse_scores[:1])
    return NBest(
        [" ".join(filter(None, (piece.texts[0] for piece in pieces)))],
        np.sum([piece.scores[:1] for piece in pieces], axis=0),
        np.sum([piece.features[:1] for piece in pieces], axis=0),
        pieces[0].columns,
        joined if pieces[0]._build_derivation else None,
        unknown_words=[word for piece in reversed(pieces) for word in piece.unknown_words],
        sparse_scores=[sparse] if sparse else [],
        graphs={shift: graph for piece in pieces for shift, graph in piece.graphs.items()},
    )
