import pytest

from support.in_process import run_in_process
from support.patched_wheels import CHECK, EDIT, Project


@pytest.fixture
def project(tmp_path):
    """A project with one patch, `fix`, for any version of `pkg`."""
    project = run_in_process(Project(tmp_path))
    project.patch("fix", EDIT, checks=[CHECK])
    return project
