import os
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from hatch_patches.drafts import folder
from hatch_patches.model.errors import PatchesError
from hatch_patches.patchfiles import find_patches
from support.environments import PATCHES, build_wheel, snapshot, write_files

OLD = "".join(f"v{number} = {number}\n" for number in range(9))
NEW = OLD.replace("v2 = 2", "v2 = 7")
DIFF = "--- a/pkg/a.py\n+++ b/pkg/a.py\n@@ -3,5 +3,5 @@\n v2 = 2\n v3 = 3\n-v4 = 4\n+v4 = 0\n"
DIFF += " v5 = 5\n v6 = 6\n"

# Runs the command once for each step at which it could be killed, each time on a fresh folder.
KILLED_AT_EACH_STEP = """
import itertools, os, shutil, sys
from hatch_patches.cli import main
from hatch_patches.cli.commands import add, commit, update
from hatch_patches.patchfiles import find_patches

def run(steps=None):
    if not (child := os.fork()):
        left = itertools.count(steps or 0, -1)
        def hook(event, arguments):
            if event in ("os.rename", "shutil.rmtree") and "patches/" in str(arguments[0]):
                if not next(left):
                    os._exit(9)
        if steps is not None:
            sys.addaudithook(hook)
        os._exit(main(sys.argv[1:]))
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

shutil.copytree("patches", "before")
for steps in itertools.count():
    code = run(steps)
    find_patches(["patches"])
    assert run() == 0
    os.rename("patches", f"after-{steps}")
    shutil.copytree("before", "patches")
    if code != 9:
        break
"""


def new(path, data):
    return {path: {path: data}}


def test_another_file_is_never_overwritten(tmp_path):
    folder.create(new(tmp_path / "a.toml", b"one"), "")
    folder.create(new(tmp_path / "a.toml", b"one"), "")
    with pytest.raises(PatchesError, match="exists, with other content"):
        folder.create(new(tmp_path / "b.toml", b"new") | new(tmp_path / "a.toml", b"two"), "")
    with pytest.raises(PatchesError, match="cannot write"):
        folder.create(new(tmp_path / "b.toml", b"new") | new(tmp_path / "a.toml/c.toml", b""), "")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.toml": b"one"}


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize(("owner", "step"), [(os, "fsync"), (Path, "replace")])
@pytest.mark.parametrize("failing", range(3))
def test_a_failed_write_changes_nothing(tmp_path, monkeypatch, error, owner, step, failing):
    write_files(tmp_path, {"a.toml": "old", "b.toml": "old"})
    before, real, calls = snapshot(tmp_path), getattr(owner, step), count()

    def fail_once(*arguments):
        if next(calls) == failing:
            raise error
        return real(*arguments)

    monkeypatch.setattr(owner, step, fail_once)
    a, source = tmp_path / "a.toml", tmp_path / "a.diff"
    with pytest.raises((PatchesError, KeyboardInterrupt)):
        folder.write({a: {source: b"new", a: b"new"}} | new(tmp_path / "b.toml", b"new"))
    assert snapshot(tmp_path) == before
    assert len(list(tmp_path.iterdir())) == 2


def test_a_link_stays_a_link(tmp_path):
    write_files(tmp_path, {"shared/a.toml": "old"})
    (link := tmp_path / "a.toml").symlink_to("shared/a.toml")
    folder.write(new(link, b"new"))
    assert link.is_symlink()
    assert (tmp_path / "shared/a.toml").read_bytes() == b"new"


@pytest.fixture
def upgraded(env, monkeypatch):
    """An environment with release 2, and a diff for release 1 that must be merged."""
    for version, text in {"1": OLD, "2": NEW, "3": NEW}.items():
        build_wheel(env.root / "wheels", "pkg", version, {"pkg/a.py": text, "pkg/b.bin": b"\0"})
    monkeypatch.setenv("PIP_FIND_LINKS", str(env.root / "wheels"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(env.root / "cache"))
    monkeypatch.setenv("HATCH_PATCHES_PYTHON", str(env.python))
    env.add("pkg", "2", {"pkg/a.py": NEW, "pkg/b.bin": b"\0"})
    file = env.patch("fix", {"op": "apply-diff", "source": "fix.diff"}, versions="1")
    file.with_suffix(".diff").write_text(DIFF)
    return env


@pytest.mark.slow(offline=True)
@pytest.mark.parametrize("command", ["update", "commit", "amend"])
def test_after_a_kill_the_folder_loads_and_a_second_run_finishes(upgraded, command):
    env, words = upgraded, ["update"]
    if command != "update":
        words = ["commit", "copy", "--reason", "Why."]
        amends = ["--patch", "fix"] if command == "amend" else []
        env.patches("edit", "pkg", "--dir", "copy", *amends).expect(0)
        if amends:  # So that the next commit replaces several sources where they are.
            write_files(env.root / "copy", {"pkg/b.bin": b"\0\1"})
            env.patches(*words).expect(0)
        changes = {"pkg/a.py": f"{NEW}n = 1\n", "pkg/b.bin": b"\0\2", "pkg/c.toml": b"\0"}
        write_files(env.root / "copy", changes)
    script = [sys.executable, "-c", KILLED_AT_EACH_STEP, *words]
    done = subprocess.run(script, cwd=env.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    folders = sorted(env.root.glob("after-*"))
    assert len(folders) > 3
    assert all(snapshot(other) == snapshot(folders[-1]) for other in folders)
    assert not list(env.root.glob("after-*/**/.*"))
    env.patches(
        "apply", "--patches", folders[0], "pkg/why" if command == "commit" else "fix"
    ).expect(0)


@pytest.mark.slow(offline=True)
def test_two_updates_at_once_take_turns(upgraded):
    env, runs = upgraded, []
    with folder.our_turn([env.root / "patches/fix.toml"]):
        for version in "23":
            write_files(env.root, {f"{version}.txt": f"pkg=={version}"})
            command = [PATCHES, "update", "--lock", f"{version}.txt"]
            runs.append(subprocess.Popen(command, cwd=env.root, stderr=subprocess.PIPE))
        assert all(b"waiting for another run" in run.stderr.readline() for run in runs)
    for run in runs:
        errors = run.communicate()[1]
        assert run.returncode == 0, errors
    assert sorted(find_patches([env.root / "patches"])[0].gate.versions) == ["==1", "==2", "==3"]
