"""Runs the examples of docs/ops.md, and holds the page to the registry of ops."""

import re
import sys

import pytest

from hatch_patches import ops
from support.environments import REPOSITORY
from support.planning import METADATA, plan

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def sections(page):
    _, *parts = re.split(r"(?m)^## (.*)\n", (REPOSITORY / "docs" / page).read_text())
    return dict(zip(parts[::2], parts[1::2], strict=True))


def documented_keys(section):
    cells = re.findall(r"(?m)^\| (`.*?) \|", section)
    return {key for cell in cells for key in re.findall(r"`(.*?)`", cell)}


SECTIONS = sections("ops.md")
SHARED = documented_keys(sections("patch-files.md")["Keys that edits share"]) - {"within"}


def side(diff, sign):
    lines = diff.split("@@\n")[-1].splitlines(keepends=True)
    return "".join(line[1:] for line in lines if line[0] in (" ", sign))


@pytest.mark.parametrize("name", ops.NAMES)
def test_every_op_is_documented_with_its_keys(name):
    keys = {key.name for key in ops.get(name).keys}
    assert documented_keys(SECTIONS[name]) - SHARED == keys - SHARED
    assert "**Fixed**" in SECTIONS[name]


@pytest.mark.parametrize("name", ops.NAMES)
def test_the_examples_make_their_diffs(name):
    examples = re.findall(r"(?s)```toml\n(.*?)```\n\n```diff\n(.*?)```", SECTIONS[name])
    assert len(examples) == SECTIONS[name].count("```toml") > 0
    for toml, diff in examples:
        (edit,) = tomllib.loads(toml)["edit"]
        assert edit["op"] == name
        named = re.findall(r"\+\+\+ b/src/(.*)", diff)
        path = edit.get("files") or edit.get("path") or next(iter(named), METADATA)
        before, after = side(diff, "-"), side(diff, "+")
        files = {"pkg/__init__.py": b""} | ({path: before.encode()} if before else {})
        code = "".join(re.findall(r"(?s)```python\n(.*?)```", SECTIONS[name]))
        sources = {"fix.diff": diff.encode(), "keywords.py": code.encode()}
        planned = plan(files, edit, sources=sources)
        assert planned.state == "pending", planned.message
        assert (planned.text(path) if path in planned.files else None) == (after or None)

        is_never_fixed = "**Fixed** never" in SECTIONS[name] or edit.get("with") == ""
        files.pop(path, None)
        upstream = plan(files | ({path: after.encode()} if after else {}), edit, sources=sources)
        if name in ("replace-code", "replace-text", "change-argument") and "within" not in edit:
            assert upstream.codes == ["seems-fixed"]
        else:
            assert upstream.state == ("drifted" if is_never_fixed else "fixed"), upstream.message
