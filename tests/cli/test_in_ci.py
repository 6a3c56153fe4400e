"""`lint FILE…`, and annotations under GitHub Actions."""

import re

import pytest

from support.environments import write_files
from support.samples import swap

pytestmark = pytest.mark.slow(offline=True)

PATCH = """
# versions = "a comment"
package = "pkg"
versions = "1.0"
reason = '''
[[edit]]
versions = "text"
'''

[[edit]]
op = "replace-text"
files = "pkg/core.py"
find = "'one'"
with = "'uno'"

[[ edit ]]
op = "replace-text"
files = "pkg/other.py"
find = "'three'"
with = "'tres'"

[[check]]
import = "pkg"
"""
DIFF = "--- a/pkg/a.txt\n+++ b/pkg/a.txt\n@@ -1 +1 @@\n-a\n+b\n"


def annotations(env, *arguments, **variables):
    ran = env.patches(*arguments, env={"GITHUB_ACTIONS": "true", **variables})
    return re.findall(r"(?m)^::(\w+) file=(.*),line=(\d+)::(.*)", ran.out)


@pytest.mark.parametrize(
    ("command", "old", "new", "level", "line"),
    [
        ("lint", "find = \"'three", "fnd = \"'three", "error", "18"),
        ("lint", 'versions = "1.0"', 'versions = "newest"', "error", "3"),
        ("lint", 'import = "pkg"', "import = pkg", "error", "22"),
        ("apply", "'three'", "'four'", "error", "15"),
        ("apply", 'import = "pkg"', 'import = "absent"', "error", "21"),
        ("apply", '"1.0"', '"0.9"\nif-newer = "fail"', "error", "3"),
        ("apply", 'import = "pkg"', 'import = "pkg"\n[[check]]\nimport = "absent"', "error", "23"),
        ("apply", '"1.0"', '"0.9"', "error", "3"),
        ("verify", "", "", "error", "2"),
    ],
)
def test_a_problem_is_shown_on_its_line(pkg, command, old, new, level, line):
    write_files(pkg.root, {"patches/a.toml": PATCH.replace(old, new)})
    assert annotations(pkg, command)[0][:3] == (level, "patches/a.toml", line)
    assert "::" not in pkg.patches(command).text


def test_annotations_leave_json_whole(pkg):
    pkg.patch("a", swap("absent", "x"))
    ran = pkg.patches("apply", "--json", env={"GITHUB_ACTIONS": "true"})
    assert ran.states == {"a": "drifted"}
    assert "::error file=patches/a.toml" in ran.err


def test_names_and_messages_stay_text(pkg):
    pkg.patch("a,b::c", swap("100%\n::warning::", "x"))
    ((_, file, _, message),) = annotations(pkg, "apply", GITHUB_WORKSPACE=pkg.root.parent)
    assert file == f"{pkg.root.name}/patches/a%2Cb%3A%3Ac.toml"
    assert "100%25" in message
    assert "%0Ahint:" in message


def test_lint_takes_files_and_finds_the_patch_of_a_source(env):
    copy = {"op": "write-file", "path": "pkg/data.toml", "source": "a.files/data.toml"}
    env.patch("pkg/a", {"op": "apply-diff", "source": "a.diff"}, copy)
    write_files(
        env.root / "patches", {"pkg/a.diff": DIFF, "pkg/a.files/data.toml": "", "b.toml": "?"}
    )
    write_files(env.root, {"other/patches/pkg/a.toml": PATCH})
    ours = ["patches/pkg/a.toml", "patches/pkg/a.diff", "patches/pkg/a.files/data.toml"]
    for files in (ours, ours[1:2], ours[2:]):
        assert "1 patch is valid" in env.patches("lint", *files).expect(0).out
    assert "1 patch is valid" in env.patches("lint", "other/patches").expect(0).out
    assert "2 patches" in env.patches("lint", ours[0], "other/patches/pkg/a.toml").expect(0).out

    write_files(env.root, {ours[1]: "not a diff"})
    said = env.patches("lint", ours[1], "patches/b.toml", "gone.toml").expect(2).err
    assert all(name in said for name in ("pkg/a.toml: edit 1", "b.toml: is not", "'gone.toml'"))


def test_lint_passes_over_the_patches_of_npm(env):
    write_files(env.root, {"patches/left-pad+1.3.0.patch": "diff --git a/x b/x\n"})
    assert "0 patches" in env.patches("lint", "patches/left-pad+1.3.0.patch").expect(0).out
