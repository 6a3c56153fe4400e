"""Awkward modules that `defer-import` accepts, run before and after."""

import sys

import pytest

from support.environments import python
from support.planning import as_bytes, plan
from support.programs import defer, deferral, output

pytestmark = pytest.mark.slow(offline=True)

DEP = {
    "dep/__init__.py": "def x(): return 'x'\ndef y(): return 'y'\n_A__x = x\nclass T: pass",
    "dep/sub.py": "z = 'z'",
    "dep/other.py": "w = 'w'",
}
X = "from dep import x\n"
FUTURE = "from __future__ import annotations\nfrom dep import T, x\n"

ACCEPTED = {
    "docstring": X + 'def f():\n    """Doc."""\n    return x(), f.__doc__',
    "docstring on the line": X + 'def f(): "Doc."; return x(), f.__doc__',
    "module docstring": X + '"not a docstring"\ndef f(): return x(), __doc__',
    "semicolons": "a = 1; from dep import x; b = 2\ndef f(): c = 3; d = x(); return a, b, c, d",
    "one-line if": X + "def f(a=1):\n    if a: return x()\n    else: return 0",
    "aliases": "import dep as d, dep.sub as s\nfrom dep import x as y\n"
    "def f(): return d.y(), s.z, y()",
    "every spelling": """
        import dep.sub
        from dep import other
        from dep.other import w
        def f(): return dep.sub.z, dep.x(), other.w, w
    """,
    "method": X + "class A:\n    def m(self): return x()\ndef f(): return A().m()",
    "decorators": """
        import functools
        from dep import x
        class A:
            @property
            def x(self): return x()
            @x.setter
            def x(self, value): pass
            @staticmethod
            @functools.lru_cache(maxsize=None)
            def s(): return x()
        def f(): return A().x, A.s()
    """,
    "own decorator": """
        from dep import x
        def wrap(g):
            def wrapper(): return g(), x()
            return wrapper
        @wrap
        def f(): return x()
    """,
    "async": """
        from dep import x
        async def g():
            async for a in h(): return a
        async def h(): yield x()
        def f():
            try: g().send(None)
            except StopIteration as stop: return stop.value
    """,
    "generator": X + "def g():\n    yield 1\n    yield x()\ndef f(): return list(g())",
    "nested": X + "def f():\n    def g(a=x): return a(), x()\n    return g()",
    "nested only": X + "def f():\n    def g(): return x()\n    return g()",
    "lambda": X + "def f():\n    g = lambda: x()\n    return g(), [x() for _ in 'ab']",
    "local class": X + "def f():\n    class A:\n        a = x()\n        def m(s): return x()\n"
    "    return A.a, A().m()",
    "f-string": X + "def f(): return f'''\n{x()!r:>{len(x())}} {[x() for _ in \"a\"]}'''",
    "elif": X + "def f(a=0):\n    if a: return 1\n    elif x(): return x()",
    "both branches": X + "def f(a=0):\n    if a: return x()\n    else: return x(), 2",
    "loop else": X + "def f():\n    for _ in (): pass\n    else: return x()",
    "handler": X + "def f():\n    try: 1 / 0\n    except Exception: return x()",
    "handler and finally": X
    + "def f():\n    try: pass\n    except x: pass\n    finally: got = x()\n    return got",
    "shadows": """
        from dep import x
        def parameter(x): return x
        def local():
            x = 1
            return (lambda: x)()
        def walrus(): return [(x := 2) for _ in 'a'], x
        def f(): return parameter(0), local(), walrus(), [x for x in 'a'], [x for x in x()]
    """,
    "match": """
        from dep import T, x
        def capture(v):
            match v:
                case [x]: return x
        def f():
            match x():
                case T(): return 0
                case _: return capture([1])
    """,
    "mangling": "from dep import _A__x\nclass A:\n    def m(s): return __x()\n"
    "def f(): return A().m()",
    "private": "from dep import x as __x\ndef f(): return __x()",
    "unicode": "from dep import x as fi\ndef f(): return '\u00e9', \ufb01()",
    "a builtin's name": "from dep import x as open\ndef f(): return open()",
    "our own names": """
        from dep import x as name, y as _fallback
        _cause = 1
        def f(globals=2, Exception=3, ImportError=4): return name(), _fallback(), _cause, globals
    """,
    "script": X + "def f(): return x()\nif __name__ == '__main__':\n    f()\n    x()",
    "registered": X + "def f(): return x()\nTABLE = {'f': f}\nclass A:\n    def m(s): x\na = A()",
    "other lookups": """
        from dep import x
        def do_a(): return 1
        def f(n="a"):
            globals()[n] = 2
            return x(), globals()["do_" + n](), globals().get("a"), eval("1"), eval(n, {"a": 3})
    """,
    "locals": X
    + "def f(a=1):\n    given = dict(locals())\n    return given, x(), '%(a)s' % locals()",
    "postponed": FUTURE + "def f(a: T = 0) -> T:\n    return x(), f.__annotations__",
    "postponed method": FUTURE + "class A:\n    @classmethod\n    def m(c) -> T: return x()\n"
    "def f(): return A.m()",
    "postponed callback": FUTURE
    + "def f():\n    def g(a: T): return x()\n    return [*map(g, 'a')]",
    "import by name": X + "def f(): return x(), __import__('sys', globals(), locals())",
    "own instances": X + "class A: pass\nall = [v for v in vars().values() if isinstance(v, A)]\n"
    "def f(): return x(), all",
    "annotated in parentheses": X + "def f():\n    (x): int\n    return x()",
    "quoted": "from dep import T\ndef f(a: 'T' = 0): return a",
    "local annotation": "from dep import T\ndef f():\n    a: T = 1\n    return a",
    "type checking": """
        from typing import TYPE_CHECKING
        from dep import T, x
        if TYPE_CHECKING:
            from dep import x
            Alias = T
        def f(): return x()
    """,
    "deep": X + "def f(): return " + " + ".join(["x()"] * 400),
    "long elif": X
    + "def f(a=0):\n    if a: pass\n"
    + "    elif a: x()\n" * 300
    + "    else: return x()",
}
if sys.version_info >= (3, 12):
    ACCEPTED["type parameter"] = (
        X + "class A[x]:\n    def m(s): return x\ndef g[x](): return x\n"
        "def f(): return x(), A().m(), g()"
    )


