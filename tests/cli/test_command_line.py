import json
import os
import pkgutil
import pty
import subprocess
import sys

import jsonschema
import pytest

import hatch_patches
from hatch_patches.cli import COMMANDS, commands
from hatch_patches.patchfiles import catalog_folder
from hatch_patches.patchfiles.document import read_document
from support.environments import PATCHES, Env, distribution_files, run, write_files
from support.samples import FILES, assignment, swap, value

pytestmark = pytest.mark.slow(offline=True)


def test_version_and_help():
    assert run(PATCHES, "--version").expect(0).out == f"patches {hatch_patches.__version__}\n"
    listing = run(sys.executable, "-m", "hatch_patches", "--help").expect(0).out
    for name, about in COMMANDS.items():
        assert about in listing
        assert f"usage: patches {name}" in run(PATCHES, name, "--help").expect(0).out


def test_the_help_groups_every_command_by_job_and_fits_a_terminal():
    listing = run(PATCHES, "--help").expect(0).out
    sections = [section.splitlines() for section in listing.split("\n\n")]
    jobs = {line.split()[0]: job for job, *lines in sections for line in lines}
    assert jobs["fix"] == jobs["add"] != jobs["apply"] == jobs["verify"] != jobs["update"]
    modules = {module.name for module in pkgutil.iter_modules(commands.__path__)}
    assert modules == set(COMMANDS) <= set(jobs)
    assert max(map(len, listing.splitlines())) <= 80


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["aply"], "did you mean `apply`?"),
        (["apply", "--dryrun"], "did you mean `--dry-run`?"),
        (["apply", "first-fx"], "did you mean `first-fix`?"),
        (["apply", "--patches", "nowhere"], "does not exist"),
        (["apply", "--patches", ""], "does not exist"),
        (["apply", "--patches", "patches", "--patches", "venv"], "no patch file"),
        (["apply", "--from", "pkg"], "ships no patches"),
        (["apply", "--from", "absent"], "not installed"),
        (["apply", "--python", "nowhere"], "no Python interpreter"),
        (["apply", "--python", ""], "is empty"),
        (["apply", "--python", "venv/pyvenv.cfg"], "cannot run"),
        (["apply", "--python", "true"], "no answer"),
        (["apply", "--path", "nowhere"], "not a folder"),
    ],
)
def test_bad_usage(pkg, arguments, said):
    pkg.patch("first-fix", swap())
    ran = pkg.patches(*arguments, "--json").expect(2)
    assert said in ran.err
    assert "hint:" in ran.err
    assert (ran.json["schema"], ran.json["patches"], value(pkg)) == (1, [], "one")


def test_json_fields(pkg):
    pkg.patch("a", swap())
    (entry,) = pkg.patches("apply", "--json").json["patches"]
    assert entry == {
        "id": "a",
        "package": "pkg",
        "version": "1.0",
        "state": "applied",
        "files": ["pkg/core.py"],
        "message": "",
        "ok": True,
    }


def test_which_environment(tmp_path):
    envs = {name: Env(tmp_path / name) for name in "abcd"}
    patch = envs["a"].patch("a", swap())
    flag = ["--python", envs["a"].prefix]
    variables = {
        "HATCH_PATCHES_PYTHON": envs["b"].python,
        "VIRTUAL_ENV": envs["c"].prefix,
        "CONDA_PREFIX": envs["d"].prefix,
    }

    def chosen(*arguments):
        return run(PATCHES, "status", "--patches", patch, *arguments, env=variables).expect(0).out

    assert str(envs["a"].python) in chosen(*flag)
    for name, variable in zip("bcd", list(variables), strict=True):
        assert str(envs[name].python) in chosen()
        variables[variable] = ""
    assert os.path.dirname(sys.executable) in chosen()


def test_the_working_folder_and_noisy_start_up_files_do_not_matter(pkg):
    pkg.patch("a", swap(), checks=[{"run": "import json, pkg.core"}])
    for name in ("pkg.py", "json.py", "marshal.py"):
        (pkg.root / name).write_text("raise SystemExit('the working folder is on the path')")
    (pkg.site / "noise.pth").write_text("import sys; print('hello')\n")
    assert pkg.patches("apply", "--json").expect(0).states == {"a": "applied"}


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(pkg, variables, coloured):
    pkg.patch("a", swap())
    assert "\033" not in pkg.patches("verify").text
    ours, theirs = pty.openpty()
    command = [PATCHES, "status", "--python", pkg.python]
    settings = {**os.environ, "TERM": "xterm", **variables}
    subprocess.run(command, cwd=pkg.root, stdout=theirs, env=settings, check=True)
    assert (b"\033[33mpending" in os.read(ours, 4096)) is coloured


