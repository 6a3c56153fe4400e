"""Commands find the project from any folder in it."""

import re
import sys
from pathlib import Path

import pytest

from hatch_patches.targets.project import find_project
from support.environments import PATCHES, REPOSITORY, Env, run, write_files

WORKSPACE = '[tool.uv.workspace]\nmembers = ["packages/*"]\n'
EDIT = {"op": "replace-text", "files": "pkg.py", "find": "1", "with": "2"}


@pytest.mark.parametrize(
    ("files", "start", "root", "lock"),
    [
        (["pyproject.toml", "pdm.lock"], "a/b", "../..", "../../pdm.lock"),
        (["requirements.txt", "patches/a.toml"], "patches", "..", "../requirements.txt"),
        (["pyproject.toml", "uv.lock", "docs/requirements.txt"], "docs", "..", "../uv.lock"),
        (["pyproject.toml", "web/patches/a+1.patch"], "web", "..", None),
        (["pyproject.toml", "uv.lock", "image/patches/a.toml"], "image", ".", None),
        (["pyproject.toml", "patches/a.toml", "b/poetry.lock"], "b", ".", "poetry.lock"),
        (["pyproject.toml", "uv.lock", "clone/.git"], "clone/a", ".", None),
        (["patches/a.toml", ".venv/pyvenv.cfg"], "a", ".", None),
        (["uv.lock", "packages/a/pyproject.toml"], "packages/a", "../..", "../../uv.lock"),
        (
            ["pyproject.toml", "uv.lock", "packages/a/pyproject.toml", "packages/a/patches/a.toml"],
            "packages/a",
            ".",
            "../../uv.lock",
        ),
    ],
)
def test_the_root_and_the_lock(tmp_path, monkeypatch, files, start, root, lock):
    write_files(tmp_path, {name: WORKSPACE if name == "pyproject.toml" else "" for name in files})
    (tmp_path / ".git").mkdir()
    (tmp_path / start).mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(tmp_path / start)
    project = find_project()
    assert (project.root, project.lock) == (Path(root), lock and Path(lock))


def test_the_patches_are_where_the_hook_has_them(tmp_path):
    settings = "[tool.hatch.build.hooks.patches]\npatches = ['one.toml', 'vendor\\fixes']"
    write_files(tmp_path, {"pyproject.toml": settings.encode("utf-8-sig")})
    project = find_project(tmp_path)
    assert project.patches == [tmp_path / "one.toml", tmp_path / "vendor/fixes"]
    assert project.patches_folder == tmp_path / "vendor/fixes"


def test_its_venv_is_the_target_unless_the_one_at_hand_has_the_packages(tmp_path):
    project, active = Env(tmp_path / "project"), Env(tmp_path / "active")
    project.add("pkg", "1.0", {"pkg.py": "1"})
    project.patch("a", EDIT)
    write_files(project.root, {"pyproject.toml": "", "docs/index.md": ""})
    (project.root / ".venv").symlink_to(project.prefix)

    def target(command, **variables):
        ran = run(PATCHES, command, "--json", cwd=project.root / "docs", env=variables)
        return Path(ran.json["environment"]).parts[len(tmp_path.parts)]

    assert target("apply") == target("list") == "project"
    assert target("verify", VIRTUAL_ENV=active.prefix) == "project"
    assert target("list", VIRTUAL_ENV=active.prefix) == "active"
    assert target("verify", HATCH_PATCHES_PYTHON=active.prefix) == "active"
    active.add("pkg", "1.0", {"pkg.py": "1"})
    assert target("verify", VIRTUAL_ENV=active.prefix) == "active"


def test_a_package_that_the_tool_needs_too_is_looked_for_in_the_project(env):
    env.add("pathspec", "1.0", {"pkg.py": "1"})
    env.patch("a", EDIT, package="pathspec")
    (env.root / ".venv").symlink_to(env.prefix)
    ran = run(PATCHES, "status", "--json", cwd=env.root)
    assert Path(ran.json["environment"]).is_relative_to(env.root)


def test_it_does_not_guess_between_its_own_environment_and_the_projects(env, tmp_path):
    own = Env(tmp_path / "own")
    write_files(own.site, {"tool.pth": "\n".join(sys.path)})
    for one in (own, env):
        one.add("pkg", "1.0", {"pkg.py": "1"})
    env.patch("a", EDIT)
    (env.root / ".venv").symlink_to(env.prefix)

    def patches(*words):
        return run(own.python, "-m", "hatch_patches", *words, cwd=env.root)

    assert "name it with --python" in patches("apply").expect(2).err
    assert (own.site / "pkg.py").read_text() == (env.site / "pkg.py").read_text() == "1"
    patches("apply", "--python", own.python).expect(0)
    assert str(own.python) in patches("verify").expect(0).out


def test_the_lint_hook_passes_over_the_patches_of_other_tools():
    hooks = (REPOSITORY / ".pre-commit-hooks.yaml").read_text()
    files, exclude = (re.search(rf"  {key}: (.*)", hooks)[1] for key in ("files", "exclude"))
    ours = ["patches/six/a.toml", "app/patches/six/fix.patch", "patches/c++.diff"]
    others = [
        "patches/left-pad+1.3.0.patch",
        "web/patches/@a__b@2.0.patch",
        "debian/patches/a.diff",
    ]
    assert [p for p in ours + others if re.search(files, p) and not re.search(exclude, p)] == ours
