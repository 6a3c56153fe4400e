"""The name check, on changes that must be refused, be doubt of, or pass in silence."""

import difflib

import pytest

from hatch_patches.syntax import source
from support.planning import EAGER_ANNOTATIONS, plan
from support.rewrites import edit

FALLBACK = "try:\n  import json\nexcept ImportError:\n  json = None\n"
USE = "def f():\n  return json.dumps(1)\n"
FUTURE = "from __future__ import annotations\n"


def text(find, new):
    return edit("replace-text", find=find, with_=new)


def code(find, new, **keys):
    return edit("replace-code", find=find, with_=new, **keys)


def remove(module, **keys):
    return edit("remove-import", module=module, **keys)


def insert(new, **keys):
    return edit("insert-code", code=new, **keys)


def guard(module, **keys):
    return edit("guard-import", module=module, **keys)


def write(content):
    return {"op": "write-file", "path": "mod.py", "content": content}


def outcome(files, *edits, **keys):
    """`refused CODE`, `doubt CODE` or `quiet`."""
    planned = plan(files, *edits, versions="==1", **{"python": EAGER_ANNOTATIONS} | keys)
    if planned.state != "pending":
        return " ".join([planned.state, *{problem.code for problem in planned.problems}])
    assert not planned.warnings
    assert all(doubt.line and doubt.hint for doubt in planned.doubts)
    codes = {doubt.code for doubt in planned.doubts}
    return " ".join(["doubt", *codes]) if codes else "quiet"


