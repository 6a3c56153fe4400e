"""Each kind of refusal has its code, and a remedy settles the refusal that carries it."""

import pytest

from support.planning import plan
from support.programs import defer, deferral

HEAD = "from dep import x\ndef f(): return x\n"
KEEP = {"keep-attributes": True}


@pytest.mark.parametrize(
    ("code", "content"),
    [
        ("needed-at-import", HEAD + "y = x"),
        ("needed-at-import", HEAD + "f()"),
        ("star-import", "from dep import *"),
        ("star-import", HEAD + "from other import *"),
        ("conditional-import", "if 1:\n    from dep import x\ndef f(): return x"),
        ("rebound-name", HEAD + "x = 1"),
        ("temporary-setting", HEAD + "import sys\nsys.path.pop(0)"),
        ("name-clash", HEAD + "def g():\n    class A:\n        x = x"),
        ("cannot-import-there", HEAD + "class A:\n    def __del__(self): x"),
        ("evaluated-annotation", HEAD + "class A:\n    field: 'x'"),
        ("dynamic-lookup", HEAD + "def g(name): return globals()[name]"),
        ("dynamic-lookup", HEAD + "def g(): return x(**locals())"),
    ],
)
def test_a_refusal_with_no_remedy(code, content):
    (problem,) = defer(content).problems
    assert (problem.code, problem.remedy) == (code, {})


@pytest.mark.parametrize(
    ("code", "remedy", "files"),
    [
        ("exported-name", KEEP, {"mod.py": HEAD + "__all__ = ['x']"}),
        ("exported-name", KEEP, {"mod.py": HEAD, "other.py": "from mod import x"}),
        ("unused-import", {"op": "remove-import"}, {"mod.py": "from dep import x\ny = 1"}),
    ],
)
def test_a_remedy_settles_its_refusal(code, remedy, files):
    (problem,) = defer(files).problems
    assert (problem.code, problem.remedy) == (code, remedy)
    assert plan(files, deferral() | remedy).state == "pending"


def test_a_submodule_that_would_overwrite_a_name():
    files = {"pkg/__init__.py": "from .sub import sub\ndef f(): sub", "pkg/sub.py": "sub = 1"}
    (problem,) = defer(files, files="pkg/__init__.py", module="pkg.sub").problems
    assert (problem.code, problem.remedy) == ("submodule-clash", {})
