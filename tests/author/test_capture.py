import os
import sys
from pathlib import Path

import pytest

from support.environments import UV, build_wheel, run, write_files
from support.indexes import LoopbackIndex, forget_settings, installer
from support.planning import without_markers

pytestmark = pytest.mark.slow(offline=True)

BODY = "".join(f"v{number} = {number}\n" for number in range(20))
FILES = {"pkg/__init__.py": "", "pkg/core.py": BODY, "pkg/gone.py": "g = 1\n", "pkg/a.png": b"\0"}
FIVE = {"op": "replace-text", "files": "pkg/core.py", "find": "v5 = 5", "with": "v5 = 50"}


@pytest.fixture
def env(env, monkeypatch):
    wheels = build_wheel(env.root / "wheels", "pkg", "1.0", FILES).parent
    for name in ("PIP_FIND_LINKS", "UV_FIND_LINKS"):
        monkeypatch.setenv(name, str(wheels))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(env.root / "cache"))
    monkeypatch.setenv("UV_CACHE_DIR", str(env.root / "cache/uv"))
    return env


def add(env, *arguments):
    return env.patches("add", "pkg", "--reason", "Off sed.", "--id", "sed", "--json", *arguments)


def sed(env, old, new, path="pkg/core.py"):
    file = env.site / path
    file.write_text(file.read_text().replace(old, new))


def captured(env):
    lines = (env.root / "patches/sed.diff").read_text().splitlines()
    return [line for line in lines if line[0] in "-+" and line[:3] not in ("---", "+++")]


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_the_printed_commands_lead_to_an_applied_patch(env, tool):
    env.pip("install", "pkg") if tool == "pip" else env.install("pkg")
    env.patch("five", FIVE)
    env.patches("apply").expect(0)
    sed(env, "v15 = 15", "v15 = 0")
    sed(env, "Name: pkg\n", "Name: pkg\nSummary: Ours\n", "pkg-1.0.dist-info/METADATA")
    (env.site / "pkg/gone.py").unlink()
    write_files(env.site, {"pkg/sub/new.py": "n = 1\n", "pkg/a.png": b"\0\1"})

    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command in add(env).expect(0).json["next"]:
        command = command.replace("pip --python", "python -m pip --python")
        variables = {"PATH": path, "HATCH_PATCHES_PYTHON": env.python}
        # The installer need not know where the release came from.
        variables |= dict.fromkeys(["PIP_FIND_LINKS", "UV_FIND_LINKS"], env.root / "patches")
        run("sh", "-c", command, cwd=env.root, env=variables).expect(0)
    assert env.patches("verify", "--json").expect(0).states == {"five": "applied", "sed": "applied"}
    core = without_markers((env.site / "pkg/core.py").read_text())
    assert core == BODY.replace("v5 = 5", "v5 = 50").replace("v15 = 15", "v15 = 0")
    assert (env.site / "pkg/a.png").read_bytes() == b"\0\1"
    assert not (env.site / "pkg/gone.py").exists()
    env.run("import pkg.sub.new").expect(0)


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["uv", "poetry", "pdm"])
def test_in_a_project_the_printed_commands_go_through_its_lock(env, monkeypatch, tool):
    program = Path(UV if tool == "uv" else installer(tool))
    with LoopbackIndex(env.root / "index") as index:
        forget_settings(monkeypatch, env.root)
        monkeypatch.delenv("UV_OFFLINE", raising=False)
        index.publish("pkg", "1.0", FILES)
        source = f'name = "ours"\nurl = "{index.url}"\n'
        settings = {
            "uv": f"[[tool.uv.index]]\n{source}default = true\n",
            "poetry": f"[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\n{source}",
            "pdm": f"[tool.pdm]\ndistribution = false\n[[tool.pdm.source]]\n{source}",
        }[tool].replace("ours", "pypi" if tool == "pdm" else "ours")
        project = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.10"\n'
        write_files(env.root, {"pyproject.toml": f'{project}dependencies = ["pkg"]\n{settings}'})
        env.prefix.rename(env.root / ".venv")
        env.prefix, env.python = env.root / ".venv", env.root / ".venv/bin/python"
        env.site = next(env.prefix.glob("lib/*/site-packages"))
        folders = [program.parent, Path(sys.executable).parent, os.environ["PATH"]]
        variables = {"PATH": os.pathsep.join(map(str, folders)), "PDM_CHECK_UPDATE": "0"}
        run(program, "sync" if tool == "uv" else "install", cwd=env.root, env=variables).expect(0)
        sed(env, "v15 = 15", "v15 = 0")
        for command in add(env).expect(0).json["next"]:
            assert "pip install" not in command
            run("sh", "-c", command, cwd=env.root, env=variables).expect(0)
    assert env.states() == {"sed": "applied"}


