"""What there is to say about one translation, apart from how it is shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.derivation import GAPS, UNKNOWN_WORD, Derivation
from moses_ff.decoding.feature_specs import FeatureSpec
from moses_ff.errors import InputError
from moses_ff.models.method import GapExplainer
from moses_ff.text.escaping import unescape
from moses_ff.text.words import split_words

MAX_WORDS = 200

Side = tuple[str | int, ...]  # words, and gaps by their numbers from 1


@dataclass(frozen=True)
class Substitution:
    """A gap and what filled it. Without a vector on the gap, there is no similarity."""

    filler: "RuleUse"
    similarity: float | None
    nearest: tuple[tuple[str, float], ...]  # training phrases, by cosine with the gap's vector


@dataclass(frozen=True)
class RuleUse:
    source: Side
    target: Side
    covers: str
    gives: str
    is_unknown_word: bool
    substitutions: tuple[Substitution, ...]
    scores: tuple[tuple[str, float], ...]  # those that the method lists and are not 0, weighted

    @property
    def listed_scores(self) -> str:
        return " · ".join(f"{name} {score:+.3f}" for name, score in self.scores)


@dataclass(frozen=True)
class Explanation:
    sentence: str
    translation: str
    without_feature: str | None  # None if the system has no semantic feature
    feature_weight: float | None  # None unless the feature has just one
    pieces: tuple[RuleUse, ...]  # that the glue rules joined, from left to right
    reading_guide: str = ""  # to the feature's numbers
    without_rescorer: str | None = None  # None if the system has none


def checked_tokens(sentence: str) -> list[str]:
    if len(tokens := split_words(sentence)) > MAX_WORDS:
        raise InputError(f"explain takes at most {MAX_WORDS} words, and this has {len(tokens)}")
    return tokens


def explain_pieces(
    decoder: Decoder,
    root: Derivation,
    tokens: Sequence[str],
    listing: Sequence[FeatureSpec],
    explain_gap: GapExplainer | None,
) -> tuple[RuleUse, ...]:
    """Each rule has the scores of the features in `listing`."""
    listed = [
        (name, decoder.columns[feature.name].start + i, decoder.weights[feature.name][i])
        for feature in listing
        for i, name in enumerate(feature.score_names)
    ]

    def covered(node: Derivation) -> str:
        return " ".join(tokens[node.span[0] - 1 : node.span[1] - 1])

    def substitution(parent: Derivation, gap: int) -> Substitution:
        child = parent.children[gap]
        if not (explain_gap and parent.vectors):
            return Substitution(use(child), None, ())
        fit = explain_gap(parent.vectors, gap, covered(child))
        nearest = ((unescape(text), cosine) for text, cosine in fit.nearest)
        return Substitution(use(child), fit.similarity, tuple(nearest))

    def use(node: Derivation) -> RuleUse:
        numbers = iter(range(1, len(node.children) + 1))
        return RuleUse(
            tuple(next(numbers) if word in GAPS else unescape(word) for word in node.source),
            tuple(
                unescape(part) if isinstance(part, str) else node.children.index(part) + 1
                for part in node.target_parts()
            ),
            unescape(covered(node)),
            unescape(" ".join(word for word, _ in node.target_words())),
            node.table == UNKNOWN_WORD,
            tuple(substitution(node, gap) for gap in range(len(node.children))),
            tuple(
                (name, score) for name, i, weight in listed if (score := weight * node.scores[i])
            ),
        )

    tops = [
        child
        for node in root.walk()
        if node.label == "S"
        for child in node.children
        if child.label == "X"
    ]
    return tuple(map(use, sorted(tops, key=lambda node: node.span)))
