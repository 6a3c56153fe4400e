"""The hook, in real isolated builds."""

import shutil
import sys
import tarfile
import zipfile

import pytest
import tomlkit

from hatch_patches.engine.receipts import guard_files
from hatch_patches.in_target.guard.state import PACKAGE
from support.environments import PATCHES, UV, build_wheel, run, write_files
from support.guards import add_guard
from support.wheelhouse import tool_wheel, wheelhouse

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("hook")]

DIFF = "--- a/pkg/data.txt\n+++ b/pkg/data.txt\n@@ -1 +1 @@\n-old\n+new\n"
PKG = {"pkg/__init__.py": "VALUE = 1\n", "pkg/data.txt": "old\n"}


@pytest.fixture(scope="module")
def tool(tmp_path_factory):
    return tool_wheel(tmp_path_factory.mktemp("tool"))


@pytest.fixture(scope="module")
def links(tmp_path_factory):
    wheel = build_wheel(tmp_path_factory.mktemp("wheels"), "pkg", "1.0", PKG)
    return [str(wheelhouse("editables")), str(wheel.parent)]


class App:
    """A project with the hook, in the folder of an environment that has its dependency."""

    def __init__(self, env, tool, links):
        self.env, self.root, self._tool = env, env.root / "my app", tool
        env.add("pkg", "1.0", PKG)
        self._variables = {
            "PIP_NO_INDEX": 1,
            "PIP_FIND_LINKS": " ".join(links),
            "UV_FIND_LINKS": ",".join(links),
            "UV_OFFLINE": 1,
            "UV_CACHE_DIR": tool.parent / "uv-cache",
            "UV_PROJECT_ENVIRONMENT": env.prefix,
        }
        # Ignored files are left out of an sdist, but a patch's diff may not be.
        write_files(self.root, {"app.py": "", ".gitignore": "*.diff\n", "patches/pkg/a.diff": DIFF})
        self.configure()
        self.patch(2)

    def configure(self, options=None, uv=None):
        requires = ["hatchling", f"hatch-patches @ {self._tool.as_uri()}"]
        build = {"hooks": {"patches": options or {}}, "targets": {"wheel": {"include": ["app.py"]}}}
        document = {
            "build-system": {"requires": requires, "build-backend": "hatchling.build"},
            "project": {"name": "app", "version": "1", "dependencies": ["pkg"]},
            "tool": {"hatch": {"build": build}, "uv": uv or {}},
        }
        (self.root / "pyproject.toml").write_text(tomlkit.dumps(document))

    def patch(self, value, find="VALUE = 1", **keys):
        text = {"op": "replace-text", "files": "pkg/*.py", "find": find, "with": f"VALUE = {value}"}
        diff = {"op": "apply-diff", "source": "a.diff"}
        # Under pip's isolation, the target would not see its own packages.
        checks = [{"run": f"import pkg; assert pkg.VALUE == {value}"}]
        file = self.env.patch("pkg/value", text, diff, checks=checks, **keys)
        file.rename(self.root / "patches/pkg/value.toml")

    def run(self, *command, target=True):
        named = {"HATCH_PATCHES_PYTHON": self.env.prefix if target is True else target or ""}
        active = {"VIRTUAL_ENV": self.env.prefix}
        return run(*command, cwd=self.root, env=self._variables | named | active)

    def hatchling(self, *arguments, **options):
        return self.run(sys.executable, "-m", "hatchling", "build", *arguments, **options)

    def pip(self, *arguments, **options):
        pip = (sys.executable, "-m", "pip", "--python", self.env.python)
        return self.run(*pip, "install", *arguments, **options)

    @property
    def value(self):
        return int(self.env.run("import pkg; print(pkg.VALUE)").expect(0).out)

    @property
    def refusal(self):
        """What the guard says."""
        return self.env.run("import pkg").expect(1).err

    def install_wheel(self, **options):
        """Builds in this environment, which costs a tenth of an isolated build."""
        self.hatchling("-t", "wheel", **options).expect(0)
        self.env.uv("install", "--no-deps", "--reinstall", *self.root.glob("dist/*.whl"))

    def verify(self):
        return self.env.patches("verify", "--from", "app", "--json")


@pytest.fixture
def app(env, tool, links):
    return App(env, tool, links)


def sync_in_two_steps(app):
    """The manual's recipe, twice: the second time, uv has a wheel in its cache."""
    for _ in range(2):
        app.env.uv("uninstall", "pkg")
        app.run(UV, "sync", "--no-install-project", target=None).expect(0)
        ran = app.run(UV, "sync", "--reinstall-package", "app")
    return ran


