"""Forced decoding: Moses' feature ConstrainedDecoding, and the references that it is given."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from moses_ff import _engine
from moses_ff.decoding.config import Config
from moses_ff.decoding.feature_specs import FeatureSpec
from moses_ff.decoding.sections import parse_count
from moses_ff.errors import InputError
from moses_ff.files import as_bytes, read_lines, require_files

_ANY_NUMBER = 10**9


def forced_feature(feature: FeatureSpec) -> _engine.Feature:
    unknown = feature.settings.get("max-unknowns", "0")
    return _engine.forced_decoding(
        annotation=feature.name,
        most_unknown=_ANY_NUMBER if unknown == "-1" else parse_count(unknown, feature.line),
        negates=feature.is_on("negate"),
        is_soft=feature.is_on("soft"),
    )


class References:
    def __init__(self, config: Config) -> None:
        self._by_feature = {
            feature.name: _read([feature.path, *feature.other_paths], config.first_id)
            for feature in config.features
            if feature.kind == "forced"
        }

    def __bool__(self) -> bool:
        return bool(self._by_feature)

    def annotations(self, sentence_id: int) -> dict[str, bytes]:
        for name, texts in self._by_feature.items():
            if sentence_id not in texts:
                raise InputError(f"{name} has no reference for sentence {sentence_id}")
        return {name: texts[sentence_id] for name, texts in self._by_feature.items()}


def _read(paths: Iterable[Path], first_id: int) -> dict[int, bytes]:
    """A line is for the next sentence, unless it begins with a sentence's number and a tab."""
    texts: dict[int, bytes] = defaultdict(bytes)
    for path in paths:
        require_files(path)
        sentence_id = first_id - 1
        for line in read_lines(path):
            number, tab, text = line.partition("\t")
            is_numbered = tab and number.isdecimal() and len(number) < 20
            sentence_id = int(number) if is_numbered else sentence_id + 1
            texts[sentence_id] += as_bytes(f"{text if is_numbered else line}\n")
    return texts
