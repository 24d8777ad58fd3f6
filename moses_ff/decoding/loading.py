"""Loads the tables and features of a checked configuration into the engine."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from moses_ff import _engine
from moses_ff.decoding.config import Config
from moses_ff.decoding.feature_specs import FeatureSpec
from moses_ff.decoding.ini import INPUT_KEYS
from moses_ff.decoding.sections import parse_switch
from moses_ff.errors import InputError
from moses_ff.files import read_text, require_files
from moses_ff.grammar.pack import check_table, load_table
from moses_ff.lm import kenlm
from moses_ff.storage.description import require_intact_model

_PENALTIES = {
    "word": _engine.word_penalty,
    "phrase": _engine.phrase_penalty,
    "count": _engine.substitution_count,
    "unknown": _engine.unknown_word_penalty,
}


def load_models(config: Config, threads: int | None) -> tuple[_engine.Model, _engine.Model]:
    """The model, and that of a first pass: without two-pass features, and sharing the rest."""
    for feature in config.features:
        if "path" in feature.settings:
            with _blaming(feature):
                require_files(feature.path)
            require_intact_model(Path(feature.path))
            with _blaming(feature):
                if feature.kind == "table":
                    check_table(feature.path, feature.size)
    # Quick ones first, so that their faults show before a long wait.
    in_order = sorted(config.features, key=lambda feature: feature.kind == "lm")
    features = {feature.name: _load_feature(feature, config) for feature in in_order}
    tables = []
    for table in config.tables:
        with _blaming(table.feature):
            rules = load_table(table.feature.path, table.feature.size, threads)
        tables.append(_engine.Table(rules, table.max_span, table.table_limit))

    def model(specs: Sequence[FeatureSpec]) -> _engine.Model:
        return _engine.Model(tables, [features[feature.name] for feature in specs])

    whole, first = model(config.features), config.first_pass_features
    return whole, whole if first == config.features else model(first)


def _load_feature(feature: FeatureSpec, config: Config) -> _engine.Feature:
    if feature.instance is not None:
        from moses_ff.feature import _Hooks

        feature.instance.load()
        return _engine.callback_feature(_Hooks(feature.instance))
    with _blaming(feature):
        if feature.kind == "table":
            index = [table.feature.name for table in config.tables].index(feature.name)
            return _engine.table_scores(index, feature.size)
        if feature.reads_vectors:
            require_files(*(feature.settings[key] for key in INPUT_KEYS if key in feature.settings))
            return feature.semantic_options().load(read_text)
        if feature.kind == "lm":
            return _load_language_model(feature)
        return _PENALTIES[feature.kind]()


def _load_language_model(feature: FeatureSpec) -> _engine.Feature:
    lazily = feature.settings.get("load") == "lazy" or parse_switch(
        feature.settings.get("lazyken", "0"), feature.line
    )
    return kenlm.load_model(feature.path, lazily=lazily)


@contextmanager
def _blaming(feature: FeatureSpec) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{error} ({feature.name} in {feature.line.origin})") from None
