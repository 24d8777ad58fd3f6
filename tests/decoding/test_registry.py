"""What a scorer declares in C++ is what Python and both decoders go by."""

import pickle

import pytest
from moses_runs import RECORDED
from systems import write_ini

from moses_ff import Decoder, InputError, _engine
from moses_ff.decoding.config import check_config
from moses_ff.decoding.ini import Ini


def write_kind(path, sections):
    path.write_bytes(_engine.vector_model_file(sections))
    return str(path)


@pytest.mark.parametrize(
    ("line", "kind", "names", "has_state"),
    [
        ("SemanticNonterminal", "autoencoder", ("similarity",), False),
        ("SemanticNonterminal parses=absent side=source", "syntax", ("similarity",), False),
        (
            "SemanticNonterminal similarity=dot glue=0.0",
            "trained",
            ("words", "gaps", "order"),
            False,
        ),
        ("SemanticContext", "trained", ("context", "jumps"), True),
        ("SemanticTwoPass", "autoencoder", ("similarity",), True),
    ],
)
def test_a_line_is_known_without_its_files(tmp_path, line, kind, names, has_state):
    ini = write_ini(tmp_path / "ini", tmp_path / "absent", features=[f"{line} name=S path=absent"])
    spec = pickle.loads(pickle.dumps(check_config(Ini.read(ini)).declared[-1]))
    assert (spec.score_names, spec.size, spec.has_state) == (names, len(names), has_state)
    assert spec.scorer.model_kind == kind


def test_types_that_share_a_feature_agree_in_having_a_state():
    """Moses chooses a feature's class by its first word alone."""
    types = _engine.SCORER_TYPES
    assert len({(t.feature, t.has_state) for t in types}) == len({t.feature for t in types})


@pytest.mark.parametrize(
    ("sections", "kind"),
    [
        ({"kind": b"autoencoder", "pairs": b""}, "autoencoder"),
        ({"kind": b"maximum-entropy"}, "maximum-entropy"),
        ({"pairs": b""}, "trained"),
        ({"tags": b""}, "syntax"),
        ({}, "autoencoder"),
    ],
)
def test_a_recorded_kind_counts_and_an_unrecorded_one_is_found(tmp_path, sections, kind):
    assert _engine.ModelFile(write_kind(tmp_path / "model", sections)).kind_name == kind


def test_a_model_of_another_kind_is_refused(sample, tmp_path):
    for feature, model, message in (
        ("SemanticTwoPass", RECORDED / "trained.model", "trained, which SemanticTwoPass cannot"),
        ("SemanticNonterminal", write_kind(tmp_path / "a", {"kind": b"new"}), "of the kind new"),
        ("SemanticNonterminal", write_kind(tmp_path / "b", {"kind": b"\xff"}), "is damaged"),
    ):
        ini = write_ini(tmp_path / "ini", sample.packed, features=[f"{feature} path={model}"])
        with pytest.raises(InputError, match=message):
            Decoder(ini)
