import difflib

import pytest

from hatch_patches.patchfiles import find_patches
from support.environments import run, snapshot, write_files
from support.planning import without_markers

pytestmark = pytest.mark.slow(offline=True)

BODY = "".join(f"v{number} = {number}\n" for number in range(20))
FIXED = BODY.replace("= 5\n", "= 'five'\n")
FILES = {"pkg/__init__.py": "", "pkg/core.py": BODY, "pkg/tests/test_core.py": "x = 1\n"}


def diff(name="src/pkg/core.py", old=BODY, new=FIXED):
    sides = (old.splitlines(True), new.splitlines(True))
    return "".join(difflib.unified_diff(*sides, f"a/{name}" if old else "/dev/null", f"b/{name}"))


@pytest.fixture
def env(env):
    env.add("pkg", "1.0", FILES)
    return env


def add(env, text, *arguments, patch_id="fix"):
    words = ("add", "pkg", "-", "--reason", "It is wrong.", "--id", patch_id, *arguments)
    return env.patches(*words, input=text)


def core(env):
    return without_markers((env.site / "pkg/core.py").read_text())


@pytest.mark.parametrize("folder", ["pkg/", "src/pkg/", "libs/one/lib/pkg/", "src/", ""])
def test_paths_are_mapped_and_the_rest_is_listed(env, folder):
    extras = {"tests/test_a.py": "test", "docs/a.rst": "docs", "CHANGES.md": "changelog"}
    extras["setup.py"] = "not installed"
    text = diff(f"{folder}core.py") + diff(f"{folder}new.py", "", "n = 1\n")
    before = env.snapshot()
    ran = add(env, text + "".join(map(diff, extras)), "--json").expect(0)
    assert {entry["path"]: entry["why"] for entry in ran.json["left_out"]} == extras
    assert env.snapshot() == before
    env.patches("apply").expect(0)
    env.run("from pkg import core, new; assert (core.v5, new.n) == ('five', 1)").expect(0)


def test_the_patch_is_gated_and_holds_only_what_it_does(env):
    write_files(env.root, {"up.diff": diff() + diff("src/pkg/tests/test_core.py")})
    ran = env.patches("add", "PKG", "up.diff", "--reason", "Say five", "--upstream", "https://u/1")
    assert "left out: src/pkg/tests/test_core.py (test)" in ran.expect(0).out
    written = snapshot(env.root / "patches")
    assert written["pkg/say-five.diff"].decode() == diff("pkg/core.py")
    for line in ('versions = "==1.0"', 'upstream = "https://u/1"'):
        assert line in written["pkg/say-five.toml"].decode()


def test_a_series_of_commits(env):
    def commit(files):
        write_files(env.root / "repo", files)
        git("add", ".")
        git("commit", "-m", "Change it")

    def git(*words):
        who = ("-c", "user.name=A", "-c", "user.email=a@example.org")
        variables = {"GIT_CONFIG_GLOBAL": "/dev/null"}
        return run("git", *who, *words, cwd=env.root / "repo", env=variables).expect(0).out

    (env.root / "repo").mkdir()
    git("init")
    commit({"src/pkg/core.py": BODY})
    commit({"src/pkg/core.py": FIXED, "src/helper.py": "h = 1\n", "docs/a.png": b"\0"})
    commit({"src/pkg/core.py": "import helper\n" + FIXED.replace("five", "V")})
    add(env, git("format-patch", "-2", "--stdout")).expect(0)
    env.patches("apply").expect(0)
    env.run("from pkg import core; assert (core.v5, core.helper.h) == ('V', 1)").expect(0)


@pytest.mark.parametrize(
    ("text", "status", "code", "words"),
    [
        (diff(old=FIXED, new=BODY), 1, "no-change", "pkg 1.0 already has"),
        (diff(old=BODY.replace("= 4", "= 0")), 1, "diff-mismatch", "`patches edit pkg`"),
        (diff() + diff("src/pkg/gone.py"), 1, "diff-mismatch", "pkg/gone.py"),
        (diff(new=BODY.replace("= 5", "= (")), 1, "would-not-compile", "would not compile"),
        (diff("docs/a.rst"), 1, "not-shipped", "docs/a.rst (docs)"),
        (diff("src/pkg/fast.c"), 1, "not-shipped", "new build"),
        ("", 2, "bad-input", "stdin holds no unified diff"),
    ],
    ids=["already in", "conflict", "gone", "broken", "docs", "C", "empty"],
)
def test_nothing_is_written_unless_it_applies(env, text, status, code, words):
    ran = add(env, text, "--json").expect(status)
    assert ran.json["code"] == code
    assert words in ran.text
    assert not (env.root / "patches").exists()


