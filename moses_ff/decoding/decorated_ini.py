"""The changes that a moses.ini needs to use a decorated table."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from moses_ff.decoding.feature_specs import COUNT_TYPE, TABLE_TYPES, VECTOR_TYPES, scorer_of
from moses_ff.decoding.ini import Ini, ini_path
from moses_ff.errors import InputError
from moses_ff.files import StrPath
from moses_ff.grammar.packed import is_packed
from moses_ff.models.method import Method
from moses_ff.progress import log


@dataclass(frozen=True)
class Decorated:
    """What `decorate` was given and made."""

    table: StrPath
    vectors: StrPath
    method: Method
    parses: StrPath | None = None

    def added_to(self, ini: Ini, folder: Path) -> Ini:
        files = {"path": self.vectors, "parses": self.parses}
        paths = {key: ini_path(path, folder) for key, path in files.items() if path}
        return with_features(ini, self.method.features(self.vectors), paths)


def with_features(ini: Ini, features: Mapping[str, str], paths: Mapping[str, str]) -> Ini:
    """With a method's features, at weight 0."""
    taken = {feature.name for feature in ini.features()}
    path, *others = (f"{key}={path}" for key, path in paths.items())
    for stem, line in features.items():
        name = next(name for i in count() if (name := f"{stem}{i}") not in taken)
        kind, *keys = line.split()
        ini = ini.with_line("feature", " ".join([kind, f"name={name}", path, *keys, *others]))
    return with_new_features_at_zero(ini)


def lines_to_add(decorated: Decorated) -> list[str]:
    """What to tell a user who edits moses.ini by hand."""
    here = Path.cwd()
    kind = TABLE_TYPES[is_packed(decorated.table)]
    lines = [
        "[feature]",
        f"# Make the rule table's line a {kind} with path={ini_path(decorated.table, here)}",
    ]
    return [line.raw for line in decorated.added_to(Ini.parse(lines, here), here).lines]


def decorated_ini(ini: Ini, table: StrPath, decorated: Decorated, folder: Path) -> Ini:
    """`ini` for `folder`, with the decorated table in place of `table`.

    Semantic features that can read the new vectors stay. If none does, the method's are added.
    """
    uses_table = [
        feature
        for feature in ini.features()
        if "path" in feature.settings
        and ini.resolve(feature.settings["path"]).resolve() == Path(table).resolve()
    ]
    if not uses_table:
        raise InputError(f"{ini.name} has no feature whose path= is {table}")
    ini = ini.moved_to(folder)
    for feature in uses_table:
        kind = TABLE_TYPES[is_packed(decorated.table)]
        ini = ini.with_feature(feature.name, {"path": ini_path(decorated.table, folder)}, kind)
    for feature in ini.features():
        if (scorer := scorer_of(feature)) and scorer.model_kind == decorated.method.kind:
            ini = ini.with_feature(feature.name, {"path": ini_path(decorated.vectors, folder)})
        elif scorer:
            log.warning("Dropping %s, which cannot read the new vectors", feature.name)
            ini = ini.without_feature(feature.name)
    if any(feature.type in VECTOR_TYPES for feature in ini.features()):
        return ini
    return decorated.added_to(ini, folder)


def with_new_features_at_zero(ini: Ini) -> Ini:
    """Gives weights of 0 to our features that have none."""
    ours = (*VECTOR_TYPES, COUNT_TYPE)
    new = [f for f in ini.features() if f.type in ours and f.name not in ini.weight_lines()]
    sizes = {f.name: len(scorer.score_names) if (scorer := scorer_of(f)) else 1 for f in new}
    return ini.with_weights({name: [0] * size for name, size in sizes.items()})
