"""All that the rest of the package knows about a family of models.

A family subclasses `RuleMethod` or `FillerMethod` in its own folder, and has a line in
registry.py. Its scorer in native/semantic/ declares the keys of its line and its scores.

    method = METHODS["mean"].seeded(2)
    method.train(corpus, "vectors.model", threads)
    method.features()  # {"SemSource": "SemanticNonterminal side=source similarity=cosine"}

Commands import every method, so a method imports its training code only when it trains.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

from moses_ff import _engine
from moses_ff.corpus.aligned import AlignedCorpus
from moses_ff.corpus.size import CorpusSize
from moses_ff.errors import InputError
from moses_ff.files import StrPath
from moses_ff.machine.memory import Needs, beside, within_budget


class GapFit(NamedTuple):
    similarity: float  # of the gap's vector and the phrase that fills it
    nearest: Sequence[tuple[str, float]]  # training phrases, by cosine with the gap's vector


# From the vectors that a rule carries, the number of a gap, and the tokenised phrase in it.
GapExplainer = Callable[[bytes, int, str], GapFit]


@dataclass(frozen=True)
class Method(ABC):
    """A way to give rules their vectors, with the settings that its model is trained with."""

    # A dataclass with a seed, or None if nothing is learnt. Methods with equal kinds and settings
    # share their model.
    settings: Any = None

    name: ClassVar[str]  # as --method takes it
    kind: ClassVar[str]  # that its model's file records
    feature: ClassVar[str] = "SemanticNonterminal"  # the first word of its line in moses.ini
    keys: ClassVar[str]  # the end of that line
    encoders: ClassVar[tuple[str, ...]] = ()  # that `with_encoder` takes; the first is the default
    most_shuffled_rules: ClassVar[int]  # that the native code samples, for all shapes together
    lists_scores: ClassVar[bool] = True  # under each rule of an explanation

    def seeded(self, seed: int) -> "Method":
        return replace(self, settings=self.settings and replace(self.settings, seed=seed))

    def with_encoder(self, encoder: str) -> "Method":
        raise InputError(f"the method {self.name} has no choice of encoder")

    # Training

    @abstractmethod
    def train(self, corpus: AlignedCorpus, output: StrPath, threads: int | None) -> None:
        """Write the model. It must depend on the settings, and not on the threads."""

    @abstractmethod
    def training_bytes(self, size: CorpusSize) -> float:
        """The most that `train` holds, beside the corpus and the libraries."""

    @abstractmethod
    def model_bytes(self, size: CorpusSize) -> float:
        """An estimate of the file's size."""

    def library_bytes(self) -> int:
        """What `train` imports, and so stays in memory."""
        return 0

    def training_needs(self, size: CorpusSize) -> Needs:
        return {"training vectors": self.training_bytes(size) + size.bytes_at(word=6, type=0)}

    def budgeted(self, size: Callable[[], CorpusSize]) -> AbstractContextManager[object]:
        """For a command that only trains."""
        return within_budget(lambda: beside(self.library_bytes(), self.training_needs(size())))

    # Decoding

    def features(self, model: StrPath | None = None) -> dict[str, str]:
        """The features that read this model, or a new one: how each is named, and its line."""
        return {"SemSource": f"{self.feature} {self.keys}"}

    @property
    def scorer(self) -> _engine.ScorerType:
        """What the native registry has for the first of `features`."""
        wanted = self.feature, self.kind
        return next(s for s in _engine.SCORER_TYPES if (s.feature, s.model_kind) == wanted)

    @property
    def needs_parses(self) -> bool:
        """Of the corpus to decorate, and of the input to translate."""
        return self.scorer.input_key == "parses"

    # Explaining

    def gap_explainer(self, model: StrPath) -> GapExplainer | None:
        return None

    def reading_guide(self, weights: Sequence[float]) -> str:
        """What the page of an explanation says about the numbers on it."""
        return "Under a rule is what the feature adds to its score: above 0, it fits here."


class RuleMethod(Method):
    """A rule's vectors follow from the rule alone."""

    most_shuffled_rules = 1_000_000

    @abstractmethod
    def decoration(
        self, model: _engine.ModelFile, corpus: _engine.Corpus, *, stores: bool
    ) -> _engine.Decoration:
        """Unless it `stores` the vectors, a packed table computes them at lookup."""


class FillerMethod(Method):
    """A gap's vector pools those of the phrases that fill it in the corpus."""

    most_shuffled_rules = 200_000
    lists_scores = False
    pools_by_median: ClassVar[bool] = False  # which needs all fillers at once; otherwise the mean

    @abstractmethod
    def filler_encoder(
        self, model: _engine.ModelFile, parses: StrPath | None
    ) -> _engine.FillerEncoder: ...

    @abstractmethod
    def filler_values(self, model: StrPath | None) -> int:
        """For each filler, with that model or else with the one that `train` will write."""

    def encoder_bytes(self, size: CorpusSize) -> float:
        """What `filler_encoder` holds beside the model."""
        return 0

    def reading_guide(self, weights: Sequence[float]) -> str:
        counts = f"weight{'s' * (len(weights) > 1)} {' and '.join(f'{w:.3g}' for w in weights)}"
        return (
            "Similarity is the cosine between a gap’s vector and the words that fill it, and counts"
            f" with the {counts}. The nearest training phrases show what the gap expects."
        )
