"""A module's `__all__`, and the names that `import *` takes from it."""

import ast
from typing import NamedTuple

from hatch_patches.analysis.names.scopes import Scopes

_WITH_VALUE = ast.Expr | ast.Assign | ast.AnnAssign | ast.AugAssign


class Exports(NamedTuple):
    """A module's `__all__`."""

    listed: dict[str, int]
    """The names in it, with their lines."""
    computed: int | None
    """A line where it gets names that are not written out."""


def exports(scopes: Scopes) -> Exports | None:
    """What the statements that assign or change `__all__` put in it; None if there is none."""
    bindings = scopes.bindings("__all__", scopes.module)
    if not bindings:
        return None
    assignments = [scopes.statement(binding.node) for binding in bindings]
    readers = [scopes.statement(read.node) for read in scopes.global_reads("__all__")]
    calls = [statement for statement in readers if isinstance(statement, ast.Expr)]
    listed, computed = {}, None
    for statement in dict.fromkeys([*assignments, *calls]):
        value = statement.value if isinstance(statement, _WITH_VALUE) else None
        for node in ast.walk(value or statement):
            match node:
                case ast.Constant(value=str(text)):
                    listed.update(dict.fromkeys(text.replace(",", " ").split(), node.lineno))
                case ast.Name(id="__all__"):
                    pass
                case ast.Name() | ast.alias() | ast.BinOp(left=ast.Constant()):
                    computed = statement.lineno
    return Exports(listed, computed)


def star_takes(declared: Exports | None, name: str) -> bool:
    """Whether `import *` may take this name from a module that has it, given its `__all__`."""
    if declared is None:
        return not name.startswith("_")
    return name in declared.listed or declared.computed is not None
