"""The name check where the answer is in another module, and the items that accept its doubts."""

import sys

import pytest

from support.environments import Env
from support.in_process import run_in_process
from support.planning import plan
from support.rewrites import edit, stops

ONE = "def f(): return 1\n"
PACKAGE = {"dep/__init__.py": "", "dep/sub.py": "x = 1"}
GUARD = edit("guard-import", module="dep")
REMOVE = edit("remove-import", module="dep")


def returning(new):
    return edit("replace-code", find="return 1", with_=f"return {new}")


def replacing(old, new):
    return edit("replace-text", find=old, with_=new)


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


REGISTRY = {"table.py": "T = []", "fill.py": "from table import T\nT.append(1)", "plain.py": ""}


@pytest.mark.parametrize(
    ("module", "change", "others", "expected"),
    [
        (
            "X = 1",
            edit("add-import", code="import o"),
            {"o.py": "from mod import X"},
            "unbound-name mod:mod.X",
        ),
        ("X = 1", importing("import o"), {"o.py": "from mod import X"}, ""),
        ("X = 1", edit("add-import", code="import o"), {"o.py": "import mod"}, ""),
        (
            "import table, fill",
            edit("remove-import", module="fill"),
            REGISTRY,
            "import-has-side-effect fill:table.T",
        ),
        ("import table, plain", edit("remove-import", module="plain"), REGISTRY, ""),
        (
            "from dep import K\ndef f(a): isinstance(a, (int, K))",
            GUARD,
            {},
            "fallback-used mod.f:K",
        ),
        ("from dep import K\ndef f(a): K and isinstance(a, K)", GUARD, {}, ""),
        (
            "import dep\ndef f():\n  try: 1\n  except dep.Error: 2",
            GUARD,
            {},
            "fallback-used mod.f:dep",
        ),
        ("def f(): return 1", returning("f()"), {}, "changed-meaning mod.f:f"),
        ("class C:\n  def f(s): return 1", returning("s.f()"), {}, "changed-meaning mod.C.f:f"),
        ("def f(n): return 1", returning("n and f(n - 1)"), {}, ""),
        ("class C:\n  def abs(s): return 1", returning("abs(s)"), {}, ""),
        ("def f(): yield 1", replacing("yield 1", "pass"), {}, "changed-meaning mod.f:f"),
        ("def f(): yield 1", replacing("yield 1", "return [1]"), {}, ""),
        (
            "def f():\n  print()\n  return 1",
            replacing("print()", "yield"),
            {},
            "changed-meaning mod.f:f",
        ),
        (
            "def g(): 1\ndef f(): g()",
            replacing("def g", "async def g"),
            {},
            "changed-meaning mod.f:g",
        ),
        ("def g(): 1", replacing("def g", "async def g"), {}, ""),
    ],
)
def test_cycles_effects_and_functions(module, change, others, expected):
    assert stops({"mod.py": module} | others, change) == [expected] * bool(expected)


def test_a_new_import_from_the_standard_library():
    def doubts(code):
        return [doubt.about for doubt in plan("", importing(code)).doubts]

    assert doubts("from collections.abc import OrderedDict") == ["mod:collections.abc.OrderedDict"]
    assert doubts("from os.path import join\nfrom concurrent import futures") == []


@pytest.mark.parametrize(
    ("code", "is_stopped"),
    [
        ("import absent", True),
        ("import dep, json, sys", False),
        ("try: import absent\nexcept ImportError: pass", False),
        ("def g():\n  import absent", False),
    ],
)
def test_a_new_import_of_what_is_not_installed(env, code, is_stopped):
    env.add("dep", "1.0", {"dep.py": ""})
    env.add("pkg", "1.0", {"mod.py": "X = 1\n"})
    env.patch("new", edit("insert-code", code=code, at="end"))
    text = env.patches("apply").expect(int(is_stopped)).text
    assert ("unbound-name mod:absent" in text) == is_stopped


LAZY = {"dep/__init__.py": "def __getattr__(name): ...", "dep/__init__.pyi": "int32: type\n"}


