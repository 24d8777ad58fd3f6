"""Imports between the parts of moses_ff/ point one way, lazy ones too."""

import ast
from graphlib import TopologicalSorter

import pytest
from support import ROOT

from moses_ff.models.registry import METHODS

PACKAGE = ROOT / "moses_ff"
FAMILIES = {type(method).__module__.split(".")[2] for method in METHODS.values()}

# Each may import those in the rows above it. Those in one row know nothing of each other.
LAYERS = [
    {"_engine", "_training", "_tuning", "feature", "errors", "progress"},
    {"files"},
    {"arguments", "machine", "storage"},
    {"text", "moses_checkout"},
    {"corpus"},
    {"grammar", "lm"},
    {"models"},
    {"decoding", "decoration"},
    {"tuning"},
    {"pruning"},
    {"system"},
    {"pipeline"},
    {"cli"},
]
MODEL_LAYERS = [{"model_file", "nn"}, {"method"}, FAMILIES | {"rescorer"}, {"registry"}]


def imported_by(path):
    """Dotted names below moses_ff, as tuples. One may end in a name that its module defines."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            stem = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for package, *rest in (f"{stem}{alias.name}".split(".") for alias in node.names):
                if package == "moses_ff":
                    assert rest, f"{path} imports the whole API"
                    yield tuple(rest)


@pytest.fixture(scope="module")
def imports():
    """For each module but the one that gathers the API."""
    paths = set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}
    return {p.relative_to(PACKAGE).with_suffix("").parts: set(imported_by(p)) for p in paths}


@pytest.mark.parametrize(("folder", "layers"), [((), LAYERS), (("models",), MODEL_LAYERS)])
def test_imports_point_one_way(imports, folder, layers):
    ranks = {part: rank for rank, parts in enumerate(layers) for part in parts}
    depth = len(folder)
    crossing = [
        (module, name)
        for module, names in imports.items()
        for name in names
        if module[:depth] == name[:depth] == folder and module[depth] != name[depth]
    ]
    assert crossing
    assert [(m, name) for m, name in crossing if ranks[m[depth]] <= ranks[name[depth]]] == []


def test_no_modules_import_each_other(imports):
    graph = {
        module: {each for name in names for each in (name, name[:-1]) if each in imports}
        for module, names in imports.items()
    }
    order = list(TopologicalSorter(graph).static_order())  # raises CycleError
    assert order.index(("models", "method")) < order.index(("models", "registry"))
