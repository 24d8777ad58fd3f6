import json
import shutil
import subprocess

import pytest
from support import MOSES_ROOT, ROOT, needs_moses, refusal, run

from moses_ff import install_feature, remove_feature

# Only what the installer looks for; test_real_sources has the real files.
SKELETON = {
    "Jamroot": "",
    "moses/FF/Factory.cpp": '#include "a.h"\r\nvoid f() {\r\n  MOSES_FNAME(A);\r\n}',
    "moses/PP/Factory.cpp": '#include "b.h"\nvoid g() {\n  MOSES_PNAME2("B", B);\n}\n',
    "moses/parameters/AllOptions.h": "AllOptions",
    "moses/FF/FeatureFunction.h": "Load(AllOptions::ptr",
    "moses/TargetPhraseCollection.h": "shared_ptr",
    "moses/TranslationTask.h": "GetSource",
}


def make_tree(root, contents):
    for name, data in contents.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data.encode() if isinstance(data, str) else data)


def snapshot(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def assert_installs_once_and_leaves_no_trace(root):
    before = snapshot(root)
    assert "rebuild Moses" in run("moses-ff", "install-feature", root).stdout
    installed = snapshot(root)
    assert installed[root / "moses/FF/Factory.cpp"].count(b'("SemanticNonterminal",') == 1
    assert installed[root / "moses/PP/Factory.cpp"].count(b'("SemanticVectors",') == 1
    assert not install_feature(root)
    assert snapshot(root) == installed
    run("moses-ff", "install-feature", root, "--remove")
    assert snapshot(root) == before
    assert not remove_feature(root)


def test_install_and_remove(tmp_path):
    make_tree(tmp_path, SKELETON)
    assert_installs_once_and_leaves_no_trace(tmp_path)


@needs_moses
def test_real_sources(tmp_path):
    make_tree(tmp_path, {name: (MOSES_ROOT / name).read_bytes() for name in SKELETON})
    remove_feature(tmp_path)
    assert_installs_once_and_leaves_no_trace(tmp_path)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Jamroot", "not a Moses checkout"),
        ("moses/PP/Factory.cpp", "too old"),
        ("moses/parameters/AllOptions.h", "too old"),
    ],
)
def test_other_folders_are_refused_untouched(tmp_path, name, message):
    make_tree(tmp_path, {key: text for key, text in SKELETON.items() if key != name})
    before = snapshot(tmp_path)
    assert message in refusal("moses-ff", "install-feature", tmp_path)
    assert snapshot(tmp_path) == before


def test_the_installed_core_is_cpp11_that_needs_nothing_else(tmp_path):
    make_tree(tmp_path, SKELETON)
    install_feature(tmp_path)
    folder = tmp_path / "moses/FF/moses_ff"
    assert len(list(folder.glob("moses/*.h"))) == len(list(ROOT.glob("native/moses/*.h")))
    source = '#include "semantic/registry.h"\n#include "grammar/rule_matcher.h"\n'
    options = ["-std=c++11", "-Wall", "-Werror", "-fsyntax-only", "-I", folder, "-x", "c++", "-"]
    subprocess.run([shutil.which("c++"), *options], input=source, text=True, check=True)


def test_an_update_leaves_no_header_of_the_first_release(tmp_path):
    fresh, old = tmp_path / "fresh", tmp_path / "old"
    for root in fresh, old:
        make_tree(root, SKELETON)
    for name in json.loads((ROOT / "moses_ff/first_release_headers.json").read_text()):
        shown = subprocess.run(
            ["git", "show", f"c04cce6:native/{name}"], cwd=ROOT, capture_output=True
        )
        if shown.returncode:
            pytest.skip("this copy of the project lacks the first release's commit")
        make_tree(old / "moses/FF/moses_ff", {name: shown.stdout})
    with (old / "moses/PP/Factory.cpp").open("a") as factory:
        factory.write(
            '#include "moses/FF/moses_ff/moses/semantic_vectors_property.h"  // moses-ff\n'
        )

    def contents(root):
        assert install_feature(root)
        return {path.relative_to(root): text for path, text in snapshot(root).items()}

    assert contents(old) == contents(fresh)
