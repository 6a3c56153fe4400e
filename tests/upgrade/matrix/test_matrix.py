import os
import zipfile

import pytest

from support.environments import build_wheel, distribution_files
from support.in_process import run_in_process
from support.indexes import LoopbackIndex, build_sdist

pytestmark = pytest.mark.slow

EDIT = {
    "op": "replace-code",
    "files": "pkg/a.py",
    "within": "f",
    "find": "size = 1",
    "with": "size = 2",
}
OLD, NEW, OTHER = (
    {"pkg/a.py": f"def f():\n    {line}\n"} for line in ("size = 1", "size = 2", "length = 1")
)


@pytest.fixture
def env(env):
    return run_in_process(env)


@pytest.fixture(autouse=True)
def wheels(tmp_path, monkeypatch):
    """The folder that pip takes for its only index."""
    (folder := tmp_path / "index/pkg").mkdir(parents=True)
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return folder


def publish(wheels, version, files, tag="py3-none-any", name="pkg"):
    wheel = build_wheel(wheels, name, version, files)
    return wheel.rename(wheel.with_name(wheel.name.replace("py3-none-any", tag)))


def states(ran):
    return {entry["version"]: entry["state"] for entry in ran.json["patches"]}


def test_a_state_for_each_release_and_the_range_that_fits(env, wheels):
    for version, files in {"0.9": OTHER, "1.0": OLD, "1.2rc1": OLD, "1.10": NEW, "2": OLD}.items():
        publish(wheels, version, files)
    env.patch("fix", EDIT, versions=">=1,<2", when="absent>1", environment="os_name == 'nt'")
    inside = {"1.0": "pending", "1.2rc1": "pending", "1.10": "fixed"}
    assert states(env.patches("matrix", "--json").expect(0)) == inside

    ran = env.patches("matrix", "--versions", "*").expect(0)
    assert "drifted     0.9 (outside `versions`)" in ran.out
    assert "fits: >=1.0,<=1.2rc1 or ==2\nnot needed: ==1.10\n" in ran.out
    assert "[5/5] pkg 2" in ran.err

    env.patch("fix", EDIT)
    ran = env.patches("matrix").expect(1)
    assert "expected 1 match" in ran.out
    assert "fix does not fit pkg 0.9," in ran.err


def test_wheels_for_other_pythons_and_platforms_and_what_cannot_be_fetched(env, wheels, tmp_path):
    publish(wheels, "1", OLD, "cp27-cp27m-win_amd64")
    publish(
        wheels, "2", {"pkg-2.data/purelib/pkg/a.py": OLD["pkg/a.py"]}, "cp38-abi3-linux_riscv64"
    )
    publish(wheels, "3", OLD | {"pkg/a.cpython-39-darwin.so": ""}, "cp39-cp39-macosx_11_0_arm64")
    publish(wheels, "4", OLD).write_bytes(b"not a zip file")
    build_sdist(
        wheels,
        "pkg",
        "5",
        OLD | {"pkg/__init__.py": "", "setup.py": f"open({str(tmp_path / 'ran')!r}, 'w')"},
    )
    (tmp_path / "constraints").write_text("pkg==1\n")

    env.patch("fix", EDIT, versions="!=3")
    pinned = {"PIP_CONSTRAINT": tmp_path / "constraints", "PIP_QUIET": 3}
    ran = env.patches("matrix", "--json", "--versions", "*", env=pinned).expect(1)
    assert list(states(ran).values()) == ["pending", "pending", "refused", "unavailable", "pending"]
    assert "not tried on 1 of 5 releases" in ran.err
    assert not (tmp_path / "ran").exists()
    assert "was not tried" in env.patches("matrix", "--versions", "6").expect(1).err


def test_a_doubt_stops_it_until_the_patch_accepts_it(env, wheels):
    publish(wheels, "1", OLD)
    stray = {"op": "write-file", "path": "other/new.py", "content": "x = 1\n"}
    env.patch("fix", stray)
    assert 'accept = ["foreign-folder other"]' in env.patches("matrix").expect(1).out
    env.patch("fix", stray, accept=["foreign-folder other"])
    env.patches("matrix").expect(0)


def test_a_patch_may_build_on_another_and_name_several_packages(env, wheels):
    publish(wheels, "1", OLD)
    publish(wheels, "7", OLD, name="pkg-tpu")
    env.patch("a", EDIT, package=["pkg", "pkg-tpu"])
    env.patch("b", EDIT | {"find": "size = 2", "with": "other = 3"})
    assert "on top of" in env.patches("matrix").expect(0).out
    assert states(env.patches("matrix", "--json", "--package", "Pkg_TPU")) == {"7": "pending"}


def test_a_rebuilt_local_wheel_is_not_taken_from_the_cache(env, wheels):
    env.patch("fix", EDIT)
    for files, code in ((OLD, 0), (OTHER, 1)):
        publish(wheels, "1", files)
        env.patches("matrix").expect(code)


def test_the_projects_private_index_with_a_password_and_the_cache(env, wheels, tmp_path):
    publish(wheels, "1", OTHER)
    env.patch("fix", EDIT)
    with LoopbackIndex(tmp_path / "private", login="me:sesame") as index:
        index.publish("pkg", "1+local", OLD)
        index.publish("pkg", "1", NEW)
        (env.root / "requirements.txt").write_text(f"-i {index.url_with('me:${WORD}')}\npkg")
        for _ in range(2):
            ran = env.patches("matrix", "--json", env={"WORD": "sesame"}).expect(0)
            assert states(ran) == {"1": "fixed", "1+local": "pending"}
        refused = env.patches("matrix", env={"WORD": "mistyped"}).expect(1)
    assert sum(path.endswith(".whl") for path in index.requests) == 2
    assert "401" in refused.err
    assert "mistyped" not in refused.text


def test_bad_input(env):
    env.patch("fix", EDIT)
    assert "no release of pkg" in env.patches("matrix").expect(1).err
    assert "not a version specifier" in env.patches("matrix", "--versions", "new").expect(2).err
    assert "did you mean `pkg`" in env.patches("matrix", "--package", "pkgs").expect(2).err


def test_it_names_why_pip_would_not_fetch_a_release(env, wheels):
    build_wheel(wheels, "pkg", "1", OLD, requires=["torch (>=1.9.*)"])
    env.patch("fix", EDIT)
    [invalid] = env.patches("matrix", "--json").expect(0).json["patches"]
    assert invalid["state"] == "pending"
    assert "invalid metadata: `torch (>=1.9.*)`" in invalid["message"]


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_damaged_wheel_stops_only_its_own_row(env, wheels, method):
    publish(wheels, "1", OLD)
    damaged = wheels / "pkg-2-py3-none-any.whl"
    with zipfile.ZipFile(damaged, "w", method) as wheel:
        for name, data in distribution_files("pkg", "2", OLD).items():
            wheel.writestr(name, data)
    data = damaged.read_bytes()
    damaged.write_bytes(data[:48] + bytes(8) + data[56:])
    env.patch("fix", EDIT)
    assert states(env.patches("matrix", "--json").expect(1)) == {"1": "pending", "2": "unavailable"}
