"""Seeded properties of the ops on code, over odd files and odd expressions."""

import ast
import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.planning import ANY_NAME, plan
from support.rewrites import edit, executed

pytestmark = pytest.mark.slow(offline=True)

MODULE = """\
import os, sys
from os import sep, name
def scale(x, by=2, **more):
>return x * by
class Box:
>def size(self):
>>label = "é"; width = scale(3, by=4)
>>return width, label
result = ("é", Box().size(), scale(1), sep)"""

EDITS = [
    (edit("add-import", code="import json"), "json.dumps(1)", "1"),
    (edit("add-import", code="import json", at="end"), "json.dumps(1)", "1"),
    (edit("remove-import", module="sys"), "'sys' in dir()", False),
    (
        edit("replace-import", module="os", names="sep", with_="sep = '''é\n'''"),
        "result[3]",
        "é\n",
    ),
    (edit("guard-import", module="os", names="sep"), "result[3]", os.sep),
    (edit("replace-code", find="scale(3, $$$R)", with_="1 + scale(\n1, $$$R)"), "result[1][0]", 5),
    (edit("replace-code", find="label = $V", with_="if 1:\n label = 2 * $V"), "result[1][1]", "éé"),
    (edit("insert-code", after="label = $V", code="label += 'ü'"), "result[1][1]", "éü"),
    (edit("insert-code", at="end", code="result = 0"), "result", 0),
    (edit("change-argument", call="scale", name="by", value="5", count=2), "result[2]", 5),
    (edit("change-argument", call="scale", name="by", remove=True), "result[1][0]", 6),
    (edit("change-argument", call="scale", name="by", rename="to"), "result[1][0]", 6),
    (edit("change-default", within="scale", name="by", value="7"), "result[2]", 7),
    (edit("replace-definition", name="Box.size", code="def size(s):\n return 1"), "result[1]", 1),
]


@settings(max_examples=300)
@given(
    case=st.sampled_from(EDITS),
    head=st.sampled_from([("utf-8", "#"), ("utf-8-sig", "#"), ("latin-1", "# coding: latin-1")]),
    ends=st.lists(st.sampled_from(["\n", "\r\n", "\r"]), min_size=1, max_size=3),
    indent=st.sampled_from(["\t", " ", "    "]),
    form_feed=st.booleans(),
    final_newline=st.booleans(),
)
def test_odd_files(case, head, ends, indent, form_feed, final_newline):
    (change, probe, expected), (encoding, comment) = case, head
    lines = [comment, *MODULE.replace(">", indent).split("\n")]
    lines = [re.sub("^(?=class|def)", "\f" * form_feed, line) for line in lines]
    lines = [line + ends[number % len(ends)] for number, line in enumerate(lines)]
    before = "".join(lines).rstrip("" if final_newline else "\r\n").encode(encoding)

    planned = plan(before, change, versions="==1")
    assert planned.state == "pending", planned.message
    after = planned.files["mod.py"]
    assert eval(probe, executed(after)) == expected
    assert plan(after, change, versions="==1").state in ("fixed", "drifted")
    changed = [line for line in before.splitlines(keepends=True) if line not in after]
    assert len(changed) <= (3 if change["op"] == "replace-definition" else 2)
    if len(set(ends)) == 1:
        assert set(re.findall(rb"\r\n|\r|\n", after)) == {ends[0].encode()}


SHAPES = [
    *("{}", "-{}", "not {}", "{} ** 2", "2 ** {}", "2 * {}", "{} - 2", "2 - {}", "{} < 2"),
    *("{} or z", "z and {}", "{} if y else z", "y if {} else z", "y if z else {}", "lambda: {}"),
    *("{}.real", "{}()", "{}[0]", "z[{}]", "g({})", "g(*{})", "g(k={})", "{}, 2", "await {}"),
    *("[i for i in {}]", "[i for i in z if {}]", "{{1: {}}}", "{{**{}}}", "(yield {})"),
    *("(w := {})", "f'{{{}}}'"),
]


@settings(max_examples=500)
@given(*[st.sampled_from(SHAPES)] * 2, st.sampled_from(SHAPES[:-1]), st.sampled_from(["a", "7"]))
def test_a_rewrite_means_what_it_would_with_every_parenthesis(place, template, capture, atom):
    if "f'" in place and "f'" in template:
        template = "{}"
    inner = capture.format(f"({atom})")
    before = f"{ANY_NAME}x = " + place.format(f"old(({inner}))")
    planned = plan(before, edit("replace-code", find="old($X)", with_=template.format("$X")))
    assert planned.state == "pending", planned.message
    explicit = f"{ANY_NAME}x = " + place.format("(" + template.format(f"({inner})") + ")")
    assert ast.dump(ast.parse(planned.text())) == ast.dump(ast.parse(explicit))
