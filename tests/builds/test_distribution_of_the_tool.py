"""The tool as users get it: away from the checkout, from a wheel and from a git URL."""

import shutil

import pytest

from support.environments import REPOSITORY, UV, Env, run

pytestmark = pytest.mark.slow


@pytest.fixture
def project(tmp_path):
    copy = tmp_path / "project"
    for folder in ("hatch_plugin", "patches"):
        shutil.copytree(REPOSITORY / folder, copy / folder, ignore=lambda *_: ["__pycache__"])
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / file, copy)
    return copy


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
