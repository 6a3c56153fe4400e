import http.server
import re
import threading
from functools import partial

import pytest

from support.environments import PATCHES, UV, build_wheel, run, write_files
from support.indexes import LoopbackIndex, forget_settings
from support.pythons import CACHE

pytestmark = pytest.mark.slow(offline=True)


def module(**values):
    """Nine assignments, of which `size` is the middle one."""
    names = ["a", "b", "c", "d", "size", "e", "f", "g", "h"]
    return "".join(f"{name} = {values.get(name, 1)}\n" for name in names)


OLD, PATCHED = module(), module(size=2)
TEXT = {"op": "replace-text", "files": "pkg/a.py", "find": "size = 1", "with": "size = 2"}


@pytest.fixture
def fix(project):
    project.publish("1", OLD)
    return project.diff("fix", OLD, PATCHED)


def test_widen_grows_the_gate_to_that_release_and_no_further(project, fix):
    for version in ("2", "3", "4"):
        project.publish(version, module(h=version))
    project.install("3")
    before = project.files()
    assert project.update("--check", code=1) == {"fix": "widen"}
    assert project.ran.json["code"] == "update-needed"
    assert project.files() == before

    assert project.update() == {"fix": "widen"}
    assert project.ran.json["patches"][0]["file"] == "patches/fix.toml"
    assert project.update("--check") == {"fix": "none"}
    assert project.applied("3") == module(size=2, h=3)
    assert project.applied("1") == PATCHED
    for version in ("2", "4"):
        project.install(version)
        assert project.env.states() == {"fix": "outdated"}


@pytest.mark.parametrize(
    "new",
    [PATCHED, module(size=2, c=7), module(size="(2)  # Twice.")],
    ids=["same", "other context", "restyled"],
)
def test_retire(project, fix, new):
    project.publish("2", new)
    assert project.update(lock="pkg==2") == {"fix": "retire"}
    assert "delete patches/fix.toml once" in project.ran.out
    assert 'fixed-in = "2"' in fix.read_text()
    assert project.update("--check", lock="pkg==5") == {"fix": "none"}
    assert project.applied("2") == new
    assert project.applied("1") == PATCHED


def test_merge_keeps_the_old_release_covered_and_its_image_verified(project, fix):
    project.publish("2", module(c=7))
    project.publish("3", module(c=7, f=8))
    project.applied("1")
    for version in ("2", "3"):
        assert project.update(lock=f"pkg=={version}") == {"fix": "merge"}
        assert project.update("--check", lock=f"pkg=={version}") == {"fix": "none"}
    project.env.patches("verify", "--strict").expect(0)
    project.env.patches("lint").expect(0)
    assert project.applied("2") == module(size=2, c=7)
    assert project.applied("3") == module(size=2, c=7, f=8)


@pytest.mark.parametrize("source", ["./fix.diff", ".\\\\fix.diff"])
def test_a_merge_keeps_the_old_diff_however_its_path_is_spelled(project, fix, source):
    fix.write_text(fix.read_text().replace("fix.diff", source))
    project.publish("2", module(c=7))
    assert project.update(lock="pkg==2") == {"fix": "merge"}
    assert project.update("--check", lock="pkg==1\npkg==2") == {"fix": ["none", "none"]}


def test_a_merge_between_two_covered_releases_and_inside_a_range(project):
    for version, text in {"1": OLD, "2": module(c=7), "3": OLD}.items():
        project.publish(version, text)
    for versions in (["1", "3"], ">=1,<=3"):
        project.diff("fix", OLD, PATCHED, versions=versions)
        assert project.update(lock="pkg==2") == {"fix": "merge"}
        assert [project.applied(v) for v in "123"] == [PATCHED, module(size=2, c=7), PATCHED]


@pytest.mark.parametrize(
    "new", [module(size=3), {"pkg/b.py": OLD}], ids=["same line", "file is gone"]
)
def test_a_conflict_leaves_that_patch_alone_and_updates_the_others(project, fix, new):
    project.publish("2", new)
    project.env.patch(
        "other", {"op": "write-file", "path": "pkg/n.py", "content": ""}, versions="1"
    )
    before = fix.read_bytes()
    assert project.update(lock="pkg==2", code=1) == {"fix": "rewrite", "other": "widen"}
    assert "next: patches edit pkg --patch fix --lock requirements.txt" in project.ran.err
    assert project.ran.json["code"] == "merge-conflict"
    assert fix.read_bytes() == before
    assert project.update("--check", "other", lock="pkg==2") == {"other": "none"}


