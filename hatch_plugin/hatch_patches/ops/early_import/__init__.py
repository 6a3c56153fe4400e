"""`early-import`: imports a module before the file starts a thread that would race for it."""

from __future__ import annotations

from collections.abc import Sequence

from hatch_patches.model.keys import BadValue
from hatch_patches.ops.early_import.params import EarlyImport
from hatch_patches.ops.shared.base import Found, Miss, Op
from hatch_patches.syntax.package import Package


def _find(edit: EarlyImport, path: str, package: Package) -> Found:
    from hatch_patches.ops.early_import.rewrite import find

    return find(edit, path, package)


def _miss(edit: EarlyImport, paths: Sequence[str], package: Package) -> Miss:
    from hatch_patches.ops.early_import.rewrite import miss

    return miss(edit, paths, package)


def _validate(edit: EarlyImport) -> None:
    if edit.thread and edit.before:
        raise BadValue("has `thread`, `before` together", "give one of them, or neither")
    if edit.module == "__future__":
        raise BadValue("cannot add a `__future__` import", "use `add-import`")


OP = Op(
    "Imports a module before the file starts a thread at import.",
    EarlyImport,
    _find,
    _miss,
    _validate,
)
