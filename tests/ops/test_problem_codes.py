"""Each kind of problem has its code, and a remedy settles the problem that carries it."""

import pytest

from support.planning import plan


def edit(op, **keys):
    return {"op": op, "files": "mod.py"} | {key.rstrip("_"): value for key, value in keys.items()}


def diff(*lines, name="mod.py"):
    return "\n".join([f"--- a/{name}", f"+++ b/{name}", *lines, ""]).encode()


RENAME = edit("replace-code", find="old()", with_="dir()")
REDEFINE = edit("replace-definition", name="f", code="def f(): return 2")
FUNCTION = "def f():\n    return 1\n"
LATIN_1 = "# coding: latin-1\nx = 'old'\n"


@pytest.mark.parametrize(
    ("code", "content", "table"),
    [
        ("no-files", "old()", RENAME | {"files": "other.py"}),
        ("too-few-matches", "pass", RENAME),
        ("missing-name", "from a import b", edit("remove-import", module="a", names=["b", "c"])),
        ("unsupported-file", b"old\0", edit("replace-text", find="old", with_="new")),
        ("unparsable", "old(", RENAME),
        ("would-not-compile", "old()", edit("replace-text", find=")", with_="]")),
        ("bad-place", FUNCTION, edit("insert-code", code="g()", within="f", at="end")),
        ("name-clash", "from a import b", edit("add-import", code="import b")),
        ("encoding", LATIN_1, edit("replace-text", find="old", with_="\u20ac")),
    ],
)
def test_a_problem_with_no_remedy(code, content, table):
    (problem,) = plan(content, table).problems
    assert (problem.code, problem.remedy) == (code, {})


@pytest.mark.parametrize(
    ("code", "content"),
    [
        ("diff-mismatch", diff("@@ -1,2 +1,2 @@", "-a", "+x", " b", "@@ -9 +9 @@", "-y", "+z")),
        ("not-shipped", diff("@@ -1 +1 @@", "-a", "+x", name="docs/conf.py")),
        ("unsupported-diff", diff("@@ -1,0 +2 @@", "+x")),
    ],
)
def test_a_problem_of_a_diff(code, content):
    planned = plan("a\nb\n", {"op": "apply-diff", "source": "d"}, sources={"d": content})
    assert [problem.code for problem in planned.problems] == [code]


@pytest.mark.parametrize(
    ("code", "content", "table"),
    [
        ("too-many-matches", "old()\nold()\nold()\n", RENAME),
        ("digest-needed", FUNCTION, REDEFINE),
        ("digest-changed", FUNCTION, REDEFINE | {"digest": "0" * 12}),
        ("digest-needed", FUNCTION, {"op": "write-file", "path": "mod.py", "content": ""}),
    ],
)
def test_a_remedy_settles_its_problem(code, content, table):
    (problem,) = plan(content, table).problems
    assert problem.code == code
    assert plan(content, table | problem.remedy).state == "pending"


def test_the_edit_is_named_in_the_headline_but_not_in_the_message():
    (problem,) = plan("old()\n", RENAME, edit("remove-import", module="a")).problems
    assert problem.edit == "edit 2, remove-import"
    assert problem.message == "expected 1 match of an import of `a`, found 0"
    assert problem.headline == f"mod.py: {problem.message} (edit 2, remove-import)"
