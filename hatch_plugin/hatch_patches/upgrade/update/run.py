"""An update of many patches on many releases, up to the patch files that are to be written."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hatch_patches.checks import run_checks
from hatch_patches.checks.overlay import overlaid
from hatch_patches.drafts.amending import PatchFile
from hatch_patches.engine.obstacles import edited_in_place
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.report import Result
from hatch_patches.model.state import State
from hatch_patches.model.versions import in_range
from hatch_patches.releases.links import Unavailable, Unreachable
from hatch_patches.releases.pins import Pin
from hatch_patches.upgrade.update.carrying import Action, Carried, Carrier, candidate
from hatch_patches.upgrade.update.shelf import Shelf
from hatch_patches.upgrade.update.stacking import Stack, standing
from hatch_patches.upgrade.update.subjects import Finder, Subject

CHANGING = (Action.WIDEN, Action.MERGE, Action.RETIRE)


class Entry(NamedTuple):
    """What becomes of one patch on one release."""

    action: Action | None
    """None if there is no telling."""
    result: Result
    subject: Subject | None = None
    waits_for: str = ""
    warning: str = ""
    is_unreachable: bool = False

    @property
    def checks(self) -> str | None:
        """`passed`, `failed` or `not-run`; None if there was no call to run any."""
        if self.result.state is State.FAILED:
            return "failed"
        if self.action not in CHANGING or not self.result.definition.checks:
            return None
        return "passed" if self.subject and self.subject.installed else "not-run"


class Update(NamedTuple):
    entries: list[Entry]
    files: list[PatchFile]
    """Those to write."""


class _Pass(NamedTuple):
    entries: list[Entry]
    files: dict[str, PatchFile]
    stacks: list[Stack]


def plan_update(
    patches: Sequence[Patch], ids: Collection[str], find: Finder, shelf: Shelf
) -> Update:
    """`ids` are the patches to update, or none for all. The others stay, and may be built on."""
    packages = {name for patch in patches if not ids or patch.id in ids for name in patch.packages}
    subjects: dict[Pin, tuple[Subject, list[Patch]]] = {}
    absent = []
    for patch in patches:
        try:
            found = find(patch) if packages.intersection(patch.packages) else None
        except Unavailable as error:
            absent.append(_unknown(patch, None, error))
            continue
        for subject in found or ():
            subjects.setdefault(subject.pin, (subject, []))[1].append(patch)
        if found is not None and not found:
            note = f"{' or '.join(patch.packages)} is not there"
            state = State.SKIPPED if patch.optional else State.MISSING
            absent.append(
                Entry(Action.NONE, Result(patch, patch.packages[0], None, state, note=note))
            )
    groups = sorted(subjects.values(), key=lambda group: group[0].order)

    # A patch whose checks fail drops out, and that may change what becomes of those above it.
    files = {patch.id: PatchFile.of(patch) for _, group in groups for patch in group}
    vetoes: dict[tuple[str, str], Sequence[Problem]] = {}
    while True:
        done = _Pass([], dict(files), [])
        for subject, group in groups:
            others = [other.version for other, _ in groups if other.pin.name == subject.pin.name]
            _carry_group(done, subject, group, ids, shelf, others, vetoes)
        if not (failures := _failed_checks(done)):
            break
        vetoes |= failures

    entries = [entry for entry in (*done.entries, *absent) if not ids or entry.result.id in ids]
    entries.sort(key=lambda entry: entry.result.id)
    held = {entry.result.id for entry in entries if entry.action is Action.REWRITE}
    changed = [file for key, file in done.files.items() if file.is_changed and key not in held]
    return Update(entries, [] if any(entry.is_unreachable for entry in entries) else changed)


def _carry_group(
    done: _Pass,
    subject: Subject,
    group: Sequence[Patch],
    ids: Collection[str],
    shelf: Shelf,
    other_versions: Sequence[str],
    vetoes: Mapping[tuple[str, str], Sequence[Problem]],
) -> None:
    """Adds to `done` what becomes of one release's patches, each on top of those before it."""
    stack = Stack(subject, shelf)
    done.stacks.append(stack)
    standings = {patch.id: standing(done.files[patch.id].patch, subject, ids) for patch in group}
    files = [done.files[key] for key, stands in standings.items() if stands.is_wanted]
    stack.prepare([candidate(file, subject.version) for file in files])
    for patch_id, stands in standings.items():
        file = done.files[patch_id]
        result = Result(file.patch, subject.pin.name, subject.version or None, State.SKIPPED)
        if not stands.is_wanted:
            stack.pass_over(file.patch, stands)
            failed = _failed(result, [stands.problem]) if stands.problem else None
            noted = result._replace(note=stands.note)
            done.entries.append(Entry(None if failed else Action.NONE, failed or noted, subject))
            continue
        if ids and patch_id not in ids:
            stack.add(file.patch, stands)
            continue
        is_open = False
        try:
            shelf.trials(subject)
            is_open = True
            beneath = stack.beneath(candidate(file, subject.version))
            others = [version for version in other_versions if version]
            carrier = Carrier(file, subject, shelf, beneath, stack.earlier, stack.stuck, others)
            carried = carrier.carry()
        except Unavailable as error:
            stack.leave_out(file.patch)
            done.entries.append(_unknown(file.patch, subject, error, is_open=is_open))
            continue
        entry = _entry(carried, subject, vetoes.get((patch_id, subject.version), ()))
        done.entries.append(entry)
        if entry.action in (None, Action.REWRITE):
            stack.leave_out(file.patch)
        else:
            done.files[patch_id] = carried.file
            stack.add(carried.file.patch, stands, is_made=entry.result.state is State.PENDING)


