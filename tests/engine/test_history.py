"""What a run does depends on the patch files, not on what was applied before."""

import json

import pytest

from support.samples import LEDGER, assert_records_true, new_file, swap

pytestmark = pytest.mark.slow(offline=True)

DEFINITION = {"op": "replace-definition", "files": "pkg/f.py", "name": "f", "code": "def f(): 2"}


@pytest.mark.parametrize("edit", [new_file("pkg/f.py"), DEFINITION], ids=lambda edit: edit["op"])
def test_a_wider_gate_needs_a_digest_whatever_was_applied(env, edit):
    env.add("pkg", "1.0", {"pkg/f.py": "def f(): 1\n"})
    env.patch("a", edit, versions=">=1")
    (fresh,) = env.patches("apply", "--json").expect(1).json["patches"]
    assert fresh["code"] == "digest-needed"

    env.patch("a", edit, versions="1.0")
    env.patches("apply").expect(0)
    env.patch("a", edit, versions=">=1")
    for command in ("apply", "verify"):
        assert env.patches(command, "--json").expect(1).json["patches"] == [
            fresh | {"files": ["pkg/f.py"]}
        ]
    env.patch("a", edit | fresh["problems"][0]["remedy"], versions=">=1")
    env.patches("apply").expect(0)


def test_a_new_file_needs_no_digest_whatever_was_applied(pkg):
    pkg.patch("a", new_file(), versions="1.0")
    pkg.patches("apply").expect(0)
    pkg.patch("a", new_file(), versions=">=1")
    assert "nothing to do" in pkg.patches("apply").expect(0).out


@pytest.mark.parametrize("words", [{"reason": "Other words."}, {"upstream": "https://x.test/1"}])
def test_the_ledger_follows_the_patchs_words(pkg, words):
    pkg.patch("a", swap())
    pkg.patches("apply").expect(0)
    patched = (pkg.site / "pkg/core.py").stat()
    pkg.patch("a", swap(), **words)
    pkg.patches("verify").expect(0)
    assert "the ledger was brought up to date" in pkg.patches("apply").expect(0).out
    (entry,) = json.loads((pkg.site / LEDGER).read_text())["patches"]
    assert entry.items() >= words.items()
    assert (pkg.site / "pkg/core.py").stat().st_ino == patched.st_ino
    assert_records_true(pkg.site)

    reworded = pkg.snapshot()
    pkg.patches("revert").expect(0)
    pkg.patches("apply").expect(0)
    assert pkg.snapshot() == reworded
