"""On Python 3.15, a deferral is `lazy import`. The results run on the real thing."""

import pytest

from support.environments import Env, python
from support.planning import plan
from support.programs import deferral, output

HEAD = "from dep import x\ndef f(): return x\n"
FUTURE = "from __future__ import annotations\n"
DEP = {"dep/__init__.py": "x = y = int", "dep/sub/__init__.py": "", "dep/sub/deep.py": "z = int"}
INIT = "pkg/__init__.py"


def lazily(files, *edits, **keys):
    return plan(files, *(edits or [deferral(**keys)]), python=(3, 15), oldest_python=(3, 15))


def ran(planned, code):
    assert (planned.state, planned.doubts) == ("pending", ()), planned.message
    return output(DEP | planned.files, code, python("3.15"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import dep", "#\nlazy import dep"),
        ("from dep import (  # why\n    dep,\n)", "#\nlazy from dep import (  # why\n    dep,\n)"),
        ("import dep\nimport dep.sub", "#\nlazy import dep\nlazy import dep.sub"),
        ("import dep\n\nimport dep.sub", "#\nlazy import dep\n\n#\nlazy import dep.sub"),
        ("import os, dep", "import os\n#\nlazy import dep"),
        ("import os; import dep", "#\nimport os; lazy import dep"),
        ("if WANTED:\n    import dep", "if WANTED:\n    #\n    lazy import dep"),
    ],
)
def test_it_is_one_word_under_one_marker(before, after):
    use = "\ndef f(): return dep\n"
    planned = lazily(before + use)
    marker = planned.files["mod.py"].decode().partition("# patches")[2].partition("\n")[0]
    assert planned.files["mod.py"].decode().replace(f" patches{marker}", "") == after + use
    assert lazily(planned.text()).state == "fixed"


FALLEN_AWAY = {
    "a lambda": "from dep import x\nf = lambda: x",
    "in a block": "import sys\nif sys.argv:\n    from dep import x\ndef f(): return x",
    "declared global": HEAD + "def g():\n    global x\n    x = 1",
    "imported twice": HEAD + "from dep import x",
    "a later star": HEAD + "from os.path import *",
    "exported": HEAD + "__all__ = ['x']",
    "an unused name beside a used one": "from dep import x, y\ndef f(): return x",
    "mangled": "from dep import x as __x\ndef f(): return __x",
    "eval": HEAD + "def f(): return x and eval('x')",
    "getattr": HEAD + "import sys\ndef f(): return x and getattr(sys.modules[__name__], 'x')",
    "locals": "from dep import x\ndef f(): return x if not dict(**locals()) else 0",
    "a field": FUTURE + "import typing\nfrom dep import x\nclass A:\n    a: x\n"
    "def f(): return typing.get_type_hints(A)['a']",
    "a signature": "import inspect\nfrom dep import x\ndef g(a: x): pass\n"
    "def f(): return inspect.signature(g).parameters['a'].annotation",
}


@pytest.mark.parametrize("code", FALLEN_AWAY.values(), ids=FALLEN_AWAY)
def test_what_only_a_move_would_break_is_accepted(code):
    probe = "import mod; print('dep' in sys.modules, mod.f())"
    assert ran(lazily(code), probe) == "False <class 'int'>"


@pytest.mark.parametrize(
    ("code", "content"),
    [
        ("needed-at-import", HEAD + "class A(x): pass"),
        ("needed-at-import", HEAD + "f()"),
        ("needed-at-import", "from dep import x\ng = lambda: x\ng()"),
        ("needed-at-import", "lazy from dep import x\ny = x"),
        ("star-import", "from dep import *"),
        ("unused-import", "import dep"),
        ("dynamic-lookup", HEAD + "def g(name): return globals()[name]"),
        ("dynamic-lookup", HEAD + "import sys\ndef g(): return vars(sys.modules[__name__])"),
        ("cannot-import-there", HEAD + "class A:\n    def __del__(self): x"),
        ("temporary-setting", HEAD + "import sys\nsys.path.pop(0)"),
        ("conditional-import", "with quiet():\n    from dep import x\ndef f(): return x"),
        ("conditional-import", "try: from dep import x\nfinally: pass\ndef f(): return x"),
    ],
)
def test_what_would_not_be_deferred_or_would_break_is_refused(code, content):
    assert [problem.code for problem in lazily(content).problems] == [code]


