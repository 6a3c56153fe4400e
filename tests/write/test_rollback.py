"""What is said and kept when a failed check has to be undone."""

import errno
import os

import pytest

import hatch_patches
from support.samples import FILES, swap, value

pytestmark = pytest.mark.slow(offline=True)


def test_a_rollback_that_fails_says_so(pkg, monkeypatch):
    pkg.patch("a", swap(), checks=[{"run": "assert False"}])
    before, rename = pkg.snapshot(), os.replace

    def rename_but_not_back(source, target):
        if str(source).endswith(".patches-old"):
            raise OSError(errno.EIO, os.strerror(errno.EIO), str(source))
        rename(source, target)

    monkeypatch.setattr(os, "replace", rename_but_not_back)
    report = hatch_patches.apply(patches=pkg.root / "patches", python=pkg.python)
    assert (report.ok, report.code, value(pkg)) == (False, "rollback-failed", "uno")
    assert "rolled back" not in str(report)
    assert "the rollback failed" in str(report)

    pkg.patches("verify", "--no-checks").expect(1)
    pkg.patches("revert").expect(0)
    assert pkg.snapshot() == before


def test_a_deleted_file_comes_back_to_another_file_system(pkg, monkeypatch):
    pkg.patch("a", {"op": "delete-file", "files": "pkg/core.py"}, checks=[{"run": "assert False"}])
    before, rename = pkg.snapshot(), os.replace

    def rename_within_a_folder(source, target):
        if os.path.dirname(source) != os.path.dirname(target):
            raise OSError(errno.EXDEV, os.strerror(errno.EXDEV), str(source))
        rename(source, target)

    monkeypatch.setattr(os, "replace", rename_within_a_folder)
    report = hatch_patches.apply(patches=pkg.root / "patches", python=pkg.python)
    assert "rolled back" in str(report)
    assert pkg.snapshot() == before


def writing(text, then=""):
    """A check that writes to the patched file."""
    return {"run": f"import pkg.core as core\nopen(core.__file__, 'w').write({text!r})\n{then}"}


DELETING = {"run": "import os, pkg.core as core; os.remove(core.__file__)"}
KILL = "import os; os.kill(os.getppid(), 9)"


@pytest.mark.parametrize(
    ("check", "code"),
    [
        (writing(FILES["pkg/core.py"]), "check-changed-files"),
        (writing("ONE = 1\n"), "check-changed-files"),
        (DELETING, "check-changed-files"),
        (writing("ONE = 1\n", "assert False"), "check-failed"),
    ],
)
def test_a_check_that_writes_to_a_patched_file(pkg, check, code):
    pkg.patch("a", swap(), checks=[check])
    before = pkg.snapshot()
    ran = pkg.patches("apply", "--json").expect(1)
    assert (ran.states, ran.json["code"]) == ({"a": "failed"}, code)
    assert "rolled back" in ran.err
    assert pkg.snapshot() == before

    pkg.patches("apply", "--no-checks").expect(0)
    assert pkg.patches("verify", "--json").expect(1).json["code"] == code
    pkg.patches("revert", "--force").expect(0)
    assert pkg.snapshot() == before


def test_a_check_that_undoes_another_patch(pkg):
    pkg.patch("a", swap())
    pkg.patches("apply").expect(0)
    pkg.patch("b", swap("three", "tres", "pkg/other.py"), checks=[writing(FILES["pkg/core.py"])])
    assert pkg.patches("apply", "--json").expect(1).states == {"a": "failed", "b": "pending"}


def test_a_check_that_removes_the_backup_too(pkg):
    remove = "import os, pkg, shutil; shutil.rmtree(os.path.dirname(pkg.__file__))"
    pkg.patch("a", swap(), checks=[{"run": remove}])
    assert "the rollback failed" in pkg.patches("apply").expect(1).err


def test_a_later_run_keeps_a_backup_that_it_does_not_restore(pkg):
    before = pkg.snapshot()
    pkg.patch("a", swap(), checks=[writing("ONE = 1\n", KILL)])
    pkg.patches("apply").expect(-9)
    interrupted = pkg.snapshot()
    assert ".core.py.patches-old" in pkg.patches("revert").expect(1).err
    assert pkg.snapshot() == interrupted
    pkg.patches("revert", "--force").expect(0)
    assert pkg.snapshot() == before


def test_a_shared_check_runs_once(pkg):
    log = pkg.root / "log"
    check = {"run": f"open({str(log)!r}, 'a').write('x'); assert False"}
    pkg.patch("a", swap(), checks=[check])
    pkg.patch("b", swap("two", "dos"), checks=[check])
    assert pkg.patches("apply", "--json").expect(1).states == {"a": "failed", "b": "failed"}
    assert log.read_text() == "x"
