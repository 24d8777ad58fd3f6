"""What `train` is given, and the checks that it makes before its first step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from os import PathLike
from pathlib import Path

from moses_ff.corpus.formats.kinds import Kind, kind_named
from moses_ff.corpus.symmetrization import DEFAULT_HEURISTIC, HEURISTICS
from moses_ff.errors import InputError
from moses_ff.files import StrPath, is_pipe, require_files
from moses_ff.grammar.limits import Cutoffs, Limits
from moses_ff.lm import DEFAULT_ORDER, MAX_ORDER, MIN_ORDER
from moses_ff.models.registry import METHODS
from moses_ff.models.rescorer.settings import RescorerSettings, require_pytorch
from moses_ff.tuning.settings import TuneSettings

TRAIN_METHODS = [name for name, method in METHODS.items() if not method.needs_parses]

Paths = StrPath | Sequence[StrPath]
CorpusFiles = tuple[StrPath, StrPath | None]


@dataclass(frozen=True)
class Recipe:
    source: Paths  # one for each corpus; without a target, a file that holds both sides
    target: Paths | None = None
    dev_source: Paths | None = None  # without one, a dev set is held out
    dev_target: Paths | None = None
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
    columns: str | Sequence[str | int] | None = None  # of tables whose header does not tell
    check_parallel: bool = True  # stop at a corpus whose sides do not translate each other
    respell: bool = True  # translate an unknown word as its pieces or its nearest form
    rescorer: RescorerSettings | bool | None = None  # by default, as the folder's system has it

    def __post_init__(self) -> None:
        for name in "lm", "monolingual":  # a lone path is not a list of its letters
            object.__setattr__(self, name, _listed(getattr(self, name)))

    @property
    def corpora(self) -> list[CorpusFiles]:
        return _paired(self.source, self.target, "--")

    @property
    def dev_sets(self) -> list[CorpusFiles]:
        return _paired(self.dev_source, self.dev_target, "--dev-")

    @property
    def rescorer_settings(self) -> RescorerSettings | None:
        return RescorerSettings(seed=self.seed) if self.rescorer is True else self.rescorer or None

    @property
    def tuning(self) -> TuneSettings:
        return TuneSettings(optimizer=self.optimizer, runs=self.runs, seed=self.seed)

    def check(self, output: Path) -> None:
        corpora, bitexts = self.corpora, self.corpora + self.dev_sets
        texts = [*(path for files in bitexts for path in files), *self.monolingual]
        paths = [path for path in (*texts, self.alignment, *self.lm) if path is not None]
        require_files(*paths)
        for path in paths:
            if not is_pipe(path) and Path(path).resolve().is_relative_to(output.resolve()):
                raise InputError(f"{path} is inside {output}; the system needs a folder of its own")
        if not corpora:
            raise InputError("--source is needed")
        read_twice = [*self.lm, *([*corpora[0], self.alignment] * bool(self.alignment))]
        for wrong, cause in (
            (
                any(path and not Path(path).is_file() for path in read_twice),
                "a language model, or a corpus with its alignment, cannot come from a pipe",
            ),
            (
                self.alignment and len(corpora) > 1,
                "--alignment is for one corpus; join the corpora and their alignments first",
            ),
            (
                self.columns and all(target for _, target in bitexts),
                "--columns is for a table that holds both sides, given without --target",
            ),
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
        if self.rescorer:
            require_pytorch()


def _listed(paths: Paths | None) -> tuple[StrPath, ...]:
    return (paths,) if isinstance(paths, str | PathLike) else tuple(paths or ())


def _paired(source: Paths | None, target: Paths | None, prefix: str) -> list[CorpusFiles]:
    """In order. With fewer targets, the sources named as files of both sides go without."""
    sources, targets = _listed(source), _listed(target)
    if not targets or len(targets) == len(sources):
        return list(zip_longest(sources, targets))
    if not sources:
        raise InputError(f"{prefix}target needs {prefix}source")
    takes_target = [kind_named(path) in (Kind.TEXT, Kind.SGML) for path in sources]
    if sum(takes_target) != len(targets):
        raise InputError(
            f"{len(sources)} {prefix}source and {len(targets)} {prefix}target do not pair up; give"
            " a target for each source, except those with both sides, named like a.tsv or a.tmx"
        )
    unused = iter(targets)
    return [
        (s, next(unused) if takes else None) for s, takes in zip(sources, takes_target, strict=True)
    ]
