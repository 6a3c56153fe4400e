import difflib
import random
import re
import shutil

import pytest

from hatch_patches.patchfiles.definition import BadPatch
from support.environments import run, snapshot, unavailable, write_files
from support.planning import as_bytes, plan

BODY = "".join(f"line{number} = {number}\n" for number in range(1, 21))
EDITED = BODY.replace("line10 = 10", "line10 = 'ten'")
FILES = {"pkg/__init__.py": "", "pkg/sub/mod.py": BODY}


def diff(old=BODY, new=EDITED, a="a/pkg/sub/mod.py", b="b/pkg/sub/mod.py", context=3):
    return "".join(
        difflib.unified_diff(old.splitlines(True), new.splitlines(True), a, b, n=context)
    )


def apply(text, files=FILES, only=None, **keys):
    edit = {"op": "apply-diff", "source": "fix.diff"} | ({"files": only} if only else {})
    files = {"pkg/sub/mod.py": files} if isinstance(files, str | bytes) else files
    data = text if isinstance(text, bytes) else text.encode()
    return plan(files, edit, sources={"fix.diff": data}, **keys)


def result(planned):
    assert planned.state == "pending", planned.message
    return planned.text("pkg/sub/mod.py")


def plain(files):
    return {path: re.sub(rb"# patches: .*\n", b"", as_bytes(data)) for path, data in files.items()}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Not a diff.\n", "no unified diff"),
        (diff(b="b/../../x.py"), "leads out"),
        (diff(a="/etc/mod.py"), "absolute"),
        (diff(b="/v/site-packages/../x.py"), "leads out"),
        (diff(b='"b/\\056\\056/x.py"'), "leads out"),
        (diff()[:-30], "damaged"),
        (diff() + "+one_more = 1\n", "more lines"),
        (diff() + " line14 = 14\n-line15 = 15\n", "more lines"),
        ("Only in new/pkg: extra.py\n" + diff(), "does not hold it"),
        ("diff --cc pkg/sub/mod.py\n", "merge"),
        ("diff --git a/x b/x\nindex 1..2 100644\n", "no hunk"),
    ],
)
def test_a_diff_that_would_be_misread_is_a_bad_patch(text, words):
    with pytest.raises(BadPatch, match=words):
        apply(text)


def test_no_fuzz_and_the_message_shows_the_line():
    planned = apply(diff(), BODY.replace("line7 = 7", "line7 = 70"))
    assert planned.state == "drifted"
    for words in ("fix.diff:3", "mod.py:7", "expected: line7 = 7\n", "found:    line7 = 70"):
        assert words in planned.message


def test_twins_are_told_apart_only_by_the_stated_line():
    assert result(apply(diff(BODY * 2, BODY + EDITED), BODY * 2)) == BODY + EDITED
    for moved in ("x = 0\n" + BODY * 2, "x = 0\n" + BODY + EDITED):
        planned = apply(diff(BODY * 2, BODY + EDITED), moved, if_gone="skip")
        assert planned.state == "drifted"
        assert "fits at lines 8, 28" in planned.message


def test_lines_added_at_an_end_stay_at_that_end():
    for edge, new, moved in (
        ("end", BODY + "z = 1\n", BODY + "more = 1\n"),
        ("start", "z = 1\n" + BODY, "more = 1\n" + BODY),
    ):
        planned = apply(diff(new=new), moved)
        assert planned.state == "drifted"
        assert f"at the {edge} of the file" in planned.message


def test_an_insertion_without_context_needs_a_pinned_version():
    new = BODY.replace("line5 =", "z = 1\nline5 =")
    assert apply(diff(new=new, context=0)).state == "refused"
    assert result(apply(diff(new=new, context=0), versions="1.0")) == new


@pytest.mark.parametrize("new", [EDITED, BODY + "z = 1\n", "z = 1\n" + BODY])
def test_its_own_result_is_fixed(new):
    assert result(apply(diff(new=new))) == new
    assert apply(diff(new=new), new).state == "fixed"


def test_an_absent_removal_is_no_fix_on_its_own():
    removed = BODY.replace("line2 = 2\n", "")
    assert apply(diff(new=removed), removed).state == "drifted"
    assert "`if-gone" in apply(diff(new=removed), removed).message
    assert apply(diff(new=removed), removed, if_gone="skip").state == "fixed"
    deletion = diff(new="", b="/dev/null")
    assert apply(deletion, {"pkg/__init__.py": ""}).state == "drifted"
    both = removed.replace("= 18", "= 0")
    assert apply(diff(new=both), both).state == "fixed"


