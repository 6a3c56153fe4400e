"""The syntax of Python 3.14 and 3.15. tests/builds runs this file under both."""

import sys

import pytest

from support.planning import plan
from support.programs import defer, output
from support.rewrites import edit, fails, rewritten

from_3_14 = pytest.mark.skipif(sys.version_info < (3, 14), reason="needs Python 3.14")
from_3_15 = pytest.mark.skipif(sys.version_info < (3, 15), reason="needs Python 3.15")

NEW = {
    "template": (14, 'return t"{dep.X!r:>{dep.X}} and {g(size)}".values[0]'),
    "nested template": (14, 'return t"""{\n        t"{dep.X}"\n} {g(size)}""".values[0].values[0]'),
    "except": (
        14,
        "try: return g(size) and dep.X\n    except KeyError, dep.Error: raise",
    ),
    "dict": (15, "return {**t for t in [{1: dep.X}] if g(size)}[1]"),
    "list": (15, "return [*(dep.X, t) for t in [g(size)]][0]"),
    "generator": (15, "return max(*{dep.X} for t in [g(size)])"),
    "lazy": (10, "return g(size) and dep.X\nlazy import csv, email"),
}
EDITS = [
    edit("add-import", code="import re"),
    edit("remove-import", module="os"),
    edit("replace-import", module="dep", with_="import dep as other\ndep = other"),
    edit("guard-import", module="dep"),
    edit("defer-import", module="dep"),
    edit("replace-code", find="g($A)", with_="g($A + 1) or 1"),
    edit("replace-code", find="def f($$$P): $$$B", with_="def f($$$P):\n    if g:\n        $$$B"),
    edit("insert-code", within="f", at="start", code="size += 1"),
    edit("change-argument", call="g", name="more", value='"text"'),
    edit("change-default", within="f", name="size", value="2"),
    edit("replace-text", find="g(size)", with_="g(2)"),
]
DEP = "X = 7\nclass Error(Exception): pass\n"


@pytest.mark.parametrize("change", EDITS, ids=lambda change: change["op"])
@pytest.mark.parametrize("kind", NEW)
def test_every_op_keeps_the_code_working_or_names_the_python_to_use(kind, change):
    minor, body = NEW[kind]
    code = f"import os\nimport dep\ng = lambda n, more=0: n\ndef f(size=1):\n    {body}\n".encode()
    if sys.version_info < (3, minor):
        message = fails(code, change, state="refused", python=(3, 15))
        assert "run `patches` with Python 3.15" in message
        return
    planned = plan(code, change)
    assert planned.state == "pending", planned.message
    if kind != "lazy" or sys.version_info >= (3, 15):  # Any Python reads it; only 3.15 runs it.
        assert output(planned.files | {"dep.py": DEP}, "import mod; print(mod.f())") == "7"


@from_3_14
@pytest.mark.parametrize(
    ("before", "find", "new", "after"),
    [
        ('t"a.b {a.b}"', "a.b", "a.c", 't"a.b {a.c}"'),
        ('t"{x:{a.b}}"', "a.b", "lambda: 1", 't"{x:{(lambda: 1)}}"'),
        ('rt"{a.b}"', "a.b", 'a["b"]', "rt\"{a['b']}\""),
        ('t"{ a+1 }"', 't"{a + 1}"', "None", "None"),
        ('t"{a.b!r}"', 't"{$X!r}"', 't"<{$X}>"', 't"<{a.b}>"'),
        ('f"{a}", t"{a}"', 'f"{a}"', "a", 'a, t"{a}"'),
    ],
)
def test_a_field_of_a_template_is_code(before, find, new, after):
    change = edit("replace-code", find=find, with_=new)
    assert rewritten(f"v = {before}\n", change) == f"v = {after}\n"


@from_3_14
def test_a_field_that_prints_its_own_text_is_refused():
    fails('v = t"{a.b=}"\n', edit("replace-code", find="a.b", with_="a.c"), state="refused")


def test_new_exceptions_get_parentheses_whatever_runs_the_tool():
    change = edit("replace-code", find="KeyError", with_="OSError, EOFError")
    after = rewritten("try: pass\nexcept KeyError: pass\n", change)
    assert after == "try: pass\nexcept (OSError, EOFError): pass\n"


@from_3_14
@pytest.mark.parametrize(
    ("find", "new", "after"),
    [
        ("KeyError", "EOFError", "except EOFError, OSError: pass"),
        ("(KeyError, OSError)", "Exception", "except Exception: pass"),
        (
            "try: $$$B\nexcept $E: pass",
            "try: $$$B\nexcept $E as e: print(e)",
            "except (KeyError, OSError) as e: print(e)",
        ),
    ],
)
def test_exceptions_without_parentheses(find, new, after):
    change = edit("replace-code", find=find, with_=new)
    assert rewritten("try: pass\nexcept KeyError, OSError: pass\n", change).endswith(f"{after}\n")


@from_3_15
@pytest.mark.parametrize(
    ("before", "find", "new", "after"),
    [
        ("{**a.b for a in c}", "a.b", "a.b or {}", "{**a.b or {} for a in c}"),
        ("[*a.b for a in c]", "[*$X for a in c]", "[$X for a in c]", "[a.b for a in c]"),
        ("[*a for a in c], [a for a in c]", "[$X for a in c]", "c", "[*a for a in c], c"),
        ("{**a for a in c}, {a: 1 for a in c}", "{$K: $V for a in c}", "c", "{**a for a in c}, c"),
    ],
)
def test_unpacking_in_a_comprehension(before, find, new, after):
    change = edit("replace-code", find=find, with_=new)
    assert plan(f"v = {before}\n", change).text() == f"v = {after}\n"


@from_3_15
def test_the_variable_of_an_unpacking_comprehension_is_its_own():
    code = "import dep\nALL = {**dep for dep in [{1: 2}]}\ndef f(): return dep.X\n"
    probe = "import mod; print('dep' in sys.modules, mod.ALL, mod.f())"
    assert output(defer(code).files | {"dep.py": DEP}, probe) == "False {1: 2} 7"


@from_3_15
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("lazy from dep import X, Gone", "lazy from dep import X"),
        ("lazy \\\n  from dep import (Gone, X)", "lazy \\\n  from dep import (X)"),
        ("if 1: lazy import os, dep as Gone; y = 1", "if 1: lazy import os; y = 1"),
        ("lazy from dep import Gone\ny = 1", "y = 1"),
        ("from dep import Gone, lazy", "from dep import lazy"),
    ],
)
def test_the_names_that_stay_in_a_lazy_import_stay_lazy(before, after):
    change = edit("remove-import", module="dep", names="Gone")
    assert rewritten(f"{before}\n", change) == f"{after}\n"
