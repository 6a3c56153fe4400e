"""What `defer-import` must not rewrite. `# here` marks the line that the refusal names."""

import sys

import pytest

from hatch_patches.patchfiles.definition import read_patch
from hatch_patches.plan.edits import plan_patch
from hatch_patches.plan.originals import Originals
from hatch_patches.plan.workspace import Workspace
from support.planning import EAGER_ANNOTATIONS, as_bytes, plan
from support.programs import defer, deferral

HEAD = "from dep import x\ndef f(): return x\n"
FUTURE = "from __future__ import annotations\n" + HEAD

REFUSED = [
    (HEAD + "y = x  # here", "the module's body"),
    (HEAD + "class A:\n    y = x  # here", "the body of class `A`"),
    (HEAD + "class A:\n    x = x  # here", "the body of class `A`"),
    (HEAD + "class A:\n    x += 1  # here", "the body of class `A`"),
    (HEAD + "class A(x): pass  # here", "a base class"),
    (HEAD + "class A(metaclass=x): pass  # here", "a class keyword"),
    (HEAD + "@x  # here\ndef g(): pass", "a decorator"),
    (HEAD + "def g(x=x): pass  # here", "a default value"),
    (HEAD + "def g(*, a=x): pass  # here", "a default value"),
    (HEAD + "def g(a: x): pass  # here", "an annotation"),
    (HEAD + "def g() -> x: pass  # here", "an annotation"),
    (HEAD + "y: x = 1  # here", "an annotation"),
    (HEAD + "g = lambda: x  # here", "a lambda"),
    (HEAD + "def g(a=lambda: x): pass  # here", "a lambda"),
    (HEAD + "y = [x for _ in 'a']  # here", "a comprehension"),
    (HEAD + "y = [x for x in x]  # here", "the module's body"),
    (HEAD + "y = f'{x}'  # here", "the module's body"),
    (HEAD + "if __name__ == '__main__': pass\nelse: x  # here", "the module's body"),
    # Bindings
    (HEAD + "x = 1  # here", "is rebound"),
    ("x = 1  # here\n" + HEAD, "is rebound"),
    (HEAD + "for x in (): pass  # here", "is rebound"),
    (HEAD + "def x(): pass  # here", "is rebound"),
    (HEAD + "y = [(x := 1) for _ in 'a']  # here", "is rebound"),
    (HEAD + "match 1:\n    case x: pass  # here", "is rebound"),
    (HEAD + "try: pass\nexcept OSError as x: pass  # here", "is rebound"),
    (HEAD + "from other import x  # here", "a second import"),
    (HEAD + "from dep import x  # here", "a second import"),
    (HEAD + "del x  # here", "is deleted"),
    (HEAD + "def g():\n    global x  # here\n    x = 1", "declared `global`"),
    (HEAD + "from other import *  # here", "may be rebound"),
    (HEAD + "import dep\ndep.x = lambda: f()  # here", "another value"),
    (HEAD + "def g():\n    import dep as d\n    setattr(d, 'x', 1)  # here", "another value"),
    (HEAD + "import sys\nsys.path.pop(0)  # here", "search path"),
    (HEAD + "import sys\nsys.path[:] = saved  # here", "search path"),
    (HEAD + "import sys\ndel sys.modules['stand_in']  # here", "search path"),
    ("from dep import x  # here", "no use"),
    ("from dep import x  # here\ndef f(x): return x", "no use"),
    ("from dep import __x  # here\nclass A:\n    def f(self): return __x", "no use"),
    ("from dep import *  # here", "cannot stand in a function"),
    ("if 1:\n    from dep import x  # here\ndef f(): return x", "conditional"),
    ("try:\n    import dep  # here\nexcept ImportError: raise\ndef f(): dep", "conditional"),
    ("class A:\n    import dep  # here", "class body"),
    ("from dep import __x as y\nclass A:\n    def f(self): return y  # here", "mangle"),
    (HEAD + "def g():\n    class A:\n        x = x  # here", "both reads and assigns"),
    # Lookups
    (HEAD + "def g(): return globals()['x']  # here", "dynamically"),
    (HEAD + "def g(n): return globals().get(n)  # here", "dynamically"),
    (HEAD + "def g(n): return '%(x)s' % globals()  # here", "dynamically"),
    (HEAD + "def g(n): return globals().items()  # here", "dynamically"),
    (HEAD + "for n in ['x']: globals()[n] = 1  # here", "dynamically"),
    (HEAD + "globals().update(x=1)  # here", "dynamically"),
    (HEAD + "def g(): return eval('x')  # here", "dynamically"),
    (HEAD + "def g(code): exec(code)  # here", "dynamically"),
    (HEAD + "y = vars()['x']  # here", "dynamically"),
    (HEAD + "__all__ = dir()  # here", "dynamically"),
    (HEAD + "import sys\ndef g(n): getattr(sys.modules[__name__], n)  # here", "dynamically"),
    (HEAD + "from sys import modules\nme = modules[__name__]  # here", "dynamically"),
    (HEAD + "def g(a):\n    x()\n    return dict(**locals())  # here", "would now include"),
    (HEAD + "namespace = globals  # here", "dynamically"),
    (HEAD + "def g(n): return f.__globals__[n]  # here", "dynamically"),
    (HEAD + "import sys\ndef g(n): return sys._getframe().f_globals[n]  # here", "dynamically"),
    (HEAD + "def g(n): return getattr(__import__(__name__), n)  # here", "dynamically"),
    (HEAD + "y = [v for v in globals().values() if isinstance(v, type)]  # here", "dynamically"),
    (HEAD + "import builtins\ndef g(): return builtins.eval('x')  # here", "dynamically"),
    (HEAD + "import mod\ndef g(n): return getattr(mod, n)  # here", "dynamically"),
    (HEAD + "def g(n):\n    import mod as me\n    return me.__dict__[n]  # here", "dynamically"),
    # Calls at import
    (HEAD + "f()  # here", "is called here"),
    (HEAD + "def g(): f()\nh = g\nh()  # here", "is called here"),
    (HEAD + "def g(a=f()): pass  # here", "is called here"),
    (HEAD + "y = [f() for _ in 'a']  # here", "is called here"),
    (HEAD + "y = list(map(f, ()))  # here", "is called here"),
    (HEAD + "def run(job): job()\nrun(f)  # here", "is called here"),
    (HEAD + "class A:  # here\n    y = f()", "is called here"),
    (HEAD + "class A:\n    def __init__(s): s.m()\n    def m(s): x\nA()  # here", "called here"),
    (HEAD + "class A:\n    @classmethod\n    def m(c): x\nA.m()  # here", "called here"),
    (HEAD + "class A:\n    @property\n    def p(s): x\nA().p  # here", "called here"),
    (HEAD + "class A:\n    def __enter__(s): x\nwith A(): pass  # here", "called here"),
    (HEAD + "class A:\n    def __init_subclass__(c): x\nclass B(A): pass  # here", "called here"),
    (
        HEAD + "class M(type):\n    def __init__(*a): x\nclass A(metaclass=M): pass  # here",
        "called",
    ),
    (HEAD + "import enum\nclass E(enum.Enum):  # here\n    def __init__(s, v): x", "called here"),
    (HEAD + "def d(g): return x\n@d\ndef g(): pass  # here", "is called here"),
    (HEAD + "def d():\n    def e(g): x\n    return e\n@d()\ndef g(): pass  # here", "called here"),
    (HEAD + "import threading\nthreading.Thread(target=f).start()  # here", "is called here"),
    # Functions that cannot import
    (HEAD + "class A:\n    def __del__(s): x  # here", "at exit"),
    (HEAD + "class A:\n    def __del__(s): s.close()\n    def close(s): x  # here", "at exit"),
    (HEAD + "class A:\n    def close(s): x  # here\n    __del__ = close", "at exit"),
    (HEAD + "class A:\n    def __del__(s): s.m()\nclass B(A):\n    def m(s): x  # here", "at exit"),
    (HEAD + "class A:\n    def find_spec(s, *a): x  # here", "would call itself"),
    (HEAD + "import numba\n@numba.njit(cache=True)\ndef g(): x  # here", "compiles"),
    (HEAD + "from numba import vectorize as v\n@v\ndef g(): x  # here", "compiles"),
    (HEAD + "from numba import njit as nj\ndef g(): x  # here\nh = nj(cache=1)(g)", "compiles"),
    (HEAD + "from lib.utils import triton\n@triton.jit\ndef g(): x  # here", "compiles"),
    (HEAD + "import torch\ndef h(): x  # here\n@torch.jit.script\ndef g(): h()", "compiles"),
    (HEAD + "import torch\n@torch.jit.script\nclass A:\n    def m(s): x  # here", "compiles"),
    (HEAD + "def h(load):\n    numba = load()\n    @numba.jit\n    def g(): x  # here", "compiles"),
    (HEAD + "import tensorflow as tf\n@tf.function\ndef g(): x  # here", "compiles"),
    (HEAD + "import numba\ndef d(g): return numba.jit(g)\n@d\ndef g(): x  # here", "compiles"),
    # Annotations that something may evaluate
    (FUTURE + "class A:\n    field: x  # here", "a field of class `A`"),
    (FUTURE + "def g():\n    class A:\n        field: list[x]  # here", "a field of class"),
    (HEAD + "class A:\n    field: 'list[x]'  # here", "a field of class `A`"),
    (FUTURE + "import app\n@app.get('/')\ndef g(a: x): pass  # here", "`app.get` is given `g`"),
    (FUTURE + "@f.register\ndef g(a: x): pass  # here", "`f.register` is given `g`"),
    (FUTURE + "import app\ndef g(a: x): pass  # here\napp.add(g)", "`app.add` is given `g`"),
    (FUTURE + "import app\n@app.check\nclass A:\n    def m(s, a: x): pass  # here", "given `A`"),
    (FUTURE + "def g(a: x): pass  # here\nfrom typing import get_type_hints", "get_type_hints"),
    (HEAD + "from typing import List\nAlias = List['x']  # here", "built at import"),
]
if sys.version_info >= (3, 12):
    REFUSED += [
        (HEAD + "type Alias = x  # here", "needed at import"),
        (HEAD + "def g[T: x](): pass  # here", "a type parameter"),
    ]


