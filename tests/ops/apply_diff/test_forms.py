"""Diffs as tools write them, and as mail, editors and hands leave them."""

import base64
import quopri
import re
import textwrap

import pytest

from hatch_patches.patchfiles.definition import BadPatch
from support.environments import run, write_files
from support.planning import plan

OLD = (
    "a = 1\n\nb = 1\nc = 1\n\n\n" + "".join(f"x{n} = 0\n" for n in range(9)) + "y = 1\n\n\nz = 1\n"
)
NEW = OLD.replace("b = 1", "b = 2").replace("y = 1\n", "y = 1\nw = 1\n")
NAMES = "--- a/pkg/m.py\n+++ b/pkg/m.py\n"
FIRST = "@@ -1,6 +1,6 @@\n a = 1\n \n-b = 1\n+b = 2\n c = 1\n \n \n"
SECOND = "@@ -15,4 +15,5 @@\n x8 = 0\n y = 1\n+w = 1\n \n \n"
PLAIN = NAMES + FIRST + SECOND
GIT = "diff --git a/pkg/m.py b/pkg/m.py\nindex 1234567..89abcde 100644\n"
MAIL = f"From {'1' * 40} Mon Sep 17 00:00:00 2001\nFrom: A <a@example.org>\nSubject: Fix\n"


def apply(text, files=None, **keys):
    files = {"pkg/m.py": OLD} if files is None else files
    files = {path: content.encode() for path, content in files.items()} | {"pkg/__init__.py": b""}
    edit = {"op": "apply-diff", "source": "fix.diff"}
    return plan(files, edit, sources={"fix.diff": text.encode()}, **keys)


def outcome(planned):
    assert planned.state == "pending", planned.message
    return {path: planned.text(path) for path in planned.files if path != "pkg/__init__.py"}


KEPT = {
    "a mail with no git header": f"{MAIL}\nUpstream-Status: Pending\n---\n{PLAIN}-- \n2.39.5\n",
    "a mail with no separator": f"{MAIL}\n{PLAIN}--\n2.39.5\n",
    "a series of both forms": f"{MAIL}\n---\n{NAMES}{FIRST}\n{MAIL}\n---\n{GIT}{NAMES}{SECOND}",
    "a mail that mixes the two": f"{MAIL}\n---\n{NAMES}{FIRST}{GIT}{NAMES}{SECOND}",
    "a message that quotes a diff": f"{MAIL}\n{NAMES}@@ -1 +1 @@\n-q\n+r\n---\n{GIT}{PLAIN}",
    "quilt": f"Description: Fix\n---\nIndex: p-1/pkg/m.py\n{'=' * 67}\n{PLAIN}",
    "only an Index line": f"Index: pkg/m.py\n{FIRST}{SECOND}",
    "only a +++ line": PLAIN.partition("\n")[2],
    "a git line that was left as it was": GIT.replace("pkg/", "src/old/") + PLAIN,
    "a header whose hunks were taken out": GIT.replace("m.py", "n.py") + GIT + PLAIN,
    "trimmed lines": re.sub(r"(?m) +$", "", PLAIN),
    "blank lines trimmed off the end": PLAIN.rstrip() + "\n",
    "indented": "Apply this:\n\n" + textwrap.indent(PLAIN, "    "),
    "in a fence": f"```diff\n{PLAIN}```\n",
    "notes below": PLAIN + "\n- sent upstream\n",
    "more context than is counted": f"{NAMES}{FIRST} x0 = 0\n{NAMES}{SECOND}",
    "hunks out of order": NAMES + SECOND + FIRST,
    "a hunk that is all context": PLAIN + "@@ -19 +20 @@\n z = 1\n",
    "a tight @@ line": PLAIN.replace(" @@\n", "@@\n"),
    "bytecode": "Binary files a/pkg/m.pyc and b/pkg/m.pyc differ\n" + PLAIN,
    "a comment between hunks": f"{NAMES}{FIRST}# The second part.\n{SECOND}",
    "a message like a diff": f"{MAIL}\n@@ -1 +1 @@ x\nOnly in a: b.py\n---\n{PLAIN}",
    "lone files that no wheel has": f"Only in b: setup.py\nOnly in b/tests: test_m.py\n{PLAIN}",
    "words after the names": PLAIN.replace("m.py\n", "m.py as released\n"),
    "an original from further up": PLAIN.replace("--- a/", "--- ../old/"),
    "a dated scratch original": PLAIN.replace("a/pkg/m.py", "/tmp/m.py\t2026-06-01 10:00:00"),
    "a stale encoding header": f"Content-Transfer-Encoding: quoted-printable\n\n{PLAIN}",
}


@pytest.mark.parametrize("name", KEPT)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_diff_as_it_is_kept(name, newline):
    assert outcome(apply(KEPT[name].replace("\n", newline))) == {"pkg/m.py": NEW}


@pytest.mark.parametrize(
    "command",
    [
        "diff -rc a b",
        "diff -rp a b",
        "diff -r a b",
        "diff -ru --suppress-blank-empty a b",
        "diff -rc --suppress-blank-empty a b",
        'diff -u "$PWD/a/pkg/m.py" "$PWD/b/pkg/m.py"',
        "git diff --no-index a b",
        "git diff --no-index --no-prefix --stat -p a b",
    ],
)
def test_what_diff_writes(tmp_path_factory, command):
    folder = tmp_path_factory.mktemp("forms")
    write_files(folder, {"a/pkg/m.py": OLD.encode(), "b/pkg/m.py": NEW.encode()})
    text = run("sh", "-c", command, cwd=folder).expect(1).out
    assert outcome(apply(text, versions="1.0")) == {"pkg/m.py": NEW}
    assert apply(text, {"pkg/m.py": NEW}, versions="1.0").state == "fixed"