@pytest.mark.parametrize(
    "install",
    [
        pytest.param(lambda app: app.pip("."), id="pip"),
        pytest.param(lambda app: app.pip("-e", "."), id="pip-editable"),
        pytest.param(lambda app: app.run(UV, "pip", "install", "."), id="uv-pip"),
        pytest.param(sync_in_two_steps, id="uv-sync"),
    ],
)
def test_an_install_applies_and_ships_the_patches(app, install):
    install(app).expect(0)
    assert app.value == 2
    assert app.verify().expect(0).states == {"pkg/value": "applied"}


def test_a_codemod_finds_libcst_in_an_isolated_build(app):
    code = "import libcst\nclass Ten(libcst.CSTTransformer):\n"
    code += "    def leave_Integer(self, _, node): return libcst.Integer(node.value + '0')\n"
    write_files(app.root, {"patches/pkg/ten.py": code})
    codemod = {"op": "codemod", "files": "pkg/__init__.py", "source": "ten.py"}
    file = app.env.patch("pkg/value", codemod, {"op": "delete-file", "files": "pkg/data.txt"})
    file.rename(app.root / "patches/pkg/value.toml")
    app.pip(".").expect(0)
    assert app.value == 10 and not (app.env.site / "pkg/data.txt").exists()
    assert app.verify().expect(0).states == {"pkg/value": "applied"}


@pytest.mark.parametrize("linked", [False, True])
def test_without_the_variable_a_build_only_ships_them_through_the_sdist(app, linked):
    if linked:
        (app.root / "patches").symlink_to((app.root / "patches").rename(app.env.root / "shared"))
    before = app.env.snapshot()
    isolation = "--no-isolation" if linked else "--installer=uv"  # Once proves as much.
    app.run(
        sys.executable, "-m", "build", isolation, "--skip-dependency-check", target=None
    ).expect(0)
    assert app.env.snapshot() == before

    with tarfile.open(app.root / "dist/app-1.tar.gz") as sdist:
        names = sorted(name for name in sdist.getnames() if "/patches/" in name)
    assert names == ["app-1/patches/pkg/a.diff", "app-1/patches/pkg/value.toml"]
    app.env.uv("install", next(app.root.glob("dist/*.whl")))
    shutil.rmtree(app.root)
    assert app.verify().expect(1).states == {"pkg/value": "pending"}
    assert "patches apply --keep-orphans --from=app" in app.refusal
    app.env.patches("apply", "--from", "app").expect(0)
    assert app.value == 2


def test_hooks_only_applies_and_an_sdist_does_not(app):
    app.hatchling("-t", "sdist").expect(0)
    assert app.value == 1
    assert "applied  pkg/value" in app.hatchling("--hooks-only", "-t", "wheel").expect(0).text
    assert app.value == 2


def test_the_guard_and_verify_catch_the_hook_that_a_cached_wheel_skipped(app):
    app.run(UV, "sync", "--no-install-project").expect(0)
    app.run(UV, "sync", "--no-editable").expect(0)
    app.verify().expect(0)
    app.env.uv("uninstall", "app", "pkg")
    app.run(UV, "sync", "--no-editable").expect(0)
    assert "--from=app" in app.refusal
    assert app.verify().expect(1).states == {"pkg/value": "pending"}


def test_uv_needs_cache_keys_to_see_an_edited_patch(app):
    app.run(UV, "sync").expect(0)
    app.patch(3)
    app.run(UV, "sync").expect(0)
    assert f"--patches={app.root}/patches" in app.refusal
    ran = app.env.patches("verify", "--json", "--patches", app.root / "patches")
    assert ran.expect(1).states == {"pkg/value": "stale"}

    app.configure(uv={"cache-keys": [{"file": "pyproject.toml"}, {"file": "patches/**/*"}]})
    for value in (3, 4):
        app.patch(value)
        app.run(UV, "sync").expect(0)
        assert app.value == value


def test_drift_fails_the_install_with_the_whole_message(app):
    app.patch(2, find="VALUE = 7")
    text = app.pip(".").expect(1).text
    for words in ("drifted  pkg/value", "nearest: pkg/__init__.py:1", "A test needs it.", "hint:"):
        assert words in text
    assert "Traceback" not in text
    assert (app.env.site / "pkg/data.txt").read_text() == "old\n"


