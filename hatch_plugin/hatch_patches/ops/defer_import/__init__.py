"""`defer-import`: moves a module-level import into the functions that use it."""

from __future__ import annotations

from collections.abc import Sequence

from hatch_patches.model.keys import BadValue
from hatch_patches.ops.defer_import.params import DeferImport
from hatch_patches.ops.shared.base import Found, Miss, Op
from hatch_patches.syntax.package import Package


def _find(edit: DeferImport, path: str, package: Package) -> Found:
    from hatch_patches.ops.defer_import.targets import find

    return find(edit, path, package)


def _miss(edit: DeferImport, paths: Sequence[str], package: Package) -> Miss:
    from hatch_patches.ops.defer_import.targets import miss

    return miss(edit, paths, package)


def _validate(edit: DeferImport) -> None:
    if edit.module == "__future__":
        raise BadValue("cannot move a `__future__` import", "it must stay first in its file")


OP = Op(
    "Moves a module-level import into the functions that use it.",
    DeferImport,
    _find,
    _miss,
    _validate,
    knows_users=True,
)