def test_nothing_to_do_imports_no_slow_library(env):
    module = "from json import dumps, loads\n\ndef f():\n    return dumps(1)\nloads\n"
    env.add("pkg", "1.0", FILES | {"pkg/mod.py": module})
    env.patch(
        "a", {"op": "defer-import", "files": "pkg/mod*.py", "module": "json", "names": "dumps"}
    )
    env.patch("b", assignment("zero", "one"), if_gone="skip")
    timed = {"PYTHONPROFILEIMPORTTIME": "1"}
    first = env.patches("apply", env=timed).expect(0).err
    assert "hatch_patches.analysis" in first and "libcst" not in first
    for command in ("apply", "verify"):
        imports = env.patches(command, env=timed).expect(0).err
        assert "libcst" not in imports
        assert "pathspec" not in imports
        assert "packaging" not in imports


def test_the_api(pkg):
    patch = pkg.patch("a", swap())
    where = {"patches": patch, "python": pkg.prefix}
    report = hatch_patches.verify(**where)
    assert isinstance(report, hatch_patches.Report)
    assert (report.ok, report.patches[0].state) == (False, hatch_patches.State.PENDING)
    assert "hint:" in str(report)
    assert b"+ONE = 'uno'" in hatch_patches.diff("a", **where).diff
    assert hatch_patches.apply(**where).ok
    assert hatch_patches.status(**where).patches[0].state == "applied"
    assert hatch_patches.revert(["a"], **where).ok
    assert value(pkg) == "one"
    with pytest.raises(hatch_patches.PatchesError, match="no patch has the id"):
        hatch_patches.apply("b", **where)
    with pytest.raises(TypeError, match="pyhton"):
        hatch_patches.apply(pyhton="python3", **where)


def test_the_catalog_is_optional_unless_named(env):
    env.add("pysftp", "99", {})
    assert set(env.patches("apply", "--catalog", "--json").expect(0).states.values()) == {"skipped"}
    named = env.patches("apply", "--catalog", "--json", "vllm/defer-serial-utils").expect(1)
    assert named.states == {"vllm/defer-serial-utils": "missing"}


def test_the_schema_agrees_with_the_loader():
    schema = json.loads(run(PATCHES, "schema").expect(0).out)
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    for file in catalog_folder().rglob("*.toml"):
        validator.validate(read_document(file))
    good = {"package": "pkg", "versions": "*", "reason": "Why.", "edit": [swap()]}
    validator.validate(good)
    for change in (
        {"version": "1"},
        {"versions": 1.1},
        {"edit": [swap(module="json")]},
        {"edit": [swap(count=0)]},
        {"edit": [{"op": "defer-import", "files": "a.py"}]},
        {"check": [{"import": "a", "run": "b"}]},
    ):
        assert not validator.is_valid(good | change), change


@pytest.mark.parametrize(("redirection", "code"), [(">&-", 0), ("--json >/dev/full", 1)])
def test_output_that_goes_nowhere(pkg, redirection, code):
    pkg.patch("a", swap())
    line = f'"$0" status --python venv {redirection}'
    assert "Traceback" not in run("sh", "-c", line, PATCHES, cwd=pkg.root).expect(code).err


@pytest.mark.parametrize("start", [[PATCHES], [sys.executable, "-m", "hatch_patches"]])
def test_the_running_interpreter_as_the_target(tmp_path, env, start):
    write_files(tmp_path / "site", distribution_files("pkg", "1.0", FILES))
    write_files(tmp_path, distribution_files("pkg", "2.0", FILES))  # Not on the target's path.
    env.patch(
        "a", swap(), versions="1.0", checks=[{"run": "from pkg.core import *; {'uno': 1}[ONE]"}]
    )
    ran = run(*start, "apply", "--json", cwd=tmp_path, env={"PYTHONPATH": tmp_path / "site"})
    assert (ran.expect(0).states, ran.json["warnings"]) == ({"a": "applied"}, [])