@pytest.mark.parametrize(
    ("before", "change"),
    [
        (FALLBACK + USE, remove("json")),
        ("import json\nif TYPE_CHECKING:\n  import fast as json\n" + USE, remove("json")),
        ("import json\nif False:\n  json = 1\n" + USE, remove("json")),
        ("import json\njson: object\n" + USE, remove("json")),
        ("import json\nclass C:\n  json = 1\n  def f(self): return json", remove("json")),
        ("import json\nclass C:\n  json = json", remove("json")),
        ("import json\nx = [json for json in y]\n" + USE, remove("json")),
        ("import json\ntry: g()\nexcept E as json: pass\n" + USE, code("import json", "")),
        (
            "import json\ndef g():\n  import json\n" + USE,
            code("import json\n$$$A", "$$$A", count="+"),
        ),
        ("from math import gcd\ngcd = cache(gcd)", remove("math")),
        ("from a import b\nc = b\nfrom z import b", remove("a")),
        ("from a import n\ndef f():\n  global n\n  n += 1", remove("a")),
        ("def f():\n  n = 0\n  n += 1", code("n = 0", "")),
        ("def f():\n  n = 0\n  return lambda: n", code("n = 0", "")),
        ("import json\nx = json.dumps(1)\n", text("import json\n", "")),
        ("import json\nclass C(json.A): pass\n", write("class C(json.A): pass\n")),
        ("import a\nx = a.b\n", write("x = a.b\nimport a\n")),
        ("import a\nx = a.b\n", insert("del a", after="import a")),
        ("import json\n" + USE, text("import json\n", "")),
        ("import json\n" + USE, write(USE)),
        ("import json\n" + USE, insert("del json", at="end")),
        ("import json\n" + USE, text("import json", "if fast: import json")),
        ("from a import *\ndef f(): return b\n", text("from a import *\n", "")),
        ("def f(): return 1", code("1", "sys.maxsize")),
        ("x = 1", code("1", "sys.maxsize")),
        ("def f(): return 1", code("1", "[y for x in ()]")),
        ("def f(a=1): pass", edit("change-default", within="f", name="a", value="os.sep")),
        ("def f(): pass", edit("replace-definition", name="f", code="def f(a: Any): pass")),
        ("class C:\n  n = 1\n  def f(self): return 2", code("2", "n")),
        ("def g():\n  import os\ndef f(): return 1", code("1", "os.sep")),
        ("if TYPE_CHECKING:\n  import os\ndef f(): return 1", code("1", "os.sep")),
        ("def f(a):\n  return a\n", text("f(a)", "f(b)")),
        ("def g(): pass\ndef f(): g()\n", text("def g", "def h")),
        ("import os\ndef f():\n  os.a()\n", insert("import os", within="f", at="end")),
        ("c = None\ndef f():\n  global c\n  if not c: c = 1\n", text("c = None\n", "")),
        ("n = 0\ndef f():\n  global n\n  n += 1\n", text("  global n\n", "")),
        ("def g():\n  global n\n  n = 1\ndef f(): return n\n", text("  global n\n", "")),
        ("if PY2:\n  text = unicode\ndef f(): return 1", code("1", "unicode")),
    ],
)
def test_a_name_that_is_certain_to_be_missing_is_refused(before, change):
    assert outcome(before, change) == "refused unbound-name"


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ("import json\ndef g():\n  global json\n  import u as json\n" + USE, remove("json")),
        ("import json\nif fast:\n  import u as json\n" + USE, remove("json")),
        ("import json\ntry: import u as json\nexcept E: pass\n" + USE, remove("json")),
        ("import json\nfrom other import *\n" + USE, remove("json")),
        ("import json\n" + USE + "f()\n", write(USE + "f()\nimport json\n")),
        ("def f(c):\n  x = 0\n  if c: x = 1\n  return x", code("x = 0", "")),
        ("def f(c):\n  x = 0\n  for i in c: x = i\n  return x", code("x = 0", "")),
        ("def f(c):\n  x = 0\n  try: x = c()\n  except E: pass\n  return x", code("x = 0", "")),
        ("import xml\ndef f(): return 1", code("1", "xml.dom.minidom.parse")),
        ("import dep, dep.sub\ndef f(): dep.sub.g()", remove("dep.sub")),
        (
            "import xml, xml.dom.minidom\ndef f(): xml.dom.minidom.parse()",
            remove("xml.dom.minidom"),
        ),
        ("import logging.handlers, logging\nlogging.handlers.X", remove("logging.handlers")),
        ("import json\ndef f(a):\n  if a: json.dumps(1)\n", remove("json")),
        ("from a import *\ndef f(): return 1", code("1", "b")),
        ("from math import *\ndef f(): return 1", code("1", "sys.maxsize")),
        ("globals().update(t)\ndef f(): return 1", code("1", "b")),
        ("def f(a): return 1", code("return 1", "if a: y = 2\nreturn y")),
        ("import winreg\nif WINDOWS: winreg.a\n", text("import winreg\n", "")),
    ],
)
def test_a_name_that_may_be_missing_is_a_doubt(before, change):
    assert outcome(before, change) == "doubt unbound-name"


@pytest.mark.parametrize(
    ("before", "change"),
    [
        (
            "import np\ndef f(t, float=0): return np.float(t) if float else t",
            code("np.float", "float"),
        ),
        ("import np\ndef f(int): return np.zeros(int, np.int)", code("np.int", "int")),
        ("import np\ndef f(t): return [np.str(t) for str in t]", code("np.str", "str")),
        ("import a\ndef f(list):\n  def g(): return a.b()", code("a.b", "list")),
        ("import json, a\ndef f(json): return a.b(json)", code("a.b", "json.dumps")),
        (
            "def quote(): pass\nfrom a import b\ndef f(): return quote(), b()",
            edit("replace-import", module="a", with_="from z import quote\nb = quote"),
        ),
        ("x = 1\nimport a\nprint(x)", edit("replace-import", module="a", with_="x = 2\na = x")),
        ("x = 1\ndef f(): return x", edit("add-import", code="from a import x", at="end")),
        ("def f(g, t):\n  g(1)\n  return t", code("g(1)", "t = g(2)\ng(t)")),
        ("n = 1\ndef f(g):\n  g(1)\n  return n", code("g(1)", "n = g(2)")),
        ("def f(a):\n  return type(a)\n", text("f(a)", "f(a, type=0)")),
        ("def f(a):\n  id = a.id\n  return id", code("id = a.id", "")),
        ("import np\nfrom z import int\ndef f(t): return np.int(t)", code("np.int", "int")),
        ("def q(): pass\nimport a\n", text("import a", "from z import q\na = q")),
        ("from gzip import open\ndef f(p): return open(p)", remove("gzip")),
        ("def f(p): return open(p)", edit("add-import", code="from os import open")),
        ("def f(g, x): return g(x + 1)", code("g($A)", "[$A for x in (1, 2)]")),
    ],
)
def test_a_name_that_means_something_else_is_a_doubt(before, change):
    assert outcome(before, change) == "doubt changed-meaning"


