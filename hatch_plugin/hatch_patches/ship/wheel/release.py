"""One release: the plan of its patches, and the patched wheels in a scratch folder."""

from __future__ import annotations

import filecmp
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import mkdtemp

from packaging.metadata import parse_email
from packaging.specifiers import InvalidSpecifier

from hatch_patches.engine.installed import installed_if_there
from hatch_patches.engine.trial import Trial, try_patches
from hatch_patches.model.patch import Patch
from hatch_patches.model.report import Error, Result, counted
from hatch_patches.model.state import State
from hatch_patches.releases.archives import why_pip_refuses
from hatch_patches.releases.destination import Destination
from hatch_patches.releases.errors import Unavailable
from hatch_patches.releases.gates import oldest_python
from hatch_patches.releases.tags import suits_python
from hatch_patches.ship.wheel.lines import Built, WheelPin
from hatch_patches.ship.wheel.members import Wheel
from hatch_patches.ship.wheel.patching import (
    digest_of,
    is_patched,
    patched,
    reserved_paths,
    unpatched,
)
from hatch_patches.ship.wheel.reading import SourceWheel, opened_source
from hatch_patches.ship.wheel.writing import write_wheel
from hatch_patches.targets.archived import wheel_files


@dataclass
class Tally:
    """What has come of the releases so far."""

    scratch: Path
    """Where their wheels wait until all are made."""
    results: list[Result] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[Error] = field(default_factory=list)
    pins: list[WheelPin] = field(default_factory=list)

    @property
    def wheels(self) -> list[Built]:
        return list({w.filename: w for pin in self.pins for w in pin.wheels}.values())

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        try:
            yield
        except Unavailable as error:
            self.errors.append(Error(error.code, str(error)))


def make(
    paths: Sequence[Path],
    name: str,
    patches: Sequence[Patch],
    destination: Destination,
    tally: Tally,
) -> tuple[list[Result], list[Built]]:
    """Plans the patches, and writes the wheels if all fit. Raises Unavailable.

    The wheels get one version, so an installer chooses among them by their tags, and fails on a
    platform that has none.
    """
    wheels = []
    with ExitStack() as stack:
        sources = _original_sources(paths, patches, stack, tally)
        trials = {source: _tried(source, name, patches, destination) for source in sources}
        results = [r for source in trials for r in _concluded(source.wheel, trials[source])]
        if any(trial.contents for trial in trials.values()) and all(r.ok for r in results):
            digest = digest_of((source.wheel, trial) for source, trial in trials.items())
            for source, trial in trials.items():
                wheel = patched(source.wheel, trial, digest)
                sha256 = write_wheel(wheel, source, tally.scratch / wheel.filename)
                tally.warnings += _flaws(source, wheel)
                ids = list(trial.stack.applied)
                wheels.append(Built(name, wheel.version, wheel.filename, sha256, ids))
    return results, wheels


def _original_sources(
    paths: Sequence[Path], patches: Sequence[Patch], stack: ExitStack, tally: Tally
) -> Iterator[SourceWheel]:
    """Each wheel, opened for as long as `stack`. A patched one is first made as it was."""
    opened: dict[str, Path] = {}
    for path in paths:
        source = stack.enter_context(opened_source(path))
        if is_patched(source.wheel):
            wheel, held = unpatched(source)
            write_wheel(wheel, source, original := Path(mkdtemp(dir=tally.scratch), wheel.filename))
            source = stack.enter_context(opened_source(original))
            tally.warnings += (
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


def _concluded(wheel: Wheel, trial: Trial) -> Iterator[Result]:
    problems = list(reserved_paths(wheel, trial))
    for result in trial.results.values():
        if its := [problem for problem in problems if problem.path in result.files]:
            yield result.stopped_by([*its, *result.problems])
        elif result.state is State.FIXED:
            yield result._replace(note=f"{result.note}, so this release does not need the patch")
        else:
            yield result
