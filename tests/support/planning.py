"""Plans edits on files in memory, for tables of cases that need no environment."""

import re
import sys
import textwrap
from dataclasses import dataclass

from hatch_patches.patchfiles.definition import read_patch
from hatch_patches.plan.edits import plan_patch
from hatch_patches.plan.originals import Originals
from hatch_patches.plan.workspace import Workspace

METADATA = "pkg-1.0.dist-info/METADATA"
EAGER_ANNOTATIONS = min(sys.version_info[:2], (3, 13))
"""A target that evaluates an annotation where it stands."""


ANY_NAME = "from anywhere import *\n"
"""A first line after which a snippet may use names that it does not bind."""


def as_bytes(content):
    """Bytes stay as they are; a string is dedented and loses its first newline."""
    if isinstance(content, bytes):
        return content
    return textwrap.dedent(content).removeprefix("\n").encode()


def without_markers(text):
    return re.sub(r"(?m)^[ \t]*# patches: \S+ \w+(\r\n|\r|\n|$)", "", text)


@dataclass
class Planned:
    state: str
    message: str
    files: dict
    """Every file afterwards, as bytes, with markers."""
    warnings: tuple = ()
    problems: tuple = ()
    doubts: tuple = ()
    """Planning goes on past them, so `state` is as if they were accepted."""

    @property
    def codes(self):
        return [problem.code for problem in self.problems]

    def text(self, path="mod.py"):
        """A file afterwards, without markers."""
        return without_markers(self.files[path].decode())


def plan(files, *edits, sources=None, python=None, oldest_python=None, **keys):
    """Plans one patch. `files` is a dict by path, or the content of `mod.py`."""
    files = files if isinstance(files, dict) else {"mod.py": files}
    files = {path: as_bytes(content) for path, content in files.items()}
    document = {"package": "pkg", "versions": "*", "reason": "A test.", "edit": list(edits)}
    document |= {name.replace("_", "-"): value for name, value in keys.items()}
    patch = read_patch("test", document, lambda name: as_bytes(sources[name]))
    # By default the files are for a Python without `lazy import`, whichever runs the tests.
    oldest_python = oldest_python or python or min(sys.version_info[:2], (3, 14))
    python = python or sys.version_info[:2]
    originals = Originals(files.keys, files.get, python, METADATA, oldest_python=oldest_python)
    attempt = plan_patch(patch, Workspace(originals))
    after = files | {path: attempt.workspace.result(path) for path in attempt.files}
    return Planned(
        attempt.state.value,
        "\n".join(map(str, attempt.problems)),
        {path: data for path, data in after.items() if data is not None},
        attempt.warnings,
        attempt.problems,
        attempt.doubts,
    )
