"""The environment as it would be with the patches so far. Nothing here is written."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from hatch_patches.checks.postmortem import Answer, Question
from hatch_patches.checks.trace import Trace, examine
from hatch_patches.diagnose.fix.drafting import draft_of
from hatch_patches.diagnose.fix.remedy import Remedy, Site
from hatch_patches.diagnose.proposals import LATE_RUNS
from hatch_patches.diagnose.scan import stdlib
from hatch_patches.diagnose.scan.modules import Modules
from hatch_patches.drafts.draft import Draft
from hatch_patches.engine import obstacles
from hatch_patches.engine.ledgers import open_installed
from hatch_patches.engine.trial import Trial, try_patches
from hatch_patches.model.patch import Check, Patch
from hatch_patches.model.problems import Problem, Refusal, refused
from hatch_patches.model.state import State
from hatch_patches.plan.gates import judge
from hatch_patches.syntax.package import Package
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.installed import Installed


class Layer(NamedTuple):
    """One distribution, with its applied patches, the folder's others, and the new remedies."""

    installed: Installed
    pending: Sequence[Patch]
    trial: Trial
    remedies: Sequence[Remedy] = ()
    draft: Draft | None = None


@dataclass(frozen=True)
class Sandbox:
    environment: Environment
    check: Check
    """The code that is to pass."""
    known: Sequence[Patch]
    """The patches that the folder holds."""
    layers: dict[Distribution, Layer] = field(default_factory=dict)

    @classmethod
    def open(cls, environment: Environment, check: Check, known: Sequence[Patch]) -> Sandbox:
        sandbox = cls(environment, check, known)
        targets = filter(None, (environment.target(patch.packages) for patch in known))
        for distribution in [*environment.holders(), *targets]:
            with suppress(Refusal):  # A damaged ledger matters only if a remedy needs it.
                sandbox._layer(distribution)
        return sandbox

    @cached_property
    def modules(self) -> Modules:
        return Modules(self.environment.interpreter, [])

    def is_stdlib(self, dotted: str) -> bool:
        """Whether a name belongs to the standard library, of this Python or of another."""
        top = dotted.partition(".")[0]
        if self.modules.locate(top):
            return stdlib.contains(self.modules, top)
        return stdlib.is_in_other_versions(self.modules, top)

    def package(self, distribution: Distribution) -> Package:
        """Its files with all the patches made. Raises Refusal."""
        return self._layer(distribution).trial.stack.workspace

    def run(self, questions: Iterable[Question] = ()) -> Trace:
        # Without markers, so that a frame's line is a line of `package`.
        sources = {
            os.path.abspath(distribution.locate(path)): data
            for distribution, layer in self.layers.items()
            for path in layer.trial.stack.files - layer.installed.modified
            if (data := layer.trial.stack.workspace.read(path)) is not None
        }
        return examine(self.environment.interpreter, self.check, sources, questions)

    def ask(self, questions: Iterable[Question]) -> Mapping[Question, Answer]:
        """Lets the code fail again, and asks the process. Every question has an answer."""
        asked = list(dict.fromkeys(questions))
        return dict.fromkeys(asked, Answer()) | (self.run(asked).answers if asked else {})

    def plus(self, remedy: Remedy) -> Sandbox | Problem:
        """The sandbox with one more remedy; or the problem or the warning that it would raise."""
        distribution = remedy.site.distribution
        layer = self._layer(distribution)
        installed, paths = layer.installed, sorted({edit["files"] for edit in remedy.edits})
        if self.environment.target([distribution.name]) is not distribution:
            message = f"{distribution.name} is not in a --path folder"
            return refused("off-limits", remedy.site.path, message, "add its folder with --path")
        remedies = [*layer.remedies, remedy]
        draft = draft_of(
            self.environment, installed, remedies, self.check, *self._ids(layer, paths)
        )
        trial = try_patches(installed, [*layer.pending, draft.patch()], installed.ledger.applied)
        result = trial.results[draft.id]
        problems = [
            *obstacles.modified(installed, paths),
            *obstacles.unwritable(installed, paths, allow_editable=False),
            *trial.problems,
            *(warning for warning in result.warnings if warning.code not in LATE_RUNS),
        ]
        if result.state is State.FIXED:
            problems.append(refused("no-change", paths[0], "it would change nothing", "drop it"))
        layer = layer._replace(trial=trial, remedies=remedies, draft=draft)
        return (
            problems[0] if problems else replace(self, layers={**self.layers, distribution: layer})
        )

    def place(self, site: Site) -> str:
        """`path:line`, with the line that the file on disk has."""
        edited = (self.package(site.distribution).read(site.path) or b"").splitlines()
        on_disk = (site.distribution.read(site.path) or b"").splitlines()
        changes = SequenceMatcher(None, edited, on_disk).get_opcodes() if edited != on_disk else []
        for _, start, end, disk_start, disk_end in changes:
            if start < site.line <= end:
                return f"{site.path}:{max(min(disk_start + site.line - start, disk_end), 1)}"
        return f"{site.path}:{site.line}"

    def _ids(self, layer: Layer, paths: Sequence[str]) -> tuple[set[str], str]:
        """The ids that are taken, and the last of those whose patch edits the same files."""
        taken = {*layer.installed.ledger.applied, *(patch.id for patch in self.known)}
        edited = {*paths, *(edit["files"] for remedy in layer.remedies for edit in remedy.edits)}
        overlapping = [
            patch_id
            for patch_id, applied in layer.trial.stack.applied.items()
            if patch_id in taken and any(change.path in edited for change in applied.changes)
        ]
        return taken, max(overlapping, default="")

    def _layer(self, distribution: Distribution) -> Layer:
        if distribution not in self.layers:
            installed = open_installed(distribution, self.environment.interpreter)
            applied = installed.ledger.applied
            pending = [patch for patch in self.known if self._is_pending(patch, installed)]
            trial = try_patches(installed, pending, applied)
            if trial.problems:  # `apply` will report them.
                pending = [patch for patch in pending if trial.results[patch.id].ok]
                trial = try_patches(installed, pending, applied)
            self.layers[distribution] = Layer(installed, pending, trial)
        return self.layers[distribution]

    def _is_pending(self, patch: Patch, installed: Installed) -> bool:
        environment, applied = self.environment, installed.ledger.applied.get(patch.id)
        if environment.target(patch.packages) is not installed.distribution:
            return False
        markers = environment.interpreter.markers
        verdict = judge(
            patch.gate, installed.name, installed.version, environment.version_of, markers
        )
        is_applied = applied and applied.patch.edits == patch.edits
        return not (verdict.closed_because or verdict.problem or is_applied)