@pytest.mark.parametrize(
    ("capture", "new", "expected"),
    [
        ("next(a)", "$X if $X else 0", "doubt evaluated-twice"),
        ("a.pop()", "[$X for _ in a]", "doubt evaluated-twice"),
        ("await a", "$X * $X", "doubt evaluated-twice"),
        ("next(a)", "str($X) if a else int($X)", "quiet"),
        ("next(a)", "[y for y in $X]", "quiet"),
        ("next(a)", "v if (v := $X) else 0", "quiet"),
        ("a.b[0] + len(a)", "$X * $X", "quiet"),
    ],
)
def test_a_capture_with_an_effect_is_evaluated_once(capture, new, expected):
    assert outcome(f"async def f(a): return a.g({capture})", code("a.g($X)", new)) == expected


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("class C(B): pass", "doubt fallback-used"),
        ("@B\ndef f(): pass", "doubt fallback-used"),
        ("def f(x=B.DEFAULT): pass", "doubt fallback-used"),
        ("class C:\n  x = B()", "doubt fallback-used"),
        ("def f(x: B[int]): pass", "doubt fallback-used"),
        ("def g(): return B()\ndef f(): g()\nf()", "doubt fallback-used"),
        ("try: 1 / 0\nexcept B: pass", "doubt fallback-used"),
        ("def f(): return B()", "quiet"),
        ("def f(x: B = B): pass\nKINDS = [B]", "quiet"),
        ("if B is not None:\n  class C(B): pass", "quiet"),
        ("x = B and B()", "quiet"),
        ("if B is None:\n  B = object\nclass C(B): pass", "quiet"),
        ("if __name__ == '__main__': B()", "quiet"),
    ],
)
def test_a_fallback_is_not_to_be_used_at_import(use, expected):
    before = f"from a import B\n{use}\n"
    assert outcome(before, guard("a")) == expected
    wrapped = "try:\n  from a import B\nexcept ImportError:\n  B = None"
    assert outcome(before, text("from a import B", wrapped)) == expected
    assert outcome(before, guard("a", fallback="object")) == "quiet"


