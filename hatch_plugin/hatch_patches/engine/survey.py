"""Compares a whole environment with the patches: packages, gates, orphans, then each review."""

from __future__ import annotations

from collections.abc import Sequence

from hatch_patches.engine import preflight
from hatch_patches.engine.ledgers import open_installed
from hatch_patches.engine.reconcile import Intent, Review
from hatch_patches.engine.sources import named
from hatch_patches.engine.states import ORPHAN, Standing, standings
from hatch_patches.model.errors import closest
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.model.report import Result
from hatch_patches.model.state import State
from hatch_patches.plan.gates import judge
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.environment import Environment
from hatch_patches.write.journal import Journal

_INTERRUPTED = Problem(
    State.STALE,
    "an earlier run was interrupted while it was writing this package",
    "run `patches apply` or `patches revert`: either first puts the files back",
)


class Survey:
    def __init__(
        self, environment: Environment, patches: Sequence[Patch], ids: Sequence[str], intent: Intent
    ) -> None:
        self.reviews: list[Review] = []
        self.warnings: list[str] = []
        self.errors: list[str] = []
        self._environment, self._intent, self._ids = environment, intent, ids
        self._settled: list[Result] = []

        groups: dict[Distribution | None, list[Patch]] = {}
        for patch in patches:
            groups.setdefault(environment.target(patch.packages), []).append(patch)
        # The ledger of a copy that has been overwritten or hidden says nothing about what runs.
        passed_over = {copy for patch in patches for copy in environment.copies(patch.packages)}
        for holder in environment.holders():
            if holder not in passed_over and environment.target([holder.name]) is holder:
                groups.setdefault(holder, [])
        for distribution, group in groups.items():
            chosen = [patch for patch in group if not ids or patch.id in ids]
            if distribution is None:
                self._settled += map(self._absent, chosen)
            else:
                self._review(distribution, chosen, {patch.id for patch in group})
        self._refuse_shared_files()
        self.standings = sorted(
            [Standing(result, result) for result in self._settled]
            + [standing for review in self.reviews for standing in standings(review)],
            key=lambda standing: standing.now.id,
        )
        if not self.errors:
            named(patches, ids, also=[standing.now.id for standing in self.standings])

    @property
    def is_empty(self) -> bool:
        """Whether none of the patches' packages is installed."""
        given = [now for now, _ in self.standings if now.definition.file]
        return bool(given) and not any(result.version for result in given)

    def _absent(self, patch: Patch) -> Result:
        name, environment = patch.packages[0], self._environment
        note = f"{' or '.join(patch.packages)} is not installed"
        if patch.optional:
            return Result(patch, name, None, State.SKIPPED, note=note)
        hint = (
            "install the dependencies first, and check that this is the right environment; "
            "if the package may be absent, set `optional = true`"
        )
        close = closest(name, environment.names)
        detail = f"nearest installed name: {close}" if close and close != name else ""
        problem = Problem(State.MISSING, f"{note} in {environment}", hint, detail=detail)
        return Result(patch, name, None, State.MISSING, problems=(problem,), ok=False)

    def _review(self, distribution: Distribution, chosen: list[Patch], loaded: set[str]) -> None:
        environment = self._environment
        try:
            if Journal(distribution).interrupted:
                return self._give_up(distribution, chosen, _INTERRUPTED)
            installed = open_installed(distribution, environment.interpreter)
        except Refusal as refusal:
            return self._give_up(distribution, chosen, refusal.problem)

        closed, judged = {}, []
        for patch in chosen:
            self._mention_copies(distribution, patch)
            verdict = judge(
                patch.gate,
                distribution.name,
                distribution.version or "",
                self._version_of,
                environment.interpreter.markers,
            )
            self.warnings += [f"{patch.id}: {warning}" for warning in verdict.warnings]
            if verdict.problem and not self._intent.revert:
                self._give_up(distribution, [patch], verdict.problem)
                continue
            judged.append(patch)
            if verdict.closed_because:
                closed[patch.id] = verdict.closed_because
        applied = installed.ledger.applied
        orphans = [
            name for name in applied if name not in loaded and name in (self._ids or applied)
        ]
        if self._intent.revert and not self._ids:  # Only the patches given are to go.
            where = distribution.name, distribution.version
            for patch, files in ((applied[name].patch, applied[name].files) for name in orphans):
                self._settled.append(Result(patch, *where, State.ORPHANED, files, ORPHAN))
            orphans = []
        if judged or orphans:
            self.reviews.append(
                Review(environment, installed, judged, closed, orphans, self._intent)
            )
        return None

    def _version_of(self, name: str) -> str | None:
        found = self._environment.find([name])
        return found.version if found else None

    def _give_up(self, distribution: Distribution, patches: list[Patch], problem: Problem) -> None:
        name, version = distribution.name, distribution.version
        self._settled += [
            Result(patch, name, version, problem.state, problems=(problem,), ok=False)
            for patch in patches
        ]
        if not patches:
            self.errors.append(f"{name} {version}: {problem}")

    def _mention_copies(self, distribution: Distribution, patch: Patch) -> None:
        for other in self._environment.copies(patch.packages):
            if other is not distribution:
                self.warnings.append(
                    f"{other.name} is installed more than once: patches go to {distribution.info}, "
                    f"which Python imports; {other.info} is left alone"
                )

    def _refuse_shared_files(self) -> None:
        owners: dict[object, Distribution] = {}
        for review in self.reviews:
            distribution = review.installed.distribution
            for path in review.contents:
                owner = owners.setdefault(distribution.locate(path), distribution)
                if owner is not distribution:
                    review.blame([preflight.shared_with(owner, path)])
