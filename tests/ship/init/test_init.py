"""What `init` writes. tests/builds/test_teams.py gives it to the real installers."""

import json
import os

import pytest

from hatch_patches.cli import main
from hatch_patches.ship.init import tool
from hatch_patches.targets.project import Project
from support.environments import run, snapshot, write_files

GIT = "git+https://example.org/team/hatch-patches.git@v1"
LINE = f"hatch-patches @ {GIT}"
PROJECT = '[project]\nname = "app"  # Ours.\nversion = "1"\nrequires-python = ">=3.10"\n'


@pytest.fixture
def init(tmp_path, monkeypatch, capsys):
    def init(files, *options, code=0):
        """Runs it twice, and returns what it said the first time."""
        write_files(tmp_path, files)
        assert main(["init", *(options or ["--tool", GIT])]) == code
        said, after = "".join(capsys.readouterr()), snapshot(tmp_path)
        for again in [options or ["--tool", GIT], []] if not code else ():
            assert main(["init", *again]) == 0
            assert "nothing was changed" in capsys.readouterr().out
            assert snapshot(tmp_path) == after
        return said

    monkeypatch.chdir(tmp_path)
    for name in ("UV", "UV_PROJECT_ENVIRONMENT"):
        monkeypatch.delenv(name, raising=False)
    return init


def setting(folder, *keys):
    return Project(folder).setting(*keys)


@pytest.mark.parametrize(
    "rest",
    [
        "",
        "[dependency-groups]\ndev = ['pytest']  # Few.",
        '[dependency-groups]\ndev = [\n    # Tests.\n    "pytest",  # Any.\n'
        '    {include-group = "a"}\n]\na = []\n',
        "[tool.ruff]\nx = 1\n\n[dependency-groups]\ndocs = []\n\n# Last.\n[tool.uv]\n",
    ],
)
@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_it_keeps_comments_and_layout(init, tmp_path, rest, start, end):
    before = start + f"{PROJECT}\n{rest}".replace("\n", end)
    said = init({"pyproject.toml": before.encode()})
    assert "pyproject.toml: added the tool" in said and "next: uv sync" in said
    assert setting(tmp_path, "dependency-groups", "dev")[-1] == LINE
    after = (tmp_path / "pyproject.toml").read_bytes().decode()
    remaining = iter(after)
    assert all(character in remaining for character in before)
    assert after.count("\n") == after.count(end)


def test_it_goes_into_a_group_that_uv_installs(init, tmp_path):
    init({"pyproject.toml": f'{PROJECT}[tool.uv]\ndefault-groups = ["test"]\n'})
    assert setting(tmp_path, "tool", "uv", "default-groups") == ["test", "patches"]
    assert setting(tmp_path, "dependency-groups") == {"patches": [LINE]}


def test_another_tool_replaces_the_first(init, tmp_path):
    init({"pyproject.toml": PROJECT, "vendor/tool.whl": ""}, "--tool", "vendor/tool.whl")
    assert setting(tmp_path, "tool", "uv", "sources") == {
        "hatch-patches": {"path": "vendor/tool.whl"}
    }
    init({}, "--tool", "Hatch_Patches>=0.2")
    assert setting(tmp_path, "dependency-groups", "dev") == ["hatch-patches>=0.2"]
    assert not setting(tmp_path, "tool", "uv", "sources")


@pytest.mark.parametrize(
    ("spec", "keys"),
    [
        (GIT, {"git": "https://example.org/team/hatch-patches.git", "rev": "v1"}),
        (
            "git+ssh://git@example.org/a.git#subdirectory=b",
            {"git": "ssh://git@example.org/a.git", "subdirectory": "b"},
        ),
        ("https://me:secret@example.org/a.whl", {"url": "https://example.org/a.whl"}),
        ("https://example.org/a.whl?private_token=secret", {"url": "https://example.org/a.whl"}),
        (
            "git+ssh://me:secret@example.org:22/a@v1",
            {"git": "ssh://me@example.org:22/a", "rev": "v1"},
        ),
        ("hatch-patches==0.2", {"version": "==0.2"}),
    ],
)
def test_poetry_gets_its_own_form(init, tmp_path, spec, keys):
    init({"pyproject.toml": f"{PROJECT}[tool.poetry]\n\n[build-system]\n"}, "--tool", spec)
    assert (tmp_path / "pyproject.toml").read_text().endswith("}\n\n[build-system]\n")
    assert setting(tmp_path, "tool", "poetry", "group", "dev", "dependencies") == {
        "hatch-patches": keys,
        "patches-guard": {"path": ".patches-guard"},
    }


@pytest.mark.parametrize(
    ("files", "changed", "start"),
    [
        ({"requirements.txt": "six"}, "requirements.txt", "six\n"),
        ({"requirements.txt": "", "requirements/dev.txt": "a\n"}, "requirements/dev.txt", "a\n"),
        ({"requirements.txt": "", "requirements.in": "a\n"}, "requirements.in", "a\n"),
        ({"requirements.txt": "six==1 --hash=sha256:0"}, "requirements-dev.txt", ""),
        (
            {"requirements.txt": "", "Dockerfile": "COPY requirements.txt ."},
            "requirements-dev.txt",
            "-r requirements.txt\n",
        ),
        ({"setup.py": ""}, "requirements-dev.txt", "-e .\n"),
    ],
)
def test_pip_gets_lines_in_the_file_that_developers_install(init, tmp_path, files, changed, start):
    init(files)
    added = f"{LINE}\n./.patches-guard  # patches-guard\n"
    assert (tmp_path / changed).read_text() == start + added