@pytest.mark.parametrize("twin", [OLD, PATCHED], ids=["fits elsewhere", "seems made elsewhere"])
def test_a_diff_is_not_carried_to_a_lookalike(project, twin):
    rest = "".join(f"gap{number} = 0\n" for number in range(8)) + twin
    project.publish("1", OLD + rest)
    project.diff("fix", OLD + rest, PATCHED + rest)
    project.publish("2", module(size=3) + rest)
    project.publish("3", module(c=7) + rest)
    assert project.update(lock="pkg==2", code=1) == {"fix": "rewrite"}
    assert project.update(lock="pkg==3") == {"fix": "merge"}
    assert project.applied("3") == module(size=2, c=7) + rest


def test_a_clean_merge_that_loses_a_name_is_a_rewrite(project):
    head = "import os\n\n\n\n"
    project.publish("1", head + OLD)
    project.diff("fix", head + OLD, head + module(size="os.sep"))
    project.publish("2", module(c=7))
    assert project.update(lock="pkg==2", code=1) == {"fix": "rewrite"}
    assert "`os`" in project.ran.err


@pytest.mark.parametrize(
    ("added", "upstream", "action"),
    [
        ("timeout = 600\n", "timeout = 600\n", "rewrite"),
        ("import os\n", "import os\n", "rewrite"),
        ("def wait():\n    return 1\n", "def wait(n):\n    return n\n", "rewrite"),
        ("timeout = 600\n", "def wait():\n    timeout = 600\n", "widen"),
    ],
)
def test_code_that_upstream_has_added_elsewhere_is_not_repeated(project, added, upstream, action):
    project.publish("1", OLD)
    project.diff("fix", OLD, OLD.replace("size", f"{added}size"))
    project.publish("2", OLD + upstream)
    assert project.update("--check", lock="pkg==2", code=1) == {"fix": action}


def test_a_merge_that_no_diff_can_give_is_not_saved_as_a_whole_file(project):
    end = "x = 1\ny = 1\nz = 1\n"
    project.publish("1", f"{OLD}w = 1\nend = 1\n")
    project.diff("fix", f"{OLD}w = 1\nend = 1\n", f"{OLD}w = 1\nend = 1\nadded = 1\n{end}end = 1\n")
    project.publish("2", f"{OLD}{end}end = 1\nadded = 1\n{end}end = 1\n")
    project.update(lock="pkg==2", code=1)
    assert "no diff gives the merged files" in project.ran.err


def test_a_definition_that_the_patch_moves_and_upstream_removes_is_not_brought_back(project):
    function = "def wait():\n    pass\n"
    project.publish("1", function + OLD)
    project.diff("fix", function + OLD, OLD + function)
    project.publish("2", OLD)
    assert project.update(lock="pkg==2", code=1) == {"fix": "rewrite"}
    assert "removed `def wait`" in project.ran.err


def test_a_diff_without_context_is_merged_not_placed_by_its_line_number(project):
    project.publish("1", OLD)
    project.diff("fix", OLD, OLD.replace("e = 1\nf", "e = 1\nx = 1\nf"), context=0)
    project.publish("2", "top = 1\n" + OLD)
    assert project.update(lock="pkg==2") == {"fix": "merge"}
    assert all("e = 1\nx = 1\nf" in project.applied(version) for version in "12")


FUNCTION = "def size():\n    return {}\n"


@pytest.mark.parametrize(
    "edit",
    [
        {"op": "write-file", "path": "pkg/a.py", "content": FUNCTION.format(2)},
        {"op": "replace-definition", "files": "pkg/a.py", "name": "size"}
        | {"code": FUNCTION.format(2)},
    ],
    ids=lambda edit: edit["op"],
)
def test_an_edit_that_relied_on_the_exact_gate_gets_the_old_releases_digest(project, edit):
    for version, value in {"1": 1, "2": 9, "3": 1}.items():
        project.publish(version, FUNCTION.format(value))
    project.publish("2.1", {})
    project.env.patch("fix", edit, versions="1")
    assert project.update(lock="pkg==2", code=1) == {"fix": "rewrite"}
    assert project.update(lock="pkg==2.1", code=1) == {"fix": "rewrite"}
    assert project.update(lock="pkg==3") == {"fix": "widen"}
    assert project.applied("1") == project.applied("3") == FUNCTION.format(2)


