"""Code that needs a name at import, or looks it up, without a plain call or read."""

import pytest

from support.programs import defer, output

HEAD = "from dep import x\ndef f(*_): return x\n"


def having(method):
    return f"class A:\n    def __{method}__(*_): return f()\n"


@pytest.mark.parametrize(
    "code",
    [
        having("iter") + "for _ in A(): pass",
        having("iter") + "[0 for _ in A()]",
        having("iter") + "list(A())",
        having("getitem") + "A()[0]",
        having("setitem") + "A()[0] = 1",
        having("class_getitem") + "A[0]",
        having("add") + "A() + 1",
        having("ror") + "1 | A()",
        having("iadd") + "a = A(); a += 1",
        having("neg") + "-A()",
        having("eq") + "A() == 1",
        having("contains") + "1 in A()",
        having("getattr") + "A().b",
        having("setattr") + "A().b = 1",
        "table = {1: f}\nfor _, g in table.items(): g()",
        "table = {}\ntable[1] = f\ntable.get(1)()",
        "def g(h=f): h()\ng()",
        "def g(*, h=f): h()\ng()",
        "def g(*hs): hs[0]()\ng(f)",
        "from dataclasses import dataclass, field\n@dataclass\n"
        "class A:\n    a: list = field(default_factory=f)\nA()",
    ],
)
def test_a_function_that_runs_at_import_is_refused(code):
    ran = "import mod; print('ran' in vars(sys))"
    spy = HEAD.replace("return x", "__import__('sys').ran = 1; return iter(())")
    assert output({"dep.py": "x = 1", "mod.py": spy + code}, ran) == "True"
    planned = defer(HEAD + code)
    assert planned.message.startswith(f"mod.py:{len((HEAD + code).splitlines())}: `x` is needed")


@pytest.mark.parametrize(
    "code",
    [
        having("getitem") + "a = A()\n[1][0]",
        having("getattr") + "    def b(self): pass\nA().b()",
        "def g(h=f): h()\ng(int)",
        "import os\nos.environ['A'] = '1'",
    ],
)
def test_what_does_not_run_it_is_accepted(code):
    assert defer(HEAD + code).state == "pending"


@pytest.mark.parametrize(
    ("code", "line", "words"),
    [
        (HEAD + "import inspect\ndef g(): inspect.getmodule(f).x", 4, "dynamically"),
        (
            HEAD + "import sys\nclass A:\n    def g(s, n): getattr(sys.modules[s.__module__], n)",
            5,
            "dynamically",
        ),
        (HEAD + "import sys\ndef g(): return x, sys._getframe().f_locals", 4, "would now include"),
        (f"import os\nos.environ['A'] = '1'\n{HEAD}del os.environ['A']", 5, "changed back"),
        (f"import os\nos.chdir('a')\n{HEAD}os.chdir('..')", 5, "changed back"),
    ],
)
def test_refused(code, line, words):
    message = defer(code).message
    assert message.startswith(f"mod.py:{line}: ")
    assert words in message


@pytest.mark.parametrize(
    ("code", "line", "words"),
    [
        ("def f():\n    from dep import x\nf()", 3, "still loaded at import"),
        ("from dep import *\ndef f():\n    from dep import x\n    x()", 1, "cannot stand"),
        ("from dep import *\ndef f(): x()", 1, "cannot stand"),
    ],
)
def test_a_file_that_still_imports_the_name_when_it_loads_is_not_fixed(code, line, words):
    planned = defer(code, names="x")
    assert planned.state == "refused"
    assert planned.message.startswith(f"mod.py:{line}: ")
    assert words in planned.message


def test_an_entry_point_is_named_with_its_line():
    path = "pkg-1.0.dist-info/entry_points.txt"
    planned = defer({"mod.py": HEAD, path: "[console_scripts]\nrun = mod:x\n"})
    assert planned.message.startswith(f"{path}:2: ")
