"""Tries edits on installed packages with the real planner, so that what is written applies."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hatch_patches.engine import preflight
from hatch_patches.engine.ledgers import open_installed, originals_of
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.model.state import State
from hatch_patches.patchfiles.definition import read_patch
from hatch_patches.patchfiles.writing import Table, gated_document
from hatch_patches.plan.stack import Stack
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.installed import Installed


class Draft(NamedTuple):
    """One edit of one file, for a patch that is not yet written."""

    distribution: Distribution
    patch_id: str
    edit: Table

    @property
    def path(self) -> str:
        return str(self.edit["files"])


def owner_of(environment: Environment, module: str) -> tuple[Distribution, str] | None:
    """The distribution that a module's source belongs to, and its path there."""
    stem = module.replace(".", "/")
    needle = stem.encode(errors="replace")
    for distribution in environment.distributions:
        listed = distribution.record_bytes
        if listed and needle not in listed and not distribution.editable:
            continue
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if path in distribution.files:
                return distribution, path
    return None


def reason_of(problem: Problem) -> str:
    """A problem in one line, without the op's name or the hint, which is for a patch's author."""
    return re.sub(r" \((edit \d+, )?\w+-import\)$", "", problem.headline)


class Drafts:
    """The edits kept so far. They fit together, and with the patches that are applied."""

    def __init__(self, environment: Environment) -> None:
        self.kept: list[Draft] = []
        self._environment = environment
        self._installed: dict[Distribution, Installed] = {}

    def _open(self, distribution: Distribution) -> Installed:
        if distribution not in self._installed:
            interpreter = self._environment.interpreter
            self._installed[distribution] = open_installed(distribution, interpreter)
        return self._installed[distribution]

    def fit(self, draft: Draft) -> Draft | Problem:
        """The draft, with `keep-attributes` if it needs that; or why it cannot be made."""
        problem = next(self._problems(draft), None)
        if problem and "keep-attributes" in problem.hint and draft.edit["op"] == "defer-import":
            draft = draft._replace(edit={**draft.edit, "keep-attributes": True})
            problem = next(self._problems(draft), None)
        return problem or draft

    def _problems(self, draft: Draft) -> Iterator[Problem]:
        distribution, path = draft.distribution, draft.path
        try:
            installed = self._open(distribution)
        except Refusal as refusal:
            yield refusal.problem
            return
        if self._environment.target([distribution.name]) is not distribution:
            message = f"{distribution.name} is not in a --path folder"
            yield Problem(State.REFUSED, message, "add its folder with --path", path)
        if path in installed.modified:
            yield preflight.modified(distribution, path)
        yield from preflight.not_loaded(installed, path, set())
        yield from preflight.unwritable(installed, path, allow_editable=True)
        beside = [one for one in self.kept if (one.distribution, one.path) == (distribution, path)]
        for attempt in self._stack(distribution, [*beside, draft]).attempts.values():
            yield from attempt.problems
            if attempt.state is State.FIXED:
                yield Problem(State.REFUSED, "the edit would change nothing", "drop it", path)

    def _stack(self, distribution: Distribution, drafts: Sequence[Draft]) -> Stack:
        installed = self._open(distribution)
        recorded = installed.ledger.applied
        wanted = {name: applied.patch for name, applied in recorded.items()}
        for name in {draft.patch_id for draft in drafts}:
            edits = [draft.edit for draft in drafts if draft.patch_id == name]
            document = gated_document(distribution.name, "0", "A draft.", edits)
            wanted[name] = read_patch(name, document, lambda _: b"")
        return Stack(originals_of(installed), recorded, wanted)

    def new_id(self, distribution: Distribution, name: str, *, unique: bool = False) -> str:
        """An id that no applied patch has: taking its id would take that patch out.

        With `unique`, no kept draft has it either.
        """
        try:
            taken = set(self._open(distribution).ledger.applied)
        except Refusal:  # `fit` reports it.
            taken = set()
        taken.update(draft.patch_id for draft in self.kept if unique)
        first = f"{distribution.name}/{name}"
        numbered = (f"{first}-{number}" for number in range(2, len(taken) + 2))
        return next(one for one in (first, *numbered) if one not in taken)

    def contents(self) -> dict[str, bytes]:
        """The files that the kept edits change, by absolute path. Raises Refusal."""
        contents = {}
        for distribution in dict.fromkeys(draft.distribution for draft in self.kept):
            drafts = [draft for draft in self.kept if draft.distribution is distribution]
            stack = self._stack(distribution, drafts)
            for problem in (one for at in stack.attempts.values() for one in at.problems):
                raise Refusal(problem.message, problem.hint, problem.path or "", problem.line)
            for draft in drafts:
                contents[str(distribution.locate(draft.path))] = stack.content(draft.path) or b""
        return contents
