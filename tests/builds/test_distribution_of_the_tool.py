"""The tool as users get it: away from the checkout, from a wheel and from a git URL."""

import shutil

import pytest

from hatch_patches import __version__
from hatch_patches.targets.project import Project
from support.environments import REPOSITORY, UV, Env, run
from support.wheelhouse import copy_checkout

pytestmark = pytest.mark.slow


@pytest.fixture
def project(tmp_path):
    return copy_checkout(tmp_path / "project")


def as_wheel(project):
    run(UV, "build", "--out-dir", project.parent / "dist", project).expect(0)
    return next(project.parent.glob("dist/*.whl"))


def as_git_url(project):
    identity = ["-c", "user.name=tests", "-c", "user.email=tests@example.org"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "All"]):
        run("git", *command, cwd=project).expect(0)
    return f"git+file://{project}"


@pytest.mark.parametrize(("form", "version"), [(as_wheel, "3.10"), (as_git_url, "3.13")])
def test_the_catalog_is_installed_with_it(tmp_path, env, project, form, version):
    tool = Env(tmp_path / "tool", version)
    tool.uv("install", form(project))
    shutil.rmtree(project)
    env.uv("install", "pysftp==0.2.9", "paramiko==4.0.0")
    env.run("import pysftp").expect(1)
    for command in ("apply", "verify"):
        run(tool.prefix / "bin/patches", command, "--catalog", "--python", env.prefix).expect(0)
    env.run("import pysftp").expect(0)
    assert not (tool.site / "patches").exists()


def test_the_version_is_where_poetry_looks_for_it():
    assert Project(REPOSITORY).setting("project", "version") == __version__
