"""The name check where the answer is in another module, and the items that accept its doubts."""

import pytest

from support.rewrites import edit, stops

ONE = "def f(): return 1\n"
PACKAGE = {"dep/__init__.py": "", "dep/sub.py": "x = 1"}
GUARD = edit("guard-import", module="dep")
REMOVE = edit("remove-import", module="dep")


def returning(new):
    return edit("replace-code", find="return 1", with_=f"return {new}")


def importing(code):
    return edit("add-import", code=code, at="end")


@pytest.mark.parametrize(
    ("module", "change", "others", "expected"),
    [
        ("from dep import *\n" + ONE, returning("x"), {"dep.py": "x = 1"}, ""),
        ("from dep import *\n" + ONE, returning("y"), {"dep.py": "x = 1"}, "unbound-name mod.f:y"),
        ("from os.path import *\n" + ONE, returning("join"), {}, ""),
        ("import dep\n" + ONE, returning("dep.sub.x"), PACKAGE, "unbound-name mod.f:dep.sub"),
        (
            "import dep\n" + ONE,
            returning("dep.sub.x"),
            PACKAGE | {"dep/__init__.py": "from .sub import x"},
            "",
        ),
        ("", importing("from dep import y"), {"dep.py": "x = 1"}, "unbound-name mod:dep.y"),
        ("", importing("from dep import y"), {"dep.py": "def __getattr__(name): ..."}, ""),
        ("", importing("from dep import sub"), PACKAGE, ""),
        ("", importing("import pkg.gone"), {"pkg/__init__.py": ""}, "unbound-name mod:pkg.gone"),
        ("def f(): open(1)", importing("from os import *"), {}, "changed-meaning mod.f:open"),
        (
            "from json import loads\ndef f(): loads(1)",
            importing("from pickle import *"),
            {},
            "changed-meaning mod.f:loads",
        ),
        ("from json import loads\ndef f(): loads(1)", importing("from math import *"), {}, ""),
        (
            "from dep import sum\ndef f(): sum(1)",
            REMOVE,
            {"dep.py": "def sum(a): pass"},
            "changed-meaning mod.f:sum",
        ),
        ("from dep import sum\ndef f(): sum(1)", REMOVE, {"dep.py": "sum = sum"}, ""),
        ("from dep import sum\ndef f(): sum(1)", REMOVE, {"dep.py": ""}, ""),
        (
            "from __future__ import annotations\nfrom dep import T\nclass C(Model):\n  a: T",
            REMOVE,
            {},
            "unbound-name mod.C:T",
        ),
        ("from dep import B", GUARD, {"o.py": "import mod\nmod.B()"}, "fallback-used o:mod.B"),
        ("from dep import B", GUARD, {"o.py": "from mod import *\nB.x"}, "fallback-used o:B"),
        (
            "from dep import B",
            GUARD,
            {"o.py": "from mod import B\ndef g(): B()\ng()"},
            "fallback-used o.g:B",
        ),
        ("from dep import B", GUARD, {"o.py": "import mod\nif mod.B: mod.B()"}, ""),
    ],
)
def test_what_other_modules_have_and_need(module, change, others, expected):
    assert stops({"mod.py": module} | others, change) == [expected] * bool(expected)


@pytest.mark.parametrize(
    ("functions", "expected"),
    [("def stop(): raise E\n", []), ("def stop(): log()\n", ["unbound-name mod.f:x"])],
)
def test_a_call_ends_a_branch_by_its_code_and_not_by_its_name(functions, expected):
    module = functions + "E = F = log = 0\ndef f(a):\n  if a: x = 1\n  else: raise F\n  return x"
    assert (
        stops({"mod.py": module}, edit("replace-code", find="raise F", with_="stop()")) == expected
    )


@pytest.mark.parametrize(
    "change",
    [
        REMOVE,
        edit("replace-text", find="import dep\n", with_=""),
        edit("replace-code", find="import dep", with_=""),
    ],
)
def test_severity_does_not_depend_on_the_op(change):
    assert stops({"mod.py": "import dep\ndef f(): dep.x"}, change) == ["unbound-name"]
    tested = "import dep\ndef f(a): a and dep.x\ndef g(a): a and dep.y"
    assert stops({"mod.py": tested}, change) == ["unbound-name mod.f:dep", "unbound-name mod.g:dep"]
