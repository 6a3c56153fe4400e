"""A check passes exactly when a fresh interpreter would agree."""

import os
import signal
import subprocess
import sys
import time

import pytest

from hatch_patches.checks import run_checks
from hatch_patches.model.patch import Check
from hatch_patches.targets.probe import Probe
from support.environments import Env, write_files

pytestmark = pytest.mark.slow(offline=True)


def check(env, files, **keys):
    """The text of the check's problems; empty if it passes."""
    write_files(env.site, files)
    interpreter = Probe(str(env.python), [], isolated=True).result()
    keys = keys if "code" in keys else {"module": "app", **keys}
    problems = run_checks([Check(**keys)], interpreter)
    assert all(problem.state == "failed" for problem in problems)
    return "\n".join(map(str, problems))


HOOKS = pytest.mark.parametrize("keys", [{}, {"must_not_load": ("xml",)}], ids=["plain", "traced"])


@HOOKS
@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("import nothing_here", 'File "app.py", line 1, in <module>\n      import nothing_here'),
        ("import sys; sys.exit(0)", "raised SystemExit: 0"),
        ("import os; os._exit(0)", "ended the process with exit code 0"),
        ("import os; os.kill(os.getpid(), 11)", 'File "app.py", line 1'),
        ("import os\nif os.fork(): os.wait(); os._exit(0)", "exit code 0"),
        ("raise KeyboardInterrupt", "raised KeyboardInterrupt"),
        ("input()", "EOFError"),
        ("def f(:", "SyntaxError"),
        ("import collections; collections.abc.Mapping", "AttributeError"),
        ("raise ValueError('\\udcff')", "ValueError: \\udcff"),
    ],
)
def test_an_import_that_does_not_return_fails(env, keys, code, words):
    if "collections" in code and env.run(code).code == 0:
        pytest.skip("this Python loads collections.abc by itself")
    said = check(env, {"app.py": code}, **keys)
    assert words in said
    assert "importlib" not in said and "tracer" not in said


@HOOKS
@pytest.mark.parametrize(
    "code",
    [
        "import threading, time; threading.Thread(target=time.sleep, args=[99]).start()",
        "import os, sys; os.write(1, b'\\xff' * 300_000); sys.stdout.close()",
        "import subprocess; subprocess.Popen(['sleep', '99'])",
        "import argparse; argparse.ArgumentParser().parse_args()",
        "import sys, __main__; assert not hasattr(__main__, 'main') and '' not in sys.path",
        "import sys; sys.modules[__name__] = 42",
    ],
)
def test_an_import_that_returns_passes(env, keys, code):
    assert check(env, {"app.py": code}, timeout=20, **keys) == ""


@pytest.mark.parametrize("version", ["3.8", "3.11", "3.13"])
def test_the_tracer_loads_nothing_and_sees_everything(tmp_path, version):
    env = Env(tmp_path, version)
    listing = "import sys; names = sorted(set(sys.modules) - {'app'})\n"
    bare = env.run(listing + "print(names)").out.strip()
    files = {
        "app.py": f"{listing}assert names == {bare}, names\nimport pkg.a",
        "pkg/__init__.py": "",
        "pkg/a.py": "pass\nfrom . import b",
        "pkg/b.py": "import heavy, threading\nthreading.Thread().start()",
        "heavy.py": "",
    }
    said = check(env, files, must_not_load=("heavy",), loaded_before_threads=("heavy", "pkg.a"))
    chain = "  import app\n  app.py:3 imports pkg.a\n  pkg/a.py:2 imports pkg.b\n"
    assert f"loads heavy\n{chain}  pkg/b.py:1 imports heavy\nhint: `patches why app heavy`" in said
    assert f"before pkg.a is fully loaded\n{chain}  pkg/b.py:2 starts the first thread" in said


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("import importlib; importlib.import_module('heavy.part')", "app.py:1 imports heavy"),
        ("import heavy, sys; del sys.modules['heavy']", "app.py:1 imports heavy"),
        ("def f():\n import heavy\nf()", "app.py:2 imports heavy (in f, reached from line 3"),
        (
            "import importlib.util as util\nspec = util.find_spec('heavy')\n"
            "spec.loader.exec_module(util.module_from_spec(spec))",
            "app.py:3 imports heavy",
        ),
        ("import sys; sys.modules['heavy'] = sys", "not through an import"),
        (
            "import threading\ndef f(): import heavy\nthreading.Timer(0.1, f).start()",
            "app.py:2 imports heavy (in f, in a thread)",
        ),
    ],
)
def test_must_not_load_sees_every_way_of_loading(env, code, words):
    files = {"app.py": code, "heavy/__init__.py": "", "heavy/part.py": ""}
    assert words in check(env, files, must_not_load=("heavy",))


def test_a_module_that_ran_and_failed_was_loaded(env):
    files = {"app.py": "try: import heavy\nexcept Exception: pass", "heavy.py": "1 / 0"}
    assert "app.py:1 imports heavy" in check(env, files, must_not_load=("heavy",))


