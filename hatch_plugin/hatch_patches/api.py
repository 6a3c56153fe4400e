"""The public functions. The command line and the build hook are thin callers of these."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, TypedDict

from hatch_patches.model.errors import PatchesError, unencodable
from hatch_patches.targets.opening import Opening, StrPath

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from hatch_patches.engine.request import Request
    from hatch_patches.model.report import Report


class Where(TypedDict, total=False):
    """The keywords that every function takes. One value may stand for a list."""

    patches: StrPath | Sequence[StrPath]
    """Folders and files of patches. With no source at all: the project's."""
    shipped_by: str | Sequence[str]
    """Installed projects whose shipped patches to use, as with `--from`."""
    catalog: bool
    python: StrPath | None
    """An interpreter or an environment's folder."""
    path: StrPath | Sequence[StrPath]
    """Folders made by `pip install --target`."""
    isolated: bool
    """Keeps this process's PYTHONPATH and PYTHONNOUSERSITE from the target."""
    built_project: str
    """For the build hook: the project whose patches these are."""
    allow_empty: bool
    allow_editable: bool


def apply(
    ids: str | Sequence[str] = (),
    *,
    dry_run: bool = False,
    strict: bool = False,
    checks: bool = True,
    prune: bool = False,
    keep_orphans: bool = False,
    force: bool = False,
    **where: Unpack[Where],
) -> Report:
    """Applies the patches, all or nothing. Look at the report's `ok`."""
    if prune and keep_orphans:
        raise PatchesError("--prune and --keep-orphans are opposites", "give one of them")
    with _open(ids, where, writes=not dry_run) as request:
        from hatch_patches.engine import receipts, run

        request = request._replace(prune=prune, keep_orphans=keep_orphans, force=force)
        for_the_guard = receipts.Receipts(request)
        report = run.apply(request, strict=strict, checks=checks, dry_run=dry_run)
        if report.ok and not dry_run:
            for_the_guard.leave()
        return report


def verify(
    ids: str | Sequence[str] = (),
    *,
    strict: bool = False,
    checks: bool = True,
    keep_orphans: bool = False,
    **where: Unpack[Where],
) -> Report:
    """Reports, as `ok`, whether the environment is as the patches say. Writes nothing."""
    with _open(ids, where) as request:
        from hatch_patches.engine import run

        return run.verify(request._replace(keep_orphans=keep_orphans), strict=strict, checks=checks)


def status(ids: str | Sequence[str] = (), **where: Unpack[Where]) -> Report:
    """Reports each patch's state, and is `ok` whatever they are."""
    with _open(ids, where) as request:
        from hatch_patches.engine import run

        return run.status(request)


def diff(ids: str | Sequence[str] = (), **where: Unpack[Where]) -> Report:
    """Reports, as `diff`, the change from the original files to the patched ones."""
    with _open(ids, where) as request:
        from hatch_patches.engine import run

        return run.diff(request)


def revert(ids: str | Sequence[str] = (), *, force: bool = False, **where: Unpack[Where]) -> Report:
    """Takes the patches out, all or nothing. Others in the same files stay."""
    with _open(ids, where, writes=True, from_ledger=bool(ids)) as request:
        from hatch_patches.engine import run

        return run.revert(request._replace(force=force))


def _listed(value: StrPath | Sequence[StrPath]) -> list[str]:
    values = [value] if isinstance(value, str | os.PathLike) else value
    return [os.fspath(item) for item in values]


@contextmanager
def _open(
    ids: str | Sequence[str], where: Where, *, writes: bool = False, from_ledger: bool = False
) -> Iterator[Request]:
    for name in where.keys() - Where.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
    paths = _listed(where.get("path", ()))
    names = _listed(ids)
    with Opening(where.get("python"), paths, where.get("isolated", False)) as opening:
        # Importing the engine takes as long as the target interpreter needs to answer.
        import_module("hatch_patches.engine.run")
        from hatch_patches.engine.request import Request
        from hatch_patches.engine.sources import Sources, load, packages_of
        from hatch_patches.model.patch import normalized
        from hatch_patches.write.lock import locked

        try:
            sources = Sources(
                _listed(where.get("patches", ())),
                _listed(where.get("shipped_by", ())),
                where.get("catalog", False),
            )
            # The ledger knows enough to revert a patch whose file is gone.
            is_enough = from_ledger and sources.is_absent
            patches = [] if is_enough else load(sources, names, opening.environment)
            if built := where.get("built_project"):
                patches = [patch._replace(project=normalized(built)) for patch in patches]
            environment = opening.environment(packages_of(patches))
            with locked(environment.folders, exclusive=writes):
                yield Request(
                    environment.afresh(),
                    patches,
                    names,
                    projects=list(map(normalized, [built] if built else sources.projects)),
                    is_build=bool(built),
                    allow_empty=where.get("allow_empty", False),
                    allow_editable=where.get("allow_editable", False),
                )
        except UnicodeEncodeError as error:
            raise unencodable(error) from None
        except OSError as error:
            hint = "check that this user may read the patches and use the environment"
            raise PatchesError(str(error), hint, exit_code=1) from None
