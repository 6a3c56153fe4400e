"""`patches fix -- COMMAND`, faults that were swallowed, and --partial."""

import sysconfig

import pytest

from hatch_patches.patchfiles.document import read_document
from support.environments import Env, write_files
from support.fixing import declined, mended

pytestmark = pytest.mark.slow(offline=True)

BROKEN = "from collections import Mapping\n"
IN_A_CALL = "import collections\ndef is_map(x):\n    return isinstance(x, collections.Mapping)\n"
QUIET = f"try:\n    {BROKEN}    ENABLED = True\nexcept ImportError:\n    ENABLED = False\n"
HARMLESS = "try:\n    from collections import Sized\nexcept ImportError:\n    Sized = None\n"


def fix(env, *command, options=(), exit_code=0):
    """The JSON, once each patch's checks are seen to fail without it and to pass with it."""
    before = env.snapshot()
    ran = env.patches("fix", "--offline", "--json", *options, "--", *command).expect(exit_code)
    assert env.snapshot() == before and "several times" in ran.err
    for file in env.root.glob("*.py"):
        file.unlink()
    for file in ran.json["written"]:
        checks = read_document(env.root / file)["check"]
        assert checks and all(env.run(c.get("run") or f"import {c['import']}").code for c in checks)
    if ran.json["written"]:
        env.patches("apply").expect(0)
    return ran.json


def test_faults_that_pytest_reports_and_one_that_it_never_sees(env):
    (env.site / "tests.pth").write_text(sysconfig.get_path("purelib"))
    env.add("app", "1.0", {"app.py": BROKEN, "calls.py": IN_A_CALL})
    env.add("quiet", "1.0", {"quiet.py": QUIET})
    env.add("fine", "1.0", {"fine.py": HARMLESS})
    tests = """
        def test_import(): import app
        def test_call(): import calls; assert calls.is_map({})
        def test_quiet(): import quiet, fine; assert quiet.ENABLED
    """
    write_files(env.root, {"test_it.py": tests})
    options = ["-q", "--disable-plugin-autoload", "--assert=plain", "-p", "no:cacheprovider"]
    report = fix(env, "python", "-m", "pytest", *options, "test_it.py")
    assert [step["package"] for step in report["steps"]] == ["app", "quiet"]
    env.run("import app, calls, quiet; assert calls.is_map({}) and quiet.ENABLED").expect(0)


@pytest.mark.parametrize("version", ["3.10", "3.13"])
def test_a_call_in_a_child_that_catches_it(tmp_path, version):
    env = Env(tmp_path, version)
    env.add("app", "1.0", {"app.py": IN_A_CALL})
    coverage = "import sys; sys.settrace(lambda *_: None)"
    child = f"{coverage}\nimport app, os\ntry: app.is_map(1)\nexcept Exception: os._exit(3)"
    parent = "import subprocess, sys; sys.exit(subprocess.call([sys.executable, 'child.py']))"
    write_files(env.root, {"child.py": child, "parent.py": parent})
    fix(env, "sh", "-c", "python parent.py")
    env.run("import app; assert app.is_map({})").expect(0)


def test_the_saved_check_does_not_import_the_users_code(env, monkeypatch):
    env.add("app", "1.0", {"app.py": f"import settings\n{BROKEN}"})
    write_files(env.root, {"settings.py": ""})
    monkeypatch.setenv("PYTHONPATH", str(env.root))
    fix(env, "python", "-c", "import app")


def test_code_meets_a_fault_that_the_package_has_swallowed(env):
    env.add("app", "1.0", {"app.py": QUIET})
    mended(env, "import app; assert app.ENABLED")


def test_code_that_runs_a_runner_which_prints_the_fault_and_exits(env):
    runner = "import traceback\ndef main(name):\n    try:\n        __import__(name)\n"
    runner += "    except Exception:\n        traceback.print_exc()\n        return 3\n"
    env.add("runner", "1.0", {"runner.py": runner})
    env.add("app", "1.0", {"app.py": BROKEN})
    declined(env, "no-remedy", "import sys; sys.exit(3)")
    mended(env, "import runner, sys; sys.exit(runner.main('app'))")


def test_a_swallowed_fault_that_is_not_the_cause_is_left_alone(env):
    env.add("app", "1.0", {"app.py": HARMLESS})
    assert not declined(env, "own-code", "import app; assert False", "--partial")["steps"]


def test_partial_keeps_what_was_proved(env):
    env.add("dep", "1.0", {"dep.py": BROKEN})
    env.add("app", "1.0", {"app.py": f"import dep\n{BROKEN}1 / 0\n"})
    command = "python", "-c", "import app"
    assert not fix(env, *command, exit_code=1)["written"]
    report = fix(env, *command, options=["--partial"], exit_code=1)
    assert len(report["written"]) == 2 and "ZeroDivisionError" in report["traceback"]
    assert "ZeroDivisionError" in env.run("import app").err


def test_a_command_that_passes_or_fails_for_no_exception(env):
    assert not fix(env, "python", "-c", "pass")["steps"]
    assert "no exception" in fix(env, "python", "-c", "exit(3)", exit_code=1)["errors"][0]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--"], "no command follows"),
        (["app", "--", "python"], "give one of"),
        (["--", "no-such-program"], "cannot run no-such-program"),
        (["--", "python", "-I", "-c", "import app"], "where it can be traced"),
        (["--", "python", "test_it.py"], "none has run"),
        (["-c", "def test_it(): import app"], "none has run"),
        (["test_it.py"], "patches fix -- pytest test_it.py"),
    ],
)
def test_what_proves_nothing_is_refused(env, words, said):
    write_files(env.root, {"test_it.py": "def test_it(): import app"})
    assert said in env.patches("fix", *words).expect(2).err


def test_a_deferral_with_a_doubt_is_not_written(env):
    env.add("lib", "2.0", {"lib.py": ""})
    code = "import atexit\nfrom lib import gone\ndef f(): gone()\natexit.register(f)\n"
    env.add("app", "1.0", {"app.py": code})
    assert (
        "cannot be deferred" in declined(env, "no-remedy", "import app", "--offline")["errors"][0]
    )


@pytest.mark.parametrize(
    "start", ["", "__lazy_modules__ = ['collections']\n", "lazy "], ids=["variable", "list", "word"]
)
def test_a_broken_import_is_found_though_it_is_lazy(tmp_path, monkeypatch, start):
    env = Env(tmp_path, "3.15")
    env.add("app", "1.0", {"app.py": f"{start}{BROKEN}lazy import not_installed\n"})
    monkeypatch.setenv("PYTHON_LAZY_IMPORTS", "normal" if start else "all")
    (file,) = env.patches("fix", "app", "--offline", "--json").expect(0).json["written"]
    monkeypatch.delenv("PYTHON_LAZY_IMPORTS")
    (check,) = read_document(env.root / file)["check"]
    assert env.run(check.get("run") or "import app").code
    env.patches("apply").expect(0)
    env.run("import app; assert isinstance({}, app.Mapping)").expect(0)


def test_an_import_that_fix_has_made_lazy_is_no_new_fault(tmp_path):
    env = Env(tmp_path, "3.15")
    env.add("lib", "2.0", {"lib.py": ""})
    env.add("app", "1.0", {"app.py": "from lib import gone\ndef f(): gone()\n"})
    report = env.patches("fix", "app", "--offline", "--json").expect(0).json
    assert report["still_failing"] == ["app.f"]
