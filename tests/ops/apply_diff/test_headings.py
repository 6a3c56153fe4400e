"""A hunk lands only in the function or class that it was made for."""

import textwrap

import pytest

from hatch_patches.plan.diff import unified_diff
from support.planning import plan

BODY = "    a = 1\n    b = 2\n    send(a, b, verify=False)\n    del a\n    del b\n"
SAFE = BODY.replace("False", "True")
OTHER = "    return 0\n"


def function(name, body=BODY):
    return f"def {name}(send):\n    '''About {name}.'''\n{body}\n\n"


def in_class(name, *functions):
    return f"class {name}:\n" + textwrap.indent("".join(functions), "    ")


def hunk(heading, line=90, margin=""):
    lines = [f" {margin}{text}" for text in BODY.splitlines(keepends=True)]
    lines[2] = f"-{lines[2][1:]}+{lines[2][1:].replace('False', 'True')}"
    return f"@@ -{line},5 +{line},5 @@ {heading}\n" + "".join(lines)


def apply(hunks, text, **keys):
    diff = hunks if hunks.startswith("---") else f"--- a/mod.py\n+++ b/mod.py\n{hunks}"
    edit = {"op": "apply-diff", "source": "fix.diff"}
    return plan(text.encode(), edit, sources={"fix.diff": diff.encode()}, **keys)


@pytest.mark.parametrize("body", [BODY, SAFE], ids=["to apply", "to seem fixed"])
@pytest.mark.parametrize("heading", ["def public(send):", "def publ", "def public(old, names):"])
def test_not_in_a_function_that_only_looks_the_same(heading, body):
    text = function("public", OTHER) + function("internal", body)
    planned = apply(hunk(heading), text, if_gone="skip")
    assert planned.state == "drifted"
    assert f"in `{heading}`, but they are at line 8, in internal" in planned.message


@pytest.mark.parametrize("heading", ["class A:", "def get(send):", "class A: def put(send):"])
def test_not_in_another_class(heading):
    text = in_class("A", function("get", OTHER), function("put", OTHER))
    text += in_class("B", function("put"))
    assert apply(hunk(heading, margin="    "), text).state == "drifted"


@pytest.mark.parametrize("body", ["    return send(a, b, verify=False)\n", OTHER])
def test_not_even_at_its_stated_line_while_its_function_exists(body):
    text = function("internal") + function("public", body)
    assert apply(hunk("def public(send):", line=3), text).state == "drifted"


def test_not_in_another_table():
    rows = "    'a': 1,\n    'b': 2,\n    'c': 3,\n"
    text = f"ONE = {{\n{rows.replace('3', '4')}}}\nTWO = {{\n{rows}}}\n"
    hunks = "@@ -2,3 +2,3 @@ ONE = {\n     'a': 1,\n-    'b': 2,\n+    'b': 0,\n     'c': 3,\n"
    assert apply(hunks, text).state == "drifted"


@pytest.mark.parametrize("line", [3, 90])
def test_the_heading_tells_twins_apart(line):
    planned = apply(hunk("def public(send):", line), function("internal") + function("public"))
    assert planned.text() == function("internal") + function("public", SAFE)
    assert apply(hunk("def public(send):", line), planned.text()).state == "fixed"


@pytest.mark.parametrize(
    "heading",
    ["", "def put(send):", "def pu", "def put(x):", "class A:", "class A(Base):", "import os"],
)
def test_headings_that_agree_or_say_nothing(heading):
    text = "import os\n" + in_class("A", function("get", OTHER), function("put"))
    planned = apply(hunk(heading, margin="    "), text)
    assert (planned.text(), planned.doubts) == (text.replace("False", "True"), ())


@pytest.mark.parametrize("before", ["", "def previous(send):\n    pass\n"])
def test_a_hunk_that_shows_its_own_function_may_name_the_one_before(before):
    hunks = (
        "@@ -9,3 +9,3 @@ def previous(send):\n def f():\n-    a = 1\n+    a = 2\n     return a\n"
    )
    text = before + function("between", OTHER) + "def f():\n    a = 1\n    return a\n"
    planned = apply(hunks, text)
    assert (planned.text(), planned.doubts) == (text.replace("a = 1", "a = 2"), ())


@pytest.mark.parametrize("line", [3, 90])
def test_a_heading_that_may_be_stale_is_a_doubt(line):
    text = function("public") + function("other", OTHER)
    planned = apply(hunk("def renamed(send):", line), text)
    assert planned.text() == function("public", SAFE) + function("other", OTHER)
    assert [(doubt.code, doubt.line) for doubt in planned.doubts] == [("hunk-moved", 5)]


def test_strings_and_brackets_at_the_margin_end_no_function():
    odd = "    text = '''\ndef internal(send):\n'''\n    call(\n1,\n)\n# note\n"
    planned = apply(hunk("def public(send):"), function("public", odd + BODY) + function("x"))
    assert planned.text() == function("public", odd + SAFE) + function("x")


def test_a_heading_that_git_took_from_a_docstring():
    text = function("public", "    '''\n    class of errors\n    '''\n" + BODY)
    planned = apply(hunk("class of errors"), text)
    assert (planned.text(), planned.doubts) == (text.replace("False", "True"), ())


def test_functions_that_have_changed_places():
    second = BODY.replace("a = 1", "a = 3")
    hunks = hunk("def one(send):", 3) + hunk("def two(send):", 12).replace("a = 1", "a = 3")
    text = function("two", second) + function("one")
    assert apply(hunks, text).text() == text.replace("False", "True")


def test_our_own_diffs_name_the_method_and_its_class():
    def module(first, second):
        padded = [f"    pass\n{body}    pass\n" for body in (first, second)]
        return in_class("A", function("put", padded[0])) + in_class("B", function("put", padded[1]))

    diff = unified_diff("mod.py", module(BODY, BODY).encode(), module(BODY, SAFE).encode()).decode()
    assert "@@ class B: def put(send):\n" in diff
    assert apply(diff, "import os\n" + module(BODY, BODY)).text().endswith(module(BODY, SAFE))
    assert apply(diff, module(BODY, OTHER)).state == "drifted"


@pytest.mark.parametrize("in_a_class", [False, True])
def test_a_hunk_that_names_no_function_is_doubted_if_a_look_alike_is_at_its_line(in_a_class):
    def planned(first_body, heading=""):
        functions = function("public", first_body) + function("internal")
        if not in_a_class:
            return apply(hunk(heading, line=3), functions)
        return apply(hunk(heading or "class A:", line=4, margin="    "), in_class("A", functions))

    rewritten = "    return send(a, b, verify=False)\n"
    (doubt,) = planned(rewritten).doubts
    assert doubt.code == "hunk-moved"
    assert "made for public" in doubt.message and "`def internal`" in doubt.hint
    for quiet in planned(rewritten, "def internal"), planned(OTHER):
        assert (quiet.state, quiet.doubts) == ("pending", ())


def test_the_body_of_a_later_class_is_doubted():
    planned = apply(hunk("def public(send):"), function("public", OTHER) + f"class A:\n{BODY}")
    assert [doubt.code for doubt in planned.doubts] == ["hunk-moved"]
