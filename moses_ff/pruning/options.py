"""How to prune, and from what."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from moses_ff.errors import InputError
from moses_ff.files import StrPath
from moses_ff.grammar.limits import Limits

METHODS = ("classifier", "top", "threshold", "significance", "entropy", "well-formed", "similarity")
MEASURES = ("count", "probability")
NEGATIVES = ("table", "unsearched", "searched")

_MOST_NEGATIVES = 10


@dataclass(frozen=True)
class PruneOptions:
    method: str = METHODS[0]
    keep: float | None = None  # the share of entries; by default the method's own threshold decides
    threshold: float | None = None  # in the method's own terms
    by: str = MEASURES[0]  # for the method "threshold"
    score: int | None = None  # which of the scores is p(e|f), from 0; by default Moses' choice
    protect_words: bool = True  # each source word keeps its likeliest translation

    # What the methods learn from.
    source: StrPath | None = None  # the training corpus
    target: StrPath | None = None
    alignment: StrPath | None = None
    limits: Limits = field(default_factory=Limits)  # that the table was extracted with
    source_parses: StrPath | None = None  # CoNLL-U
    target_parses: StrPath | None = None
    source_trees: StrPath | None = None  # bracketed
    target_trees: StrPath | None = None
    vectors: StrPath | None = None  # a bilingual model
    reordering: StrPath | None = None  # a lexicalised reordering table
    reordering_output: StrPath | None = None

    # The classifier.
    ini: StrPath | None = None  # a tuned system that uses the table
    dev: StrPath | None = None  # tokenised source text for it to translate
    moses: StrPath | None = None  # the program, for a phrase-based system
    classifier: StrPath | None = None  # a file to read or, if it is absent, to write
    features: Sequence[str] = ()  # groups; by default those that did best
    negatives: str = NEGATIVES[0]
    ratio: float = 3  # of negative examples to positive ones
    seed: int = 1

    def __post_init__(self) -> None:
        for name, choices in (("method", METHODS), ("by", MEASURES), ("negatives", NEGATIVES)):
            if getattr(self, name) not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}")
        has_keep, has_threshold = self.keep is not None, self.threshold is not None
        for wrong, cause in (
            (has_keep and not 0 < (self.keep or 0) <= 1, "--keep is a share, such as 0.05"),
            (has_keep and has_threshold, "give --keep or --threshold, not both"),
            (not math.isfinite(self.threshold or 0), "--threshold must be a number"),
            (
                has_keep and self.method == "well-formed",
                "well-formed ranks nothing, so it takes no --keep",
            ),
            (
                not 1 <= self.ratio <= _MOST_NEGATIVES,
                f"--ratio must be from 1 to {_MOST_NEGATIVES}",
            ),
            (bool(self.source) != bool(self.target), "--source and --target go together"),
            (
                self.reordering_output and not self.reordering,
                "--reordering-output needs --reordering",
            ),
            (
                (self.classifier or self.features) and self.method != "classifier",
                "--classifier and --features are for --method classifier",
            ),
        ):
            if wrong:
                raise InputError(cause)

    @property
    def learns(self) -> bool:
        """Whether a classifier must be trained."""
        is_saved = self.classifier and Path(self.classifier).exists()
        return self.method == "classifier" and not is_saved

    @property
    def parses(self) -> list[StrPath | None]:
        return [self.source_parses, self.target_parses, self.source_trees, self.target_trees]

    @property
    def settings(self) -> dict[str, object]:
        """Without the names of files."""
        names = "method keep threshold by score protect_words limits features negatives ratio seed"
        given = [bool(path) for path in self.parses]
        return {"parses": given, **{name: getattr(self, name) for name in names.split()}}

    @property
    def inputs(self) -> list[StrPath]:
        corpus = [self.source, self.target, self.alignment, *self.parses]
        return list(filter(None, [*corpus, self.vectors, self.reordering, self.ini, self.dev]))
