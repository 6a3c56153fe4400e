"""`defer-import` moves a `try` with a fallback whole, and runs it once."""

import pytest

from support.environments import python
from support.planning import plan
from support.programs import defer, deferral, output

NONE = "try:\n    import dep\nexcept ImportError:\n    dep = None\n"
FLAG = "try:\n    import dep\n    HAS = True\nexcept ImportError:\n    HAS = False\n"
USE = "def f(): return dep.x if dep else 'none'\n"
USE_FLAG = "def f(): return HAS and dep.x\n"
ACCEPTED = {
    "None": NONE + USE,
    "on two lines": "try: import dep  # a comment\nexcept Exception: dep = None\n" + USE,
    "tabs and CRLF": (NONE + USE).replace("    ", "\t").replace("\n", "\r\n").encode(),
    "a flag": FLAG + USE_FLAG,
    "only the flag": FLAG + "def f(): return HAS",
    "else": "try: import dep\nexcept ImportError: HAS = False\nelse: HAS = True\n" + USE_FLAG,
    "a default": "dep = None\ntry: import dep\nexcept ImportError: pass\n" + USE,
    "a default flag": "HAS = False\ntry:\n    import dep\n    HAS = dep.x\nexcept ImportError:\n"
    "    pass\n" + USE_FLAG,
    "declared": "dep: object\n" + NONE + USE,
    "another module": "try: import dep as json\nexcept ImportError: import json\n"
    "def f(): return json.__name__",
    "nested": "try: import absent as dep\nexcept ImportError:\n    try: import dep\n"
    "    except ImportError: dep = None\n" + USE,
    "several names": "try: from dep import x, y\nexcept ImportError: x = y = 0\n"
    "def f(): return x, [y for _ in 'a']",
    "a stand-in": 'try: from dep import x\nexcept ImportError:\n    class x:\n        """A\nb"""\n'
    "def f(): return x if x == 1 else (x.__qualname__, x.__doc__)",
    "the error": "try:\n    import dep\n    why = ''\nexcept ImportError as error:\n"
    "    why = str(error)\ndef f(): return why or dep.x",
    "a version": "try:\n    import dep\n    if dep.x < 2: raise ImportError\n"
    "except ImportError: dep = None\n" + USE,
    "unbound": FLAG + "def f():\n    try: return dep.x\n    except NameError: return 'unbound'",
    "no fallback": "try: import dep\nexcept ImportError: pass\n"
    "def f():\n    try: return dep.x\n    except NameError: return 'unbound'",
    "a built-in for a fallback": "try: from dep import x as abs\nexcept ImportError: pass\n"
    "def f(): return abs",
    "only for types": "from typing import TYPE_CHECKING\ntry:\n    import dep\n"
    "    if TYPE_CHECKING: from dep import T\nexcept ImportError: pass\n"
    "def f(a: 'T' = 0): return a and dep.x",
    "beside a plain import": "try: from dep import x\nexcept ImportError: x = 0\n"
    "def g(): return x\ndef f(**names): return g(), sorted(locals())",
    "annotations": NONE + "def f(a: 'dep.T' = 0): return dep and dep.x",
}
PROBE = "import mod; print('dep' in sys.modules); print(mod.f(), mod.f())"
DEP = {"dep.py": "x, y = 1, 2"}


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("code", ACCEPTED.values(), ids=ACCEPTED)
def test_the_module_does_the_same_with_and_without_the_package(code, keep):
    planned = defer(code, keep_attributes=keep)
    assert (planned.state, planned.doubts) == ("pending", ()), planned.message
    for others in (DEP, {}):
        before = output(others | {"mod.py": code}, PROBE).splitlines()[1]
        assert output(others | planned.files, PROBE, python("3.8")) == f"False\n{before}"
    assert defer(planned.text(), keep_attributes=keep).state == "fixed"


@pytest.mark.parametrize("code", [NONE + USE, FLAG + USE_FLAG])
def test_a_missing_package_is_looked_for_once(code):
    failing = {"dep.py": "print('tried')\nraise ImportError"}
    probe = "import mod\nfor _ in 'ab': mod.f(), getattr(mod, 'dep', None)"
    assert output(failing | defer(code, keep_attributes=True).files, probe) == "tried"


