"""The splicer on every layout that a statement can have."""

import ast
import itertools

import pytest

from hatch_patches.analysis.modules.imports import all_imports, take_out
from hatch_patches.model.problems import Refusal
from hatch_patches.plan.originals import Originals
from hatch_patches.plan.workspace import Workspace
from hatch_patches.syntax.splicer import Splicer

GUARD = "try:\n    y\nexcept E:\n    pass"


def spliced(text, action, *, markers=False, by_syntax=False):
    files = {"mod.py": text.encode()}
    workspace = Workspace(Originals(files.keys, files.get, (3, 10), ""))
    source = workspace.source("mod.py")
    splicer = Splicer(source)
    action(splicer, source)
    workspace.make(splicer.change(), "# M", by_syntax=by_syntax)
    result = (workspace.result if markers else workspace.read)("mod.py").decode()
    compile(result, "mod.py", "exec")
    return result


def on_x(method, *code):
    """Calls a method of the splicer for each statement that is just `x`."""

    def action(splicer, source):
        for statement in [s for s in source.block_of if ast.unparse(s) == "x"]:
            getattr(splicer, method)([statement] if method == "replace" else statement, *code)

    return action


def test_nothing_goes_in_front_of_an_elif():
    def action(splicer, source):
        splicer.insert_before(source.tree.body[0].orelse[0], "y")

    with pytest.raises(Refusal, match="elif"):
        spliced("if a:\n    b\nelif c:\n    d\n", action)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a\nx\nb\n", "a\nb\n"),
        ("x\n", ""),
        ("a\nx", "a\n"),
        ("x  # why\nb\n", "# why\nb\n"),
        ("x;\nb\n", "b\n"),
        ("a; x; b\n", "a; b\n"),
        ("x; a;b\n", "a;b\n"),
        ("a; x\n", "a\n"),
        ("a; \\\n  x\n", "a\n"),
        ("if a: x\n", "if a: pass\n"),
        ("if a: x; x\n", "if a: pass\n"),
        ("if a:\n    x\n    x\n", "if a:\n    pass\n"),
        ("def f():\n    x\n    'text'\n", "def f():\n    pass\n    'text'\n"),
    ],
)
def test_remove(before, after):
    assert spliced(before, on_x("remove")) == after


@pytest.mark.parametrize(
    ("before", "code", "after"),
    [
        ("if a: x  # why\n", "y", "if a: y  # why\n"),
        ("if a: x\n", "y\nz", "if a:\n    y\n    z\n"),
        ("if a: \\\n  x\n", "y\nz", "if a:\n    y\n    z\n"),
        ("a; x; b\n", GUARD, f"a\n{GUARD}\nb\n"),
        ("if a:\r\n\tx\r\n", "y\nz", "if a:\r\n\ty\r\n\tz\r\n"),
        ("if a:\n\tif b: x\n", "y\nz", "if a:\n\tif b:\n\t\ty\n\t\tz\n"),
        ("if a:\n    x\n", 'y = """\nraw\n"""', 'if a:\n    y = """\nraw\n"""\n'),
        ("if a:\n    x\n", 'y = f"""\n{z}\n"""', 'if a:\n    y = f"""\n{z}\n"""\n'),
        ("'é'; x\n", "y", "'é'; y\n"),
        ("match a:\n  case 1: x\n", "y\nz", "match a:\n  case 1:\n      y\n      z\n"),
    ],
)
def test_replace(before, code, after):
    assert spliced(before, on_x("replace", code)) == after