@pytest.mark.parametrize("is_before", [False, True])
def test_our_own_patches_are_no_edits(env, is_before):
    env.add("pkg", "1.0", FILES)
    ours = {"op": "write-file", "path": "pkg/ours.py", "content": "o = 1\n"}
    env.patch("five", FIVE, ours, accept="edited-in-place pkg/core.py")
    if is_before:
        sed(env, "v15 = 15", "v15 = 0")
    env.patches("apply").expect(0)
    if not is_before:
        assert add(env).expect(1).json["code"] == "no-change"
        sed(env, "v15 = 15", "v15 = 0")
    before = env.snapshot()
    add(env).expect(0)
    assert captured(env) == ["-v15 = 15", "+v15 = 0"]
    assert env.snapshot() == before


def test_an_edit_of_a_patched_line_belongs_in_that_patch(env):
    env.add("pkg", "1.0", FILES)
    env.patch("five", FIVE)
    env.patches("apply").expect(0)
    sed(env, "v5 = 50", "v5 = 51")
    assert "`patches edit pkg --patch five`" in add(env).expect(1).text


def test_what_is_no_edit_is_left_out(env):
    env.add("pkg", "1.0", FILES)
    env.add("plugin", "1.0", {"pkg/plugin.py": "p = 1\n"})
    write_files(env.site, {"pkg/core.py.bak": BODY, "pkg/__pycache__/core.pyc": b"\0"})
    (env.site / "pkg/a.png").unlink()
    sed(env, "v15 = 15", "v15 = 0")
    assert add(env).expect(1).json["code"] == "left-out"
    ran = add(env, "--accept", "left-out pkg/a.png").expect(0)
    assert ran.json["patches"][0]["files"] == ["pkg/core.py"]
    assert [entry["path"] for entry in ran.json["left_out"]] == ["pkg/a.png", "pkg/core.py.bak"]


def test_a_new_module_beside_the_package_is_found_if_the_edit_imports_it(env):
    env.add("pkg", "1.0", FILES)
    env.add("other", "1.0", {"other.py": ""})
    write_files(env.site, {"shim.py": "s = 1\n", "unrelated.py": ""})
    sed(env, "v0 = 0", "import other\nfrom shim import s")
    assert add(env).expect(0).json["patches"][0]["files"] == ["pkg/core.py", "shim.py"]


def test_an_edit_that_leaves_a_name_unbound_is_not_saved(env):
    env.add("pkg", "1.0", FILES)
    sed(env, "v15 = 15", "v15 = np.nan")
    assert add(env).expect(1).json["code"] == "unbound-name"
    assert not (env.root / "patches").exists()


def test_a_published_wheel_that_is_not_what_was_installed_is_no_base(env):
    env.add("pkg", "1.0", FILES | {"pkg/gone.py": "g = 'from elsewhere'\n"})
    sed(env, "v15 = 15", "v15 = 0")
    assert "pkg/gone.py differs" in add(env).expect(1).text
    assert not (env.root / "patches").exists()


def test_what_a_build_made_from_an_sdist_is_not_an_edit(env, monkeypatch):
    with LoopbackIndex(env.root / "index") as index:
        forget_settings(monkeypatch, env.root)
        monkeypatch.setenv("PIP_INDEX_URL", index.url)
        index.publish_sdist("pkg", "1.0", FILES)
        env.add("pkg", "1.0", FILES | {"pkg/_version.py": "v = 'built here'\n"})
        sed(env, "v15 = 15", "v15 = 0")
        assert add(env).expect(0).json["patches"][0]["files"] == ["pkg/core.py"]
        sed(env, "built", "edited", "pkg/_version.py")
        assert "does not have its original" in add(env).expect(1).text


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_the_printed_commands_build_the_projects_own_sdist(env, monkeypatch, tool):
    built = env.root / "wheels/pkg-1.0-py3-none-any.whl"
    backend = "import shutil\ndef build_wheel(folder, *_, **__):\n"
    backend += f"    shutil.copy({built.name!r}, folder)\n    return {built.name!r}\n"
    system = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    members = {built.name: built.read_bytes(), "backend.py": backend, "pyproject.toml": system}
    env.add("pkg", "1.0", FILES | {"pkg-1.0.dist-info/INSTALLER": tool})
    sed(env, "v15 = 15", "v15 = 0")
    with LoopbackIndex(env.root / "own") as own, LoopbackIndex(env.root / "public") as public:
        forget_settings(monkeypatch, env.root)
        own.publish_sdist("pkg", "1.0", FILES | members)
        public.publish("pkg", "1.0", FILES | {"pkg/namesake.py": ""})
        write_files(env.root, {"requirements.txt": f"-i {own.url}\npkg==1.0"})
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        variables = {"PATH": path, "HATCH_PATCHES_PYTHON": env.python}
        variables |= dict.fromkeys(["PIP_INDEX_URL", "UV_INDEX_URL"], public.url)
        for command in add(env).expect(0).json["next"]:
            run("sh", "-c", command, cwd=env.root, env=variables).expect(0)
    assert (env.states(), public.requests) == ({"sed": "applied"}, [])
    assert not (env.site / "pkg-1.0.dist-info/direct_url.json").exists()


def test_a_release_that_is_not_published(env):
    env.add("pkg", "2.0", FILES)
    assert add(env).expect(1).json["code"] == "unavailable"
    assert not (env.root / "patches").exists()
