"""The tests that decide whether code runs, and those whose outcome is known without running it."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise, takewhile
from typing import Any

from hatch_patches.analysis.modules.dynamic_names import may_supply
from hatch_patches.analysis.modules.imports import STAR
from hatch_patches.analysis.modules.library import Library
from hatch_patches.analysis.names.guards import is_type_checking
from hatch_patches.analysis.names.scopes import Scope, Scopes, position, word
from hatch_patches.syntax.package import Package

# Another distribution's source is not at hand for a wheel or a release. These are its interface.
_PUBLISHED_FLAGS = {"PY2": False, "PY3": True}
_PUBLISHES_FLAGS = re.compile(r"(.*\.)?six|future\.utils")
_MOST_STEPS = 4
_MOST_BRANCHES = 3
_OPERATORS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def conditions(scopes: Scopes, node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """The tests that decide whether a node is evaluated, each with the outcome that it needs."""
    for part, holder in pairwise(scopes.ancestors(node)):
        match holder:
            case ast.If() | ast.While() if isinstance(part, ast.stmt):
                yield holder.test, scopes.source.block_of[part].body is holder.body
            case ast.IfExp() if part is not holder.test:
                yield holder.test, part is holder.body
            case ast.BoolOp():
                earlier = takewhile(partial(operator.is_not, part), holder.values)
                yield from ((test, isinstance(holder.op, ast.And)) for test in earlier)


def is_dead(scopes: Scopes, node: ast.AST, package: Package, steps: int = 0) -> bool:
    """Whether a test keeps the target from ever evaluating a node."""
    tests = conditions(scopes, node)
    return any(outcome(scopes, test, package, steps) is (not holds) for test, holds in tests)


def asks_environment(test: ast.expr, scope: Scope) -> bool:
    """Whether a test reads no variable of a call, and so can only ask where the code runs."""
    names = [node.id for node in ast.walk(test) if isinstance(node, ast.Name)]
    return "__name__" not in names and not any(scope.owner(name).function for name in names)


def outcome(scopes: Scopes, test: ast.expr, package: Package, steps: int = 0) -> bool | None:
    """`truth`, where a flag is worth the version test that the distribution has assigned to it."""
    return truth(test, package.python, lambda name: _flag(scopes, name, package, steps))


def _flag(scopes: Scopes, dotted: str, package: Package, steps: int) -> bool | None:
    """The outcome of a module's variable that the target binds once, and nothing else may."""
    name, dot, attributes = dotted.partition(".")
    every = scopes.module.bindings.get(name) or [star.alias for star in scopes.stars[-1:]]
    if steps == _MOST_STEPS or len(every) > _MOST_BRANCHES:
        return None
    steps += 1
    bindings = [n for n in every if len(every) == 1 or not is_dead(scopes, n, package, steps)]
    if len(bindings) != 1:
        return None
    found, statement = None, scopes.parent[bindings[0]]
    if imported := scopes.import_of(bindings[0]):
        origin = f"{imported.module}.{name}" if imported.name == STAR else imported.target
        found = _imported_flag(origin + dot + attributes, package, steps)
    elif isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value and not dot:
        # A constant that no version test has chosen is a setting, which users may change.
        is_setting = isinstance(statement.value, ast.Constant) and len(every) == 1
        found = None if is_setting else outcome(scopes, statement.value, package, steps)
    if found is None or _may_be_rebound(scopes, bindings[0], name, package):
        return None
    package.flags_trusted += 1
    return found


def _may_be_rebound(scopes: Scopes, binding: ast.AST, name: str, package: Package) -> bool:
    """By a later star import, in a function, or from another file."""
    signs = f".{name}=".encode(), f".{name} =".encode(), b"setattr("
    others = (package.read(path) or b"" for path in package.modules_with([name]))
    return (
        any(position(star.statement) > position(binding) for star in scopes.stars)
        or any(scope.outer and name in scope.bindings for scope in scopes.mentioning(word(name)))
        or any(
            may_supply(data.decode("latin-1"), scopes.source.module, name)
            for data in others
            if any(sign in data for sign in signs)
        )
    )


def _imported_flag(dotted: str, package: Package, steps: int) -> bool | None:
    library, (module, _, name) = Library(package), dotted.rpartition(".")
    if not (file := library.file(module)):
        return _PUBLISHED_FLAGS.get(name) if _PUBLISHES_FLAGS.fullmatch(module) else None
    is_handed_on = re.search(rf"import (\([^)]*|.*)\b{re.escape(name)}\b".encode(), file[1])
    home = (is_handed_on or re.search(rb"version_info|PY[23]", file[1])) and library.scopes(module)
    return _flag(home, name, package, steps) if home else None


def truth(
    test: ast.expr, python: tuple[int, int], flag: Callable[[str], bool | None] = lambda _: None
) -> bool | None:
    """What a test always is when this Python runs the code; None if that depends."""
    match test:
        case ast.Constant():
            return bool(test.value)
        case ast.UnaryOp(op=ast.Not()):
            return None if (inner := truth(test.operand, python, flag)) is None else not inner
        case ast.BoolOp():
            decisive = isinstance(test.op, ast.Or)
            outcomes = [truth(value, python, flag) for value in test.values]
            return decisive if decisive in outcomes else None if None in outcomes else not decisive
        case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in _OPERATORS:
            actual, wanted = _version(left, python), _numbers(right)
            if actual is None or type(actual) is not type(wanted):
                return None
            if isinstance(wanted, tuple) and wanted[2:] and wanted[:2] == python:
                return None  # It asks for a bug-fix release.
            return _OPERATORS[type(op)](actual, wanted)
        case ast.Name() | ast.Attribute():
            return False if is_type_checking(test) else flag(ast.unparse(test))
    return None


def _version(node: ast.expr, python: tuple[int, int]) -> tuple[int, ...] | int | None:
    """The value of `sys.version_info`, or of the usual parts of it."""
    if not isinstance(node, ast.Subscript | ast.Attribute | ast.Name):
        return None
    owner, found, part = ast.unparse(node).partition("version_info")
    major, minor = python
    parts: dict[str, tuple[int, ...] | int] = {"": (*python, 0), "[:2]": python, "[0:2]": python}
    parts |= {"[:3]": (*python, 0), "[0]": major, ".major": major, "[1]": minor, ".minor": minor}
    return parts.get(part) if found and owner in ("sys.", "") else None


def _numbers(node: ast.expr) -> tuple[int, ...] | int | None:
    """The value of a whole number, or of a tuple of them."""
    if isinstance(node, ast.Tuple):
        numbers = [number for number in map(_numbers, node.elts) if isinstance(number, int)]
        return tuple(numbers) if len(numbers) == len(node.elts) else None
    return node.value if isinstance(node, ast.Constant) and type(node.value) is int else None
