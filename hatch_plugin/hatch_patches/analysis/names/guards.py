"""The conditions under which code runs: `TYPE_CHECKING`, `__main__`, a platform, a `try`."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Callable

from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.syntax.pattern import last_name

_PLATFORM = re.compile(
    r"(?i)platform|os name|uname|win(32|dows)|\b_?(is_?)?(win|mac|osx|nt)\b|darwin|macos"
    r"|linux|posix|cygwin|pypy|jython|emscripten|wasi"
)
_IMPORT_ERRORS = re.compile("ImportError|ModuleNotFoundError")
_OTHER_ERRORS = frozenset(
    name
    for name, error in vars(builtins).items()
    if isinstance(error, type) and issubclass(error, BaseException)
    if not issubclass(ModuleNotFoundError, error)
)


def is_type_checking(test: ast.expr, *, any_prefix: bool = False) -> bool:
    """Whether a test is `TYPE_CHECKING` or `x.TYPE_CHECKING`.

    `any_prefix` admits `_TYPE_CHECKING` and the like, which is too much of a guess for a rewrite.
    """
    name = last_name(test)
    return name.endswith("TYPE_CHECKING") if any_prefix else name == "TYPE_CHECKING"


def _is_main(test: ast.expr) -> bool:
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
    return _guard(scopes, node, _is_main)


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


def mentions_main(test: ast.expr) -> bool:
    """Whether a test has to do with `__main__` in any way, so that an import may skip its body."""
    return "__main__" in _words(test)


def tests_platform(test: ast.expr) -> bool:
    """Whether a test seems to ask for the operating system or the Python implementation."""
    return bool(_PLATFORM.search(_words(test)))


def expects_import_error(handler: ast.ExceptHandler) -> bool:
    """Whether an `except` is bare, or names ImportError or ModuleNotFoundError."""
    return not handler.type or bool(_IMPORT_ERRORS.search(_words(handler.type)))


def may_catch_import_error(handler: ast.ExceptHandler) -> bool:
    """False only if an `except` names builtin exceptions that a failed import does not raise."""
    return not handler.type or not _OTHER_ERRORS.issuperset(_words(handler.type).split())


def guards_what_follows(statement: ast.stmt) -> bool:
    """Whether a module may stop here on purpose, or changes where later imports look."""
    match statement:
        case ast.Raise():
            return True
        case ast.Assert(test=test):
            return tests_platform(test)
        case ast.If(test=test, body=body, orelse=orelse):
            stops = any(map(_stops, [*body, *orelse])) and tests_platform(test)
            return stops or any(map(_extends_path, body))
    return _extends_path(statement)


def _stops(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Raise) or _called(statement) in ("exit", "skip")


def _extends_path(statement: ast.stmt) -> bool:
    called = _called(statement)
    if called in ("insert", "append", "extend"):
        return "sys path" in _words(statement)
    return called == "addsitedir"


def _called(statement: ast.stmt) -> str:
    """The `f` of `a.f()` and of `x = a.f()`; empty for other statements."""
    if isinstance(statement, (ast.Expr, ast.Assign, ast.AnnAssign, ast.AugAssign)):
        return last_name(statement.value.func) if isinstance(statement.value, ast.Call) else ""
    return ""


def _words(root: ast.AST) -> str:
    """The names and strings in an expression, in the order of the text."""
    words, pending = [], [root]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            words.append(node.value)
        elif name := last_name(node):
            words.append(name)
        pending += ast.iter_child_nodes(node)
    return " ".join(reversed(words))
