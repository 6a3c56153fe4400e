import pytest

from hatch_patches.patchfiles.document import read_document
from support.in_process import run_in_process

pytestmark = pytest.mark.slow(offline=True)

USES_HEAVY = "import heavy\n\ndef f():\n    return heavy.VALUE\n"
DIAMOND = {
    "pkg/__init__.py": "from pkg import left, right\n",
    "pkg/left.py": "from . import shared\n",
    "pkg/right.py": "from . import shared\nfrom heavy import VALUE\n\ndef f():\n    return VALUE\n",
    "pkg/shared.py": USES_HEAVY,
}


@pytest.fixture
def env(env):
    run_in_process(env)
    env.add(
        "heavy", "1.0", {"heavy/__init__.py": "from .part import *", "heavy/part.py": "VALUE=7"}
    )
    return env


def cut(env, files, module="pkg"):
    """Writes the patches, applies them with their checks, and returns their edits."""
    env.add("pkg", "1.0", files)
    before = env.snapshot()
    env.patches("why", module, "heavy", "--write", "patches").expect(0)
    assert env.snapshot() == before
    env.patches("apply").expect(0)
    env.run(f"import sys, {module}; assert 'heavy' not in sys.modules").expect(0)
    documents = map(read_document, sorted((env.root / "patches").rglob("*.toml")))
    return [edit for document in documents for edit in document["edit"]]


def test_every_route_is_shown_not_only_the_first(env):
    env.add("pkg", "1.0", DIAMOND)
    found = env.patches("why", "pkg", "heavy", "--json").expect(0).json
    assert sorted([f"{h['file']}:{h['line']}" for h in route] for route in found["routes"]) == [
        ["pkg/__init__.py:1", "pkg/left.py:1", "pkg/shared.py:1"],
        ["pkg/__init__.py:1", "pkg/right.py:1", "pkg/shared.py:1"],
        ["pkg/__init__.py:1", "pkg/right.py:2"],
    ]
    said = env.patches("why", "pkg", "heavy").expect(0).out
    assert "by 3 routes\nheavy costs " in said and "and 2 modules, of " in said
    assert "  pkg/right.py:2 imports heavy\n" in said


def test_countless_routes_are_summed_up(env):
    layers = {
        f"pkg/{side}{n}.py": f"import pkg.a{n + 1}, pkg.b{n + 1}" if n < 39 else "import heavy"
        for n in range(40)
        for side in "ab"
    }
    env.add("pkg", "1.0", layers)
    said = env.patches("why", "pkg.a0", "heavy").expect(0).out
    assert "over 30 routes" in said and "route 2:" in said and "route 3:" not in said
    listed = env.patches("why", "pkg.a0", "heavy", "--all").expect(0).out
    assert all(f"pkg/b{n}.py:1 imports pkg.b{n + 1}" in listed for n in range(1, 39))


def test_no_route_and_wrong_names(env):
    env.add("pkg", "1.0", DIAMOND)
    said = env.patches("why", "heavy", "pkg", "--write", "patches").expect(0).out
    assert "`import heavy` does not load pkg" in said and not (env.root / "patches").exists()
    assert "did you mean `heavy`?" in env.patches("why", "pkg", "heavyy").expect(2).err
    assert "there is no module pgk" in env.patches("why", "pgk", "heavy").expect(2).err
    assert "a module's name" in env.patches("why", "pkg/left.py", "heavy").expect(2).err
    assert "seconds" in env.patches("why", "pkg", "heavy", "--timeout", "nan").expect(2).err


@pytest.mark.parametrize(
    ("code", "words"),
    [("1 / 0", "ZeroDivisionError"), ("import os; os._exit(0)", "exit code 0")],
)
def test_a_dying_import_shows_the_chain_to_the_failure(env, code, words):
    env.add("pkg", "1.0", DIAMOND | {"pkg/shared.py": code})
    said = env.patches("why", "pkg", "heavy").expect(1).err
    assert "pkg/__init__.py:1 imports pkg.left\n  pkg/left.py:1 imports pkg.shared" in said
    assert words in said


