"""Under uvx and pipx, `patches` looks past the environment that they make for it."""

import os
import sys

import pytest

from support.environments import UV, Env, build_wheel, run
from support.wheelhouse import copy_checkout, tool_wheel, wheelhouse

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("tool-environments")]

FILES = {"pkg/__init__.py": "VALUE = 1\n"}
EDIT = {"op": "replace-text", "files": "pkg/__init__.py", "find": "1", "with": "2"}


class Runners:
    """The real uvx and pipx, with a home of their own and no index."""

    def __init__(self, folder):
        self.wheel = tool_wheel(folder / "tool")
        self.folder = folder
        wheels = wheelhouse("pipx", "pip")
        self.variables = {
            "HOME": folder,
            "XDG_CACHE_HOME": folder / "cache",
            "XDG_DATA_HOME": folder / "data",
            "XDG_STATE_HOME": folder / "state",
            "UV_OFFLINE": "1",
            "UV_FIND_LINKS": wheels,
            "UV_PYTHON_DOWNLOADS": "never",
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": wheels,
        }

    def command(self, name, *options):
        uvx = UV, "tool", "run", "--python", ">=3.10"
        if name == "uvx":
            return *uvx, *options, "--from", self.wheel, "patches"
        return *uvx, "pipx", "run", "--backend=pip", *options, "--spec", self.wheel, "patches"

    def run(self, command, *arguments, cwd, first=(), env=None):
        """`first` are the environments that lead PATH."""
        folders = [*(str(env.prefix / "bin") for env in first), f"{sys.base_prefix}/bin"]
        path = os.pathsep.join([*folders, os.defpath])
        variables = {**self.variables, "PATH": path, **(env or {})}
        return run(*command, *arguments, "--json", cwd=cwd, env=variables)


@pytest.fixture(scope="module")
def runners(tmp_path_factory):
    return Runners(tmp_path_factory.mktemp("runners"))


def image(folder, version=None):
    env = Env(folder, version)
    env.add("pkg", "1.0", FILES)
    env.patch("fix", EDIT, checks=[{"run": "import pkg; assert pkg.VALUE == 2"}])
    return env


def value(env):
    return int(env.run("import pkg; print(pkg.VALUE)").expect(0).out)


@pytest.mark.parametrize("runner", ["uvx", "pipx"])
@pytest.mark.parametrize(
    ("version", "options"), [("3.8", ()), ("3.9", ("--python", "python3")), (None, ())]
)
def test_it_patches_the_first_other_python_on_path(runners, tmp_path, runner, version, options):
    env = image(tmp_path, version)
    ran = runners.run(runners.command(runner), "apply", *options, cwd=env.root, first=[env])
    assert ran.expect(0).json["environment"].startswith(f"{env.python}3 (Python {version or 3}")
    assert value(env) == 2


@pytest.mark.parametrize("runner", ["uvx", "pipx"])
def test_the_projects_venv_comes_before_path(runners, tmp_path, runner):
    project, system = image(tmp_path / "project"), image(tmp_path / "system")
    (project.root / ".venv").symlink_to(project.prefix)
    command = runners.command(runner)
    runners.run(command, "apply", cwd=project.root, first=[system]).expect(0)
    assert (value(project), value(system)) == (2, 1)
    runners.run(command, "apply", "--python=python3", cwd=project.root, first=[system]).expect(0)
    assert value(system) == 2


def test_a_venv_copied_from_another_machine_is_passed_over(runners, tmp_path):
    env = image(tmp_path)
    (env.root / ".venv/bin").mkdir(parents=True)
    (env.root / ".venv/bin/python").symlink_to("/nowhere/python3")
    runners.run(runners.command("uvx"), "apply", cwd=env.root, first=[env]).expect(0)
    assert value(env) == 2


def test_an_active_environment_still_comes_first(runners, tmp_path):
    active, system = image(tmp_path / "active"), image(tmp_path / "system")
    variables = {"VIRTUAL_ENV": active.prefix}
    runners.run(runners.command("uvx"), "apply", cwd=system.root, first=[system], env=variables)
    assert (value(active), value(system)) == (2, 1)


