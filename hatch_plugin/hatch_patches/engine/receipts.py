"""What the tool gives the guard: its files, and the receipts that show that `apply` has run."""

from __future__ import annotations

import marshal
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hatch_patches.engine.request import Request
from hatch_patches.in_target import guard
from hatch_patches.in_target.guard.state import (
    RECEIPTS,
    Receipt,
    SitePackages,
    beside,
    checksum,
    read,
    read_receipts,
)
from hatch_patches.model.patch import Patch, normalized


def guard_files(package: str) -> dict[str, bytes]:
    """A copy of the guard under this name, by the paths in site-packages."""
    source = Path(guard.__file__).parent
    files = {f"{package}/{file.name}": file.read_bytes() for file in sorted(source.glob("*.py"))}
    files[f"{package}.pth"] = f"import {package}; {package}.start()\n".encode()
    files[f"{package}.start"] = f"{package}:start\n".encode()  # Python 3.15 reads this instead.
    return files


def receipt_for(patch: Patch) -> Receipt:
    """A receipt that holds wherever the ledger has the patch, for any release."""
    bounds = {"0.dev0", *(bound for edit in patch.edits for bound in edit.span if bound)}
    names = ["", *filter(None, (edit.values.get("source") for edit in patch.edits))]
    return Receipt(
        project=None,
        id=patch.id,
        packages=patch.packages,
        digests=tuple(sorted({patch.for_release(version).digest for version in bounds})),
        versions={},
        checksums={name: checksum(beside(str(patch.file), name)) for name in names},
    )


class Receipts:
    """Made before a run, so that a patch file that is saved during the run gets no receipt."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._blank = [(p, receipt_for(p)) for p in request.patches if request.is_about(p.id)]

    def leave(self) -> None:
        """After a run that has succeeded. An environment that cannot be written gets none."""
        # With links unresolved, as the guard sees them: a project's .venv may be one.
        for folder in self._request.environment.interpreter.search_path:
            with suppress(OSError):
                site = SitePackages(folder)
                if site.guards or folder.endswith("-packages"):  # Where a guard may yet come.
                    self._leave_in(site)

    def _leave_in(self, site: SitePackages) -> None:
        owners = {id: own.project for own in site.projects for id in own.ids.values()}
        at_home = Path(site.home, "patches").resolve()
        inside, outside = [], []
        for patch, blank in self._blank:
            is_here = not site.infos.keys().isdisjoint(patch.packages)
            target = self._request.environment.target(patch.packages)
            if is_here and not (target and target.root.samefile(site.folder)):
                continue  # The run was about another copy.
            receipt = Receipt(**vars(blank))
            receipt.versions = {name: site.infos.get(name) for name in _asked_about(patch)}
            receipt.digests = blank.digests if site.has_applied(blank) else ()
            if patch.id in owners or (patch.project and is_here):
                receipt.project = patch.project or owners[patch.id]
                inside.append(receipt)
            elif is_here:  # The project may come later, as in an image.
                receipt.project = "" if at_home in Path(str(patch.file)).resolve().parents else None
                outside.append(receipt)
        # A guard that comes later can read a ledger, but not why a patch was skipped or kept.
        if not (site.guards or self._request.keep_orphans) and all(r.digests for r in outside):
            outside = []
        ids, present = self._request.ids, {own.project for own in site.projects}
        for folder, new in ((site.folder, inside), (os.path.dirname(site.folder), outside)):
            # A deleted patch is remembered until a run has had to decide about orphans.
            kept = [
                old
                for old in read_receipts(folder)
                if old.project not in present or old.id in owners or (ids and old.id not in ids)
            ]
            if kept or new or site.projects:
                _save(folder, [*kept, *new])


def _asked_about(patch: Patch) -> list[str]:
    requirements = (*patch.gate.when, *patch.gate.when_any, *patch.gate.unless)
    names = (re.split(r"[^\w.-]", requirement.strip())[0] for requirement in requirements)
    return [*patch.packages, *map(normalized, names)]


def _save(folder: str, receipts: Iterable[Receipt]) -> None:
    latest = {(receipt.id, receipt.packages): vars(receipt) for receipt in receipts}
    file, data = os.path.join(folder, RECEIPTS), marshal.dumps(list(latest.values()), 2)
    if data != read(file):
        with open(f"{file}.new", "wb") as stream:
            stream.write(data)
        os.chmod(stream.name, 0o644)
        os.replace(stream.name, file)