@pytest.mark.parametrize(
    ("code", "others", "absent"),
    [
        ("dep.x", {"dep.py": "x = 1"}, ""),
        ("dep.y", {"dep.py": "x = 1"}, "dep.y"),
        ("dep.x.anything", {"dep.py": "x = 1"}, ""),
        ("dep.y if hasattr(dep, 'y') else 0", {"dep.py": "x = 1"}, ""),
        ("dep.y", {"dep.py": "from compiled import *"}, ""),
        ("dep.y", {}, ""),
        ("dep.int32", LAZY, ""),
        ("dep.int_32", LAZY, "dep.int_32"),
        ("dep.int_32", LAZY | {"dep/__init__.pyi": "from ._types import *"}, ""),
        ("dep.int_32", LAZY | {"dep/__init__.pyi": "#" * 2**24 + "\n"}, "dep.int_32"),
        ("os.path.join", {}, ""),
        ("os.path.jion", {}, "os.path.jion"),
        ("os.startfile", {}, ""),
    ],
)
def test_a_new_attribute_of_a_module(code, others, absent):
    files = {"mod.py": "import dep, os\n" + ONE} | others
    found = stops(files, returning(code), python=sys.version_info[:2])
    assert found == [f"unbound-name mod.f:{absent}"] * bool(absent)


def test_the_old_attributes_of_a_module_that_is_replaced():
    files = {
        "mod.py": "import dep as d\ndef f(): return d.a, d.b\n",
        "dep.py": "",
        "dep2.py": "a = 1",
    }
    change = edit("replace-import", module="dep", with_="import dep2 as d")
    assert stops(files, change) == ["unbound-name mod.f:dep2.b"]


def test_an_attribute_that_was_missing_or_that_the_file_sets():
    files = {"mod.py": "import dep\ndep.y = 1\nx = dep.z\n" + ONE, "dep.py": ""}
    assert stops(files, returning("dep.y, dep.z")) == []


@pytest.mark.slow(offline=True)
@pytest.mark.parametrize(
    ("version", "code", "absent"),
    [
        ("3.12", "from collections.abc import Mapping, OrderedDict", "collections.abc.OrderedDict"),
        ("3.9", "from typing import Self", "typing.Self"),
        ("3.13", "from typing import Self, ContextManager; from xml import dom", ""),
        ("3.13", "from dep.gone import x", "dep.gone"),
        ("3.13", "import dep.fast; dep.fast.run", ""),
    ],
)
def test_the_target_says_what_there_is(tmp_path, version, code, absent):
    env = run_in_process(Env(tmp_path, version))
    env.add("dep", "1", {"dep/__init__.py": "", "dep/fast.so": ""})
    env.add("pkg", "1", {"mod.py": "x = 1\n"})
    env.patch("a", edit("insert-code", at="end", code=code))
    ran = env.patches("apply").expect(bool(absent))
    assert (f"unbound-name mod:{absent}" in ran.err) == bool(absent)


@pytest.mark.parametrize("use", ["isinstance(x, KINDS)", "len(KINDS)"])
def test_a_fallback_in_a_tuple_of_classes(use):
    files = {"mod.py": f"from dep import B\nKINDS = (int, B)\ndef f(x): return {use}\n"}
    assert stops(files, GUARD) == ["fallback-used mod:B"] * ("isinstance" in use)


def test_a_submodule_whose_name_its_package_gives_to_something_else():
    files = {"dep/__init__.py": "from .thing import thing", "dep/thing.py": "thing = 1"}
    assert stops(files | {"mod.py": "from dep import thing\n" + ONE}, returning("thing.real")) == []


def test_a_sibling_over_the_size_limit_hides_no_missing_attribute():
    files = {"mod.py": "import dep\n" + ONE, "dep.py": "x = 1", "o.py": "y = 1\n" + "#" * 2**24}
    assert stops(files, returning("dep.y")) == ["unbound-name mod.f:dep.y"]
