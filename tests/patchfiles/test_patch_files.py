"""Patch files as people really save and type them."""

import pytest

from hatch_patches import PatchesError
from hatch_patches.patchfiles import find_patches
from support.environments import PATCHES, run, write_files
from support.samples import swap, value

CLEAN = """\
package = "my-pkg"
versions = "==1.2.3"
reason = "Café."

[[edit]]
op = "replace-text"
files = "pkg/core.py"
find = '''
one
two'''
with = "three"
"""


def load(tmp_path, content):
    file = tmp_path / "fix.toml"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    (patch,) = find_patches([file])
    return patch


def test_the_digest_never_changes(tmp_path):
    assert load(tmp_path, CLEAN).digest == "2d6a9b985495"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.replace('"my-pkg"', '[" My_.PKG "]'),
        CLEAN.replace("==1.2.3", "1.2.3"),
        CLEAN.replace("==1.2.3", " == 1.2.3"),
        CLEAN.replace('"pkg/core.py"', r"'.\pkg\core.py'"),
        CLEAN.replace('"pkg/core.py"', '["./pkg//core.py"]'),
        CLEAN + "count = 1\n",
    ],
)
def test_the_same_as_a_clean_file(tmp_path, content):
    assert load(tmp_path, content) == load(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (CLEAN.encode("cp1252"), "not valid UTF-8: see line 3"),
        (CLEAN.replace("é", "e").encode("utf-16-le"), "UTF-16"),
        (CLEAN.replace('"==1.2.3"', "1.10"), "put quotes around it"),
        (CLEAN.replace('"==1.2.3"', "1.2.3"), "put quotes around the value"),
        (CLEAN.replace("==1.2.3", "^1.2"), "not a version specifier"),
        (CLEAN.replace("==1.2.3", ","), "not a version specifier"),
        (CLEAN.replace('"my-pkg"', "“my-pkg”"), "typographic quotes"),
        (CLEAN.replace("package = ", "package\xa0= "), "no-break"),
        (CLEAN.replace("my-pkg", "my-pkg==1"), "not a distribution's name"),
        (CLEAN.replace("pkg/core", r"pkg\core"), "backslash"),
        (CLEAN.replace("pkg/core", r"pkg\tools"), "forward slashes"),
        (CLEAN.replace("pkg/core", "../core"), "leads out"),
        (CLEAN.replace("pkg/core", "/usr/lib/core"), "absolute path"),
        (CLEAN.replace("pkg/core", "C:/lib/core"), "absolute path"),
        (CLEAN.replace("pkg/core", "!pkg/core"), "only leaves files out"),
        (CLEAN.replace("pkg/core", "pkg/[a-Z]"), "from low to high"),
        (CLEAN.split("op =")[0] + "op = 'apply-diff'\nsource = 'fix.toml'", "edit 1"),
        (CLEAN.replace("versions", "version"), "did you mean `versions`?"),
        (CLEAN.replace("replace-text", "replace_text"), "did you mean `replace-text`?"),
        (CLEAN.replace("[[edit]]", "[edit]"), "double brackets"),
        (CLEAN + "optional = true\n", "move it above"),
        (CLEAN + "count = true\n", "`count` cannot be"),
        ("optional = 'yes'\n" + CLEAN, "true or false"),
        ("when = 'numpy[all]'\n" + CLEAN, "extras"),
        ("when = 'numpy 2'\n" + CLEAN, "not a requirement"),
        ("environment = 'python_version >= 3.12'\n" + CLEAN, "not an environment marker"),
        ("environment = \"extra == 'a'\"\n" + CLEAN, "not an environment marker"),
        (CLEAN + "[[check]]\ntimeout = 1\n", "either `import` or `run`"),
        (CLEAN + "[[check]]\nrun = 'python -c 1'\n", "not valid Python"),
        (f"```toml\n{CLEAN}```\n", "Markdown fences"),
        ("", "`package` is missing"),
        pytest.param(CLEAN + "#" * 2**20, "limit of 1 MiB", id="large"),
        pytest.param("a = " + "[" * 100_000, "nested too deeply", id="deep list"),
        pytest.param("a." * 100_000 + "a = 1", "nested too deeply", id="deep key"),
        pytest.param(f"environment = '{'(' * 9999}'\n{CLEAN}", "marker", id="deep marker"),
    ],
)
def test_a_message_that_names_the_cause(tmp_path, content, said):
    with pytest.raises(PatchesError) as caught:
        load(tmp_path, content)
    assert said in str(caught.value)
    assert "fix.toml" in str(caught.value)
    assert caught.value.hint


def test_lint_reports_every_fault_of_every_file(tmp_path):
    files = {"a.toml": CLEAN.replace("reason", "why").replace("find", "fnid"), "b.toml": "["}
    write_files(tmp_path / "patches", files)
    ran = run(PATCHES, "lint", cwd=tmp_path).expect(2)
    assert all(word in ran.err for word in ("`why`", "`reason`", "`fnid`", "b.toml"))


def test_ids_and_what_lies_beside_patch_files(tmp_path):
    folder = tmp_path / "my répo" / "patches"
    litter = ["a/x.toml~", "a/x.toml.bak", "a/#x.toml#", "a/._x.toml", ".git/y.toml", "README.md"]
    writes_toml = CLEAN.split("op =")[0] + "op = 'write-file'\npath = 'p/c'\nsource = 'conf.toml'"
    files = {"a/x.toml": CLEAN, "b.TOML": writes_toml, "conf.toml": "colour = 1"}
    write_files(folder, files | dict.fromkeys(litter, "junk"))
    (folder / "a/.#x.toml").symlink_to("nowhere")
    (folder / "a/loop").symlink_to(folder / "a")

    def ids(*places):
        return [patch.id for patch in find_patches(places)]

    assert ids(folder) == ids(folder, folder / "a/x.toml") == ["a/x", "b"]
    assert (ids(folder / "a"), ids(folder / "a/x.toml")) == (["x"], ["a/x"])
    write_files(tmp_path / "more", {"b.toml": CLEAN})
    with pytest.raises(PatchesError, match="same id"):
        ids(folder, tmp_path / "more")
    write_files(folder, {"c.toml.txt": CLEAN})
    with pytest.raises(PatchesError, match=r"ends in \.txt"):
        ids(folder)


@pytest.mark.parametrize("name", ["coding=utf-7", "a b\nraise SystemExit", "café/\udcff"])
def test_an_id_stays_a_comment(pkg, name):
    pkg.patch(name, swap(new="+AGE-é"))
    for command in ("apply", "verify"):
        pkg.patches(command, env={"LC_ALL": "C", "PYTHONUTF8": "0"}).expect(0)
    assert value(pkg) == "+AGE-é"