def test_patches_that_build_on_each_other(project, fix):
    project.diff("more", PATCHED, module(size=2, f=5))
    project.publish("2", module(size=3))
    project.publish("3", module(c=7))
    project.publish("4", module(c=7, size=2))
    assert project.update(lock="pkg==2", code=1) == {"fix": "rewrite", "more": "rewrite"}
    assert "--patch fix" in project.ran.json["patches"][1]["next"]
    assert project.update("more", lock="pkg==3", code=1) == {"more": "rewrite"}
    assert project.update(lock="pkg==3") == {"fix": "merge", "more": "widen"}
    assert project.update(lock="pkg==4") == {"fix": "retire", "more": "widen"}
    assert project.applied("3") == project.applied("4") == module(c=7, size=2, f=5)


def test_a_conflict_does_not_hold_up_a_patch_for_other_lines_of_the_file(project):
    project.publish("1", OLD)
    project.diff("first", OLD, module(a=2))
    project.diff("second", OLD, module(h=2))
    project.publish("2", module(a=3, f=3))
    assert project.update(lock="pkg==2", code=1) == {"first": "rewrite", "second": "merge"}


def test_a_patch_of_comments_is_not_taken_for_restyled(project):
    project.publish("1", OLD)
    project.diff("fix", OLD, module(size="1  # type: int"))
    project.publish("2", module(size="(1)"))
    assert project.update(lock="pkg==2", code=1) == {"fix": "rewrite"}


def test_a_patch_is_not_retired_on_another_patchs_work_or_on_an_edit_in_place(project, fix):
    project.diff("twin", OLD, PATCHED)
    project.publish("2", OLD)
    project.install("2")
    assert project.update("--check", code=1) == {"fix": "widen", "twin": "widen"}
    (project.env.site / "pkg/a.py").write_text(PATCHED)
    assert project.update(code=1) == {"fix": None, "twin": None}
    assert project.ran.json["code"] == "edited-in-place"


def test_a_merge_does_not_retire_a_patch_on_another_patchs_work(project, fix):
    project.env.patch("early", TEXT, versions="2")
    project.publish("2", module(c=7))
    assert project.update(lock="pkg==2", code=1) == {"early": "none", "fix": "rewrite"}


def test_if_gone_does_not_turn_changed_context_into_a_fix(project):
    project.publish("1", OLD)
    project.diff("fix", OLD, PATCHED, if_gone="skip")
    project.publish("2", module(c=7))
    project.publish("3", "other = 1\n")
    assert project.update(lock="pkg==2\npkg==3") == {"fix": ["merge", "retire"]}


def test_checks_run_on_the_patched_code_and_only_with_an_environment(project):
    check = {"run": "from pkg import a, b\nassert a.size + a.h + b.value == 4"}
    data = {"op": "write-file", "path": "pkg/b.py", "content": "value = 1\n"}
    for version, text in {"1": OLD, "2": module(h=9), "3": OLD}.items():
        project.publish(version, text)
    project.diff("fix", OLD, PATCHED, data, checks=[check])
    project.install("2")
    before = project.files()
    assert project.update(code=1) == {"fix": "rewrite"}
    assert project.ran.json["code"] == "check-failed"
    assert project.files() == before

    project.update("--check", lock="pkg==2", code=1)
    assert project.ran.json["patches"][0]["checks"] == "not-run"
    assert "checks were not run" in project.ran.out
    project.install("3")
    assert project.update() == {"fix": "widen"}
    assert project.ran.json["patches"][0]["checks"] == "passed"


def test_a_failing_check_stops_a_retirement(project):
    project.publish("1", OLD)
    project.publish("2", module(size=2, h=9))
    project.env.patch(
        "fix", TEXT, versions="1", checks=[{"run": "from pkg.a import h\nassert h < 9"}]
    )
    project.install("2")
    assert project.update(code=1) == {"fix": "rewrite"}