def test_none_with_no_import_beside_it_is_refused():
    nothing = edit("replace-import", module="a", with_="B = None")
    assert outcome("from a import B\nclass C(B): pass", nothing) == "refused fallback-used"
    assert outcome("from a import B\ndef f(): B()", nothing) == "quiet"
    both = FALLBACK.replace("import json", "import json, os")
    assert outcome(both + USE, remove("json")) == "refused fallback-used"


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ("import json\nimport u as json\n" + USE, remove("json")),
        ("import json\nif a: import u as json\nelse: import v as json\n" + USE, remove("json")),
        ("import json\ntry: import u as json\nexcept E: raise\n" + USE, remove("json")),
        ("import json\ndef f(json): return json.a", remove("json")),
        ("import json\nx = [json for json in ()]", remove("json")),
        (FUTURE + "import json\ndef f(a: json.A): pass", remove("json")),
        ("import json\ndef f():\n  a: json.A = 1", remove("json")),
        ("from a import b\nfrom a import *\nb()", remove("a", names="b")),
        ("from six.moves import range\nrange(1)", remove("six.moves")),
        ("import np\nfrom np import sum\nnp.sum(1)", code("np.sum", "sum")),
        (FUTURE.replace("\n", " as _a\n") + "import json\ndef f(a: json.A): pass", remove("json")),
        ("from io import open\nopen(1)", remove("io")),
        ("import os, os.path\nos.path.join()", remove("os.path")),
        ("import xml.dom, xml.dom.minidom\nxml.dom.Node", remove("xml.dom.minidom")),
        ("import logging.config, logging.handlers\nlogging.handlers.X", remove("logging.handlers")),
        ("import os\ndef f(): return 1", code("1", "os.path.sep")),
        ("def f(): return 1\nimport sys", code("1", "sys.maxsize")),
        ("def f(): return 1\ndef g(): pass", code("1", "g(), __name__, __file__, len")),
        ("def f(): return 1\ndef g():\n  global n\n  n = 2", code("1", "n")),
        ("from math import *\ndef f(): return 1", code("1", "sqrt")),
        ("globals().update({'b': 2})\ndef f(): return 1", code("1", "b")),
        ("def g(): return _('a')\ndef f(): return 1", code("1", "_('b')")),
        ("def f(a): return 1", code("1", "[y for x in a if (y := x)], lambda z: z")),
        ("def f(a):\n  def g(): return 1\n  b = a", code("1", "a + b")),
        ("def f(id, type): return 1", code("1", "str(id), type.lower()")),
        ("def f(type):\n  type(0)\n  return 1", code("1", "type(2)")),
        ("class C:\n  float = 0\n  def f(s): return np.float", code("np.float", "float")),
        ("class C:\n  n = 0\n  m = 1", code("1", "n")),
        ("x = 1", insert("try: unicode\nexcept NameError: unicode = str", at="end")),
        ("import sys", insert("if sys.version_info < (3,): text = unicode", at="end")),
        ("def f(c):\n  x = 0\n  if c: x = 1\n  else: return\n  return x", code("x = 0", "")),
        ("def f(c):\n  x = 0\n  if c: x = 1\n  if c: return x", code("x = 0", "")),
        ("def f(c):\n  x = 0\n  while True:\n    x = c()\n    if x: break\n  x", code("x = 0", "")),
        ("def f(c):\n  x = 0\n  with c as x: pass\n  return x", code("x = 0", "")),
        ("def f(c):\n  if c: x = 1\n  return x + 2", code("2", "x")),
        ("N = 5\ndef f(): return N", insert("N = 60", at="end")),
        ("def f(): pass\ndef g(): f()", insert("f = staticmethod(f)", at="end")),
        ("def f(a):\n  return a", insert("a = a or 1", within="f", at="start")),
        ("def f(a):\n  return a", insert("if not a: a = 1", within="f", at="start")),
        ("import os\ndef f():\n  return os.sep", insert("import os", within="f", at="start")),
        ("import os\ndef f():\n  import os\n  os.a()", code("import os", "", within="f")),
        (
            "from a import b\ndef f(): b()",
            edit("replace-import", module="a", with_="from z import b"),
        ),
        ("def f(): return gone\nx = 1\n", write("def g(): return gone\nx = 2\n")),
        ("import a\ndef f(): a.b()\nf()\n", insert("del a", at="end")),
        ("print 'a'\nimport os\n", text("print 'a'", "print('a')")),
    ],
)
def test_look_alikes_pass_in_silence(before, change):
    assert outcome(before, change) == "quiet"


def test_a_method_may_import_what_its_class_also_names():
    before = "import time\nclass C:\n  def time(self):\n    return time.time()\n"
    assert outcome(before, edit("defer-import", module="time")) == "quiet"