def assert_refused(planned, files, words):
    (place,) = [
        f"{path}:{number}: "
        for path, code in files.items()
        for number, line in enumerate(as_bytes(code).decode().splitlines(), 1)
        if line.endswith("# here")
    ]
    assert planned.state == "refused", planned.files
    assert planned.message.startswith(place), planned.message
    assert words in planned.message
    assert "hint: " in planned.message


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize(("code", "words"), REFUSED)
def test_refused(code, words, keep):
    planned = plan(code, deferral(keep_attributes=keep), python=EAGER_ANNOTATIONS)
    assert_refused(planned, {"mod.py": code}, words)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("import dep\nimport dep.sub\ny = dep.sub.z  # here", "the module's body"),
        ("import dep\nimport dep.sub\ny = [dep]  # here", "the module's body"),
        ("import dep.sub\ny = dep.z  # here\nimport dep", "the module's body"),
        (
            "import dep as d\nfrom dep.sub import x\ndef f(): x\ny = d.sub.z  # here",
            "module's body",
        ),
        ("import dep\nfrom dep.sub import x\ndef f(x): dep.sub.z  # here", "of its own"),
    ],
)
def test_a_submodule_reached_through_its_package_counts_as_used(code, words):
    assert_refused(defer(code, module="dep.sub"), {"mod.py": code}, words)


