"""Compares one distribution with its patches: each one's state, and what to write."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hatch_patches.api import guards, unrecorded
from hatch_patches.api.ledgers import originals_of
from hatch_patches.commit.journal import Write
from hatch_patches.environment.installed import Installed
from hatch_patches.environment.target import Environment
from hatch_patches.model.ledger import fingerprint
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem, Refusal, State
from hatch_patches.model.report import Result
from hatch_patches.plan.stack import Stack

_GRAVEST_FIRST = (State.MODIFIED, State.DRIFTED, State.REFUSED, State.STALE)


class Intent(NamedTuple):
    revert: bool = False
    prune: bool = False
    force: bool = False
    allow_editable: bool = False


class Standing(NamedTuple):
    """A patch as it is now, and as it will be once the writes are made."""

    now: Result
    then: Result


class Review:
    def __init__(
        self,
        environment: Environment,
        installed: Installed,
        given: Sequence[Patch],
        closed: Mapping[str, str],
        orphans: Sequence[str],
        intent: Intent,
    ) -> None:
        """`closed` says, for each given patch whose gate does not match, why not."""
        self.installed = installed
        self.contents: dict[str, bytes | None] = {}
        """The files that must be written, by path."""
        self.writes: list[Write] = []
        self._environment, self._closed, self._intent = environment, closed, intent
        self._recorded = recorded = installed.ledger.applied
        self._orphans = orphans
        self._listed = {name: recorded[name].patch for name in orphans} | {p.id: p for p in given}
        self._problems: dict[str, list[Problem]] = defaultdict(list)
        self._unrecorded: dict[str, tuple[str, ...]] = {}

        self.wanted = {
            name: one.patch for name, one in recorded.items() if name not in self._listed
        }
        for patch in self._listed.values():
            self._consider(patch)
        self.stack = Stack(originals_of(installed), recorded, self.wanted)
        self._collect_problems()
        self._check_files()
        if self.contents or self.stack.differences:
            self._prepare_writes()

    def _consider(self, patch: Patch) -> None:
        intent = self._intent
        unwanted = intent.prune if patch.id in self._orphans else patch.id in self._closed
        wanted = not (unwanted or intent.revert)
        if patch.id not in self._recorded:
            found = unrecorded.find_unrecorded(self.installed, patch, wanted=wanted)
            if found:
                self._unrecorded[patch.id] = found.files
                self._problems[patch.id] += found.problems
                return
        if wanted:
            self.wanted[patch.id] = patch

    def _collect_problems(self) -> None:
        """An applied patch that stops fitting is the fault of whatever changes beneath it."""
        stack = self.stack
        for name, attempt in stack.attempts.items():
            undisturbed = name in stack.differences or name not in self._recorded
            may_retire = name in self._listed and name not in self._orphans
            if undisturbed:
                self._problems[name] += attempt.problems
            elif attempt.problems or (attempt.state is State.FIXED and not may_retire):
                beneath = [other for other in stack.differences if other < name]
                touching = [o for o in beneath if set(self._files(o)) & set(self._files(name))]
                problem = Problem(
                    State.REFUSED,
                    f"the applied patch {name} "
                    + ("would no longer fit" if attempt.problems else "makes the same change"),
                    f"change or revert {name} too (`patches revert {name}`)",
                    detail="\n".join(map(str, attempt.problems)),
                )
                for other in touching or beneath:
                    self._problems[other].append(problem)

    def _files(self, name: str) -> tuple[str, ...]:
        """The files that a patch has changed or is to change."""
        both = (
            applied[name] for applied in (self._recorded, self.stack.applied) if name in applied
        )
        paths = {path for one in both for path in one.files}
        return tuple(sorted(paths)) or self._unrecorded.get(name, ())

    def _blame(self, problems: Iterable[Problem]) -> None:
        """Gives each problem to the listed patches of its file, else to those that differ."""
        for problem in problems:
            names = [name for name in self._listed if problem.path in self._files(name)]
            for name in names or self.stack.differences:
                self._problems[name].append(problem)

    def _check_files(self) -> None:
        installed, stack = self.installed, self.stack
        listed = {path for name in self._listed for path in self._files(name)}
        repairs = listed & set(installed.out_of_step)
        for path in sorted(
            {*installed.ledger.files, *stack.files} if stack.differences else repairs
        ):
            try:
                data = stack.content(path)
            except Refusal as refusal:
                self._blame([refusal.problem])
                continue
            before = installed.ledger.files.get(path)
            if path in repairs or not before or fingerprint(data) != before.patched:
                self.contents[path] = data

        if not self._intent.force:
            overwritten = installed.modified & set(self.contents)
            self._blame(
                guards.modified(installed.distribution, path) for path in sorted(overwritten)
            )
        deleted = {path for path, data in self.contents.items() if data is None}
        deleted |= {path for path, file in installed.ledger.files.items() if not file.patched}
        for name in () if self._intent.revert else self._listed:
            paths = stack.applied[name].files if name in stack.applied else ()
            for path in {*paths, *self._unrecorded.get(name, ())} - deleted:
                self._problems[name] += guards.not_loaded(installed, path, deleted)
            if name in stack.attempts:
                self._problems[name] += guards.hidden(installed, stack.attempts[name].searched)

    def _prepare_writes(self) -> None:
        from hatch_patches.commit.writes import compile_in_target, writes_for

        installed, contents = self.installed, self.contents
        neighbours = self._environment.neighbours(installed.distribution, list(contents))
        for path in contents:
            self._blame(guards.unwritable(installed, path, self._intent.allow_editable))
        self._blame(guards.intruding(self._environment, installed, contents))
        self._blame(guards.contested(installed, neighbours, set(contents)))
        compiled = compile_in_target(installed, contents)
        self._blame(compiled.problems)
        if not any(self._problems.values()):
            self.writes = writes_for(installed, self.stack.applied, contents, compiled, neighbours)

    def refuse(self, problem: Problem) -> None:
        self._blame([problem])

    def standings(self) -> list[Standing]:
        return [self._standing(patch) for patch in self._listed.values()]

    def _standing(self, patch: Patch) -> Standing:
        name, distribution = patch.id, self.installed.distribution
        base = Result(
            patch, distribution.name, distribution.version, State.APPLIED, self._files(name)
        )
        if problems := tuple(dict.fromkeys(self._problems[name])):
            state = min((problem.state for problem in problems), key=_GRAVEST_FIRST.index)
            stuck = replace(base, state=state, problems=problems, ok=False)
            return Standing(stuck, stuck)
        if name in self._unrecorded:
            return Standing(*[replace(base, note=unrecorded.NOTE)] * 2)
        state, note = self._state_then(name)
        then = replace(base, state=state, note=note)
        if name not in self._recorded:
            return Standing(
                replace(then, state=State.PENDING) if state is State.APPLIED else then, then
            )
        state, note = self._state_now(patch)
        return Standing(replace(base, state=state, note=note), then)

    def _state_then(self, name: str) -> tuple[State, str]:
        if name in self.stack.applied:
            return (State.ORPHANED, _ORPHAN) if name in self._orphans else (State.APPLIED, "")
        if name in self._closed:
            return State.SKIPPED, self._closed[name]
        if name not in self.wanted:
            return State.SKIPPED, "no longer applied, and not among the patches given"
        attempt = self.stack.attempts[name]
        others = [
            other
            for other, applied in self.stack.applied.items()
            if other < name and set(applied.files) & set(attempt.searched)
        ]
        if others:
            return State.FIXED, f"its result is there already, from upstream or {', '.join(others)}"
        return State.FIXED, f"{attempt.note}, so the patch can be retired"

    def _state_now(self, patch: Patch) -> tuple[State, str]:
        """The state of a patch that is in the ledger."""
        name, installed = patch.id, self.installed
        before = self._recorded[name]
        if installed.restored.issuperset(before.files) and name in self.stack.applied:
            return State.PENDING, "its files are the originals again"
        if name in self._closed:
            return State.STALE, f"it is applied, but {self._closed[name]}"
        if patch.digest != before.patch.digest:
            return State.STALE, "its edits have changed since it was applied"
        if name in self.wanted and name not in self.stack.applied:
            return State.STALE, "it is applied, but an earlier patch now makes the same change"
        for path in before.files:
            if path in installed.out_of_step:
                return State.STALE, installed.out_of_step[path]
        return (State.ORPHANED, _ORPHAN) if name in self._orphans else (State.APPLIED, "")


_ORPHAN = "applied, but not among the patches given; `apply --prune` reverts it"
