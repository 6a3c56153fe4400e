"""The whole command: every wheel is written, or none."""

from __future__ import annotations

import filecmp
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from hatch_patches.engine.verdicts import judged
from hatch_patches.model.errors import PatchesError, did_you_mean
from hatch_patches.model.patch import Patch
from hatch_patches.model.problems import Problem
from hatch_patches.model.report import Error, Report, Result, counted
from hatch_patches.model.state import State
from hatch_patches.model.versions import published
from hatch_patches.releases.destination import Destination
from hatch_patches.releases.pins import Pin
from hatch_patches.ship.wheel.gates import gated
from hatch_patches.ship.wheel.lines import Built, WheelPin, told_apart
from hatch_patches.ship.wheel.release import Tally, make
from hatch_patches.ship.wheel.wanted import pins_for, require_a_release, source_wheels


class Order(NamedTuple):
    """What the user has asked for."""

    named: Sequence[Pin]
    """Empty for each package of the destination that has a patch."""
    patches: Sequence[Patch]
    destination: Destination
    out: Path
    strict: bool
    may_build: bool
    has_all_patches: bool
    """False if they were chosen by id or by folder."""


def build(
    order: Order, progress: Callable[[str], None]
) -> tuple[Report, list[Built], list[WheelPin]]:
    """The report, the wheels that are now in `order.out`, and how to pin them."""
    patches: dict[str, list[Patch]] = {}
    for patch in order.patches:
        for name in patch.packages:
            patches.setdefault(name, []).append(patch)

    # On the file system of `out`, so that a wheel gets there by a rename.
    near = next(filter(Path.is_dir, [order.out, *order.out.absolute().parents]))
    with TemporaryDirectory(prefix=".patches-", dir=near) as scratch:
        tally = Tally(Path(scratch))
        wanted = _named(order, patches, tally) if order.named else _pinned(order, tally)
        releases: dict[tuple[str, str], list[Pin]] = {}
        for pin in dict.fromkeys(wanted):
            releases.setdefault((pin.name, pin.upstream_version), []).append(pin)
        for (name, _), pins in releases.items():
            with tally.noting_errors():
                _add_release(pins, patches[name], order, progress, tally)

        results, wheels = [_judged(result, order.strict) for result in tally.results], tally.wheels
        if all(result.ok for result in results) and not tally.errors:
            tally.errors += _left_behind(order, wanted, wheels)
        if tally.errors or not all(result.ok for result in results):
            return _report(order, tally, results, "no wheel was written"), [], []
        for wheel in wheels:
            _put(tally.scratch / wheel.filename, order.out / wheel.filename)

    wheel_pins, hopeless = told_apart(tally.pins)
    tally.warnings += (f"no marker tells the lines of {name} apart: use one" for name in hopeless)
    tally.warnings += _notes(order, wheels)
    results = [r._replace(state=State.APPLIED) if r.state is State.PENDING else r for r in results]
    summary = f"{counted(len(wheels), 'wheel')} written" if wheels else "no wheel is needed"
    return _report(order, tally, results, summary), wheels, wheel_pins


def _named(order: Order, patches: Mapping[str, Sequence[Patch]], tally: Tally) -> list[Pin]:
    """The releases that the user has named."""
    if not any(wanted.name in patches for wanted in order.named):
        name = order.named[0].name
        raise PatchesError(f"no patch is for {name}", did_you_mean(name, patches))
    found = []
    for wanted in order.named:
        if wanted.name not in patches:
            tally.warnings.append(f"no patch is for {wanted.name}, so it gets no wheel")
            continue
        with tally.noting_errors():
            found += pins_for(wanted, order.destination)
    return found


def _pinned(order: Order, tally: Tally) -> list[Pin]:
    """The releases of the lock or the environment that have patches."""
    found = []
    for patch in order.patches:
        found += (pins := order.destination.pins_of(patch.packages))
        if not pins:
            tally.results.append(_absent(patch, order.destination))
    if not found:
        message = f"none of the patches' packages is in {order.destination}"
        hint = "hint: this is usually the wrong lock file or environment"
        tally.errors.append(Error("no-packages", f"{message}\n{hint}"))
    return found