def test_a_mail_with_the_diff_attached():
    boundary = "-" * 12 + "2.39.5"
    text = f'{MAIL}Content-Type: multipart/mixed; boundary="{boundary}"\n\n--{boundary}\n\n---\n'
    text += f"--{boundary}\nContent-Type: text/x-patch\n\n{GIT}{PLAIN}\n--{boundary}--\n"
    assert outcome(apply(text)) == {"pkg/m.py": NEW}


def encoded(name, encode):
    return f"{MAIL}Content-Transfer-Encoding: {name}\n\n{encode((GIT + PLAIN).encode()).decode()}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (encoded("base64", base64.encodebytes), "attachment is in base64"),
        (encoded("quoted-printable", quopri.encodestring), "attachment is quoted-printable"),
        ("#ifndef NEW\nb = 1\n#else /* NEW */\nb = 2\n#endif /* NEW */\n", "`diff -D`"),
        (re.sub(r"(?m)^(?=.)", "\x1b[1m", PLAIN), "colour"),
        (PLAIN + re.sub(r"(?m)^(?=.)", "\x1b[1m", PLAIN), "colour"),
        (PLAIN.replace("\n", "\r"), "CR alone"),
        ("<!DOCTYPE html>\n", "web page"),
        (FIRST, "names no file for the hunk at line 1"),
        (NAMES + FIRST + "prose\n" + SECOND, "names no file for the hunk at line 12"),
        (NAMES + "@@\n-b = 1\n+b = 2\n", "no line numbers"),
        (PLAIN.replace("-1,6 +1,6", "-1,7 +1,7"), "line 11 does not belong"),
    ],
)
def test_the_error_names_the_cause(text, cause):
    with pytest.raises(BadPatch, match=cause):
        apply(text)


def test_a_deletion_that_does_not_show_the_file():
    text = "diff --git a/pkg/m.py b/pkg/m.py\ndeleted file mode 100644\nindex 1234567..0000000\n"
    planned = apply(text)
    assert planned.state == "refused"
    assert "`git diff -D`" in planned.message
    assert outcome(apply(text.replace("1234567", "e69de29"), {"pkg/m.py": ""})) == {}


@pytest.mark.parametrize("label", ["\t(nonexistent)", "\t(revision 0)", ""])
def test_a_new_file_that_is_not_called_dev_null(label):
    text = f"--- pkg/n.py{label}\n+++ pkg/n.py\t(working copy)\n@@ -0,0 +1 @@\n+n = 1\n"
    after = {"pkg/m.py": OLD, "pkg/n.py": "n = 1\n"}
    assert outcome(apply(text)) == after
    assert apply(text, after).state == "fixed"


def test_svn_deletes_a_file():
    text = "--- pkg/n.py\t(revision 4)\n+++ pkg/n.py\t(nonexistent)\n@@ -1 +0,0 @@\n-n = 1\n"
    assert outcome(apply(text, {"pkg/n.py": "n = 1\n"})) == {}


def test_a_copy_is_of_the_file_before_its_commit():
    edit = GIT + NAMES + FIRST
    copy = "diff --git a/pkg/m.py b/pkg/n.py\ncopy from pkg/m.py\ncopy to pkg/n.py\n"
    edited = OLD.replace("b = 1", "b = 2")
    assert outcome(apply(edit + copy)) == {"pkg/m.py": edited, "pkg/n.py": OLD}
    assert outcome(apply(MAIL + edit + MAIL + copy)) == {"pkg/m.py": edited, "pkg/n.py": edited}


@pytest.mark.parametrize(("old", "new"), [("\r\n", "\n"), ("\n", "\r\n")])
def test_a_change_of_line_ends(old, new):
    text = f"--- a/pkg/go.sh\n+++ b/pkg/go.sh\n@@ -1,2 +1,2 @@\n-a{old}-b{old}+a{new}+b{new}"
    after = {"pkg/go.sh": f"a{new}b{new}"}
    assert outcome(apply(text, {"pkg/go.sh": f"a{old}b{old}"})) == after
    assert apply(text, after).state == "fixed"


def test_a_space_in_a_name_with_no_prefix():
    header = "diff --git pkg/a b.txt pkg/a b.txt\n"
    text = header + "--- pkg/a b.txt\t\n+++ pkg/a b.txt\t\n@@ -1 +1 @@\n-a\n+b\n"
    assert outcome(apply(text, {"pkg/a b.txt": "a\n"})) == {"pkg/a b.txt": "b\n"}
    assert outcome(apply(header + "new file mode 100644\n", {})) == {"pkg/a b.txt": ""}


def test_a_tab_that_has_lost_the_space_before_it():
    text = NAMES + "@@ -1,3 +1,3 @@\n if a:\n\tb = 1\n-\tc = 1\n+\tc = 2\n"
    assert outcome(apply(text, {"pkg/m.py": "if a:\n\tb = 1\n\tc = 1\n"})) == {
        "pkg/m.py": "if a:\n\tb = 1\n\tc = 2\n"
    }


@pytest.mark.parametrize("hunk", ["", "--- a/pkg/run\n+++ b/pkg/run\n@@ -1 +1 @@\n-a\n+b\n"])
def test_a_file_that_the_diff_makes_executable_is_a_doubt(hunk):
    text = "diff --git a/pkg/run b/pkg/run\nold mode 100644\nnew mode 100755\n"
    planned = apply(text + hunk, {"pkg/run": "a\n"})
    assert [doubt.acceptance for doubt in planned.doubts] == ["mode-ignored pkg/run"]