def _entry(carried: Carried, subject: Subject, veto: Sequence[Problem]) -> Entry:
    result = carried.tried.result._replace(definition=carried.file.patch, note=carried.note)
    if veto:
        note = f"{carried.note}, but a check fails"
        hint = "mend the patch or the check; if the check cannot run here, pass --lock alone"
        problems = [replace(p, hint=hint) if "--no-checks" in p.hint else p for p in veto]
        return Entry(Action.REWRITE, _failed(result, problems)._replace(note=note), subject)
    if subject.installed and carried.action in CHANGING:
        edited = list(edited_in_place(subject.installed, carried.tried.paths))
        if edited and carried.action is not Action.WIDEN:
            note = "the installed files are not the release's"
            return Entry(
                None, _failed(result, edited)._replace(note=note, state=State.MODIFIED), subject
            )
        result = result._replace(warnings=(*result.warnings, *edited))
    return Entry(carried.action, result, subject, carried.waits_for)


def _failed(result: Result, problems: Sequence[Problem]) -> Result:
    return result._replace(state=problems[0].state, problems=tuple(problems), ok=False)


def _unknown(
    patch: Patch, subject: Subject | None, error: Unavailable, *, is_open: bool = False
) -> Entry:
    """The entry of a patch whose new release or, if that `is_open`, whose old one is lacking."""
    package = subject.pin.name if subject else patch.packages[0]
    version = subject.version if subject else ""
    result = Result(patch, package, version or None, State.SKIPPED)
    if version and not is_open and in_range(patch.gate.versions, version):
        is_named = f"=={version}" in patch.gate.versions
        if is_named or error.code == "sdist-only":
            result = result._replace(state=State.PENDING, note="it is for this release")
            return Entry(Action.NONE, result, subject, warning=f"not tried: {error.message}")
    hint = error.hint or "check the index that `pip config list` shows"
    problem = Problem(State.MISSING, error.message, hint, code=error.code)
    is_unreachable = isinstance(error, Unreachable)
    return Entry(None, _failed(result, [problem]), subject, is_unreachable=is_unreachable)


def _failed_checks(done: _Pass) -> dict[tuple[str, str], Sequence[Problem]]:
    """Runs the checks of the patches that are to change, on the code as `apply` would leave it."""
    due = [entry for entry in done.entries if entry.checks == "passed"]
    if not due:
        return {}
    failures: dict[tuple[str, str], Sequence[Problem]] = {}
    installed = [(stack, stack.subject.installed) for stack in done.stacks]
    with overlaid(
        [(files, stack.contents()) for stack, files in installed if files]
    ) as interpreter:
        for entry in due:
            if problems := run_checks(entry.result.definition.checks, interpreter):
                failures[entry.result.id, entry.result.version or ""] = problems
    return failures
