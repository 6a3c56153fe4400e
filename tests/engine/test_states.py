"""Each state, and what `apply` and `verify` make of it."""

import pytest

from support.samples import FILES, LEDGER, new_file, swap, value, whole_core

pytestmark = pytest.mark.slow(offline=True)

DEFER = {"op": "defer-import", "files": "pkg/*.py", "module": "json"}
USES_JSON = "import json\n\ndef dump():\n    return json.dumps(1)\n"


def test_the_life_of_a_patch(pkg):
    pkg.patch("a", swap())
    original = pkg.snapshot()
    assert pkg.patches("verify", "--json").expect(1).states == {"a": "pending"}
    assert pkg.patches("apply", "--dry-run", "--json").expect(0).states == {"a": "pending"}
    assert pkg.snapshot() == original

    assert pkg.patches("apply", "--json").expect(0).states == {"a": "applied"}
    assert value(pkg) == "uno"
    patched = pkg.snapshot()
    pkg.patches("apply").expect(0)
    pkg.patches("verify", "--strict").expect(0)
    assert pkg.snapshot() == patched

    assert pkg.patches("revert", "--json").expect(0).states == {"a": "pending"}
    pkg.patches("apply").expect(0)
    assert pkg.patches("revert").expect(0).out.endswith("\n1 reverted; 1 file written\n")
    assert pkg.patches("revert").expect(0).out.endswith("\n1 not applied; nothing to do\n")
    assert pkg.snapshot() == original


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"pkg/moved/mod.py": USES_JSON}, "found 0"),
        ({"pkg/mod.py": USES_JSON.replace("json", "ujson")}, "import ujson"),
        ({"pkg/mod.py": USES_JSON, "pkg/copy.py": USES_JSON}, "found: pkg/copy.py:1"),
        ({"pkg/mod.py": "def dump():\n    return '1'\n"}, "found 0"),
    ],
    ids=["moved", "renamed", "duplicated", "removed"],
)
def test_drift_stops_every_patch(env, files, said):
    env.add("pkg", "1.0", FILES | files)
    env.patch("a", swap())
    env.patch("b", DEFER, reason="It is slow.", upstream="https://example.org/1", versions="<2")
    before = env.snapshot()
    ran = env.patches("apply", "--json").expect(1)
    assert ran.states == {"a": "pending", "b": "drifted"}
    for fact in (said, "It is slow.", "https://example.org/1", "pkg 1.0", "<2", "hint:"):
        assert fact in ran.err
    assert env.snapshot() == before


def test_a_moved_file_is_pointed_out(pkg):
    pkg.patch("a", swap(files="pkg/old/core.py"))
    assert "nearest: pkg/core.py" in pkg.patches("apply").expect(1).err


def test_every_problem_is_reported(pkg):
    pkg.patch("a", swap("four"), swap("five"))
    pkg.patch("b", swap(), package="pgk")
    ran = pkg.patches("apply", "--json").expect(1)
    assert ran.states == {"a": "drifted", "b": "missing"}
    assert all(word in ran.err for word in ("four", "five", "nearest installed name: pkg"))


def test_an_absent_package(pkg):
    pkg.patch("a", swap())
    pkg.patch("b", swap(), package="absent")
    before = pkg.snapshot()
    assert "absent is not installed" in pkg.patches("apply").expect(1).err
    assert pkg.snapshot() == before
    pkg.patch("b", swap(), package="absent", optional=True)
    assert pkg.patches("apply", "--json").expect(0).states == {"a": "applied", "b": "skipped"}


@pytest.mark.parametrize("command", ["apply", "verify", "revert"])
def test_an_environment_with_none_of_the_packages(env, command):
    env.patch("a", swap(), optional=True)
    assert "wrong environment" in env.patches(command).expect(1).err
    env.patches(command, "--allow-empty").expect(0)
    assert env.states() == {"a": "skipped"}


def test_an_edited_patch_is_redone_and_a_respelled_one_is_not(pkg):
    pkg.patch("a", swap())
    pkg.patches("apply").expect(0)
    patched = pkg.snapshot()
    pkg.patch("a", swap(files=["./pkg\\core.py"], count=1), versions=">0")
    assert pkg.patches("apply", "--json").expect(0).states == {"a": "applied"}
    assert pkg.snapshot() == patched

    pkg.patch("a", swap("three", "tres", "pkg/other.py"))
    assert pkg.patches("verify", "--json").expect(1).states == {"a": "stale"}
    pkg.patches("apply").expect(0)
    assert (value(pkg), value(pkg, "THREE", "pkg.other")) == ("one", "tres")


def test_a_gate_that_closes_takes_the_patch_out(pkg):
    pkg.patch("a", swap(), unless="trigger")
    pkg.patches("apply").expect(0)
    pkg.add("trigger", "1", {})
    assert pkg.patches("verify", "--json").expect(1).states == {"a": "stale"}
    assert pkg.patches("apply", "--json").expect(0).states == {"a": "skipped"}
    assert value(pkg) == "one"
    assert not (pkg.site / LEDGER).exists()