EXPORTED = [
    "from dep import x  # here\ndef f(): x\n__all__ = ['x']",
    "from dep import x  # here\ndef f(): x\n__all__ = []\n__all__ += ('x',)",
    "from dep import x  # here\ndef f(): x\n__all__ = []\n__all__.append('x')",
    "from dep import x  # here\ndef f(): x\n__all__ = 'f x'.split()",
    "from dep import x  # here\ndef f(): x\nimport other\n__all__ = other.__all__",
    "from dep import x as x  # here\ndef f(): x",
]
SIBLINGS = [
    "from pkg.mod import x  # here",
    "from .mod import f, x as y  # here",
    "from .mod import (  # here\n    f,  # a (comment)\n    x,\n)",
    b"from . mod import x  # here\r\n",
    "def g():\n    from pkg.mod import x  # here",
    "import pkg.mod\npkg.mod.x  # here",
    "import pkg.mod as m\nm.x = 1  # here",
    "from . import mod\nm = mod\ndef g(): return m.x  # here",
    "from pkg import renamed\nrenamed.x  # here",
    "from pkg import mod\ngetattr(mod, 'x')  # here",
    "from pkg import mod\ndef test(monkeypatch): monkeypatch.setattr(mod, 'x', 1)  # here",
    "from unittest import mock\nmock.patch('pkg.mod.x')  # here",
    "import importlib\nimportlib.import_module('pkg.mod').x  # here",
    "import sys\nsys.modules['pkg.mod'].x  # here",
]
BYSTANDERS = [
    "from .mod import f",
    "from other.mod import x",
    "from dep import x\nfrom . import mod\nmod.f().x",
    "import other.mod as mod\nmod.x",
    "'''See from pkg.mod import x.'''",
    "print 'not Python 3, and no mention of it'",
]


