"""Under an overlay, Python and its children see the planned files, and the environment stays."""

import pytest

from hatch_patches.checks.overlay import overlaid
from hatch_patches.checks.trace import trace_code
from hatch_patches.engine.ledgers import open_installed
from hatch_patches.targets.opening import open_environment
from support.environments import run, write_files

FILES = {
    "top.py": "",
    "old/__init__.py": "",
    "pkg/__init__.py": "A = 1",
    "pkg/part.py": "",
    "pkg/data.txt": "old",
    "space/part.py": "A = 1",
    "space-nspkg.pth": "import sys, os; m = sys.modules['space'] = type(sys)('space'); "
    "m.__path__ = [os.path.join(sys._getframe(1).f_locals['sitedir'], 'space')]",
}
CHANGES = {
    "top.py": None,
    "old/__init__.py": None,
    "new.py": b"",
    "pkg/__init__.py": b"A = 2",
    "pkg/part.py": None,
    "pkg/data.txt": b"new",
    "space/part.py": b"A = 2",
}
SEES_THE_CHANGES = """
import importlib.resources, importlib.util, new, pkg, sitecustomize
from space import part
assert pkg.A == part.A == 2 and sitecustomize.IS_OURS
assert importlib.resources.files(pkg).joinpath("data.txt").read_text() == "new"
assert not any(map(importlib.util.find_spec, ["top", "old", "pkg.part"]))
"""
IN_A_CHILD = f"""
import subprocess, sys
subprocess.check_call([sys.executable, "-c", {SEES_THE_CHANGES!r}])
"""


@pytest.mark.parametrize("code", [SEES_THE_CHANGES, IN_A_CHILD], ids=["itself", "child"])
def test_changed_new_and_deleted_files(env, code):
    env.add("pkg", "1.0", FILES)
    write_files(env.site, {"sitecustomize.py": "IS_OURS = True"})
    run(env.python, "-m", "compileall", "--invalidation-mode=unchecked-hash", env.site).expect(0)
    before, environment = env.snapshot(), open_environment(env.python)
    installed = open_installed(environment.find(["pkg"]), environment.interpreter)
    with overlaid([(installed, CHANGES)]) as interpreter:
        assert trace_code(interpreter, code, 60).detail == ""
        failure = trace_code(interpreter, "import pkg; raise ValueError(pkg.__file__)", 60).failure
    assert failure == "raised ValueError: pkg/__init__.py"
    assert env.snapshot() == before
