"""A module-level `try` that imports something, and goes on without it if that fails."""

import ast
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from hatch_patches.analysis.evaluation.changes import LOGGING_METHODS
from hatch_patches.analysis.modules.imports import (
    STAR,
    Imported,
    ImportStatement,
    imported_by,
    variable_of,
)
from hatch_patches.analysis.names.builtin_names import ANY_BUILTIN
from hatch_patches.analysis.names.handlers import may_catch_failed_import
from hatch_patches.analysis.names.scopes import Scopes, position, written_name
from hatch_patches.syntax.source import Definition

_REACH_VARIABLES = ("globals", "locals", "vars", "eval", "exec", "setattr", "delattr")


class OptionalImport(NamedTuple):
    block: ast.Try
    defaults: tuple[ast.Assign, ...]
    """The statements before it that give its names a constant, as in `HAS_YAML = False`."""
    imports: tuple[Imported, ...]
    names: tuple[str, ...]
    """All that it binds, in the order of the text."""
    signs: frozenset[str]
    """The names that it always binds, and that are ready for use once they are bound."""

    def holds(self, scopes: Scopes, node: ast.AST) -> bool:
        """Whether a node stands in the block or in one of its defaults."""
        *_, outermost = scopes.ancestors(node)
        return outermost is self.block or outermost in self.defaults


def optional_import(scopes: Scopes, imported: Imported) -> OptionalImport | None:
    """The block around an import, if it survives its failure and does nothing but bind names."""
    *_, block = scopes.ancestors(imported.statement)
    if not isinstance(block, ast.Try) or not may_catch_failed_import(block):
        return None
    statements = list(_statements([block]))
    if imported.statement not in statements or not _only_binds(scopes, block):
        return None
    names = tuple(dict.fromkeys(name for node in statements for name in _bound_by(node)))
    defaults = tuple(
        statement
        for statement in scopes.source.tree.body
        if isinstance(statement, ast.Assign)
        and position(statement) < position(block)
        and isinstance(statement.value, ast.Constant)
        and all(isinstance(target, ast.Name) and target.id in names for target in statement.targets)
    )
    preset = [name for default in defaults for name in _bound_by(default)]
    if STAR in names or len(preset) > len(set(preset)) or _reads_a_default(block, set(preset)):
        return None
    imports = tuple(found for node in statements for found in imported_by(scopes.source, node))
    # Between `import a` and `import a.b`, another thread would find `a` without `a.b`.
    roots = Counter(imported.bound for imported in imports if imported.is_plain)
    signs = frozenset(name for name in {*preset, *_sure([block])} if roots[name] < 2)
    return OptionalImport(block, defaults, imports, names, signs)


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements of a block and of its `if`s and `try`s, in the order of the text."""
    for statement in body:
        yield statement
        if isinstance(statement, ast.If):
            yield from _statements([*statement.body, *statement.orelse])
        elif isinstance(statement, ast.Try):
            handlers = [node for handler in statement.handlers for node in handler.body]
            yield from _statements(
                [*statement.body, *handlers, *statement.orelse, *statement.finalbody]
            )


def _bound_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ImportStatement):
        return list(map(variable_of, statement.names))
    if isinstance(statement, ast.Assign):
        parts = (node for target in statement.targets for node in ast.walk(target))
        return [node.id for node in parts if isinstance(node, ast.Name)]
    return [statement.name] if isinstance(statement, Definition) else []


def _sure(body: list[ast.stmt]) -> set[str]:
    """The names that are bound on every way through a block."""
    names = set()
    for statement in body:
        names.update(_bound_by(statement))
        if isinstance(statement, ast.If):
            names |= _sure(statement.body) & _sure(statement.orelse)
        elif isinstance(statement, ast.Try):
            ways = [_sure(handler.body) for handler in statement.handlers]
            names |= _sure([*statement.body, *statement.orelse]).intersection(*ways)
            names |= _sure(statement.finalbody)
    return names


def _reads_a_default(block: ast.Try, preset: set[str]) -> bool:
    """Whether the block reads one of these names before its first statements have bound it."""
    for index, statement in enumerate([*block.body, *block.orelse]):
        bound = _sure([*block.body, *block.orelse][:index])
        if _names_read(statement) & (preset - bound):
            return True
    return any(_names_read(node) & preset for node in (*block.handlers, *block.finalbody))


def _names_read(root: ast.AST) -> set[str]:
    names = (node for node in ast.walk(root) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def _only_binds(scopes: Scopes, block: ast.Try) -> bool:
    """Whether running the block later would change nothing but its own variables."""
    fallbacks = {node for handler in block.handlers for node in _statements(handler.body)}
    for statement in _statements([block]):
        match statement:
            case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Try():
                is_fine = True
            case ast.If(test=test):
                is_fine = _is_pure(scopes, test)
            case ast.Assign(targets=targets, value=value):
                parts = (node for target in targets for node in ast.walk(target))
                is_plain = not any(
                    isinstance(node, ast.Attribute | ast.Subscript) for node in parts
                )
                # What a call returns may be the old value of a setting that it changes.
                is_computed = not isinstance(value, ast.Call) or written_name(value) in ANY_BUILTIN
                is_fine = is_plain and is_computed and _is_pure(scopes, value)
            case ast.Expr(value=ast.Call() as call):
                is_fine = _reports(call)
            case ast.Expr(value=ast.Attribute() | ast.Constant()):
                is_fine = True
            case ast.Raise():
                is_fine = statement not in fallbacks
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                is_fine = statement in fallbacks and not statement.decorator_list
            case _:
                is_fine = False
        if not is_fine:
            return False
    return True


def _reports(call: ast.Call) -> bool:
    """Whether a call is `print`, `warn`, or has the interface of `logging`, as other loggers do."""
    is_method = isinstance(call.func, ast.Attribute) and call.func.attr in LOGGING_METHODS
    return is_method or written_name(call) in ("print", "warn")


def _is_pure(scopes: Scopes, expression: ast.expr) -> bool:
    """Whether an expression binds nothing, and calls only what is imported or built in."""
    for node in ast.walk(expression):
        if isinstance(node, ast.NamedExpr):
            return False
        if isinstance(node, ast.Call):
            name = written_name(node)
            bindings = scopes.module.bindings.get(name.partition(".")[0], ())
            is_imported = not bindings or any(isinstance(found, ast.alias) for found in bindings)
            if not is_imported or name in _REACH_VARIABLES:
                return False
    return True