CALLS = "def first():\n    return {}\n\n\ndef second():\n    return {}\n"
SWAP = {"op": "replace-code", "files": "pkg/a.py", "find": "min(1, 2)", "with": "max(1, 2)"}


@pytest.mark.parametrize(
    ("new", "action"),
    [
        (CALLS.format("max(1, 2)", "0"), "retire"),
        (CALLS.format("max(1, 2)", "0").replace("first()", "first(n=0)"), "retire"),
        (CALLS.format("max(1,  2)  # Larger.", "0"), "retire"),
        (CALLS.format("min(1, 2, 3)", "max(1, 2)"), "rewrite"),
    ],
    ids=["same", "the line above has changed", "restyled", "at another place"],
)
def test_a_result_that_only_seems_to_be_there_is_settled_by_the_old_release(project, new, action):
    project.publish("1", CALLS.format("min(1, 2)", "0"))
    project.publish("2", new)
    project.env.patch("fix", SWAP)
    project.install("2")
    assert project.env.patches("apply", "--json").expect(1).json["code"] == "seems-fixed"
    assert project.update(code=int(action == "rewrite")) == {"fix": action}
    project.env.patches("apply").expect(int(action == "rewrite"))
    assert "`patches update`" not in project.ran.text


@pytest.mark.parametrize(
    ("new", "action"),
    [
        (module(a=5).replace("size = 1\n", ""), "retire"),
        (module(size=3), "rewrite"),
        (module(size=3, d=5), "rewrite"),
        ("other = 1\n", "rewrite"),
    ],
    ids=["removed", "changed", "changed with its neighbour", "all is gone"],
)
def test_a_line_that_upstream_has_changed_is_not_one_that_it_has_removed(project, new, action):
    project.publish("1", OLD)
    project.publish("2", new)
    project.env.patch("fix", TEXT | {"find": "size = 1\n", "with": ""}, versions="1")
    assert project.update(lock="pkg==2", code=int(action == "rewrite")) == {"fix": action}


def test_an_edit_that_upstream_has_is_dropped_and_the_others_stay(project):
    project.publish("1", CALLS.format("min(1, 2)", "0") + OLD)
    project.publish("2", CALLS.format("max(1, 2)", "0") + OLD)
    project.env.patch("fix", SWAP, TEXT, versions="1")
    assert project.update(lock="pkg==2") == {"fix": "merge"}
    patched = CALLS.format("max(1, 2)", "0") + PATCHED
    assert project.applied("1") == project.applied("2") == patched


def test_a_new_doubt_stops_it_and_the_accepted_ones_survive(project):
    calls = "import os\n\n\ndef f():\n    return abs({})\n"
    for version, argument in {"1": "os.getpid()", "2": "os.getpid() ", "3": "1"}.items():
        project.publish(version, calls.format(argument))
    twice = {"op": "replace-code", "files": "pkg/a.py", "find": "abs($x)", "with": "max($x, -$x)"}
    file = project.env.patch("fix", twice, versions="3", accept="hunk-moved g")
    project.update(lock="pkg==3\n")
    file.write_text(file.read_text().replace('"3"', '"0"'))
    assert project.update(lock="pkg==1", code=1) == {"fix": "rewrite"}
    line = re.search(r"accept = .*", project.ran.err)[0]
    assert "hunk-moved g" in line
    file.write_text(file.read_text().replace('accept = "hunk-moved g"', line))
    assert project.update(lock="pkg==1\npkg==2") == {"fix": ["widen", "widen"]}
    assert line in file.read_text()
    project.applied("2")


@pytest.mark.parametrize("lock", [None, "pkg==1"])
def test_another_distributions_folder_is_off_limits(project, lock):
    project.publish("1", OLD)
    project.install("1")
    project.env.add("other", "1", {"other/__init__.py": ""})
    project.env.patch("fix", {"op": "write-file", "path": "other/new.py", "content": ""})
    assert project.update("--check", lock=lock, code=1) == {"fix": "rewrite"}


