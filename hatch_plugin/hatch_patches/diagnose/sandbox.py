"""The environment as it would be with some drafts. Nothing here is written."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import NamedTuple, TypeVar

from hatch_patches.checks.overlay import overlaid
from hatch_patches.drafts.draft import Draft
from hatch_patches.engine.ledgers import open_installed
from hatch_patches.engine.trial import Trial, try_patches
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem, Refusal, refused
from hatch_patches.model.state import State
from hatch_patches.plan.gates import judge
from hatch_patches.plan.workspace import Workspace
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.files import Contents
from hatch_patches.targets.installed import Installed
from hatch_patches.targets.interpreter import Interpreter

S = TypeVar("S", bound="Sandbox")


class Layer(NamedTuple):
    """One distribution, with its applied patches, the folder's others, and the drafts."""

    installed: Installed
    pending: Sequence[Patch]
    trial: Trial
    drafts: Sequence[Draft] = ()


def reason_of(problem: Problem) -> str:
    """A problem in one line, without the op's name or the hint, which is for a patch's author."""
    return problem._replace(edit="").headline


@dataclass(frozen=True)
class Sandbox:
    environment: Environment
    known: Sequence[Patch] = ()
    """The patches that the folder holds. They count as applied."""
    layers: dict[Distribution, Layer] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.layers:
            targets = (self.environment.target(patch.packages) for patch in self.known)
            for distribution in [*self.environment.holders(), *filter(None, targets)]:
                with suppress(Refusal):  # A damaged ledger matters only if a draft needs it.
                    self.layer(distribution)

    @property
    def drafts(self) -> list[Draft]:
        return [draft for layer in self.layers.values() for draft in layer.drafts]

    def layer(self, distribution: Distribution) -> Layer:
        """Raises Refusal."""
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

    def package(self, distribution: Distribution) -> Workspace:
        """Its files with all the patches made, without markers. Raises Refusal."""
        return self.layer(distribution).trial.stack.workspace

    def line_on_disk(
        self, distribution: Distribution, path: str, line: int | None, package: Workspace
    ) -> int | None:
        """The line of the file that the user can open, for a line of that file in `package`."""
        edited, on_disk = (
            (files.read(path) or b"").splitlines() for files in (package, distribution)
        )
        if line and edited[:line] != on_disk[:line]:
            for _, start, end, first, last in SequenceMatcher(None, edited, on_disk).get_opcodes():
                if start < line <= end:
                    return max(min(first + line - start, last), 1)
        return line

    def taken_ids(self, distribution: Distribution) -> Collection[str]:
        """A draft with one of these ids would take a patch's place."""
        applied = self.layer(distribution).installed.ledger.applied
        return {*applied, *(patch.id for patch in self.known)}

    def off_limits(self, distribution: Distribution, path: str) -> list[Problem]:
        if self.environment.target([distribution.name]) is distribution:
            return []
        message = f"{distribution.name} is not in a --path folder"
        return [refused("off-limits", path, message, "add its folder with --path")]

    def with_drafts(
        self: S, distribution: Distribution, drafts: Sequence[Draft]
    ) -> S | list[Problem]:
        """The sandbox in which a distribution has just these drafts; or what `apply` would stop
        for. No doubt is accepted. Raises Refusal."""
        layer = self.layer(distribution)
        dropped = {draft.id for draft in layer.drafts if draft not in drafts}
        kept = {key: old for key, old in layer.trial.stack.applied.items() if key not in dropped}
        new = [draft.patch() for draft in drafts if draft not in layer.drafts]
        trial = try_patches(layer.installed, new, kept)
        problems = [*self.off_limits(distribution, ""), *trial.problems]
        if any(trial.results[patch.id].state is State.FIXED for patch in new):
            problems.append(refused("no-change", "", "the edit would change nothing", "drop it"))
        layers = {**self.layers, distribution: layer._replace(trial=trial, drafts=drafts)}
        return problems or replace(self, layers=layers)

    def overlaid(
        self, more: Mapping[Distribution, Contents] = {}
    ) -> AbstractContextManager[Interpreter]:
        """The interpreter that sees the sandbox, and `more` files on top of it.

        There are no markers, so that a line of a traceback is that line of `package`.
        """
        changes = []
        for distribution, (installed, _, trial, _) in self.layers.items():
            files = {path: trial.stack.workspace.read(path) for path in trial.stack.files}
            files |= {path: distribution.read(path) for path in installed.modified}
            changes.append((installed, {**files, **more.get(distribution, {})}))
        return overlaid(changes, self.environment.interpreter)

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