def test_requirements_from_powershell_stay_utf_16(init, tmp_path):
    init({"requirements.txt": "six\r\n".encode("utf-16")})
    assert (tmp_path / "requirements.txt").read_bytes().decode("utf-16").count("\r\n") == 3


def test_a_workspace_is_set_up_whole_from_any_member(init, tmp_path, monkeypatch):
    members = {f"packages/{name}/pyproject.toml": PROJECT for name in "ab"}
    workspace = '[tool.uv.workspace]\nmembers = ["packages/*"]\nexclude = ["packages/b"]\n'
    write_files(tmp_path, members | {"pyproject.toml": workspace})
    monkeypatch.chdir(tmp_path / "packages/a")
    init({})
    assert setting(tmp_path, "dependency-groups", "dev") == [LINE]
    assert setting(tmp_path / "packages/a", "dependency-groups", "dev") == [LINE]
    assert (tmp_path / "packages/b/pyproject.toml").read_text() == PROJECT
    assert "move those patches" in init({"packages/a/patches/x.toml": ""}, code=2)


def test_uv_installs_the_marker_if_nothing_else_leads_to_the_project(init, tmp_path, monkeypatch):
    monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", "/opt/venv")
    init({"pyproject.toml": PROJECT})
    assert setting(tmp_path, "dependency-groups", "dev") == [LINE, "patches-guard"]


def test_the_marker_is_not_left_ignored(init, tmp_path):
    run("git", "init", tmp_path).expect(0)
    init({"pyproject.toml": PROJECT, ".gitignore": ".*\n"})
    assert ".patches-guard" in run("git", "status", "--short", cwd=tmp_path).out


@pytest.mark.parametrize(
    ("files", "options", "words"),
    [
        ({"pyproject.toml": "[project"}, [], "not valid TOML"),
        ({"pyproject.toml": "dependency-groups = 1"}, [], "cannot add to pyproject.toml"),
        ({"pyproject.toml": "project.requires-python = 'new'"}, [], "requires-python"),
        ({"uv.lock": "", "pdm.lock": ""}, [], "--installer"),
        ({"setup.py": ""}, ["--installer", "uv"], "no pyproject.toml"),
        ({"setup.py": ""}, ["--tool", "../no/such.whl"], "is no path"),
        ({"setup.py": ""}, ["--tool", "requests"], "is no path"),
    ],
)
def test_bad_input_changes_nothing(init, tmp_path, files, options, words):
    assert words in init(files, *options, code=2)
    assert snapshot(tmp_path).keys() == files.keys()


def test_a_lock_that_fails_takes_everything_back(init, tmp_path, monkeypatch):
    files = {"pyproject.toml": PROJECT, "uv.lock": "old"}
    write_files(tmp_path, files | {"uv": "#!/bin/sh\necho new >uv.lock; echo no luck; exit 1\n"})
    (tmp_path / "uv").chmod(0o755)
    monkeypatch.setenv("UV", str(tmp_path / "uv"))
    before = snapshot(tmp_path)
    assert "no luck" in init({}, code=1)
    assert snapshot(tmp_path) == before and not (tmp_path / ".patches-guard").exists()
    monkeypatch.setenv("UV", os.devnull)
    assert "next: uv lock && uv sync" in init({})


def test_a_token_that_the_installer_prints_is_not_shown(init, tmp_path, monkeypatch):
    write_files(tmp_path, {"uv": "#!/bin/sh\necho 'https://example.org/a?t=secret'; exit 1\n"})
    (tmp_path / "uv").chmod(0o755)
    monkeypatch.setenv("UV", str(tmp_path / "uv"))
    said = init({"pyproject.toml": PROJECT, "uv.lock": ""}, code=1)
    assert "https://example.org/a" in said and "secret" not in said


@pytest.mark.parametrize(
    ("origin", "requirement"),
    [
        (None, "hatch-patches==9"),
        ({"url": "https://example.org/a.whl"}, "hatch-patches @ https://example.org/a.whl"),
        ({"url": "file:///", "dir_info": {}}, "hatch-patches @ file:///"),
        (
            {"url": "https://example.org/a", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            "hatch-patches @ git+https://example.org/a@abc",
        ),
    ],
)
def test_by_default_the_tool_is_as_it_was_installed(tmp_path, monkeypatch, origin, requirement):
    info = {"METADATA": "Name: hatch-patches\nVersion: 9\n"}
    info |= {"direct_url.json": json.dumps(origin)} if origin else {}
    write_files(tmp_path / "hatch_patches-9.dist-info", info)
    monkeypatch.syspath_prepend(tmp_path)
    assert tool.tool_as_installed().as_requirement() == requirement
