"""What a moses.ini asks of our decoder. All that we lack is refused here, by name."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from moses_ff.decoding import sections
from moses_ff.decoding.feature_specs import FeatureSpec, check_feature, sparse_scores_spec
from moses_ff.decoding.ini import Ini, parse_settings
from moses_ff.decoding.weights import Weights, read_sparse_weights, read_weights
from moses_ff.errors import InputError
from moses_ff.text.words import split_words

XML_MODES = ("pass-through", "exclusive", "constraint", "inclusive", "ignore")

_DEFAULT_MAX_SPAN = 20
_DEFAULT_TABLE_LIMIT = 20


@dataclass(frozen=True)
class Search:
    """Moses' search settings, with its defaults."""

    pop_limit: int = 1000  # hypotheses tried for each span
    stack_size: int = 200  # hypotheses kept for each span and label; 0 is all
    beam_threshold: float = 0.00001  # 0 drops none
    rule_limit: int = 5000  # rule matches tried for each span; 0 is all
    rule_memory_mb: int = 256  # for rules that have been read; ours alone, and changes no result
    guided: bool = False  # ours alone: a quick first search directs the pops
    drop_unknown: bool = False
    unknown_prefix: str = ""
    unknown_suffix: str = ""
    xml_input: str = "pass-through"  # here, that means that tags are ordinary words
    rescorer_beam: int = 16  # ours alone: the prefixes that a rescorer follows at once

    def __post_init__(self) -> None:
        others = self.stack_size, self.rule_limit, self.rule_memory_mb, self.rescorer_beam
        if self.pop_limit < 1 or min(others) < 0:
            raise InputError("the pop limit must be at least 1, and the other limits at least 0")
        if not 0 <= self.beam_threshold <= 1:
            raise InputError("beam-threshold must be between 0 and 1")
        if self.xml_input not in XML_MODES:
            raise InputError(
                f"xml-input {self.xml_input} is not supported; use {', '.join(XML_MODES)}"
            )

    @property
    def beam(self) -> float:
        return -math.log(self.beam_threshold) if self.beam_threshold else math.inf


@dataclass(frozen=True)
class TableSpec:
    feature: FeatureSpec
    max_span: int
    table_limit: int


@dataclass(frozen=True)
class Config:
    declared: tuple[FeatureSpec, ...]
    tables: tuple[TableSpec, ...]
    weights: Weights
    search: Search
    sparse_weights: Mapping[str, float]
    first_id: int  # of the sentences
    has_tree_input: bool  # inputtype 3, where Moses reads tags in another way

    @property
    def features(self) -> tuple[FeatureSpec, ...]:
        """In the order of n-best lists: those with a state first."""
        return tuple(sorted(self.declared, key=lambda feature: not feature.has_state))


def check_config(
    ini: Ini,
    more_features: Sequence[FeatureSpec] = (),
    more_weights: Mapping[str, Sequence[float]] | None = None,
) -> Config:
    sections.require_supported(ini)
    if not ini.section("feature"):
        raise InputError(f"{ini.name} has no lines under [feature]; is this a moses.ini?")
    _require_chart_search(ini)
    ini = _with_feature_changes(ini)
    declared = (*(check_feature(feature, ini) for feature in ini.features()), *more_features)
    if len({feature.name for feature in declared}) < len(declared):
        raise InputError(f"a feature has the name of one in {ini.name}")
    for second in [feature for feature in declared if feature.kind == "rescorer"][1:]:
        raise second.line.error("a system can have only one rescorer")
    if sparse_weights := read_sparse_weights(ini, declared):
        declared += (sparse_scores_spec(),)
    weights = read_weights(ini, declared, more_weights or {})
    for feature in declared:
        if feature.kind == "forced" and not feature.is_on("soft") and weights[feature.name][0] <= 0:
            raise feature.line.error(f"without soft=true, {feature.name} needs a weight above 0")
    return Config(
        declared,
        _tables(ini, declared),
        weights,
        _search(ini),
        sparse_weights,
        sections.count_of(ini, "start-translation-id", 0),
        _has_tree_input(ini),
    )


