"""What `train` is given, and the checks that it makes before its first step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from moses_ff.corpus.eflomal_program import find_eflomal
from moses_ff.corpus.symmetrization import DEFAULT_HEURISTIC, HEURISTICS
from moses_ff.errors import InputError
from moses_ff.files import StrPath, is_pipe, require_files
from moses_ff.grammar.limits import Cutoffs, Limits
from moses_ff.lm import DEFAULT_ORDER, MAX_ORDER, MIN_ORDER
from moses_ff.tuning.settings import TuneSettings

TRAIN_METHODS = ("trained", "mean", "median")  # those that need no parses


@dataclass(frozen=True)
class Recipe:
    source: StrPath  # without `target`, a tab-separated or TMX file with both sides
    target: StrPath | None = None
    dev_source: StrPath | None = None  # without one, a dev set is held out
    dev_target: StrPath | None = None
    tokenized: bool = False  # the text is already tokenised and escaped as Moses expects
    alignment: StrPath | None = None  # of tokenised text, instead of aligning it
    lm: Sequence[StrPath] = ()  # models to use instead of one of the target text
    monolingual: Sequence[StrPath] = ()  # more target text, for a further model
    semantic: bool = True
    method: str = TRAIN_METHODS[0]
    source_language: str | None = None  # by default, from the names of the files
    target_language: str | None = None
    encoding: str = "utf-8"
    subwords: int = 0  # merges of byte-pair encoding for each language
    max_length: int = 100  # longer sentences are left out
    heuristic: str = DEFAULT_HEURISTIC
    lm_order: int = DEFAULT_ORDER
    limits: Limits = field(default_factory=Limits)
    cutoffs: Cutoffs | None = None  # by default, by the size of the corpus
    optimizer: str = TuneSettings.optimizer
    runs: int = TuneSettings.runs
    seed: int = 1

    @property
    def tuning(self) -> TuneSettings:
        return TuneSettings(optimizer=self.optimizer, runs=self.runs, seed=self.seed)

    def check(self, output: Path) -> None:
        texts = [self.source, self.target, self.dev_source, self.dev_target, *self.monolingual]
        paths = [path for path in (*texts, self.alignment, *self.lm) if path is not None]
        require_files(*paths)
        for path in paths:
            if not is_pipe(path) and Path(path).resolve().is_relative_to(output.resolve()):
                raise InputError(f"{path} is inside {output}; the system needs a folder of its own")
        read_twice = [
            *self.lm,
            *([self.source, self.target, self.alignment] * bool(self.alignment)),
        ]
        for wrong, cause in (
            (
                any(path and not Path(path).is_file() for path in read_twice),
                "a language model, or a corpus with its alignment, cannot come from a pipe",
            ),
            (self.dev_target and not self.dev_source, "--dev-target needs --dev-source"),
            (
                self.alignment and not (self.tokenized and self.target),
                "--alignment counts words as they stand, so it needs --tokenized and --target",
            ),
            (
                self.tokenized and (self.subwords or self.encoding != "utf-8"),
                "--subwords and --encoding are for raw text, not --tokenized",
            ),
            (self.method not in TRAIN_METHODS, f"the methods are {', '.join(TRAIN_METHODS)}"),
            (self.heuristic not in HEURISTICS, f"no heuristic is called {self.heuristic!r}"),
            (
                not MIN_ORDER <= self.lm_order <= MAX_ORDER,
                f"--lm-order must be between {MIN_ORDER} and {MAX_ORDER}",
            ),
            (
                self.semantic and not self.limits.max_nonterminals,
                "rules without gaps can have no vectors; add --no-semantic",
            ),
        ):
            if wrong:
                raise InputError(cause)
        _ = self.tuning  # checks itself
        if self.alignment is None:
            find_eflomal()
