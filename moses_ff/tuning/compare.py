"""BLEU and chrF from sacreBLEU, with paired bootstrap tests against a baseline."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from moses_ff.arguments import path_list
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of
from moses_ff.tuning.parallel_text import read_parallel, require_references

if TYPE_CHECKING:
    from moses_ff.tuning.metrics import SummedMetric

TOKENIZERS = ("13a", "none", "intl", "zh", "char")  # those that need no download


@dataclass(frozen=True)
class CompareSettings:
    tokenize: str = "13a"  # for BLEU; "none" for text that is tokenised already
    lowercase: bool = False
    seed: int = 1
    resamples: int = 1000
    chrf: bool = True  # as well as BLEU

    def __post_init__(self) -> None:
        if self.tokenize not in TOKENIZERS:
            raise InputError(f"no tokeniser is called {self.tokenize}; use {', '.join(TOKENIZERS)}")
        if self.resamples < 1 or self.seed < 0:
            raise InputError("resamples must be at least 1, and the seed at least 0")


@dataclass(frozen=True)
class Score:
    score: float  # the mean over runs
    runs: tuple[float, ...]
    margin: float  # half the width of the 95% confidence interval
    p_value: float | None  # of the difference from the baseline, which itself has none


@dataclass(frozen=True)
class Comparison:
    systems: dict[str, dict[str, Score]]  # by system, the baseline first; then "BLEU" or "chrF"
    signatures: dict[str, str]  # by metric


def compare(
    outputs: Mapping[str, Sequence[str]],
    references: Sequence[Sequence[str]],
    settings: CompareSettings | None = None,
) -> Comparison:
    """Score each system's output, and test it against the first.

    Each of `references` is a whole translation of the test set, as in sacreBLEU.
    """
    return compare_runs({name: [lines] for name, lines in outputs.items()}, references, settings)


def compare_runs(
    systems: Mapping[str, Sequence[Sequence[str]]],
    references: Sequence[Sequence[str]],
    settings: CompareSettings | None = None,
) -> Comparison:
    """`compare` for systems with an output for each tuning run.

    Every run is scored on the same resampled sentences, and a system's runs are averaged.
    """
    from moses_ff.tuning.metrics import Bleu, Chrf

    settings = settings or CompareSettings()
    if not systems or not all(systems.values()):
        raise InputError("there must be a system to score, and an output of each")
    for name, runs in systems.items():
        for lines in runs:
            require_references(references, {name: lines})

    by_sentence = list(zip(*map(_composed, references), strict=True))
    metrics: dict[str, SummedMetric] = {"BLEU": Bleu(settings.lowercase, settings.tokenize)}
    if settings.chrf:
        metrics["chrF"] = Chrf(settings.lowercase)
    comparison = Comparison({name: {} for name in systems}, {})
    for title, metric in metrics.items():
        baseline = None
        for name, runs in systems.items():
            scores = np.array(
                [_bootstrap(metric, _composed(lines), by_sentence, settings) for lines in runs]
            )
            mean = scores.mean(axis=0)
            low, high = np.percentile(mean[1:], [2.5, 97.5])
            comparison.systems[name][title] = Score(
                float(mean[0]),
                tuple(scores[:, 0].tolist()),
                float(high - low) / 2,
                None if baseline is None else _p_value(mean - baseline),
            )
            if baseline is None:
                baseline = mean
        metric.sacrebleu.corpus_score(
            [""], [[each] for each in by_sentence[0]]
        )  # for the signature
        signature = metric.sacrebleu.get_signature()
        signature.update("bs", settings.resamples)
        signature.update("seed", settings.seed)
        comparison.signatures[title] = signature.format()
    return comparison


def compare_files(
    outputs: Sequence[StrPath],
    references: Sequence[StrPath],
    settings: CompareSettings | None = None,
) -> Comparison:
    """`compare` on files, which give the systems their names."""
    outputs, references = path_list(outputs), path_list(references)
    names = [name_of(path) for path in outputs]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"{name} is given twice")
    texts = read_parallel(outputs, references)
    return compare(
        {name_of(path): texts[path] for path in outputs},
        [texts[path] for path in references],
        settings,
    )


def _composed(lines: Sequence[str]) -> list[str]:
    """An accent is the same whether or not it is a character of its own."""
    return [unicodedata.normalize("NFC", line) for line in lines]


def _bootstrap(
    metric: "SummedMetric",
    lines: Sequence[str],
    references: Sequence[Sequence[str]],
    settings: CompareSettings,
) -> list[float]:
    """The score on the test set, and then on each resample of it."""
    # sacreBLEU's own test takes one run a system, and its seed from the environment.
    statistics = np.array(list(map(metric.counts, lines, references)))
    random = np.random.default_rng(settings.seed)
    totals = [statistics.sum(axis=0)]
    for _ in range(settings.resamples):
        totals.append(statistics[random.integers(len(lines), size=len(lines))].sum(axis=0))
    return list(map(metric.score, totals))


def _p_value(differences: NDArray[np.float64]) -> float:
    """sacreBLEU's test, except that a tie counts as chance: equal outputs get 1."""
    observed, resampled = abs(differences[0]), np.abs(differences[1:])
    as_large = np.count_nonzero(resampled - resampled.mean() >= observed)
    return float((as_large + 1) / (len(resampled) + 1))
