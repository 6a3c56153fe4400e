"""The sandbox of `fix`: the code that is to pass, and the remedies so far."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property

from hatch_patches.checks.commands import Command, run_command
from hatch_patches.checks.postmortem import Answer, Question
from hatch_patches.checks.trace import Trace, examine
from hatch_patches.diagnose.fix.drafting import draft_of
from hatch_patches.diagnose.fix.history.search import History
from hatch_patches.diagnose.fix.remedy import Remedy, Site
from hatch_patches.diagnose.sandbox import Sandbox
from hatch_patches.diagnose.scan import stdlib
from hatch_patches.diagnose.scan.modules import Modules
from hatch_patches.model.patch import Check
from hatch_patches.model.problems import Problem
from hatch_patches.targets.distribution import Distribution


@dataclass(frozen=True)
class FixSandbox(Sandbox):
    _: KW_ONLY
    program: Check | Command
    """What is to pass."""
    history: History = field(default_factory=History)
    remedies: Sequence[Remedy] = ()
    watches: bool = False
    """Whether a check's run tells of the exceptions that were caught. A command's always does."""
    ahead: Sequence[str] = ()
    """Folders to search before the environment."""

    @cached_property
    def modules(self) -> Modules:
        return Modules(self.environment.interpreter, [])

    def is_stdlib(self, dotted: str) -> bool:
        """Whether a name belongs to the standard library, of this Python or of another."""
        top = dotted.partition(".")[0]
        if self.modules.locate(top):
            return stdlib.contains(self.modules, top)
        return stdlib.is_in_other_versions(self.modules, top)

    def run(self, questions: Iterable[Question] = (), wake: Sequence[str] = ()) -> Trace:
        with self.overlaid() as interpreter:
            search = os.pathsep.join([interpreter.variables["PYTHONPATH"], *self.ahead])
            variables = {**interpreter.variables, "PYTHONPATH": search}
            interpreter = interpreter._replace(variables=variables)
            if isinstance(self.program, Command):
                asked = [tuple(question) for question in questions]
                return run_command(interpreter, self.program, watch=True, questions=asked)
            return examine(interpreter, self.program, questions, watch=self.watches, wake=wake)

    def ask(self, questions: Iterable[Question]) -> Mapping[Question, Answer]:
        """Lets the code fail again, and asks the process. Every question has an answer."""
        asked = list(dict.fromkeys(questions))
        return dict.fromkeys(asked, Answer()) | (self.run(asked).answers if asked else {})

    def remedies_of(self, distribution: Distribution) -> list[Remedy]:
        return [remedy for remedy in self.remedies if remedy.site.distribution is distribution]

    def plus(self, remedy: Remedy) -> FixSandbox | Problem:
        """The sandbox with one more remedy; or the first problem or doubt that it would raise."""
        return self.with_remedies([*self.remedies, remedy], [remedy.site.distribution])

    def with_remedies(
        self, remedies: Sequence[Remedy], changed: Iterable[Distribution]
    ) -> FixSandbox | Problem:
        """The sandbox with just these remedies, which differ for the `changed` distributions."""
        result = replace(self, remedies=remedies)
        check = self.program if isinstance(self.program, Check) else None
        for distribution in changed:
            own, files = result.remedies_of(distribution), self.layer(distribution).installed
            drafts = [draft_of(files, own, check, *self._ids(own))] if own else []
            if isinstance(edited := result.with_drafts(distribution, drafts), list):
                return edited[0]
            result = edited
        return result

    def place(self, site: Site) -> str:
        """`path:line`, with the line that the file on disk has."""
        line = self.line_on_disk(*site, self.package(site.distribution))
        return f"{site.path}:{line}"

    def _ids(self, remedies: Sequence[Remedy]) -> tuple[set[str], str]:
        """The ids that are taken, and the last of those whose patch edits the same files."""
        distribution = remedies[0].site.distribution
        taken = set(self.taken_ids(distribution))
        edited = {edit["files"] for remedy in remedies for edit in remedy.edits}
        overlapping = [
            patch_id
            for patch_id, applied in self.layer(distribution).trial.stack.applied.items()
            if patch_id in taken and any(change.path in edited for change in applied.changes)
        ]
        return taken, max(overlapping, default="")
