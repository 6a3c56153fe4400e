import os
import shutil

import pytest

from hatch_patches.plan.diff import unified_diff
from support.environments import build_wheel, snapshot
from support.in_process import run_in_process
from support.planning import without_markers


class Project:
    """An environment, a patches folder, and a folder that pip takes for its only index."""

    def __init__(self, env):
        self.env, self.root = env, env.root
        self.wheels = env.root / "index"
        self.wheels.mkdir()
        self._releases = {}

    def publish(self, version, files):
        """`files` may be just the text of pkg/a.py."""
        files = {"pkg/a.py": files} if isinstance(files, str | bytes) else files
        self._releases[version] = {"pkg/__init__.py": "", **files}
        return build_wheel(self.wheels, "pkg", version, self._releases[version])

    def install(self, version):
        for entry in self.env.site.glob("pkg*"):
            shutil.rmtree(entry)
        self.env.add("pkg", version, self._releases[version])

    def diff(self, patch_id, before, after, *edits, context=3, **keys):
        """Writes a patch for release 1 that changes pkg/a.py."""
        edit = {"op": "apply-diff", "source": f"{patch_id}.diff"}
        file = self.env.patch(patch_id, edit, *edits, **{"versions": "==1"} | keys)
        diff = unified_diff("pkg/a.py", before.encode(), after.encode(), context)
        file.with_suffix(".diff").write_bytes(diff)
        return file

    def update(self, *arguments, code=0, lock=None, **options):
        """Each patch's action; a list of them if the lock has several versions."""
        if lock:
            (self.root / "requirements.txt").write_text(lock)
            arguments += ("--lock", "requirements.txt")
        before = self.env.snapshot()
        self.ran = self.env.patches("update", "--json", *arguments, **options).expect(code)
        assert self.env.snapshot() == before
        actions = {}
        for entry in self.ran.json["patches"]:
            actions.setdefault(entry["id"], []).append(entry["action"])
        return {key: found[0] if len(found) == 1 else found for key, found in actions.items()}

    def applied(self, version, path="pkg/a.py"):
        """A file of a release after `apply`, without markers."""
        self.install(version)
        self.env.patches("apply").expect(0)
        return without_markers((self.env.site / path).read_text())

    def files(self):
        return snapshot(self.root / "patches")


@pytest.fixture
def project(env, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "index"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Project(run_in_process(env))
