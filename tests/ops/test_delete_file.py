"""delete-file: what it refuses, what counts as gone, and what it leaves on disk."""

import pytest

from hatch_patches.patchfiles.definition import BadPatch
from support.environments import build_wheel
from support.planning import METADATA, plan

pytestmark = pytest.mark.slow(offline=True)

FILES = {"pkg/__init__.py": "", "pkg/old.py": "def f(): pass\n", "pkg/user.py": ""}


def delete(files="pkg/old.py", **keys):
    return {"op": "delete-file", "files": files} | keys


def outcome(planned):
    problems = (*planned.problems, *planned.doubts, *planned.warnings)
    return planned.state, [problem.code for problem in problems]


REFUSED, DOUBTED = ("refused", ["deleted-module"]), ("pending", ["deleted-module"])
SILENT = ("pending", [])


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"pkg/user.py": "import pkg.old"}, REFUSED),
        ({"pkg/user.py": "from .old import f"}, REFUSED),
        ({"pkg/user.py": "from .old import *"}, REFUSED),
        ({"pkg/user.py": "from pkg import old as o"}, REFUSED),
        ({"pkg/__init__.py": "from . import old"}, REFUSED),
        ({"pkg/user.py": "def g():\n    from . import old"}, DOUBTED),
        ({"pkg/user.py": "if PY2:\n    import pkg.old"}, DOUBTED),
        ({"pkg/user.py": "try:\n    import pkg.old\nexcept KeyError:\n    pass"}, DOUBTED),
        ({"pkg/user.py": "import pkg\ndef g(): pkg.old.f()"}, DOUBTED),
        ({"pkg/user.py": "import_module('pkg.old')"}, DOUBTED),
        ({"pkg/user.py": "import pkg.old\nprint 1"}, DOUBTED),
        ({"pkg/__init__.py": "__all__ = ['old']"}, DOUBTED),
        ({"pkg-1.0.dist-info/entry_points.txt": "[x]\nrun = pkg.old:f"}, DOUBTED),
        ({"pkg/user.py": "import pkg.old", "pkg/old.py": "print 1"}, DOUBTED),
        ({"pkg/user.py": "import pkg.old", "pkg/__init__.py": "sys.modules[a] = b"}, DOUBTED),
        ({"pkg/user.py": "from . import old", "pkg/__init__.py": "from x import *"}, DOUBTED),
        ({"pkg/user.py": "from . import old", "pkg/__init__.py": "old = None"}, SILENT),
        ({"pkg/user.py": "try:\n    import pkg.old\nexcept ImportError:\n    pass"}, SILENT),
        ({"pkg/user.py": "if TYPE_CHECKING:\n    import pkg.old"}, SILENT),
        ({"pkg/user.py": "import old, pkg.older  # pkg.old"}, SILENT),
        ({"pkg/user.py": "import pkg.old", "pkg/old.abi3.so": b"\0"}, SILENT),
        ({"pkg/user.py": "import pkg.old", "pkg/old/__init__.py": ""}, SILENT),
    ],
)
def test_who_still_imports_the_module(others, expected):
    assert outcome(plan(FILES | others, delete())) == expected


@pytest.mark.parametrize(
    ("pattern", "code", "expected"),
    [
        ("pkg/sub", "from .sub.a import x", REFUSED),
        ("pkg/sub", "from .sub.a import *", REFUSED),
        ("pkg/sub/__init__.py", "from .sub import name", REFUSED),
        ("pkg/sub/__init__.py", "from .sub import a", SILENT),
        ("pkg/fast.*.so", "from . import fast", REFUSED),
        ("six.py", "import six", DOUBTED),
        ("typing.py", "import typing", SILENT),
        (["pkg/old.py", "pkg/user.py"], "import pkg.old", SILENT),
    ],
)
def test_packages_extensions_and_top_level_modules(pattern, code, expected):
    files = FILES | {"pkg/sub/__init__.py": "name = 1", "pkg/sub/a.py": "", "pkg/user.py": code}
    files |= {"pkg/__init__.py": "" if "fast" in code else "from os import *"}
    files |= {"pkg/fast.cpython-311-x86_64-linux-gnu.so": b"\0", "six.py": "", "typing.py": ""}
    assert outcome(plan(files, delete(pattern, count="+"))) == expected


