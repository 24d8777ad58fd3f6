import shutil
from types import SimpleNamespace

import pytest
from hypothesis import settings
from support import SAMPLE
from systems import CORPUS, QUICK_RESCORER, write_ini, write_semantic_ini
from variants import Variants

import moses_ff

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The tokenised sample corpus, extracted and decorated. Tests must not change these files."""
    folder = tmp_path_factory.mktemp("sample")
    made = SimpleNamespace(
        folder=folder,
        table=folder / "rules.txt",
        model=folder / "vectors.model",
        decorated=folder / "decorated.txt",
        packed=folder / "decorated.pack",
    )
    moses_ff.extract(*CORPUS, made.table, glue_grammar=folder / "glue-grammar", good_turing=True)
    moses_ff.decorate(made.table, *CORPUS, made.model, made.decorated, method="mean")
    moses_ff.pack(made.decorated, made.packed)
    made.plain_ini = write_ini(folder / "plain.ini", made.table)
    made.ini = write_semantic_ini(folder / "semantic.ini", made.packed, made.model)
    return made


@pytest.fixture(scope="session")
def variants(sample, tmp_path_factory):
    return Variants(sample, tmp_path_factory.mktemp("variants"))


@pytest.fixture(scope="session")
def trained(sample, tmp_path_factory):
    """The sample's table, decorated by the default method."""
    folder = tmp_path_factory.mktemp("trained-vectors")
    made = SimpleNamespace(
        model=folder / "vectors.model", text=folder / "rules.txt", packed=folder / "rules.pack"
    )
    shutil.copy(sample.folder / "glue-grammar", folder)
    for table in made.text, made.packed:
        moses_ff.decorate(sample.table, *CORPUS, made.model, table)
    return made


@pytest.fixture(scope="session")
def system(tmp_path_factory):
    """A system trained on the raw sample corpus. Tests must not change it."""
    return moses_ff.train(
        SAMPLE / "train.de",
        SAMPLE / "train.en",
        dev_source=SAMPLE / "dev.de",
        dev_target=SAMPLE / "dev.en",
        output=tmp_path_factory.mktemp("trained") / "my système",
    )


@pytest.fixture(scope="session")
def rescorer(tmp_path_factory):
    model = tmp_path_factory.mktemp("rescorer") / "rescorer.model"
    moses_ff.train_rescorer(*CORPUS[:2], model, settings=QUICK_RESCORER, threads=1)
    return model


@pytest.fixture(scope="session")
def bilingual(tmp_path_factory):
    model = tmp_path_factory.mktemp("bilingual") / "brae.model"
    settings = moses_ff.EmbedSettings("brae", 24, rounds=20)
    moses_ff.embed(*CORPUS[:2], model, alignment=CORPUS[2], settings=settings)
    return model
