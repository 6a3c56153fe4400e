"""Which releases get a wheel, and who answers their gates."""

import hashlib
import re

import pytest

from support.environments import Env
from support.patched_wheels import EDIT, FILES, members_of

pytestmark = pytest.mark.slow(offline=True)


def lock(project, *lines):
    (project.root / "requirements.txt").write_text("\n".join(lines))
    return "--lock", "requirements.txt"


def test_a_range_takes_the_pinned_release_or_else_the_newest(project):
    for version in ("1.0", "1.1", "1.2", "2.0"):
        project.publish(version=version)
    project.refuses("unavailable", "pkg>3")
    assert project.built("PKG[extra]<2").name.startswith("pkg-1.2+")
    assert project.built("pkg", *lock(project, "pkg==1.1")).name.startswith("pkg-1.1+")


@pytest.mark.parametrize("where", ["lock", "python"])
def test_each_package_that_has_a_patch_gets_one(project, where):
    for name in ("pkg", "other", "plain"):
        project.publish(name)
        project.add(name, "1.0", {})
    project.patch("second", EDIT, package="other")
    project.patch("spare", EDIT, package="absent", optional=True)
    pins = lock(project, "pkg==1.0", "other==1.0", "plain==1.0")
    options = pins if where == "lock" else ("--python", project.prefix)
    ran = project.wheel(*options).expect(0)
    assert sorted(wheel["package"] for wheel in ran.json["wheels"]) == ["other", "pkg"]
    assert ran.states == {"fix": "applied", "second": "applied", "spare": "skipped"}


def test_a_package_that_the_lock_lacks_is_missing(project):
    project.publish()
    project.patch("second", EDIT, package="other")
    project.refuses("not-installed", *lock(project, "pkg==1.0"))
    project.refuses("no-packages", *lock(project, "plain==1.0"))


@pytest.mark.parametrize("gate", [{"when": "dep>=2"}, {"environment": "python_version >= '3.8'"}])
def test_a_gate_on_something_else_needs_a_lock_or_an_environment(project, gate):
    source = project.publish()
    project.patch("fix", EDIT, **gate)
    assert "pass --lock" in project.refuses("gate-undecidable", source)
    project.add("dep", "2.0", {})
    by_lock = project.built(source, *lock(project, "dep==2.0"))
    assert project.built(source, "--python", project.python) == by_lock


def test_a_gate_that_the_lock_closes_writes_nothing(project):
    project.patch("fix", EDIT, when="dep>=2")
    ran = project.wheel(*lock(project, "pkg==1.0", "dep==1.0")).expect(0)
    assert (ran.states, project.out.exists()) == ({"fix": "skipped"}, False)


def test_a_lock_that_allows_both_answers_needs_a_python(project):
    project.publish()
    project.patch("fix", EDIT, environment="python_version >= '3.10'")
    pins = lock(project, "pkg==1.0")
    assert "pass --python too" in project.refuses("gate-undecidable", *pins)
    project.built(*pins, "--python", project.python)


@pytest.mark.parametrize(
    ("files", "keys", "state"),
    [
        (FILES, {"versions": ">=2", "when": "dep"}, "skipped"),
        ({"pkg/__init__.py": "import os\n"}, {}, "fixed"),
    ],
)
def test_a_release_that_needs_no_patch_gets_no_wheel(project, files, keys, state):
    source = project.publish(files=files)
    project.patch(
        "fix", {"op": "add-import", "files": "pkg/__init__.py", "code": "import os"}, **keys
    )
    ran = project.patches("wheel", source, "--out", "wheels").expect(0)
    assert f"1 {state}; no wheel is needed" in ran.out
    assert not project.out.exists()
    project.refuses("must-be-applied", source, "--strict")


def test_a_newer_release_fails_as_for_apply(project):
    source = project.publish(version="2.0")
    project.patch("fix", EDIT, versions="1.0", if_newer="skip")
    assert project.wheel(source).expect(0).states == {"fix": "skipped"}
    project.patch("fix", EDIT, versions="1.0")
    project.refuses("outdated", source)
    (project.root / "pins.txt").write_text("pkg==2.0")
    assert "`patches update fix --lock pins.txt`" in project.refuses("outdated", "--lock=pins.txt")


def test_each_line_has_the_path_from_its_own_file(project):
    project.publish()
    project.patch("fix", EDIT)
    (project.root / "locks").mkdir()
    (project.root / "locks/prod.txt").write_text("pkg==1.0")
    for from_pyproject in ('["wheels"]', '["../wheels"]'):
        lines = project.wheel("--lock=locks/prod.txt").expect(0).json["lines"]
        assert lines["pip"][0] == "--find-links ../wheels"
        assert f"find-links = {from_pyproject}" in lines["uv"]
        (project.root / "locks/pyproject.toml").touch()


