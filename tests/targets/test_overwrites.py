"""Installs that overwrite a patched package and leave its metadata, and so its ledger, behind."""

import pytest

from support.environments import build_wheel, write_files
from support.samples import FILES, LEDGER, assert_records_true, new_file, swap, value

pytestmark = pytest.mark.slow(offline=True)

UPDATE = {"pkg/core.py": "ONE = 'one'\nUPDATED = True\n"}


@pytest.mark.slow
@pytest.mark.parametrize("change", [UPDATE, {"pkg/added.py": ""}], ids=["file", "module"])
def test_an_upgrade_of_a_target_folder(env, tmp_path, change):
    folder = tmp_path / "target"
    env.patch("a", swap())
    for version, files in (("1.0", FILES), ("2.0", FILES | change)):
        wheel = build_wheel(tmp_path, "pkg", version, files)
        env.pip("install", "--no-index", "--upgrade", "--target", folder, wheel)
        (entry,) = env.patches("apply", "--path", folder, "--json").expect(0).json["patches"]
        assert (entry["version"], entry["state"]) == (version, "applied")
    assert value(env, variables={"PYTHONPATH": folder}) == "uno"
    env.patches("revert", "--path", folder).expect(0)
    assert (folder / "pkg/core.py").read_text() == files["pkg/core.py"]


def test_another_distribution_of_the_same_code(pkg):
    pkg.patch("a", swap(), package=["pkg", "pkg-tpu"])
    pkg.patches("apply").expect(0)
    pkg.add("pkg-tpu", "1.0", FILES | UPDATE)
    (entry,) = pkg.patches("apply", "--json").expect(0).json["patches"]
    assert (entry["package"], value(pkg), value(pkg, "UPDATED")) == ("pkg-tpu", "uno", "True")


def test_a_reinstall_that_removes_nothing(pkg):
    pkg.patch("a", new_file())
    pkg.patches("apply").expect(0)
    patched = pkg.snapshot()
    pkg.add("pkg", "1.0", FILES)
    assert pkg.patches("verify", "--json").expect(1).states == {"a": "stale"}
    pkg.patches("apply").expect(0)
    assert pkg.snapshot() == patched
    assert_records_true(pkg.site)


@pytest.fixture
def debian(env):
    write_files(env.site, FILES | {"pkg.egg-info/PKG-INFO": "Version: 1"})
    env.patch("a", swap())
    env.patch("b", swap("three", "tres", "pkg/other.py"))
    env.patches("apply").expect(0)
    return env


def test_a_security_update_of_the_same_version_is_kept(debian):
    write_files(debian.site, UPDATE)
    assert debian.patches("verify", "--json").expect(1).states == {"a": "pending", "b": "applied"}
    debian.patches("apply", "--force").expect(0)
    assert (value(debian), value(debian, "UPDATED")) == ("uno", "True")
    debian.patches("revert").expect(0)
    assert (debian.site / "pkg/core.py").read_text() == UPDATE["pkg/core.py"]


def test_an_update_that_breaks_a_patch_is_heard_whichever_is_named(debian):
    write_files(debian.site, {"pkg/core.py": "ONE = 1\n"})
    assert debian.patches("revert", "b", "--json").expect(1).states["a"] == "drifted"
    debian.patches("revert").expect(0)
    assert (value(debian), value(debian, "THREE", "pkg.other")) == ("1", "three")


def test_a_ledger_that_no_reinstall_removes_is_named(debian):
    ledger = debian.site / "pkg.egg-info" / LEDGER.rpartition("/")[2]
    ledger.write_text("{")
    assert f"delete {ledger}" in debian.patches("apply").expect(1).err