def assert_same_but_later(files, edits, absent="dep", interpreter=sys.executable):
    probe = f"import mod; print({absent!r} in sys.modules); print(mod.f())"
    planned = plan(files, *edits)
    assert planned.state == "pending", planned.message
    before = output(DEP | files, probe, interpreter)
    assert before.startswith("True")
    assert output(DEP | planned.files, probe, interpreter) == before.replace("True", "False", 1)
    return planned


@pytest.mark.parametrize("name", ACCEPTED)
def test_the_module_does_the_same_and_imports_later(name):
    files = {"mod.py": ACCEPTED[name]}
    assert_same_but_later(files, [deferral()])
    oldest = sys.executable if name in ("match", "type parameter") else python("3.8")
    assert_same_but_later(
        files, [deferral(keep_attributes=True, message="No.")], interpreter=oldest
    )


SUBMODULES = {
    "beside its package": """
        import dep.sub
        import dep
        a = dep.x()
        def g(): return dep.y()
        def f():
            first = dep.x()
            def inner(): return dep.y()
            if first: return inner(), g(), dep.sub.z
    """,
    "handed on": "import dep, dep.sub\ndef f(): return getattr(dep, 'sub').z",
    "local package": "import dep.sub\ndef g(): dep.sub\n"
    "def f():\n    import dep\n    return dep.sub.z",
    "through the package": "import dep\nfrom dep.sub import z\ndef g(): z\n"
    "def f(): return dep.sub.z",
    "from the package": "import dep as d\nfrom dep import sub\ndef g(): sub\n"
    "def f(): return d.sub.z",
    "conditional companion": "import dep.sub\nif 1: import dep.other\ndef f(): return dep.sub.z",
}


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("code", SUBMODULES.values(), ids=SUBMODULES)
def test_a_submodule_is_loaded_wherever_it_is_reached(code, keep):
    edit = deferral(module="dep.sub", keep_attributes=keep)
    assert_same_but_later({"mod.py": code}, [edit], absent="dep.sub")


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_edits_stack_on_one_package(order, keep):
    code = "import dep.sub\nimport dep.other\ndef f(): return dep.other.w, dep.sub.z\n"
    edits = [deferral(module=m, keep_attributes=keep) for m in ("dep.sub", "dep.other")[::order]]
    assert_same_but_later({"mod.py": code}, edits)


@pytest.mark.parametrize("order", [1, -1])
def test_edits_stack_with_attributes_messages_and_annotations(order):
    code = """
        from __future__ import annotations
        from dep import T, x
        from typing import cast
        from dep.sub import z
        def f(a: T = 0, b: z = 0): return cast(str, x()), z
    """
    choices = [{"module": "dep.sub"}, {"module": "typing"}, {"names": "T"}, {"names": "x"}]
    edits = [deferral(keep_attributes=True, message="No.", **keys) for keys in choices[::order]]
    planned = assert_same_but_later({"mod.py": code}, edits)
    assert output(DEP | planned.files, "from mod import T, x, z; print(x(), z)") == "x z"


