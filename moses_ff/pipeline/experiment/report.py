"""An experiment's results, as Markdown, JSON and plots."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from moses_ff.files import atomic_path, write_lines
from moses_ff.pipeline.experiment.config import BASELINE, Experiment
from moses_ff.pipeline.experiment.held_out import Overlap
from moses_ff.tuning.compare import CompareSettings, compare_runs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WITHOUT_SPACES = ("ja", "km", "lo", "my", "th")
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_|<>\[\]&~$]")


@dataclass(frozen=True)
class Outcome:
    """Of one system, for each tuning run."""

    system: str  # its name in the configuration
    weights: Sequence[Mapping[str, Sequence[float]]]
    dev_bleu: Sequence[float]
    translations: Sequence[Sequence[str]]
    milliseconds: float
    kept: float = 1


@dataclass(frozen=True)
class Row:
    bleu: float  # on the test set: the mean over runs
    spread: float  # their standard deviation
    gain: float  # over the baseline
    p_value: float | None  # of that gain, by paired bootstrap
    dev_bleu: float
    milliseconds: float  # of CPU time a test sentence
    kept: float  # the share of all rules that pruning left
    published: str
    runs: Sequence[float]
    weights: Sequence[Mapping[str, Sequence[float]]]


@dataclass(frozen=True)
class Results:
    systems: Mapping[str, Row]  # the baseline first
    pop_limit: int
    signature: str  # sacreBLEU's
    overlap: Overlap

    def as_markdown(self) -> str:
        by_row = [_cells(name, row) for name, row in self.systems.items()]
        columns = [name for name in by_row[0] if any(cells[name] for cells in by_row)]
        rows = [columns, ["---"] * len(columns), *([c[name] for name in columns] for c in by_row)]
        note = (
            f"BLEU is the mean of {len(self.systems[BASELINE].runs)} tuning runs, and the spread"
            " their standard deviation. p is from a paired bootstrap against the baseline. CPU time"
            f" is for a test sentence at pop limit {self.pop_limit}. `{self.signature}`"
        )
        note = " ".join([note, *self.overlap.notes()])
        return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", note])


def _cells(name: str, row: Row) -> dict[str, str]:
    return {
        "System": _text(name),
        "Rules": "" if row.kept == 1 else f"{row.kept:.2%}",
        "Dev": f"{row.dev_bleu:.2f}",
        "Test": f"{row.bleu:.2f}",
        "Spread": f"{row.spread:.2f}",
        "Gain": "" if row.p_value is None else f"{row.gain:+.2f}",
        "p": "" if row.p_value is None else f"{row.p_value:.3f}",
        "CPU ms": f"{row.milliseconds:.1f}",
        "Published": _text(row.published),
    }


def summarize(
    outcomes: Mapping[str, Outcome],
    planned: Experiment,
    references: Sequence[Sequence[str]],
    overlap: Overlap,
    target_language: str | None,
) -> Results:
    comparison = compare_runs(
        {name: outcome.translations for name, outcome in outcomes.items()},
        references,
        CompareSettings(
            tokenize=_bleu_tokenizer(planned, target_language),
            seed=planned.settings.seed,
            chrf=False,
        ),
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
            outcomes[name].kept,
            planned.systems[outcomes[name].system].published,
            score.runs,
            outcomes[name].weights,
        )
        for name, score in scores.items()
    }
    return Results(rows, planned.settings.pop_limit, comparison.signatures["BLEU"], overlap)


def _bleu_tokenizer(planned: Experiment, language: str | None) -> str:
    """For raw text, sacreBLEU's default, or its closest that needs no download."""
    if planned.data.tokenized:
        return "none"
    return "zh" if language == "zh" else "char" if language in _WITHOUT_SPACES else "13a"


def write_report(results: Results, outcomes: Mapping[str, Outcome], folder: Path) -> None:
    write_lines(folder / "results.md", [results.as_markdown()])
    write_lines(
        folder / "results.json", [json.dumps(asdict(results), indent=1, ensure_ascii=False)]
    )
    translations = {name: outcome.translations for name, outcome in outcomes.items()}
    write_lines(
        folder / "translations.json", [json.dumps(translations, indent=1, ensure_ascii=False)]
    )
    _plot_systems(results, folder / "results.png")
    curves: dict[str, list[Row]] = {}
    for name, outcome in outcomes.items():
        if outcome.kept < 1:
            curves.setdefault(outcome.system, []).append(results.systems[name])
    if curves:
        _plot_sizes(curves, results.systems[BASELINE], folder / "pruning.png")


def _text(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))


def _plot_systems(results: Results, path: Path) -> None:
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
    _save(figure, path)


def _plot_sizes(curves: Mapping[str, Sequence[Row]], baseline: Row, path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter

    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.axhline(baseline.bleu, color="0.6", linestyle="--", linewidth=1, label="All rules")
    for name, rows in curves.items():
        points = sorted((100 * row.kept, row.bleu, row.spread) for row in rows)
        sizes, bleu, spreads = zip(*points, strict=True)
        axes.errorbar(sizes, bleu, spreads, marker="o", markersize=4, label=f" {name}")
    axes.set(xscale="log", xlabel="Rules kept", ylabel="Test BLEU")
    axes.xaxis.set(
        major_locator=LogLocator(subs=(1, 2, 5)),
        major_formatter="{x:g}%",
        minor_formatter=NullFormatter(),
    )
    for text in figure.legend(loc="outside right upper", frameon=False).get_texts():
        text.set_parse_math(False)
    _save(figure, path)


def _save(figure: "Figure", path: Path) -> None:
    with atomic_path(path) as partial:
        figure.savefig(partial, format="png", dpi=150)
