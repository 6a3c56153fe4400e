"""Patched wheels under the real pip and uv, with the lines that the command prints."""

import csv
import sys
import sysconfig

import pytest
import tomlkit

from support.environments import UV, record_hash, run
from support.indexes import LoopbackIndex, forget_settings
from support.patched_wheels import CHECK, EDIT, FILES, members_of

pytestmark = pytest.mark.slow(offline=True)

DELETE = "--- a/pkg/old.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-OLD = 1\n"


def install(project, installer, *arguments):
    return (
        project.pip("install", *arguments)
        if installer == "pip"
        else project.uv("install", *arguments)
    )


def assert_installed_record_is_true(project):
    [record] = project.site.glob("pkg-*.dist-info/RECORD")
    rows = {row[0]: row[1] for row in csv.reader(record.read_text().splitlines())}
    files = project.snapshot(bytecode=False)
    del files[record.relative_to(project.site).as_posix()]
    ours = {path: record_hash(data) for path, data in files.items() if path.startswith("pkg")}
    assert {path: digest for path, digest in rows.items() if digest} == ours


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("place", ["", "pkg-1.0.data/platlib/"])
def test_the_installed_wheel_is_as_if_apply_had_run(project, installer, place):
    files = {place + path: text for path, text in (FILES | {"pkg/old.py": "OLD = 1\n"}).items()}
    source = project.publish(files=files, requires=["dep<2", "second<2"])
    project.patch("fix", EDIT, versions="==1.0", checks=[CHECK])
    (project.root / "patches/delete.diff").write_text(DELETE)
    added = {"op": "write-file", "path": "pkg/new.py", "content": "NEW = 1\n"}
    project.patch("files", added, {"op": "apply-diff", "source": "delete.diff"})
    project.patch("relax-1", {"op": "change-requirement", "name": "dep", "remove": True})
    project.patch("relax-2", {"op": "change-requirement", "name": "second", "specifier": "<3"})
    wheel = project.built(source)
    install(project, installer, "--no-deps", wheel)
    [metadata] = project.site.glob("pkg-*.dist-info/METADATA")
    version = f"Version: {wheel.name.split('-')[1]}\n"

    installed = project.snapshot()
    applied = dict.fromkeys(["files", "fix", "relax-1", "relax-2"], "applied")
    for command in ("verify", "list", "apply"):
        ran = project.patches(command, "--json").expect(0)
        assert (ran.states, ran.json["warnings"]) == (applied, [])
    assert project.snapshot() == installed
    assert metadata.read_text().endswith(f"{version}Requires-Dist: second<3\n")

    project.patch("relax-2", {"op": "change-requirement", "name": "second", "specifier": "<4"})
    project.patch("fix", EDIT | {"with": "3"}, checks=[CHECK])
    assert project.patches("verify", "--json").expect(1).states["fix"] == "stale"
    assert project.patches("apply", "--json").expect(1).states["fix"] == "failed"
    project.patches("apply", "--no-checks").expect(0)
    assert project.value() == 3
    assert metadata.read_text().endswith(f"{version}Requires-Dist: second<4\n")
    assert_installed_record_is_true(project)

    project.patches("revert").expect(0)
    assert set(project.states().values()) == {"pending"}
    assert metadata.read_text().endswith(
        f"{version}Requires-Dist: dep<2\nRequires-Dist: second<2\n"
    )
    project.run("import pkg.old; assert pkg.VALUE == 1").expect(0)
    assert_installed_record_is_true(project)
    project.uv("uninstall", "pkg")
    assert list(project.site.glob("pkg*")) == []


