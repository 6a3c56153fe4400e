import shlex

import pytest

from hatch_patches.plan.diff import unified_diff

pytestmark = pytest.mark.slow(offline=True)

OLD = "".join(f"{name} = 1\n" for name in ["a", "b", "c", "size", "d", "e", "f"])
PATCHED, NEW, RESOLVED = (OLD.replace("size = 1", f"size = {size}") for size in (2, 10, 20))


@pytest.fixture
def conflict(project):
    project.publish("1", {"pkg/a.py": OLD, "pkg/b.py": "x = 1\n"})
    project.publish("2", {"pkg/a.py": NEW, "pkg/b.py": "x = 1\n"})
    other = {"op": "replace-text", "files": "pkg/b.py", "find": "x = 1", "with": "x = 2"}
    return project.diff("fix", OLD, PATCHED, other)


def commit(project, code=0):
    return project.env.patches("commit", "copy").expect(code)


@pytest.mark.parametrize("lock", [None, "pkg==2"])
def test_from_the_printed_command_to_a_patch_for_both_releases(project, conflict, lock):
    if not lock:
        project.install("2")
    project.update(lock=lock, code=1)
    command = shlex.split(project.ran.json["patches"][0]["next"])[1:]
    assert "conflict: " in project.env.patches(*command, "--dir", "copy").expect(0).err
    file = project.root / "copy/pkg/a.py"
    assert "<<<<<<< pkg 2\nsize = 10\n=======\nsize = 2\n>>>>>>> fix\n" in file.read_text()

    before = project.files()
    assert "conflict markers are left in pkg/a.py:4" in commit(project, 1).err
    file.write_text(RESOLVED + "=======\n")
    assert "conflict markers" in commit(project, 1).err
    assert project.files() == before

    for text in (PATCHED, RESOLVED):  # A second commit from the copy amends the first.
        file.write_text(text)
        commit(project)
    assert sorted(project.files()) == ["fix-2.diff", "fix.diff", "fix.toml"]
    assert conflict.read_text().count("replace-text") == 1
    assert project.update("--check", lock="pkg==1\npkg==2") == {"fix": ["none", "none"]}
    assert [project.applied(version) for version in "12"] == [PATCHED, RESOLVED]
    assert project.applied("2", "pkg/b.py") == "x = 2\n"


def test_edit_goes_by_the_lock_that_the_environment_has_yet_to_follow(project, conflict):
    project.install("1")
    (project.root / ".venv").symlink_to(project.env.prefix)
    (project.root / "requirements.txt").write_text("pkg==2")
    ran = project.env.patches("edit", "pkg", "--patch", "fix", "--dir", "copy").expect(0)
    assert "copied pkg 2" in ran.err
    (project.root / "copy/pkg/a.py").write_text(RESOLVED)
    commit(project)
    assert [project.applied(version) for version in "12"] == [PATCHED, RESOLVED]


def test_with_no_wheel_to_merge_from_the_edits_that_do_not_fit_are_listed(project, conflict):
    (project.wheels / "pkg-1-py3-none-any.whl").unlink()
    project.install("2")
    project.update(code=1)
    command = shlex.split(project.ran.json["patches"][0]["next"])[1:]
    assert "nothing to merge" in project.env.patches(*command, "--dir", "copy").expect(0).err
    rejects = project.root / "copy/edits.rej"
    assert "+size = 2" in rejects.read_text()
    assert "replace-text" not in rejects.read_text()

    (project.root / "copy/pkg/a.py").write_text(RESOLVED)
    assert "edits.rej lists" in commit(project, 1).err
    rejects.unlink()
    commit(project)
    assert [project.applied(version) for version in "12"] == [PATCHED, RESOLVED]
    assert project.applied("2", "pkg/b.py") == "x = 2\n"


def test_amending_the_only_release_replaces_the_diff(project, conflict):
    project.applied("1")
    project.env.patches("edit", "pkg", "--patch", "fix", "--dir", "copy").expect(0)
    assert (project.root / "copy/pkg/a.py").read_text() == PATCHED
    assert project.env.patches("commit", "copy", "--json").json["code"] == "no-change"
    (project.root / "copy/pkg/a.py").write_text(RESOLVED)
    commit(project)
    assert sorted(project.files()) == ["fix.diff", "fix.toml"]
    assert "-version" not in conflict.read_text()
    assert project.applied("1") == RESOLVED


@pytest.mark.parametrize(
    "edit",
    [
        {"op": "write-file", "path": "pkg/a.py", "content": PATCHED},
        {"op": "replace-text", "files": "pkg/a.py", "find": "size = 1\n", "with": "size = 2\n"},
    ],
    ids=lambda edit: edit["op"],
)
def test_any_op_can_be_resolved(project, conflict, edit):
    project.env.patch("fix", edit, versions="1")
    project.install("2")
    project.env.patches("edit", "pkg", "--patch", "fix", "--dir", "copy").expect(0)
    assert "<<<<<<<" in (project.root / "copy/pkg/a.py").read_text()
    (project.root / "copy/pkg/a.py").write_text(RESOLVED)
    commit(project)
    assert [project.applied(version) for version in "12"] == [PATCHED, RESOLVED]


