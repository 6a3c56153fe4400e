"""What is said and kept when a failed check has to be undone."""

import errno
import os

import hatch_patches
from support.samples import swap, value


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
