import os
import pty
from pathlib import Path

import pytest

from support.environments import snapshot, write_files
from support.planning import without_markers

pytestmark = pytest.mark.slow(offline=True)

BODY = "".join(f"v{number} = {number}\n" for number in range(12))
FILES = {
    "pkg/__init__.py": "",
    "pkg/a.py": BODY,
    "pkg/gone.py": "x = 1\n",
    "pkg/crlf.txt": b"a\r\nb\r\n",
    "pkg/logo.png": b"\0old",
    "pkg/fast.so": b"\0code",
}


@pytest.fixture
def env(env):
    env.add("pkg", "1.0", FILES)
    return env


def edit(env):
    ran = env.patches("edit", "PKG", env={"TMPDIR": env.root}).expect(0)
    return Path(ran.out.strip())


def commit(env, copy, *arguments):
    return env.patches("commit", copy, "--reason", 'It\'s "wrong".', *arguments)


def test_both_commands_take_the_environment_and_edit_knows_import_names(env):
    env.add("PyThing", "1.0", {"stuff.py": "x = 1\n"})
    assert "did you mean `pything`?" in env.patches("edit", "stuff").expect(1).err.lower()
    env.patches("edit", "pything", "--dir", "copy", "--python", env.python).expect(0)
    write_files(env.root / "copy", {"stuff.py": "x = 2\n"})
    commit(env, "copy", "--python", env.python).expect(0)
    env.patches("apply").expect(0)
    env.run("import stuff; assert stuff.x == 2").expect(0)


def test_every_kind_of_change_arrives_and_only_with_apply(env):
    before, copy = env.snapshot(), edit(env)
    assert not (copy / "pkg/fast.so").exists()
    changes = {
        "pkg/a.py": BODY.replace("= 5", "= 'five'").encode(),
        "pkg/new é/b c.py": b"y = 2",
        "pkg/py.typed": b"",
        "pkg/crlf.txt": b"a\r\nc\r\n",
        "pkg/logo.png": b"\0new",
        "pkg/data.toml": b"a = '\0'",
        "top.py": b"z = 3\n",
    }
    write_files(copy, changes | {"pkg/a.py~": "", ".idea/x": "", "pkg/__pycache__/a.pyc": ""})
    (copy / "pkg/gone.py").unlink()
    assert "left out hidden and backup files: .idea/x, pkg/a.py~" in commit(env, copy).expect(0).err
    assert env.snapshot() == before
    assert 'versions = "==1.0"' in (env.root / "patches/pkg/it-s-wrong.toml").read_text()
    assert b"+v5 = 'five'\n" in (env.root / "patches/pkg/it-s-wrong.diff").read_bytes()

    env.patches("apply").expect(0)
    after = {
        p: without_markers(d.decode()).encode() for p, d in env.snapshot().items() if "-" not in p
    }
    kept = {path: before[path] for path in ("pkg/__init__.py", "pkg/fast.so")}
    assert after == kept | changes
    env.patches("revert").expect(0)
    assert env.snapshot() == before


@pytest.mark.parametrize("patch_id", ["a-first", "z-last"])
def test_an_applied_patch_is_not_folded_in_even_two_lines_away(env, patch_id):
    env.patch("m", {"op": "replace-text", "files": "pkg/a.py", "find": "v3 = 3", "with": "v3 = 0"})
    env.patches("apply").expect(0)
    copy = edit(env)
    assert (copy / "pkg/a.py").read_text() == BODY
    write_files(copy, {"pkg/a.py": BODY.replace("v5 = 5", "v5 = 0")})
    assert commit(env, copy, "--id", patch_id).expect(0).err == ""
    show = "from pkg.a import *; print(v3, v5)"
    env.patches("apply").expect(0)
    assert env.run(show).out == "0 0\n"
    env.patches("revert", "m").expect(0)
    assert env.run(show).out == "3 0\n"

    write_files(copy, {"pkg/a.py": BODY.replace("v3 = 3", "v3 = 1")})
    before = snapshot(env.root / "patches")
    assert "`patches edit pkg --patch m`" in commit(env, copy).expect(1).err
    assert snapshot(env.root / "patches") == before


def test_a_change_across_files_is_one_diff_and_a_hidden_file_that_it_names_is_kept(env):
    env.add("pkg", "1.0", FILES | {"pkg/__init__.py": "from pkg.a import v5\n"})
    copy = edit(env)
    changes = {"pkg/__init__.py": "from pkg.a import five\n", "pkg/.defaults": "x\n"}
    write_files(copy, changes | {"pkg/a.py": BODY.replace("v5 = 5", "five = '.defaults'")})
    assert commit(env, copy, "--id", "a").expect(0).err == ""
    assert sorted(snapshot(env.root / "patches")) == ["a.diff", "a.toml"]
    env.patches("apply").expect(0)
    assert (env.site / "pkg/.defaults").exists()