def test_hunks_that_upstream_has_are_left_out():
    both = EDITED.replace("= 20", "= 0")
    assert result(apply(diff(new=both), EDITED)) == both
    assert apply(diff(new=both), BODY.replace("= 19", "= 1"), if_gone="skip").state == "drifted"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("pkg/sub/mod.py", "pkg/sub/mod.py"),
        ("./pkg/sub/mod.py.orig\t2020-01-01 10:00:00", "./pkg/sub/mod.py\t2020-01-01 10:00:01"),
        ("pkg/sub/mod.py   2020-01-01 10:00:00", "fixed.py   2020-01-01 10:00:00"),
        ("a/src/pkg/sub/mod.py", "b/src/pkg/sub/mod.py"),
        ("a/pkg/python/pkg/sub/mod.py", "b/pkg/python/pkg/sub/mod.py"),
        ("pkg-1.0.orig/pkg/sub/mod.py", "pkg-1.0/pkg/sub/mod.py"),
        ("a\\pkg\\sub\\mod.py", "b\\pkg\\sub\\mod.py"),
        ("/v/lib/site-packages/pkg/sub/mod.py.orig", "/v/lib/site-packages/pkg/sub/mod.py"),
        ("../dist-packages/pkg/sub/mod.py", "fixed.py"),
        ("/tmp/mod_orig.py", "pkg/sub/mod.py"),
        ("pkg/sub/mod.py", "../mod_fixed.py"),
        ("pkg/sub/mod.py", "C:\\Temp\\mod.py"),
        ("/v/site-packages/pkg/sub/mod.py", "/home/me/pkg/__init__.py"),
        ("/home/test/repo/pkg/sub/mod.py.orig", "/home/test/repo/pkg/sub/mod.py"),
        ("pkg/sub/mod.py (original)", "pkg/sub/mod.py (working copy)"),
        ("pkg/sub/mod.py Mon Jun  1 10:00:00 2026", "pkg/sub/mod.py Mon Jun  1 10:00:01 2026"),
        ("a//pkg/sub/mod.py ", "b//pkg/sub/mod.py "),
        ("mod.py.orig", "mod.py"),
        ("a/sub/mod.py", "b/sub/mod.py"),
    ],
)
def test_names(a, b):
    assert result(apply(diff(a=a, b=b))) == EDITED


@pytest.mark.parametrize(
    "name", ["tests/test_mod.py", "tests/pkg/sub/mod.py", "CHANGES.md", "tools/pkg/new.py"]
)
@pytest.mark.parametrize("is_new", [False, True])
def test_files_that_the_wheel_does_not_ship(name, is_new):
    extra = diff("", a="/dev/null", b=f"b/{name}") if is_new else diff(a=f"a/{name}", b=f"b/{name}")
    text = diff(a="a/src/pkg/sub/mod.py", b="b/src/pkg/sub/mod.py") + extra
    planned = apply(text)
    assert planned.state == "drifted"
    assert name in planned.message
    assert 'files = ["pkg"]' in planned.message
    for only in (["pkg"], ["**", f"!{name}"]):
        same_files(apply(text, only=only), FILES | {"pkg/sub/mod.py": EDITED})


@pytest.mark.parametrize("name", ["/etc/passwd", "../../evil.py", "/tmp/other/evil.py"])
def test_a_name_from_another_folder_never_leads_outside(name):
    for text in (diff(a=name, b=name), diff("", a="/dev/null", b=name)):
        planned = apply(text)
        assert [problem.code for problem in planned.problems] == ["not-shipped"]
        assert planned.files.keys() == FILES.keys()


def test_a_diff_made_inside_the_package_adds_its_files_there():
    text = diff(a="mod.py.orig", b="mod.py") + diff("", a="/dev/null", b="tests/new.py")
    assert apply(text).text("pkg/sub/tests/new.py") == EDITED


def test_files_never_hides_a_file_that_has_gone():
    text = diff() + diff(a="a/pkg/gone.py", b="b/pkg/gone.py")
    assert "pkg/gone.py" in apply(text, only="pkg").message
    assert apply(text, only="other").state == "drifted"


def test_a_new_top_level_module_must_be_named():
    text = diff("", a="/dev/null", b="b/src/extra.py")
    assert apply(text).state == "drifted"
    assert apply(text, only="extra.py").text("extra.py") == EDITED


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.rstrip().encode(),
    ],
)
def test_diffs_as_people_save_them(saved):
    assert result(apply(saved(diff()))) == EDITED
    crlf = BODY.replace("\n", "\r\n").encode()
    assert result(apply(saved(diff()), crlf)) == EDITED.replace("\n", "\r\n")


def test_markers_stand_at_the_edited_places():
    assert b"line9 = 9\n# patches: test " in apply(diff()).files["pkg/sub/mod.py"]


BEFORE = {
    "pkg/sp ace.py": "a = 1\n\n'''\n-- x\n'''\n",
    "pkg/é.txt": "a\nb",
    "pkg/feed.py": "a = 1\n\f\nb = 2\n",
    "pkg/crlf.py": b"x = 1\r\ny = 2\r\n",
    "pkg/latin.py": b"# coding: latin-1\nx = '\xe9'\n",
    "pkg/bom.py": b"\xef\xbb\xbfx = 1\n",
    "pkg/old.py": BODY,
    "pkg/gone.py": "gone = True\n",
}
AFTER = {
    "pkg/sp ace.py": "a = 1\n\n'''\n++ y\n'''\n",
    "pkg/é.txt": "a\nb\nc",
    "pkg/feed.py": "a = 1\n\f\nb = 3\n",
    "pkg/crlf.py": b"x = 1\r\ny = 3\r\n",
    "pkg/latin.py": b"# coding: latin-1\nx = '\xe8'\n",
    "pkg/bom.py": b"\xef\xbb\xbfx = 2\n",
    "pkg/new.py": EDITED,
    "pkg/deep/er/added.py": "added = True\n",
}


