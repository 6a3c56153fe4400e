import pytest

from hatch_patches.patchfiles.definition import BadPatch
from support.planning import plan
from support.rewrites import edit, executed, fails, rewritten


def insert(code="dir()", **keys):
    return edit("insert-code", code=code, **keys)


@pytest.mark.parametrize(
    ("before", "keys", "state", "words"),
    [
        ("def f(): return 1", {"at": "end", "within": "f"}, "refused", "follow `return`"),
        ("raise E(1)", {"after": "E($X)"}, "refused", "follow `raise`"),
        ("def f(): 'doc'", {"before": "'doc'"}, "refused", "before a docstring"),
        ("if a: 1\nelif b(): 2", {"before": "b()"}, "refused", "`elif`"),
        ("load(2)", {"after": "load(1)"}, "drifted", "nearest: mod.py:1"),
        ("dir()", {"after": "gone()"}, "drifted", "found 0"),
        ("def fun(): 1", {"at": "start", "within": "func"}, "drifted", "did you mean `fun`?"),
    ],
)
def test_what_is_not_inserted(before, keys, state, words):
    assert words in fails(before, insert(**keys), state=state)


@pytest.mark.parametrize(
    ("before", "keys", "after"),
    [
        ("", {"at": "start"}, "dir()\n"),
        ("", {"at": "end"}, "dir()\n"),
        ("if a:\n  b\n", {"at": "end"}, "if a:\n  b\ndir()\n"),
        (
            "'doc'\nfrom __future__ import division\nx\n",
            {"at": "start"},
            "'doc'\nfrom __future__ import division\ndir()\nx\n",
        ),
        (
            "def f():\n 'doc'\n x\n",
            {"at": "start", "within": "f"},
            "def f():\n 'doc'\n dir()\n x\n",
        ),
        ("class C: x\n", {"at": "end", "within": "C"}, "class C:\n    x\n    dir()\n"),
        ("z\n# why\nx = [a(), a()]\n", {"before": "a()"}, "z\ndir()\n# why\nx = [a(), a()]\n"),
        ("a(); b()\n", {"after": "a()"}, "a()\ndir()\nb()\n"),
        ("a()\nb()  # why\n", {"after": "a()\nb()"}, "a()\nb()  # why\ndir()\n"),
        ("if a():\n  b\n", {"after": "a()"}, "if a():\n  b\ndir()\n"),
        ("def f(a): 1\n", {"after": "def f($$$): $$$"}, "def f(a): 1\ndir()\n"),
        ("@a\ndef f(): 1\n", {"before": "a"}, "dir()\n@a\ndef f(): 1\n"),
        ("dir()\nz\na()\n", {"before": "a()"}, "dir()\nz\ndir()\na()\n"),
        ("a()\ndir()\na()\n", {"after": "a()", "count": 2}, "a()\ndir()\na()\ndir()\n"),
        ("f(1)\n", {"after": "f($X)", "code": "f(2)"}, "f(1)\nf(2)\n"),
    ],
)
def test_insertions_and_their_results_count_as_fixed(before, keys, after):
    assert rewritten(before, insert(**keys)) == after
    assert plan(after, insert(**keys)).state == "fixed"


def test_inserted_strings_keep_their_text():
    code = 'if not x:\n    return """$HOME\n  b"""'
    after = rewritten("class C:\n  def f(x): return 1\n", insert(code, at="start", within="C.f"))
    assert executed(after)["C"].f(0) == "$HOME\n  b"


def test_one_position_is_needed():
    with pytest.raises(BadPatch, match="needs one of"):
        plan("", insert())
