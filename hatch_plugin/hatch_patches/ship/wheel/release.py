"""One release: the plan of its patches, and the patched wheels in a scratch folder."""

from __future__ import annotations

import filecmp
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from packaging.metadata import parse_email
from packaging.specifiers import InvalidSpecifier

from hatch_patches.engine.installed import installed_if_there
from hatch_patches.engine.trial import Trial, try_patches
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.report import Result, counted
from hatch_patches.model.state import State
from hatch_patches.releases.archives import why_pip_refuses
from hatch_patches.releases.destination import Destination
from hatch_patches.releases.errors import Unavailable
from hatch_patches.releases.gates import oldest_python
from hatch_patches.releases.tags import suits_python
from hatch_patches.ship.wheel.lines import Built
from hatch_patches.ship.wheel.members import Wheel
from hatch_patches.ship.wheel.patching import (
    digest_of,
    is_patched,
    patched,
    reserved_paths,
    unpatched,
)
from hatch_patches.ship.wheel.reading import SourceWheel, noticing_damage, opened_source
from hatch_patches.ship.wheel.writing import write_wheel
from hatch_patches.targets.archived import wheel_files


class Made(NamedTuple):
    """What came of one release."""

    results: list[Result]
    warnings: list[str]
    wheels: list[Built]


def make(
    paths: Sequence[Path],
    name: str,
    patches: Sequence[Patch],
    destination: Destination,
    scratch: Callable[[], Path],
) -> Made:
    """Plans the patches, and writes the wheels if all fit. Raises Unavailable.

    The wheels get one version, so an installer chooses among them by their tags, and fails on a
    platform that has none.
    """
    made, plans = Made([], [], []), []
    with ExitStack() as stack:
        for source in _original_sources(paths, patches, scratch, stack, made.warnings):
            with noticing_damage(source.path):
                trial = _tried(source, name, patches, destination)
            problems = list(reserved_paths(source.wheel, trial))
            made.results.extend(_concluded(result, problems) for result in trial.results.values())
            plans.append((source, trial))
        if not (any(trial.contents for _, trial in plans) and all(r.ok for r in made.results)):
            return made

        digest = digest_of((source.wheel, trial) for source, trial in plans)
        for source, trial in plans:
            wheel = patched(source.wheel, trial, digest)
            with noticing_damage(source.path):
                sha256 = write_wheel(wheel, source, scratch() / wheel.filename)
            made.warnings.extend(_flaws(source, wheel))
            made.wheels.append(
                Built(name, wheel.version, wheel.filename, sha256, [*trial.stack.applied])
            )
    return made


def _original_sources(
    paths: Sequence[Path],
    patches: Sequence[Patch],
    scratch: Callable[[], Path],
    stack: ExitStack,
    warnings: list[str],
) -> Iterator[SourceWheel]:
    """Each wheel, opened for as long as `stack`. A patched one is first made as it was."""
    opened: dict[str, Path] = {}
    for path in paths:
        source = stack.enter_context(opened_source(path))
        if is_patched(source.wheel):
            with noticing_damage(path):
                wheel, held = unpatched(source)
                write_wheel(wheel, source, original := Path(mkdtemp(dir=scratch()), wheel.filename))
            source = stack.enter_context(opened_source(original))
            warnings += (
                f"{path.name} holds {patch_id}, which is not among the patches now, and is left out"
                for patch_id in held
                if patch_id not in (patch.id for patch in patches)
            )
        if not (twin := opened.get(source.path.name)):
            opened[source.path.name] = source.path
            yield source
        elif not filecmp.cmp(twin, source.path, shallow=False):
            message = f"two different wheels are called {twin.name}, so no installer could choose"
            raise Unavailable(message, "run the command for each, with its own --out")


def _tried(
    source: SourceWheel, name: str, patches: Sequence[Patch], destination: Destination
) -> Trial:
    wheel, interpreter = source.wheel, destination.releases.origins.interpreter
    files = wheel_files(source.archive, name, wheel.version, interpreter)
    floor = min(_oldest_python_of(wheel), files.python)
    files = replace(files, metadata_path=wheel.metadata_path, read=source.read, python_floor=floor)
    return try_patches(files, patches, installed=installed_if_there(destination.environment, name))


def _oldest_python_of(wheel: Wheel) -> tuple[int, int]:
    """The oldest Python that its tags and its metadata let an installer put it on."""
    stated = "3.8"
    with suppress(InvalidSpecifier):
        stated = (
            oldest_python([parse_email(wheel.metadata)[0].get("requires_python", "")]) or stated
        )
    floor = int(stated.split(".")[1])
    return 3, next((n for n in range(floor, 99) if suits_python(wheel.filename, n)), floor)


def _flaws(source: SourceWheel, wheel: Wheel) -> Iterator[str]:
    """What was wrong with the release already, and still is."""
    if source.absent:
        rows = counted(len(source.absent), "file")
        yield f"{source.path.name} lacks {rows} of its RECORD: {source.absent[0]}"
    if cause := why_pip_refuses(wheel.metadata):
        hint = "hint: mend it with `change-requirement`"
        yield f"pip 24.1 and later will not install {wheel.filename}: {cause}\n{hint}"


def _concluded(result: Result, problems: Sequence[Problem]) -> Result:
    if its := tuple(problem for problem in problems if problem.path in result.files):
        return result.stopped_by([*its, *result.problems])
    if result.state is State.FIXED:
        return result._replace(note=f"{result.note}, so this release does not need the patch")
    return result
