"""The places that count as fixed upstream, and whether they may be believed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from hatch_patches import ops
from hatch_patches.model.patch import Edit, Patch
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.ops.shared.base import COUNT, FILES, WITHIN, Found, Miss
from hatch_patches.ops.shared.selection import select
from hatch_patches.plan.drift import drift
from hatch_patches.syntax.package import Package

if TYPE_CHECKING:
    from hatch_patches.syntax.nearest import Candidate


class Evidence(NamedTuple):
    """A place that has an edit's result already."""

    path: str
    line: int
    may_be_chance: bool
    """Whether only its shape says that this is where the old code stood."""


def evidence_of(edit: Edit, by_path: Mapping[str, Found]) -> list[Evidence]:
    """The places without which an edit would fall short of its `count`, which it has met."""
    count = edit[COUNT.name]
    targets = sum(len(found.targets) for found in by_path.values())
    if count == targets or (count == "+" and targets):
        return []
    sure = [Evidence(path, line, False) for path, found in by_path.items() for line in found.fixed]
    if count in (None, targets + len(sure)) or (count == "+" and sure):
        return sure
    is_anywhere = WITHIN.name not in edit.values
    return sure + [
        Evidence(path, line, is_anywhere)
        for path, found in by_path.items()
        for line in found.lookalikes
    ]


def disproof(
    edit: Edit, paths: Sequence[str], before: Package, after: Package, others: Iterable[Patch]
) -> list[Problem]:
    """A problem if the old code is there in another form, and no other edit sees to it.

    `after` has the result of the whole patch. The `others` may patch files beyond `paths`.
    """
    left = _remnant(edit, paths, before, others)
    if left is None or _remnant(edit, paths, after, others) is None:
        return []
    expected = ops.get(edit.op).miss(edit, [], before).expected
    message = (
        f"expected {expected}; some code looks fixed, but the old code is there in another form"
    )
    hint = "update the edit to this form; if this code is right as it is, retire the patch"
    miss = Miss(expected, left.source.path, left.first, left.excerpt, hint)
    return [drift(message, miss, left.source.path)]


def _remnant(
    edit: Edit, paths: Sequence[str], package: Package, others: Iterable[Patch]
) -> Candidate | None:
    with suppress(Refusal, RecursionError):  # A file that `find` had no need to parse.
        for left in ops.get(edit.op).remnants(edit, paths, package):
            if left.source.path in paths or not _is_selected(left.source.path, others):
                return left
    return None


def _is_selected(path: str, patches: Iterable[Patch]) -> bool:
    edits = (edit for patch in patches for edit in patch.edits if FILES.name in edit.values)
    return any(select(edit[FILES.name], [path]) for edit in edits)
