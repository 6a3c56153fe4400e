import pytest

from support.patched_wheels import CHECK, EDIT, Project


@pytest.fixture
def project(tmp_path):
    """A project with one patch, `fix`, for any version of `pkg`."""
    project = Project(tmp_path)
    project.patch("fix", EDIT, checks=[CHECK])
    return project