@pytest.mark.parametrize(
    ("state", "edit", "keys"),
    [
        ("skipped", swap(), {"versions": ">1"}),
        ("fixed", whole_core("one"), {"versions": "1.0"}),
        ("fixed", swap("zero", "cero"), {"if_gone": "skip"}),
    ],
)
def test_harmless_states_fail_only_on_request(pkg, state, edit, keys):
    pkg.patch("a", edit, **keys)
    for command in ("apply", "verify"):
        assert pkg.patches(command, "--json").expect(0).states == {"a": state}
        assert pkg.patches(command, "--json", "--strict").expect(1).states == {"a": state}
    pkg.patch("a", edit, required=True, **keys)
    pkg.patch("b", swap("two", "dos"))
    assert "required" in pkg.patches("apply").expect(1).err
    assert value(pkg, "TWO") == "two"


@pytest.mark.parametrize("edits", [[swap(files="pkg/gone.py")], [swap("zero", "cero"), swap()]])
def test_if_gone_needs_the_files_there_and_every_target_gone(pkg, edits):
    pkg.patch("a", *edits, if_gone="skip")
    assert pkg.states() == {"a": "drifted"}


def test_an_orphan_stops_the_run_until_it_is_pruned_or_kept(pkg):
    file = pkg.patch("a", swap())
    pkg.patch("b", swap("two", "dos"))
    pkg.patches("apply").expect(0)
    assert pkg.states("b") == {"b": "applied"}
    file.unlink()
    for command in ("apply", "verify"):
        ran = pkg.patches(command, "--json").expect(1)
        assert (ran.states, ran.json["code"]) == ({"a": "orphaned", "b": "applied"}, "orphaned")
        assert "--prune" in ran.err and "--keep-orphans" in ran.err
        assert pkg.patches(command, "--json", "--keep-orphans").expect(0).states == ran.states
        assert pkg.patches(command, "--json", "b").expect(0).states == {"b": "applied"}
    pkg.patches("verify", "--strict", "--keep-orphans").expect(1)
    pkg.patches("apply", "--prune", "--keep-orphans").expect(2)
    pkg.patches("apply", "--prune", "--dry-run").expect(0)
    assert value(pkg) == "uno"
    pkg.patches("apply", "--prune", "--strict").expect(0)
    assert (value(pkg), value(pkg, "TWO"), pkg.states()) == ("one", "dos", {"b": "applied"})


def test_a_failed_check_rolls_everything_back(pkg):
    pkg.patch("a", new_file())
    pkg.patch("b", swap(), checks=[{"run": "import pkg.core; assert pkg.core.ONE == 'eins'"}])
    before = pkg.snapshot(), sorted(pkg.site.rglob("*"))
    assert pkg.patches("apply", "--json").expect(1).states == {"a": "pending", "b": "failed"}
    assert (pkg.snapshot(), sorted(pkg.site.rglob("*"))) == before
    pkg.patches("apply", "--no-checks").expect(0)
    assert pkg.patches("verify", "--json").expect(1).states == {"a": "applied", "b": "failed"}
    pkg.patches("verify", "--no-checks").expect(0)


def test_the_checks_of_a_fixed_patch_run(pkg):
    pkg.patch("a", whole_core("one"), versions="1.0", checks=[{"import": "pkg.absent"}])
    assert pkg.patches("apply", "--json").expect(1).states == {"a": "failed"}


def test_finding_a_target_runs_none_of_its_code(env):
    env.add("pkg", "1.0", FILES | {"pkg/__init__.py": "raise SystemExit('imported')\n"})
    env.patch("a", swap())
    assert env.patches("apply", "--json").expect(0).states == {"a": "applied"}


def test_a_deleted_file_is_drift_only_if_it_is_needed(pkg):
    (pkg.site / "pkg/other.py").unlink()
    pkg.patch("a", swap(files="pkg/**"))
    pkg.patch("b", swap("three", "tres", "pkg/other.py"))
    assert pkg.states() == {"a": "pending", "b": "drifted"}


def test_a_run_that_strict_stops_reports_the_state_that_stays(pkg):
    pkg.patch("a", swap())
    pkg.patches("apply").expect(0)
    pkg.patch("a", swap(), versions=">1")
    assert pkg.patches("apply", "--strict", "--json").expect(1).states == {"a": "stale"}


def test_the_version_cannot_be_patched(pkg):
    edit = swap(files="*.dist-info/METADATA") | {"find": "Version: 1.0", "with": "Version: 2"}
    pkg.patch("a", edit)
    assert "cannot change the version" in pkg.patches("apply").expect(1).err


def test_verify_names_only_the_first_of_many_pending_files(env):
    env.add("pkg", "1.0", {f"pkg/m{number:02}.py": "A = 'one'\n" for number in range(30)})
    env.patch("a", swap(files="pkg/**", count="+"))
    text = env.patches("verify").expect(1).err
    assert "pkg/m09.py" in text and "pkg/m10.py" not in text and "and 20 more" in text
    assert len(env.patches("verify", "--json").json["patches"][0]["files"]) == 30
