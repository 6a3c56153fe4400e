"""Compares a whole environment with the patches, one distribution after another."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from hatch_patches.engine import obstacles
from hatch_patches.engine.ledgers import open_installed
from hatch_patches.engine.orphans import orphans_in
from hatch_patches.engine.planning import plan_distribution
from hatch_patches.engine.reconcile import Reconciled, blame, reconcile
from hatch_patches.engine.request import Request
from hatch_patches.engine.sources import named
from hatch_patches.engine.states import ORPHAN, Transition, transitions
from hatch_patches.model.errors import closest
from hatch_patches.model.patch import Patch
from hatch_patches.model.plain_versions import is_plainly_open
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.model.report import Error, Result
from hatch_patches.model.state import State
from hatch_patches.plan.gate_verdict import Verdict
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.installed import Installed
from hatch_patches.targets.scripts import compiler_ready
from hatch_patches.write.journal import Journal

INTERRUPTED = Problem(
    State.STALE,
    "an earlier run was interrupted while it was writing this package",
    "run `patches apply` or `patches revert`: either first puts the files back",
    code="interrupted",
)


class Survey(NamedTuple):
    transitions: Sequence[Transition]
    """One for each patch that is reported on, in id order."""
    distributions: Sequence[Reconciled]
    warnings: Sequence[str]
    errors: Sequence[Error]

    @property
    def before(self) -> list[Result]:
        return [transition.before for transition in self.transitions]

    @property
    def after(self) -> list[Result]:
        return [transition.after for transition in self.transitions]


class _Part(NamedTuple):
    """The survey of one distribution."""

    settled: Sequence[Result] = ()
    """The patches whose state needed no planning."""
    reconciled: Reconciled | None = None
    warnings: Sequence[str] = ()
    errors: Sequence[Error] = ()


def survey(request: Request) -> Survey:
    parts = [_survey_one(request, *group) for group in _by_distribution(request).items()]
    distributions = list(_refusing_shared_files([p.reconciled for p in parts if p.reconciled]))
    found = [Transition.staying(result) for part in parts for result in part.settled]
    found += [transition for reconciled in distributions for transition in transitions(reconciled)]
    found.sort(key=lambda transition: transition.before.id)
    errors = [error for part in parts for error in part.errors]
    if not errors:
        named(request.patches, request.ids, also=[transition.before.id for transition in found])
    warnings = [warning for part in parts for warning in part.warnings]
    warnings += [line for transition in found for line in transition.after.warning_lines]
    return Survey(found, distributions, tuple(dict.fromkeys(warnings)), errors)


def _by_distribution(request: Request) -> dict[Distribution | None, list[Patch]]:
    """The patches by their installed package, and each other package that holds a ledger."""
    environment = request.environment
    groups: dict[Distribution | None, list[Patch]] = {}
    for patch in request.patches:
        groups.setdefault(environment.target(patch.packages), []).append(patch)
    # The ledger of a copy that has been overwritten or hidden says nothing about what runs.
    passed_over = {copy for patch in request.patches for copy in environment.copies(patch.packages)}
    for holder in environment.holders():
        if holder not in passed_over and environment.target([holder.name]) is holder:
            groups.setdefault(holder, [])
    return groups


def _survey_one(request: Request, distribution: Distribution | None, group: list[Patch]) -> _Part:
    chosen = [patch for patch in group if request.is_about(patch.id)]
    if distribution is None:
        return _Part([_absent(request.environment, patch) for patch in chosen])
    if Journal(distribution).interrupted and not request.is_writing:
        return _unreadable(distribution, chosen, INTERRUPTED)
    try:
        installed = open_installed(distribution, request.environment.interpreter)
    except Refusal as refusal:
        return _unreadable(distribution, chosen, refusal.problem)
    orphans = orphans_in(request, installed, group)
    fixing = [patch for patch in group if patch.fixes and _is_due(request, installed, patch)]
    chosen = [_needing(patch, fixing).for_release(installed.version) for patch in chosen]
    return _survey_installed(request, installed, chosen, orphans)


def _survey_installed(
    request: Request, installed: Installed, chosen: list[Patch], orphans: list[str]
) -> _Part:
    environment, distribution = request.environment, installed.distribution
    given, skipped, settled, warnings = [], {}, [], []
    for patch in chosen:
        verdict = _verdict(request, installed, patch)
        warnings += _other_copies(environment, distribution, patch)
        if patch.id in installed.ledger.applied and not verdict.closed_because:
            verdict = verdict._replace(doubts=())  # What is applied stays so.
        if (problems := verdict.stops(patch)) and not request.revert:
            settled.append(_stopped(distribution, patch, *problems))
            continue
        given.append(patch)
        if verdict.closed_because:
            skipped[patch.id] = verdict.closed_because

    if request.revert and not request.ids:  # Only the patches given are to go.
        settled += [_orphan(installed, patch_id) for patch_id in orphans]
        orphans = []
    if not given and not orphans:
        return _Part(settled, None, warnings)
    is_new = {patch.id for patch in given} - {*installed.ledger.applied, *skipped}
    with compiler_ready(installed.interpreter) if is_new else nullcontext():
        plan = plan_distribution(request, installed, given, skipped, orphans)
        return _Part(settled, reconcile(request, plan), warnings)


def _verdict(request: Request, installed: Installed, patch: Patch) -> Verdict:
    if is_plainly_open(patch.gate, installed.version):
        return Verdict()
    from hatch_patches.plan.gates import judge  # Slow to import.

    environment = request.environment
    markers, names = environment.interpreter.markers, environment.names
    return judge(
        patch.gate, installed.name, installed.version, environment.version_of, markers, names
    )


def _is_due(request: Request, installed: Installed, patch: Patch) -> bool:
    """Whether the release needs the patch, for all that is known."""
    verdict = _verdict(request, installed, patch)
    return verdict.is_newer or not verdict.closed_because


def _needing(patch: Patch, fixing: Sequence[Patch]) -> Patch:
    """The patch with its `needs`: an image has no patch files to tell that a fix is half made."""
    others = [other for other in fixing if other.id != patch.id]
    needs = [(name, other.id) for name in patch.fixes for other in others if name in other.fixes]
    return patch._replace(needs=tuple(needs))


def _absent(environment: Environment, patch: Patch) -> Result:
    name = patch.packages[0]
    note = f"{' or '.join(patch.packages)} is not installed"
    if patch.optional:
        from hatch_patches.plan.gates import mistyped_name  # Slow to import.

        slips = (slip for one in patch.packages for slip in mistyped_name(one, environment.names))
        if doubts := tuple(patch.unsettled(slips)):
            return Result(patch, name, None, State.REFUSED, problems=doubts, ok=False)
        return Result(patch, name, None, State.SKIPPED, note=note)
    hint = (
        "install the dependencies first, and check that this is the right environment; "
        "if the package may be absent, set `optional = true`"
    )
    close = closest(name, environment.names)
    detail = f"nearest installed name: {close}" if close and close != name else ""
    message = f"{note} in {environment}"
    problem = Problem(State.MISSING, message, hint, detail=detail, code="not-installed")
    return Result(patch, name, None, State.MISSING, problems=(problem,), ok=False)


def _orphan(installed: Installed, patch_id: str) -> Result:
    applied = installed.ledger.applied[patch_id]
    where = installed.name, installed.version
    return Result(applied.patch, *where, State.ORPHANED, applied.files, ORPHAN)


def _stopped(distribution: Distribution, patch: Patch, *problems: Problem) -> Result:
    where = distribution.name, distribution.version
    return Result(patch, *where, problems[0].state, problems=problems, ok=False)


def _unreadable(distribution: Distribution, patches: list[Patch], problem: Problem) -> _Part:
    if patches:
        return _Part([_stopped(distribution, patch, problem) for patch in patches])
    message = f"{distribution.name} {distribution.version}: {problem}"
    return _Part(errors=[Error(problem.code, message)])


def _other_copies(environment: Environment, distribution: Distribution, patch: Patch) -> list[str]:
    return [
        f"{other.name} is installed more than once: patches go to {distribution.info}, "
        f"which Python imports; {other.info} is left alone"
        for other in environment.copies(patch.packages)
        if other is not distribution
    ]


def _refusing_shared_files(distributions: Sequence[Reconciled]) -> Iterator[Reconciled]:
    """The same distributions, with a problem for each file that an earlier one also writes."""
    owners: dict[object, Distribution] = {}
    for reconciled in distributions:
        distribution = reconciled.plan.installed.distribution
        shared = [
            obstacles.shared_with(owner, path)
            for path in reconciled.contents
            if (owner := owners.setdefault(distribution.locate(path), distribution))
            is not distribution
        ]
        yield reconciled._replace(problems=(*reconciled.problems, *blame(reconciled.plan, shared)))
