"""Compares one distribution with its patches: what stands in their way, and what to write."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from hatch_patches.engine import preflight
from hatch_patches.engine.ledgers import originals_of
from hatch_patches.model.ledger import fingerprint
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.model.state import State
from hatch_patches.plan.stack import Stack
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.installed import Installed
from hatch_patches.write.journal import Write

if TYPE_CHECKING:
    from hatch_patches.engine.lost_ledger import Unrecorded


class Intent(NamedTuple):
    revert: bool = False
    prune: bool = False
    force: bool = False
    allow_editable: bool = False


class Review:
    """Patches go by their ids here. Those in the ledger that the run is not about just stay."""

    def __init__(
        self,
        environment: Environment,
        installed: Installed,
        given: Sequence[Patch],
        closed: Mapping[str, str],
        orphans: Sequence[str],
        intent: Intent,
    ) -> None:
        self._environment, self._intent = environment, intent
        self.installed, self.orphans = installed, orphans
        self.closed = closed
        """For each given patch whose gate does not match, why not."""
        self.recorded = recorded = installed.ledger.applied
        self.listed = {name: recorded[name].patch for name in orphans} | {p.id: p for p in given}
        """The patches to report on."""
        self.wanted = {name: recorded[name].patch for name in recorded if name not in self.listed}
        self.unrecorded: dict[str, Unrecorded] = {}
        self.problems: dict[str, list[Problem]] = defaultdict(list)
        self.old_bytecode: dict[str, str] = {}
        """Why, for each file of a fixed patch that Python would not run as it reads."""
        self.contents: dict[str, bytes | None] = {}
        """The files that must be written, by path."""
        self.writes: list[Write] = []

        for patch in self.listed.values():
            self._consider(patch)
        self.stack = Stack(originals_of(installed), recorded, self.wanted)
        self._collect_problems()
        self._find_contents()
        if not intent.revert:
            self._check_loading()
        if self.contents or self.stack.differences:
            self._prepare_writes()

    def files(self, name: str) -> tuple[str, ...]:
        """The files that a patch has changed or is to change."""
        known = [self.recorded.get(name), self.stack.applied.get(name), self.unrecorded.get(name)]
        return tuple(sorted({path for one in known if one for path in one.files}))

    def searched(self, name: str) -> tuple[str, ...]:
        """The files that show a patch to be fixed, if it is."""
        return self.stack.attempts[name].searched if name in self.stack.attempts else ()

    def beneath(self, name: str) -> list[str]:
        """The patches to whose work a fixed patch may owe that state."""
        searched, applied = set(self.searched(name)), self.stack.applied
        return [other for other in applied if searched and searched & set(applied[other].files)]

    def blame(self, problems: Iterable[Problem]) -> None:
        """Gives each problem to the listed patches of its file; in any case to some patch."""
        for problem in problems:
            names = [name for name in self.listed if problem.path in self.files(name)]
            differing = [name for name in self.listed if name in self.stack.differences]
            for name in names or differing or self.listed:
                self.problems[name].append(problem)

    def _consider(self, patch: Patch) -> None:
        intent = self._intent
        unwanted = intent.prune if patch.id in self.orphans else patch.id in self.closed
        wanted = not (unwanted or intent.revert)
        if patch.id not in self.recorded:
            from hatch_patches.engine.lost_ledger import find_unrecorded

            if found := find_unrecorded(self.installed, patch, wanted=wanted):
                self.unrecorded[patch.id] = found
                self.problems[patch.id] += found.problems
                return
        if wanted:
            self.wanted[patch.id] = patch

    def _collect_problems(self) -> None:
        """An applied patch that stops fitting is the fault of whatever changes beneath it."""
        stack = self.stack
        for name, attempt in stack.attempts.items():
            may_retire = name in self.listed and name not in self.orphans
            if name in stack.differences or name not in self.recorded:
                self.problems[name] += attempt.problems
            elif attempt.problems or (attempt.state is State.FIXED and not may_retire):
                earlier = [other for other in stack.differences if other < name]
                touching = [o for o in earlier if set(self.files(o)) & set(self.files(name))]
                problem = Problem(
                    State.REFUSED,
                    f"the applied patch {name} "
                    + ("would no longer fit" if attempt.problems else "makes the same change"),
                    f"change or revert {name} too (`patches revert {name}`)",
                    detail="\n".join(map(str, attempt.problems)),
                )
                for other in touching or earlier:
                    self.problems[other].append(problem)

        # A patch that was not asked about must be heard if the others depend on its repair.
        relied_on = [other for name in self.listed for other in self.beneath(name)]
        broken = [o for o in relied_on if self.installed.out_of_step.keys() & self.files(o)]
        for name in [*stack.differences, *broken]:
            if name not in self.listed:
                self.listed[name] = self.wanted[name]

    def _find_contents(self) -> None:
        installed, stack = self.installed, self.stack
        listed = {path for name in self.listed for path in self.files(name)}
        repairs = listed & set(installed.out_of_step)
        everything = {*installed.ledger.files, *stack.files}
        for path in sorted(everything if stack.differences else repairs):
            try:
                data = stack.content(path)
            except Refusal as refusal:
                self.blame([refusal.problem])
                continue
            before = installed.ledger.files.get(path)
            if path in repairs or not before or fingerprint(data) != before.patched:
                self.contents[path] = data

        fixed = {path for name in self.listed for path in self.searched(name)} - everything
        self.old_bytecode = installed.old_bytecode(
            {path: installed.original(path) for path in fixed}
        )
        self.contents |= {path: installed.original(path) for path in sorted(self.old_bytecode)}
        for path in () if self._intent.force else sorted(installed.modified & set(self.contents)):
            self.blame([preflight.modified(installed.distribution, path)])

    def _check_loading(self) -> None:
        installed, applied = self.installed, self.stack.applied
        deleted = {path for path, data in self.contents.items() if data is None}
        deleted |= {path for path, file in installed.ledger.files.items() if not file.patched}
        for name in self.listed:
            in_place = applied.get(name) or self.unrecorded.get(name)
            for path in in_place.files if in_place else ():
                if path not in deleted:
                    self.problems[name] += preflight.not_loaded(installed, path, deleted)
            self.problems[name] += preflight.hidden(installed, self.searched(name))

    def _prepare_writes(self) -> None:
        from hatch_patches.write.writes import compile_in_target, writes_for

        installed, contents = self.installed, self.contents
        neighbours = self._environment.neighbours(installed.distribution, list(contents))
        for path in contents:
            self.blame(preflight.unwritable(installed, path, self._intent.allow_editable))
        self.blame(preflight.renumbering(installed.distribution, contents))
        self.blame(preflight.intruding(self._environment, installed, contents))
        self.blame(preflight.contested(installed, neighbours, set(contents)))
        compiled = compile_in_target(installed, contents)
        self.blame(compiled.problems)
        if not any(self.problems.values()):
            self.writes = writes_for(installed, self.stack.applied, contents, compiled, neighbours)