def test_a_later_edit_may_mend_an_earlier_one():
    edits = [code("1", "sys.maxsize"), edit("add-import", code="import sys")]
    assert outcome("def f(): return 1", *edits) == "quiet"
    edits = [text("import json\n", ""), text("json.dumps", "str")]
    assert outcome("import json\nx = json.dumps(1)\n", *edits) == "quiet"


@pytest.mark.parametrize(
    ("user", "expected"),
    [
        ("from mod import old", "refused exported-name"),
        ("import mod\ndef f(): mod.old()", "doubt exported-name"),
        ("from mod import *\nold()", "doubt unbound-name"),
        ("try:\n  from mod import old\nexcept ImportError: pass", "quiet"),
        ("from other import old", "quiet"),
    ],
)
def test_a_diff_that_renames_a_definition_minds_its_users(user, expected):
    old, new = ["def old():\n", "    pass\n"], ["def new():\n", "    pass\n"]
    diff = "".join(difflib.unified_diff(old, new, "a/mod.py", "b/mod.py"))
    files = {"mod.py": "".join(old), "user.py": user}
    change = {"op": "apply-diff", "source": "fix.diff"}
    assert outcome(files, change, sources={"fix.diff": diff}) == expected


def test_all_and_new_imports_name_what_is_there():
    assert outcome("a = 1\n__all__ = ['a']\n", text("a = 1\n", "")) == "refused exported-name"
    assert outcome("a = 1\n__all__ = ['a']\n", text("'a'", "'a', 'b'")) == "doubt exported-name"
    files = {"mod.py": "a = b = 1\n__all__ = ['a', 'b']\n", "user.py": "from mod import *\na()"}
    assert outcome(files, text("'a', ", "")) == "doubt unbound-name"
    assert outcome(files, text(", 'b'", "")) == "quiet"
    files = {"mod.py": "", "other.py": "a = 1"}
    assert outcome(files, edit("add-import", code="from other import b")) == "doubt unbound-name"
    assert outcome(files, edit("add-import", code="from other import a")) == "quiet"


def test_builtins_are_those_of_the_target():
    change = code("1", "ExceptionGroup")
    assert outcome("def f(): return 1", change, python=(3, 10)) == "refused unbound-name"
    assert outcome("def f(): return 1", change, python=(3, 11)) == "quiet"


def test_a_small_deferral_parses_a_large_file_once(monkeypatch):
    others = "".join(f"def g{n}(a):\n" + "    a = a + len(a)\n" * 20 for n in range(50))
    before = f'import json\n{USE}{others}def h():\n    """Not json."""\n'
    sizes, parse = [], source.parse
    monkeypatch.setattr(source, "parse", lambda code: sizes.append(len(code)) or parse(code))
    assert outcome(before, edit("defer-import", module="json")) == "quiet"
    assert sum(size > len(before) / 2 for size in sizes) == 1


def test_a_change_of_literals_is_not_compared(monkeypatch):
    parsed, parse = [], source.parse
    monkeypatch.setattr(source, "parse", lambda code: parsed.append(code) or parse(code))
    change = text("http://a', wait=5", "https://a', wait=60")
    assert outcome("get('http://a', wait=5)\n", change) == "quiet"
    assert not any("wait=5" in code for code in parsed)


OPTIONAL = "try:\n  import fast\nexcept ImportError:\n  raise Missing\ndef f(): return fast.x\n"
BY_VERSION = "import sys\nif sys.version_info{}:\n  import a as x\nelse:\n  import b as x\nx.f()\n"
SETTER = "def put(n):\n  global N\n  N = n\ndef get(): return N\n"
PARSE = "import urllib, urllib.parse\ndef f(): return urllib.parse.quote\n"
DATETIME = "from datetime import datetime\ndef f(): return datetime.utcnow()\n"


