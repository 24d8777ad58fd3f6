"""The [feature] lines that our decoder can run, checked before anything is loaded."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from moses_ff import _engine
from moses_ff.decoding.binarised import BINARISED_TYPES, with_text_table
from moses_ff.decoding.ini import FORCED_TYPE, INPUT_KEYS, FeatureLine, Ini, Line
from moses_ff.decoding.sections import parse_count, parse_switch
from moses_ff.errors import InputError

if TYPE_CHECKING:
    from moses_ff.feature import Feature, NativeFeature

Kind = Literal[
    "word",
    "phrase",
    "unknown",
    "count",
    "table",
    "lm",
    "semantic",
    "rescorer",
    "forced",
    "sparse",
    "own",
]

TABLE_TYPES = ("PhraseDictionaryMemory", "PhraseDictionaryPacked")
VECTOR_TYPES = tuple(dict.fromkeys(each.feature for each in _engine.SCORER_TYPES))
COUNT_TYPE = "SubstitutionCount"
OWN_TYPE = "PythonFeature"
SPARSE_NAME = "SparseScores"
RESCORER_TYPE, RESCORER_NAME = "Rescorer", "Rescorer0"

_KINDS: dict[str, Kind] = {
    "WordPenalty": "word",
    "PhrasePenalty": "phrase",
    "UnknownWordPenalty": "unknown",
    **dict.fromkeys(TABLE_TYPES, "table"),
    "KENLM": "lm",
    **dict.fromkeys(VECTOR_TYPES, "semantic"),
    COUNT_TYPE: "count",
    RESCORER_TYPE: "rescorer",
    FORCED_TYPE: "forced",
    OWN_TYPE: "own",
}
_ANY_VALUE = None
# For the features that read a file, their keys and the values that we support.
_KEYS: dict[Kind, dict[str, tuple[str, ...] | None]] = {
    "table": {
        **dict.fromkeys(("path", "table-limit", "filterable", "cache-size"), _ANY_VALUE),
        **dict.fromkeys(("input-factor", "output-factor"), ("0",)),
    },
    "lm": {
        **dict.fromkeys(("path", "order", "lazyken", "load", "oov-feature"), _ANY_VALUE),
        "factor": ("0",),
    },
    "rescorer": {"path": _ANY_VALUE},
    "forced": dict.fromkeys(("path", "max-unknowns", "negate", "soft"), _ANY_VALUE),
}


@dataclass(frozen=True)
class FeatureSpec:
    name: str
    size: int
    tuneable: bool
    kind: Kind
    line: Line = field(repr=False)
    settings: Mapping[str, str] = field(default_factory=dict, repr=False)
    path: Path = field(default=Path(), repr=False)
    instance: "Feature | NativeFeature | None" = field(default=None, repr=False)
    type: str = field(default=OWN_TYPE, repr=False)
    other_paths: tuple[Path, ...] = field(default=(), repr=False)
    fixed: frozenset[int] = field(default=frozenset(), repr=False)  # by tuneable-components

    @property
    def tuneable_scores(self) -> list[bool]:
        return [self.tuneable and i not in self.fixed for i in range(self.size)]

    def is_on(self, key: str) -> bool:
        return parse_switch(self.settings.get(key, "false"), self.line)

    @property
    def scorer(self) -> _engine.ScorerType | None:
        return scorer_of(self)

    @property
    def score_names(self) -> tuple[str, ...]:
        """Only the semantic features name their scores."""
        return tuple(self.scorer.score_names) if self.scorer else ()

    @property
    def has_state(self) -> bool:
        declaring = self.scorer if self.instance is None else self.instance
        return self.kind in ("lm", "forced") if declaring is None else declaring.has_state

    @property
    def reads_vectors(self) -> bool:
        return self.kind == "semantic"


def check_feature(feature: FeatureLine, ini: Ini) -> FeatureSpec:
    if feature.type in BINARISED_TYPES:
        feature = with_text_table(feature, ini)
    line, settings = feature.line, dict(feature.settings)
    if feature.type not in _KINDS:
        raise line.error(
            f"the feature {feature.type} is not supported; we have {', '.join(_KINDS)}"
        )
    kind = _KINDS[feature.type]
    tuneable = parse_switch(settings.pop("tuneable", str(kind not in ("unknown", "forced"))), line)
    declared_size = settings.pop("num-features", None)
    components = settings.pop("tuneable-components", None)
    settings.pop("verbosity", None)

    if kind == "own":
        instance = _own_feature(settings, line)
        spec = FeatureSpec(feature.name, instance.size, tuneable, kind, line, instance=instance)
    else:
        scorer = scorer_of(feature)
        if scorer:
            try:
                scorer.check(encoded(settings))
            except InputError as error:
                raise line.error(error) from None
        else:
            _check_keys(settings, _KEYS.get(kind, {}), feature)
        if (scorer or kind in _KEYS) and "path" not in settings:
            raise line.error(f"{feature.name} needs path=")
        if kind == "table" and declared_size is None:
            raise line.error(f"{feature.name} needs num-features=")
        size = len(scorer.score_names) if scorer else 1
        if kind == "rescorer":
            size = _engine.Rescorer.size
        if kind == "lm":
            size += parse_switch(settings.get("oov-feature", "false"), line)
        if kind == "table":
            size = parse_count(declared_size or "", line, 1, _engine.MAX_SCORES)
        settings |= {key: str(ini.resolve(settings[key])) for key in INPUT_KEYS if key in settings}
        path, *others = map(ini.resolve, feature.paths("path") or [""])
        spec = FeatureSpec(
            feature.name,
            size,
            tuneable,
            kind,
            line,
            settings,
            path,
            type=feature.type,
            other_paths=tuple(others),
        )
    if declared_size is not None and parse_count(declared_size, line) != spec.size:
        raise line.error(f"num-features is {declared_size}, but {spec.name} has {spec.size}")
    if components is None:
        return spec
    switches = [parse_switch(text, line) for text in components.split(",")]
    if not tuneable or len(switches) != spec.size:
        raise line.error(f"tuneable-components needs tuneable=true, and {spec.size} values")
    return replace(spec, fixed=frozenset(i for i, is_on in enumerate(switches) if not is_on))


def scorer_of(feature: FeatureLine | FeatureSpec) -> _engine.ScorerType | None:
    """What the registry has for the line, which need not be one that our decoder can run."""
    if feature.type not in VECTOR_TYPES:
        return None
    return _engine.scorer_type(feature.type, encoded(feature.settings))


def encoded(settings: Mapping[str, str]) -> dict[str, bytes]:
    """For the engine. A file's name need not be UTF-8."""
    return {key: os.fsencode(value) for key, value in settings.items()}


