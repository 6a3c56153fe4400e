"""Old bytecode never runs after a success."""

import os
import sys

import pytest

from support.environments import run
from support.samples import FILES, swap, value, whole_core

pytestmark = pytest.mark.slow(offline=True)

TAG = sys.implementation.cache_tag


def compile_all(env, *options, variables=None):
    command = env.python, "-m", "compileall", "-qf", *options, env.site / "pkg"
    run(*command, env=variables).expect(0)


@pytest.mark.parametrize("mode", ["timestamp", "unchecked-hash", "checked-hash"])
def test_bytecode_of_every_level_is_rebuilt_as_checked_hash(pkg, mode):
    compile_all(pkg, "-o0", "-o1", "-o2", "--invalidation-mode", mode)
    cache = pkg.site / "pkg/__pycache__"
    foreign = [cache / "core.cpython-37.pyc", cache / f"core.{TAG}-pytest-9.0.pyc"]
    for file in foreign:
        file.touch()
    pkg.patch("a", swap())
    for command, expected in (("apply", "uno"), ("revert", "one")):
        pkg.patches(command).expect(0)
        assert {value(pkg, variables={"PYTHONOPTIMIZE": level}) for level in "012"} == {expected}
        assert [file.read_bytes()[4] for file in cache.glob("core.*")] == [0b11] * 3


def test_none_is_made_where_there_was_none(pkg):
    pkg.patch("a", swap(), checks=[{"import": "pkg.core"}])
    pkg.patches("apply").expect(0)
    assert not list(pkg.site.rglob("__pycache__"))


def test_a_traceback_still_shows_the_real_path(pkg):
    pkg.add("pkg", "1.0", FILES | {"pkg/core.py": "ONE = 'one'\ndef fail():\n    raise KeyError\n"})
    compile_all(pkg)
    pkg.patch("a", swap())
    pkg.patches("apply").expect(0)
    assert f'"{pkg.site}/pkg/core.py", line 4' in pkg.run("from pkg.core import *; fail()").err


@pytest.mark.parametrize("elsewhere", [False, True], ids=["__pycache__", "PYTHONPYCACHEPREFIX"])
@pytest.mark.parametrize("mode", ["timestamp", "unchecked-hash"])
def test_verify_notices_bytecode_of_other_code(tmp_path, pkg, mode, elsewhere):
    variables = {"PYTHONPYCACHEPREFIX": tmp_path / "cache"} if elsewhere else {}
    file = pkg.site / "pkg/core.py"
    pkg.patch("a", swap())
    pkg.patches("apply").expect(0)
    patched = file.read_text()
    file.write_text(patched.replace("uno", "old"))
    os.utime(file, (0, 0))
    compile_all(pkg, "--invalidation-mode", mode, variables=variables)
    file.write_text(patched)
    os.utime(file, (0, 0))
    assert value(pkg, variables=variables) == "old"

    assert pkg.patches("verify", "--json", env=variables).expect(1).states == {"a": "stale"}
    pkg.patches("apply", env=variables).expect(0)
    assert value(pkg, variables=variables) == "uno"


@pytest.mark.parametrize("mode", ["timestamp", "unchecked-hash"])
def test_verify_accepts_bytecode_of_the_patched_code(pkg, mode):
    pkg.patch("a", swap() | {"with": "1e999 * 0, lambda: 1"})
    pkg.patches("apply").expect(0)
    no_columns = {"PYTHONNODEBUGRANGES": "1"}
    compile_all(pkg, "-o0", "-o2", "--invalidation-mode", mode, variables=no_columns)
    pkg.patches("verify").expect(0)


def test_bytecode_that_is_to_replace_the_sources(pkg):
    compile_all(pkg, "-b")
    pkg.patch("a", swap())
    pkg.patches("apply").expect(0)
    (pkg.site / "pkg/core.py").unlink()
    assert value(pkg) == "uno"


def test_a_fix_that_old_bytecode_hides(pkg):
    compile_all(pkg, "--invalidation-mode", "unchecked-hash")
    pkg.add("pkg", "1.0", FILES | {"pkg/core.py": whole_core("uno")["content"]})
    pkg.patch("a", whole_core("uno"), versions="1.0")
    assert pkg.patches("verify", "--json").expect(1).states == {"a": "stale"}
    assert pkg.patches("apply", "--json").expect(0).states == {"a": "fixed"}
    assert value(pkg) == "uno"