@pytest.mark.parametrize(
    ("before", "change", "expected"),
    [
        (OPTIONAL, code("raise Missing", "pass"), "doubt unbound-name"),
        (OPTIONAL, code("raise Missing", "exit(1)"), "quiet"),
        (
            "def f(a):\n  if a: x = 1\n  elif b: x = 2\n  else: return\n  g(x)",
            code("return", "pass"),
            "doubt unbound-name",
        ),
        (BY_VERSION.format("< (3, 8)"), remove("a"), "quiet"),
        (BY_VERSION.format("< (3, 8)"), remove("b"), "refused unbound-name"),
        (BY_VERSION.format("[0] == 2"), remove("a"), "quiet"),
        (BY_VERSION.format("[:2] > (3, 11)"), remove("a"), "quiet"),
        (BY_VERSION.format("> (3, 11)"), remove("b"), "quiet"),
        (BY_VERSION.format(">= (3, 11, 4)"), remove("a"), "doubt unbound-name"),
        ("import imp, six\nif six.PY2: imp.reload(six)", remove("imp"), "quiet"),
        (SETTER + "N = 1\n", code("N = 1", "put(1)"), "quiet"),
        (SETTER + "N = 1\n", code("N = 1", ""), "doubt unbound-name"),
        (PARSE, remove("urllib.parse"), "doubt unbound-name"),
        ("import http.client\n" + PARSE, remove("urllib.parse"), "doubt unbound-name"),
        ({"mod.py": PARSE, "a.py": PARSE}, remove("urllib.parse"), "doubt unbound-name"),
        ("import B\nfrom a import *\nB.x", text("import B", "B = None"), "doubt fallback-used"),
        ("import B, builtins as b\nb.B = 1\nB.x", text("B, ", ""), "doubt unbound-name"),
        ("from numpy import float\nx = float(1)", remove("numpy"), "quiet"),
        ("N = 0\ndef f():\n  global N\n  N = 1", code("global N", ""), "doubt changed-meaning"),
        (
            "def f(i):\n  g()\n  return i",
            code("g()", "for i in (1, 2): print(i)"),
            "doubt changed-meaning",
        ),
        (DATETIME, text("from datetime import", "import"), "doubt changed-meaning"),
        (DATETIME, text("utcnow()", "now(datetime.timezone.utc)"), "doubt changed-meaning"),
        (DATETIME, text("utcnow()", "now()"), "quiet"),
        ("from glob import glob\nglob(a)", text("from glob ", ""), "doubt changed-meaning"),
        (FALLBACK + "x = 1", code("1", "json.dumps(1)"), "doubt fallback-used"),
        ("from a import B\nisinstance(1, (str, B))", guard("a"), "doubt fallback-used"),
        ("from a import B\nBase = B\nclass C(Base): pass", guard("a"), "doubt fallback-used"),
        ("from a import B\nBase = B\nx = B.__doc__", guard("a"), "quiet"),
        ("from a import B\nx, y = B", guard("a"), "doubt fallback-used"),
        ("import B, C\nB.x", text("import B, C", "B, C = None, 1"), "refused fallback-used"),
        ("import B, C\nC.real", text("import B, C", "B, C = None, 1"), "quiet"),
        ("def f(): t(g())", code("t($X)", "if f:\n  return $X\nreturn str($X)"), "quiet"),
        ("def f(): t(g())", code("t($X)", "if f:\n  $X\nstr($X)"), "doubt evaluated-twice"),
        ("t(g())", code("t($X)", "map(lambda n: n + $X, [1, 2])"), "doubt evaluated-twice"),
        ("t(lambda: g())", code("t($X)", "($X, $X)"), "quiet"),
    ],
)
def test_branches_versions_namesakes_and_fallbacks(before, change, expected):
    assert outcome(before, change, python=(3, 11)) == expected


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("class C(Base): pass", "doubt fallback-used"),
        ("if Base:\n  class C(Base): pass", "quiet"),
        ("def f(): return Base()", "quiet"),
    ],
)
def test_a_fallback_that_another_file_uses_at_import(use, expected):
    files = {"mod.py": "from a import B\n", "user.py": f"from mod import B as Base\n{use}\n"}
    assert outcome(files, guard("a")) == expected