def test_a_later_edit_may_take_the_import_out():
    removal = {"op": "remove-import", "files": "pkg/user.py", "module": "pkg.old"}
    assert outcome(plan(FILES | {"pkg/user.py": "import pkg.old\n"}, delete(), removal)) == SILENT


@pytest.mark.parametrize(
    ("table", "code"),
    [
        (delete(METADATA), "off-limits"),
        (delete("pkg-1.0.dist-info/RECORD"), "off-limits"),
        (delete("pkg/__pycache__"), "off-limits"),
        ({"op": "delete-file", "path": "pkg"}, "unsupported-file"),
    ],
)
def test_what_cannot_be_deleted(table, code):
    assert outcome(plan(FILES | {METADATA: ""}, table, if_gone="skip")) == ("refused", [code])


def test_keys_and_counts():
    with pytest.raises(BadPatch, match="needs one of `files`, `path`"):
        plan(FILES, {"op": "delete-file"})
    assert plan(FILES, delete("pkg")).problems[0].remedy == {"count": 3}
    planned = plan({"a[1].txt": "", "a1.txt": ""}, {"op": "delete-file", "path": "a[1].txt"})
    assert list(planned.files) == ["a1.txt"]


@pytest.mark.parametrize(
    ("pattern", "other", "state"),
    [
        ("pkg/gone.py", "pkg/x.py", "fixed"),
        ("tests/**", "pkg/x.py", "fixed"),
        ("tests/*.py", "pkg/x.py", "fixed"),
        ("pkg/gone/__init__.py", "pkg/x/__init__.py", "fixed"),
        ("pkg/gone.py", "pkg/legacy/gone.py", "drifted"),
        ("pkg/gone.py", "pkg/gone/__init__.py", "drifted"),
        ("pkg/gone.py", "pkg/gone.abi3.so", "drifted"),
        ("tests/**", "pkg/tests/a.py", "drifted"),
    ],
)
def test_an_absent_file_is_fixed_only_on_request_and_if_it_has_not_moved(pattern, other, state):
    files = FILES | {other: ""}
    assert plan(files, delete(pattern)).state == "drifted"
    assert plan(files, delete(pattern), if_gone="skip").state == state


def test_drift_names_the_pattern_that_matches_nothing():
    (problem,) = plan(FILES, delete(["pkg/old.py", "pkg/absent.py"], count=2)).problems
    assert (problem.path, problem.detail) == (None, "found: pkg/old.py")
    assert "nothing matches pkg/absent.py" in problem.hint


def test_a_large_file_gets_a_warning():
    planned = plan({"big.bin": bytes(17 * 2**20)}, delete("big.bin"))
    assert (outcome(planned), planned.files) == (("pending", ["large-ledger"]), {})


def test_a_folder_goes_whole_and_comes_back(env):
    files = FILES | {"pkg/extra/__init__.py": "", "pkg/extra/deep/tool": b"\0\xff"}
    env.pip("install", "--no-index", build_wheel(env.root, "pkg", "1.0", files))
    tool = env.site / "pkg/extra/deep/tool"
    tool.chmod(0o750)
    before = env.snapshot(bytecode=False)
    env.patch("trim", delete("pkg/extra", count=2))
    for command in ("apply", "apply", "verify"):
        env.patches(command).expect(0)
    assert not (env.site / "pkg/extra").exists()
    assert "extra" not in (env.site / "pkg-1.0.dist-info/RECORD").read_text()
    assert "No module named 'pkg.extra'" in env.run("import pkg.extra").err

    env.patches("revert").expect(0)
    assert env.snapshot(bytecode=False) == before
    assert tool.stat().st_mode & 0o777 == 0o750