def same_files(planned, wanted):
    assert planned.state == "pending", planned.message
    assert plain(planned.files) == plain(wanted)


@pytest.fixture
def commit(tmp_path):
    def git(*words):
        who = ("-c", "user.name=A", "-c", "user.email=a@example.org")
        run("git", *who, *words, cwd=tmp_path, env={"GIT_CONFIG_GLOBAL": "/dev/null"}).expect(0)

    def commit(files, *then):
        shutil.rmtree(tmp_path / "src", ignore_errors=True)
        write_files(tmp_path / "src", files)
        git("add", "src")
        git("commit", "-m", "Change it\n\n+++ prose\n@@ -1 +1 @@\n- a list")
        if then:
            git(*then, "--output=out")
            return (tmp_path / "out").read_bytes()
        return None

    git("init")
    return commit


@pytest.mark.parametrize("how", [("diff", "HEAD~"), ("format-patch", "-1")])
def test_what_git_writes(commit, how):
    commit(BEFORE)
    after = AFTER | {"pkg/py.typed": ""}
    text = commit(after, *how)
    assert b"rename from" in text
    same_files(apply(text, BEFORE), after)
    assert apply(text, after).state == "fixed"
    for changed in ("pkg/gone.py", "pkg/deep/er/added.py", "pkg/new.py"):
        assert apply(text, BEFORE | {changed: "other = 1\n"}).state == "drifted"


def test_a_pull_request_of_several_commits(commit):
    commit(BEFORE)
    commit(AFTER)
    last = AFTER | {"pkg/new.py": EDITED.replace("'ten'", "1e1"), "pkg/feed.py": "c = 4\n"}
    text = commit(last, "format-patch", "-2")
    same_files(apply(text, BEFORE), last)
    assert apply(text, last).state == "fixed"


@pytest.mark.parametrize("flags", [(), ("--binary",)])
def test_binary_files_are_refused_unless_left_out(commit, flags):
    commit(FILES)
    text = commit(FILES | {"pkg/sub/mod.py": EDITED, "pkg/a.png": b"\0"}, "diff", "HEAD~", *flags)
    planned = apply(text)
    assert planned.state == "refused"
    assert "binary" in planned.message
    assert result(apply(text, only="**/*.py")) == EDITED


def test_what_gnu_diff_writes(tmp_path):
    write_files(tmp_path / "old", BEFORE)
    write_files(tmp_path / "new", AFTER)
    run("sh", "-c", "diff -ruN old new > out", cwd=tmp_path).expect(1)
    same_files(apply((tmp_path / "out").read_bytes(), BEFORE), AFTER)


def mutated(lines, chance, words):
    lines = list(lines)
    for _ in range(chance.randint(1, 3)):
        start = chance.randint(0, len(lines))
        added = [f"{chance.choice(words)}\n" for _ in range(chance.randint(0, 3))]
        lines[start : start + chance.randint(0, 2)] = added
    return lines


def test_agrees_with_gnu_patch(tmp_path):
    """On the diff's own original both give its result. On another file, whatever we give, GNU
    patch gives too, and when no line is repeated we accept whatever it accepts without fuzz."""
    if not shutil.which("patch"):
        unavailable("GNU patch")
    chance, agreed = random.Random(5), 0
    for round_ in range(200):
        unique = round_ % 2
        words = range(10**9) if unique else ["", "a", "b", "-- c", "++ d", "@@ e", "\\ f"]
        old = [f"{chance.choice(words)}\n" for _ in range(chance.randint(8, 50))]
        new, other = mutated(old, chance, words), mutated(old, chance, words)
        texts = [
            "".join(lines)[: -1 if chance.random() < 0.1 else None].encode()
            for lines in (old, new, other)
        ]
        write_files(tmp_path, dict(zip(("a/f", "b/f", "f"), texts, strict=True)))
        text = run("diff", f"-U{chance.randint(1, 4)}", "a/f", "b/f", cwd=tmp_path).out
        if not text:
            continue
        assert apply(text, {"f": texts[0]}).files["f"] == texts[1], text
        gnu = run("patch", "-fp1", "--fuzz=0", "-r-", "f", input=text, cwd=tmp_path)
        ours = apply(text, {"f": texts[2]})
        if gnu.code == 0 and (unique or ours.state == "pending"):
            assert ours.files["f"] == snapshot(tmp_path)["f"], (text, texts[2], ours.message)
            agreed += 1
    assert agreed > 50


@pytest.mark.parametrize(("count", "state"), [(1, "pending"), ("+", "pending"), (2, "drifted")])
def test_a_count_is_of_files(count, state):
    edit = {"op": "apply-diff", "source": "fix.diff", "count": count}
    assert plan(FILES, edit, sources={"fix.diff": diff().encode()}).state == state