@pytest.mark.parametrize(
    ("check", "new", "action"),
    [
        ("assert a.size > 1", 3, "retire"),
        ("assert a.size == 2", 3, "rewrite"),
        ("assert a.size > 0", 3, "rewrite"),
        ("assert a.size == 3", 3, "rewrite"),
    ],
    ids=["needless", "still needed", "passes anyway", "never passed"],
)
def test_a_check_that_needed_the_patch_and_no_longer_does_retires_it(project, check, new, action):
    project.publish("1", {"pkg/a.py": f"{OLD}import helper\n", "helper.py": ""})
    project.publish("2", module(size=new))
    project.env.patch("fix", TEXT, versions="1", checks=[{"run": f"from pkg import a\n{check}"}])
    project.install("2")
    assert project.update(code=int(action == "rewrite")) == {"fix": action}
    project.env.patches("apply").expect(int(action == "rewrite"))


def test_a_check_that_needs_several_patches_retires_only_the_needless_one(project):
    project.publish("1", OLD)
    project.publish("2", module(size=3))
    project.install("2")
    project.env.add("other", "1", {"other.py": OLD})
    checks = [{"run": "import other, pkg.a as a\nassert min(a.size, a.h, other.size) > 1"}]
    project.env.patch("a", TEXT, versions="1", checks=checks)
    project.env.patch("b", TEXT | {"find": "h = 1", "with": "h = 2"}, versions="1", checks=checks)
    project.env.patch("c", TEXT | {"files": "other.py"}, package="other", checks=checks)
    assert project.update() == {"a": "retire", "b": "widen", "c": "none"}
    project.env.patches("apply").expect(0)


def test_checks_do_not_see_a_top_level_module_that_the_patch_deletes(project):
    for version in "12":
        project.publish(version, {"pkg/a.py": "__import__('ex' + 'tra')\n", "extra.py": ""})
    delete = {"op": "delete-file", "files": "extra.py"}
    project.env.patch("fix", delete, versions="1", checks=[{"import": "pkg.a"}])
    project.install("2")
    assert project.update(code=1) == {"fix": "rewrite"}
    assert project.ran.json["code"] == "check-failed"


def test_a_lower_bound_that_upstream_has_raised_is_not_overridden_in_silence(project):
    for version, wanted in {"1": "dep (>=1,<2)", "2": "dep<3,>=1", "3": "dep>=1.5,<3"}.items():
        build_wheel(project.wheels, "pkg", version, {"pkg/a.py": ""}, [wanted])
    relax = {"op": "change-requirement", "name": "dep", "specifier": ">=1"}
    project.env.patch("fix", relax, versions="1")
    assert project.update(lock="pkg==2") == {"fix": "widen"}
    assert project.update(lock="pkg==3", code=1) == {"fix": "rewrite"}
    assert 'accept = ["raised-bound dep>=1.5"]' in project.ran.err
    project.env.patch("fix", relax | {"specifier": ">=1.5"}, versions="1")
    assert project.update(lock="pkg==3") == {"fix": "widen"}


def test_a_release_that_cannot_be_tried_fails_the_check(project, fix):
    (project.wheels / "pkg-1-py3-none-any.whl").unlink()
    assert project.update("--check", lock="pkg==1", code=1) == {"fix": None}


def test_a_result_for_each_version_and_a_cause_for_each_other_pin(project, fix):
    project.publish("2", PATCHED)
    project.publish("3", OLD)
    lock = 'pkg==2; python_version < "3.11"\npkg==3; python_version >= "3.11"\n'
    assert project.update(lock=lock) == {"fix": ["retire", "widen"]}
    assert project.applied("3") == PATCHED
    assert project.update("--check", lock=lock) == {"fix": ["none", "none"]}
    patched = "./gone/pkg-3+patched.0123456789ab-py3-none-any.whl"
    assert project.update("--check", lock=patched, code=1) == {"fix": "none"}
    assert "is not at hand" in project.ran.err
    for pin, cause in {
        "pkg @ git+https://git.example/pkg": "a git repository",
        "-e ./pkg": "a path",
        "pkg>=1": "not pinned",
        "pkg==9": "does not have it",
        "other==1": "pins none of the patches' packages",
    }.items():
        project.update(lock=pin, code=1)
        assert cause in project.ran.err


