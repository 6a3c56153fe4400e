"""RECORD as installers and accidents leave it, and files that differ from it."""

import re
import sys

import pytest

from support.environments import run, write_files
from support.samples import FILES, assert_records_true, new_file, swap, value, whole_core

pytestmark = pytest.mark.slow(offline=True)

RECORD = "pkg-1.0.dist-info/RECORD"
EVERY_FILE = {"op": "replace-text", "files": "pkg/**", "find": " = ", "with": " = 2*", "count": "+"}


@pytest.mark.parametrize("start", ["{site}/", "../site-packages/", "{link}/", "/moved/away/"])
def test_rows_with_absolute_or_roundabout_paths(pkg, start):
    (pkg.root / "link").symlink_to(pkg.site)
    start = start.format(site=pkg.site, link=pkg.root / "link")
    rows = (pkg.site / RECORD).read_text().splitlines(keepends=True)
    (pkg.site / RECORD).write_text("".join(start + row for row in rows) + "../../../bin/python,,\n")
    before = pkg.snapshot()
    pkg.patch("a", EVERY_FILE, new_file())
    for command in ("apply", "verify"):
        assert pkg.patches(command, "--json").expect(0).json["warnings"] == []
    assert (value(pkg), value(pkg, "THREE", "pkg.other")) == ("oneone", "threethree")
    assert (pkg.site / RECORD).read_text().count("pkg/core.py") == 1
    if "moved" not in start:
        assert_records_true(pkg.site)
    pkg.patches("revert").expect(0)
    assert pkg.snapshot() == before


@pytest.mark.parametrize("cut_at", ["pkg/other.py", "her.py"])
@pytest.mark.parametrize("files", ["pkg/**", "pkg/", ["pkg/core.py", "pkg/other.py"]])
def test_a_record_that_is_cut_short(pkg, cut_at, files):
    text = (pkg.site / RECORD).read_text()
    (pkg.site / RECORD).write_text(text[: text.index(cut_at)])
    pkg.patch("a", EVERY_FILE | {"files": files})
    ran = pkg.patches("apply", "--json").expect(1)
    assert (ran.json["code"], value(pkg)) == ("record-damaged", "one")
    assert "pkg/other.py" in ran.err

    pkg.patch("a", swap())
    pkg.patches("apply").expect(0)


def test_a_file_that_a_sound_looking_record_lacks(pkg):
    (pkg.site / RECORD).write_text(re.sub("pkg/other.*\n", "", (pkg.site / RECORD).read_text()))
    pkg.add("plugin", "1.0", {"pkg/plugin.py": "X = 1\n"})
    pkg.patch("a", EVERY_FILE)
    for command in ("apply", "verify"):
        (problem,) = pkg.patches(command, "--json").expect(1).json["patches"][0]["problems"]
        assert problem["remedy"] == {"accept": ["unlisted-file pkg/other.py"]}
    pkg.patch("a", EVERY_FILE | {"files": ["pkg/**", "!pkg/other.py"]})
    assert pkg.patches("apply", "--json").expect(0).json["warnings"] == []


def test_a_leftover_sed_line_is_no_upstream_fix(pkg):
    run("sed", "-i", "s/one/uno/", pkg.site / "pkg/core.py").expect(0)
    pkg.patch("a", whole_core("uno"), versions="1.0")
    for command in ("apply", "verify"):
        ran = pkg.patches(command, "--json").expect(1)
        assert ran.states == {"a": "refused"}
        assert "pkg/core.py: the file was edited in place" in ran.err
        assert "reinstall pkg" in ran.err and "retire" not in ran.text

    keys = {"versions": "1.0", "accept": "edited-in-place pkg/core.py"}
    pkg.patch("a", whole_core("uno"), **keys)
    pkg.patch("b", swap("two", "dos"), **keys)
    assert pkg.patches("apply", "--json").expect(0).states == {"a": "skipped", "b": "applied"}
    assert pkg.states() == {"a": "skipped", "b": "applied"}
    pkg.patch("a", whole_core("uno"), checks=[{"run": "assert False"}], **keys)
    assert pkg.patches("verify", "--json").expect(1).states["a"] == "failed"


def test_only_the_files_that_bear_on_a_patch_are_doubted(pkg):
    run("sed", "-i", "s/three/tres/", pkg.site / "pkg/other.py").expect(0)
    pkg.patch("a", whole_core("one"), versions="1.0")
    pkg.patch("b", swap("two", "dos", files="pkg/**"))
    pkg.patches("apply", "b", "--dry-run").expect(0)
    (pkg.root / "patches/b.toml").unlink()
    ran = pkg.patches("apply", "--json").expect(0)
    assert (ran.states, ran.json["warnings"]) == ({"a": "fixed"}, [])

    for keys, state in ({}, "drifted"), ({"if-gone": "skip"}, "refused"):
        pkg.patch("a", swap("three", "3", files="pkg/**"), **keys)
        ran = pkg.patches("apply", "--json").expect(1)
        assert ran.states == {"a": state}
        assert "pkg/other.py: the file was edited in place" in ran.err


def test_edit_warns_of_a_file_that_was_edited_in_place(pkg):
    run("sed", "-i", "s/one/uno/", pkg.site / "pkg/core.py").expect(0)
    ran = pkg.patches("edit", "pkg", "--dir", pkg.root / "copy").expect(0)
    assert "pkg/core.py: the file was edited in place" in ran.err
    assert "other.py" not in ran.err


def test_record_does_not_come_to_vouch_for_a_later_edit(pkg):
    pkg.patch("a", new_file("pkg/data.txt"))
    pkg.patches("apply").expect(0)
    write_files(pkg.site, {"pkg/data.txt": "edited\n"})
    pkg.patch("b", swap())
    pkg.patches("apply", "b").expect(0)
    assert pkg.states() == {"a": "modified", "b": "applied"}


ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_a_file_name_that_the_locale_cannot_encode(env):
    env.add("pkg", "1.0", FILES | {"pkg/données.py": "X = 1\n"})
    env.patch("a", EVERY_FILE)
    call = "import hatch_patches as p\ntry: p.apply()\nexcept p.PatchesError as e: print(e.hint)"
    variables = ASCII | {"HATCH_PATCHES_PYTHON": env.python}
    assert "PYTHONUTF8=1" in run(sys.executable, "-c", call, cwd=env.root, env=variables).out

    for command in ("apply", "verify", "diff"):
        assert "PYTHONUTF8=1" in env.patches(command, env=ASCII).expect(1).err
        env.patches(command, env=ASCII | {"PYTHONUTF8": "1"}).expect(0)
    assert "X = 2*1" in (env.site / "pkg/données.py").read_text()
    assert_records_true(env.site)
