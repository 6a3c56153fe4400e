"""`patches fix`: runs code that fails, and tries remedies in memory until it passes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from hatch_patches.checks.commands import Command
from hatch_patches.checks.postmortem import Raised
from hatch_patches.checks.trace import Trace
from hatch_patches.diagnose.fix import advice
from hatch_patches.diagnose.fix.faults import (
    GIVEN_CODE,
    faults_of,
    frames_of,
    own_fault,
    owner_of_file,
)
from hatch_patches.diagnose.fix.lazy_imports import packages_to_wake, reading_broken_names
from hatch_patches.diagnose.fix.pins import working_pin
from hatch_patches.diagnose.fix.remedies import REMEDIES
from hatch_patches.diagnose.fix.remedies.methods import other_losses
from hatch_patches.diagnose.fix.remedy import Declined, Left, Remedy, Unfit
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.saved_checks import with_own_checks
from hatch_patches.diagnose.fix.swallowed import identity, reported, suspects
from hatch_patches.diagnose.sandbox import reason_of
from hatch_patches.drafts.draft import Draft
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.syntax.source import module_name

_MAX_STEPS = 50
_BY_HAND = "write the change by hand, with `patches edit`"


class Step(NamedTuple):
    """A failure, and the remedy that got the run past it."""

    raised: Raised
    place: str
    remedy: Remedy
    is_needed: bool
    """False while the remedy has only stopped an exception that was caught anyway."""


class Repair(NamedTuple):
    sandbox: FixSandbox
    steps: Sequence[Step]
    trace: Trace
    """The last run."""
    declined: Declined | None = None
    """Why that run still fails; None if it passes."""
    left: Sequence[Left] = ()
    """What the remedies do not mend."""
    pin: str = ""
    """For a run that still fails: the older releases with which it was seen to pass."""

    def drafts(self) -> list[Draft]:
        if self.declined or isinstance(self.sandbox.program, Command):
            return with_own_checks(self.sandbox, [(s.raised, s.remedy) for s in self.steps])
        return self.sandbox.drafts


def repair(sandbox: FixSandbox) -> Repair:
    state = Repair(sandbox, [], _run(sandbox))
    seen: set[object] = set()
    try:
        while state.trace.failure or (state := _with_lazy_imports_made(state)).trace.failure:
            if len(state.steps) == _MAX_STEPS:
                raise Declined("no-remedy", f"it still fails after {_MAX_STEPS} remedies", _BY_HAND)
            seen.add(_outcome(state.trace))
            state = _next_step(state, seen)
    except Declined as declined:
        better = (step.remedy.advice for step in state.steps if step.remedy.advice)
        state = state._replace(declined=next(better, declined))
    state = _without_needless_steps(state)
    failures = [*reported(state.trace), *(step.raised for step in state.steps)]
    sandbox.history.confirm(failures[::-1])
    _look_for_newer_releases(state, sandbox)
    state = state._replace(left=_left_by(state))
    if state.declined and state.declined.code != "install-needed" and not state.trace.timed_out:
        is_own = state.declined.code == "own-code"
        unedited = replace(sandbox, program=state.sandbox.program)
        state = state._replace(pin=working_pin(unedited, failures, state.trace.output))
        # The assertion stands in the user's code, but the pin shows that the fault does not.
        if is_own and state.pin and failures and "AssertionError" in failures[0].kinds:
            message = "a package gives another result than it did, and no remedy is known for that"
            return state._replace(declined=Declined("no-remedy", message, _BY_HAND))
    return state


def _left_by(state: Repair) -> list[Left]:
    left: dict[str, Left] = {}
    for raised, _, remedy, _ in state.steps:
        if found := state.sandbox.history.break_behind(raised):
            left = dict(other_losses(state.sandbox, remedy.site, found)) | left
        left |= remedy.left
    return list(left.values())


def _look_for_newer_releases(state: Repair, unedited: FixSandbox) -> None:
    """Later steps of a distribution are passed over: edits have moved their lines."""
    firsts = {step.remedy.site.distribution: step.remedy.site for step in reversed(state.steps)}
    with suppress(Refusal):
        for site in firsts.values():
            advice.newer_release(unedited, site)
        for raised in reported(state.trace)[:1] if state.declined else ():
            if fault := next(faults_of(state.sandbox, raised), None):
                advice.newer_release(state.sandbox, fault.site)


def _run(sandbox: FixSandbox) -> Trace:
    return sandbox.run(wake=packages_to_wake(sandbox))


def _outcome(trace: Trace) -> object:
    """What is equal for two runs that fail alike."""
    return re.sub(r"0x\w+", "", trace.failure), frozenset(map(identity, reported(trace)))


def _with_lazy_imports_made(state: Repair) -> Repair:
    if not (check := reading_broken_names(state.sandbox, state.trace)):
        return state
    edited = {remedy.site.distribution for remedy in state.sandbox.remedies}
    sandbox = replace(state.sandbox, program=check).with_remedies(state.sandbox.remedies, edited)
    assert not isinstance(sandbox, Problem)  # Only their check is new.
    return Repair(sandbox, state.steps, _run(sandbox))


def _without_needless_steps(state: Repair) -> Repair:
    for step in [step for step in reversed(state.steps) if not step.is_needed]:
        others = [other for other in state.steps if other is not step]
        remedies = [other.remedy for other in others]
        sandbox = state.sandbox.with_remedies(remedies, [step.remedy.site.distribution])
        if not isinstance(sandbox, Problem) and _outcome(_run(sandbox)) == _outcome(state.trace):
            state = state._replace(sandbox=sandbox, steps=others)
    return state


def _next_step(state: Repair, seen: set[object]) -> Repair:
    """The run with one more remedy, with which it gets further. Raises Declined."""
    sandbox, trace = state.sandbox, state.trace
    reasons: list[Declined] = []
    notes: list[str] = []
    in_cycle = None
    for raised, remedy in _remedies(sandbox, reported(trace), reasons, notes):
        if isinstance(after := _with_step(state, raised, remedy, is_needed=True), Problem):
            notes.append(f"a remedy does not fit: {reason_of(after)}")
        elif _outcome(after.trace) in seen:
            notes.append(f"a remedy gets it no further: {remedy.changes[0]}")
        elif raised.half_loaded and raised.half_loaded in (
            later.half_loaded for later in reported(after.trace)
        ):
            in_cycle = in_cycle or after  # Another edit may cut all of this module's cycles.
        else:
            return after
    if in_cycle:
        return in_cycle
    declined = reasons[0] if reasons else _unknown(sandbox, trace)
    # No failure of a package is in sight, so one may have been caught.
    is_unexplained = not (reasons or notes or trace.timed_out) or declined.code == "own-code"
    if is_unexplained and not (isinstance(sandbox.program, Command) or sandbox.watches):
        watching = replace(sandbox, watches=True)
        again = Repair(watching, state.steps, _run(watching))
        return _next_step(again, {*seen, _outcome(again.trace)})
    if is_unexplained and (after_suspect := _step_for_a_suspect(state)):
        return after_suspect
    declined.message = "\n  ".join([declined.message, *dict.fromkeys(notes)])
    raise declined


def _step_for_a_suspect(state: Repair) -> Repair | None:
    """The run with a remedy for an exception that was caught in silence."""
    for raised, remedy in _remedies(state.sandbox, suspects(state.sandbox, state.trace), [], []):
        if remedy.is_last_resort:
            break
        after = _with_step(state, raised, remedy, is_needed=False)
        if isinstance(after, Repair) and all(
            identity(chain[-1]) != identity(raised) for chain in after.trace.caught
        ):
            return after
    return None


def _with_step(
    state: Repair, raised: Raised, remedy: Remedy, *, is_needed: bool
) -> Repair | Problem:
    if isinstance(edited := _with_what_fits(state.sandbox, remedy), Problem):
        return edited
    step = Step(raised, state.sandbox.place(remedy.site), edited[1], is_needed)
    return Repair(edited[0], [*state.steps, step], _run(edited[0]))


def _remedies(
    sandbox: FixSandbox, exceptions: Sequence[Raised], reasons: list[Declined], notes: list[str]
) -> Iterator[tuple[Raised, Remedy]]:
    """The remedies for each exception in turn; the last resorts last."""
    last_resorts = []
    for raised in exceptions:
        for remedies_for in REMEDIES:
            try:
                for remedy in remedies_for(sandbox, raised):
                    if remedy.is_last_resort:
                        last_resorts.append((raised, remedy))
                    else:
                        yield raised, remedy
            except Declined as declined:
                reasons.append(declined)
                break
            except Unfit as unfit:
                notes.append(str(unfit))
            except Refusal as refusal:
                notes.append(reason_of(refusal.problem))
    if not any(reason.candidates for reason in reasons):
        yield from last_resorts


def _with_what_fits(sandbox: FixSandbox, remedy: Remedy) -> tuple[FixSandbox, Remedy] | Problem:
    """Adds a remedy. Another file than the one that failed is left out if its edits do not fit."""
    edited = sandbox.plus(remedy)
    if not isinstance(edited, Problem):
        return edited, remedy
    paths = dict.fromkeys([remedy.site.path, *(edit["files"] for edit in remedy.edits)])
    kept, left = [], dict(remedy.left)
    for path in paths:
        edits = [edit for edit in remedy.edits if edit["files"] == path]
        alone = sandbox.plus(remedy._replace(edits=edits))
        if not isinstance(alone, Problem):
            kept += edits
        elif path == remedy.site.path:
            return alone
        else:
            warning = f"{path} is not mended: {reason_of(alone)}"
            left[f"{remedy.name} in {path}"] = Left(warning, [module_name(path)])
    remedy = remedy._replace(edits=kept, left=left)
    edited = sandbox.plus(remedy)
    return edited if isinstance(edited, Problem) else (edited, remedy)


def _unknown(sandbox: FixSandbox, trace: Trace) -> Declined:
    """Why there is no remedy, where no kind of remedy has said."""
    if trace.timed_out:
        return Declined(
            "no-remedy", "no remedy is known for a hang", "if it is only slow, raise --timeout"
        )
    # Where the code passes a test runner's exit code on is not where it has failed.
    raised = next((one for one in reported(trace) if "SystemExit" not in one.kinds), None)
    frame = next(frames_of(sandbox, raised), None) if raised else None
    if raised and "ModuleNotFoundError" in raised.kinds and raised.name:
        top = raised.name.partition(".")[0]
        is_here = os.path.exists(top) or os.path.exists(f"{top}.py")
        if is_here and not sandbox.modules.locate(top):
            hint = "if it is your own code, run it with PYTHONPATH=."
            return Declined(
                "install-needed", f"the working folder, with {top}, is not searched", hint
            )
        if not sandbox.modules.locate(top):
            return advice.install(sandbox, top, f"there is no module {top}")
        if not frame:
            return Declined("no-remedy", f"there is no module {raised.name}", "check its name")
    if raised and (other_release := advice.other_release(raised)):
        return other_release
    # An import that meets bad syntax or compiled code has no frame of the file at fault.
    if raised and "SyntaxError" in raised.kinds:
        hint = f"install a release that is, or {_BY_HAND}"
        return Declined("no-remedy", "that file is not written for this Python", hint)
    if raised and raised.name and any(at.file.endswith(".pyx") for at in raised.frames[-1:]):
        hint = "install releases that suit each other"
        return Declined("no-remedy", "it fails in compiled code, which no patch can change", hint)
    if frame and (frame.file == GIVEN_CODE or not owner_of_file(sandbox, frame.file)):
        return own_fault(frame)
    if not raised and (isinstance(sandbox.program, Command) or trace.raised):
        message = "it shows no exception of a kind that `fix` can mend"
        return Declined("no-remedy", message, "narrow the command to what the upgrade has broken")
    return Declined("no-remedy", "no remedy is known for this kind of failure", _BY_HAND)
