"""A team's story with the real installers: one command to set up, none to join, one to upgrade."""

import shutil
import sys
from importlib.metadata import distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support.environments import PATCHES, UV, Env, python, run, write_files
from support.indexes import LoopbackIndex, forget_settings, installer
from support.wheelhouse import tool_wheel, wheelhouse

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("teams")]

SHOW = "python", "-c", "import pkg; print(pkg.VALUE)"
PATCH = """\
package = "pkg"
versions = "1.0"
reason = "The value is too low."

[[edit]]
op = "replace-text"
files = "pkg.py"
find = "VALUE = 1"
with = "VALUE = {}"
"""
PROJECT = """\
[project]
name = "app"
version = "1"
requires-python = ">={}"
dependencies = ["pkg"]
"""
HERE = "{}.{}".format(*sys.version_info)


def fill_gaps(index):
    """A lock is for every platform, so it needs stand-ins for what this one does not install."""
    for wheel in list(index.folder.glob("*.whl")):
        (info,) = distributions(path=[str(wheel)])
        for wanted in (Requirement(line) for line in info.requires or () if "extra" not in line):
            if not index.listing(canonicalize_name(wanted.name)):
                floors = [one.version for one in wanted.specifier if one.operator in (">=", "==")]
                index.publish(wanted.name, max(floors, default="99"), {})


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    shutil.copytree(wheelhouse("editables"), folder / "files")
    tool_wheel(folder / "files")
    with LoopbackIndex(folder / "files") as index:
        fill_gaps(index)
        backend = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
        settings = f'{backend}[project]\nname = "pkg"\nversion = "1.0"\n'
        index.publish_sdist("pkg", "1.0", {"pyproject.toml": settings, "pkg.py": "VALUE = 1\n"})
        yield index


class Clone:
    def __init__(self, root):
        self.root = root

    def run(self, *command, folder="", **options):
        return run(*command, cwd=self.root / folder, **options).expect(0)

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-m", "A")

    def clone(self):
        self.commit()
        self.run("git", "clone", ".", "../a clone")
        return Clone(self.root.with_name("a clone"))

    def take_from(self, other):
        other.commit()
        self.run("git", "pull")


@pytest.fixture
def author(tmp_path, index, monkeypatch):
    for name in ("poetry", "pdm", "uv"):
        monkeypatch.delenv(name.upper(), raising=False)
    forget_settings(monkeypatch, index.folder.parent)
    for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "PDM_PYPI_URL"):
        monkeypatch.setenv(name, index.url)
    monkeypatch.setenv("UV", UV)
    author = Clone(tmp_path / "author")
    files = {"patches/pkg/value.toml": PATCH.format(2), ".gitignore": ".venv\n.pdm-python\n"}
    write_files(author.root, files | {"docs/index.md": "", "pyproject.toml": PROJECT.format(HERE)})
    author.run("git", "init")
    return author


def init(author, *options):
    return author.run(PATCHES, "init", *(options or ["--tool", "hatch-patches"]), folder="docs")


def test_uv(author, index):
    def value(*options):
        return int(teammate.run(UV, "run", "--locked", *options, *SHOW, folder="docs").out)

    author.run(UV, "lock", "--python", sys.executable)
    assert "uv.lock: locked the tool" in init(author).out
    assert "pkg-1.0.tar.gz" in (author.root / "uv.lock").read_text()
    teammate = author.clone()
    assert value("--python", sys.executable) == 2
    assert value("--reinstall") == 2
    write_files(author.root, {"patches/pkg/value.toml": PATCH.format(3)})
    teammate.take_from(author)
    assert value() == 3

    # Upgrade day: a bot moves the lock, and one command, with no environment, carries the patch.
    newer = index.publish("pkg", "1.1", {"pkg.py": "NEW = 0\nVALUE = 1\n"})
    try:
        author.run(UV, "lock", "--upgrade-package", "pkg", "--refresh")
        teammate.take_from(author)
        blocked = run(UV, "run", *SHOW, cwd=teammate.root).expect(1)
        assert "patches update" in blocked.err
        author.run(PATCHES, "update", folder="docs")
        teammate.take_from(author)
        assert value() == 3
        assert "+VALUE = 3" in teammate.run(PATCHES, "diff", folder="docs").out

        shutil.rmtree(author.root / "patches")
        teammate.take_from(author)
        assert value() == 1
        teammate.run(UV, "run", "patches", "verify")
    finally:
        newer.unlink()
    assert not teammate.run("git", "status", "--short").out