@pytest.mark.parametrize("name", ["src/pkg/fast.c", "native/lib.zig", "src/pkg/tables.py.in"])
def test_a_half_that_only_a_build_can_make_stops_it_until_accepted(env, name):
    env.add("pkg", "1.0", FILES | {"pkg/fast.so": b"\0"})
    text = diff() + diff(name) + diff("tox.ini") + diff("tests/speed.c")
    ran = add(env, text, "--json").expect(1)
    (problem,) = ran.json["patches"][0]["problems"]
    assert problem["remedy"] == {"accept": [f"left-out {name}"]}
    assert f"--accept 'left-out {name}'" in ran.err
    assert not (env.root / "patches").exists()
    add(env, text, "--accept", f"left-out {name}").expect(0)
    env.patches("apply").expect(0)
    assert core(env) == FIXED


def test_a_release_that_has_only_the_python_half_is_not_said_to_have_the_fix(env):
    ran = add(env, diff(old=FIXED, new=BODY) + diff("src/pkg/fast.c")).expect(1)
    assert "no patch is needed" not in ran.err
    assert "src/pkg/fast.c" in ran.err


def test_a_doubt_stops_it_and_a_certain_fault_cannot_be_accepted(env):
    body = "".join(f"    {line}\n" for line in BODY.splitlines())
    env.add("pkg", "1.0", FILES | {"pkg/core.py": f"def other():\n{body}"})
    moved = diff(old=f"def f():\n{body}", new=f"def f():\n{body.replace('= 9', '= 0')}")
    moved = moved.replace(" @@\n", " @@ def f():\n")
    (item,) = (
        add(env, moved, "--json").expect(1).json["patches"][0]["problems"][0]["remedy"]["accept"]
    )
    assert item.startswith("hunk-moved ")
    add(env, moved, "--accept", item).expect(0)
    env.patches("apply").expect(0)

    broken = diff("pkg/new.py", "", "import os\nos.sep + missing\n")
    ran = add(env, broken, "--accept", "unbound-name missing", patch_id="bad").expect(1)
    assert "`missing`" in ran.err
    assert "--accept" not in ran.err


def test_fixes_when_and_checks_are_saved(env):
    options = ["--fixes", "CVE-2024-1", "--when", "pkg>=1", "--check-import", "pkg.core"]
    options += ["--check", "from pkg import core\nassert core.v5 == 'five'"]
    assert "not a vulnerability" in add(env, diff(), "--fixes", "one").expect(2).err
    add(env, diff(), *options, "--upstream", "https://me:pw@u/1?sig=s").expect(0)
    (patch,) = find_patches([env.root / "patches"])
    assert (patch.fixes, patch.gate.when) == (("CVE-2024-1",), ("pkg>=1",))
    assert (patch.upstream, len(patch.checks)) == ("https://u/1", 2)
    env.patches("apply").expect(0)


def test_a_check_that_fails_with_the_patch_is_not_saved(env):
    ran = add(env, diff(), "--check", "from pkg import core; assert core.v5 == 5", "--json")
    assert ran.expect(1).json["code"] == "check-failed"
    assert not (env.root / "patches").exists()


def test_a_file_that_was_edited_in_place_is_no_base(env):
    write_files(env.site, {"pkg/core.py": FIXED})
    assert add(env, diff(), "--json").expect(1).json["code"] == "edited-in-place"


@pytest.mark.parametrize("is_applied", [False, True])
def test_beside_another_patch(env, is_applied):
    add(env, diff(), patch_id="a").expect(0)
    if is_applied:
        env.patches("apply").expect(0)
    assert "a already makes this change" in add(env, diff()).expect(1).err
    clash = add(env, diff(new=BODY.replace("= 5\n", "= 0\n"))).expect(1)
    assert "`patches edit pkg --patch a`" in clash.err
    add(env, diff(new=BODY.replace("= 7", "= 0"))).expect(0)
    env.patches("apply").expect(0)
    assert core(env) == FIXED.replace("= 7", "= 0")


def test_a_follow_up_goes_on_top_of_its_fix(env):
    add(env, diff(), patch_id="m").expect(0)
    follow_up = diff(old=FIXED, new=FIXED.replace("five", "V"))
    assert "--id m-2" in add(env, follow_up).expect(1).err
    assert "only on top of m" in add(env, follow_up, patch_id="m-2").expect(0).err
    env.patches("apply").expect(0)
    assert core(env) == FIXED.replace("five", "V")
