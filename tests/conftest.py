import signal

import pytest
from hypothesis import settings

from support.environments import Env
from support.in_process import run_in_process
from support.samples import FILES

IN_PROCESS = ("engine", "ledger", "ops", "patchfiles", "plan", "targets")
"""The folders whose tests are not about the command's own process, and need none started."""

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would each process that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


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
        "GITHUB_ACTIONS",
        "GITHUB_WORKSPACE",
        "FORCE_COLOR",
    ):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def _offline_unless_slow(request, monkeypatch):
    """A test that downloads and lacks the marker fails here, not on a contributor's train."""
    slow = request.node.get_closest_marker("slow")
    if not slow or slow.kwargs.get("offline"):
        monkeypatch.setenv("UV_OFFLINE", "1")
        monkeypatch.setenv("UV_NO_CACHE", "1")
        monkeypatch.setenv("PIP_NO_INDEX", "1")


@pytest.fixture
def env(request, tmp_path):
    folder = request.path.relative_to(request.config.rootpath / "tests").parts[0]
    return run_in_process(Env(tmp_path)) if folder in IN_PROCESS else Env(tmp_path)


@pytest.fixture
def pkg(env):
    """An environment that holds the sample distribution."""
    env.add("pkg", "1.0", FILES)
    return env
