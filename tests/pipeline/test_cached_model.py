"""`train` and `experiment` share one cached step for their vector models."""

from dataclasses import replace

import pytest
from systems import first_pairs

from moses_ff import Cutoffs, Limits
from moses_ff.models.model_file import open_model, settings_of
from moses_ff.models.registry import METHODS
from moses_ff.pipeline.steps.rule_tables import RuleTables
from moses_ff.storage.step_cache import Artifact, StepCache


@pytest.mark.parametrize(
    ("name", "quick"), [("trained", {"max_words": 500}), ("mean", {"max_steps": 2})]
)
def test_a_model_is_reused_only_with_the_same_settings(tmp_path, name, quick):
    corpus, method = list(map(Artifact.of, first_pairs(tmp_path, 50))), METHODS[name]
    tables = RuleTables(corpus, Limits(), Cutoffs(), 1, StepCache(tmp_path / "work"), 1)

    def model_with(dimension):
        settings = replace(method.settings, dimension=dimension, **quick)
        return tables.vector_model(replace(method, settings=settings)).path

    written = model_with(8).stat().st_mtime_ns
    assert model_with(8).stat().st_mtime_ns == written
    assert settings_of(open_model(model_with(16)))["dimension"] == 16
