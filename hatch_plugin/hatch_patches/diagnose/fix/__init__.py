"""`patches fix`: runs code that fails, and tries remedies in memory until it passes."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hatch_patches.checks.postmortem import Raised
from hatch_patches.checks.trace import Trace
from hatch_patches.diagnose.fix import advice
from hatch_patches.diagnose.fix.calls import changed_calls
from hatch_patches.diagnose.fix.faults import GIVEN_CODE, frames_of, own_fault, owner_of_file
from hatch_patches.diagnose.fix.interfaces import former_interfaces
from hatch_patches.diagnose.fix.keywords import renamed_keywords
from hatch_patches.diagnose.fix.methods import lost_methods
from hatch_patches.diagnose.fix.moved import moved_names
from hatch_patches.diagnose.fix.ordering import cycles, thread_races
from hatch_patches.diagnose.fix.remedy import Declined, Left, Remedy, Unfit
from hatch_patches.diagnose.fix.sandbox import Sandbox
from hatch_patches.diagnose.fix.strictness import late_flags, mutable_defaults, repeated_bases
from hatch_patches.diagnose.fix.type_hints import type_hints
from hatch_patches.diagnose.fix.unbound import unbound_names
from hatch_patches.diagnose.proposals import reason_of
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.syntax.source import module_name

REMEDIES = (
    cycles,
    former_interfaces,
    lost_methods,
    moved_names,
    thread_races,
    unbound_names,
    type_hints,
    renamed_keywords,
    changed_calls,
    mutable_defaults,
    repeated_bases,
    late_flags,
)
"""Each yields the remedies for an exception of its kind, best first. It may raise Declined."""
_MAX_STEPS = 50
_BY_HAND = "write the change by hand, with `patches edit`"


class Step(NamedTuple):
    """A failure, and the remedy that got the run past it."""

    error: str
    place: str
    remedy: Remedy


class Repair(NamedTuple):
    sandbox: Sandbox
    steps: Sequence[Step]
    trace: Trace
    """The last run."""
    declined: Declined | None
    """Why that run still fails; None if it passes."""


def repair(sandbox: Sandbox) -> Repair:
    steps: list[Step] = []
    trace = sandbox.run()
    seen = {_identity(trace)}
    try:
        while trace.failure:
            if len(steps) == _MAX_STEPS:
                raise Declined("no-remedy", f"it still fails after {_MAX_STEPS} remedies", _BY_HAND)
            step, sandbox, trace = _step(sandbox, trace, seen)
            steps.append(step)
            seen.add(_identity(trace))
    except Declined as declined:
        better = (step.remedy.advice for step in steps if step.remedy.advice)
        return Repair(sandbox, steps, trace, next(better, declined))
    return Repair(sandbox, steps, trace, None)


def _identity(trace: Trace) -> object:
    """What is equal for two runs that fail alike. Lines are left out, as edits move them."""
    places = [
        (frame.file, frame.function) for raised in trace.raised for frame in raised.frames[-1:]
    ]
    return trace.failure, *map(str, trace.raised), *places


def _step(sandbox: Sandbox, trace: Trace, seen: set[object]) -> tuple[Step, Sandbox, Trace]:
    """The first remedy with which the run gets further. Raises Declined."""
    reasons: list[Declined] = []
    notes: list[str] = []
    partial = None
    for raised, remedy in _remedies(sandbox, trace, reasons, notes):
        edited = _with_what_fits(sandbox, remedy)
        if isinstance(edited, Problem):
            notes.append(f"a remedy does not fit: {reason_of(edited)}")
            continue
        after = edited[0].run()
        outcome = Step(str(raised), sandbox.place(remedy.site), edited[1]), edited[0], after
        if _identity(after) in seen:
            notes.append(f"a remedy gets it no further: {remedy.changes[0]}")
        elif raised.half_loaded and raised.half_loaded in (r.half_loaded for r in after.raised):
            partial = partial or outcome  # Another edit may cut all of this module's cycles.
        else:
            return outcome
    if partial:
        return partial
    declined = reasons[0] if reasons else _unknown(sandbox, trace)
    declined.message = "\n  ".join([declined.message, *dict.fromkeys(notes)])
    raise declined


def _remedies(
    sandbox: Sandbox, trace: Trace, reasons: list[Declined], notes: list[str]
) -> Iterator[tuple[Raised, Remedy]]:
    """The remedies for the last exception and for those that led to it; the last resorts last."""
    last_resorts = []
    for raised in reversed(trace.raised):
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


def _with_what_fits(sandbox: Sandbox, remedy: Remedy) -> tuple[Sandbox, Remedy] | Problem:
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


def _unknown(sandbox: Sandbox, trace: Trace) -> Declined:
    """Why there is no remedy, where no kind of remedy has said."""
    if trace.timed_out:
        return Declined(
            "no-remedy", "no remedy is known for a hang", "if it is only slow, raise --timeout"
        )
    raised = trace.raised[-1] if trace.raised else None
    frame = next(frames_of(sandbox, raised), None) if raised else None
    if raised and "ModuleNotFoundError" in raised.kinds and raised.name:
        top = raised.name.partition(".")[0]
        if os.path.exists(top) or os.path.exists(f"{top}.py"):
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
    return Declined("no-remedy", "no remedy is known for this kind of failure", _BY_HAND)