def test_a_change_to_another_file_keeps_the_edits_as_they_are_written(project, conflict):
    edit = {"op": "replace-text", "files": "pkg/a.py", "find": "size = 1", "with": "size = 2"}
    project.env.patch("fix", edit, versions="1")
    project.install("1")
    project.env.patches("edit", "pkg", "--patch", "fix", "--dir", "copy").expect(0)
    (project.root / "copy/pkg/b.py").write_text("x = 5\n")
    commit(project)
    assert "replace-text" in conflict.read_text()
    assert (project.applied("1"), project.applied("1", "pkg/b.py")) == (PATCHED, "x = 5\n")


CODEMOD = """\
import libcst as cst


class Double(cst.CSTTransformer):
    def leave_Assign(self, _, node):
        is_size = node.targets[0].target.value == "size"
        return node.with_changes(value=cst.Integer("2")) if is_size else node
"""
UPSTREAM = (
    "Subject: Double it\n\n" + unified_diff("pkg/a.py", OLD.encode(), PATCHED.encode()).decode()
)


@pytest.mark.parametrize(
    ("edit", "content"),
    [
        ({"op": "codemod", "files": "pkg/a.py", "source": "fix.py"}, CODEMOD),
        ({"op": "write-file", "path": "pkg/a.py", "source": "a.py"}, PATCHED),
        ({"op": "apply-diff", "source": "fix.diff"}, UPSTREAM),
    ],
    ids=["codemod", "file", "upstream diff"],
)
def test_a_source_that_the_user_wrote_is_never_lost(project, conflict, edit, content):
    project.env.patch("fix", edit, versions="1")
    (source := project.root / "patches" / edit["source"]).write_text(content)
    project.install("1")
    project.env.patches("edit", "pkg", "--patch", "fix", "--dir", "copy").expect(0)
    (project.root / "copy/pkg/a.py").write_text(RESOLVED)
    assert f"no patch names patches/{source.name} any more" in commit(project).out
    assert source.read_text() == content
    assert project.applied("1") == RESOLVED


def test_a_binary_file_that_both_sides_change_is_not_passed_over(project):
    for version in "12":
        project.publish(version, {"pkg/a.png": b"\0" + version.encode()})
    project.env.patch(
        "fix", {"op": "write-file", "path": "pkg/a.png", "content": "\0"}, versions="1"
    )
    project.env.patches("edit", "pkg", "--patch", "fix", "--release", "2", "--dir", "copy").expect(
        0
    )
    assert "edits.rej lists" in commit(project, 1).err


def test_taking_upstreams_side_retires_the_patch(project, conflict):
    project.diff("fix", OLD, PATCHED)
    project.env.patches("edit", "pkg", "--patch", "fix", "--release", "2", "--dir", "copy").expect(
        0
    )
    (project.root / "copy/pkg/a.py").write_text(NEW)
    assert "retired" in commit(project).out
    assert [project.applied(version) for version in "12"] == [PATCHED, NEW]


def test_a_patch_is_resolved_on_top_of_those_before_it(project, conflict):
    project.diff("early", OLD, "top = 1\n" + OLD, context=1, versions=["1", "2"])
    project.install("2")
    project.env.patches("edit", "pkg", "--patch", "fix", "--dir", "copy").expect(0)
    assert (project.root / "copy/pkg/a.py").read_text().startswith("top = 1\n")
    (project.root / "copy/pkg/a.py").write_text("top = 1\n" + RESOLVED)
    commit(project)
    assert project.applied("2") == "top = 1\n" + RESOLVED


def test_bad_input(project, conflict):
    project.install("2")
    edit = project.env.patches
    assert "did you mean `fix`" in edit("edit", "pkg", "--patch", "fi").expect(2).err
    assert "is not for six" in edit("edit", "six", "--patch", "fix").expect(2).err
    assert "go with --patch" in edit("edit", "pkg", "--release", "2").expect(2).err
    assert (
        "does not have it" in edit("edit", "pkg", "--patch", "fix", "--release", "7").expect(1).err
    )
    edit("edit", "pkg", "--patch", "fix", "--dir", "copy").expect(0)
    project.diff("fix", OLD, RESOLVED)
    assert "other edits than when" in commit(project, 2).err


def test_edit_warns_of_a_file_that_was_edited_in_place(project, conflict):
    project.install("1")
    (project.env.site / "pkg/b.py").write_text("x = 5\n")
    ran = project.env.patches("edit", "pkg", "--dir", "copy").expect(0)
    assert "pkg/b.py: the file was edited in place" in ran.err