def test_a_module_that_is_absent_lazy_or_only_alike_is_not_loaded(env):
    app = """
        import importlib.util as util, sys, heavy_too
        try: import absent
        except ImportError: pass
        spec = util.find_spec("heavy")
        spec.loader = util.LazyLoader(spec.loader)
        spec.loader.exec_module(sys.modules.setdefault("heavy", util.module_from_spec(spec)))
    """
    files = {"app.py": app, "heavy.py": "", "heavy_too.py": ""}
    assert check(env, files, must_not_load=("heavy", "absent")) == ""


def test_a_module_that_a_pth_file_loaded_cannot_pass(env):
    files = {"app.py": "", "heavy.py": "", "early.pth": "import heavy"}
    assert "when the interpreter starts" in check(env, files, must_not_load=("heavy",))
    said = check(env, {"app.py": "import heavy"}, must_not_load=("heavy",))
    assert "app.py:1 imports heavy" in said


@pytest.mark.parametrize("name", ["big.lib.parts", "big.libs.part", "lib.part", "big.lib.part.f"])
def test_a_misspelt_module_cannot_pass(env, name):
    files = {"app.py": "import big.lib.part", "big/lib/part.py": "def f(): pass"}
    assert "did you mean `big.lib.part`?" in check(env, files, must_not_load=(name,))


@pytest.mark.parametrize(
    ("code", "passes"),
    [
        ("import heavy, threading; threading.Thread().start()", True),
        ("pass", True),
        ("import threading; threading.Thread().start(); import heavy", False),
        ("import _thread; _thread.start_new_thread(int, ()); import heavy", False),
        ("import concurrent.futures as f; f.ThreadPoolExecutor().submit(int)", False),
    ],
)
def test_loaded_before_threads(env, code, passes):
    said = check(env, {"app.py": code, "heavy.py": ""}, loaded_before_threads=("heavy",))
    assert (said == "") if passes else ("starts a thread before heavy" in said)


def test_run_follows_the_exit_code(env, monkeypatch):
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    assert check(env, {}, code="import sys; assert __name__ == '__main__'; sys.exit(0)") == ""
    assert check(env, {}, code=f"x = {'a' * 300_000!r}") == ""
    assert "exit code 1\n  not yet" in check(env, {}, code="raise SystemExit('not yet')")
    assert "assert x == 2\n  AssertionError" in check(env, {}, code="x = 1\nassert x == 2")


def test_no_setting_lets_a_failing_import_pass(tmp_path, monkeypatch):
    env = Env(tmp_path, "3.15")
    monkeypatch.setenv("PYTHON_LAZY_IMPORTS", "all")
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    files = {"app.py": "import absent", "lazy.pth": "import sys; sys.set_lazy_imports('all')"}
    assert "No module named 'absent'" in check(env, files)
    for code in ("import app", "lazy import app", "__lazy_modules__ = ['app']; import app"):
        assert "No module named 'absent'" in check(env, {}, code=code)
    assert "AssertionError" in check(env, {"app.py": "assert False"})
    assert check(env, {"app.py": "lazy import xml"}, must_not_load=("xml",)) == ""


def test_a_failure_shows_what_was_printed(env, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    code = "print('x is 1')\nassert False"
    for said in (check(env, {}, code=code), check(env, {"app.py": code})):
        assert "raised AssertionError\n  it printed:\n    x is 1\n  Traceback" in said
    assert "Traceback" not in check(env, {}, module="absent")


def test_no_bytecode_is_written_even_by_children(env):
    app = "import subprocess, sys; subprocess.run([sys.executable, '-c', 'import b'], check=True)"
    assert check(env, {"app.py": app, "b.py": ""}) == ""
    assert not list(env.site.rglob("*.pyc"))


HANGS = """
    import os, signal, subprocess, time
    child = subprocess.Popen(["sh", "-c", "trap '' TERM; exec sleep 99"])
    with open(__file__ + ".new", "w") as file: print(os.getpid(), child.pid, file=file)
    os.rename(file.name, __file__ + ".pids")
    time.sleep(99)
"""


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def have_ended(pids):
    states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(pids)], capture_output=True)
    return all(state.startswith(b"Z") for state in states.stdout.split())


def test_a_time_out_ends_the_group_and_says_where_it_hung(env):
    said = check(env, {"app.py": HANGS}, timeout=2)
    assert "did not finish in 2 s" in said and 'File "app.py", line 5' in said
    eventually(lambda: have_ended((env.site / "app.py.pids").read_text().split()))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_us_ends_the_group(env, number):
    write_files(env.site, {"app.py": HANGS})
    program = (
        "import signal, sys; from hatch_patches.checks import Check, run_checks;"
        "from hatch_patches.targets.probe import Probe;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "run_checks([Check('app')], Probe(sys.argv[1], [], isolated=True).result())"
    )
    with subprocess.Popen([sys.executable, "-c", program, env.python]) as process:
        eventually((env.site / "app.py.pids").exists)
        os.kill(process.pid, number)
    assert process.returncode == -number
    eventually(lambda: have_ended((env.site / "app.py.pids").read_text().split()))
