import pytest
from hypothesis import settings

from support.environments import Env
from support.samples import FILES

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _plain_shell(monkeypatch):
    """No test may find the environment that runs the tests, or depend on the user's settings."""
    for name in (
        "HATCH_PATCHES_PYTHON",
        "VIRTUAL_ENV",
        "CONDA_PREFIX",
        "PYTHONPATH",
        "PYTHONDONTWRITEBYTECODE",
        "PYTHONPYCACHEPREFIX",
        "SOURCE_DATE_EPOCH",
        "NO_COLOR",
        "FORCE_COLOR",
    ):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def env(tmp_path):
    return Env(tmp_path)


@pytest.fixture
def pkg(env):
    """An environment that holds the sample distribution."""
    env.add("pkg", "1.0", FILES)
    return env
