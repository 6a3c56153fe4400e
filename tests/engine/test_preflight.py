"""`apply`, `matrix` and `commit` refuse the same results."""

import os

import pytest

from support.environments import Env, build_wheel, write_files

pytestmark = pytest.mark.slow(offline=True)

FILES = {"pkg/__init__.py": "", "pkg/a.py": "size = 1\n", "pkg/fast.py": "size = 1\n"}
FILES["pkg/fast.abi3.so"] = b"\0"
METADATA = "pkg-1.0.dist-info/METADATA"
CASES = pytest.mark.parametrize(
    ("path", "old", "new", "code"),
    [
        ("pkg/a.py", "size = 1", "return 1", "would-not-compile"),
        ("pkg/fast.py", "size = 1", "size = 2", "not-loaded"),
        (METADATA, "Version: 1.0", "Version: 2.0", "off-limits"),
    ],
)


@CASES
@pytest.mark.parametrize("command", ["apply", pytest.param("matrix", marks=pytest.mark.slow)])
def test_a_patch_file(env, command, path, old, new, code):
    env.add("pkg", "1.0", FILES)
    wheels = build_wheel(env.root / "wheels", "pkg", "1.0", FILES).parent
    pip = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": 1, "PIP_FIND_LINKS": wheels}
    env.patch("a", {"op": "replace-text", "files": path, "find": old, "with": new})
    ran = env.patches(command, "--json", env=pip | {"XDG_CACHE_HOME": env.root}).expect(1)
    assert [(entry["state"], entry["code"]) for entry in ran.json["patches"]] == [("refused", code)]


@CASES
def test_a_scratch_copy(env, path, old, new, code):
    env.add("pkg", "1.0", FILES)
    env.patches("edit", "pkg", "--dir", "copy").expect(0)
    write_files(env.root / "copy", {path: (env.site / path).read_text().replace(old, new)})
    assert (
        env.patches("commit", "copy", "--reason", "Why.", "--json").expect(1).json["code"] == code
    )
    assert not (env.root / "patches").exists()


def test_commit_asks_the_python_that_was_copied_or_named(tmp_path):
    env = Env(tmp_path, "3.8")
    env.add("pkg", "1.0", FILES)
    env.patches("edit", "pkg", "--dir", "copy").expect(0)
    write_files(env.root / "copy", {"pkg/a.py": "match 1:\n    case 1: pass\n"})
    commit = ["commit", "copy", "--reason", "Why."]
    assert "Python 3.8" in env.patches(*commit).expect(1).err
    assert "no Python interpreter" in env.patches(*commit, "--python", "/nonexistent").expect(2).err
    env.patches(*commit, "--python", Env(tmp_path / "newer").python).expect(0)