def _has_tree_input(ini: Ini) -> bool:
    return sections.text_of(ini, "inputtype", "0") == "3"


def is_for_chart(ini: Ini) -> bool:
    return sections.text_of(ini, "search-algorithm", "0") == "3"


def _require_chart_search(ini: Ini) -> None:
    if not is_for_chart(ini):
        algorithm = sections.only_line(ini, "search-algorithm")
        raise InputError(
            f"{algorithm.origin if algorithm else ini.name}: search-algorithm must be 3, the chart"
            " decoder; phrase-based and incremental search are not supported"
        )
    for section, allowed, lack in (
        ("inputtype", ("0", "3"), "lattices and confusion networks"),
        ("input-factors", ("0",), "factors"),
        ("output-factors", ("0",), "factors"),
        ("non-terminals", ("X",), "syntactic labels"),
    ):
        for word, line in sections.words_of(ini, section):
            if word not in allowed:
                raise line.error(f"{section} {word}: {lack} are not supported")


def _with_feature_changes(ini: Ini) -> Ini:
    for section in ("feature", "weight"):
        for line in ini.section(f"{section}-add"):
            ini = ini.with_added(replace(line, section=section))
    for line in ini.section("feature-overwrite"):
        name, *words = split_words(line.text)
        if name not in {feature.name for feature in ini.features()}:
            raise line.error(f"no feature is called {name}")
        ini = ini.with_feature(name, parse_settings(words, line))
    return ini


def _tables(ini: Ini, features: Sequence[FeatureSpec]) -> tuple[TableSpec, ...]:
    """The chart decoder pairs the i-th line of [mapping] with the i-th table."""
    tables = [feature for feature in features if feature.kind == "table"]
    if not tables:
        raise InputError(f"{ini.name} has no rule table under [feature]")
    mapping = ini.section("mapping")
    for i, line in enumerate(mapping):
        steps = split_words(line.text)
        if ["0", *steps][-3:-1] != [str(i), "T"]:
            raise line.error(f"expected '{i} T {i}'; generation and joint steps are not supported")
    if max(len(mapping), 1) != len(tables):
        raise InputError(
            f"{ini.name} has {len(tables)} rule tables but {len(mapping)} lines under [mapping];"
            " give each table a line: 0 T 0, 1 T 1, ..."
        )
    spans = [sections.parse_count(*each) for each in sections.words_of(ini, "max-chart-span")]
    return tuple(
        TableSpec(
            table,
            spans[i] if i < len(spans) else _DEFAULT_MAX_SPAN,
            sections.parse_count(
                table.settings.get("table-limit", str(_DEFAULT_TABLE_LIMIT)), table.line
            ),
        )
        for i, table in enumerate(tables)
    )


def _search(ini: Ini) -> Search:
    beam = sections.only_line(ini, "beam-threshold")
    marks = sections.is_set(ini, "mark-unknown")
    xml_input = sections.text_of(ini, "xml-input", Search.xml_input)
    if xml_input == "pass-through" and _has_tree_input(ini):
        xml_input = "inclusive"  # Moses reads the tags of this input type in any case
    return Search(
        sections.count_of(ini, "cube-pruning-pop-limit", Search.pop_limit, least=1),
        sections.count_of(ini, "stack", Search.stack_size),
        sections.parse_number(beam.text, beam) if beam else Search.beam_threshold,
        sections.count_of(ini, "rule-limit", Search.rule_limit),
        Search.rule_memory_mb,
        sections.is_set(ini, "guided-search"),
        sections.is_set(ini, "drop-unknown"),
        sections.text_of(ini, "unknown-word-prefix", "UNK") if marks else "",
        sections.text_of(ini, "unknown-word-suffix", "") if marks else "",
        xml_input,
        sections.count_of(ini, "rescorer-beam", Search.rescorer_beam),
    )
