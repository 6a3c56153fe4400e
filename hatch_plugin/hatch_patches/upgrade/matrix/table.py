"""The matrix itself: a row for each patch and release, and the versions that fit."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from hatch_patches.model.patch import Patch
from hatch_patches.model.report import Error, Result, problems_as_json
from hatch_patches.model.state import State
from hatch_patches.model.versions import in_range
from hatch_patches.releases.index import Index, opened, why_pip_refuses
from hatch_patches.releases.links import Release, Unavailable
from hatch_patches.targets.interpreter import Interpreter
from hatch_patches.upgrade.matrix.trial import try_patch

UNAVAILABLE = "unavailable"
_DOWNLOADS_AT_ONCE = 4


class Row(NamedTuple):
    patch: Patch
    release: Release
    state: str
    message: str
    result: Result | None = None
    """None if the release cannot be had."""

    @property
    def declared(self) -> bool:
        return in_range(self.patch.gate.versions, str(self.release.version))

    @property
    def ok(self) -> bool:
        """Whether `versions` is true of this release, as far as can be told."""
        excused = self.state == State.FIXED and not self.patch.required
        return not self.declared or excused or self.state in (State.PENDING, UNAVAILABLE)

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.patch.id,
            "package": self.release.package,
            "version": str(self.release.version),
            "state": self.state,
            "files": self.result.files if self.result else (),
            "message": self.message,
            "ok": self.ok,
            "declared": self.declared,
            **(problems_as_json(self.result) if self.result else {"code": UNAVAILABLE}),
        }

    def __str__(self) -> str:
        head = f"{self.state:<11} {self.release.version}"
        head += "" if self.declared else " (outside `versions`)"
        if self.ok:
            return f"{head}: {self.message.splitlines()[0]}"
        return "\n".join([head, *(f"    {line}" for line in self.message.splitlines())])


def ranges(rows: Sequence[Row], state: State) -> list[str]:
    """Specifiers for each unbroken run of releases in this state."""
    tried = (row for row in rows if row.state != UNAVAILABLE)
    runs = [list(run) for key, run in groupby(tried, lambda row: row.state) if key == state]
    ends = [(run[0].release.version.public, run[-1].release.version.public) for run in runs]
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
    interpreter: Interpreter | None,
    progress: Callable[[str], None],
) -> Matrix:
    """Tries each patch on the releases that `versions`, or else its own range, selects."""
    matrix, index = Matrix(), Index()
    wanted: dict[Release, list[Patch]] = {}
    listed = set()
    for package in packages:
        progress(f"listing the releases of {package}")
        try:
            releases, failures = index.listing(package)
        except Unavailable as error:
            matrix.errors.append(Error(UNAVAILABLE, str(error)))
            continue
        listed.add(package)
        matrix.warnings += [f"releases may be missing: {failure}" for failure in failures]
        for release in releases:
            mine = (patch for patch in patches if package in patch.packages)
            if chosen := [
                p for p in mine if in_range(versions or p.gate.versions, str(release.version))
            ]:
                wanted[release] = chosen

    def fetch(release: Release) -> Path:
        return index.download(release.best_wheel(interpreter.markers if interpreter else None))

    pool = ThreadPoolExecutor(_DOWNLOADS_AT_ONCE)
    try:
        downloads = [pool.submit(fetch, release) for release in wanted]
        for number, (release, download) in enumerate(zip(wanted, downloads, strict=True), 1):
            progress(f"[{number}/{len(wanted)}] {release.package} {release.version}")
            rows, refusal = _rows(release, download, wanted[release], interpreter)
            if refusal:
                matrix.warnings.append(f"{release.package} {release.version}: {refusal}")
            for row in rows:
                for warning in row.result.warnings if row.result else ():
                    matrix.warnings.append(f"{row.patch.id} on {release.version}: {warning}")
                matrix.columns.setdefault((row.patch.id, release.package), []).append(row)
    finally:
        pool.shutdown(cancel_futures=True)
    _conclude(matrix, patches, versions, listed)
    return matrix


def _rows(
    release: Release,
    download: Future[Path],
    patches: Sequence[Patch],
    interpreter: Interpreter | None,
) -> tuple[list[Row], str]:
    """A row for each patch, and a warning if pip would not fetch the release."""
    try:
        with opened(download.result(), release.package, str(release.version), interpreter) as files:
            results = [try_patch(files, patch, patches) for patch in patches]
            cause = why_pip_refuses(files)
    except Unavailable as error:
        return [Row(patch, release, UNAVAILABLE, str(error)) for patch in patches], ""
    refusal = f"pip 24.1 and later will not fetch it: {cause}" if cause else ""
    rows = []
    for result in results:
        message = "\n".join(map(str, result.problems)) or result.note or ", ".join(result.files)
        message += f" ({refusal})" if refusal and result.ok else ""
        rows.append(Row(result.definition, release, str(result.state), message, result))
    return rows, refusal


def _conclude(
    matrix: Matrix, patches: Sequence[Patch], versions: Sequence[str], listed: set[str]
) -> None:
    for patch in patches:
        rows = [row for row in matrix.rows if row.patch.id == patch.id]
        missed = sum(row.state == UNAVAILABLE for row in rows)
        if wrong := [f"{r.release.package} {r.release.version}" for r in rows if not r.ok]:
            more = f" and {len(wrong) - 3} more" if len(wrong) > 3 else ""
            message = f"{patch.id} does not fit {', '.join(wrong[:3])}{more}, inside its `versions`"
            hint = "narrow `versions` to what fits, or change the edits"
            matrix.errors.append(Error("gate-too-wide", f"{message}\nhint: {hint}"))
        elif missed == len(rows) and listed.intersection(patch.packages):
            selected = " or ".join(versions or patch.gate.versions)
            message = f"{patch.id} was not tried: no wheel in {selected} can be had"
            hint = "pass --versions to choose other releases"
            matrix.errors.append(Error(UNAVAILABLE, f"{message}\nhint: {hint}"))
        elif missed:
            matrix.warnings.append(f"{patch.id} was not tried on {missed} of {len(rows)} releases")
