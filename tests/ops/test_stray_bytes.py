"""Bytes that are not UTF-8. Before 3.14, Python allows them in a comment."""

import pytest

from hatch_patches.patchfiles.definition import BadPatch
from support.environments import Env
from support.planning import plan
from support.rewrites import edit, fails

pytestmark = pytest.mark.slow(offline=True)

MODULE = """\
import os  # é ¤
from json import (  # ¤
    dumps,  # ¤
    loads,
)
import dep

def f(size=1):  # ¤
    print(  # ¤
        'é', size,  # ¤
    ); return dep.g(size)  # ¤
"""
EDITS = [
    edit("add-import", code="import re"),
    edit("remove-import", module="json", names="loads"),
    edit("replace-import", module="json", names="loads", with_="from pickle import loads"),
    edit("guard-import", module="json", names="dumps"),
    edit("defer-import", module="dep"),
    edit("replace-code", find="print($$$A)", with_="if size:\n    print($$$A)"),
    edit("replace-code", find="size", with_="size + 1", count=2),
    edit("change-argument", call="print", name="end", value="''"),
    edit("change-default", within="f", name="size", value="2"),
    edit("replace-text", find="size=1", with_="size=2"),
]


def with_byte(text):
    return text.replace("¤", "\udcb1").encode("utf-8", "surrogateescape")


@pytest.mark.parametrize("change", EDITS, ids=lambda change: change["op"])
def test_an_op_treats_the_byte_as_any_character_of_a_comment(change):
    clean, stray = plan(MODULE, change), plan(with_byte(MODULE), change)
    assert clean.state == stray.state == "pending", stray.message
    assert stray.files["mod.py"] == with_byte(clean.files["mod.py"].decode())


@pytest.mark.parametrize(
    ("before", "find", "new", "after"),
    [
        (b"# to \xb11\n", r"to \xb1", "to ±", "# to ±1\n".encode()),
        (b"# \xb1 \xc2\xb1\n", r"\xB1", "+-", b"# +- \xc2\xb1\n"),
        (b"# \xc2\xb1\n", r"\xc2\xb1", r"\xb1", b"# \xb1\n"),
        (b"# \\n \\xb1 \xb1\n", r"\n \x5cxb1 \xb1", "gone", b"# gone\n"),
        (b"# coding: latin-1\n# \xb1\n", r"\xb1", "é", b"# coding: latin-1\n# \xe9\n"),
    ],
)
def test_escapes_name_bytes(before, find, new, after):
    planned = plan(before, edit("replace-text", find=find, with_=new, escapes=True))
    assert planned.files["mod.py"].startswith(after), planned.message


def test_without_escapes_a_backslash_is_text():
    planned = plan(b"x = '\\xb1'  # \xb1\n", edit("replace-text", find=r"\xb1", with_="+"))
    assert planned.files["mod.py"].endswith(b"x = '+'  # \xb1\n")


@pytest.mark.parametrize("find", ["Good to ±1", r"Good to \xb11", "Good to \ufffd1"])
def test_a_miss_says_how_to_name_the_byte(find):
    change = edit("replace-text", find=find, with_="Roughly")
    message = fails(b"x = 1  # Good to \xb11\n", change, state="drifted")
    assert "`escapes = true`" in message
    assert r"# Good to \xb11" in message


def test_escapes_with_none_is_an_error():
    with pytest.raises(BadPatch, match="has `escapes`, and no"):
        plan(b"# \xb1\n", edit("replace-text", find="±", with_="+-", escapes=True))


@pytest.mark.parametrize("version", ["3.8", "3.13", "3.14", "3.15"])
def test_apply_agrees_with_the_targets_import(tmp_path, version):
    env = Env(tmp_path, version)
    env.add("pkg", "1.0", {"mod.py": b"def f():\n    return (  # \xb1\n        1)\n"})
    original, loads = env.snapshot(), env.run("import mod").code == 0
    assert loads == (version in ("3.8", "3.13"))
    env.patch("a", edit("replace-code", find="def f(): $$$B", with_="def f(x=0): $$$B"))
    env.patches("apply").expect(0 if loads else 1)
    env.patch("b", edit("replace-text", find=r"# \xb1", with_="# ±", escapes=True))
    env.patches("apply").expect(0)
    env.patches("verify").expect(0)
    env.run("import mod; assert mod.f(5) == 1").expect(0)
    env.patches("revert").expect(0)
    assert env.snapshot() == original


@pytest.mark.slow
def test_nodriver_is_mended_for_python_3_14(tmp_path):
    env = Env(tmp_path, "3.14")
    env.uv("install", "nodriver==0.48.1")
    env.run("import nodriver").expect(1)
    change = edit("replace-text", "nodriver/cdp/network.py", find=r"\xb1", with_="±", escapes=True)
    env.patch("byte", change, package="nodriver", checks=[{"import": "nodriver"}])
    env.patches("apply").expect(0)
    env.patches("verify").expect(0)
    env.run("import nodriver").expect(0)


def test_a_short_find_with_the_character_gets_the_hint_too():
    planned = plan(b"# \xb1\nA = 1\n", edit("replace-text", find="\xb1", with_="+-"))
    assert "set `escapes = true`, and write it as '\\xb1'" in planned.message
