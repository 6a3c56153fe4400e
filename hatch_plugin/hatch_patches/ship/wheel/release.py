"""One release: its gates, the plan of its patches, and the patched wheel in a scratch folder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hatch_patches.engine.trial import try_patches
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.report import Result, counted
from hatch_patches.model.state import State
from hatch_patches.plan.gates import outdated
from hatch_patches.releases.index import why_pip_refuses
from hatch_patches.releases.pins import Pin
from hatch_patches.ship.wheel.lines import Built
from hatch_patches.ship.wheel.patching import clashes, is_patched, patched, unpatched
from hatch_patches.ship.wheel.reading import Source, opened_source
from hatch_patches.ship.wheel.setting import Setting
from hatch_patches.ship.wheel.writing import write_wheel
from hatch_patches.targets.archived import wheel_files


class Made(NamedTuple):
    """What came of one release."""

    results: Sequence[Result]
    warnings: Sequence[str] = ()
    wheel: Built | None = None


def gated(pin: Pin, patch: Patch, setting: Setting) -> tuple[Result, Sequence[str]]:
    """The patch's state as far as its gate tells, `pending` if that matches, and any warnings."""
    verdict = setting.verdict(patch, pin)
    result = Result(patch, pin.name, pin.upstream_version, State.PENDING)
    warnings = [f"{patch.id}: {warning}" for warning in verdict.warnings]
    problem, newer = verdict.problem, outdated(patch, verdict, setting.update_options)
    if newer and patch.if_newer == "fail":
        problem = newer
    elif newer:
        result = result._replace(warnings=(newer,))
    if problem:
        return result._replace(state=problem.state, problems=(problem,), ok=False), warnings
    if verdict.closed_because:
        return result._replace(state=State.SKIPPED, note=verdict.closed_because), warnings
    return result, warnings


def make(
    path: Path, pin: Pin, patches: Sequence[Patch], setting: Setting, scratch: Callable[[], Path]
) -> Made:
    """Plans the patches, and writes the wheel if all fit and one is needed. Raises Unavailable."""
    with opened_source(path) as source:
        if not is_patched(source.wheel):
            return _from_original(source, pin, patches, setting, scratch)
        wheel, held = unpatched(source)
        write_wheel(wheel, source, original := scratch() / wheel.filename)
    with opened_source(original) as source:
        made = _from_original(source, pin, patches, setting, scratch)
    dropped = [
        f"{path.name} holds {patch_id}, which is not among the patches for it now, and is left out"
        for patch_id in held
        if patch_id not in (patch.id for patch in patches)
    ]
    return made._replace(warnings=[*dropped, *made.warnings])


def _from_original(
    source: Source,
    pin: Pin,
    patches: Sequence[Patch],
    setting: Setting,
    scratch: Callable[[], Path],
) -> Made:
    files = wheel_files(source.archive, pin.name, source.wheel.version, setting.interpreter)
    files = replace(files, metadata_path=source.wheel.metadata_path, read=source.read)
    trial = try_patches(files, patches)
    problems = list(clashes(source.wheel, trial))
    results = [_concluded(result, problems) for result in trial.results.values()]
    if not (trial.contents and all(result.ok for result in results)):
        return Made(results)

    wheel = patched(source.wheel, trial)
    sha256 = write_wheel(wheel, source, scratch() / wheel.filename)
    warnings = []
    if source.absent:
        rows = counted(len(source.absent), "file")
        warnings.append(f"{source.path.name} lacks {rows} of its RECORD: {source.absent[0]}")
    if cause := why_pip_refuses(replace(files, read=lambda _: wheel.metadata)):
        hint = "hint: mend it with `change-requirement`"
        warnings.append(f"pip 24.1 and later will not install {wheel.filename}: {cause}\n{hint}")
    held = list(trial.stack.applied)
    return Made(
        results, warnings, Built(pin.name, wheel.version, wheel.filename, sha256, pin.marker, held)
    )


def _concluded(result: Result, problems: Sequence[Problem]) -> Result:
    if its := tuple(problem for problem in problems if problem.path in result.files):
        return result._replace(state=State.REFUSED, problems=(*result.problems, *its), ok=False)
    if result.state is State.FIXED:
        return result._replace(note=f"{result.note}, so this release does not need the patch")
    return result
