"""`defer-import`: moves a module-level import into the functions that use it."""

from __future__ import annotations

from collections.abc import Sequence

from hatch_patches.model.keys import FLAG, IDENTIFIER, MODULE, WORD, BadValue, Key, one_or_more
from hatch_patches.model.patch import Edit
from hatch_patches.ops.shared.base import COUNT, FILES, Found, Miss, Op
from hatch_patches.syntax.package import Package


def _find(edit: Edit, path: str, package: Package) -> Found:
    from hatch_patches.ops.defer_import.targets import find

    return find(edit, path, package)


def _miss(edit: Edit, paths: Sequence[str], package: Package) -> Miss:
    from hatch_patches.ops.defer_import.targets import miss

    return miss(edit, paths, package)


def _validate(edit: Edit) -> None:
    if edit["module"] == "__future__":
        raise BadValue("cannot move a `__future__` import", "it must stay first in its file")


OP = Op(
    "Moves a module-level import into the functions that use it.",
    (
        FILES,
        COUNT,
        Key("module", MODULE, "The module that the file imports from, or as.", required=True),
        Key("names", one_or_more(IDENTIFIER), "Only these names. Default: all.", default=()),
        Key("keep-attributes", FLAG, "The names stay attributes of the module.", default=False),
        Key("message", WORD, "The text of the ImportError when a deferred import fails."),
    ),
    _find,
    _miss,
    _validate,
)
