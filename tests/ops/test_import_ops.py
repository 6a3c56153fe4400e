import collections.abc
import os

import pytest

from hatch_patches.patchfiles.definition import BadPatch
from support.planning import EAGER_ANNOTATIONS, plan
from support.rewrites import edit, executed, fails, rewritten

FUTURE = "from __future__ import annotations"


def add(code, **keys):
    return edit("add-import", code=code, **keys)


def remove(module, **keys):
    return edit("remove-import", module=module, **keys)


def replace(module, new, **keys):
    return edit("replace-import", module=module, with_=new, **keys)


def guard(module, **keys):
    return edit("guard-import", module=module, **keys)


@pytest.mark.parametrize(
    ("before", "change", "words"),
    [
        ("from datetime import datetime", add("import datetime"), "something else here"),
        ("def sleep(): pass", add("from time import sleep"), "something else here"),
        ("import a\ndef f(): return a.b", remove("a"), "`a` would be used here"),
        ("def f():\n  import a\n  return a", remove("a"), "`a` would be used here"),
        ("import a\ndel a", remove("a"), "`a` would be used here"),
        ("import a\ndef f(x: a.T): pass", remove("a"), "`a` would be used here"),
        ("from a import *\nb()", remove("a"), "`b` would be used here"),
        ("from a import b\n__all__ = ['b']", remove("a"), "`b` is still taken from `mod`"),
        (
            {"mod.py": "from a import b", "user.py": "from mod import b"},
            remove("a"),
            "user.py:1: `b` is still taken",
        ),
        ("from a import b, c\nc()", replace("a", "from z import b"), "`c` would be used here"),
        ("from a import *", guard("a"), "no name that a fallback"),
        (FUTURE, guard("__future__"), "no name that a fallback"),
        ("import a\nimport a.b", guard("a.b"), "would replace `a`"),
        ("import a", guard("a", fallback="missing"), """write "'missing'", or"""),
    ],
)
def test_refusals(before, change, words):
    assert words in fails(before, change, state="refused", python=EAGER_ANNOTATIONS)


@pytest.mark.parametrize(
    ("rest", "codes"),
    [
        ("__all__ = ['b']", ["exported-name"]),
        ("__all__ = ['b']\nb = 1", []),
        ("__all__ = ['b']\nfrom c import *", []),
    ],
)
def test_a_listed_name_that_only_the_removed_star_could_bind(rest, codes):
    planned = plan(f"from a import *\n{rest}", remove("a"))
    assert (planned.state, [doubt.code for doubt in planned.doubts]) == ("pending", codes)


def test_a_star_import_can_be_the_replacement():
    change = replace("old", "from new import *")
    assert rewritten("from old import x\ny = x", change) == "from new import *\ny = x"
    assert plan("from new import *\ny = x", change).state == "fixed"