def test_the_names_stay_attributes_that_can_be_substituted():
    files = DEP | defer(FLAG + USE_FLAG, keep_attributes=True).files
    code = """
        from unittest import mock
        import mod
        with mock.patch("mod.HAS", False): print(mod.f())
        print(mod.f(), mod.HAS, mod.dep.y, "HAS" in dir(mod))
    """
    assert output(files, code) == "False\n1 True 2 True"
    assert output(files, "import mod; mod.HAS = False; print(mod.dep.x, mod.f())") == "1 False"


def test_a_second_thread_does_not_take_the_default_for_the_answer():
    slow = "import sys, time\nsys.modules['__main__'].second.start()\ntime.sleep(0.05)\nx = 1"
    code = """
        import mod, threading
        second = threading.Thread(target=lambda: print(mod.f()))
        mod.f()
    """
    assert output({"dep.py": slow} | defer(ACCEPTED["a default flag"]).files, code) == "1"


def test_a_second_thread_waits_for_the_submodule_too():
    slow = "import sys, time\nsys.modules['__main__'].second.start()\ntime.sleep(0.05)\nx = 1"
    code = """
        import mod, threading
        second = threading.Thread(target=lambda: print(mod.f()))
        mod.f()
    """
    content = block("import dep.sub").replace("dep.x", "dep.sub.x")
    files = {"dep/__init__.py": "", "dep/sub.py": slow} | defer(content).files
    assert output(files, code) == "1"


def test_a_value_that_is_assigned_before_the_first_use_stays():
    files = DEP | defer(ACCEPTED["no fallback"], keep_attributes=True).files
    assert output(files, "import mod; mod.dep = mod; mod.x = 9; print(mod.f())") == "9"


@pytest.mark.parametrize("order", [1, -1])
def test_edits_stack(order):
    code = f"import json\n{FLAG}{NONE.replace('dep', 'other')}"
    code += "def f(): return json.dumps([HAS and dep.x, other])"
    modules = ["dep", "other", "json"][::order]
    planned = plan(code, *(deferral(module=name, keep_attributes=True) for name in modules))
    assert planned.text().count("def __getattr__") == 1
    assert output(DEP | planned.files, PROBE) == "False\n[1, null] [1, null]"


def block(extra="pass", fallback="dep = None"):
    return f"try:\n    import dep\n    {extra}\nexcept ImportError:\n    {fallback}\n{USE}"


@pytest.mark.parametrize(
    ("code", "content"),
    [
        ("needed-at-import", FLAG + USE_FLAG + "if HAS: a = 1"),
        ("needed-at-import", NONE + USE + "f()"),
        ("rebound-name", NONE + USE + "dep = 1"),
        ("rebound-name", NONE + USE + "def off():\n    global dep\n    dep = None"),
        ("rebound-name", "level = 1\n" + block("new = level") + "level = 2"),
        ("conditional-import", block("dep.configure()")),
        ("conditional-import", block("TABLE['dep'] = dep")),
        ("conditional-import", "def note(a): pass\n" + block("noted = note(dep)")),
        ("conditional-import", block("from other import *")),
        ("conditional-import", block(fallback="raise SystemExit")),
        ("conditional-import", block("class A(dep.B): pass")),
        ("conditional-import", "tries = 0\n" + block(fallback="tries = tries + 1")),
        ("conditional-import", NONE.replace("ImportError", "KeyError") + USE),
        ("conditional-import", "import os\n" + block("old = os.environ.setdefault('A', '1')")),
        ("conditional-import", block("backend = dep.use('Agg')")),
        ("dynamic-lookup", NONE + USE + "import sys\nHAS = 'dep' in sys.modules"),
        ("dynamic-lookup", NONE + USE + "import sys\ndef g(): return sys.modules.get('dep')"),
        ("unused-import", NONE),
        ("exported-name", FLAG + USE_FLAG + "__all__ = ['HAS']"),
        ("dynamic-lookup", FLAG + USE_FLAG + "def g(): return globals()['HAS']"),
    ],
)
def test_refused(code, content):
    assert {problem.code for problem in defer(content).problems} == {code}


def test_a_flag_that_a_sibling_takes_needs_keep_attributes():
    files = {"mod.py": FLAG, "o.py": "def g():\n    from mod import HAS\n    return HAS"}
    assert defer(files).problems[0].remedy == {"keep-attributes": True}
    after = DEP | defer(files, keep_attributes=True).files
    assert output(after, "import mod, o; print('dep' in sys.modules, o.g())") == "False True"
