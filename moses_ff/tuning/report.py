"""A comparison as text."""

import json
from dataclasses import asdict

from moses_ff.tuning.compare import Comparison, Score


def as_json(comparison: Comparison) -> str:
    return json.dumps(asdict(comparison), indent=2, ensure_ascii=False)


def as_table(comparison: Comparison) -> str:
    rows = [["system", *comparison.signatures]]
    rows += [[name, *map(_cell, scores.values())] for name, scores in comparison.systems.items()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    signatures = [f"{metric}: {text}" for metric, text in comparison.signatures.items()]
    return "\n".join([*lines, "", *signatures])


def _cell(score: Score) -> str:
    test = "" if score.p_value is None else f" (p = {score.p_value:.3f})"
    return f"{score.score:.2f} ± {score.margin:.2f}{test}"
