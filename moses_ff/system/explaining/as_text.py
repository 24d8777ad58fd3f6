"""An explanation as a tree for the terminal."""

import unicodedata
from collections.abc import Iterator

from moses_ff.system.explaining.explanation import Explanation, RuleUse, Side


def as_text(explanation: Explanation) -> str:
    lines = [f"Sentence:     {explanation.sentence}", f"Translation:  {explanation.translation}"]
    if (without := explanation.without_feature) is not None:
        without = "the same" if without == explanation.translation else without
        weight = explanation.feature_weight
        note = "" if weight is None else f" (weight {weight:.3g})"
        lines.append(f"Without the feature{note}:  {without}")
    if (without := explanation.without_rescorer) is not None:
        without = "the same" if without == explanation.translation else without
        lines.append(f"Without the rescorer:  {without}")
    for piece in explanation.pieces:
        lines += ["", *_tree(piece)]
    return "\n".join(map(_without_controls, lines))


def _tree(use: RuleUse) -> Iterator[str]:
    note = "  (unknown word)" if use.is_unknown_word else ""
    yield f"{_side(use.source)}  →  {_side(use.target)}{note}"
    if use.scores:
        yield f"({use.listed_scores})"
    for number, substitution in enumerate(use.substitutions, 1):
        branch, stem = ("└─ ", "   ") if number == len(use.substitutions) else ("├─ ", "│  ")
        heading = f"{branch}[X{number}] = {substitution.filler.covers}"
        if substitution.similarity is None:
            yield heading
        else:
            yield f"{heading}   similarity {substitution.similarity:.2f}"
            yield f"{stem}nearest: {' · '.join(phrase for phrase, _ in substitution.nearest)}"
        yield from (stem + line for line in _tree(substitution.filler))


def _side(symbols: Side) -> str:
    return " ".join(word if isinstance(word, str) else f"[X{word}]" for word in symbols)


def _without_controls(line: str) -> str:
    """A sentence must not be able to send commands to the terminal."""
    return "".join(" " if unicodedata.category(c) == "Cc" else c for c in line)
