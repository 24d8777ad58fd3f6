"""`train` and `experiment` share one cached step for their vector models."""

from functools import partial
from unittest import mock

import pytest
from moses_ff.pipeline.steps.shared_steps import vector_model
from systems import first_pairs

from moses_ff.models import settings
from moses_ff.models.model_file import open_model, settings_of
from moses_ff.storage.step_cache import Artifact, StepCache


@pytest.mark.parametrize(
    ("method", "kind", "quick"),
    [
        ("trained", "TrainedSettings", {"max_words": 500}),
        ("mean", "EmbedSettings", {"max_steps": 2}),
    ],
)
def test_a_model_is_reused_only_with_the_same_settings(tmp_path, method, kind, quick):
    corpus = list(map(Artifact.of, first_pairs(tmp_path, 50)))

    def model_with(dimension):
        defaults = partial(getattr(settings, kind), dimension=dimension, **quick)
        with mock.patch.object(settings, kind, defaults):
            return vector_model(StepCache(tmp_path / "work"), corpus, method, 1, 1).path

    first = model_with(8)
    written = first.stat().st_mtime_ns
    assert model_with(8).stat().st_mtime_ns == written
    assert settings_of(open_model(model_with(16)))["dimension"] == 16