CYCLE = {
    "pkg/a.py": "from pkg.b import g\n\nclass A:\n    def f(self):\n        return g()\n",
    "pkg/b.py": "from pkg.a import A\n\nclass B(A): pass\ndef g():\n    return 7\n",
}


@pytest.mark.parametrize("use", ["from pkg.a import A", "import pkg.a; pkg.a.A"])
def test_a_cycle_is_shown_as_a_cycle(env, use):
    env.add("pkg", "1.0", CYCLE | {"pkg/b.py": use})
    said = env.patches("why", "pkg.a", "pkg.b").expect(1).err
    assert "cycle: pkg.a -> pkg.b -> pkg.a\n" in said


@pytest.mark.parametrize(
    ("files", "swallower"),
    [
        ({"pkg/top.py": "try: import pkg.a\nexcept ImportError: pass"}, "pkg.top"),
        ({"pkg/b.py": "try: from pkg.a import A\nexcept ImportError: g = None"}, "pkg.b"),
    ],
)
def test_a_swallowed_cycle_is_shown(env, files, swallower):
    env.add("pkg", "1.0", CYCLE | {"pkg/top.py": "import pkg.a"} | files)
    said = env.patches("why", "pkg.top", "heavy").expect(0).out
    assert said.count(f"an import cycle failed, and {swallower} swallowed the error") == 1
    assert "pkg/b.py:1 imports pkg.a\n  cycle: pkg.a -> pkg.b -> pkg.a\n  ImportError" in said


def test_a_swallowed_failure_counts_only_if_it_ended_the_wanted_module(env):
    tries = "try: import {}\nexcept ImportError: pass".format
    env.add("pkg", "1.0", {"a.py": tries("b"), "b.py": tries("c"), "c.py": "import absent"})
    assert "swallowed the error" not in env.patches("why", "a", "b").expect(0).out
    assert "b swallowed the error" in env.patches("why", "a", "c").expect(0).out


def test_write_cuts_every_route(env):
    assert {edit["files"] for edit in cut(env, DIAMOND)} == {"pkg/shared.py", "pkg/right.py"}
    env.run("import pkg; assert pkg.right.f() == pkg.shared.f() == 7").expect(0)
    assert "does not load heavy" in env.patches("why", "pkg", "heavy").expect(0).out


@pytest.mark.parametrize("use", ["def f():\n    return X\n", "__all__ = ['X']\n"])
def test_write_cuts_higher_up_where_it_must_and_keeps_attributes(env, use):
    files = {
        "pkg/__init__.py": "from .base import X\n" + use,
        "pkg/base.py": "import heavy\nX = heavy",
    }
    edit = {"op": "defer-import", "files": "pkg/__init__.py", "module": "pkg.base"}
    assert cut(env, files) == [edit | {"keep-attributes": True}]
    env.run("from pkg import X; assert X.VALUE == 7").expect(0)
    env.run("from pkg import *; assert X.VALUE == 7").expect(0)


def test_write_follows_a_route_that_a_cut_brings_to_light(env):
    files = {
        "pkg/__init__.py": "from . import first, second\n",
        "pkg/first.py": "from heavy import VALUE\n\ndef f():\n    return VALUE\n",
        "pkg/second.py": "from pkg.first import VALUE\n\ndef g():\n    return VALUE\n",
    }
    assert len(cut(env, files)) == 2
    env.run("import pkg; assert pkg.second.g() == 7").expect(0)


def test_write_cuts_each_spelling_in_a_file(env):
    code = "import heavy.part\nimport heavy\nfrom heavy.part import VALUE as v\n"
    cut(env, {"pkg.py": code + "def f():\n    return heavy.VALUE + heavy.part.VALUE + v\n"})
    env.run("import pkg; assert pkg.f() == 21").expect(0)


def test_write_builds_on_its_own_applied_patch(env):
    env.add("dep", "1.0", {"dep.py": ""})
    other = "import dep\ndef f(): return dep"
    cut(env, {"pkg/a.py": "import other\n" + USES_HEAVY, "other.py": other}, "pkg.a")
    env.add("dep", "1.0", {"dep.py": "import heavy\nVALUE = heavy.VALUE"})
    env.patches("why", "pkg.a", "heavy", "--write", "patches").expect(0)
    assert list(env.patches("apply", "--json").expect(0).states.values()) == ["applied"] * 2