@pytest.mark.parametrize(
    ("code", "files"),
    [
        ("import-in-thread", {"mod.py": HEAD + "import threading\ndef g(): threading.Timer(1, f)"}),
        ("import-at-exit", {"mod.py": "import atexit, dep\natexit.register(lambda: dep.x)"}),
        (
            "import-has-side-effect",
            {"mod.py": HEAD, "dep.py": "import sys\nx = sys.path.pop()\nsys.a = 1"},
        ),
    ],
)
def test_the_doubts_about_timing_stay(code, files):
    assert {doubt.code for doubt in lazily(files).doubts} == {code}


def test_the_name_stays_an_attribute_that_tests_can_substitute():
    planned = lazily({"mod.py": HEAD.replace("x", "gone"), "o.py": "from mod import gone"})
    code = "import mod\nfrom unittest import mock\nwith mock.patch('mod.gone', 1): print(mod.f())"
    assert ran(planned, code) == "1"


def test_a_submodule_is_found_through_its_package():
    planned = lazily("import dep, dep.sub.deep\ndef f(): return dep.sub.deep.z", module="dep.sub")
    code = "import mod; print('dep.sub' in sys.modules, mod.f())"
    assert ran(planned, code) == "False <class 'int'>"


PARTS = {"pkg/a.py": "from . import inner\nx = 1", "pkg/b.py": "y = 2", "pkg/inner.py": "z = 3"}


def test_a_package_keeps_its_names_and_the_submodules_that_came_along():
    files = PARTS | {INIT: "from .a import x\nfrom . import b\ndef f(): return b.y\n"}
    planned = lazily(files, *(deferral(files=INIT, module=name) for name in (".a", ".b")))
    loaded = "import pkg; print([name for name in sys.modules if 'pkg.' in name]); "
    assert ran(planned, loaded + "print(pkg.inner.z, pkg.a.x, pkg.x, pkg.f())") == "[]\n3 1 1 2"
    assert ran(planned, "from pkg import *; print(x, inner.z, b.y)") == "1 3 2"


@pytest.mark.parametrize(
    ("files", "keys"),
    [
        ({"mod.py": HEAD}, {"message": "Install it."}),
        ({"mod.py": "try: import dep\nexcept ImportError: dep = None\ndef f(): return dep"}, {}),
        (
            PARTS | {INIT: "from .a import x as x", "pkg/a.py": "if WIN: from . import inner"},
            {"files": INIT, "module": ".a", "keep_attributes": True},
        ),
    ],
)
def test_what_the_keyword_cannot_say_gets_the_older_form(files, keys):
    planned = lazily(files, deferral(**keys))
    assert planned.state == "pending", planned.message
    assert not any(b"lazy" in data for data in planned.files.values())


def test_a_wheel_for_older_pythons_gets_the_older_form():
    planned = plan(HEAD, deferral(), python=(3, 15), oldest_python=(3, 9))
    assert "lazy" not in planned.text()
    annotated = plan(HEAD + "def g(a: x): pass", deferral(), python=(3, 15), oldest_python=(3, 9))
    assert annotated.problems[0].code == "needed-at-import"


def test_apply_writes_it_whichever_python_runs_the_tool(tmp_path):
    env = Env(tmp_path, "3.15")
    env.add("pkg", "1.0", DEP | {"mod.py": HEAD})
    original = env.snapshot()
    env.patch("defer", deferral())
    for command in ("apply", "verify"):
        env.patches(command).expect(0)
    assert "lazy from dep import x" in (env.site / "mod.py").read_text()
    env.run("import sys, mod; assert 'dep' not in sys.modules and mod.f() is int").expect(0)
    env.patches("revert").expect(0)
    assert env.snapshot(bytecode=False) == original