def test_verify_runs_the_checks_of_an_installed_wheel(project):
    project.patch("fix", EDIT | {"with": "3"}, checks=[CHECK])
    project.uv("install", project.built(project.publish()))
    assert project.patches("verify", "--json").expect(1).states == {"fix": "failed"}


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("form", ["pip", "pip_with_hashes"])
def test_the_lines_for_a_requirements_file(project, monkeypatch, installer, form):
    monkeypatch.chdir(project.root)
    requirements = project.root / "requirements.txt"
    requirements.write_text("pkg==1.0\n")
    project.uv("install", project.publish())
    for value in (2, 3):  # The second run finds its own wheel in the file.
        project.patch("fix", EDIT | {"with": str(value)})
        ran = project.patches(
            "wheel", "--lock", requirements, "--out", "my wheels", "--json", env=project.variables
        )
        requirements.write_text("\n".join(ran.expect(0).json["lines"][form]))
        strictly = ["--require-hashes"] if form == "pip_with_hashes" else []
        install(project, installer, "-r", requirements, *strictly)
        assert project.value() == value


def write_project(project, dependencies, lines=()):
    python = "{}.{}".format(*sys.version_info)
    head = ["[project]", 'name = "app"', 'version = "1"', f'requires-python = ">={python}"']
    text = "\n".join([*head, f"dependencies = {dependencies}", *lines])
    (project.root / "pyproject.toml").write_text(text)


def uv(project, *arguments, expect=0):
    variables = {"UV_PROJECT_ENVIRONMENT": project.prefix}
    command = UV, *arguments, "--python", project.python, "--find-links", project.index
    ran = run(*command, cwd=project.root, env=variables)
    return ran if expect is None else ran.expect(expect)


@pytest.mark.parametrize("dependencies", [["pkg==1.0"], ["parent"]], ids=["direct", "transitive"])
def test_the_patch_survives_uv_sync(project, dependencies):
    project.publish()
    project.publish("parent", files={"parent.py": ""}, requires=["pkg==1.0"])
    write_project(project, dependencies)
    uv(project, "sync")
    for value in (2, 3):  # The second run finds its own wheel in the lock.
        project.patch("fix", EDIT | {"with": str(value)})
        lines = project.wheel("--lock", "uv.lock").expect(0).json["lines"]["uv"]
        write_project(project, dependencies, lines)
        uv(project, "lock")
        for options in (["--locked"], ["--reinstall"]):
            uv(project, "sync", *options)
            assert project.value() == value
            project.patches("verify").expect(0)


def publish_for(project, *tags, version="1.0"):
    members = members_of(version=version)
    return [project.publish_members(members, f"pkg-{version}-{tag}.whl") for tag in tags]


def install_by_lines(project, lines):
    """The exit codes of pip and of uv, each of which is also offered the plain release."""
    (project.root / "r.txt").write_text("\n".join(["pkg", *lines["pip"]]))
    pip = sys.executable, "-m", "pip", "--python", project.python, "install", "-f", project.index
    yield run(*pip, "-r", project.root / "r.txt").code
    project.uv("uninstall", "pkg")
    write_project(project, ["pkg"], lines["uv"])
    yield uv(project, "sync", expect=None).code


HERE = sysconfig.get_platform().replace("-", "_").replace(".", "_")
OWN = "cp{}{}".format(*sys.version_info)
ELSEWHERE = "py3-none-win_amd64", "py3-none-macosx_11_0_ppc"


def test_an_installer_chooses_among_the_wheels_of_a_release(project):
    tags = "py3-none-any", f"cp38-abi3-{HERE}", f"{OWN}-{OWN}-{HERE}", *ELSEWHERE
    ran = project.wheel(*publish_for(project, *tags)).expect(0)
    assert ran.json["lines"]["pip_with_hashes"][-1].count("--hash") == 5
    for code in install_by_lines(project, ran.json["lines"]):
        assert (code, project.value()) == (0, 2)
    project.patch("fix", EDIT | {"with": "3"})
    assert len(project.wheel("--lock", "uv.lock").expect(0).json["wheels"]) == 5


@pytest.mark.parametrize("second", ["1.0", "1.0+cpu"])
def test_a_platform_with_no_patched_wheel_fails(project, second):
    project.publish()
    sources = (
        *publish_for(project, ELSEWHERE[0]),
        *publish_for(project, ELSEWHERE[1], version=second),
    )
    assert 0 not in install_by_lines(project, project.wheel(*sources).expect(0).json["lines"])