def _absent(patch: Patch, destination: Destination) -> Result:
    note = f"{' or '.join(patch.packages)} is not in {destination}"
    if patch.optional:
        return Result(patch, patch.packages[0], None, State.SKIPPED, note=note)
    hint = "name the releases to patch; if the package may be absent, set `optional = true`"
    problem = Problem(State.MISSING, note, hint, code="not-installed")
    return Result(patch, patch.packages[0], None, State.MISSING).stopped_by([problem])


def _add_release(
    pins: Sequence[Pin],
    patches: Sequence[Patch],
    order: Order,
    progress: Callable[[str], None],
    tally: Tally,
) -> None:
    """Adds what comes of the pins of one release. It is fetched only if a gate matches."""
    destination = order.destination
    # Pins for other environments may get other patches, and then other wheels.
    by_ids: dict[tuple[str, ...], tuple[list[Result], list[Pin]]] = {}
    for pin in pins:
        if not pin.version:
            require_a_release(pin)
        results = [gated(pin, patch, destination) for patch in patches]
        tally.results += [result for result in results if result.state is not State.PENDING]
        if pending := [result for result in results if result.state is State.PENDING]:
            by_ids.setdefault(tuple(r.id for r in pending), (pending, []))[1].append(pin)
    for results, group in by_ids.values():
        name, needed = group[0].name, [result.definition for result in results]
        progress(f"patching {name} {group[0].upstream_version}")
        with tally.noting_errors():
            paths = source_wheels(group, destination.releases, tally.scratch, order.may_build)
            results, wheels = make(paths, name, needed, destination, tally)
            asked = dict.fromkeys((pin.extras, pin.marker) for pin in group if wheels)
            tally.pins += [WheelPin(wheels, extras, marker) for extras, marker in asked]
        tally.results += results


def _judged(result: Result, strict: bool) -> Result:
    return result if result.state is State.PENDING else judged(result, strict=strict)


def _left_behind(order: Order, pins: Sequence[Pin], wheels: Sequence[Built]) -> Iterator[Error]:
    """An error for each patched wheel that would stay pinned, though no patch is for it now."""
    lock = order.destination.lock
    made = {(wheel.package, published(wheel.version).partition("+")[0]) for wheel in wheels}
    pins = lock.pins if lock and order.has_all_patches else pins
    for pin in () if order.named else pins:
        if pin.is_patched and (pin.name, pin.upstream_version.partition("+")[0]) not in made:
            message = f"{order.destination} has {pin.name} {pin.version}, which gets no patch now"
            hint = f"hint: go back to {pin.upstream_version}, or name the releases to patch"
            yield Error("stale-wheel", f"{message}\n{hint}")


def _put(new: Path, target: Path) -> None:
    """A file that is the same already keeps its time, by which uv decides to reinstall."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if not (target.is_file() and filecmp.cmp(new, target, shallow=False)):
        new.replace(target)


def _notes(order: Order, wheels: Sequence[Built]) -> Iterator[str]:
    """What is good to know. With the printed lines, neither can lead to a wrong install."""

    def without_digest(filename: str) -> tuple[str, ...]:
        return tuple(map(published, filename.split("-", 2)))

    written = {wheel.filename for wheel in wheels}
    replaced = set(map(without_digest, written))
    for other in sorted(order.out.glob("*patched.*.whl")):
        if other.name not in written and without_digest(other.name) in replaced:
            yield f"{other} is from an earlier run: delete it, once the new one is pinned"
    if not order.destination.environment and not any(pin.files for pin in order.named):
        hint = "hint: for others, name the wheels of all the platforms"
        for wheel in wheels:
            if not wheel.filename.endswith("-any.whl"):
                yield f"{wheel.filename} is for one platform\n{hint}"


def _report(order: Order, tally: Tally, results: Sequence[Result], summary: str) -> Report:
    warnings = [*tally.warnings, *(line for result in results for line in result.warning_lines)]
    return Report(
        str(order.destination.environment or ""),
        tuple(sorted(results, key=lambda result: result.id)),
        tuple(dict.fromkeys(warnings)),
        tuple(dict.fromkeys(error.message for error in tally.errors)),
        summary,
        error_code=tally.errors[0].code if tally.errors else None,
    )
