"""An experiment's TOML file, checked before any work starts."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar

import tomli

from moses_ff import _engine
from moses_ff.decoding.feature_specs import COUNT_TYPE, OWN_TYPE, VECTOR_TYPES
from moses_ff.errors import InputError
from moses_ff.files import StrPath, name_of, read_text, require_files
from moses_ff.grammar.limits import Limits
from moses_ff.lm import DEFAULT_ORDER, MAX_ORDER, MIN_ORDER
from moses_ff.models.autoencoder.method import bilingual
from moses_ff.models.method import Method
from moses_ff.models.registry import METHODS
from moses_ff.models.rescorer.settings import RescorerSettings
from moses_ff.pipeline.recipe import Recipe
from moses_ff.pruning.options import PruneOptions
from moses_ff.tuning.settings import TuneSettings

BASELINE = "Baseline"

Table = TypeVar("Table")

_PRESETS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
_NO_PATH = Path()


@dataclass(frozen=True)
class Data:
    """The text, and what the user has made of it already."""

    source: Path
    dev_source: Path
    test_source: Path
    target: Path | None = None  # raw text may have both sides in the three above
    dev_references: tuple[Path, ...] = ()
    test_references: tuple[Path, ...] = ()
    tokenized: bool = True
    source_language: str = ""
    target_language: str = ""
    encoding: str = Recipe.encoding
    columns: str = ""
    subwords: int = 0
    alignment: Path | None = None
    table: Path | None = None  # a plain rule table from that alignment
    lm: Path | None = None
    rescorer: Path | None = None  # from train-rescorer, on the same tokens
    parses: Path | None = None  # of all three source texts
    parser: str = ""  # a spaCy pipeline that makes them
    target_parses: Path | None = None  # of the training text, for pruning

    def __post_init__(self) -> None:
        if self.tokenized:
            lacking = [
                k for k in ("target", "dev_references", "test_references") if not vars(self)[k]
            ]
            for key in lacking:
                raise InputError(f"{key} is missing")
            if self.subwords or self.encoding != Recipe.encoding:
                raise InputError("subwords and encoding are for raw text; set tokenized = false")
        elif self.alignment or self.table or self.parses or self.target_parses:
            raise InputError("an alignment, a table or parses need tokenised text")
        if self.table and not self.alignment:
            raise InputError("a table needs the alignment that it was extracted with")

    def recipe(self, settings: "Settings") -> Recipe:
        """How `train` would read and tokenise the training text."""
        return Recipe(
            self.source,
            self.target,
            tokenized=self.tokenized,
            source_language=self.source_language or None,
            target_language=self.target_language or None,
            encoding=self.encoding,
            columns=self.columns or None,
            subwords=self.subwords,
            check_parallel=settings.check_parallel,
        )


@dataclass(frozen=True)
class Settings:
    runs: int = 3
    seed: int = 1
    pop_limit: int = 200  # for the test set
    optimizer: str = TuneSettings.optimizer
    lm_order: int = DEFAULT_ORDER
    cutoffs: bool = True  # those that `train` chooses for a large corpus
    check_parallel: bool = True
    respell: bool = True
    rescorer_minutes: float = 0  # by default, by the size of the corpus

    @property
    def rescorer(self) -> RescorerSettings:
        return RescorerSettings(self.rescorer_minutes or None, seed=self.seed)

    def __post_init__(self) -> None:
        _ = self.rescorer  # checks itself
        TuneSettings(self.optimizer, self.runs, self.seed, self.pop_limit)
        if not MIN_ORDER <= self.lm_order <= MAX_ORDER:
            raise InputError(f"lm_order must be between {MIN_ORDER} and {MAX_ORDER}")


@dataclass(frozen=True)
class Variant:
    """What one system adds to the baseline."""

    features: tuple[str, ...] = ()  # lines of moses.ini, without their names and files
    method: str = ""  # of decorating
    shuffle: bool = False
    without: tuple[str, ...] = ()  # scores of its features that stay at weight 0
    encoder: str = ""  # for a method that has a choice
    similarity: int = 0  # the dimension of a bilingual model whose two scores the rules get
    prune: str = ""  # a method
    keep: tuple[float, ...] = ()  # each share makes a system; 0 stands for the method's own
    by: str = PruneOptions.by
    groups: tuple[str, ...] = ()  # of the classifier's features
    negatives: str = PruneOptions.negatives
    ratio: float = PruneOptions.ratio
    rescorer: bool = False
    published: str = ""  # a figure to print beside ours

    def __post_init__(self) -> None:
        types = {line.partition(" ")[0] for line in self.features}
        kind = self.vectors and self.vectors.kind
        scorers = (s for s in _engine.SCORER_TYPES if s.feature in types and s.model_kind == kind)
        scores = [name for scorer in scorers for name in scorer.score_names]
        for wrong, cause in (
            (self.method not in ("", *METHODS), f"the methods are {', '.join(METHODS)}"),
            (
                types - {*VECTOR_TYPES, COUNT_TYPE, OWN_TYPE},
                f"the features are {', '.join(VECTOR_TYPES)}, {COUNT_TYPE} and {OWN_TYPE}",
            ),
            (
                bool(self.method) != bool(types & {*VECTOR_TYPES}),
                "a method and a feature that reads its vectors go together",
            ),
            (self.keep and not self.prune, "keep needs a method to prune by"),
            (self.encoder and not self.method, "an encoder needs a method"),
            (self.shuffle and not self.method, "shuffle needs a method"),
            (
                {*self.without} - {*scores},
                f"without takes the features' scores: {', '.join(scores) or 'they have none'}",
            ),
        ):
            if wrong:
                raise InputError(cause)
        bilingual(self.similarity)  # checks the dimension
        for share in self.keep or [0] * bool(self.prune):
            replace(self.pruning, keep=share or None)

    @property
    def vectors(self) -> Method | None:
        method = METHODS.get(self.method)
        return method.with_encoder(self.encoder) if method and self.encoder else method

    @property
    def pruning(self) -> PruneOptions:
        return PruneOptions(
            self.prune, by=self.by, features=self.groups, negatives=self.negatives, ratio=self.ratio
        )


@dataclass(frozen=True)
class Experiment:
    data: Data
    settings: Settings
    limits: Limits
    systems: Mapping[str, Variant]  # the baseline first


@dataclass(frozen=True)
class _Choices:
    presets: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()


def read_experiment(path: StrPath) -> Experiment:
    """Paths in the file start from its folder."""
    require_files(path)
    text, folder = read_text(path), Path(path).parent
    try:
        top = tomli.loads(text)
        data = _filled(Data, top.pop("data", {}), "[data]", folder)
        settings = _filled(Settings, top.pop("settings", {}), "[settings]")
        limits = _filled(Limits, top.pop("limits", {}), "[limits]")
        own = _variants(top.pop("systems", {}))
        choices = _filled(_Choices, top, "the top of the file")
        systems = {BASELINE: Variant()}
        for preset in choices.presets:
            if preset not in _PRESETS:
                raise InputError(f"no preset is called {preset!r}; we have {', '.join(_PRESETS)}")
            systems |= _variants(tomli.loads(read_text(_PRESETS[preset]))["systems"])
        systems |= own
        if replace(systems[BASELINE], published="") != Variant():
            raise InputError(f"{BASELINE} is the system without additions; choose another name")
        for name in choices.skip:
            if name == BASELINE or not systems.pop(name, None):
                raise InputError(
                    f"cannot skip {name!r}; the others are {', '.join([*systems][1:])}"
                )
    except (InputError, tomli.TOMLDecodeError) as error:
        raise InputError(f"{name_of(path)}: {error}") from None
    return Experiment(data, settings, limits, systems)


def _variants(tables: Any) -> dict[str, Variant]:
    if not isinstance(tables, dict):
        raise InputError('each system needs a heading such as [systems."Its name"]')
    return {name: _filled(Variant, keys, f"the system {name!r}") for name, keys in tables.items()}


def _filled(kind: type[Table], table: Any, place: str, folder: Path = _NO_PATH) -> Table:
    known = {field.name: field for field in fields(kind)}  # type: ignore[arg-type]
    if not isinstance(table, dict):
        raise InputError(f"{place} must be a table of keys")
    given = {key.replace("-", "_"): value for key, value in table.items()}
    try:
        for key in sorted(given.keys() - known.keys()):
            raise InputError(f"no key is called {key}; we have {', '.join(known)}")
        for key, field in known.items():
            if field.default is MISSING and given.get(key, []) == []:
                raise InputError(f"{key} is missing")
        return kind(**{k: _value(k, v, known[k].type, folder) for k, v in given.items()})
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _value(key: str, value: object, wanted: object, folder: Path) -> object:
    for item in (Path, str, float):
        if wanted == tuple[item, ...]:  # type: ignore[valid-type]
            items: Sequence[object] = value if isinstance(value, list) else [value]
            return tuple(_value(key, each, item, folder) for each in items)
    is_path = wanted in (Path, Path | None)
    value = float(value) if wanted is float and type(value) is int else value
    if type(value) is not (str if is_path else wanted):
        names: dict[object, str] = {int: "a whole number", float: "a number", bool: "true or false"}
        raise InputError(f"{key} must be {names.get(wanted, 'text in quotes')}")
    return folder / Path(str(value)).expanduser() if is_path else value
