import shutil
import tempfile
from pathlib import Path

import pytest
from folders import train_tiny, writable_copy


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def other(tmp_path_factory):
    """The folder of a system that tests must not change."""
    return train_tiny(tmp_path_factory.mktemp("other") / "system", 45).folder


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    return train_tiny(tmp_path_factory.mktemp("original") / "system").folder


@pytest.fixture
def folder(original, tmp_path):
    """A system of the test's own."""
    return writable_copy(original, tmp_path / "system")


@pytest.fixture
def disk(tmp_path):
    """A folder on another file system, where the machine has one."""
    path = Path(tempfile.mkdtemp(dir="/dev/shm" if Path("/dev/shm").is_dir() else tmp_path))
    yield path
    shutil.rmtree(path)
