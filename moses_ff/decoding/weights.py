"""The weights of a moses.ini: dense ones for each feature, and sparse ones by name."""

import math
from collections.abc import Iterable, Mapping, Sequence

from moses_ff.decoding import sections
from moses_ff.decoding.feature_specs import FeatureSpec
from moses_ff.decoding.ini import Ini, Line
from moses_ff.errors import InputError
from moses_ff.files import name_of, read_lines, require_files
from moses_ff.progress import log
from moses_ff.text.words import split_words

Weights = Mapping[str, tuple[float, ...]]


def checked_weights(
    features: Sequence[FeatureSpec], weights: Mapping[str, Sequence[float]]
) -> dict[str, tuple[float, ...]]:
    sizes = {feature.name: feature.size for feature in features}
    for name, values in weights.items():
        if name not in sizes:
            raise InputError(f"there is a weight for {name}, but no feature of that name")
        if len(values) != sizes[name]:
            raise InputError(f"{name} has {sizes[name]} scores but {len(values)} weights")
        if not all(map(math.isfinite, values)):
            raise InputError(f"the weights of {name} must be finite")
    return {name: tuple(map(float, values)) for name, values in weights.items()}


def read_weights(
    ini: Ini, features: Sequence[FeatureSpec], given: Mapping[str, Sequence[float]]
) -> Weights:
    # Moses' default is 1, which would cost BLEU in a feature that nobody has tuned yet.
    untuned = {f.name for f in features if f.kind in ("semantic", "count", "rescorer", "own")}
    weights = {f.name: (0.0 if f.name in untuned else 1.0,) * f.size for f in features}
    dense = [line for line in ini.section("weight") if not _is_sparse(line, features)]
    for line in dense:
        if "=" not in line.text or len(split_words(line.text.partition("=")[0])) != 1:
            raise line.error("expected Name= weights")
    stated = parse_weights(dense, features, {})
    stated |= parse_weights(ini.section("weight-overwrite"), features, weights | stated)
    for name in sorted(untuned - stated.keys() - given.keys()):
        log.warning("%s has no weight, so it gets 0 and does nothing until it is tuned", name)
    return weights | stated | checked_weights(features, given)


def parse_weights(
    lines: Iterable[Line], features: Sequence[FeatureSpec], old: Weights
) -> dict[str, tuple[float, ...]]:
    """From lines such as `A= 1 B= x 2`, where x keeps the `old` value."""
    weights: dict[str, tuple[float, ...]] = {}
    for name, texts, line in _entries(lines):
        if name in weights:
            raise line.error(f"{name} is given weights twice")
        kept = dict(enumerate(old.get(name, ())))
        values = [
            kept[i] if text == "x" and i in kept else sections.parse_number(text, line)
            for i, text in enumerate(texts)
        ]
        try:
            weights |= checked_weights(features, {name: values})
        except InputError as error:
            raise line.error(error) from None
    return weights


def read_sparse_weights(ini: Ini, features: Sequence[FeatureSpec]) -> dict[str, float]:
    """As in Moses, one under [weight] replaces one of the weight file."""
    lines = []
    if named := sections.only_line(ini, "weight-file"):
        require_files(path := ini.resolve(named.text))
        numbered = enumerate(read_lines(path), 1)
        lines = [
            Line(None, raw, f"{name_of(path)}, line {number}", is_flag=True)
            for number, raw in numbered
            if raw.strip() and not raw.startswith("#")
        ]
    weights: dict[str, float] = {}
    for line in (*lines, *(each for each in ini.section("weight") if _is_sparse(each, features))):
        name, *values = split_words(line.text)
        if len(values) != 1:
            raise line.error("expected a sparse score's name and its one weight")
        weights[name.removesuffix("=") if line.section else name] = sections.parse_number(
            values[0], line
        )
    return {name: weight for name, weight in weights.items() if weight}


def _is_sparse(line: Line, features: Sequence[FeatureSpec]) -> bool:
    """Such a name is a feature's, an underscore and a key."""
    names = [feature.name for feature in features]
    is_dense = line.text.partition("=")[0].strip() in names
    return not is_dense and line.text.startswith(tuple(f"{name}_" for name in names))


def _entries(lines: Iterable[Line]) -> list[tuple[str, list[str], Line]]:
    entries: list[tuple[str, list[str], Line]] = []
    for line in lines:
        for word in "= ".join(part.strip() for part in line.text.split("=")).split():
            if word.endswith("="):
                entries.append((word[:-1], [], line))
            elif entries:
                entries[-1][1].append(word)
            else:
                raise line.error("expected Name= weights")
    return entries