def test_a_newer_release_skips_or_fails_as_for_apply(app):
    app.patch(2, versions="0.9", if_newer="skip")
    app.install_wheel()
    assert app.value == 1
    app.patch(2, versions="0.9")
    assert "outdated pkg/value" in app.hatchling("-t", "wheel").expect(1).text


def test_a_dependency_that_is_not_there_yet_fails_the_install(app):
    app.env.uv("uninstall", "pkg")
    ran = app.run(UV, "pip", "install", ".")
    assert ran.code != 0
    assert "install the dependencies first" in " ".join(ran.text.split())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"patchs": ["patches"]}, "did you mean `patches`?"),
        ({"patches": []}, "cannot be []"),
        ({"guard": "no"}, "true or false"),
        ({"patches": 1}, "cannot be 1"),
        ({"patches": "fixes"}, "does not exist"),
        ({"patches": ["patches", "more"]}, "rename one"),
        ({"patches": ["patches", "patches/pkg"]}, "no folder inside another"),
        ({"patches": "../outside"}, "outside the project"),
    ],
)
def test_bad_options(app, options, words):
    shutil.copytree(app.root / "patches", app.env.root / "outside")
    more = shutil.copytree(app.root / "patches", app.root / "more")
    (more / "pkg/value.toml").rename(more / "pkg/other.toml")
    app.configure(options)
    text = app.hatchling("-t", "sdist").expect(1).text
    assert words in text
    assert "Traceback" not in text


def test_every_build_lints(app):
    app.patch(2, verions="1")
    for target in ("sdist", "wheel"):
        assert "`versions`" in app.hatchling("-t", target, target=None).expect(1).text


@pytest.mark.parametrize("target", ["python3", "/no/such/venv"])
def test_the_hook_guesses_no_environment(app, target):
    assert "hint:" in app.hatchling("-t", "wheel", target=target).expect(1).text
    assert app.value == 1


def test_a_file_named_alone_keeps_its_id(app):
    app.configure({"patches": "patches/pkg/value.toml", "enable-by-default": True})
    app.hatchling("-t", "wheel", target=None).expect(0)
    with zipfile.ZipFile(next(app.root.glob("dist/*.whl"))) as wheel:
        assert "app-1.dist-info/extra_metadata/patches/pkg/value.toml" in wheel.namelist()


def test_the_tools_own_wheel_has_the_same_guard(tool):
    with zipfile.ZipFile(tool) as wheel:
        files = {name: wheel.read(name) for name in wheel.namelist() if name.startswith(PACKAGE)}
    assert files == guard_files(PACKAGE)


def test_the_guard_can_be_turned_off(app):
    app.configure({"guard": False})
    app.install_wheel(target=None)
    assert app.value == 1
    assert not list(app.env.site.glob("*guard*"))


def test_the_guard_accepts_what_was_applied_before_it_came(app):
    edit = {"op": "replace-text", "files": "pkg/*.py", "find": "VALUE = 1"}
    edits = [{"with": "VALUE = 2", "before-version": "2"}, {"with": "0", "from-version": "2"}]
    app.env.patch("pkg/value", *(edit | keys for keys in edits))
    app.env.patches("apply").expect(0)
    shutil.copy(app.env.root / "patches/pkg/value.toml", app.root / "patches/pkg")
    app.install_wheel(target=None)
    assert app.value == 2
    app.patch(3)
    app.install_wheel(target=None)
    assert "--from=app" in app.refusal


def test_with_the_tool_at_hand_the_guard_follows_each_new_wheel(app):
    add_guard(app.env)
    app.install_wheel(target=None)
    assert app.value == 2
    (app.root / ".patches-guard").mkdir()
    shutil.rmtree(app.root / "patches")
    app.install_wheel(target=None)
    assert app.value == 1


def test_a_project_whose_last_patch_is_gone_is_told_how_to_build_again(app):
    app.install_wheel()
    shutil.rmtree(app.root / "patches")
    assert "say so with `patches init`" in app.hatchling("-t", "wheel", target=None).expect(1).text
    app.run(PATCHES, "init", "--tool", "hatch-patches").expect(0)
    app.install_wheel(target=None)
    assert "patches revert pkg/value" in app.refusal


def test_an_orphan_stops_the_build_unless_it_is_kept(app):
    app.env.patch("base", {"op": "write-file", "path": "pkg/base.txt", "content": ""})
    app.env.patches("apply").expect(0)
    assert "orphaned base" in app.hatchling("-t", "wheel").expect(1).text
    app.configure({"keep-orphans": True})
    app.install_wheel()
    assert app.value == 2 and (app.env.site / "pkg/base.txt").exists()
