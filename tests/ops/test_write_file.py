import re

import pytest

from hatch_patches import ops
from hatch_patches.model.keys import BadValue
from hatch_patches.patchfiles.definition import BadPatch, read_patch
from support.planning import plan

FILES = {"pkg/a.py": "old = 1\n"}


def edit(path="pkg/a.py", **keys):
    return {"op": "write-file", "path": path, **(keys or {"content": "new = 2\n"})}


def test_overwriting_needs_the_digest_that_the_error_prints():
    refused = plan(FILES, edit())
    assert refused.state == "refused"
    pinned = edit() | {"digest": re.search(r'digest = "(\w+)"', refused.message)[1]}
    assert plan(FILES, pinned).text("pkg/a.py") == "new = 2\n"
    assert plan({"pkg/a.py": b"old = 1\r\n"}, pinned).state == "pending"
    assert plan({"pkg/a.py": "old = 3\n"}, pinned).state == "drifted"
    assert plan({"pkg/a.py": "new = 2\n"}, pinned).state == "fixed"
    moved = plan({"pkg/aa.py": "old = 1\n"}, pinned, if_gone="skip")
    assert moved.state == "drifted"
    assert "pkg/aa.py" in moved.message


def test_a_placeholder_digest_gets_the_value_from_planning_and_fails_lint():
    placeholder = edit() | {"digest": "TODO"}
    planned = plan(FILES, placeholder)
    assert planned.state == "drifted"
    assert re.search(r'digest = "[0-9a-f]{12}"', planned.message)
    document = {"package": "pkg", "versions": "*", "reason": "A test.", "edit": [placeholder]}
    with pytest.raises(BadValue, match="12 hexadecimal digits"):
        ops.get("write-file").lint(read_patch("test", document, None).edits[0])


def test_the_file_is_one_place():
    assert plan(FILES, edit("pkg/b.py") | {"count": 1}).state == "pending"
    assert "leave `count` out" in plan(FILES, edit("pkg/b.py") | {"count": 2}).message


def test_one_exact_version_needs_no_digest():
    assert plan(FILES, edit(), versions="1.0").state == "pending"


def test_adds_python_empty_and_binary_files():
    planned = plan(
        FILES,
        edit("pkg/b.py"),
        edit("pkg/py.typed", content=""),
        edit("pkg/data.bin", source="blob"),
        edit("pkg/c.py", source="powershell"),
        edit("pkg/d.py", content="# coding: latin-1\nx = 'é'\n"),
        sources={"blob": b"\0\r\n\xff", "powershell": "x = 'é'\n".encode("utf-16")},
    )
    assert planned.files["pkg/b.py"].startswith(b"# patches: test ")
    assert planned.files["pkg/py.typed"] == b""
    assert planned.files["pkg/data.bin"] == b"\0\r\n\xff"
    for path in ("pkg/c.py", "pkg/d.py"):
        exec(planned.files[path], names := {})
        assert names["x"] == "é"


@pytest.mark.parametrize("bad", [edit("pkg"), edit("pkg/a.py/b"), edit("b.py", content="def")])
def test_refusals(bad):
    assert plan(FILES, bad).state == "refused"


@pytest.mark.parametrize(
    "bad",
    [
        edit("../a.py"),
        edit(content="", source="s"),
        edit(digest="0" * 12),
        edit(content="# coding: ascii\n'é'\n"),
    ],
)
def test_bad_keys(bad):
    with pytest.raises(BadPatch):
        plan(FILES, bad, sources={"s": ""})
