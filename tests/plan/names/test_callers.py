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


@pytest.mark.parametrize(
    ("old", "new", "is_doubt"),
    [
        ("g(1)", "g(1, strict=True)", True),
        ("g(1)", "g(1, 2, b=3)", True),
        ("g(1)", "g(1, b=3)", False),
        ("dep.gone(1, 2)", "dep.one(1, 2)", True),
        ("dep.gone(1, 2)", "dep.wrapped(1, 2)", False),
        ("g(1, x=1, y=2)", "g(1, b=1, y=2)", False),  # It did not fit before.
        ("thing.g(1)", "thing.g(1, strict=True)", False),
    ],
)
def test_a_new_call_must_fit(old, new, is_doubt):
    files = {
        "mod.py": f"import dep\nfrom other import g\ndef f(thing): return {old}\n",
        "other.py": PAIR,
        "dep.py": "from compiled import wrap\ndef one(a): pass\n@wrap\ndef wrapped(a): pass\n",
    }
    assert [item.split()[0] for item in stops(files, text(old, new))] == ["wrong-call"] * is_doubt


def test_the_calls_of_an_import_that_is_replaced():
    files = {"mod.py": "from dep import old\ndef f(): old(1, k=2)", "dep.py": "def new(a): pass"}
    change = edit("replace-import", module="dep", with_="from dep import new as old")
    assert stops(files, change) == ["wrong-call mod.f:new"]


@pytest.mark.parametrize(
    ("more", "is_doubt"),
    [
        ({}, True),
        ({"heir.py": "from mod import A\nclass B(A):\n  def _later(self): pass"}, False),
        ({"mod.py": METHOD + "  def __getattr__(self, name): pass"}, False),
        ({"mod.py": "from dep import Z\n" + METHOD.replace("A:", "A(Z):")}, False),
    ],
)
def test_a_backport_that_needs_a_method_of_a_later_release(more, is_doubt):
    found = stops({"mod.py": METHOD} | more, text("self.g()", "self._later()"))
    assert found == ["wrong-call mod.A.f:A._later"] * is_doubt


@pytest.mark.parametrize("binding", ["  b = 2\n", "    self.b = 2\n"])
def test_an_attribute_that_nothing_sets_any_longer(binding):
    module = f"class A:\n  def __init__(self):\n    self.a = 1\n{binding}  def f(self): self.b\n"
    assert stops({"mod.py": module}, text(binding, "")) == ["wrong-call mod.A.f:A.b"]


def test_mixins_and_decorator_factories():
    stub = "class A:\n  def g(self): raise NotImplementedError\n  def f(self): self.g()\n"
    assert stops({"mod.py": stub}, text("self.g()", "self.g(1)")) == []
    mixin = edit("insert-code", at="end", code="class Mixin:\n  def f(self): self.assertTrue(1)")
    assert stops({"mod.py": stub}, mixin) == []
    made = "def mark(*all):\n  def put(cls): return cls\n  return put(*all) if all else put\n"
    made += "@mark\nclass V:\n  def __init__(self, a, b=0): pass\nV(1)\n"
    assert stops({"mod.py": made}, text("V(1)", "V(1, b=2)")) == []
