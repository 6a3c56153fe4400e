"""The locks of the real installers, a private index, and a namesake on pip's."""

import hashlib
import sys
from urllib.error import HTTPError
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

import pytest

from hatch_patches.releases.errors import Unreachable
from hatch_patches.releases.finder import Releases
from hatch_patches.ship.wheel.build_index import served
from support.environments import UV, run
from support.indexes import LoopbackIndex, forget_settings, installer
from support.patched_wheels import FILES, contents

pytestmark = pytest.mark.slow

HEAD = """\
[project]
name = "app"
version = "1"
requires-python = ">=3.10"
dependencies = ["pkg"]
"""
LOCKERS = {
    "uv.lock": ('[[tool.uv.index]]\nurl = "URL"\ndefault = true', ["uv", "lock"]),
    "poetry.lock": ('[[tool.poetry.source]]\nname = "own"\nurl = "URL"', ["poetry", "lock"]),
    "pdm.lock": ('[[tool.pdm.source]]\nname = "pypi"\nurl = "URL"', ["pdm", "lock"]),
    "pylock.toml": ("", ["pip", "lock", "--index-url", "URL", "pkg"]),
}
BACKEND = """\
import os, shutil

def build_wheel(folder, *_, **__):
    import helper  # A requirement of the build.
    assert os.system("python -c 'import six' 2>/dev/null"), "the project's packages are in sight"
    return os.path.basename(shutil.copy("pkg-1.0-py3-none-any.whl", folder))
"""
BUILD_SYSTEM = """\
[build-system]
requires = ["helper"]
build-backend = "backend"
backend-path = ["."]
"""


@pytest.fixture
def indexes(project, tmp_path, monkeypatch):
    forget_settings(monkeypatch, tmp_path)
    with LoopbackIndex(tmp_path / "own") as private, LoopbackIndex(tmp_path / "pips") as public:
        public.publish("pkg", "1.0", FILES | {"pkg/namesake.py": ""})
        project.variables = {"PIP_INDEX_URL": public.url}
        yield private
        assert public.requests == []


@pytest.mark.parametrize("lock", LOCKERS)
def test_the_wheel_is_made_of_the_release_that_was_locked(project, indexes, lock):
    wheel = indexes.publish("pkg", "1.0", FILES | {"pkg/ours.py": ""})
    settings, (tool, *arguments) = LOCKERS[lock]
    (project.root / "pyproject.toml").write_text(HEAD + settings.replace("URL", indexes.url))
    command = {"uv": [UV], "pip": [sys.executable, "-m", "pip"]}.get(tool) or [installer(tool)]
    arguments = [word.replace("URL", indexes.url) for word in arguments]
    run(*command, *arguments, cwd=project.root, env={"VIRTUAL_ENV": project.prefix}).expect(0)
    assert (project.root / lock).exists()

    indexes.status = 503
    assert "503" in project.refuses("unavailable")
    assert "503" in project.command("update", "--check").expect(1).text
    indexes.status = None
    indexes.pages[f"/files/{wheel.name}"] = wheel.read_bytes() + b"swapped"
    assert "hash" in project.refuses("unavailable")
    assert "hash" in project.command("update", "--check").expect(1).text
    indexes.pages.clear()
    assert "pkg/ours.py" in contents(project.built())
    project.command("update", "--check").expect(0)


def test_an_sdist_is_built_only_if_allowed_and_only_with_the_locked_hash(project, indexes):
    built = project.publish()
    members = {
        built.name: built.read_bytes(),
        "backend.py": BACKEND,
        "pyproject.toml": BUILD_SYSTEM,
    }
    sdist = indexes.publish_sdist("pkg", "1.0", FILES | members)
    indexes.algorithm = None
    indexes.publish("helper", "1", {"helper.py": ""})
    project.add("six", "1", {"six.py": ""})
    project.variables["PYTHONPATH"] = project.site

    def pin(data):
        line = f"pkg==1.0 --hash=sha256:{hashlib.sha256(data).hexdigest()}"
        (project.root / "requirements.txt").write_text(f"-i {indexes.url}\n{line}")

    pin(b"another")
    assert "none of the hashes" in project.refuses("unavailable", "--allow-build")
    pin(sdist.read_bytes())
    for named in ([], [sdist]):
        assert "--allow-build" in project.refuses("sdist-only", *named)
    assert not indexes.was_asked_for("helper")
    project.uv("install", project.built("--allow-build"))
    assert project.value() == 2


def test_each_requirement_of_a_build_comes_from_its_own_index(project, indexes, tmp_path):
    built = project.publish()
    backend = f"import os\nassert 'sesame' not in str(os.environ)\n{BACKEND}"
    members = {built.name: built.read_bytes(), "backend.py": backend}
    indexes.publish_sdist("pkg", "1.0", FILES | members | {"pyproject.toml": BUILD_SYSTEM})
    indexes.publish("helper", "1", {"helper.py": "import common"}, ["common"])
    indexes.login = "me:sesame"
    with LoopbackIndex(tmp_path / "default") as default:
        default.publish("helper", "99", {"helper.py": "raise SystemExit('a namesake')"})
        default.publish("common", "1", {"common.py": ""})
        newer = default.publish("common", "2", {"common.py": "raise SystemExit('too new')"})
        default.entries[newer.name] = {"requires-python": ">=4"}
        project.variables |= {
            "UV_INDEX": indexes.url_with("me:sesame"),
            "UV_DEFAULT_INDEX": default.url,
        }
        project.uv("install", project.built("pkg==1.0", "--allow-build"))
        assert (project.value(), default.was_asked_for("helper")) == (2, False)


def test_a_builds_index_needs_its_secret_and_passes_a_failure_on(project, indexes, monkeypatch):
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("PIP_INDEX_URL", indexes.url)
    indexes.status = 503
    with pytest.raises(Unreachable, match="/helper/: 503"), served(Releases()) as url:
        for page in (urljoin(url, "/guess/other/"), f"{url}helper/"):
            with pytest.raises(HTTPError, match="404"):
                build_opener(ProxyHandler({})).open(page)
    assert not indexes.was_asked_for("other")


def test_a_named_release_is_held_to_the_one_that_is_installed(project):
    project.publish()
    project.add("pkg", "1.0", FILES | {"pkg/data.txt": "private"})
    assert "pkg/data.txt differs" in project.refuses("unavailable", "pkg==1.0")
    assert "pkg/data.txt differs" in project.command("matrix").expect(1).err


def test_a_patched_wheel_may_be_published_to_the_private_index(project, indexes):
    indexes.publish("pkg", "1.0", FILES)
    requirements = project.root / "requirements.txt"
    requirements.write_text(f"-i {indexes.url}\npkg==1.0")
    wheel = project.built()
    requirements.write_text(f"-i {indexes.url}\npkg=={wheel.name.split('-')[1]}")
    assert "not at hand" in project.command("update", "--check").expect(1).err
    wheel.rename(indexes.folder / wheel.name)
    project.command("update", "--check").expect(0)
    assert project.built() == wheel
