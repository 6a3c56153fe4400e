import pytest

from support.in_process import run_in_process


@pytest.fixture
def env(env):
    return run_in_process(env)
