import pytest

from support.environments import Env
from support.in_process import run_in_process
from support.indexes import LoopbackIndex, forget_settings


@pytest.fixture
def env(tmp_path):
    return run_in_process(Env(tmp_path))


@pytest.fixture
def index(tmp_path, monkeypatch):
    forget_settings(monkeypatch, tmp_path)
    with LoopbackIndex(tmp_path / "index") as index:
        monkeypatch.setenv("PIP_INDEX_URL", index.url)
        yield index
