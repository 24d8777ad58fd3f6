"""The Python registry of methods, against the native one and with a method added."""

import subprocess
import sys
from pathlib import Path

import pytest
from systems import CORPUS, first_pairs

from moses_ff import InputError, _engine, decorate
from moses_ff.corpus.aligned import read_aligned_corpus
from moses_ff.decoding.decorated_ini import with_features
from moses_ff.decoding.feature_specs import check_feature
from moses_ff.decoding.ini import Ini
from moses_ff.models.autoencoder.method import Median
from moses_ff.models.model_file import open_model, write_model
from moses_ff.models.registry import METHODS, method_of


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_the_decoder_accepts_a_methods_lines(method):
    paths = {"path": "model"} | ({"parses": "parses"} if method.needs_parses else {})
    ini = with_features(Ini.parse([], Path()), method.features(), paths)
    kinds = [check_feature(feature, ini).scorer.model_kind for feature in ini.features()]
    assert kinds == [method.kind] * len(method.features())


@pytest.mark.parametrize("name", ["trained", "mean", "syntax"])
def test_a_model_records_its_kind(tmp_path, name):
    METHODS[name].train(read_aligned_corpus(*first_pairs(tmp_path, 10)), tmp_path / "model", 1)
    assert open_model(tmp_path / "model").section("kind").decode() == METHODS[name].kind
    assert method_of(tmp_path / "model") is METHODS[name]


def test_a_kind_that_no_method_has_is_refused(sample, tmp_path):
    write_model(tmp_path / "model", "later", {"pairs": ""}, {})
    with pytest.raises(InputError, match="of the kind later, which no method can use"):
        decorate(sample.table, *CORPUS, tmp_path / "model", tmp_path / "rules")


def test_methods_that_share_a_model_have_equal_settings():
    mean, median = METHODS["mean"], METHODS["median"]
    assert mean.seeded(2).settings == median.seeded(2).settings != mean.settings
    bilingual = median.seeded(2).with_encoder("brae")
    assert (bilingual.name, bilingual.settings.dimension, bilingual.settings.seed) == (
        "median",
        50,
        2,
    )
    with pytest.raises(InputError, match="no choice of encoder"):
        METHODS["trained"].with_encoder("brae")


def test_decorating_asks_a_method_and_not_its_name(sample, tmp_path, monkeypatch):
    class Added(Median):
        name = "added"
        pools_by_median = False

    monkeypatch.setitem(METHODS, Added.name, Added())
    decorate(sample.table, *CORPUS, sample.model, tmp_path / "rules", method="added")
    assert (tmp_path / "rules").read_bytes() == sample.decorated.read_bytes()


def test_the_registry_imports_no_training_library():
    code = "import sys, moses_ff.models.registry; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "moses_ff.models.trained.method" in loaded
    assert not {"scipy", "gensim", "subword_nmt"} & {*loaded}


def test_parses_from_outside_match_our_tokens():
    rows = ["1 it PRON 0", "2 's AUX 1", "", "1 geh VERB 0", "2-3 zum _ _", "2 zu ADP 4"]
    rows += ["3 dem DET 4", "4 Haus NOUN 1", "4.1 ist _ _", "5 . PUNCT 1"]
    text = "\n".join(
        "{}\t{}\t_\t{}\t_\t_\t{}\t_\t_\t_".format(*row.split()) if row else "" for row in rows
    )
    parses = _engine.Parses("parses", text)
    assert parses.heads(["it", "&apos;s"]) == parses.heads(["it", "'s"]) == [-1, 0]
    assert parses.heads(["geh", "zu", "dem", "Haus", "."]) == [-1, 3, 3, 0, 0]
    assert parses.heads(["geh", "zum", "Haus", "."]) == [-1, 2, 0, 0]
