"""Environments as real installers leave them."""

import os
import shutil
import stat
import subprocess
import sys
import sysconfig

import pytest

from support.environments import (
    PATCHES,
    UV,
    Env,
    build_wheel,
    python,
    run,
    snapshot,
    unavailable,
    write_files,
)
from support.samples import FILES, assert_records_true, new_file, swap, value

pytestmark = pytest.mark.slow


@pytest.fixture
def wheel(tmp_path):
    return build_wheel(tmp_path / "wheels", "pkg", "1.0", FILES)


@pytest.mark.parametrize("mode", ["hardlink", "symlink", "copy", "clone"])
def test_no_cache_and_no_other_environment_changes(tmp_path, wheel, mode):
    ours, other, cache = Env(tmp_path / "ours"), Env(tmp_path / "other"), tmp_path / "cache"
    for env in (ours, other):
        env.uv("install", "--link-mode", mode, "--cache-dir", cache, wheel)
    file = ours.site / "pkg/core.py"
    assert (file.is_symlink(), file.stat().st_nlink > 1) == (
        mode == "symlink",
        mode == "hardlink",
    ) or mode == "clone"
    before = snapshot(cache), other.snapshot()
    original = ours.snapshot()
    ours.patch("a", swap(), new_file())
    ours.patches("apply").expect(0)
    assert (value(ours), value(other)) == ("uno", "one")
    assert_records_true(ours.site)
    ours.patches("revert").expect(0)
    assert (snapshot(cache), other.snapshot(), ours.snapshot()) == (*before, original)


def test_conda_links_record_too(tmp_path, pkg):
    """conda hard-links every file of a package from its cache, and some hashes are wrong."""
    (pkg.site / "pkg/core.py").write_text("# conda rewrote a prefix here\nONE = 'one'\n")
    shutil.copytree(pkg.site, tmp_path / "cache", copy_function=os.link)
    original = pkg.snapshot()
    pkg.patch("a", swap(), accept="edited-in-place pkg/core.py")
    pkg.patches("apply").expect(0)
    assert_records_true(pkg.site)
    assert snapshot(tmp_path / "cache") == original
    pkg.patches("revert").expect(0)
    assert pkg.snapshot() == original


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_the_installer_takes_everything_of_ours_along(tmp_path, env, wheel, installer):
    install = getattr(env, installer)
    install("install", "--no-index", wheel)
    env.patch("a", swap(), new_file())

    def ours():
        return [
            path for path in env.site.rglob("*") if "patches" in path.name or path.stem == "extra"
        ]

    for arguments in (
        ("install", "--no-index", "--force-reinstall", wheel),
        ("install", "--no-index", build_wheel(tmp_path / "wheels", "pkg", "2.0", FILES)),
        ("uninstall", *["--yes"] * (installer == "pip"), "pkg"),
    ):
        env.patches("apply").expect(0)
        run(env.python, "-c", "import pkg.extra.new").expect(0)
        assert ours()
        install(*arguments)
        assert not ours()
        env.patches("verify").expect(1)
    assert not list(env.site.iterdir())


def test_a_deleted_file_comes_back_whole(env, tmp_path):
    env.pip("install", "--no-index", build_wheel(tmp_path, "pkg", "1.0", FILES))
    (env.site / "pkg/other.py").chmod(0o755)
    diff = "--- a/pkg/other.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-THREE = 'three'\n"
    env.patch("a", {"op": "apply-diff", "source": "gone.diff"})
    env.patch("b", swap())
    write_files(env.root / "patches", {"gone.diff": diff})
    original = env.snapshot(bytecode=False)
    for name in "ab":
        env.patches("apply", name).expect(0)
        assert_records_true(env.site)
    env.run("import pkg.other").expect(1)
    env.patches("revert").expect(0)
    assert_records_true(env.site)
    assert env.snapshot(bytecode=False) == original
    assert stat.S_IMODE((env.site / "pkg/other.py").stat().st_mode) == 0o755


def test_a_target_folder(tmp_path, pkg, wheel):
    folder = tmp_path / "lambda layer é"
    pkg.uv("install", "--target", folder, wheel)
    pkg.patch("a", swap(), checks=[{"run": "import pkg.core; assert pkg.core.ONE == 'uno'"}])
    assert str(folder) in pkg.patches("apply", "--path", folder).expect(0).out
    assert (value(pkg), value(pkg, variables={"PYTHONPATH": folder})) == ("one", "uno")


def test_a_package_outside_the_target_folder_is_not_patched(tmp_path, pkg):
    pkg.patch("a", swap())
    assert pkg.states("--path", pkg.root / "patches") == {"a": "missing"}


def test_the_user_site(tmp_path, env, wheel):
    base, user = os.path.realpath(sys.executable), {"PYTHONUSERBASE": tmp_path / "user"}
    site = run(base, "-c", "import site; print(site.getusersitepackages())", env=user).out.strip()
    run(UV, "pip", "install", "--python", base, "--target", site, wheel).expect(0)
    env.patch("a", swap())
    env.patches("apply", "--python", base, env=user | {"PYTHONNOUSERSITE": "1"}).expect(1)
    env.patches("apply", "--python", base, env=user).expect(0)
    assert run(base, "-c", "from pkg.core import *; print(ONE)", env=user).out == "uno\n"


