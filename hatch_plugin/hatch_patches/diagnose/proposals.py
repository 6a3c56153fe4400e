"""Collects single edits of installed packages, keeping those that fit, to make drafts of."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from hatch_patches.drafts.draft import Draft, try_drafts, unused_id
from hatch_patches.drafts.writing import Table
from hatch_patches.engine import obstacles
from hatch_patches.engine.ledgers import open_installed
from hatch_patches.engine.trial import Trial
from hatch_patches.model.problems import Problem, Refusal, refused
from hatch_patches.model.state import State
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.installed import Installed

LATE_RUNS = ("import-in-thread", "import-at-exit")
"""Warnings of a risk that is worth taking to mend an import that fails."""


class Proposal(NamedTuple):
    """One edit of one file, for a patch that is not yet written."""

    distribution: Distribution
    patch_id: str
    edit: Table

    @property
    def path(self) -> str:
        return str(self.edit["files"])


def reason_of(problem: Problem) -> str:
    """A problem in one line, without the op's name or the hint, which is for a patch's author."""
    return replace(problem, edit="").headline


class Proposals:
    """The edits kept so far. They fit together, and with the patches that are applied.

    An edit that gets a warning does not fit, unless `tolerated` has the warning's code.
    """

    def __init__(self, environment: Environment, tolerated: Collection[str] = LATE_RUNS) -> None:
        self.kept: list[Proposal] = []
        self._tolerated = tolerated
        self._environment = environment
        self._installed: dict[Distribution, Installed] = {}
        self._first_problems: dict[tuple[Distribution, str], Problem | None] = {}
        self._planned: dict[Distribution, tuple[list[Proposal], dict[str, bytes]]] = {}

    def fit(self, proposal: Proposal, may_set: Sequence[str] = ()) -> Proposal | Problem:
        """The proposal as it fits with those kept; or why it cannot be made.

        A problem's remedy is tried if it sets only keys of `may_set`.
        """
        problem = next(self._problems(proposal), None)
        if problem is None:
            return proposal
        if not problem.remedy or not set(problem.remedy).issubset(may_set):
            return problem
        remedied = proposal._replace(edit={**proposal.edit, **problem.remedy})
        outcome = self.fit(remedied, [key for key in may_set if key not in problem.remedy])
        # Why another op does not fit either is beside the point.
        return problem if isinstance(outcome, Problem) and "op" in problem.remedy else outcome

    def new_id(self, distribution: Distribution, name: str, *, unique: bool = False) -> str:
        """An id that no applied patch has: taking its id would take that patch out.

        With `unique`, no kept proposal has it either.
        """
        try:
            taken = set(self._open(distribution).ledger.applied)
        except Refusal:  # `fit` reports it.
            taken = set()
        if unique:
            taken.update(proposal.patch_id for proposal in self.kept)
        return unused_id(f"{distribution.name}/{name}", taken)

    def drafts(self, proposals: Sequence[Proposal], reason: str) -> list[Draft]:
        """A draft for each patch id of these proposals."""
        owners = {proposal.patch_id: proposal.distribution for proposal in proposals}
        return [
            Draft(
                self._open(owner),
                patch_id,
                reason,
                [proposal.edit for proposal in proposals if proposal.patch_id == patch_id],
            )
            for patch_id, owner in owners.items()
        ]

    def contents(self) -> dict[str, bytes]:
        """The files that the kept edits change, by absolute path. Raises Refusal."""
        contents: dict[str, bytes] = {}
        for distribution in dict.fromkeys(proposal.distribution for proposal in self.kept):
            kept = [proposal for proposal in self.kept if proposal.distribution is distribution]
            if distribution not in self._planned or self._planned[distribution][0] != kept:
                self._planned[distribution] = kept, self._contents_of(kept)
            contents |= self._planned[distribution][1]
        return contents

    def _contents_of(self, proposals: Sequence[Proposal]) -> dict[str, bytes]:
        trial, locate = self._try(proposals), proposals[0].distribution.locate
        for problem in trial.problems:
            where = problem.path or "", problem.line
            raise Refusal(problem.message, problem.hint, *where, code=problem.code)
        return {str(locate(path)): data or b"" for path, data in trial.contents.items()}

    def _open(self, distribution: Distribution) -> Installed:
        if distribution not in self._installed:
            interpreter = self._environment.interpreter
            self._installed[distribution] = open_installed(distribution, interpreter)
        return self._installed[distribution]

    def _try(self, proposals: Sequence[Proposal]) -> Trial:
        applied = self._open(proposals[0].distribution).ledger.applied
        return try_drafts(self.drafts(proposals, "A draft."), applied)

    def _problems(self, proposal: Proposal) -> Iterator[Problem]:
        distribution, path = proposal.distribution, proposal.path
        try:
            installed = self._open(distribution)
        except Refusal as refusal:
            yield refusal.problem
            return
        if self._environment.target([distribution.name]) is not distribution:
            message = f"{distribution.name} is not in a --path folder"
            yield refused("off-limits", path, message, "add its folder with --path")
        yield from obstacles.modified(installed, [path])
        yield from obstacles.unwritable(installed, [path], allow_editable=True)
        beside = [kept for kept in self.kept if _may_interact(kept, proposal)]
        if problem := self._first_problem([*beside, proposal]):
            # Alone, it names its line as the user's file has it.
            is_shifted = any(kept.path == problem.path for kept in beside)
            alone = self._first_problem([proposal]) if is_shifted else None
            yield alone if alone and alone.code == problem.code else problem

    def _first_problem(self, proposals: Sequence[Proposal]) -> Problem | None:
        edits = repr([(proposal.patch_id, proposal.edit) for proposal in proposals])
        key = proposals[0].distribution, edits
        if key not in self._first_problems:
            self._first_problems[key] = next(self._in_trial(proposals), None)
        return self._first_problems[key]

    def _in_trial(self, proposals: Sequence[Proposal]) -> Iterator[Problem]:
        trial, path = self._try(proposals), proposals[-1].path
        yield from trial.problems
        yield from (warning for warning in trial.warnings if warning.code not in self._tolerated)
        if any(attempt.state is State.FIXED for attempt in trial.stack.attempts.values()):
            yield refused("no-change", path, "the edit would change nothing", "drop it")


def _may_interact(kept: Proposal, proposal: Proposal) -> bool:
    """Whether two edits are in one file, or both move imports within their own package."""
    tops = {
        str(other.edit.get("module", other.path)).partition(".")[0] for other in (kept, proposal)
    }
    return kept.distribution is proposal.distribution and (
        kept.path == proposal.path or tops == {proposal.path.partition("/")[0]}
    )
