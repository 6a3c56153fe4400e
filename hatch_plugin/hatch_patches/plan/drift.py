"""Holds an edit to its `files` and `count`, and says what was found instead."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from hatch_patches import ops
from hatch_patches.model.errors import closest
from hatch_patches.model.patch import Edit
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.model.state import State
from hatch_patches.ops.shared.base import COUNT, FILES, WITHIN, Found, Miss
from hatch_patches.syntax.package import Package

_DRIFT_HINT = (
    "`patches update` carries the patch to this release, or retires it; "
    "by hand, update the edit, or set `fixed-in` if upstream has fixed this"
)
_SHOWN_PLACES = 20


def no_files(edit: Edit, package: Package) -> Problem:
    """The problem of an edit whose `files` select nothing, with the nearest path."""
    python_only = ops.get(edit.op).python_only
    patterns = edit.value(FILES.name) or ("**",)
    paths = [path for path in package.paths() if path.endswith(".py") or not python_only]
    paths = [path for path in paths if path not in patterns]
    name = patterns[0].rpartition("/")[2]
    moved = [path for path in paths if path.rpartition("/")[2] == name]
    nearest = closest(patterns[0], moved or paths) or next(iter(moved), None)
    kind = "Python file" if python_only else "file"
    return Problem(
        State.DRIFTED,
        f"expected a {kind} that matches {', '.join(patterns)}; the package has none",
        f"patterns start at the site-packages folder; {_DRIFT_HINT}",
        detail=f"nearest: {nearest}" if nearest else "",
        code="no-files",
    )


def miscount(edit: Edit, by_path: Mapping[str, Found], package: Package) -> list[Problem]:
    """No problems if the places found in the edit's files make up its `count`."""
    op, count = ops.get(edit.op), edit.value(COUNT.name)
    places = [
        path if op.deletes else place
        for path, found in by_path.items()
        for place in _places(path, found)
    ]
    empty = [path for path, found in by_path.items() if not found.targets and not found.fixed]
    needs_every_file = edit.defaults[COUNT.name] is None
    if count is None or (empty and needs_every_file):
        misses = {path: op.miss(edit, [path], package) for path in empty}
        return [drift(f"expected {miss.expected}", miss, path) for path, miss in misses.items()]

    at_most = len(places) + sum(len(found.results) for found in by_path.values())
    if count in (len(places), at_most) or (count == "+" and at_most):
        return []
    try:
        miss = op.miss(edit, empty or list(by_path), package)
    except (Refusal, RecursionError):  # A file that `find` had no need to parse.
        miss = op.miss(edit, [], package)
    wanted = {"+": "1 or more matches", 1: "1 match"}.get(count, f"{count} matches")
    files = [] if op.deletes else list(by_path)  # Its files are its places.
    searched = f" in {len(files)} files" if len(files) > 1 else ""
    message = f"expected {wanted} of {miss.expected}{searched}, found {len(places)}"
    only_path = files[0] if len(files) == 1 else None
    if count == "+" or len(places) < count:
        problem = drift(message, miss, only_path, places)
        alike = [f"{path}:{line}" for path, found in by_path.items() for line in found.lookalikes]
        is_enough = alike and count in ("+", at_most + len(alike))
        return [_seems_fixed(problem, alike, bool(places), edit) if is_enough else problem]
    hint = f"if every one needs the edit, set `count = {len(places)}`; otherwise narrow it"
    problem = drift(message, Miss(miss.expected, hint=hint), only_path, places)
    return [problem._replace(code="too-many-matches", remedy={COUNT.name: len(places)})]


def evidence_of(edit: Edit, by_path: Mapping[str, Found]) -> list[str]:
    """The files whose fixed places an edit needs to make up its `count`."""
    count = edit.value(COUNT.name)
    targets = sum(len(found.targets) for found in by_path.values())
    if count == targets or (count == "+" and targets):
        return []
    return [path for path, found in by_path.items() if found.fixed or found.results]


def _seems_fixed(miss: Problem, alike: Sequence[str], is_partly: bool, edit: Edit) -> Problem:
    """The miss of an edit whose result is there, but perhaps not where the old code stood."""
    shown = ", ".join(alike[:3]) + (" and more" if alike[3:] else "")
    message = f"{miss.message}; upstream seems to have the result, at {shown}"
    by_hand = "lower `count`" if is_partly else "set `fixed-in` to this release"
    hint = (
        "that may be other code of the same shape: `patches update` compares the releases, and "
        f"retires or carries the patch; if you have seen that it is the fix, {by_hand}"
    )
    if WITHIN.name in edit.defaults and WITHIN.name not in edit.values:
        hint += ", or pin the place with `within`"
    return miss._replace(message=message, hint=hint, code="seems-fixed")


def _places(path: str, found: Found) -> list[str]:
    targets = set(found.targets)
    return [
        f"{path}:{line}" if line in targets else f"{path}:{line} (already fixed)"
        for line in sorted([*found.targets, *found.fixed])
    ]


def drift(message: str, miss: Miss, path: str | None, places: Sequence[str] = ()) -> Problem:
    """The problem of too few places, with those that were found and the nearest code."""
    lines = [f"found: {place}" for place in places[:_SHOWN_PLACES]]
    if len(places) > _SHOWN_PLACES:
        lines.append(f"and {len(places) - _SHOWN_PLACES} more")
    if miss.nearest:
        where = ":".join(str(part) for part in (miss.path, miss.line) if part)
        lines += [f"nearest: {where}", *(f"  {line}" for line in miss.nearest.splitlines())]
    hint, detail = miss.hint or _DRIFT_HINT, "\n".join(lines)
    return Problem(State.DRIFTED, message, hint, path, detail=detail, code="too-few-matches")
