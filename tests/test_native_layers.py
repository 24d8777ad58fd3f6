"""Includes between the folders of native/ point one way."""

import os
import re
from pathlib import PurePosixPath

from support import ROOT

NATIVE = ROOT / "native"
FAMILY = "semantic/FAMILY"

# Each may include those in the rows above it. Those in one row know nothing of each other.
LAYERS = [
    {"common"},
    {"grammar", "semantic/core", "tuning", "alignment", "training"},
    {"semantic/scorer.h", "extraction", "rescorer"},
    {"semantic/similarity", "features"},
    {FAMILY, "lm", "search"},
    {"semantic/registry.h", "decoration", "pruning"},
    {"moses"},
]
RANKS = {part: rank for rank, parts in enumerate(LAYERS) for part in parts}


def part_of(name):
    path = PurePosixPath(name)
    return name if path.parent.name == "semantic" else str(path.parent)


def layer_of(part):
    return part if part in RANKS or not part.startswith("semantic/") else FAMILY


def includes():
    """Each file of ours with each that it includes from another part."""
    for path in NATIVE.rglob("*.*"):
        name = str(path.relative_to(NATIVE))
        for spelled in re.findall(r'#include "(.*?)"', path.read_text()):
            included = os.path.normpath(PurePosixPath(name).parent / spelled)
            if not (NATIVE / included).is_file():
                assert spelled.startswith(("moses/", "lm/", "util/")), f"{name}: {spelled}"
                assert part_of(name) in ("moses", "lm"), f"{name} includes Moses or KenLM"
            elif part_of(name) != part_of(included):
                yield name, included


def test_includes_point_one_way():
    def rank(name):
        return RANKS[layer_of(part_of(name))]

    found = list(includes())
    assert ("semantic/registry.h", "semantic/trained/trained_scorer.h") in found
    assert [(name, included) for name, included in found if rank(name) <= rank(included)] == []


def test_the_decoders_know_no_family_of_models():
    of_models = {
        (name, included)
        for name, included in includes()
        if part_of(name) in ("features", "lm", "search", "moses") and "semantic/" in included
    }
    assert {included for _, included in of_models} == {"semantic/scorer.h", "semantic/registry.h"}
