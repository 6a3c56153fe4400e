import codecs

import pytest

from hatch_patches.model.errors import PatchesError
from hatch_patches.model.patch import Gate
from hatch_patches.releases.gates import verdicts_in_lock
from hatch_patches.releases.locks import read_lock
from support.environments import write_files

PATCHED = "wheels/six-1.16.0+patched.0123456789ab-py2.py3-none-any.whl"
REQUIREMENTS = f"""\
# A comment that ends in a backslash \\
--index-url https://index.example/simple
Py_Thing[extra]==1.0 ; python_version < "3.10" \\
    --hash=sha256:aa \\
    --hash=sha256:BB
    # via app
py-thing==2.0;python_version>="3.10"  # why
tool @ git+https://me:secret@git.example/tool.git@main
-e ./lib
./{PATCHED}
"""
UV = f"""\
version = 1
requires-python = ">=3.9"
[[package]]
name = "py-thing"
version = "1.0"
source = {{ registry = "https://index.example/simple" }}
resolution-markers = ["python_full_version < '3.10'"]
sdist = {{ hash = "sha256:aa" }}
wheels = [{{ hash = "sha256:bb" }}]
[[package]]
name = "py-thing"
version = "2.0"
source = {{ registry = "https://index.example/simple" }}
resolution-markers = ["python_full_version == '3.10.*'", "python_full_version >= '3.11'"]
[[package]]
name = "tool"
source = {{ git = "https://me:secret@git.example/tool.git#abc" }}
[[package]]
name = "lib"
source = {{ editable = "lib" }}
[[package]]
name = "six"
version = "1.16.0+patched.0123456789ab"
source = {{ path = "{PATCHED}" }}
"""
PYLOCK = f"""\
lock-version = "1.0"
created-by = "a test"
[[packages]]
name = "py-thing"
version = "1.0"
marker = "python_version < '3.10' and 'dev' in dependency_groups"
sdist = {{ url = "py_thing-1.0.tar.gz", hashes = {{ sha256 = "aa" }} }}
wheels = [{{ url = "py_thing-1.0-py3-none-any.whl", hashes = {{ sha256 = "bb" }} }}]
[[packages]]
name = "py-thing"
version = "2.0"
marker = "python_version >= '3.10'"
sdist = {{ url = "py_thing-2.0.tar.gz", hashes = {{ sha256 = "cc" }} }}
[[packages]]
name = "tool"
vcs = {{ type = "git", url = "https://me:secret@git.example/tool.git", commit-id = "a" }}
[[packages]]
name = "lib"
directory = {{ path = "lib" }}
[[packages]]
name = "six"
archive = {{ path = "{PATCHED}", hashes = {{ sha256 = "dd" }} }}
"""
POETRY = f"""\
[[package]]
name = "Py.Thing"
version = "1.0"
groups = ["main"]
markers = {{ main = 'python_version < "3.10" and extra == "fast"' }}
files = [{{ hash = "sha256:aa" }}, {{ hash = "sha256:bb" }}]
[[package]]
name = "py-thing"
version = "2.0"
markers = 'python_version >= "3.10"'
[[package]]
name = "tool"
source = {{ type = "git", url = "https://me:secret@git.example/tool.git" }}
[[package]]
name = "lib"
source = {{ type = "directory", url = "lib" }}
[[package]]
name = "six"
version = "1.16.0+patched.0123456789ab"
source = {{ type = "file", url = "{PATCHED}" }}
[metadata]
lock-version = "2.1"
python-versions = "~3.9 || ^3.10"
"""
PDM = f"""\
[metadata]
lock_version = "4.5.1"
targets = [{{ requires_python = ">=3.9" }}]
[[package]]
name = "py-thing"
version = "1.0"
marker = 'python_version < "3.10"'
files = [{{ hash = "sha256:aa" }}, {{ hash = "sha256:bb" }}]
[[package]]
name = "py-thing"
version = "1.0"
extras = ["fast"]
[[package]]
name = "py-thing"
version = "2.0"
marker = 'python_version >= "3.10"'
[[package]]
name = "tool"
git = "https://me:secret@git.example/tool.git"
[[package]]
name = "lib"
path = "./lib"
[[package]]
name = "six"
version = "1.16.0"
url = "file:///${{PROJECT_ROOT}}/{PATCHED}"
"""
SAVED = {
    "plain": str.encode,
    "windows": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}