def with_sibling(code, module=HEAD):
    return {
        "pkg/__init__.py": "from . import mod as renamed",
        "pkg/mod.py": module,
        "pkg/o.py": code,
    }


@pytest.mark.parametrize("code", EXPORTED)
def test_an_exported_name_needs_keep_attributes(code):
    assert_refused(defer(code), {"mod.py": code}, "keep-attributes = true")
    assert defer(code, keep_attributes=True).state == "pending"


def test_a_name_in_an_init_needs_keep_attributes():
    files = {"pkg/__init__.py": "from dep import x  # here\ndef f(): x"}
    assert_refused(defer(files, files="pkg/**"), files, "keep-attributes = true")


@pytest.mark.parametrize("code", SIBLINGS)
def test_a_name_that_a_sibling_takes_needs_keep_attributes(code):
    files = with_sibling(code)
    assert_refused(defer(files, files="pkg/mod.py"), files, "keep-attributes = true")
    assert defer(files, files="pkg/mod.py", keep_attributes=True).state == "pending"


@pytest.mark.parametrize(
    "renaming",
    [
        "import pkg.mod as renamed; import os",
        "from . import o, mod as renamed  # why",
        "from . import (mod as renamed)",
        "from . import (\n    o,  # why\n    mod as renamed,\n)",
        "from . import \\\n    mod \\\n    as renamed",
        b"from . import (  # why\r    mod as renamed\r)",
    ],
)
def test_a_name_is_seen_through_the_modules_alias_however_that_is_written(renaming):
    files = with_sibling("from pkg import renamed\nrenamed.x  # here")
    files["pkg/__init__.py"] = renaming
    assert_refused(defer(files, files="pkg/mod.py"), files, "keep-attributes = true")


def test_prose_gives_a_module_no_alias():
    files = with_sibling("from pkg import well\nwell.x")
    files["pkg/__init__.py"] = "from os import path as well  # and not mod as well"
    assert defer(files, files="pkg/mod.py").state == "pending"


@pytest.mark.parametrize("code", BYSTANDERS)
def test_a_sibling_that_takes_something_else_is_no_obstacle(code):
    assert defer(with_sibling(code), files="pkg/mod.py").state == "pending"