def test_the_system_site(tmp_path, env, wheel):
    """A private installation of Python: its own prefix, with no venv."""
    prefix, library = tmp_path / "usr", sysconfig.get_path("stdlib")
    copy = prefix / "lib" / os.path.basename(library)
    (copy / "site-packages").mkdir(parents=True)
    for name in set(os.listdir(library)) - {"site-packages", "EXTERNALLY-MANAGED"}:
        (copy / name).symlink_to(os.path.join(library, name))
    (prefix / "bin").mkdir()
    system = shutil.copy(os.path.realpath(sys.executable), prefix / "bin/python3")
    run(UV, "pip", "install", "--python", system, wheel).expect(0)
    env.patch("a", swap())
    env.patches("apply", "--python", prefix).expect(0)
    assert "uno" in next(prefix.glob("**/pkg/core.py")).read_text()
    assert run(system, "-c", "from pkg.core import *; print(ONE)").out == "uno\n"


@pytest.mark.parametrize("version", ["3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.15"])
def test_every_target_python(tmp_path, wheel, version):
    env = Env(tmp_path, version)
    env.uv("install", "--compile-bytecode", wheel)
    env.patch("a", swap(), checks=[{"import": "pkg.core"}])
    env.patches("apply").expect(0)
    env.patches("verify").expect(0)
    loading = run(env.python, "-B", "-v", "-c", "from pkg.core import *; print(ONE)")
    assert loading.out == "uno\n"
    assert f"core.cpython-{version.replace('.', '')}.pyc matches" in loading.err


def test_the_target_has_the_last_word_on_syntax(tmp_path):
    env = Env(tmp_path, "3.8")
    env.add("pkg", "1.0", FILES)
    env.patch("a", new_file(content="match 1:\n    case 1: pass\n"))
    ran = env.patches("apply", "--json").expect(1)
    assert ran.states == {"a": "refused"}
    assert "would not compile on the target's Python 3.8" in ran.err


def test_syntax_newer_than_the_tools_python_says_which_to_use(tmp_path):
    if sys.version_info >= (3, 13):
        pytest.skip("no newer syntax is at hand")
    env = Env(tmp_path, "3.13")
    env.add("pkg", "1.0", {"pkg/core.py": "ONE = 'one'\ntype A[T = int] = T\n"})
    env.patch("a", swap())
    assert "run `patches` with Python 3.13" in env.patches("apply").expect(1).err


def test_a_python_that_is_too_old(pkg):
    pkg.patch("a", swap())
    assert "3.8 is the oldest" in pkg.patches("apply", "--python", python("3.7")).expect(2).err


@pytest.fixture
def debian_six(tmp_path):
    """Debian's own python3-six, unpacked away from the system's."""
    if not shutil.which("apt-get"):
        unavailable("apt-get")
    fetched = subprocess.run(["apt-get", "download", "python3-six"], cwd=tmp_path, check=False)
    if fetched.returncode:
        unavailable("Debian's package list")
    run("dpkg-deb", "--extract", next(tmp_path.glob("*.deb")), tmp_path / "root").expect(0)
    return tmp_path / "root/usr/lib/python3/dist-packages"


def test_debians_package_without_a_record(env, debian_six):
    assert not list(debian_six.glob("*/RECORD"))
    edit = {"op": "replace-text", "files": "*.py", "find": "PY34 = ", "with": "MINE = PY34 = "}
    (debian_six / "neighbour.py").write_text("PY34 = True\n")
    patch = env.patch("a", edit, package="six", checks=[{"run": "from six import MINE"}])
    original = snapshot(debian_six)
    options = "--python", "/usr/bin/python3", "--path", debian_six, "--patches", patch

    run(PATCHES, "apply", *options).expect(0)
    (debian_six / "six.py").write_bytes(original["six.py"])  # As `apt reinstall` does.
    assert run(PATCHES, "verify", "--json", *options).expect(1).states == {"a": "pending"}
    for command in ("apply", "verify", "revert"):
        run(PATCHES, command, *options).expect(0)
    assert snapshot(debian_six) == original


@pytest.mark.parametrize(
    ("backend", "layout"),
    [("hatchling", "src/"), ("setuptools", "src/"), ("setuptools", "")],
)
def test_editable_installs(tmp_path, env, backend, layout):
    project = tmp_path / "project"
    entry = {"hatchling": "hatchling.build", "setuptools": "setuptools.build_meta"}[backend]
    pyproject = f"""
        [build-system]
        requires = ["{backend}"]
        build-backend = "{entry}"
        [project]
        name = "pkg"
        version = "1.0"
    """
    write_files(
        project, {layout + p: text for p, text in FILES.items()} | {"pyproject.toml": pyproject}
    )
    env.uv("install", "--editable", project)
    env.patch("a", swap(), new_file())
    original = snapshot(project), env.snapshot(bytecode=False)

    ran = env.patches("apply", "--json").expect(1)
    assert ran.states == {"a": "refused"}
    assert "--allow-editable" in ran.err
    env.patches("apply", "--allow-editable").expect(0)
    env.patches("verify").expect(0)
    assert (value(env), value(env, "NEW", "pkg.extra.new")) == ("uno", "1")
    assert_records_true(env.site)
    env.patches("revert", "--allow-editable").expect(0)
    assert (snapshot(project), env.snapshot(bytecode=False)) == original