def test_checks_see_that_a_folder_is_gone_and_a_failed_one_brings_it_back(env):
    files = FILES | {"pkg/extra/__init__.py": "", "pkg/extra/deep/tool.py": ""}
    env.pip("install", "--no-index", build_wheel(env.root, "pkg", "1.0", files))
    before = env.snapshot()
    env.patch("trim", delete("pkg/extra", count=2), checks=[{"import": "pkg.extra"}])
    assert "No module named 'pkg.extra'" in env.patches("apply").expect(1).err
    assert env.snapshot() == before

    gone = "import importlib.util; assert not importlib.util.find_spec('pkg.extra')"
    env.patch("trim", delete("pkg/extra", count=2), checks=[{"run": gone}])
    env.patches("apply").expect(0)


def test_another_file_in_the_place_of_a_deleted_one_is_not_taken_for_the_original(env):
    env.add("pkg", "1.0", FILES)
    before = env.snapshot()
    env.patch("trim", delete())
    env.patches("apply").expect(0)
    (env.site / "pkg/old.py").write_text("mine = 1")
    assert env.patches("apply", "--json").expect(1).states == {"trim": "modified"}
    assert (env.site / "pkg/old.py").read_text() == "mine = 1"
    env.patches("revert", "--force").expect(0)
    assert env.snapshot() == before


def test_a_file_that_comes_back_and_a_lost_ledger(env):
    env.add("pkg", "1.0", FILES)
    env.patch("trim", delete())
    env.patches("apply").expect(0)
    (env.site / "pkg/old.py").write_text(FILES["pkg/old.py"])
    env.patches("verify").expect(1)
    env.patches("apply").expect(0)
    assert not (env.site / "pkg/old.py").exists()

    next(env.site.glob("*.dist-info/hatch-patches*")).unlink()
    assert env.states() == {"trim": "drifted"}
    env.patch("trim", delete(), if_gone="skip")
    assert env.states() == {"trim": "fixed"}


def test_a_file_over_the_size_limit_comes_back_whole(env):
    env.add("pkg", "1.0", FILES | {"pkg/model.bin": bytes(17 * 2**20) + b"end"})
    before = env.snapshot()
    env.patch("trim", delete("pkg/model.bin"))
    assert "17 MiB" in env.patches("apply").expect(0).text
    assert not (env.site / "pkg/model.bin").exists()
    env.patches("revert").expect(0)
    assert env.snapshot() == before


def test_a_file_that_another_distribution_owns_too_stays(env):
    env.add("pkg", "1.0", FILES | {"tests/__init__.py": "", "tests/mine.py": ""})
    env.add("other", "1.0", {"tests/__init__.py": "", "tests/theirs.py": ""})
    before = env.snapshot()
    env.patch("trim", delete("tests", count="+"))
    assert "other owns this file too" in env.patches("apply").expect(1).err
    assert env.states() == {"trim": "refused"} and env.snapshot() == before

    env.patch("trim", delete(["tests", "!tests/__init__.py"]))
    env.patches("apply").expect(0)
    env.run("import tests.theirs").expect(0)


def test_a_diff_that_deletes_a_shared_file_is_refused(env):
    env.add("pkg", "1.0", FILES)
    env.add("other", "1.0", {"pkg/old.py": FILES["pkg/old.py"]})
    patch = env.patch("trim", {"op": "apply-diff", "source": "trim.diff"})
    diff = "--- a/pkg/old.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-def f(): pass\n"
    patch.with_suffix(".diff").write_text(diff)
    assert "other owns this file too" in env.patches("apply").expect(1).err


def test_a_written_file_is_taken_back_although_another_distribution_lists_it(env):
    env.add("pkg", "1.0", FILES)
    env.add("other", "1.0", {"other.py": ""})
    env.patch("new", {"op": "write-file", "path": "pkg/new.py", "content": "a = 1"}, delete())
    env.patches("apply").expect(0)
    with (env.site / "other-1.0.dist-info/RECORD").open("a") as record:
        record.write("pkg/new.py,,\n")
    env.patches("revert").expect(0)