OLD_ONLY = "import imp\n{}\nif OLD: imp.reload(imp)"
COMPAT = "import sys\nOLD = sys.version_info[0] == 2\nNEW = not OLD"


@pytest.mark.parametrize(
    ("flag", "others", "expected"),
    [
        (COMPAT, {}, "quiet"),
        ("from compat import OLD", {"compat.py": COMPAT}, "quiet"),
        ("import compat\nOLD = not compat.NEW", {"compat.py": COMPAT}, "quiet"),
        ("from compat import OLD", {"compat.py": "from six import PY2 as OLD"}, "quiet"),
        ("from compat import NEW as OLD", {"compat.py": COMPAT}, "refused unbound-name"),
        ("from elsewhere import PY2 as OLD", {}, "doubt unbound-name"),
        ("OLD = False", {}, "doubt unbound-name"),
        ("from future.utils import PY2 as OLD", {}, "quiet"),
        ("from a import OLD", {"a.py": "from b import OLD", "b.py": COMPAT}, "quiet"),
        ("from compat import *", {"compat.py": COMPAT}, "quiet"),
        (
            "import sys\nif sys.version_info < (3,): OLD = True\nelse: OLD: bool = False",
            {},
            "quiet",
        ),
        (COMPAT + "\nfrom settings import *", {"settings.py": "OLD = 1"}, "doubt unbound-name"),
        (COMPAT, {"user.py": "import mod\nmod.OLD = True"}, "doubt unbound-name"),
        (COMPAT + "\ndef f():\n  global OLD\n  OLD = True", {}, "doubt unbound-name"),
        ("from mod import OLD\nimport six", {}, "doubt unbound-name"),
    ],
)
def test_a_flag_is_worth_the_version_test_that_it_was_given(flag, others, expected):
    assert outcome({"mod.py": OLD_ONLY.format(flag), **others}, remove("imp")) == expected


def test_a_flag_is_worth_what_the_whole_patch_leaves():
    files = {"mod.py": OLD_ONLY.format("from compat import OLD"), "compat.py": COMPAT}
    flip = text("== 2", "== 3") | {"files": "compat.py"}
    assert outcome(files, remove("imp"), flip) == "refused unbound-name"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("compat.py", "inner", "other"),
        ("inner.py", "x = 1", "global OLD; OLD = True"),
        ("other.py", "x = 1", "import inner; inner.OLD = True"),
    ],
)
def test_a_later_edit_may_change_a_flag_from_anywhere(path, old, new):
    files = {
        "mod.py": OLD_ONLY.format("from compat import OLD"),
        "compat.py": "from inner import OLD",
        "inner.py": COMPAT + "\ndef f():\n  x = 1",
        "other.py": "OLD = True\nx = 1",
    }
    assert outcome(files, remove("imp")) == "quiet"
    assert outcome(files, remove("imp"), text(old, new) | {"files": path}) == "doubt unbound-name"


def test_a_flag_is_not_known_by_its_letters():
    before = "import imp\nPY2 = imp_is_wanted()\nif PY2: imp.reload(imp)"
    assert outcome(before, remove("imp")) == "doubt unbound-name"


def test_a_file_that_is_too_deep_to_check_is_a_doubt():
    before = f"def f(a):\n  x = 0\n  if {'not ' * 1100}a: x = 1\n  return x\n"
    assert outcome(before, text("  x = 0\n", "")) == "doubt unchecked-names"


LAZY_LIBRARY = "NAMES = ('a',)\ndef __getattr__(name):\n  if name in NAMES: return 1\n  raise E"