def test_a_doubt_stops_it_until_the_patch_accepts_it(project):
    project.publish(version="1.0rc1")
    project.publish()
    project.refuses(
        "near-miss", "pkg==1.0rc1", "--patches", project.patch("fix", EDIT, versions=">=1")
    )
    pins = lock(project, "pkg==1.0", "other-lib==1")
    project.patch("fix", EDIT, when="otherlib")
    project.refuses("mistyped-gate", *pins)
    stray = {"op": "write-file", "path": "other/new.py", "content": "x = 1\n"}
    project.patch("fix", stray)
    project.refuses("foreign-folder", *pins)
    project.patch("fix", stray, accept=["foreign-folder other"])
    project.add("pkg", "1.0", FILES)
    project.add("other", "1", {"other/__init__.py": ""})
    project.refuses("off-limits", *pins, "--python", project.python)
    project.built(*pins)


def test_with_no_arguments_it_finds_the_environment_or_else_the_lock(project):
    for version in ("1.0", "1.1"):
        project.publish(version=version)
    lock(project, "pkg[fast,Other]==1.0 ; os_name == 'posix'")
    [*_, line] = project.wheel().expect(0).json["lines"]["pip"]
    assert re.fullmatch(r'pkg\[Other,fast\]==1.0\+patched.\w+ ; os_name == "posix"', line)
    project.add("pkg", "1.1", FILES)
    assert project.built().name.startswith("pkg-1.1+")
    project.publish(version="1.2")
    lock(project, "pkg==1.2")  # The lines must not take a bump back.
    assert project.built().name.startswith("pkg-1.2+")


def test_every_pin_of_a_lock_gets_a_wheel_whatever_python_is_named(project):
    for version in ("1.0", "1.1"):
        project.publish(version=version)
    pins = lock(project, "pkg==1.0; os_name == 'nt'", "pkg==1.1; os_name != 'nt'")
    assert len(project.wheel(*pins, "--python", project.python).expect(0).json["wheels"]) == 2


def test_a_package_from_git_is_not_swapped_for_the_release(project):
    project.publish()
    project.add("pkg", "1.0", FILES)
    origin = '{"url": "https://example.org/pkg.git", "vcs_info": {"vcs": "git"}}'
    (project.site / "pkg-1.0.dist-info/direct_url.json").write_text(origin)
    said = project.refuses("not-a-release", "--python", project.python)
    assert "pip wheel --no-deps git+https://example.org/pkg.git" in said


def test_the_wheel_must_have_the_locked_hash(project):
    digest = hashlib.sha256(project.publish().read_bytes()).hexdigest()
    project.refuses("unavailable", *lock(project, f"pkg==1.0 --hash=sha256:{'0' * 64}"))
    project.built(*lock(project, f"pkg==1.0 --hash=sha256:{digest}"))


def test_the_wheel_is_for_the_named_python(project, tmp_path):
    old = Env(tmp_path / "old", "3.9")
    machine = project.run("import platform; print(platform.machine())").out.strip()
    project.publish_members(members_of(), f"pkg-1.0-cp312-cp312-linux_{machine}.whl")
    assert "no wheel for Python 3.9" in project.refuses(
        "sdist-only", "pkg==1.0", "--python", old.python
    )
    project.publish_members(members_of(), f"pkg-1.0-cp39-cp39-linux_{machine}.whl")
    project.publish()
    assert "-cp39-" in project.built("pkg==1.0", "--python", old.python).name
    project.variables["HATCH_PATCHES_PYTHON"] = old.python
    assert "-cp39-" in project.built("pkg==1.0").name
    del project.variables["HATCH_PATCHES_PYTHON"]
    (project.root / ".venv").symlink_to(old.prefix)
    assert "-cp39-" in project.built("pkg==1.0").name


def test_a_patched_wheel_that_was_never_published_is_its_own_source(project):
    source = project.publish()
    project.uv("install", project.built(source))
    source.unlink()
    project.patch("fix", EDIT | {"with": "3"})
    project.uv("install", project.built("--python", project.python))
    assert project.value() == 3


def test_a_lock_is_told_when_its_patched_wheel_is_no_longer_needed(project):
    project.patch("fix", EDIT, versions="2.0")
    assert "go back to 1.0" in project.refuses(
        "stale-wheel", *lock(project, "pkg==1.0+patched.abc")
    )


@pytest.mark.parametrize("is_installed", [False, True])
def test_update_fails_on_a_pinned_wheel_that_is_older_than_its_patches(project, is_installed):
    project.publish()

    def pin_anew():
        lock(project, *project.wheel("pkg==1.0").expect(0).json["lines"]["pip"])
        if is_installed:
            project.uv("install", "--directory", project.root, "-r", "requirements.txt")
        project.command("update", "--check").expect(0)

    pin_anew()
    second = EDIT | {"files": "pkg/data.txt", "find": "old"}
    for change in (
        lambda: project.patch("fix", EDIT | {"with": "3"}),
        lambda: project.patch("second", second),
        lambda: (project.root / "patches/second.toml").unlink(),
    ):
        change()
        assert "patches wheel" in project.command("update", "--check").expect(1).text
        pin_anew()


@pytest.mark.parametrize(
    "arguments",
    [(), ("gone-1.0-py3-none-any.whl",), ("pkg.whl",), ("pkg=1",), ("",), ("pgk==1.0",)],
)
def test_bad_usage(project, arguments):
    project.refuses("bad-input", *arguments, exit_code=2)
