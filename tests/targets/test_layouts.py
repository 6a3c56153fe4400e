"""Which files are a distribution's, and whether Python would load them."""

import os
import stat
import sysconfig
import time
import zipfile

import pytest

from support.environments import Env, build_wheel, distribution_files, snapshot, write_files
from support.samples import FILES, LEDGER, assert_records_true, new_file, swap, value, whole_core

pytestmark = pytest.mark.slow(offline=True)

ONE = "ONE = 'one'\n"


def test_patterns_are_anchored_and_select_only_what_is_owned(env):
    env.add("pkg", "1.0", dict.fromkeys(["six.py", "a/six.py", "ns/x.py", "ns/y.py"], ONE))
    env.add("neighbour", "1.0", {"ns/z.py": ONE})
    env.patch("a", swap(files="six.py"), swap(files=["ns/", "!ns/y.py"]))
    (entry,) = env.patches("apply", "--json").expect(0).json["patches"]
    assert entry["files"] == ["ns/x.py", "six.py"]
    assert [value(env, module=name) for name in ("six", "ns.x", "ns.z")] == ["uno", "uno", "one"]


@pytest.mark.parametrize(
    "metadata",
    [
        {"ns.pkg-1.0.egg-info/top_level.txt": "ns\n", "ns.pkg-1.0.egg-info/PKG-INFO": "Version: 1"},
        {"ns_pkg-1.0.dist-info/METADATA": "Version: 1"},
        {"ns_pkg-1.0-py3.11.egg-info": "Version: 1"},
        {
            "ns_pkg.egg-info/installed-files.txt": "../ns/pkg/core.py\nPKG-INFO\n",
            "ns_pkg.egg-info/PKG-INFO": "Version: 1",
        },
    ],
    ids=["top_level.txt", "bare dist-info", "distutils file", "installed-files.txt"],
)
def test_a_namespace_package_without_a_record(env, metadata):
    write_files(env.site, metadata | {"ns/pkg/core.py": ONE, "ns/neighbour/core.py": ONE})
    env.patch("a", swap(files="ns/**"), package="ns-pkg")
    original = env.snapshot()
    for command in ("apply", "verify"):
        env.patches(command).expect(0)
    assert [value(env, module=f"ns.{name}.core") for name in ("pkg", "neighbour")] == ["uno", "one"]
    env.patches("revert").expect(0)
    assert env.snapshot() == original


def test_an_upgrade_that_leaves_the_ledger_behind(env):
    def install(version, text):
        files = {"pkg.egg-info/PKG-INFO": f"Version: {version}", "pkg/__init__.py": text}
        write_files(env.site, files)

    install("1", ONE)
    env.patch("a", swap(files="pkg/__init__.py"))
    env.patches("apply").expect(0)
    install("2", ONE + "NEWER = True\n")
    env.patches("apply").expect(0)
    assert (value(env, module="pkg"), value(env, "NEWER", "pkg")) == ("uno", "True")


def test_of_two_copies_the_imported_one_is_patched(tmp_path, pkg):
    write_files(tmp_path / "first", distribution_files("pkg", "2.0", FILES))
    first = {"PYTHONPATH": tmp_path / "first"}
    pkg.patch("a", swap())
    ran = pkg.patches("apply", env=first).expect(0)
    assert "installed more than once" in ran.err
    assert (value(pkg, variables=first), value(pkg)) == ("uno", "one")


def test_metadata_without_its_files_is_passed_over(tmp_path, pkg):
    ghosts = {"pkg.egg-info/PKG-INFO": "Version: 9", "pkg.egg-info/top_level.txt": "pkg"}
    write_files(tmp_path / "checkout", ghosts | {"pkg-3.dist-info/left-over": ""})
    write_files(
        pkg.site,
        {
            path: data
            for path, data in distribution_files("pkg", "0.9", {"pkg/core.py": "older"}).items()
            if ".dist-info" in path
        },
    )
    pkg.patch("a", swap(), versions="1.0", required=True)
    pkg.patches("apply", env={"PYTHONPATH": tmp_path / "checkout"}).expect(0)
    assert value(pkg) == "uno"


@pytest.mark.parametrize("applied", [False, True])
@pytest.mark.parametrize("kind", ["extension", "package", "earlier folder", "zip"])
def test_a_file_that_python_would_not_load(tmp_path, pkg, kind, applied):
    pkg.patch("a", swap())
    if applied:
        pkg.patches("apply").expect(0)
    if kind == "extension":
        (pkg.site / f"pkg/core{sysconfig.get_config_var('EXT_SUFFIX')}").touch()
    elif kind == "package":
        write_files(pkg.site, {"pkg/core/__init__.py": ""})
    elif kind == "zip":
        with zipfile.ZipFile(tmp_path / "first", "w") as archive:
            archive.writestr("pkg/__init__.py", "")
    else:
        write_files(tmp_path / "first", FILES)
    for command in ("apply", "verify"):
        ran = pkg.patches(command, "--json", env={"PYTHONPATH": tmp_path / "first"}).expect(1)
        assert ran.states == {"a": "refused"}
        assert "Python would load" in ran.err


