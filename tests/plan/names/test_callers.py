"""A changed definition, against the code that still uses it."""

import pytest

from support.rewrites import edit, stops

PAIR = "def g(a, b=0): pass\n"
CLASS = "class A:\n  {}\n  def g({}): return 1\n  def f(self): return {}\n"
METHOD = CLASS.format("", "self", "self.g()")
RENAME = edit("replace-text", find="def g(", with_="def h(")


def text(old, new):
    return edit("replace-text", find=old, with_=new)


@pytest.mark.parametrize(
    ("new", "call", "fits"),
    [
        ("(a)", "g(1, 2)", False),
        ("(a)", "g(1, b=2)", False),
        ("(a)", "g(1)", True),
        ("(a, b)", "g(1)", False),
        ("(a, b)", "g(*PAIR)", True),
        ("(a, *, b=0)", "g(1, 2)", False),
        ("(a, /, b=0)", "g(a=1)", False),
        ("(b, a=0)", "g(1, b=2)", False),
        ("(*all, **more)", "g(1, b=2)", True),
        ("(a)", "g(1, 2, 3)", True),  # It never did.
    ],
)
@pytest.mark.parametrize("user", ["mod", "other"])
def test_a_call_must_still_fit(new, call, fits, user):
    files = {"mod.py": PAIR, "other.py": "from mod import g\n"}
    files[f"{user}.py"] += f"PAIR = 1, 2\ndef f(): return {call}\n"
    assert stops(files, text("(a, b=0)", new)) == ([] if fits else [f"wrong-call {user}.f:g"])


def test_a_later_edit_may_change_the_caller():
    files = {"mod.py": PAIR, "other.py": "import mod\nmod.g(1, 2)\n"}
    caller = edit("replace-text", "other.py", find=", 2", with_="")
    assert stops(files, text(", b=0", "")) == ["wrong-call other:g"]
    assert stops(files, text(", b=0", ""), caller) == []


@pytest.mark.parametrize(
    ("module", "change", "expected"),
    [
        (METHOD, text("g(self)", "g(self, x)"), ["wrong-call mod.A.f:A.g"]),
        (METHOD, text("g(self)", "g(self, x=0)"), []),
        (CLASS.format("", "self", "A.g(self)"), text("def g(self)", "def g(this)"), []),
        (METHOD, RENAME, ["wrong-call mod.A.f:A.g"]),
        (
            METHOD + "class B(A):\n  def k(self): self.g()",
            RENAME,
            ["wrong-call mod.A.f:A.g", "wrong-call mod.B.k:A.g"],
        ),
        ("class Z:\n  g = print\n" + METHOD.replace("A:", "A(Z):"), RENAME, []),
        ("from dep import Z\n" + METHOD.replace("A:", "A(Z):"), RENAME, []),
        (METHOD + "  def __getattr__(self, name): pass", RENAME, []),
        (METHOD + "  def __init__(self): self.g = print", RENAME, []),
        (CLASS.format("", "self", "self.other.g()"), RENAME, []),
        (
            "class A:\n  def __init__(s, n): pass\nA(1)",
            text(", n", ""),
            ["wrong-call mod:A.__init__"],
        ),
    ],
)
def test_methods(module, change, expected):
    assert stops({"mod.py": module}, change) == expected


@pytest.mark.parametrize(
    ("decorator", "old", "new", "is_doubt"),
    [
        ("@property", "self", "def g(self): return 2", True),
        ("@property", "self", "@functools.cached_property\n  def g(self): return 2", False),
        ("@staticmethod", "*all", "def g(*all): return 2", True),
        ("@staticmethod", "", "def g(self): return 2", False),
        ("@classmethod", "cls", "def g(cls): return 2", True),
        ("@functools.cache", "self", "def g(self): return 2", False),
    ],
)
def test_a_decorator_that_users_rely_on(decorator, old, new, is_doubt):
    module = "import functools\n" + CLASS.format(decorator, old, "self.g")
    change = text(f"{decorator}\n  def g({old}): return 1", new)
    assert stops({"mod.py": module}, change) == ["changed-meaning mod.A.g:g"] * is_doubt