def own_feature_spec(name: str, instance: "Feature | NativeFeature") -> FeatureSpec:
    line = Line("feature", "", f"the feature {name}")
    return FeatureSpec(name, instance.size, True, "own", line, instance=instance)


def sparse_scores_spec() -> FeatureSpec:
    """The weighted sum of the tables' sparse scores. Moses' files and formats do not show it."""
    return FeatureSpec(SPARSE_NAME, 1, False, "sparse", Line("weight", "", "the sparse weights"))


def _check_keys(
    settings: Mapping[str, str], known: Mapping[str, tuple[str, ...] | None], feature: FeatureLine
) -> None:
    for key, value in settings.items():
        if key not in known:
            raise feature.line.error(f"the key {key}= of {feature.type} is not supported")
        if (values := known[key]) is not None and value not in values:
            lack = "factors are" if "factor" in key else "this is"
            raise feature.line.error(f"{key}={value}: {lack} not supported; use {values[0]}")


def _own_feature(settings: dict[str, str], line: Line) -> "Feature | NativeFeature":
    from moses_ff.feature import Feature, NativeFeature

    module, colon, name = settings.pop("class", "").partition(":")
    if not (colon and all(part.isidentifier() for part in module.split("."))):
        raise line.error(f"{OWN_TYPE} needs class=module:Class")
    try:
        own_class = getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise line.error(f"{error}; is the module installed, or on PYTHONPATH?") from error
    if not (isinstance(own_class, type) and issubclass(own_class, (Feature, NativeFeature))):
        raise line.error(f"{module}:{name} is not a Feature or a NativeFeature")
    try:
        return own_class(**{key.replace("-", "_"): value for key, value in settings.items()})
    except (TypeError, ValueError) as error:
        raise line.error(f"{name}: {error}") from error
