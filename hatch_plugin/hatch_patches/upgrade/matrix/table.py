"""The matrix itself: a row for each patch and release, and the versions that fit."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from packaging.version import Version

from hatch_patches.drafts.stacking import try_among
from hatch_patches.model.patch import Patch
from hatch_patches.model.report import Error, Result, first_few, problems_as_json
from hatch_patches.model.state import State
from hatch_patches.model.versions import in_range
from hatch_patches.releases.archives import opened, why_pip_refuses
from hatch_patches.releases.errors import Unavailable
from hatch_patches.releases.finder import Releases
from hatch_patches.releases.pins import Pin
from hatch_patches.targets.files import Files

UNAVAILABLE = "unavailable"
_DOWNLOADS_AT_ONCE = 4


class Row(NamedTuple):
    patch: Patch
    package: str
    version: Version
    state: str
    message: str
    result: Result | None = None
    """None if the release cannot be had."""

    @property
    def declared(self) -> bool:
        return in_range(self.patch.gate.versions, str(self.version))

    @property
    def ok(self) -> bool:
        """Whether the release was tried, and `versions` is true of it."""
        excused = self.state == State.FIXED and not self.patch.required
        return bool(self.result) and (not self.declared or excused or self.state == State.PENDING)

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.patch.id,
            "package": self.package,
            "version": str(self.version),
            "state": self.state,
            "files": self.result.files if self.result else (),
            "message": self.message,
            "ok": self.ok,
            "declared": self.declared,
            **(problems_as_json(self.result) if self.result else {"code": UNAVAILABLE}),
        }

    def __str__(self) -> str:
        head = f"{self.state:<11} {self.version}"
        head += "" if self.declared else " (outside `versions`)"
        if self.ok:
            return f"{head}: {self.message.splitlines()[0]}"
        return "\n".join([head, *(f"    {line}" for line in self.message.splitlines())])


def ranges(rows: Sequence[Row], state: State) -> list[str]:
    """Specifiers for each unbroken run of releases in this state."""
    runs = [list(run) for key, run in groupby(rows, lambda row: row.state) if key == state]
    ends = [(run[0].version.public, run[-1].version.public) for run in runs]
    return [f"=={first}" if first == last else f">={first},<={last}" for first, last in ends]


@dataclass
class Matrix:
    columns: dict[tuple[str, str], list[Row]] = field(default_factory=dict)
    """By patch id and package, oldest release first."""
    warnings: list[str] = field(default_factory=list)
    errors: list[Error] = field(default_factory=list)

    @property
    def rows(self) -> list[Row]:
        return [row for key in sorted(self.columns) for row in self.columns[key]]

    def fits(self) -> list[dict[str, Any]]:
        return [
            {"id": patch_id, "package": package, "versions": ranges(rows, State.PENDING)}
            for (patch_id, package), rows in sorted(self.columns.items())
        ]

    def lines(self) -> Iterator[str]:
        for (patch_id, package), rows in sorted(self.columns.items()):
            yield f"{patch_id} ({package} {' or '.join(rows[0].patch.gate.versions)})"
            yield from map(str, rows)
            yield f"fits: {' or '.join(ranges(rows, State.PENDING)) or 'no release'}"
            if fixed := ranges(rows, State.FIXED):
                yield f"not needed: {' or '.join(fixed)}"
            yield ""


def build(
    patches: Sequence[Patch],
    packages: Sequence[str],
    versions: Sequence[str],
    releases: Releases,
    progress: Callable[[str], None],
) -> Matrix:
    """Tries each patch on the releases that `versions`, or else its own range, selects."""
    matrix = Matrix()
    wanted: dict[Pin, list[Patch]] = {}
    listed = set()
    for package in packages:
        progress(f"listing the releases of {package}")
        try:
            known = list(map(str, releases.listing(package)))
        except Unavailable as error:
            matrix.errors.append(Error(UNAVAILABLE, str(error)))
            continue
        listed.add(package)
        its = [patch for patch in patches if package in patch.packages]
        for version in known:
            if chosen := [p for p in its if in_range(versions or p.gate.versions, version)]:
                wanted[releases.pin(package, version)] = chosen

    pool = ThreadPoolExecutor(_DOWNLOADS_AT_ONCE)
    try:
        downloads = {pin: pool.submit(releases.fetch, pin) for pin in wanted}
        for number, (pin, chosen) in enumerate(wanted.items(), 1):
            progress(f"[{number}/{len(wanted)}] {pin.name} {pin.upstream_version}")
            try:
                with opened(downloads[pin].result(), pin, releases.origins.interpreter) as files:
                    rows = list(_rows(files, chosen, matrix.warnings))
            except Unavailable as error:
                release = pin.name, Version(pin.upstream_version)
                rows = [Row(patch, *release, UNAVAILABLE, str(error)) for patch in chosen]
            for row in rows:
                matrix.columns.setdefault((row.patch.id, pin.name), []).append(row)
    finally:
        pool.shutdown(cancel_futures=True)
    for patch in patches:
        if listed.intersection(patch.packages):
            rows = [
                row for name in patch.packages for row in matrix.columns.get((patch.id, name), ())
            ]
            matrix.errors += _errors(patch, rows, versions)
    return matrix


def _rows(files: Files, patches: Sequence[Patch], warnings: list[str]) -> Iterator[Row]:
    """A row for each patch. It adds to the `warnings`."""
    if refusal := why_pip_refuses(files.original(files.metadata_path) or b""):
        refusal = f"pip 24.1 and later will not fetch it: {refusal}"
        warnings.append(f"{files.name} {files.version}: {refusal}")
    for patch in patches:
        result = try_among(files, patch, patches)
        warnings += (f"{patch.id} on {files.version}: {warning}" for warning in result.warnings)
        message = "\n".join(result.problem_lines) or result.note or ", ".join(result.files)
        message += f" ({refusal})" if refusal and result.ok else ""
        yield Row(patch, files.name, Version(files.version), str(result.state), message, result)


def _errors(patch: Patch, rows: Sequence[Row], versions: Sequence[str]) -> Iterator[Error]:
    def listed(some: Sequence[Row]) -> str:
        return first_few([f"{row.package} {row.version}" for row in some])

    if wrong := [row for row in rows if row.result and not row.ok]:
        message = f"{patch.id} does not fit {listed(wrong)}, inside its `versions`"
        hint = "narrow `versions` to what fits, or change the edits"
        yield Error("gate-too-wide", f"{message}\nhint: {hint}")
    hint = "pass --versions to choose other releases"
    if missed := [row for row in rows if not row.result]:
        message = (
            f"{patch.id} was not tried on {len(missed)} of {len(rows)} releases: {listed(missed)}"
        )
        yield Error(UNAVAILABLE, f"{message}\nhint: {hint}")
    elif not rows:
        selected = " or ".join(versions or patch.gate.versions)
        message = f"{patch.id} was not tried: no release is in {selected}"
        yield Error(UNAVAILABLE, f"{message}\nhint: {hint}")
