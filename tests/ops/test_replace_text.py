import pytest

from hatch_patches.patchfiles.definition import BadPatch
from support.planning import plan


def edit(find, new, files="mod.py", **keys):
    return {"op": "replace-text", "files": files, "find": find, "with": new, **keys}


@pytest.mark.parametrize(
    ("text", "find", "new"),
    [
        ("x = 1\n", "y = 2\n", ""),
        ("x = None\n", "OLD", "None"),
        ("x = float(y)\n", "np.float", "float"),
        ("float(y)\n", "np.float", "float"),
        ("def f():\n    return None\n", "return x", "return None"),
        ("timeout = 100\n", "timeout = 5", "timeout = 10"),
        ("# timeout = 10\n", "timeout = 5", "timeout = 10"),
        ("f(a, b, other)\n", "f(a, b, c", "f(a, b"),
        ("a = 1\n", "a = 1\nb = 2\n", "a = 1\n"),
        ("x = 10\n", "LIMIT", "10"),
        ("timeout = 10\ntimeout = 10\n", "timeout = 5", "timeout = 10"),
    ],
)
def test_absence_or_chance_is_no_fix(text, find, new):
    assert plan(text, edit(find, new)).state == "drifted"
    assert plan(text, edit(find, new), if_gone="skip").state == "fixed"


@pytest.mark.parametrize(
    ("before", "find", "new"),
    [
        ("timeout = 5\n", "timeout = 5", "timeout = 10"),
        ("import a\n", "import a\n", "import a\nimport b\n"),
        ("x = f\n", "f", "max(f, f)"),
        ("x = Image.ANTIALIAS\n", "ANTIALIAS", "LANCZOS"),
        ("f(\n    k for k in a.items(),\n)\n", "k in a.items(),", "k in a.items()"),
    ],
)
def test_its_own_result_seems_fixed(before, find, new):
    after = plan(before, edit(find, new)).text()
    assert after == before.replace(find, new)
    assert plan(after, edit(find, new)).codes == ["seems-fixed"]


def test_counts_over_files_and_fixed_places():
    files = {"a.txt": "size = 1\nsize = 1\n", "b.txt": "size = 2\n", "c.so": b"\0\1"}
    for count in (2, "+"):
        planned = plan(files, edit("size = 1", "size = 2", "*", count=count))
        assert planned.files["a.txt"] == b"size = 2\nsize = 2\n"
    for count in (1, 3, 4):
        assert plan(files, edit("size = 1", "size = 2", "*", count=count)).state == "drifted"


def test_drift_shows_the_nearest_line():
    message = plan("a = 1\nretry(timeout=30, again=True)\n", edit("timeout=60", "t=1")).message
    assert "nearest: mod.py:2" in message
    assert "retry(timeout=30, again=True)" in message


def test_drift_shows_which_line_differs():
    message = plan("a = 1\nb = 2 \nc = 3\n", edit("a = 1\nb = 2\nc = 3", "")).message
    assert "found:    'b = 2 '" in message


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\r\nb\r\nz\n", b"a\r\nc\r\nd\r\nz\n"),
        (b"a\rb", b"a\rc\rd"),
        (b"\xff a\nb\n", b"\xff a\nc\nd\n"),
        ("a\r\nb".encode("utf-16"), "a\r\nc\r\nd".encode("utf-16")),
    ],
)
def test_keeps_line_ends_and_encoding(before, after):
    assert plan({"t": before}, edit("a\nb", "a\nc\nd", "t")).files["t"] == after


def test_a_written_carriage_return_is_literal():
    assert plan({"t": b"a\r\nb\n"}, edit("\r\n", "\n", "t")).files["t"] == b"a\nb\n"


def test_the_marker_stands_at_the_edit():
    text = plan("a = 1\nb = 2\n", edit("b = 2", "b = 3")).files["mod.py"].decode()
    assert text.startswith("a = 1\n# patches: test ")


def test_refusals():
    assert "would not compile" in plan("f(1)\n", edit(")", "")).message
    assert "binary" in plan({"x.so": b"\0abc"}, edit("abc", "d", "x.so")).message
    for bad in (edit("", "a"), edit("a", "a")):
        with pytest.raises(BadPatch):
            plan("a\n", bad)


def test_an_unrelated_word_needs_an_exact_count_to_show_a_fix():
    assert plan("x = new\n", edit("old", "new", count="+")).state == "drifted"


@pytest.mark.parametrize(
    ("files", "changed"),
    [
        (["p/**", "!p/tests/"], {"p/a.py"}),
        (["p/**/*.py", "!**/tests"], {"p/a.py"}),
        (["p", "!p/tests/**"], {"p/a.py"}),
        (["**", "!p", "p/tests/b.py"], {"a.py", "p/tests/b.py"}),
    ],
)
def test_the_last_pattern_that_matches_a_file_decides(files, changed):
    before = dict.fromkeys(["a.py", "p/a.py", "p/tests/b.py"], "'old'\n")
    planned = plan(before, edit("old", "new", files, count="+"))
    assert {path for path in before if planned.text(path) == "'new'\n"} == changed