def test_a_fixed_copy_that_python_would_not_load(tmp_path, pkg):
    pkg.patch("a", whole_core("one"), versions="1.0")
    (pkg.site / f"pkg/core{sysconfig.get_config_var('EXT_SUFFIX')}").touch()
    assert pkg.states() == {"a": "fixed"}
    write_files(tmp_path / "first", FILES)
    ran = pkg.patches("verify", "--json", env={"PYTHONPATH": tmp_path / "first"})
    assert ran.expect(1).states == {"a": "refused"}


def test_a_backport_that_the_standard_library_hides(env):
    env.add("pkg", "1.0", {"argparse.py": ONE})
    env.patch("a", swap(files="argparse.py"))
    assert env.states() == {"a": "refused"}


def test_two_records_that_claim_one_file(pkg):
    pkg.add("twin", "1.0", FILES)
    original = pkg.snapshot()
    pkg.patch("a", swap())
    pkg.patch("b", swap("two", "dos"), package="twin")
    assert "owns this file too" in pkg.patches("apply").expect(1).err
    pkg.patches("apply", "a").expect(0)
    assert_records_true(pkg.site)
    assert "owns this file too" in pkg.patches("apply", "b").expect(1).err
    pkg.patches("revert", "a").expect(0)
    assert pkg.snapshot() == original


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("neighbour/mod.py", "not a file of pkg"),
        ("neighbour/deep/new.py", "a package of neighbour"),
        ("neighbour-1.dist-info/new", "not the metadata folder"),
        ("pkg-1.0.dist-info/RECORD", "cannot write"),
        (LEDGER, "cannot write"),
        ("pkg/__pycache__/core.cpython-311.pyc", "cannot write"),
        ("pkg/core.py/new.txt", "would share a name"),
        ("neighbour/mod.py/new.txt", "not a folder"),
        ("pkg/link/new.py", "is a link"),
    ],
)
def test_nothing_is_written_outside_the_distribution(tmp_path, pkg, path, said):
    pkg.add("neighbour", "1", {"neighbour/__init__.py": "", "neighbour/mod.py": ONE})
    (tmp_path / "outside").mkdir()
    (pkg.site / "pkg/link").symlink_to(tmp_path / "outside")
    pkg.patch("a", new_file(path), versions="1.0")
    before = snapshot(tmp_path)
    assert said in pkg.patches("apply").expect(1).err
    assert snapshot(tmp_path) == before


def test_a_linked_package_folder_is_refused(tmp_path, pkg):
    (pkg.site / "pkg").rename(tmp_path / "shared")
    (pkg.site / "pkg").symlink_to(tmp_path / "shared")
    pkg.patch("a", swap())
    assert "is a link" in pkg.patches("apply").expect(1).err
    assert value(pkg) == "one"


def test_a_record_row_that_leads_out_selects_nothing(env):
    env.add("pkg", "1.0", {"../../../bin/tool.py": ONE})
    env.patch("a", swap(files="**/tool.py"))
    assert env.states() == {"a": "drifted"}


def test_mode_and_owner_are_kept_whatever_the_umask(pkg):
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    for path in pkg.site.rglob("*"):
        os.chown(path, *owner)
    (pkg.site / "pkg/core.py").chmod(0o551)
    pkg.patch("a", swap(), new_file())
    pkg.patches("apply", umask=0o077).expect(0)
    expected = {"pkg/core.py": 0o551, LEDGER: 0o644, "pkg/extra/new.py": 0o644}
    expected["pkg/extra"] = stat.S_IMODE((pkg.site / "pkg").stat().st_mode)
    for path, mode in expected.items():
        found = (pkg.site / path).stat()
        assert (stat.S_IMODE(found.st_mode), found.st_uid, found.st_gid) == (mode, *owner), path


@pytest.mark.slow
@pytest.mark.parametrize("version", ["3.8", "3.13"])
def test_the_same_input_gives_the_same_bytes(tmp_path, version):
    source = ONE + "def f(x):\n    return x in {'a', 'b', 'c', 'd', 'e'}\n"
    wheel = build_wheel(tmp_path, "pkg", "1.0", {"pkg/core.py": source})
    results = []
    for age, name in enumerate(["short", "a much longer path"]):
        env = Env(tmp_path / name, version)
        env.uv("install", "--compile-bytecode", "--link-mode=copy", wheel)
        os.utime(env.site / "pkg/core.py", (time.time() - 1000 * age,) * 2)
        env.patch("a", swap())
        env.patches("apply").expect(0)
        results.append({k: v for k, v in env.snapshot().items() if "core" in k or k == LEDGER})
    assert len(results[0]) == 3
    assert results[0] == results[1]