def test_the_import_goes_before_the_first_use_and_a_loop_or_try_that_always_needs_it():
    planned = defer(
        """
        from dep import keep, x, y  # a comment

        def branch(a):
            if not a:
                return None
            with a:
                a.prepare()
                # About this call.
                x(y)

        def loop(a):
            a.prepare()
            for b in a:
                x(b)

        def guarded(a):
            try:
                x()
            except KeyError:
                y()
            with suppress(ImportError):
                x()
    """,
        names=["x", "y"],
    )
    assert planned.text().encode() == as_bytes("""
        from dep import keep  # a comment

        def branch(a):
            if not a:
                return None
            with a:
                a.prepare()
                from dep import x, y
                # About this call.
                x(y)

        def loop(a):
            a.prepare()
            from dep import x
            for b in a:
                x(b)

        def guarded(a):
            from dep import x
            try:
                x()
            except KeyError:
                from dep import y
                y()
            with suppress(ImportError):
                x()
    """)


def test_annotations_stay_visible_to_type_checkers():
    text = defer(FUTURE + "def f(a: T): return x()\n").text()
    assert "if TYPE_CHECKING:\n    from dep import T\n" in text


def test_a_script_still_runs():
    planned = defer(X + "def f(): return x()\nif __name__ == '__main__': print(f(), x())")
    code = "import runpy; runpy.run_path('mod.py', run_name='__main__')"
    assert output(DEP | planned.files, code) == "x x"


@pytest.mark.parametrize("module", [".sub", "pkg.sub"])
def test_a_relative_import_is_selected_by_either_name(module):
    files = {"pkg/mod.py": "from .sub import z\nfrom . import sub\ndef f(): return z, sub.z\n"}
    planned = defer(files | {"pkg/sub.py": "z = 1"}, files="pkg/mod.py", module=module)
    code = "from pkg import mod; print('pkg.sub' in sys.modules, mod.f())"
    assert output(planned.files, code) == "False (1, 1)"


@pytest.mark.parametrize(
    ("code", "keys", "state", "words"),
    [
        ("def f():\n    from dep import x\n    x()", {}, "fixed", ""),
        ("def f():\n    from dep import x\n    x()", {"names": "x"}, "fixed", ""),
        ("def f():\n    from dep import x\ndef g(): x()", {}, "drifted", "found 0"),
        ("def f():\n    from dep import x", {"names": ["x", "y"]}, "drifted", "found 0"),
        ("if TYPE_CHECKING:\n    from dep import x", {}, "drifted", "found 0"),
        ("def f(): pass", {}, "drifted", "a module-level import of `dep`"),
        ("from deps import x\ndef f(): x", {}, "drifted", "  from deps import x"),
        ("from dep import x2\ndef f(): x2", {"names": "x"}, "drifted", "  from dep import x2"),
        ("from dep.a import x\ndef f(): x", {"names": "x"}, "drifted", "  from dep.a import x"),
        (
            "from dep import x, y2\ndef f(): x",
            {"names": ["x", "y"]},
            "drifted",
            "`y` among the names imported from `dep`",
        ),
        (X + "def f(): x\ndef g():\n    from dep import y", {"names": ["x", "y"]}, "pending", ""),
    ],
)
def test_fixed_needs_evidence_and_drift_shows_the_nearest_import(code, keys, state, words):
    planned = defer(code, **keys)
    assert planned.state == state
    assert words in planned.message


def test_a_place_is_a_file_and_each_needs_only_some_of_the_names():
    files = {"a.py": X + "def f(): x", "b.py": "from dep import y\ndef f(): y", "c.py": ""}
    assert defer(files, files="*.py", names=["x", "y"]).state == "drifted"
    planned = defer(files, files="*.py", names=["x", "y"], count=2)
    assert [planned.text(path)[:3] for path in ("a.py", "b.py")] == ["def", "def"]


@pytest.mark.parametrize("keys", [{}, {"keep_attributes": True, "message": "No."}])
def test_its_own_result_counts_as_fixed(keys):
    planned = defer(FUTURE + "def f(a: T): return x()\n", **keys)
    assert defer(planned.text(), **keys).state == "fixed"


@pytest.mark.parametrize(
    ("imports", "constants"),
    [
        ("from typing import Any, TYPE_CHECKING\n", 0),
        ("try: from typing import TYPE_CHECKING\nfinally: pass\nfrom typing import Any\n", 1),
    ],
)
def test_the_files_own_type_checking_draws_no_doubt(imports, constants):
    code = f"{imports}if TYPE_CHECKING:\n    import absent\ndef f(x: 'Any'): ...\n"
    planned = plan(code, {"op": "defer-import", "files": "*", "module": "typing", "names": "Any"})
    assert (planned.state, planned.doubts) == ("pending", ())
    assert planned.files["mod.py"].count(b"TYPE_CHECKING = False") == constants
    exec(planned.files["mod.py"], namespace := {})
    assert "Any" not in namespace
