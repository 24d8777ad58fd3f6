"""Loads the tables and features of a checked configuration into the engine."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from moses_ff import _engine
from moses_ff.decoding.config import Config
from moses_ff.decoding.feature_specs import FeatureSpec, encoded
from moses_ff.decoding.forced import References, forced_feature
from moses_ff.decoding.ini import INPUT_KEYS
from moses_ff.errors import InputError
from moses_ff.files import as_bytes, read_text, require_files
from moses_ff.grammar.pack import check_table, load_table
from moses_ff.lm import kenlm
from moses_ff.progress import log
from moses_ff.storage.description import require_intact_model

_PENALTIES = {
    "word": _engine.word_penalty,
    "phrase": _engine.phrase_penalty,
    "count": _engine.substitution_count,
    "unknown": _engine.unknown_word_penalty,
}


class Loaded:
    """Weights and search settings are no part of it, so many decoders can share it."""

    def __init__(self, config: Config, threads: int | None) -> None:
        _check_files(config)
        self.references = References(config)
        # Quick ones first, so that their faults show before a long wait.
        in_order = sorted(config.features, key=lambda feature: feature.kind == "lm")
        self._features = {feature.name: _load_feature(feature, config) for feature in in_order}
        self._tables = []
        for table in config.tables:
            with _blaming(table.feature):
                rules = load_table(table.feature.path, table.feature.size, threads)
            if not rules.rule_count:
                log.warning("%s has no rules", table.feature.path)
            self._tables.append(_engine.Table(rules, table.max_span, table.table_limit))
        self._models: dict[tuple[str, ...], _engine.Model] = {}

    def decoder(self, config: Config, features: Sequence[FeatureSpec]) -> _engine.Decoder:
        """With these of the features, and the weights and search settings of `config`."""
        names, search = tuple(feature.name for feature in features), config.search
        if names not in self._models:
            self._models[names] = _engine.Model(self._tables, [self._features[n] for n in names])
        options = _engine.SearchOptions(
            pop_limit=search.pop_limit,
            stack_size=search.stack_size,
            rule_limit=search.rule_limit,
            beam=search.beam,
            rule_memory=search.rule_memory_mb << 20,
            rescorer_beam=search.rescorer_beam,
            guided=search.guided,
            drop_unknown=search.drop_unknown,
            unknown_prefix=search.unknown_prefix,
            unknown_suffix=search.unknown_suffix,
        )
        weights = [weight for name in names for weight in config.weights[name]]
        return _engine.Decoder(self._models[names], weights, options)


def _check_files(config: Config) -> None:
    for feature in config.features:
        if "path" in feature.settings:
            with _blaming(feature):
                require_files(feature.path)
            require_intact_model(Path(feature.path))
            with _blaming(feature):
                if feature.kind == "table":
                    check_table(feature.path, feature.size)


def _load_feature(feature: FeatureSpec, config: Config) -> _engine.Feature:
    if feature.instance is not None:
        from moses_ff.feature import _Hooks

        feature.instance.load()
        return _engine.callback_feature(_Hooks(feature.instance))
    with _blaming(feature):
        if feature.kind == "table":
            index = [table.feature.name for table in config.tables].index(feature.name)
            return _engine.table_scores(table=index, size=feature.size)
        if feature.scorer:
            require_files(*(feature.settings[key] for key in INPUT_KEYS if key in feature.settings))
            settings = encoded({**feature.settings, "path": str(feature.path)})
            return feature.scorer.load(settings, read_text)
        if feature.kind == "lm":
            lazily = feature.settings.get("load") == "lazy" or feature.is_on("lazyken")
            return kenlm.load_model(feature.path, lazily=lazily, counts_unknown=feature.size > 1)
        if feature.kind == "forced":
            return forced_feature(feature)
        if feature.kind == "sparse":
            return _engine.sparse_scores(
                [_sparse_weights(t.feature, config) for t in config.tables]
            )
        if feature.kind == "rescorer":
            return _engine.Rescorer(os.fsencode(feature.path))
        return _PENALTIES[feature.kind]()


def _sparse_weights(table: FeatureSpec, config: Config) -> dict[bytes, float]:
    prefix, weights = f"{table.name}_", config.sparse_weights
    return {as_bytes(n.removeprefix(prefix)): w for n, w in weights.items() if n.startswith(prefix)}


@contextmanager
def _blaming(feature: FeatureSpec) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{error} ({feature.name} in {feature.line.origin})") from None
