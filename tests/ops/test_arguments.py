import pytest

from hatch_patches.patchfiles.definition import BadPatch
from support.planning import plan
from support.rewrites import edit, executed, fails, rewritten

SET, RENAME, REMOVE = {"value": "9"}, {"rename": "n"}, {"remove": True}


def argument(call="f", name="k", **keys):
    return edit("change-argument", call=call, name=name, **keys)


def default(value="9", name="k", within="f", **keys):
    return edit("change-default", within=within, name=name, value=value, **keys)


@pytest.mark.parametrize(
    ("before", "change", "words"),
    [
        ("f(k=1, n=2)", argument(**RENAME), "passes `n` already"),
        ("f(**{'k': 1})", argument(**SET), "passes `k` already"),
        ("o = dict(k=1)\nf(**o)", argument(**SET), "passes `k` already"),
        ("def g(**o):\n o.setdefault('k', 1)\n f(**o)", argument(**SET), "passes `k` already"),
        ("def g(**o):\n o['k'] = 1\n f(**o)", argument(**SET), "passes `k` already"),
        ("def g(**o):\n o.update(k=1)\n f(**o)", argument(**SET), "passes `k` already"),
        ("def g(**o):\n o.update({'k': 1})\n f(**o)", argument(**SET), "passes `k` already"),
        ("def f(j, k): pass\nf(1, 2)", argument(**SET), "passes `k` already"),
        ("class f:\n def __init__(s, k): pass\nf(1)", argument(**SET), "passes `k` already"),
        ("f(k=1)", argument(value="false"), 'write "False"'),
        ("def f(k='A'): pass", default("WEB"), """write "'WEB'", or"""),
    ],
)
def test_refusals(before, change, words):
    assert words in fails(before, change, state="refused")


@pytest.mark.parametrize(
    ("before", "change", "words"),
    [
        ("f(j=1)", argument(**REMOVE), "with the keyword `k`, found 0"),
        ("f(j=1)", argument(**RENAME), "nearest: mod.py:1\n    f(j=1)"),
        ("m.f(k=1)", argument(**SET), "m.f(k=1)"),
        ("f(); f()", argument(**SET), "found 2"),
        ("def f(k): pass", default(), "no parameter has a default"),
        ("def f(key=1): pass", default(name="keys"), "did you mean `key`?"),
        ("class f: pass", default(), "`f.__init__`"),
        ("def g(k=1): pass", default(), "there is no function or class `f`"),
    ],
)
def test_drift(before, change, words):
    assert words in fails(before, change, state="drifted")


@pytest.mark.parametrize(
    ("before", "keys", "after"),
    [
        ("f()", SET, "f(k=9)"),
        ("f()", {"value": False}, "f(k=False)"),
        ("f(k=1)", {"value": -0.5}, "f(k=-0.5)"),
        ("f((a))", SET, "f((a), k=9)"),
        ("f(a,)", SET, "f(a, k=9,)"),
        ("f(*a, **b)", SET, "f(*a, k=9, **b)"),
        ("f(i for i in a)", SET, "f((i for i in a), k=9)"),
        ("f((i for i in a))", SET, "f((i for i in a), k=9)"),
        ("f(\n  a,  # b, (c)\n)", SET, "f(\n  a,  # b, (c)\n  k=9,\n)"),
        ("f(\n  a  # why\n)", SET, "f(\n  a,  # why\n  k=9\n)"),
        ("f(a,\n  b)", SET, "f(a,\n  b, k=9)"),
        ("f(\n  **b,\n)", SET, "f(\n  k=9,\n  **b,\n)"),
        ("f(k = (1))", SET, "f(k = (9))"),
        ("f()", {"value": "1, 2"}, "f(k=(1, 2))"),
        ("f(a)", {"value": "1  # why"}, "f(a, k=(1  # why\n))"),
        ("f(f(a))", SET | {"count": 2}, "f(f(a, k=9), k=9)"),
        ("f(k=9); f(k=1)", SET, "f(k=9); f(k=9)"),
        ("def f(k, /, **o): pass\nf(1)", SET, "def f(k, /, **o): pass\nf(1, k=9)"),
        ("x = f'''\n{f(a)}'''", {"value": "'b'"}, "x = f'''\n{f(a, k='b')}'''"),
        ("a.f(); g()", SET | {"call": ["a.f", "g"], "count": 2}, "a.f(k=9); g(k=9)"),
        ("super().f(k=k)", RENAME | {"call": "super().f"}, "super().f(n=k)"),
        ("a.f(k=1); b().f()", REMOVE | {"call": "$_.f"}, "a.f(); b().f()"),
        ("f(k=1); f(n=1); f()", RENAME, "f(n=1); f(n=1); f()"),
        ("f(k=1,)", REMOVE, "f()"),
        ("f(k=(1), j=2)", REMOVE, "f(j=2)"),
        ("f((a), k=1)", REMOVE, "f((a))"),
        ("f(a,\n  k=1)", REMOVE, "f(a)"),
        ("f(a, k=1,\n  j=2)", REMOVE, "f(a,\n  j=2)"),
        ("f(\n  a,\n  k=[\n  ],\n)", REMOVE, "f(\n  a,\n)"),
        ("f(a,  # one\n  k=1,  # two\n)", REMOVE, "f(a,  # one\n  # two\n)"),
        ("f(a,  # one\n  k=1)", REMOVE, "f(a,  # one\n  )"),
        ("f(k=1  # one, two\n  , j=2)", REMOVE, "f(# one, two\n   j=2)"),
    ],
)
def test_arguments(before, keys, after):
    assert rewritten(before, argument(**keys)) == after
    if "remove" not in keys and before not in ("f(k=1); f(n=1); f()", "f(k=9); f(k=1)"):
        assert plan(after, argument(**keys)).codes == ["seems-fixed"]


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("def f(a, k=1, j=1): return k", "9", "def f(a, k=9, j=1): return k"),
        ("def f(k=1, /, j=1): pass", "9", "def f(k=9, /, j=1): pass"),
        ("async def f(*, j, k: int = 1): pass", "1, 2", "async def f(*, j, k: int = (1, 2)): pass"),
        (
            "def f(\n  k=1,  # why\n): pass",
            "[\n  1,\n]",
            "def f(\n  k=[\n    1,\n  ],  # why\n): pass",
        ),
        (
            "@t.overload\ndef f(k=...): ...\n@d\ndef f(k=1): ...",
            "9",
            "@t.overload\ndef f(k=...): ...\n@d\ndef f(k=9): ...",
        ),
    ],
)
def test_defaults(before, value, after):
    assert rewritten(before, default(value)) == after
    assert plan(after, default(value)).state == "fixed"


