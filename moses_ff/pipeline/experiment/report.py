"""An experiment's results, as Markdown, JSON and a plot."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from moses_ff.files import atomic_path, write_lines
from moses_ff.pipeline.experiment.config import BASELINE, Experiment
from moses_ff.tuning.compare import CompareSettings, compare_runs

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_|<>\[\]&~$]")


@dataclass(frozen=True)
class Outcome:
    """Of one system, for each tuning run."""

    weights: Sequence[Mapping[str, Sequence[float]]]
    dev_bleu: Sequence[float]
    translations: Sequence[Sequence[str]]
    milliseconds: float


@dataclass(frozen=True)
class Row:
    bleu: float  # on the test set: the mean over runs
    spread: float  # their standard deviation
    gain: float  # over the baseline
    p_value: float | None  # of that gain, by paired bootstrap
    dev_bleu: float
    milliseconds: float  # of CPU time a test sentence
    published: str
    runs: Sequence[float]
    weights: Sequence[Mapping[str, Sequence[float]]]


@dataclass(frozen=True)
class Results:
    systems: Mapping[str, Row]  # the baseline first
    pop_limit: int
    signature: str  # sacreBLEU's

    def as_markdown(self) -> str:
        rows = [
            ["System", "Dev", "Test", "Spread", "Gain", "p", "CPU ms", "Published"],
            ["---"] * 8,
        ]
        for name, row in self.systems.items():
            test = ["", ""] if row.p_value is None else [f"{row.gain:+.2f}", f"{row.p_value:.3f}"]
            scores = [f"{value:.2f}" for value in (row.dev_bleu, row.bleu, row.spread)]
            rows.append(
                [_text(name), *scores, *test, f"{row.milliseconds:.1f}", _text(row.published)]
            )
        columns = None if any(row.published for row in self.systems.values()) else -1
        note = (
            f"BLEU is the mean of {len(self.systems[BASELINE].runs)} tuning runs, and the spread"
            " their standard deviation. p is from a paired bootstrap against the baseline. CPU time"
            f" is for a test sentence at pop limit {self.pop_limit}. `{self.signature}`"
        )
        return "\n".join([*(f"| {' | '.join(row[:columns])} |" for row in rows), "", note])


def summarize(
    outcomes: Mapping[str, Outcome], planned: Experiment, references: Sequence[Sequence[str]]
) -> Results:
    comparison = compare_runs(
        {name: outcome.translations for name, outcome in outcomes.items()},
        references,
        CompareSettings(tokenize="none", seed=planned.settings.seed, chrf=False),
    )
    scores = {name: metrics["BLEU"] for name, metrics in comparison.systems.items()}
    rows = {
        name: Row(
            score.score,
            float(np.std(score.runs, ddof=len(score.runs) > 1)),
            score.score - scores[BASELINE].score,
            score.p_value,
            float(np.mean(outcomes[name].dev_bleu)),
            outcomes[name].milliseconds,
            planned.systems[name].published,
            score.runs,
            outcomes[name].weights,
        )
        for name, score in scores.items()
    }
    return Results(rows, planned.settings.pop_limit, comparison.signatures["BLEU"])


def write_report(results: Results, outcomes: Mapping[str, Outcome], folder: Path) -> None:
    write_lines(folder / "results.md", [results.as_markdown()])
    write_lines(
        folder / "results.json", [json.dumps(asdict(results), indent=1, ensure_ascii=False)]
    )
    translations = {name: outcome.translations for name, outcome in outcomes.items()}
    write_lines(
        folder / "translations.json", [json.dumps(translations, indent=1, ensure_ascii=False)]
    )
    _plot(results, folder / "results.png")


def _text(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))


def _plot(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    rows = list(results.systems.values())
    figure = Figure(figsize=(7, 1.2 + 0.32 * len(rows)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(rows[0].bleu, color="0.7", linewidth=1)
    places = [place for place, row in enumerate(rows) for _ in row.runs]
    runs = [bleu for row in rows for bleu in row.runs]
    axes.plot(runs, places, "o", color="0.6", markersize=4, label="tuning run")
    axes.plot([row.bleu for row in rows], range(len(rows)), "D", color="tab:blue", label="mean")
    axes.set_yticks(range(len(rows)), list(results.systems), parse_math=False)
    axes.invert_yaxis()
    axes.set_xlabel("Test BLEU")
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    with atomic_path(path) as partial:
        figure.savefig(partial, format="png", dpi=150)