@pytest.mark.parametrize(
    ("before", "change", "words"),
    [
        ("import os\nimport jsons", remove("json"), "nearest: mod.py:2\n    import jsons"),
        ("import a.b", remove("a"), "found 0"),
        ("from a import b", remove("a", names=["b", "c"]), "expected `c` among"),
        ("from z import b", guard("a", names="b"), "from z import b"),
        ("try: import a\nexcept ImportError: HAS = 0", guard("a"), "guarded in another way"),
        ("try: import a\nexcept ImportError: a = 0", guard("a"), "guarded in another way"),
        ("with suppress(ImportError): import a", guard("a"), "guarded in another way"),
        ("from z import b", replace("a", "from z import b, c"), "found 0"),
        ("from z import b", replace("a", "from z import b, c", names=["b", "c"]), "found 0"),
        ("def f(): from z import b\nb()", replace("a", "from z import b"), "found 0"),
    ],
)
def test_drift(before, change, words):
    assert words in fails(before, change, state="drifted")


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ("import os, a.b", add("import a.b")),
        ("import a.b\nimport a.c", add("import a.b", at="end")),
        ("from a import b\ndef f(b): b = 1", add("from a import b", at="end")),
        ("from a import (c, b)", add("from a import b\nfrom a import c")),
        (f"'doc'\n{FUTURE}", add(FUTURE)),
        ("from z import c, b", replace("a", "from z import b, c")),
        ("import a\nimport a.b", replace("a", "import a, a.b")),
        (
            "try: import a\nexcept E: import b as a",
            replace("a", "try: import a\nexcept E: import b as a"),
        ),
        ("try:\n  from a import b\nexcept (OSError, ImportError):\n  b = c = None", guard("a")),
    ],
)
def test_fixed_upstream(before, change):
    assert plan(before, change).state == "fixed"


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ("", add("import a"), "import a\n"),
        ("#!/bin/py\n# note\n", add("import a"), "#!/bin/py\n# note\nimport a\n"),
        ("'doc'\nx = 1\n", add("import a"), "'doc'\nimport a\nx = 1\n"),
        ("import a\nf()\nimport b\n", add("import a.c"), "import a\nimport a.c\nf()\nimport b\n"),
        ("__v__ = 1\nimport b\n", add("import a"), "__v__ = 1\nimport b\nimport a\n"),
        ("__v__ = a.v\nimport b\n", add("import a"), "import a\n__v__ = a.v\nimport b\n"),
        ("# c\n__v__ = 1\nimport b\n", add(FUTURE), f"# c\n{FUTURE}\n__v__ = 1\nimport b\n"),
        ("import b\n", add(f"import a\n{FUTURE}"), f"{FUTURE}\nimport b\nimport a\n"),
        ("if c:\n  import a\n", add("import a"), "import a\nif c:\n  import a\n"),
        ("x = a.b\nimport a\n", add("import a"), "import a\nx = a.b\nimport a\n"),
        ("import a as b\n", add("import a"), "import a as b\nimport a\n"),
        ("from a import b\n", add("from a import b, c"), "from a import b\nfrom a import c\n"),
        ("import b\nx = 1", add("import a", at="end"), "import b\nx = 1\nimport a"),
        ("import a\ndel a\n", add("import a", at="end"), "import a\ndel a\nimport a\n"),
        ("import a, b  # why\n", remove("a"), "import b  # why\n"),
        ("from a import range\nrange(1)\n", remove("a"), "range(1)\n"),
        ("from a import b as c, d\n", remove("a", names="c"), "from a import d\n"),
        ("from a import b\n", remove("a.b"), ""),
        ("def f():\n  import a\n", remove("a"), "def f():\n  pass\n"),
        ("import a\ndef f(a): return a\n", remove("a"), "def f(a): return a\n"),
        (f"{FUTURE}\nimport a\nx: a.T\n", remove("a"), f"{FUTURE}\nx: a.T\n"),
        (
            "from a import b, c  # why\n",
            replace("a", "from z import c", names="c"),
            "from a import b  # why\nfrom z import c\n",
        ),
        (
            "from a import b\nfrom a import c\n",
            replace("a", "from z import b, c"),
            "from z import b, c\n",
        ),
        (
            "def f():\n  from a import b\ndef g(b):\n  from a import c\n",
            replace("a", "from z import b, c"),
            "def f():\n  from z import b\ndef g(b):\n  from z import c\n",
        ),
        (
            "from a import b\nx = 1\nfrom a import c\n",
            replace("a", "from z import b, c"),
            "from z import b\nx = 1\nfrom z import c\n",
        ),
        ("import a\n", replace("a", "import a\nimport a.b"), "import a\nimport a.b\n"),
        ("import a; x = 1\n", replace("a", "a = None"), "a = None; x = 1\n"),
        (
            "if c:\n\timport a as b\n",
            guard("a", fallback="object"),
            "if c:\n\ttry:\n\t\timport a as b\n\texcept ImportError:\n\t\tb = object\n",
        ),
    ],
)
def test_rewrites(before, change, after):
    assert rewritten(before, change) == after


def test_a_relative_import_is_selected_either_way():
    files = {"p/__init__.py": "", "p/m.py": "from .a import b\n"}
    for module in (".a", "p.a"):
        assert plan(files, remove(module, files="p/m.py")).text("p/m.py") == ""
    assert plan(files, add("from p.a import b", files="p/m.py")).state == "fixed"


def test_each_file_need_not_import_all_the_names():
    files = {"one.py": "from a import b\n", "two.py": "from a import c\n"}
    change = replace("a", "from z import b, c", names=["b", "c"], files="*.py", count=2)
    planned = plan(files, change)
    assert planned.text("one.py") + planned.text("two.py") == "from z import b\nfrom z import c\n"
    half = files | {"two.py": "from z import c\n"}
    assert plan(half, change).text("one.py") == "from z import b\n"
    assert plan(half | {"one.py": "from z import b\n"}, change).state == "fixed"


def test_a_submodule_is_still_there_without_its_import():
    files = {"p/__init__.py": "from . import a\n", "p/a.py": "", "p/b.py": "from p import a"}
    assert plan(files, remove("p.a", files="p/__init__.py")).state == "pending"


def test_edits_that_mend_each_other_may_come_in_any_order():
    before = "from collections import Mapping\nkind = Mapping\n"
    edits = [remove("collections"), add("from collections.abc import Mapping")]
    for order in (edits, edits[::-1]):
        assert executed(plan(before, *order).text())["kind"] is collections.abc.Mapping


def test_each_guarded_name_fails_on_its_own():
    after = rewritten("from os import sep, gone, name\n", guard("os", names=["gone", "sep"]))
    names = executed(after)
    assert (names["sep"], names["gone"], names["name"]) == (os.sep, None, os.name)


@pytest.mark.parametrize(
    "handler",
    ["except KeyError: pass", "except ImportError: raise", "except ModuleNotFoundError: 0"],
)
def test_a_try_that_lets_the_error_through_is_no_guard(handler):
    after = rewritten(f"try: from os import gone\n{handler}\n", guard("os"))
    assert executed(after)["gone"] is None


def test_a_future_import_cannot_go_at_the_end():
    with pytest.raises(BadPatch, match="at the end"):
        plan("", add(FUTURE, at="end"))


def test_a_name_that_another_file_takes_by_a_star_is_a_doubt():
    planned = plan({"mod.py": "from a import b", "user.py": "from mod import *\nb()"}, remove("a"))
    assert "user.py:2: `b` would be used here" in str(planned.doubts[0])
