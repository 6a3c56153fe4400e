"""Plans patches against the files in one wheel."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from zipfile import BadZipFile, ZipFile

from hatch_patches.authoring.matrix.index import Release
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.plan.edits import Attempt, plan_patch
from hatch_patches.plan.gates import in_range
from hatch_patches.plan.originals import Originals
from hatch_patches.plan.stack import Stack
from hatch_patches.plan.workspace import Workspace

_IN_SITE_PACKAGES = re.compile(r"^[^/]+\.data/(purelib|platlib)/")
_NOT_PATCHED = re.compile(r"^[^/]+\.data/|\.dist-info/RECORD$|\.py[co]$|/$")


def originals_in(wheel: ZipFile, release: Release) -> Originals:
    """The wheel's files as an installer would lay them down."""
    members = {_IN_SITE_PACKAGES.sub("", name): name for name in wheel.namelist()}
    members = {path: name for path, name in members.items() if not _NOT_PATCHED.search(path)}
    metadata = [path for path in members if re.fullmatch(r"[^/]+\.dist-info/METADATA", path)]
    if not metadata:
        raise BadZipFile("it has no METADATA")
    minor = re.match(r"cp3(\d+)-cp", str(release.tag))
    return Originals(
        members.keys,
        lambda path: wheel.read(members[path]) if path in members else None,
        (3, int(minor[1])) if minor else sys.version_info[:2],
        metadata[0],
    )


def try_patch(patch: Patch, others: Sequence[Patch], release: Release, files: Originals) -> Attempt:
    """Alone first: other patches may be for environments in which this one is skipped."""
    attempt = plan_patch(patch, Workspace(files))
    below = {
        other.id: other
        for other in others
        if other.id < patch.id and in_range(other.gate.versions, str(release.version))
    }
    if attempt.problems and below:
        stacked = Stack(files, {}, below | {patch.id: patch}).attempts[patch.id]
        if not stacked.problems:
            attempt = stacked._replace(note=stacked.note or "on top of the patches before it")
    if shadowed := _shadowed(attempt):
        return attempt._replace(state=State.REFUSED, problems=shadowed)
    return attempt


def _shadowed(attempt: Attempt) -> tuple[Problem, ...]:
    """Python prefers a compiled extension to the source beside it."""
    compiled = {
        re.sub(r"(\.[\w-]+)?\.(so|pyd)$", ".py", path): path
        for path in attempt.workspace.paths()
        if path.endswith((".so", ".pyd"))
    }
    hint = "leave this release out of `versions`, or install it with pip's --no-binary"
    return tuple(
        Problem(State.REFUSED, f"Python would load {compiled[path]} instead", hint, path)
        for path in attempt.files
        if path in compiled
    )