def lock_of(folder, content, name="lock"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_lock(folder / name)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("text", [REQUIREMENTS, UV, PYLOCK, POETRY, PDM], ids=range(5))
def test_every_format_gives_the_same_pins(tmp_path, text, saved):
    lock = lock_of(tmp_path, SAVED[saved](text))
    assert [(pin.name, pin.upstream_version, pin.origin) for pin in lock.pins] == [
        ("py-thing", "1.0", "index"),
        ("py-thing", "2.0", "index"),
        ("tool", "", "git"),
        ("lib", "", "path"),
        ("six", "1.16.0", "wheel"),
    ]
    old, new, tool, _, six = lock.pins
    assert old.hashes == {("sha256", "aa"), ("sha256", "bb")}
    assert "git.example" in tool.why_no_release[0]
    assert "secret" not in repr(lock)
    assert six.is_patched
    assert [file.url for file in six.files] == [(tmp_path / PATCHED).as_uri()]

    def matches(pin, **gate):
        return {not verdict.closed_because for verdict in verdicts_in_lock(Gate(**gate), pin, lock)}

    assert matches(old, environment="python_version >= '3.10'") == {False}
    assert matches(new, environment="python_version >= '3.10'") == {True}
    assert matches(six, when=("Py_Thing>=2",)) == {True, False}
    assert matches(six, when=("py-thing", "tool"), versions=("==1.16.0",)) == {True}
    assert matches(new, when=("py-thing<2",)) == {False}
    assert matches(six, when=("absent",)) == {False}


GRAPH = """\
version = 1
[[package]]
name = "app"
source = { editable = "." }
dependencies = [
    { name = "pkg" },
    { name = "pkg", extra = ["x"], marker = "sys_platform == 'darwin'" },
]
dev-dependencies.dev = [{ name = "tool" }]
[[package]]
name = "pkg"
version = "1"
dependencies = [{ name = "win", marker = "sys_platform == 'win32'" }, { name = "app" }]
optional-dependencies.x = [{ name = "mac" }]
[[package]]
name = "win"
version = "1"
dependencies = [{ name = "deep" }]
[[package]]
name = "deep"
version = "1"
dependencies = [{ name = "win" }]
[[package]]
name = "mac"
version = "1"
[[package]]
name = "tool"
version = "1"
"""


@pytest.mark.parametrize(
    ("system", "installed"),
    [("linux", {"tool"}), ("win32", {"tool", "win", "deep"}), ("darwin", {"tool", "mac"})],
)
def test_the_markers_on_uvs_edges_tell_what_is_installed(tmp_path, system, installed):
    lock = lock_of(tmp_path, GRAPH)
    [pin] = lock.pins_of(["pkg"])
    for name in ("tool", "win", "deep", "mac"):
        [verdict] = verdicts_in_lock(Gate(unless=(name,)), pin, lock, {"sys_platform": system})
        assert bool(verdict.closed_because) == (name in installed)


def test_includes_constraints_and_loose_requirements(tmp_path):
    write_files(
        tmp_path, {"in/base.txt": "-c ../limits.txt\na>=1\nb\n", "limits.txt": "a==2\nc==3"}
    )
    lock = lock_of(tmp_path, "# autogenerated by pip-compile with Python 3.9\n-r in/base.txt\n")
    assert [(pin.name, pin.version) for pin in lock.pins] == [("a", "2"), ("b", "")]
    assert "not pinned" in lock.pins[1].why_no_release[0]
    assert lock.requires_python == ("==3.9.*",)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("uv.lock", UV[:-30], "not valid TOML"),
        ("uv.lock", "<<<<<<< HEAD\n" + UV, "uv.lock:1 has a merge conflict"),
        ("uv.lock", "", "not a lock file"),
        ("uv.lock", "version = 2", "format version 2"),
        ("uv.lock", "version = 1\npackage = 3", "does not allow"),
        ("uv.lock", 'version = 1\n[[package]]\nname = "a"', "without 'version'"),
        ("pylock.toml", PYLOCK.replace(">= '3.10'", "is new"), "does not allow"),
        ("pyproject.toml", "[project]", "not a lock file"),
        ("Pipfile.lock", "{}", "is JSON"),
        ("r.txt", "a==1\nb=2\n", "r.txt:2 is not a requirement: b=2"),
        ("r.txt", "a @ https://x/a.whl?token=1", r"is not a requirement: a @ https://x/a.whl\n"),
        ("r.txt", "-r r.txt", "includes itself"),
        ("r.txt", "-r gone.txt", "gone.txt cannot be read"),
        ("r.txt", "# nothing", "pins no package"),
        ("r.txt", b"\x00\x01\x02", "binary"),
    ],
)
def test_a_broken_lock_names_its_cause(tmp_path, name, content, cause):
    with pytest.raises(PatchesError, match=cause) as caught:
        lock_of(tmp_path, content, name)
    assert caught.value.code == "bad-lock"
