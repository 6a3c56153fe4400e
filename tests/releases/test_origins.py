"""Where a release comes from, while pip's index has a namesake of it."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from hatch_patches.model.errors import PatchesError
from hatch_patches.releases.errors import Unavailable, Unreachable
from hatch_patches.releases.finder import Releases
from hatch_patches.targets.opening import open_environment
from support.environments import write_files

PKG = '[[package]]\nname = "pkg"\nversion = "1.0"\n'
UV_LOCK = f'version = 1\n{PKG}source.registry = "URL"\n'
POETRY_LOCK = f'{PKG}source = {{ type = "legacy", url = "URL" }}\n'
PYLOCK = f'lock-version = "1.0"\ncreated-by = "a test"\n{PKG.replace("package", "packages")}'
POETRY = '[[tool.poetry.source]]\nname = "my-own"\nurl = "URL"\n'
PDM = '[[tool.pdm.source]]\nname = "my-own"\nurl = "URL"\n'
UV = '[[tool.uv.index]]\nname = "my-own"\nurl = "URL"\n'
SETTINGS = [
    {"uv.lock": UV_LOCK},
    {"poetry.lock": POETRY_LOCK + 'files = [{ file = "NAME", hash = "md5:MD5" }]'},
    {"pylock.toml": PYLOCK + 'index = "URL"\nwheels = [{ url = "URL/NAME", hashes.md5 = "MD5" }]'},
    {"requirements.txt": "-i URL\npkg==1.0"},
    {"requirements.txt": "--extra-index-url=URL\npkg==1.0 --hash=md5:MD5"},
    {"requirements.txt": "-r in/base.txt", "in/base.txt": "--index-url 'URL'\nother"},
    {"pyproject.toml": UV},
    {"pyproject.toml": UV + "default = true"},
    {"pyproject.toml": UV + 'explicit = true\n[tool.uv.sources]\nPkg = { index = "my-own" }'},
    {"pyproject.toml": '[tool.uv]\nextra-index-url = ["URL"]'},
    {"pyproject.toml": '[tool.uv.pip]\nindex-url = "URL"'},
    {"pyproject.toml": '[tool.uv]\nindex-url = "/overridden"', "uv.toml": 'index-url = "URL"'},
    {"../config/uv/uv.toml": '[[index]]\nurl = "URL"'},
    {"pyproject.toml": POETRY},
    {"pyproject.toml": POETRY + 'priority = "supplemental"'},
    {
        "pyproject.toml": POETRY
        + 'priority = "explicit"\n[tool.poetry.group.a.dependencies]\npkg.source = "my-own"'
    },
    {"pyproject.toml": PDM, "pdm.lock": f'metadata.lock_version = "4.5"\n{PKG}'},
    {"pyproject.toml": PDM + 'include_packages = ["p*"]'},
    {"pdm.toml": '[pypi]\nurl = "URL"'},
    {"Pipfile": '[[source]]\nurl = "URL"\n[packages]\npkg = "*"'},
    {"Pipfile": 'source = [{ url = "/a" }, { url = "URL", name = "b" }]\npackages.Pkg.index = "b"'},
    {"requirements/base.in": "-i URL\npkg"},
    {"requirements.txt": "other==1", "requirements-dev.txt": "--extra-index-url URL\npkg"},
    {"requirements.txt": "other==1", "Pipfile": '[[source]]\nurl = "URL"\n[packages]\npkg = "*"'},
    {"UV_INDEX_URL": "URL"},
    {"UV_DEFAULT_INDEX": "URL"},
    {"UV_INDEX": "my-own=URL"},
    {"UV_EXTRA_INDEX_URL": "URL"},
    {"PIP_EXTRA_INDEX_URL": "URL"},
]


@pytest.fixture
def set_up(public, private, monkeypatch):
    """Writes files and sets variables that lead to the private index."""

    def write(settings, index=private):
        md5 = hashlib.md5(index.wheel.read_bytes()).hexdigest()
        for name, text in settings.items():
            text = text.replace("URL", index.url).replace("NAME", index.wheel.name)
            if name.isupper():
                monkeypatch.setenv(name, text)
            else:
                write_files(Path(), {name: text.replace("MD5", md5)})

    return write


@pytest.mark.parametrize("settings", SETTINGS, ids=range(len(SETTINGS)))
def test_a_private_name_is_asked_of_no_other_index(public, private, set_up, whose, settings):
    private.algorithm = None
    private.publish("pkg", "0.9", {"pkg.py": "private, older"})
    public.publish("pkg", "0.9", {"pkg.py": "public"})
    public.publish("pkg", "99", {})
    set_up(settings)
    private.status = 503
    with pytest.raises(Unreachable, match="503"):
        whose()
    private.status = None
    assert [whose(), whose(version="0.9")] == ["private", "private, older"]
    assert Releases().newest("pkg").version == "1.0"
    assert public.requests == []


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"pyproject.toml": UV + "explicit = true"},
        {"pyproject.toml": POETRY + 'priority = "explicit"'},
        {"pyproject.toml": PDM + 'exclude_packages = ["pkg"]'},
        {"pyproject.toml": UV, "UV_NO_CONFIG": "1"},
        {"requirements.txt": "-f not-made-yet\npkg==1.0+patched.abc"},
        {"requirements.txt": "-e .\ngit+https://git.invalid/a.git#egg=a"},
        {"requirements.txt": "git+https://git.invalid/a.git\npkg==1.0"},
        {"requirements.txt": "pkg==1.0", "requirements-gpu.txt": "-i URL\nother"},
        {"requirements.txt": "", "PIP_FIND_LINKS": "on-other-machines"},
    ],
)
def test_pips_index_serves_what_the_project_leaves_open(private, set_up, whose, settings):
    set_up(settings)
    assert (whose(), private.requests) == ("public", [])


@pytest.mark.parametrize(
    "settings",
    [
        {"requirements.txt": "--no-index\npkg==2"},
        {"requirements.txt": "-f not-checked-out\npkg==2"},
        {"pyproject.toml": "[tool.uv]\nno-index = true"},
        {"requirements.txt": "--extra-index-url URL\npkg==2"},
        {"pyproject.toml": UV},
        {"uv.lock": UV_LOCK},
        {"requirements.txt": "pkg @ git+https://git.invalid/pkg"},
        {"requirements.txt": "./vendor/pkg-1.0-py3-none-any.whl"},
        {"pdm.lock": f'metadata.lock_version = "4.5"\n{PKG}git = "https://git.invalid/pkg"'},
        {"pdm.lock": f'metadata.lock_version = "4.5"\n{PKG}path = "./pkg"'},
        {"requirements.txt": "git+https://git.invalid/python-pkg.git"},
        {"PIP_EXTRA_INDEX_URL": "URL"},
        {"pyproject.toml": '[tool.uv.sources]\nPkg = [{ git = "https://git.invalid/p" }]'},
        {"pyproject.toml": "[tool.uv.sources]\npkg.workspace = true"},
        {"pyproject.toml": '[tool.poetry.group.a.dependencies]\npkg.path = "../p"'},
        {"pyproject.toml": '[project]\ndependencies = ["a>1", "pkg @ git+https://git.invalid/p"]'},
        {"pyproject.toml": '[dependency-groups]\na = [{}, "pkg @ {root:uri}/p"]'},
        {
            "pyproject.toml": 'tool.pdm.dev-dependencies.a = ["-e file:///${PROJECT_ROOT}/p#egg=pkg"]'
        },
        {"Pipfile": '[dev-packages]\npkg.git = "https://git.invalid/p"'},
        {"requirements.txt": "other", "requirements-dev.txt": "pkg @ git+https://git.invalid/p"},
        {"requirements.txt": "-e ./fork", "fork/pyproject.toml": 'project.name = "pkg"'},
    ],
)
def test_a_release_that_only_the_namesake_has_is_not_fetched(public, set_up, whose, settings):
    public.publish("pkg", "2", {"pkg.py": "public"})
    set_up(settings)
    with pytest.raises(Unavailable):
        whose(version="2")
    assert public.requests == []


def test_a_partial_mirror_is_passed_over_only_by_choice_and_with_proof(public, set_up, whose):
    digest = hashlib.sha256(public.publish("pkg", "2", {"pkg.py": "2"}).read_bytes()).hexdigest()
    set_up({"r.txt": f"pkg==2 --hash=sha256:{digest}", "PIP_EXTRA_INDEX_URL": "URL"})
    with pytest.raises(Unavailable, match="UV_INDEX_STRATEGY"):
        whose(lock="r.txt")
    set_up({"UV_INDEX_STRATEGY": "unsafe-first-match"})
    with pytest.raises(Unavailable):
        whose(version="2")
    assert public.requests == []
    assert whose(lock="r.txt") == "2"


def test_a_package_with_no_source_in_poetrys_lock_is_public(public, set_up, whose):
    digest = hashlib.sha256(public.publish("pkg", "2", {"pkg.py": "2"}).read_bytes()).hexdigest()
    lock = PKG.replace("1.0", "2") + f'files = [{{ hash = "sha256:{digest}" }}]'
    set_up({"pyproject.toml": POETRY + 'priority = "supplemental"', "poetry.lock": lock})
    assert whose(version="2") == "2"


def test_a_namesake_gives_no_other_release_to_a_lock_with_hashes(public, set_up, whose):
    public.publish("pkg", "0.9", {"pkg.py": "public"})
    set_up({"requirements.txt": "pkg==1.0 --hash=md5:MD5"})
    for version in ("1.0", "0.9"):
        with pytest.raises(Unreachable, match="none of the hashes"):
            whose(version=version)


def test_a_named_lock_has_the_settings_of_its_own_project(set_up, whose):
    set_up({"other/pyproject.toml": POETRY, "other/poetry.lock": PKG})
    assert whose(lock="other/poetry.lock") == "private"


def test_a_workspace_member_has_its_roots_settings(set_up, whose, monkeypatch):
    root = f"[tool.uv.workspace]\nmembers = ['a']\n{UV}"
    set_up({"pyproject.toml": root, "uv.lock": "version = 1", "a/pyproject.toml": ""})
    write_files(Path(), {"a/patches/fix.toml": "", "a/deep/file": ""})
    monkeypatch.chdir("a/deep")
    assert whose() == "private"


@pytest.mark.parametrize(
    "settings",
    [
        {
            "UV_INDEX_MY_OWN_USERNAME": "me",
            "UV_INDEX_MY_OWN_PASSWORD": "p@ss",
            "pyproject.toml": UV,
        },
        {"pyproject.toml": POETRY, "poetry.toml": '[http-basic.my-own]\nusername = "me"'}
        | {"POETRY_HTTP_BASIC_MY_OWN_PASSWORD": "p@ss"},
        {
            "pyproject.toml": PDM,
            "../config/pdm/config.toml": '[pypi.my-own]\nusername = "me"\npassword = "p@ss"',
        },
    ],
)
def test_a_lock_has_no_login_and_the_settings_give_it(private, set_up, whose, settings):
    private.login = "me:p@ss"
    set_up({**settings, "uv.lock": UV_LOCK + 'wheels = [{ url = "URL/../files/NAME" }]'})
    assert whose() == "private"
    assert len(Releases().listing("pkg")) == 1


@pytest.mark.parametrize("head", [UV_LOCK, PYLOCK + 'index = "URL"\n'])
def test_a_locks_url_comes_alone_and_its_token_is_not_shown(private, set_up, whose, head):
    wheel = 'url = "URL/NAME?private_token=sesame", hash = "md5:MD5", hashes.md5 = "MD5"'
    set_up({"lock": f"{head}wheels = [{{ {wheel} }}]"})
    private.failures = [404]
    with pytest.raises(Unreachable) as caught:
        whose(lock="lock")
    assert "sesame" not in str(caught.value)
    assert whose(lock="lock") == "private"
    assert private.requests == [f"/simple/{private.wheel.name}?private_token=sesame"] * 2


def test_pips_variables_override_its_files_and_no_pip_is_run(serve, whose, tmp_path, monkeypatch):
    first, second, third = serve("first"), serve("second"), serve("third")
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("PIP_INDEX_URL")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    text = f"\ufeff[download]\r\nindex_url = {second.url}\r\n[global]\r\nindex-url = {first.url}"
    assert whose({"../pip.conf": text}) == "second"
    monkeypatch.setenv("PIP_INDEX_URL", third.url)
    assert whose() == "third"


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": "[[tool.uv.index]]\nname = 'no url'"},
        {"pyproject.toml": "[tool.poetry]\nsource = 3"},
        {"pyproject.toml": "[tool.uv]\nextra-index-url = 'URL'"},
        {"uv.toml": "index-url = https://me:sesame@index.invalid"},
        {"PIP_CONFIG_FILE": "pip.conf", "pip.conf": "index-url = https://me:sesame@index.invalid"},
        {"requirements.txt": "-i\npkg==1.0"},
        {"requirements.txt": "-i https://me:sesame?@index.invalid\npkg==1.0"},
        {"UV_INDEX_URL": "https://me:sesame/@index.invalid"},
        {"uv.lock": "<<<<<<< HEAD\n"},
    ],
)
def test_a_broken_setting_stops_the_run(public, set_up, whose, files):
    set_up(files)
    with pytest.raises(PatchesError) as caught:
        whose()
    assert "sesame" not in str(caught.value)
    assert public.requests == []


class TestInstalled:
    @pytest.fixture
    def environment(self, env):
        env.add("pkg", "1.0", {"pkg.py": "private"})
        return open_environment(env.python)

    def test_what_is_fetched_must_agree_with_record(self, public, set_up, whose, environment):
        public.publish("pkg", "0.9", {"pkg.py": "public"})
        for version in ("1.0", "0.9"):
            with pytest.raises(Unreachable, match=r"not the pkg that is installed: pkg\.py"):
                whose(version=version, environment=environment)
        set_up({"UV_INDEX_URL": "URL"})
        assert whose(environment=environment) == "private"

    def test_an_index_without_it_gives_no_other_release(self, public, whose, environment):
        public.wheel.unlink()
        public.publish("pkg", "0.9", {"pkg.py": "public"})
        with pytest.raises(Unavailable, match="may have another package"):
            whose(version="0.9", environment=environment)

    def test_a_copy_in_a_folder_vouches_for_no_index(self, public, private, set_up, environment):
        set_up({"PIP_FIND_LINKS": str(private.folder)})
        public.publish("pkg", "99", {})
        with pytest.raises(Unreachable, match="not the pkg that is installed"):
            Releases(environment).newest("pkg")

    def test_of_several_builds_the_installed_one_is_taken(self, public, whose, environment):
        public.publish("pkg", "1.0", {"pkg.py": "private"}, tag="1-py3-none-any")
        public.publish("pkg", "1.0", {"pkg.py": "rebuilt"}, tag="2-py3-none-any")
        assert [whose(), whose(environment=environment)] == ["rebuilt", "private"]

    @pytest.mark.parametrize(
        "origin",
        [{"url": "https://git.invalid/p", "vcs_info": {}}, {"url": "file:///p", "dir_info": {}}],
    )
    def test_one_from_git_or_a_path_is_not_looked_up(self, env, public, whose, environment, origin):
        (env.site / "pkg-1.0.dist-info/direct_url.json").write_text(json.dumps(origin))
        for version in ("1.0", "0.9"):
            with pytest.raises(Unavailable, match="not from a release"):
                whose(version=version, environment=environment)
        assert public.requests == []

    def test_one_from_a_wheel_is_read_there(self, env, public, private, whose, environment):
        origin = {"url": Path(shutil.copy(private.wheel, env.root)).as_uri(), "archive_info": {}}
        (env.site / "pkg-1.0.dist-info/direct_url.json").write_text(json.dumps(origin))
        assert (whose(environment=environment), public.requests) == ("private", [])

    def test_with_no_record_nothing_can_be_proved(self, env, public, whose, environment):
        (env.site / "pkg-1.0.dist-info/RECORD").unlink()
        with pytest.raises(Unavailable, match="no RECORD"):
            whose(environment=environment)


@pytest.mark.parametrize("is_listed", [True, False])
@pytest.mark.parametrize(
    ("pyproject", "newest"),
    [
        ("", "3"),
        ('project.requires-python = ">=3.9"', "1.0"),
        ('project.requires-python = ">=3.10.2,<3.13"', "2"),
        ('tool.poetry.dependencies.python = "^3.12"', "3"),
    ],
)
def test_the_newest_release_runs_on_the_projects_oldest_python(
    public, pyproject, newest, is_listed
):
    for version, python in {"2": ">=3.10.1", "3": ">=3.11", "4rc1": ">=3"}.items():
        wheel = public.publish("pkg", version, {}, requires=[f"dep\nRequires-Python: {python}"])
        public.entries[wheel.name] = {"requires-python": python} if is_listed else {}
    Path("pyproject.toml").write_text(pyproject)
    assert Releases().newest("pkg").version == newest