def test_the_changed_code_runs():
    before = "LIMIT = 3\ndef f(j=0, k=1): return j, k\nresult = f()\n"
    after = rewritten(before, default("LIMIT"), argument(name="j", value="'a'"))
    assert executed(after)["result"] == ("a", 3)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "needs one of"),
        (SET | REMOVE, "together"),
        (SET | {"call": "f()"}, "not a dotted name"),
        (SET | {"name": "async"}, "reserved word"),
        ({"rename": "k"}, "the same keyword"),
    ],
)
def test_bad_edits(keys, words):
    with pytest.raises(BadPatch, match=words):
        plan("", argument(**keys))


@pytest.mark.parametrize(
    ("before", "doubts"),
    [
        ("def g(**o): f(**o)", ["passed-twice mod.g:f(k)"]),
        ("def g(o): f(**o.more)", ["passed-twice mod.g:f(k)"]),
        ("def g(k, /, **o): f(**o)", ["passed-twice mod.g:f(k)"]),
        ("def g(p):\n o = {'j': 1}\n o.update(p)\n f(**o)", ["passed-twice mod.g:f(k)"]),
        ("def g(j):\n o = {}\n o[j] = 1\n f(**o)", ["passed-twice mod.g:f(k)"]),
        ("def g(p):\n o = {}\n o |= p\n f(**o)", ["passed-twice mod.g:f(k)"]),
        ("def g(**o):\n if o: o.pop('k')\n f(**o)", ["passed-twice mod.g:f(k)"]),
        ("def f(j=0, k=0): ...\ndef g(*a): f(*a)", ["passed-twice mod.g:f(k)"]),
        ("o = {}\ng = lambda **o: f(**o)", ["passed-twice mod:f(k)"]),
        ("def f(j=0): ...\nf()", ["wrong-call mod:f"]),
        ("def f(*j, k=0): ...\ndef g(*a): f(*a)", []),
        ("O: dict = {'j': 1}\ndef g(): f(**O)\ndef h(): O = {'k': 1}", []),
        ("def g():\n o = {'k': 1}\n del o['k']\n f(**o)", []),
        ("def g(k=1, **o): f(**o)", []),
        ("def g(**o):\n o.pop('k', 0)\n f(**o)", []),
        ("def g():\n o = dict(j=1)\n o['i'] = 2\n f(**o)", []),
        ("f(**{'j': 1})", []),
        ("def g(**o): f(k=1, **o)", []),
    ],
)
def test_a_call_that_may_not_take_the_new_keyword_is_a_doubt(before, doubts):
    planned = plan(before, argument(**SET))
    assert (planned.state, [doubt.acceptance for doubt in planned.doubts]) == ("pending", doubts)


@pytest.mark.parametrize(("call", "code"), [("f(1, 2)", "name-clash"), ("f(1)", None)])
@pytest.mark.parametrize(
    "callee", ["def f(j, k=0): ...", "class f:\n def __init__(s, j, k=0): ..."]
)
def test_the_signature_in_another_file(callee, call, code):
    files = {
        "mod.py": f"from lib import f\n{call}",
        "lib.py": "from deep import f",
        "deep.py": callee,
    }
    assert plan(files, argument(**SET)).codes == ([code] if code else [])


def test_a_signature_outside_the_distribution_is_a_doubt():
    change = argument("shutil.rmtree", "ignore_errors", value="True")
    (doubt,) = plan("import shutil\nshutil.rmtree('a', False)", change).doubts
    assert doubt.acceptance == "passed-twice mod:shutil.rmtree(ignore_errors)"
    assert plan("import shutil\nshutil.rmtree('a')", change).doubts == ()