def test_a_package_installed_beside_the_tool_keeps_the_run_there(runners, tmp_path):
    env = image(tmp_path)
    command = runners.command("uvx", "--with", build_wheel(tmp_path, "pkg", "1.0", FILES))
    ran = runners.run(command, "apply", cwd=env.root, first=[env]).expect(0)
    assert ran.states == {"fix": "applied"}
    assert value(env) == 1


def test_another_package_beside_the_tool_does_not(runners, tmp_path):
    env = image(tmp_path)
    command = runners.command("uvx", "--with", build_wheel(tmp_path, "plugin", "1.0", {}))
    for name in ("apply", "update"):
        ran = runners.run(command, name, cwd=env.root, first=[env]).expect(0)
        assert ran.json["environment"].startswith(str(env.python))
    assert value(env) == 2


def test_the_api_looks_past_this_tools_environment_and_no_others(runners, tmp_path):
    env = image(tmp_path)
    code = "python", "-c", "import hatch_patches; print(hatch_patches.apply().code)"
    program = runners.command("uvx", "--with", build_wheel(tmp_path, "program", "1.0", {}))
    assert runners.run(program[:-1], *code, cwd=env.root, first=[env]).out == "no-packages\n"
    assert value(env) == 1
    runners.run(runners.command("uvx")[:-1], *code, cwd=env.root, first=[env]).expect(0)
    assert value(env) == 2


def test_a_dependency_of_the_tool_is_patched_in_the_image(runners, tmp_path):
    env = Env(tmp_path)
    env.add("pathspec", "1.0", FILES)
    env.patch("fix", EDIT, package="pathspec")
    runners.run(runners.command("uvx"), "apply", cwd=env.root, first=[env]).expect(0)
    assert value(env) == 2


def test_a_check_that_starts_python_gets_the_images(runners, tmp_path):
    env = image(tmp_path)
    code = "import subprocess; subprocess.run(['python3', '-c', 'import pkg'], check=True)"
    env.patch("fix", EDIT, checks=[{"run": code}])
    runners.run(runners.command("uvx"), "apply", cwd=env.root, first=[env]).expect(0)


def test_a_named_python_serves_a_target_folder(runners, tmp_path):
    folder, system = image(tmp_path / "folder"), Env(tmp_path / "system", "3.9")
    options = "--path", folder.site, "--python", "python3"
    ran = runners.run(runners.command("uvx"), "apply", *options, cwd=folder.root, first=[system])
    assert "(Python 3.9." in ran.expect(0).json["environment"]


def test_an_installed_tool_looks_past_its_environment(runners, tmp_path):
    env = image(tmp_path)
    variables = runners.variables | {"UV_TOOL_BIN_DIR": tmp_path / "bin"}
    run(UV, "tool", "install", "--python", sys.executable, runners.wheel, env=variables).expect(0)
    runners.run([tmp_path / "bin/patches"], "apply", cwd=env.root, first=[env]).expect(0)
    assert value(env) == 2


def test_an_ordinary_environment_is_not_looked_past(runners, tmp_path):
    env = image(tmp_path)
    ran = runners.run([sys.executable, "-m", "hatch_patches"], "apply", cwd=env.root, first=[env])
    assert ran.expect(1).json["code"] == "no-packages"


def test_a_git_url_on_a_base_too_old_for_the_tool(runners, tmp_path):
    env, checkout = image(tmp_path, "3.8"), copy_checkout(tmp_path / "checkout")
    git = "git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.com"
    for step in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        run(*git, *step).expect(0)
    command = (
        UV,
        "tool",
        "run",
        "--python",
        ">=3.10",
        "--from",
        f"git+{checkout.as_uri()}",
        "patches",
    )
    variables = {"UV_OFFLINE": "0"}
    runners.run(command, "apply", cwd=env.root, first=[env], env=variables).expect(0)
    assert value(env) == 2
