"""However a file is saved, the import ops give the same program and keep every other byte."""

import ast
import re

from hypothesis import given
from hypothesis import strategies as st

from support.planning import plan
from support.programs import deferral

LINES = [
    "import threading",
    "from dep import (kept,  # \u00e9",
    "\t\tx)",
    "word = '\u00e9'; import dep.sub as y",
    "class A:",
    "\tdef m(self, a):",
    "\t\t'''\u00e9",
    "'''",
    "\t\tif a:",
    "\t\t\treturn '\u00e9', x",
    "def f(a='\u00e9'): return x, y",
    "if word:",
    "\tthreading.Thread(target=print).start()",
    "def g():",
    "\treturn y",
]
REWRITTEN = (1, 2, 3, 10)
EDITS = [
    [deferral(names="x"), deferral(module="dep.sub")],
    [deferral(names="x", keep_attributes=True, message="\u4e0d")],
    [{"op": "early-import", "files": "mod.py", "module": "early"}],
]


@st.composite
def saved_lines(draw):
    indent = draw(st.sampled_from(["\t", "  ", "    "]))
    ends = st.sampled_from(draw(st.sampled_from([["\n"], ["\r\n"], ["\n", "\r\n", "\r"]])))
    lines = []
    for line in LINES:
        feed = line.startswith(("def", "class", "from", "if")) and draw(st.booleans())
        lines.append("\f" * feed + line.replace("\t", indent) + draw(ends))
    if draw(st.booleans()):
        lines[-1] = lines[-1].rstrip("\r\n")
    encoding, head = draw(
        st.sampled_from(
            [("utf-8", b""), ("utf-8", b"\xef\xbb\xbf"), ("latin-1", b"# coding: latin-1\n")]
        )
    )
    return head, [line.encode(encoding) for line in lines]


@given(saved_lines(), st.sampled_from(EDITS))
def test_the_result_is_that_of_a_clean_file(saved, edits):
    head, lines = saved
    clean = plan("\n".join([*LINES, ""]).encode(), *edits)
    planned = plan(head + b"".join(lines), *edits)
    assert planned.state == "pending", planned.message
    result = planned.files["mod.py"]
    assert ast.dump(ast.parse(result)) == ast.dump(ast.parse(clean.files["mod.py"]))
    compile(result, "mod.py", "exec")

    kept = [head, *(line for number, line in enumerate(lines) if number not in REWRITTEN)]
    assert re.match(b".*?".join(map(re.escape, kept)), result, re.DOTALL)
    if all(line.endswith(b"\r\n") for line in lines):
        assert b"\n" not in result.removeprefix(head).replace(b"\r\n", b"")
    assert plan(result, *edits).state == "fixed"