def test_releases_for_different_platforms_get_markers_that_do_not_overlap(project):
    sources = project.publish(), *publish_for(project, f"py3-none-{HERE}", version="1.0+cpu")
    sources += (*publish_for(project, f"{OWN}-{OWN}-{HERE}", version="1.0+gpu"),)
    for code in install_by_lines(project, project.wheel(*sources).expect(0).json["lines"]):
        assert (code, len([*project.site.glob("pkg-1.0+gpu.patched.*")])) == (0, 1)


def test_uv_can_lock_a_wheel_that_is_for_one_python(project):
    project.publish()
    publish_for(project, f"{OWN}-{OWN}-{HERE}")
    for version in ("1", "2"):
        project.publish("forked", version, {})
    wanted = ["pkg", "forked==1; python_version < '3.16'", "forked==2; python_version >= '3.16'"]
    write_project(project, wanted)
    uv(project, "sync")
    write_project(project, wanted, project.wheel().expect(0).json["lines"]["uv"])
    uv(project, "sync")
    assert project.value() == 2


@pytest.mark.parametrize("source", ["default", "named", "explicit"])
def test_with_uvs_lines_a_bump_takes_effect_or_fails(project, tmp_path, monkeypatch, source):
    forget_settings(monkeypatch, tmp_path)
    with LoopbackIndex(tmp_path / "private") as index, LoopbackIndex(tmp_path / "public") as public:
        index.publish("pkg", "1.0", FILES, ["extra-one; extra == 'one'\nProvides-Extra: one"])
        index.publish("pkg", "1.1", FILES)
        for each in (index, public):
            each.publish("extra-one", "1", {"one.py": ""})
        settings = {"tool": {"uv": {"index": [{"name": "own", "url": index.url}]}}}
        tool = settings["tool"]["uv"]
        tool["index"][0] |= {source: True} if source != "named" else {}
        tool["index"] += [{"url": public.url, "default": True}] if source != "default" else []
        tool |= {"sources": {"pkg": {"index": "own"}}} if source == "explicit" else {}

        def sync(requirement, expect=0):
            write_project(project, [requirement], [tomlkit.dumps(settings)])
            return run(
                UV, "sync", "--python", project.python, cwd=project.root, env=in_venv
            ).expect(expect)

        in_venv = {"UV_PROJECT_ENVIRONMENT": project.prefix}
        sync("pkg[one]==1.0")
        for value in (2, 3):
            project.patch("fix", EDIT | {"with": str(value)})
            lines = project.wheel("--lock", "uv.lock").expect(0).json["lines"]["uv"]
            added = tomlkit.loads("\n".join(lines)).unwrap()["tool"]["uv"]
            others = [entry for entry in tool["index"] if entry not in added.get("index", ())]
            tool |= added | {"index": others + added.get("index", [])}
            sync("pkg[one]==1.0")
            project.run(f"import one, pkg; assert pkg.VALUE == {value}").expect(0)
        assert "1.0+patched" in sync("pkg[one]==1.1", expect=1).err
        assert not public.was_asked_for("pkg")


@pytest.mark.slow
@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_the_resolver_sees_a_changed_requirement(project, installer):
    (project.root / "patches/fix.toml").unlink()
    relax = {"op": "change-requirement", "name": "urllib3", "specifier": ">=1.21.1,<3"}
    project.patch(
        "urllib3-2", relax, package="requests", versions="2.28.2", checks=[{"import": "requests"}]
    )
    lines = project.wheel("requests==2.28.2").expect(0).json["lines"]
    if installer == "pip":
        (project.root / "requirements.txt").write_text("\n".join([*lines["pip"], "urllib3>=2"]))
        project.pip("install", "-r", project.root / "requirements.txt")
    else:
        write_project(project, ["requests==2.28.2", "urllib3>=2"], lines["uv"])
        uv(project, "sync")
    project.pip("check")
    project.run("import requests, urllib3; assert urllib3.__version__[0] == '2'").expect(0)
    assert project.patches("verify", "--json").expect(0).states == {"urllib3-2": "applied"}