@pytest.mark.parametrize(("wanted", "files"), [("pkg.b", CYCLE), ("gone", {})])
def test_write_mends_an_import_that_dies(env, wanted, files):
    env.add("pkg", "1.0", {"pkg/a.py": "import gone\n\ndef f():\n    return gone\n"} | files)
    env.patches("why", "pkg.a", wanted, "--write", "patches").expect(0)
    env.run("import pkg.a").expect(1)
    env.patches("apply").expect(0)
    env.run("import pkg.a").expect(0)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"pkg/shared.py": "import heavy\nX = heavy.VALUE"}, "pkg/shared.py:2: `heavy`"),
        ({"pkg/shared.py": "__import__('heavy')"}, "not by a module-level import statement"),
        ({"pkg/shared.py": USES_HEAVY, "pkg/top.py": "import pkg.shared as s\ns.f()"}, "reached"),
    ],
)
def test_write_says_which_hop_cannot_be_cut(env, files, words):
    env.add("pkg", "1.0", {"pkg/top.py": "from pkg.shared import *"} | files)
    said = env.patches("why", "pkg.top", "heavy", "--write", "patches").expect(1).err
    assert "no hop of this route can be cut" in said and words in said
    assert not (env.root / "patches").exists()


def test_write_refuses_cuts_that_break_the_import(env):
    relies = "import sys, pkg.shared\nsys.modules['heavy']"
    env.add("pkg", "1.0", {"pkg/top.py": relies, "pkg/shared.py": USES_HEAVY})
    said = env.patches("why", "pkg.top", "heavy", "--write", "patches").expect(1).err
    assert "nothing is written: with the routes cut, `import pkg.top` raised KeyError" in said
    assert not (env.root / "patches").exists()


PLUGINS = {
    "pkg/__init__.py": "from pkg.core import load",
    "pkg/table.py": "READERS = {}",
    "pkg/core.py": "import pkg.csv\nfrom pkg.table import READERS\n"
    "def load(kind): return READERS[kind]\ndef own(): return pkg.csv",
    "pkg/csv.py": "import heavy\nfrom pkg.table import READERS\nREADERS['csv'] = heavy.VALUE",
}


def test_write_never_defers_the_import_that_fills_a_registry(env):
    env.add("pkg", "1.0", PLUGINS)
    said = env.patches("why", "pkg", "heavy", "--write", "patches").expect(1).err
    assert "importing `pkg.csv` changes `pkg.table.READERS` (pkg/csv.py:3)" in said
    assert not (env.root / "patches").exists()


def test_write_never_defers_both_of_two_imports_that_fill_it(env):
    files = PLUGINS | {"pkg/__init__.py": "from . import csv, core\ndef f(): csv"}
    env.add("pkg", "1.0", files)
    env.patches("why", "pkg", "heavy", "--write", "patches").expect(1)
    assert not (env.root / "patches").exists()


def test_write_does_not_move_an_import_into_a_thread(env):
    start = "import threading\ndef start(): threading.Thread(target=f).start()"
    env.add("pkg", "1.0", {"pkg.py": USES_HEAVY + start})
    assert "in a thread" in env.patches("why", "pkg", "heavy", "--write", "patches").expect(1).err


def test_only_the_swallowed_failures_that_bear_on_the_question_are_shown(env):
    tries = "try: {}\nexcept ImportError: pass\n".format
    lib = {"lib/__init__.py": "from . import a\nLATE = 1", "lib/a.py": tries("from . import LATE")}
    env.add("lib", "1.0", lib)
    own = {"pkg/__init__.py": "import lib, heavy, pkg.a", "pkg/a.py": tries("from . import absent")}
    env.add("pkg", "1.0", own)
    assert "warning" not in env.patches("why", "pkg", "heavy").expect(0).out
    assert "warning" not in env.patches("why", "pkg", "lib").expect(0).out
    assert "cycle: lib -> lib.a -> lib" in env.patches("why", "lib", "heavy").expect(0).out