@pytest.fixture(scope="module")
def hatchling_for_3_8(index):
    run(python("3.8"), "-m", "pip", "download", "--dest", index.folder, "hatchling").expect(0)


@pytest.mark.usefixtures("hatchling_for_3_8")
def test_uv_on_a_python_too_old_for_the_tool_and_in_its_recipe_for_images(author, index, tmp_path):
    # The index has the tool's dependencies for one Python.
    pythons = [f"python_version == '{version}'" for version in ("3.8", HERE)]
    settings = f"{PROJECT.format('3.8')}[tool.uv]\nenvironments = {pythons}\n"
    write_files(author.root, {"pyproject.toml": settings})
    wheel = index.publish("pkg", "1.0", {"pkg.py": "VALUE = 1\n"})
    try:
        init(author)
        author.run(UV, "sync", "--python", python("3.8"))
        assert "Run: patches apply" in run(UV, "run", *SHOW, cwd=author.root).expect(1).err
        author.run(PATCHES, "apply")
        assert author.run(UV, "run", *SHOW).text == "2\n"

        image = Clone(tmp_path / "image")
        image.root.mkdir()
        for name in ("pyproject.toml", "uv.lock"):
            shutil.copy(author.root / name, image.root)
        image.run(UV, "sync", "--locked", "--no-install-project", "--python", sys.executable)
    finally:
        wheel.unlink()


def test_poetry_with_its_environment_elsewhere(author, index, monkeypatch):
    poetry = installer("poetry")
    monkeypatch.setenv("POETRY", str(poetry))
    settings = (
        f'[tool.poetry]\npackage-mode = false\nsource = [{{name = "a", url = "{index.url}"}}]'
    )
    write_files(author.root, {"pyproject.toml": PROJECT.format(HERE) + settings})
    author.run(poetry, "lock")
    init(author)
    teammate = author.clone()
    teammate.run(poetry, "install")
    assert teammate.run(poetry, "run", *SHOW).out == "2\n"
    assert not (teammate.root / ".venv").exists()


def test_pdm(author, monkeypatch):
    pdm = installer("pdm")
    monkeypatch.setenv("PDM", str(pdm))
    monkeypatch.setenv("PDM_USE_VENV", "1")
    author.run(UV, "venv", "--python", sys.executable)
    docs = '[dependency-groups]\ndocs = ["pathspec"]\n[tool.pdm]\ndistribution = false\n'
    write_files(author.root, {"pyproject.toml": PROJECT.format(HERE) + docs})
    author.run(pdm, "lock")
    init(author)
    teammate = author.clone()
    teammate.run(UV, "venv", "--python", sys.executable)
    teammate.run(pdm, "install", "--frozen-lockfile", "--check")
    assert teammate.run(pdm, "run", *SHOW).out == "2\n"
    assert str(author.root) not in (author.root / "pdm.lock").read_text()


def test_pip_with_the_tool_in_the_repository(author, index, tmp_path):
    (author.root / "pyproject.toml").unlink()
    write_files(author.root, {"requirements.txt": "pkg==1.0\n"})
    init(author, "--tool", shutil.copy(next(index.folder.glob("hatch_patches-*")), author.root))
    teammate, env = author.clone(), Env(tmp_path / "elsewhere")
    shutil.rmtree(author.root)
    pip = sys.executable, "-m", "pip", "--python", env.python
    teammate.run(*pip, "install", "--no-compile", "-r", "requirements.txt")
    assert env.run(SHOW[-1]).out == "2\n"
    shutil.rmtree(teammate.root / "patches")
    assert env.run(SHOW[-1]).out == "1\n"
