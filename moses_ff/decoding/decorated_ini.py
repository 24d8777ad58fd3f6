"""The changes that a moses.ini needs to use a decorated table."""

from itertools import count
from pathlib import Path

from moses_ff.decoding.feature_specs import SEMANTIC_TYPE, TABLE_TYPES
from moses_ff.decoding.ini import Ini, ini_path
from moses_ff.errors import InputError
from moses_ff.files import StrPath
from moses_ff.grammar.packed import is_packed


def lines_to_add(decorated: StrPath, vectors: StrPath) -> list[str]:
    """What to tell a user who edits moses.ini by hand."""
    here = Path.cwd()
    kind = TABLE_TYPES[is_packed(decorated)]
    return [
        "[feature]",
        f"# Make the rule table's line a {kind} with path={ini_path(decorated, here)}",
        semantic_line("SemSource0", ini_path(vectors, here)),
        "",
        "[weight]",
        "SemSource0= 0",
    ]


def decorated_ini(
    ini: Ini, table: StrPath, decorated: StrPath, vectors: StrPath, folder: Path
) -> Ini:
    """`ini` for `folder`, with `decorated` in place of `table` and the feature at weight 0."""
    features = ini.features()
    uses_table = [
        feature
        for feature in features
        if "path" in feature.settings
        and ini.resolve(feature.settings["path"]).resolve() == Path(table).resolve()
    ]
    if not uses_table:
        raise InputError(f"{ini.name} has no feature whose path= is {table}")
    ini = ini.moved_to(folder)
    for feature in uses_table:
        kind = TABLE_TYPES[is_packed(decorated)]
        ini = ini.with_feature(feature.name, {"path": ini_path(decorated, folder)}, kind)
    semantic = [feature for feature in features if feature.type == SEMANTIC_TYPE]
    for feature in semantic:
        ini = ini.with_feature(feature.name, {"path": ini_path(vectors, folder)})
    if semantic:
        return ini
    taken = {feature.name for feature in features}
    name = next(name for i in count() if (name := f"SemSource{i}") not in taken)
    line = semantic_line(name, ini_path(vectors, folder))
    return ini.with_line("feature", line).with_weights({name: [0]})


def semantic_line(name: str, path: str) -> str:
    return f"{SEMANTIC_TYPE} name={name} path={path} side=source similarity=cosine glue=0"
