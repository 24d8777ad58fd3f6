"""The chart decoder, for tokenised text."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from moses_ff import _engine
from moses_ff.arguments import require_list
from moses_ff.decoding.config import Config, Search, check_config
from moses_ff.decoding.feature_specs import FeatureSpec, own_feature_spec
from moses_ff.decoding.ini import Ini, Line
from moses_ff.decoding.loading import Loaded
from moses_ff.decoding.translation import NBest, Translation, join_best, nbest_of
from moses_ff.decoding.two_pass import engine_for
from moses_ff.decoding.weights import Weights, checked_weights, parse_weights
from moses_ff.decoding.xml_input import Supplied, parse_input, segment_id, weight_changes
from moses_ff.errors import InputError
from moses_ff.files import StrPath
from moses_ff.machine.parallel import ordered_map

if TYPE_CHECKING:
    from moses_ff.feature import Feature, NativeFeature

MAX_NBEST = 100_000
MAX_PIECE_LENGTH = 998  # what Moses' glue grammar spans; longer sentences are cut

_SENTENCE_ENDS = frozenset(".!?。！？")
_FORCES = {"exclusive": _engine.Force.EXCLUDES, "constraint": _engine.Force.CONSTRAINS}
_SENTENCES_AHEAD = 32  # a thread, so that one long sentence does not idle the others


class _Wanted(NamedTuple):
    size: int
    distinct: bool
    derivations: bool
    graph: _engine.GraphExtent


class Decoder:
    """A loaded system. It never changes, and any number of threads may use it.

    `features` adds features of one's own by name, and `weights` overrides or adds weights.
    """

    def __init__(
        self,
        ini: StrPath | Ini,
        *,
        features: "Mapping[str, Feature | NativeFeature] | None" = None,
        weights: Mapping[str, Sequence[float]] | None = None,
        threads: int | None = None,
    ) -> None:
        self.ini = ini if isinstance(ini, Ini) else Ini.read(ini)
        self._own_features = features
        own = [own_feature_spec(*named) for named in (features or {}).items()]
        config = check_config(self.ini, own, weights)
        self._loaded = Loaded(config, threads)
        edges = accumulate((feature.size for feature in config.features), initial=0)
        self.columns: Mapping[str, slice] = {
            feature.name: slice(*ends)
            for feature, ends in zip(config.features, pairwise(edges), strict=True)
        }
        widest = max(table.max_span or MAX_PIECE_LENGTH + 2 for table in config.tables)
        self._piece_length = max(1, min(MAX_PIECE_LENGTH, widest - 2))
        self._configure(config)

    @property
    def features(self) -> tuple[FeatureSpec, ...]:
        """In the order of n-best lists. Each has `name`, `size`, `score_names` and `tuneable`."""
        return self.config.features

    @property
    def weights(self) -> Weights:
        return dict(self.config.weights)

    @property
    def search(self) -> Search:
        return self.config.search

    def with_weights(self, weights: Mapping[str, Sequence[float]]) -> "Decoder":
        """A decoder with some weights changed. It shares all that this one has loaded."""
        return self._variant(weights={**self.weights, **checked_weights(self.features, weights)})

    def with_tagged_weights(self, sentence: str) -> "Decoder":
        """This decoder, unless the sentence has a tag <weight-overwrite/>."""
        if self.config.has_tree_input:
            return self
        decoder = self
        for text in weight_changes(sentence, self.search.xml_input):
            line = Line(None, text, "<weight-overwrite>", is_flag=True)
            decoder = decoder.with_weights(parse_weights([line], self.features, decoder.weights))
        return decoder

    def with_search(self, **settings: Any) -> "Decoder":
        """Likewise, with some fields of `Search` changed."""
        return self._variant(search=replace(self.search, **settings))

    def translate(self, sentence: str) -> Translation:
        return _best(self.nbest(sentence, 1))

    def translate_batch(
        self, sentences: Iterable[str], *, threads: int | None = None
    ) -> list[Translation]:
        return list(map(_best, self.nbest_batch(sentences, 1, threads=threads)))

    def nbest(
        self,
        sentence: str,
        size: int,
        *,
        distinct: bool = True,
        derivations: bool = True,
        graph: _engine.GraphExtent = _engine.GraphExtent.NONE,
    ) -> NBest:
        """The `size` best translations or, if not `distinct`, derivations.

        Without `derivations` it is quicker, and they and the alignments cannot be asked for.
        The list is empty if forced decoding cannot reach a reference.
        """
        wanted = _Wanted(size, distinct, derivations, graph)
        return self.with_tagged_weights(sentence)._decode(sentence, 0, wanted, None)

    def nbest_batch(
        self,
        sentences: Iterable[str],
        size: int,
        *,
        distinct: bool = True,
        derivations: bool = True,
        graph: _engine.GraphExtent = _engine.GraphExtent.NONE,
        threads: int | None = None,
        origin: str = "the input",
    ) -> Generator[NBest, None, None]:
        """`nbest` for each sentence, in order, as soon as it is ready.

        Errors name the sentence as a line of `origin`.
        """
        require_list(sentences, "sentences")
        cancellation, wanted = _engine.Cancellation(), _Wanted(size, distinct, derivations, graph)

        def tasks() -> Iterator[tuple[Decoder, int, str]]:
            decoder = self  # a tag's weights hold for the later sentences too
            for index, sentence in enumerate(sentences):
                with at_line(origin, index + 1):
                    decoder = decoder.with_tagged_weights(sentence)
                yield decoder, index, sentence

        def decode(task: tuple[Decoder, int, str]) -> NBest:
            decoder, index, sentence = task
            with at_line(origin, index + 1):
                return decoder._decode(sentence, index, wanted, cancellation)

        def results() -> Generator[NBest, None, None]:
            try:
                yield from ordered_map(decode, tasks(), threads, lookahead=_SENTENCES_AHEAD)
            finally:
                cancellation.request()

        return results()

    def requests(
        self, sentence: str, best: int = 1, sentence_id: int = 0, **options: Any
    ) -> dict[int, _engine.Request]:
        """For `engine`: the sentence, or the pieces of one that is too long, by first word."""
        words, supplied = parse_input(sentence, self.search.xml_input)
        force = _FORCES.get(self.search.xml_input, _engine.Force.COMPETES)
        cuts = _cuts(words, supplied, self._piece_length)

        def request(begin: int, end: int) -> _engine.Request:
            tags = [
                _engine.SuppliedTranslation(
                    _engine.Span(tag.begin - begin + 1, tag.end - begin + 1),
                    tag.words,
                    tag.score,
                    force,
                )
                for tag in supplied
                if begin <= tag.begin and tag.end <= end
            ]
            wanted = best if len(cuts) == 2 else 1
            made = _engine.Request(words[begin:end], tags, best=wanted, **options)
            for key, text in self._loaded.references.annotations(sentence_id).items():
                made.annotate(key, text)
            return made

        return {begin: request(begin, end) for begin, end in pairwise(cuts)}

    def rules_searched(self, sentence: str) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
        """For pruning: the keys of the rules in the best translation, and of all in the lattice."""
        requests = self.requests(sentence, with_rule_keys=True)
        found = [self.engine.decode(request, None) for request in requests.values()]
        used = np.concatenate([each.used_rules for each in found])
        return used, np.concatenate([each.lattice_rules for each in found])

    def __reduce__(self) -> tuple[object, ...]:
        """Another process loads the models again, from the same files."""
        ini = replace(self.ini.moved_to(self.ini.folder.resolve()), tries_working_directory=False)
        return _reloaded, (ini, self._own_features, self.weights, self.search)

    def _variant(self, **changes: Any) -> "Decoder":
        variant = object.__new__(type(self))  # copy() would load it again
        vars(variant).update(vars(self))
        variant._configure(replace(self.config, **changes))
        return variant

    def _configure(self, config: Config) -> None:
        self.config, self.engine = config, engine_for(self._loaded, config)

    def _decode(
        self, sentence: str, index: int, wanted: _Wanted, cancellation: _engine.Cancellation | None
    ) -> NBest:
        size, distinct, derivations, graph = wanted
        if not 1 <= size <= MAX_NBEST:
            raise InputError(f"the size of an n-best list must be between 1 and {MAX_NBEST:,}")
        tagged_id = None if self.config.has_tree_input else segment_id(sentence)
        sentence_id = self.config.first_id + index if tagged_id is None else tagged_id
        options = {"distinct": distinct, "with_derivations": derivations, "graph": graph}
        pieces = []
        for begin, request in self.requests(sentence, size, sentence_id, **options).items():
            found = self.engine.decode(request, cancellation)
            pieces.append(nbest_of(found, self.columns, begin, derivations))
        if not (all(pieces) or self._loaded.references):
            raise InputError(
                "no derivation covers the sentence; is the glue grammar missing,"
                " or do exclusive tags overlap?"
            )
        best = join_best(pieces) if len(pieces) > 1 and all(pieces) else min(pieces, key=len)
        return replace(best, sentence_id=sentence_id)


def _best(found: NBest) -> Translation:
    if not found:
        raise InputError(f"no derivation gives a reference of sentence {found.sentence_id}")
    return found[0]


@contextmanager
def at_line(origin: str, number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{origin}, line {number}: {error}") from None


def _reloaded(ini: Ini, features: Any, weights: Weights, search: Search) -> Decoder:
    return Decoder(ini, features=features, weights=weights).with_search(**vars(search))


def _cuts(words: Sequence[str], supplied: Sequence[Supplied], longest: int) -> list[int]:
    """The ends of pieces of at most `longest` words, at ends of sentences where there are any."""
    inside_tags = {i for each in supplied for i in range(each.begin + 1, each.end)}
    cuts = [0]
    while len(words) - cuts[-1] > longest:
        cuts.append(
            max(
                range(cuts[-1] + 1, cuts[-1] + longest + 1),
                key=lambda i: (i not in inside_tags, words[i - 1] in _SENTENCE_ENDS, i),
            )
        )
    return [*cuts, len(words)]