def test_a_pinned_wheel_that_is_older_than_its_patch_fails_the_check(project, fix):
    project.env.patches("wheel", "pkg==1", "--out", "wheels").expect(0)
    pin = f"./wheels/{next(project.root.glob('wheels/*.whl')).name}"
    assert project.update("--check", lock=pin) == {"fix": "none"}
    project.diff("fix", OLD, module(size=3))
    project.update("--check", lock=pin, code=1)
    assert project.ran.json["code"] == "stale-wheel"
    assert project.ran.err.count("error:") == 1

    fix.unlink()
    project.env.patch("other", TEXT, package="other", optional=True)
    project.update("--check", lock=pin, code=1)
    assert "fix: pkg 1+patched" in project.ran.err


def test_releases_with_only_an_sdist(project, monkeypatch):
    project.diff("fix", OLD, PATCHED)
    with LoopbackIndex(project.root / "served") as index:
        forget_settings(monkeypatch, project.root)
        monkeypatch.setenv("PIP_INDEX_URL", index.url)
        for version, text in {"1": OLD, "2": module(c=7), "3": module(size=3)}.items():
            index.publish_sdist("pkg", version, {"pkg/__init__.py": "", "pkg/a.py": text})
        assert project.update(lock="pkg==2") == {"fix": "merge"}
        project.env.patches("edit", "pkg", "--patch", "fix", "--release", "3", "--dir", "copy")
        (project.root / "copy/pkg/a.py").write_text(module(size=6))
        project.env.patches("commit", "copy").expect(0)
        assert project.update("--check", lock="pkg==3") == {"fix": "none"}


@pytest.mark.parametrize("fault", ["503", "hash"])
def test_a_covered_release_that_fails_to_come_fails_the_check(project, fix, monkeypatch, fault):
    with LoopbackIndex(project.root / "served") as index:
        forget_settings(monkeypatch, project.root)
        monkeypatch.setenv("PIP_INDEX_URL", index.url)
        monkeypatch.setenv("PIP_RETRIES", "0")
        index.publish("pkg", "1", {"pkg/a.py": OLD})
        index.status = 503 if fault == "503" else index.status
        lock = f"pkg==1 --hash=sha256:{'0' * 64}" if fault == "hash" else "pkg==1"
        assert project.update("--check", lock=lock, code=1) == {"fix": None}


def test_gates_that_do_not_call_for_the_release(project):
    project.publish("1", OLD)
    project.publish("2", OLD)
    project.env.patch("older", TEXT, versions="3")
    project.env.patch("quiet", TEXT, versions="1", if_newer="skip")
    project.env.patch("unmet", TEXT, versions="1", when="numpy>=2")
    project.env.patch("x-absent", TEXT, package="absent", optional=True)
    assert set(project.update("--check", lock="pkg==2\nnumpy==1").values()) == {"none"}
    assert project.update("quiet", lock="pkg==2") == {"quiet": "widen"}


def test_patches_for_different_pythons_may_change_the_same_line(project):
    project.publish("1", OLD)
    project.publish("2", OLD)
    project.env.patch("new", TEXT, versions="1", environment="python_version >= '3.12'")
    other = TEXT | {"with": "size = 3"}
    project.env.patch("old", other, versions="1", environment="python_version < '3.12'")
    assert project.update(lock="pkg==2") == {"new": "widen", "old": "widen"}


def test_without_the_old_wheel_a_diff_that_fits_is_widened_but_not_into_another_function(project):
    body = "".join(f"    {line}\n" for line in OLD.splitlines())
    old = f"def first():\n{body}"
    project.diff("fix", old, old.replace("size = 1", "size = 2"))
    for version, name, action in (("2", "first", "widen"), ("3", "other", "rewrite")):
        project.publish(version, old.replace("first", name)).unlink()
        project.install(version)
        assert project.update("--check", code=1) == {"fix": action}


def test_annotations_under_github_actions(project, fix):
    project.publish("2", OLD)
    project.update("--check", lock="pkg==2", code=1, env={"GITHUB_ACTIONS": "true"})
    assert "::error file=patches/fix.toml,line=2::widen" in project.ran.text


