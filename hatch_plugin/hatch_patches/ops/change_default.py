"""change-default: changes the default of a function's parameter."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from hatch_patches.model.change import Change
from hatch_patches.model.errors import did_you_mean
from hatch_patches.model.keys import DOTTED, IDENTIFIER, Params, required
from hatch_patches.ops.shared.base import COUNT, FILES, Found, Miss, Op
from hatch_patches.ops.shared.code_keys import EXPRESSION
from hatch_patches.ops.shared.misses import defining, definition_miss, miss_near
from hatch_patches.syntax.fitting import expression, fitted
from hatch_patches.syntax.nearest import Candidate
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import same
from hatch_patches.syntax.search import defaults_of, definitions, has_decorator
from hatch_patches.syntax.source import Definition


class ChangeDefault(Params):
    files = FILES
    within = required("within", DOTTED, "The function, such as `Class.method`.")
    name = required("name", IDENTIFIER, "The parameter.")
    value = required("value", EXPRESSION, "Its new default.")
    count = COUNT


def _defaults(definition: Definition) -> dict[str, ast.expr]:
    if isinstance(definition, ast.ClassDef) or has_decorator(definition, "overload"):
        return {}
    return defaults_of(definition)


def _find(edit: ChangeDefault, path: str, package: Package) -> Found:
    source = package.source(path)
    targets, fixed, splices = [], [], []
    for function in definitions(source, edit.within):
        default = _defaults(function).get(edit.name)
        if same(default, expression(edit.value)):
            fixed.append(function.lineno)
        elif default:
            targets.append(function.lineno)
            splices.append(fitted(source, function, default, edit.value))
    change = Change(path, tuple(splices)) if splices else None
    return Found(targets, fixed, change)


def _miss(edit: ChangeDefault, paths: Sequence[str], package: Package) -> Miss:
    within = edit.within
    expected = f"a default for `{edit.name}` in `{within}`"
    for source in defining(within, paths, package):
        for node in reversed(definitions(source, within)):
            if isinstance(node, ast.ClassDef):
                hint = f"`{within}` is a class: name a method, such as `{within}.__init__`"
            elif _defaults(node):
                hint = did_you_mean(edit.name, _defaults(node))
            else:
                hint = "no parameter has a default; `replace-definition` can give it one"
            last = max(node.body[0].lineno - 1, node.lineno)
            return miss_near(expected, Candidate("", source, node.lineno, last), hint)
    return definition_miss(expected, within, paths, package) or Miss(expected)


OP = Op("Changes a parameter's default.", ChangeDefault, _find, _miss)
