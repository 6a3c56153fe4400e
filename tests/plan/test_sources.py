"""Target files in every shape that Python accepts: no byte outside an edit changes."""

import os
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hatch_patches
from support.environments import Env
from support.planning import plan
from support.samples import swap

pytestmark = pytest.mark.slow(offline=True)

LINES = [
    "import json",
    "A = 'é'; ONE = 'one'  # é",
    "def f():",
    "<indent>text = '''",
    "column 0'''",
    "<indent>return 'é', json.dumps(ONE)",
]
EDITS = [
    {"op": "replace-code", "files": "mod.py", "find": "'one'", "with": "'uno'"},
    {"op": "defer-import", "files": "mod.py", "module": "json"},
]


@st.composite
def sources(draw):
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "latin-1"]))
    indent = draw(st.sampled_from(["\t", "  ", "    "]))
    lines = ["# coding: latin-1"] * (encoding == "latin-1")
    for line in LINES:
        if line != "column 0'''":
            lines += draw(st.lists(st.sampled_from(["\f", "# é\x85", "   "]), max_size=1))
            line = draw(st.sampled_from(["", "\f"])) + line.replace("<indent>", indent)
        lines.append(line)
    ends = st.sampled_from(draw(st.sampled_from([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]])))
    text = "".join(line + draw(ends) for line in lines)
    return (text if draw(st.booleans()) else text.rstrip("\r\n")).encode(encoding)


def untouched_lines(data):
    lines = data.removeprefix(b"\xef\xbb\xbf").replace(b"uno", b"one").splitlines(keepends=True)
    return [line for line in lines if not re.search(b"# patches: |import json", line)]


@settings(max_examples=25)
@given(data=sources())
def test_apply_twice_run_and_revert(data):
    with tempfile.TemporaryDirectory() as folder:
        env = Env(Path(folder))
        env.add("pkg", "1.0", {"mod.py": data})
        where = {"python": env.python, "patches": env.patch("a", *EDITS)}
        original = env.snapshot()
        assert (report := hatch_patches.apply(**where)).ok, str(report)
        once = env.snapshot()
        assert untouched_lines(once["mod.py"]) == untouched_lines(data)
        env.run("import mod; assert mod.f() == ('\\xe9', '\"uno\"')").expect(0)
        assert hatch_patches.apply(**where).ok
        assert env.snapshot() == once
        assert hatch_patches.revert(**where).ok
        assert env.snapshot() == original


def test_text_that_the_files_encoding_cannot_hold():
    planned = plan(b"# coding: latin-1\nONE = 'one'\n", swap(new="€", files="mod.py"))
    assert (planned.state, "cannot hold '€'" in planned.message) == ("refused", True)


@pytest.mark.parametrize(
    ("filler", "said"),
    [
        ("#" * 2**24, "limit of 16 MiB"),
        ("x = " + "(" * 5000 + ")" * 5000, "too many nested"),
        ("x = " + "1 + " * 200_000 + "1", "nested"),
        ("\0", "null bytes"),
    ],
    ids=["size", "brackets", "chain", "null"],
)
def test_past_the_limits_is_a_refusal(env, filler, said):
    env.add("pkg", "1.0", {"mod.py": f"ONE = 'one'\n{filler}\n".encode()})
    env.patch("a", EDITS[0])
    ran = env.patches("apply", "--json").expect(1)
    assert (ran.states, said in ran.err) == ({"a": "refused"}, True), ran.err


@pytest.mark.parametrize(
    "filler",
    ["x = " + "-" * 200_000 + "1", "if x: pass\n" + "elif x: pass\n" * 20_000],
    ids=["unary", "elif"],
)
def test_nesting_that_python_calls_a_lack_of_memory_is_named_too(env, filler):
    env.add("pkg", "1.0", {"mod.py": f"ONE = 'one'\n{filler}\n".encode()})
    env.patch("a", EDITS[0])
    before = env.snapshot()
    assert "nested" in env.patches("apply").expect(1).err
    assert env.snapshot() == before


def test_long_chains_that_python_compiles_are_patched(env):
    chains = "x = " + "1 + " * 500 + "1\nif x: pass\n" + "elif x: pass\n" * 500
    module = f"import json\nONE = 'one'\n{chains}def f():\n    return json.dumps(ONE)\n"
    env.add("pkg", "1.0", {"mod.py": module})
    env.patch("a", *EDITS)
    env.patches("apply").expect(0)
    assert env.run("import mod; print(mod.f())").out == f'"uno"{os.linesep}'
