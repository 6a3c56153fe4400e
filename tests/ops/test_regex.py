"""replace-text with `regex = true`."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from hatch_patches.patchfiles.definition import BadPatch
from support.planning import plan

pytestmark = pytest.mark.slow(offline=True)


def edit(find, new, files="a.txt", **keys):
    return {"op": "replace-text", "files": files, "regex": True, "find": find, "with": new} | keys


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (edit("(a", "b"), "no regex"),
        (edit("a(?i)", "b"), "no regex"),
        (edit("a{99999999999999999999}", "b"), "no regex"),
        (edit("[[:space:]]+", ""), "[:space:]"),
        (edit(r"\(a\)", r"\1"), "invalid group reference 1"),
        (edit("(?P<x>a)", r"\g<y>"), "unknown group name"),
        (edit("a", r"\d"), "bad escape"),
        (edit("a", r"[\0]"), "zero byte"),
        (edit("\bword\b", "b"), "control character"),
        (edit(r"\n", r"\r\n"), r"\r in `with`"),
        (edit("a", "b", timeout=0), "`timeout`"),
        (edit("a", "b", timeout=1, regex=False), "only a regex"),
    ],
)
def test_a_bad_edit_is_caught_on_loading(table, said):
    with pytest.raises(BadPatch) as raised:
        plan({"a.txt": "a"}, table)
    assert said in str(raised.value)


@pytest.mark.parametrize(
    ("before", "find", "new", "count", "after"),
    [
        (b"a=1 b=2", r"(?P<k>\w)=(\d)", r"\2=\g<k>", 2, b"1=a 2=b"),
        (b"Ab\nab\n", r"(?i)^a(x)?", r"\1-", 2, b"-b\n-b\n"),
        (b"a\r\nb\r\nc\r\n", r"^b$", r"x\ny", 1, b"a\r\nx\r\ny\r\nc\r\n"),
        (b"a\r\nb\nc\r\n", r"^(a\nb\n).*", r"\1d", 1, b"a\r\nb\nd\r\n"),
        (b"a\rb\r", r"^a\n", "", 1, b"b\r"),
        (b"a\nb\n", ".*", r"<\g<0>>", 2, b"<a>\n<b>\n"),
        (b"a\n  b\n", "^", "  ", 2, b"  a\n    b\n"),
        (b"a \nb\n", r"[ ]*$", "", 1, b"a\nb\n"),
        (b"a\n", r"\Z", r"end\n", 1, b"a\nend\n"),
        (b"n=1 n=60", r"n=\d+", "n=60", 1, b"n=60 n=60"),
        (b"use os\nuse os, re\n", "use os", r"\g<0>, re", 1, b"use os, re\nuse os, re\n"),
        (b"os, regex", "os", "os, re", 1, b"os, re, regex"),
        (b"\xb1 caf\xc3\xa9", r"caf\w", "tea", 1, b"\xb1 tea"),
        ("a\r\nb".encode("utf-16"), "a$", "c", 1, "c\r\nb".encode("utf-16")),
    ],
)
def test_what_is_replaced(before, find, new, count, after):
    planned = plan({"a.txt": before}, edit(find, new, count=count))
    assert planned.state == "pending", planned.message
    assert planned.files["a.txt"] == after


def test_escapes_name_bytes_and_never_syntax():
    table = edit(r"[\x80-\xff]\x2e(\d)\\x41", r"\x5c\1\xb2", escapes=True)
    planned = plan({"a.txt": b"\xb1.5\\x41 \xb1,6\\x41"}, table)
    assert planned.files["a.txt"] == b"\\5\xb2 \xb1,6\\x41"


@pytest.mark.parametrize(
    ("text", "find", "new", "code"),
    [
        ("n = 60\n", r"n = \d+", "n = 60", "seems-fixed"),
        ("import os, re\n", "import os", r"\g<0>, re", "seems-fixed"),
        ("# n = 60\nn = LIMIT\n", r"n = \d+", "n = 60", "seems-fixed"),
        ("x = float\n", r"np\.float\b", "float", "too-few-matches"),
        ("x = 1\n", r"y*", "", "too-few-matches"),
    ],
)
def test_what_seems_fixed(text, find, new, code):
    assert plan(text, edit(find, new, "mod.py")).codes == [code]


def test_python_gets_markers_counts_and_the_name_check():
    code = "import os\na = f(1)\nb = f(2)\nos.sep\n"
    table = edit(r"f\((\d)\)", r"f(n=\1)", "mod.py")
    assert plan(code, table).problems[0].remedy == {"count": 2}
    assert plan(code, table | {"count": 2}).files["mod.py"].count(b"# patches: ") == 2
    assert plan(code, edit(r"^import.*\n", "", "mod.py")).problems[0].code == "unbound-name"


def test_drift_shows_the_nearest_line():
    planned = plan({"a.txt": "x\nread_timeout: 5\n"}, edit(r"^read_timeout = \d+", "x"))
    assert "nearest: a.txt:2" in planned.message


def test_a_binary_file_is_refused_only_if_it_matches():
    files = {"a.txt": b"a1", "b.bin": b"\0b2"}
    assert plan(files, edit(r"a\d", "x", "*")).state == "pending"
    assert plan(files, edit(r"\w\d", "x", "*")).problems[0].code == "unsupported-file"


@pytest.mark.parametrize(("find", "state"), [(r"a\d", "pending"), (r"[ab]\d", "refused")])
def test_a_very_large_binary_file_is_searched_to_its_end(env, find, state):
    across_two_pieces = b"\0" + b" " * (17 * 2**20 - 2) + b"b2"
    env.add("pkg", "1.0", {"pkg/a.txt": "a1", "pkg/b.bin": across_two_pieces})
    env.patch("all", edit(find, "x", "pkg"))
    assert env.states() == {"all": state}


def test_a_dollar_reference_is_a_doubt():
    (doubt,) = plan({"a.txt": "ab"}, edit("(a)b", "$1")).doubts
    assert doubt.code == "literal-reference"


def test_one_process_serves_all_files_and_is_stopped_off_the_main_thread(monkeypatch):
    started, start = [], subprocess.Popen.__init__

    def spy(process, *arguments, **options):
        started.append(process)
        start(process, *arguments, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", spy)
    files = {"a.txt": "aa", "b.txt": "a" * 80 + "!", "c.txt": "a" * 80 + "!"}
    with ThreadPoolExecutor() as pool:
        planned = pool.submit(plan, files, edit("(a+)+$", "b", "*", timeout=1)).result()
    (problem,) = planned.problems
    assert (planned.state, problem.code, problem.path) == ("refused", "timed-out", "b.txt")
    assert [process.returncode for process in started] == [-9]


def test_a_pattern_that_matches_its_result_is_applied_once(env):
    env.add("pkg", "1.0", {"pkg/__init__.py": "N = 2\n"})
    env.patch("double", edit(r"^N = (.*)", r"N = 2 * (\1)", "pkg/__init__.py"))
    for command in ("apply", "apply", "verify"):
        env.patches(command).expect(0)
    assert env.run("import pkg; print(pkg.N)").out == "4\n"