def test_a_rewrite_is_annotated_on_its_edit_with_the_next_command(project, fix):
    other = '[[edit]]\nop = "write-file"\npath = "pkg/b.py"\ncontent = "b = 1"\n'
    diff = '[[edit]]\nop = "apply-diff"\nsource = "fix.diff"\n'
    fix.write_text(f'package = "pkg"\nversions = "1"\nreason = "Why."\n{other}{diff}')
    project.publish("2", {"pkg/other.py": ""})
    project.update(lock="pkg==2", code=1, env={"GITHUB_ACTIONS": "true"})
    (line,) = [line for line in project.ran.err.splitlines() if line.startswith("::")]
    assert line.startswith("::error file=patches/fix.toml,line=8::rewrite")
    assert "next: patches edit pkg --patch fix" in line


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            {"pkg/_core/b.py": f"{OLD}more = 1\n", "pkg/c.py": ""},
            "moved this code to pkg/_core/b.py",
        ),
        ({"pkg/c.py": "other = 1\n"}, "removed this file since 1"),
    ],
)
def test_a_rewrite_says_what_became_of_the_file(project, fix, files, cause):
    project.publish("2", files)
    assert project.update(lock="pkg==2", code=1) == {"fix": "rewrite"}
    assert f"pkg/a.py: upstream has {cause}" in project.ran.err


@pytest.mark.parametrize("installed", [None, "1", "2"], ids=["no environment", "behind", "synced"])
def test_with_no_arguments_from_any_folder_of_the_project(project, fix, installed):
    project.publish("2", module(c=7))
    write_files(project.root, {"requirements.txt": "pkg==2\n", "src/app/main.py": ""})
    if installed:
        project.install(installed)
        project.env.prefix.rename(project.root / ".venv")
    ran = run(PATCHES, "update", cwd=project.root / "src/app").expect(0)
    assert "merge    fix (pkg 2)" in ran.out
    assert ("lock: ../../requirements.txt" in ran.out) == (installed != "2")
    assert "fix-2.diff" in project.files()


def test_latest_passes_over_pre_releases(project, fix):
    project.publish("2", OLD)
    project.publish("3rc1", PATCHED)
    assert project.update("--latest") == {"fix": "widen"}
    assert project.ran.json["patches"][0]["version"] == "2"


def test_cached_wheels_need_no_index_and_a_dead_index_changes_nothing(project, fix, monkeypatch):
    for version, text in {"1": OLD, "2": module(c=7), "3": OLD}.items():
        build_wheel(project.root / "served/pkg", "pkg", version, {"pkg/a.py": text})
    monkeypatch.delenv("PIP_NO_INDEX")
    monkeypatch.delenv("PIP_FIND_LINKS")
    monkeypatch.setenv("PIP_RETRIES", "0")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=project.root / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("PIP_INDEX_URL", f"http://me:secret@127.0.0.1:{server.server_port}/")
        assert project.update("--check", lock="pkg==2", code=1) == {"fix": "merge"}
        server.shutdown()
    before = project.files()
    assert project.update("--check", lock="pkg==2", code=1) == {"fix": "merge"}
    assert project.update(lock="pkg==2\npkg==3", code=1) == {"fix": ["merge", None]}
    assert "refused" in project.ran.err
    assert "secret" not in project.ran.text
    assert project.update("--latest", code=1) == {"fix": None}
    assert project.files() == before


@pytest.mark.slow
@pytest.mark.parametrize("lock", ["uv.lock", "pylock.toml", "requirements.txt"])
def test_a_real_release_in_the_lock_files_that_uv_writes(env, lock):
    project = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\n'
    (env.root / "pyproject.toml").write_text(project + 'dependencies = ["six==1.17.0"]\n')
    run(UV, *(["lock"] if lock == "uv.lock" else ["export", "-o", lock]), cwd=env.root).expect(0)
    edit = {"op": "replace-text", "files": "six.py", "find": "Benjamin Peterson <", "with": "B. <"}
    env.patch("author", edit, package="six", versions="1.16.0")
    ran = env.patches("update", "--lock", lock, env={"XDG_CACHE_HOME": CACHE}).expect(0)
    assert ran.out.startswith("widen    author (six 1.17.0)")
    env.install("six==1.17.0")
    env.patches("apply").expect(0)
    assert env.run("import six; print(six.__author__)").out.startswith("B. <")