@pytest.mark.parametrize("amends", [False, True])
def test_another_distributions_folder_is_off_limits(env, amends):
    env.add("other", "1.0", {"other/__init__.py": ""})
    env.patch("m", {"op": "replace-text", "files": "pkg/a.py", "find": "v3 = 3", "with": "v3 = 0"})
    env.patches("edit", "pkg", "--dir", "copy", *(["--patch", "m"] if amends else [])).expect(0)
    write_files(env.root / "copy", {"other/new.py": "n = 1\n"})
    before = snapshot(env.root / "patches")
    assert commit(env, "copy", "--json").expect(1).json["code"] == "off-limits"
    assert snapshot(env.root / "patches") == before


@pytest.mark.parametrize("amends", [False, True])
def test_a_copy_of_a_file_that_was_edited_in_place_is_a_doubt(env, amends):
    env.patch("m", {"op": "write-file", "path": "pkg/m.py", "content": "m = 1\n"}, accept="a-b c")
    write_files(env.site, {"pkg/a.py": f"{BODY}sed = 1\n"})
    env.patches("edit", "pkg", "--dir", "copy", *(["--patch", "m"] if amends else [])).expect(0)
    write_files(env.root / "copy", {"pkg/a.py": f"{BODY}sed = 2\n"})
    assert "--accept 'edited-in-place pkg/a.py'" in commit(env, "copy").expect(1).err
    commit(env, "copy", "--accept", "edited-in-place pkg/a.py").expect(0)
    env.patches("apply").expect(0)
    assert "a-b c" in (env.root / "patches/m.toml").read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_how_an_editor_saves_makes_no_difference(env, encoding):
    copy, text = edit(env), BODY.replace("= 5", "= 0")
    write_files(copy, {"pkg/a.py": text})
    commit(env, copy).expect(0)
    write_files(copy, {"pkg/a.py": text.replace("\n", "\r\n").encode(encoding)})
    commit(env, copy, "--patches", "other").expect(0)
    assert snapshot(env.root / "other") == snapshot(env.root / "patches")


def test_a_terminal_is_asked_for_the_reason(env):
    copy = edit(env)
    write_files(copy, {"pkg/a.py": "x = 1\n"})
    assert "--reason" in env.patches("commit", copy, input="").expect(2).err
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"Typed in.\n")
    assert env.patches("commit", copy, "--json", stdin=terminal).states == {
        "pkg/typed-in": "pending"
    }
    os.close(keyboard)
    os.close(terminal)


def test_checks_run_on_the_copy_also_when_amending(env):
    write_files(copy := edit(env), {"pkg/a.py": "x = 1\n"})
    assert "check failed" in commit(env, copy, "--check", "from pkg.a import v1").expect(1).err
    commit(env, copy, "--id", "p", "--check", "from pkg.a import x").expect(0)
    env.patches("edit", "pkg", "--patch", "p", "--dir", "again").expect(0)
    write_files(env.root / "again", {"pkg/a.py": "x = y = 1\n"})
    assert "check failed" in commit(env, "again", "--check", "from pkg.a import z").expect(1).err
    commit(env, "again", "--check", "from pkg.a import y").expect(0)


def test_mistakes_write_and_lose_nothing(env):
    assert "did you mean `pkg`" in env.patches("edit", "pkgs").expect(1).err
    copy = edit(env)
    assert "not an empty folder" in env.patches("edit", "pkg", "--dir", copy).expect(2).err
    assert "inside the env" in env.patches("edit", "pkg", "--dir", env.site / "x").expect(2).err
    assert "nothing has changed" in commit(env, copy).expect(1).err
    assert f"name {copy}" in commit(env, copy / "pkg").expect(2).err
    write_files(copy, {"pkg/a.py": "def (\n"})
    assert "pkg/a.py:1: the result would not compile" in commit(env, copy).expect(1).err
    write_files(copy, {"pkg/a.py": "x = 1\n"})
    assert "leads out" in commit(env, copy, "--id", "../x").expect(2).err
    assert "inside the scratch" in commit(env, copy, "--patches", copy / "p").expect(2).err
    assert not (env.root / "patches").exists()

    commit(env, copy).expect(0)
    saved = snapshot(env.root / "patches")
    write_files(copy, {"pkg/a.py": "x = 2\n"})
    assert "another --id" in commit(env, copy).expect(2).err
    (copy / "pkg/logo.png").unlink()
    assert "only text files" in commit(env, copy, "--id", "b").expect(2).err
    (copy / ".patches-edit.zip").write_text("cut off")
    assert "damaged" in commit(env, copy).expect(2).err
    assert snapshot(env.root / "patches") == saved
