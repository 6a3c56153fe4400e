"""Patched files and ledgers that someone else has touched."""

import shutil
from pathlib import Path

import pytest

from support.environments import snapshot, write_files
from support.samples import FILES, LEDGER, assert_records_true, swap, value

pytestmark = pytest.mark.slow(offline=True)

APPEND = {"op": "replace-text", "files": "pkg/*.py", "find": " = ", "with": " = 2 * ", "count": 3}


@pytest.fixture
def patched(pkg):
    pkg.patch("a", swap(), swap("three", "tres", "pkg/other.py"))
    pkg.patches("apply").expect(0)
    return pkg


@pytest.mark.parametrize("command", ["apply", "revert"])
@pytest.mark.parametrize("change", ["edit", "delete"])
def test_a_changed_file_needs_force(patched, command, change):
    file = patched.site / "pkg/core.py"
    file.write_text(file.read_text() + "MINE = 1\n") if change == "edit" else file.unlink()
    before = patched.snapshot()
    for name in (command, "verify", "diff"):
        assert patched.patches(name, "--json").expect(1).states == {"a": "modified"}
    assert patched.snapshot() == before
    patched.patches(command, "--force").expect(0)
    assert value(patched) == ("uno" if command == "apply" else "one")
    assert_records_true(patched.site)


def test_a_new_patch_does_not_overwrite_a_changed_file_either(patched):
    (patched.site / "pkg/core.py").write_text("TWO = 'two'\nMINE = 1\n")
    patched.patch("b", swap("two", "dos"))
    assert patched.patches("apply", "b", "--json").expect(1).states == {"b": "modified"}
    assert value(patched, "MINE") == "1"


def test_one_file_put_back_is_noticed_and_mended(patched):
    write_files(patched.site, {"pkg/other.py": FILES["pkg/other.py"]})
    assert patched.patches("verify", "--json").expect(1).states == {"a": "stale"}
    patched.patches("apply").expect(0)
    assert value(patched, "THREE", "pkg.other") == "tres"


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda data: b"", "damaged"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: b"[1]", "damaged"),
        (lambda data: b"[" * 100_000, "damaged"),
        (lambda data: data.replace(b'"original": "T', b'"original": "U'), "damaged"),
        (lambda data: data.replace(b'"format": 1', b'"format": 2'), "format 2"),
    ],
)
def test_a_ledger_that_cannot_be_trusted(patched, damage, said):
    ledger = patched.site / LEDGER
    ledger.write_bytes(damage(ledger.read_bytes()))
    before = patched.snapshot()
    for command in ("apply", "verify", "revert"):
        assert said in patched.patches(command).expect(1).err
    assert patched.snapshot() == before


def test_a_damaged_ledger_of_another_package_is_an_error_too(patched):
    (patched.site / LEDGER).write_text("{")
    patched.add("second", "1", {"second.py": "ONE = 'one'\n"})
    patched.patch("a", swap(files="second.py"), package="second")
    assert "damaged" in patched.patches("apply").expect(1).err


def test_markers_alone_prevent_a_second_application(pkg):
    pkg.patch("a", APPEND)
    pkg.patches("apply").expect(0)
    (pkg.site / LEDGER).unlink()
    before = pkg.snapshot()
    for command in ("apply", "verify"):
        assert pkg.patches(command, "--json").expect(0).states == {"a": "applied"}
    assert "reinstall pkg" in pkg.patches("revert").expect(1).err
    assert (pkg.snapshot(), value(pkg)) == (before, "oneone")

    pkg.patch("b", swap("two", "dos"))
    assert pkg.patches("apply", "--json").expect(0).states == {"a": "applied", "b": "applied"}
    assert value(pkg, "TWO") == "dosdos"


@pytest.mark.parametrize("change", ["edits", "gate", "file", "one file back"])
def test_markers_alone_do_not_vouch_for_more_than_they_show(patched, change):
    (patched.site / LEDGER).unlink()
    if change == "edits":
        patched.patch("a", swap(new="eins"))
    elif change == "gate":
        patched.patch("a", swap(), swap("three", "tres", "pkg/other.py"), versions=">1")
    elif change == "file":
        file = patched.site / "pkg/core.py"
        file.write_text(file.read_text().replace("uno", "one"))
    else:
        write_files(patched.site, {"pkg/other.py": FILES["pkg/other.py"]})
    for command in ("apply", "verify"):
        assert "ledger with the original is lost" in patched.patches(command).expect(1).err


def test_what_format_1_stored_still_opens(env):
    """The fixture was written by the first release. Never regenerate or edit it."""
    stored = Path(__file__).with_name("format-1")
    shutil.copytree(stored / "patches", env.root / "patches")
    shutil.copytree(stored / "patched", env.site, dirs_exist_ok=True)
    assert set(env.patches("verify", "--json", "--strict").expect(0).states.values()) == {"applied"}

    # From the ledger alone: taking the first patch out plans the others again.
    shutil.rmtree(env.root / "patches")
    env.patches("revert", "1-text").expect(0)
    assert (value(env), value(env, "dump()")) == ("one", "[2]")
    env.patches("revert", "2-code", "3-files").expect(0)
    assert env.snapshot() == snapshot(stored / "original")