@pytest.mark.parametrize(("name", "expected"), [("a", "quiet"), ("b", "doubt unbound-name")])
def test_a_lazy_module_has_only_what_it_lists(name, expected):
    files = {"mod.py": "import lib\nx = 1", "lib.py": LAZY_LIBRARY}
    assert outcome(files, code("1", f"lib.{name}")) == expected


def test_a_lazy_stand_in_for_another_module_lists_nothing():
    library = "np = LazyModule('numpy')\ndef __getattr__(name): return np"
    assert (
        outcome({"mod.py": "import lib\nx = 1", "lib.py": library}, code("1", "lib.b")) == "quiet"
    )


@pytest.mark.parametrize(
    ("before", "find", "new", "expected"),
    [
        ("x = abs(1) + 2", "abs(1)", "1  # Mended.", "doubt commented-out"),
        ("x = [\n  abs(1), 2,\n]", "abs(1)", "1  # Mended.", "doubt commented-out"),
        ("x = abs(1)  # Old.", "abs(1)", "1  # Mended.", "quiet"),
        ("x = 1\nprint(x)", "print(", "# print(", "quiet"),
        ("x = 1  # Old, and long.", "1  # Old", "2  # New", "quiet"),
        ("x = 1  # Old, and long.", "Old", "See #1", "quiet"),
        ("x = abs(1) + 2", "abs(1)", "len('#')", "quiet"),
        ("x = '''\nsee a, too\n'''", "a,", "a#b,", "quiet"),
    ],
)
def test_a_comment_does_not_take_in_the_rest_of_a_line(before, find, new, expected):
    assert outcome(before, text(find, new)) == expected


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("'Usage.'\nprint(__doc__.strip())", "doubt changed-meaning"),
        ("import c\n@c.command\ndef f():\n  'Usage.'\n  return 1", "doubt changed-meaning"),
        ("'Usage.'\nx = 1", "quiet"),
    ],
)
def test_code_does_not_displace_a_docstring_that_is_read(before, expected):
    assert outcome(before, code("'Usage.'", "print()\n'Usage.'")) == expected


AWAITING = "async def g(): 1\ndef h(): 1\nasync def f(a):\n  x = await {}()\n  return x"


@pytest.mark.parametrize(
    ("callee", "new", "expected"),
    [
        ("g", "$F()", "doubt wrong-call"),
        ("g", "print($F())", "quiet"),
        ("g", "await max(*[$F() for _ in 'ab'])", "quiet"),
        ("g", "await max(key=$F())", "quiet"),
        ("h", "$F()", "quiet"),
        ("a.g", "$F()", "quiet"),
    ],
)
def test_a_coroutine_keeps_its_await(callee, new, expected):
    assert outcome(AWAITING.format(callee), code("await $F()", new)) == expected


def test_a_new_call_of_a_coroutine_is_awaited():
    before = AWAITING.format("g")
    assert outcome(before, code("x = await g()", "c = g()\nx = await c")) == "quiet"
    assert outcome(before, insert("g()", within="f", at="start")) == "doubt wrong-call"
    assert outcome(before, insert("await g()", within="f", at="start")) == "quiet"


@pytest.mark.parametrize(
    "user", ["from mod import g\ndef f(): g()", "import mod\nclass A(mod.C):\n  def f(s): s.g()"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_function_does_not_turn_async_under_another_files_call(user, newline):
    user = user.replace("\n", newline)
    files = {"mod.py": "def g(): 1\nclass C:\n  def g(self): 1", "user.py": user}
    turn = text("def g", "async def g") | {"count": 2}
    assert outcome(files, turn) == "doubt changed-meaning"
    mend = [text("def f", "async def f"), text(": ", ": await ")]
    assert outcome(files, turn, *(edit | {"files": "user.py"} for edit in mend)) == "quiet"


def test_a_method_does_not_turn_async_under_a_call_in_its_base():
    before = "class A:\n  def f(self): self.g()\nclass B(A):\n  def g(self): 1"
    assert outcome(before, text("def g", "async def g")) == "doubt changed-meaning"
