"""Several patches on one file."""

import shutil

import pytest

from support.environments import Env
from support.samples import FILES, assert_records_true, swap, value, whole_core

pytestmark = pytest.mark.slow(offline=True)


def both(env):
    return value(env), value(env, "TWO")


def test_any_one_can_be_reverted_or_changed(pkg):
    pkg.patch("a", swap())
    pkg.patch("b", swap("two", "dos"))
    original = pkg.snapshot()
    pkg.patches("apply").expect(0)
    pkg.patch("a", swap(new="eins"))
    pkg.patches("apply", "a").expect(0)
    assert both(pkg) == ("eins", "dos")
    pkg.patches("revert", "a").expect(0)
    assert both(pkg) == ("one", "dos")
    assert pkg.states() == {"a": "pending", "b": "applied"}
    assert_records_true(pkg.site)
    pkg.patches("revert", "b").expect(0)
    assert pkg.snapshot() == original


def test_patches_from_another_folder_stay(pkg):
    pkg.patch("z-base", swap())
    pkg.patches("apply").expect(0)
    shutil.rmtree(pkg.root / "patches")
    pkg.patch("app", swap("two", "dos"))
    pkg.patches("apply", "--keep-orphans").expect(0)
    assert both(pkg) == ("uno", "dos")
    states = pkg.patches("revert", "--json").expect(0).states
    assert (states, both(pkg)) == ({"app": "pending", "z-base": "orphaned"}, ("uno", "two"))
    (pkg.root / "patches/app.toml").unlink()
    pkg.patches("revert", "z-base").expect(0)
    assert both(pkg) == ("one", "two")


def test_the_order_of_application_leaves_no_trace(tmp_path):
    results = []
    for order in ("ab", "ba"):
        env = Env(tmp_path / order)
        env.add("pkg", "1.0", FILES)
        env.patch("a", swap())
        env.patch("b", swap("two", "dos"))
        for name in order:
            env.patches("apply", name).expect(0)
        results.append(env.snapshot())
    assert results[0] == results[1]


def test_a_patch_that_another_builds_on_cannot_go(pkg):
    pkg.patch("a", swap())
    pkg.patch("b", swap("uno", "eins"))
    pkg.patches("apply").expect(0)
    assert (pkg.site / "pkg/core.py").read_text().count("# patches: ") == 2
    ran = pkg.patches("revert", "a", "--json").expect(1)
    assert ran.states == {"a": "refused"}
    assert "patches revert b" in ran.err
    assert value(pkg) == "eins"
    pkg.patches("revert", "a", "b").expect(0)
    assert value(pkg) == "one"


def test_a_renamed_patch_takes_over_when_the_old_name_is_pruned(pkg):
    file = pkg.patch("m", whole_core("uno"), versions="1.0")
    pkg.patches("apply").expect(0)
    file = file.rename(file.with_name("z.toml"))
    assert "from upstream or m" in pkg.patches("apply", "--keep-orphans").expect(0).out
    file.rename(file.with_name("a.toml"))
    assert "m makes the same change" in pkg.patches("apply").expect(1).err
    pkg.patches("apply", "--prune").expect(0)
    assert (pkg.states(), value(pkg)) == ({"a": "applied"}, "uno")


def test_diff_is_the_same_before_and_after(pkg):
    pkg.patch("a", swap())
    pkg.patch("b", swap("two", "dos"))
    before = pkg.patches("diff").expect(0).out, pkg.patches("diff", "b").expect(0).out
    assert before[0].startswith("--- a/pkg/core.py\n+++ b/pkg/core.py\n")
    assert "+ONE = 'uno'" in before[0]
    assert "uno" not in before[1]
    pkg.patches("apply").expect(0)
    assert (pkg.patches("diff").out, pkg.patches("diff", "b").out) == before


def test_fixed_by_another_patch_holds_only_while_that_one_does(pkg):
    for name in "ab":
        pkg.patch(name, whole_core("uno"), versions="1.0")
    pkg.patches("apply").expect(0)
    (pkg.site / "pkg/core.py").write_text(FILES["pkg/core.py"])
    assert pkg.patches("verify", "b", "--json").expect(1).states == {"a": "pending", "b": "fixed"}
    pkg.patches("apply", "b").expect(0)
    assert value(pkg) == "uno"
