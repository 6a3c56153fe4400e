"""A gate's one answer for a wheel, which every environment that gets the release will share."""

from __future__ import annotations

from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.report import Result
from hatch_patches.model.state import State
from hatch_patches.plan.gate_verdict import Verdict
from hatch_patches.releases.destination import Destination
from hatch_patches.releases.gates import has_conditions
from hatch_patches.releases.pins import Pin


def gated(pin: Pin, patch: Patch, destination: Destination) -> Result:
    """The patch's state as far as its gate tells; `pending` if that matches."""
    _, lock, environment = destination
    to_update = ["--lock", str(lock.file)] if lock else []
    to_update += ["--python", environment.interpreter.executable] if environment else []
    verdict = _agreed(pin, patch, destination)
    result = Result(patch, pin.name, pin.upstream_version, State.PENDING)
    if problems := verdict.stops(patch, to_update or ["--lock", "FILE"]):
        return result.stopped_by(problems)
    if verdict.closed_because:
        return result._replace(state=State.SKIPPED, note=verdict.closed_because)
    return result


def _agreed(pin: Pin, patch: Patch, destination: Destination) -> Verdict:
    verdicts = destination.verdicts(patch.gate, pin)
    closed = [verdict for verdict in verdicts if verdict.closed_because]
    is_answered = destination.lock or destination.environment or not has_conditions(patch.gate)
    if not is_answered and (not closed or closed[0].stops(patch)):
        return _undecided(
            "the gate asks about other packages or about Python, and a wheel alone cannot tell",
            "pass --lock with the project's lock file, or --python with its environment",
        )
    if undecided := [verdict for verdict in verdicts if verdict.problem]:
        return undecided[0]
    if not verdicts:
        return Verdict(f"no environment that {destination} allows gets this release")
    if 0 < len(closed) < len(verdicts):
        return _undecided(
            f"the gate matches in some environments that {destination} allows, and in others not: "
            f"{closed[0].closed_because}",
            "pass --python too, with an interpreter like the one that the wheel is for",
        )
    doubts = dict.fromkeys(doubt for verdict in verdicts for doubt in verdict.doubts)
    return max(verdicts, key=lambda verdict: verdict.is_newer)._replace(doubts=[*doubts])


def _undecided(message: str, hint: str) -> Verdict:
    return Verdict(problem=Problem(State.REFUSED, message, hint, code="gate-undecidable"))
