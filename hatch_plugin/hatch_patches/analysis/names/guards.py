"""Code that an import does not run: under `TYPE_CHECKING`, or for a script."""

from __future__ import annotations

import ast
from collections.abc import Callable

from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.syntax.pattern import last_name


def is_type_checking(test: ast.expr) -> bool:
    """Whether a test is `TYPE_CHECKING` or `x.TYPE_CHECKING`."""
    return last_name(test) == "TYPE_CHECKING"


def is_main(test: ast.expr) -> bool:
    """Whether a test is `__name__ == "__main__"`, either way round."""
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
        case ast.Compare(ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")]):
            return True
    return False


def type_checking_guard(scopes: Scopes, node: ast.AST) -> ast.If | None:
    """The `if TYPE_CHECKING:` whose body holds a node."""
    return _guard(scopes, node, is_type_checking)


def main_guard(scopes: Scopes, node: ast.AST) -> ast.If | None:
    """The `if __name__ == "__main__":` whose body holds a node."""
    return _guard(scopes, node, is_main)


def never_at_import(scopes: Scopes, node: ast.AST) -> bool:
    """Whether a node is only for type checkers, or for when the file is run as a script."""
    return bool(type_checking_guard(scopes, node) or main_guard(scopes, node))


def _guard(scopes: Scopes, node: ast.AST, is_wanted: Callable[[ast.expr], bool]) -> ast.If | None:
    """The innermost `if` whose body holds a node, and runs only if a wanted test is true."""

    def requires(test: ast.expr) -> bool:
        if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
            return any(map(requires, test.values))
        return is_wanted(test)

    for statement in scopes.ancestors(node):
        if isinstance(statement, ast.stmt):
            owner, body = scopes.source.block_of[statement]
            if isinstance(owner, ast.If) and body is owner.body and requires(owner.test):
                return owner
    return None