@pytest.mark.parametrize(
    ("method", "before", "after"),
    [
        ("insert_before", "#!/bin/sh\nx\n", "#!/bin/sh\ny\nx\n"),
        ("insert_before", "a\n# about x\nx\n", "a\ny\n# about x\nx\n"),
        ("insert_before", 'a = """\n# text"""\nx\n', 'a = """\n# text"""\ny\nx\n'),
        ("insert_before", "def f(): x\n", "def f():\n    y\n    x\n"),
        ("insert_before", "a; b; x\n", "a; b\ny\nx\n"),
        ("insert_before", "if a:\n\f    x\n", "if a:\n    y\n\f    x\n"),
        ("insert_after", "x  # why\rb\r", "x  # why\ry\rb\r"),
        ("insert_after", "if a:\n    x", "if a:\n    x\n    y"),
        ("insert_after", "if a: x; b\n", "if a:\n    x\n    y\n    b\n"),
    ],
)
def test_insert(method, before, after):
    assert spliced(before, on_x(method, "y")) == after


def test_insertions_that_meet_keep_their_blocks():
    def action(splicer, source):
        outer, last = source.tree.body
        splicer.insert_before(last, "three")
        splicer.insert_after(outer, "two")
        splicer.insert_after(outer.body[0], "one")

    assert spliced("if a:\n    b\nc\n", action) == "if a:\n    b\n    one\ntwo\nthree\nc\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import a, x, b\n", "import a, b\n"),
        ("from m import x, a\n", "from m import a\n"),
        ("from m import a, x as y  # why\n", "from m import a  # why\n"),
        ("from m import a, \\\n    x\n", "from m import a\n"),
        ("from m import (a,\n    x)\n", "from m import (a\n    )\n"),
        ("from m import (\r\n  a,\r\n  x,\r\n)\r\n", "from m import (\r\n  a,\r\n)\r\n"),
        (
            "if c:\n  from m import (\n    a,  # A\n    x,  # X\n    # B\n    b\n  )\n",
            "if c:\n  from m import (\n    a,  # A\n    # X\n    # B\n    b\n  )\n",
        ),
    ],
)
def test_take_a_name_out_of_an_import(before, after):
    def action(splicer, source):
        take_out(splicer, source, [one for one in all_imports(source) if one.is_called("x")])

    assert spliced(before, action) == after


@pytest.mark.parametrize(
    ("action", "before", "after"),
    [
        (on_x("remove"), "#!/bin/sh\nx\n\nb\n", "#!/bin/sh\n\n# M\nb\n"),
        (on_x("remove"), "# coding: utf-8\nx\n", "# coding: utf-8\n# M\n"),
        (on_x("remove"), "a\nx\n\nb\n", "a\n# M\n\nb\n"),
        (on_x("remove"), "if a:\n    x\n    b\n", "if a:\n    # M\n    b\n"),
        (on_x("replace", "y"), "if a: x\n", "# M\nif a: y\n"),
        (on_x("replace", "y"), "a; \\\nx\n", "# M\na; \\\ny\n"),
        (on_x("replace", "y"), '"""\ntext"""; x\n', '# M\n"""\ntext"""; y\n'),
        (on_x("insert_after", "y"), "x", "x\n# M\ny"),
        (on_x("insert_before", "@d\ndef f(): ..."), "a\nx\n", "a\n# M\n@d\ndef f(): ...\nx\n"),
    ],
)
def test_markers_stand_between_statements(action, before, after):
    assert spliced(before, action, markers=True) == after


@pytest.mark.parametrize("method", ["remove", "insert_before", "insert_after"])
@pytest.mark.parametrize("ends", [["\n"], ["\r", "\n", "\r\n"]])
def test_an_outline_puts_the_markers_where_the_whole_file_does(method, ends):
    lines = ["x", "@d", "def f():", "  '''", "text'''", "x", "class A:", "  def g(): y;"]
    lines += ["  def h():", "    y", "    x", "  def i():", "    y  # \\", "  x", "def j(): y"]
    text = "".join(line + end for line, end in zip(lines, itertools.cycle(ends)))
    action = on_x(method, *["y"] * (method != "remove"))
    whole = spliced(text, action, markers=True)
    assert whole.count("# M") == 4
    assert spliced(text, action, markers=True, by_syntax=True) == whole
