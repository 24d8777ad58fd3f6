"""An explanation as one page that needs nothing else. All text from users is escaped."""

from html import escape
from importlib.resources import files
from string import Template

from moses_ff.system.explaining.explanation import Explanation, RuleUse, Side, Substitution

_THE_SAME = '<span class="quiet">the same</span>'


def as_html(explanation: Explanation) -> str:
    rows = {
        "Sentence": escape(explanation.sentence),
        "Translation": escape(explanation.translation),
    }
    guide = "Each box is a rule; the boxes inside it fill its gaps."
    others = {"feature": explanation.without_feature, "rescorer": explanation.without_rescorer}
    for part, without in others.items():
        if without is not None:
            same = without == explanation.translation
            rows[f"Without the {part}"] = _THE_SAME if same else escape(without)
    if explanation.without_feature is not None:
        guide += f" {escape(explanation.reading_guide)}"
    template = Template(files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.substitute(
        title=escape(explanation.sentence),
        summary="".join(
            f'<dt>{name}</dt><dd dir="auto">{text}</dd>' for name, text in rows.items()
        ),
        guide=guide,
        pieces="\n".join(map(_rule, explanation.pieces)),
    )


def _rule(use: RuleUse) -> str:
    note = ' <span class="quiet">unknown word</span>' if use.is_unknown_word else ""
    gaps = "".join(_substitution(*each) for each in enumerate(use.substitutions, 1))
    scores = f'<p class="nearest quiet">{use.listed_scores}</p>' if use.scores else ""
    return (
        f'<div class="rule"><p class="sides">{_side(use.source)} <span class="quiet">→</span> '
        f"{_side(use.target)}{note}</p>{scores}{gaps}</div>"
    )


def _substitution(number: int, substitution: Substitution) -> str:
    filler, measure, nearest = substitution.filler, "", ""
    if (similarity := substitution.similarity) is not None:
        measure = (
            f'<span class="similarity"><meter min="-1" max="1" value="{similarity:.3f}"'
            f' aria-label="similarity"></meter> {similarity:.2f}</span>'
        )
        phrases = "".join(
            f'<span class="phrase"><bdi>{escape(phrase)}</bdi> <small>{cosine:.2f}</small></span> '
            for phrase, cosine in substitution.nearest
        )
        nearest = f'<p class="nearest"><span class="quiet">Nearest:</span> {phrases}</p>'
    return (
        f"<details open><summary>{measure}{_gap(number)} <bdi>{escape(filler.covers)}</bdi> "
        f'<span class="quiet">→ <bdi>{escape(filler.gives)}</bdi></span></summary>'
        f"{nearest}{_rule(filler)}</details>"
    )


def _side(symbols: Side) -> str:
    words = (escape(word) if isinstance(word, str) else _gap(word) for word in symbols)
    return f"<bdi>{' '.join(words)}</bdi>"


def _gap(number: int) -> str:
    return f'<span class="gap gap{number}">X<sub>{number}</sub></span>'
