"""The whole command: every wheel is written, or none."""

from __future__ import annotations

import filecmp
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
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
from hatch_patches.releases.index import Index
from hatch_patches.releases.links import Unavailable
from hatch_patches.releases.pins import Pin
from hatch_patches.ship.wheel.lines import Built, marker_of
from hatch_patches.ship.wheel.release import gated, make
from hatch_patches.ship.wheel.setting import Setting
from hatch_patches.ship.wheel.wanted import fetch, releases_for, require_a_release


class Order(NamedTuple):
    """What the user has asked for."""

    named: Sequence[Pin]
    """Empty for each package of the setting that has a patch."""
    patches: Sequence[Patch]
    setting: Setting
    out: Path
    strict: bool = False


@dataclass
class _Tally:
    results: list[Result] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[Error] = field(default_factory=list)
    wheels: list[Built] = field(default_factory=list)


def build(order: Order, progress: Callable[[str], None]) -> tuple[Report, list[Built]]:
    """The report, and the wheels that are now in `order.out`."""
    tally, index = _Tally(), Index()
    releases = _named(order, index, tally) if order.named else _pinned(order, tally)

    def fetched(pin: Pin) -> Path:
        progress(f"patching {pin.name} {pin.upstream_version}")
        return fetch(pin, order.named, order.setting, index)

    with ExitStack() as cleanup:

        @cache
        def scratch() -> Path:
            """On the file system of `out`, so that a wheel gets there by a rename."""
            near = next(filter(Path.is_dir, [order.out, *order.out.absolute().parents]))
            return Path(cleanup.enter_context(TemporaryDirectory(prefix=".patches-", dir=near)))

        for pin, patches in releases.items():
            _add_release(pin, patches, order, fetched, scratch, tally)

        results = [_judged(result, order.strict) for result in tally.results]
        if tally.errors or not all(result.ok for result in results):
            return _report(order, tally, results, "no wheel was written"), []
        for wheel in tally.wheels:
            _put(scratch() / wheel.filename, order.out / wheel.filename)

    tally.warnings += _doubts(order, list(releases), tally.wheels)
    results = [r._replace(state=State.APPLIED) if r.state is State.PENDING else r for r in results]
    count = counted(len(tally.wheels), "wheel")
    summary = f"{count} written" if tally.wheels else "no wheel is needed"
    return _report(order, tally, results, summary), tally.wheels


def _named(order: Order, index: Index, tally: _Tally) -> dict[Pin, list[Patch]]:
    """The releases that the user has named, each with its patches."""
    known = {name for patch in order.patches for name in patch.packages}
    if not any(wanted.name in known for wanted in order.named):
        name = order.named[0].name
        raise PatchesError(f"no patch is for {name}", did_you_mean(name, known))
    releases: dict[Pin, list[Patch]] = {}
    for wanted in order.named:
        if not (patches := [patch for patch in order.patches if wanted.name in patch.packages]):
            tally.warnings.append(f"no patch is for {wanted.name}, so it gets no wheel")
            continue
        try:
            releases |= dict.fromkeys(releases_for(wanted, order.setting, index), patches)
        except Unavailable as error:
            tally.errors.append(Error(error.code, str(error)))
    return releases


def _pinned(order: Order, tally: _Tally) -> dict[Pin, list[Patch]]:
    """The releases of the lock or the environment that have patches, each with those."""
    releases: dict[Pin, list[Patch]] = {}
    for patch in order.patches:
        pins = order.setting.pins_of(patch.packages)
        for pin in pins:
            releases.setdefault(pin, []).append(patch)
        if not pins:
            tally.results.append(_absent(patch, order.setting))
    if not releases:
        message = f"none of the patches' packages is in {order.setting}"
        hint = "hint: this is usually the wrong lock file or environment"
        tally.errors.append(Error("no-packages", f"{message}\n{hint}"))
    return releases


def _absent(patch: Patch, setting: Setting) -> Result:
    note = f"{' or '.join(patch.packages)} is not in {setting}"
    if patch.optional:
        return Result(patch, patch.packages[0], None, State.SKIPPED, note=note)
    hint = "name the releases to patch; if the package may be absent, set `optional = true`"
    problem = Problem(State.MISSING, note, hint, code="not-installed")
    return Result(patch, patch.packages[0], None, State.MISSING, problems=(problem,), ok=False)


def _add_release(
    pin: Pin,
    patches: Sequence[Patch],
    order: Order,
    fetched: Callable[[Pin], Path],
    scratch: Callable[[], Path],
    tally: _Tally,
) -> None:
    """Adds what comes of one release to the tally. It is fetched only if a gate matches."""
    pending: list[Result] = []
    try:
        if not pin.version:
            require_a_release(pin)
        for patch in patches:
            result, warnings = gated(pin, patch, order.setting)
            tally.warnings += warnings
            (pending if result.state is State.PENDING else tally.results).append(result)
        if not pending:
            return
        matching = [result.definition for result in pending]
        made = make(fetched(pin), pin, matching, order.setting, scratch)
    except Unavailable as error:
        tally.results += pending
        tally.errors.append(Error(error.code, str(error)))
        return
    tally.results += made.results
    tally.warnings += made.warnings
    if made.wheel and made.wheel not in tally.wheels:
        tally.wheels.append(made.wheel)


def _judged(result: Result, strict: bool) -> Result:
    return result if result.state is State.PENDING else judged(result, strict=strict)


def _put(new: Path, target: Path) -> None:
    """A file that is the same already keeps its time, by which uv decides to reinstall."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if not (target.is_file() and filecmp.cmp(new, target, shallow=False)):
        new.replace(target)


def _doubts(order: Order, pins: Sequence[Pin], wheels: Sequence[Built]) -> Iterator[str]:
    """Whatever could still make an installer take another wheel than these, or none."""
    for pin in pins:
        if pin.is_patched and not any(wheel.package == pin.name for wheel in wheels):
            yield f"{pin.name} {pin.version} gets no patch now: go back to {pin.upstream_version}"
    places = [(wheel.package, marker_of(wheel, wheels)) for wheel in wheels]
    for package in {package for package, marker in places if places.count((package, marker)) > 1}:
        yield f"no marker tells the wheels of {package} apart: add the lines of only one"
    written = {wheel.filename for wheel in wheels}
    for wheel in wheels:
        name, version, tags = wheel.filename.split("-", 2)
        for other in sorted(order.out.glob(f"{name}-{published(version)}[+.]patched.*-{tags}")):
            if other.name not in written:
                yield f"{other} is from an earlier run, and --find-links may prefer it: delete it"
        is_chosen_for_user = not order.setting.interpreter and not any(
            pin.wheel for pin in order.named
        )
        if is_chosen_for_user and not tags.endswith("-any.whl"):
            yield (
                f"{wheel.filename} is for one platform\n"
                "hint: for another, pass --python there, or name that platform's wheel"
            )


def _report(order: Order, tally: _Tally, results: Sequence[Result], summary: str) -> Report:
    warnings = [*tally.warnings, *(line for result in results for line in result.warning_lines)]
    return Report(
        str(order.setting.environment or ""),
        tuple(sorted(results, key=lambda result: result.id)),
        tuple(dict.fromkeys(warnings)),
        tuple(error.message for error in tally.errors),
        summary,
        error_code=tally.errors[0].code if tally.errors else None,
    )