def test_an_entry_point_and_a_sibling_that_does_not_parse_may_take_the_name():
    for path, text in [
        ("pkg-1.0.dist-info/entry_points.txt", "[console_scripts]\nrun = pkg.mod:x\n"),
        ("pkg/o.py", "from .mod import x\ndef f[*](): ..."),
    ]:
        planned = defer({"pkg/mod.py": HEAD, path: text}, files="pkg/mod.py")
        assert (planned.state, planned.message.partition(":")[0]) == ("refused", path)


@pytest.mark.parametrize("keep", [False, True])
def test_a_star_takes_every_public_name_unless_there_is_an_all(keep):
    def state(module):
        files = with_sibling("from .mod import *  # here", module)
        return defer(files, files="pkg/mod.py", keep_attributes=keep), files

    assert_refused(*state(HEAD), "no `__all__`")
    assert state(HEAD + "__all__ = ['f']")[0].state == "pending"
    assert state("from dep import _x\ndef f(): _x")[0].state == "pending"


def test_a_star_from_the_package_takes_the_names_of_its_init():
    files = {"pkg/__init__.py": HEAD, "pkg/sub/o.py": "from .. import *  # here"}
    planned = defer(files, files="pkg/__init__.py", keep_attributes=True)
    assert_refused(planned, files, "no `__all__`")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("from .sub import sub  # here\ndef f(): sub", "overwritten by the submodule"),
        ("from .sub import x\ndef f(): x\ndef sub(): pass  # here", "overwritten by the submodule"),
        ("from .sub import x\ndef f(): x\ndef g(): sub.y  # here", "only as a side effect"),
    ],
)
def test_an_init_where_loading_a_submodule_assigns_a_name(code, words):
    files = {"pkg/__init__.py": code, "pkg/sub.py": ""}
    planned = defer(files, files="pkg/__init__.py", module=".sub", keep_attributes=True)
    assert_refused(planned, files, words)


def test_a_name_that_its_own_module_rebinds():
    files = {"mod.py": "from dep import x  # here\ndef f(): x", "dep.py": "def g():\n    global x"}
    assert_refused(defer(files), files, "another value")


@pytest.mark.parametrize("statement", ["from . import sub", "import pkg.sub as sub"])
@pytest.mark.parametrize("init", ["from .sub import sub", "from .sub import *", "del sub"])
def test_a_submodule_that_its_package_replaces_later(statement, init):
    files = {
        "pkg/__init__.py": f"from . import mod\n{init}",
        "pkg/sub.py": "def sub(): pass",
        "pkg/mod.py": f"{statement}  # here\ndef f(): return sub.sub",
    }
    assert_refused(defer(files, files="pkg/mod.py", module=".sub"), files, "another value")
    harmless = files | {"pkg/__init__.py": "from . import mod, sub"}
    assert defer(harmless, files="pkg/mod.py", module=".sub").state == "pending"


def test_a_star_is_followed_into_the_distribution():
    files = {"mod.py": HEAD + "from a import *  # here", "a.py": "from b import *", "b.py": "x = 1"}
    assert_refused(defer(files), files, "may be rebound")
    for harmless in ("y = 1", "x = 1\n__all__ = []", "from dep import x"):
        assert defer(files | {"b.py": harmless}).state == "pending"


def test_every_name_that_cannot_move_is_reported():
    message = defer("from dep import x, y, z\nx\ndef f(): y\n").message
    assert "`x` is needed" in message
    assert "`z` has no use" in message
    assert "`y`" not in message


def test_the_sibling_search_reads_each_file_once():
    files = {f"{name}.py": as_bytes(HEAD) for name in "abc"} | {"other.py": b""}
    reads = []
    originals = Originals(
        files.keys, lambda path: reads.append(path) or files.get(path), (3, 8), ""
    )
    document = {"package": "pkg", "versions": "*", "reason": "A test."}
    patch = read_patch("test", document | {"edit": [deferral(files="?.py", count=3)]}, None)
    assert plan_patch(patch, Workspace(originals)).state.value == "pending"
    assert reads.count("other.py") == 1
