"""Whether a failure is handled: by an `except`, or by a `with` such as `suppress(KeyError)`."""

import ast
import builtins
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from hatch_patches.analysis.names.scopes import Def, Scopes
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import Try


class Handler(NamedTuple):
    kinds: Sequence[str]
    """The names of the exceptions that it catches."""
    body: Sequence[ast.stmt]
    guarded: Sequence[ast.stmt]

    def catches(self, error: type[Exception]) -> bool | None:
        """None if that depends on a class that is not built in."""
        classes = list(map(_builtin_exception, self.kinds))
        if any(kind and issubclass(error, kind) for kind in classes):
            return True
        return None if None in classes else False

    @property
    def raises(self) -> bool:
        """Whether it only raises again, perhaps in other words."""
        return any(isinstance(last, ast.Raise) for last in self.body[-1:])


def handlers_of(statement: ast.AST) -> Iterator[Handler]:
    """The handlers that a statement has for its own body."""
    if isinstance(statement, Try):
        for clause in statement.handlers:
            kinds = clause.type.elts if isinstance(clause.type, ast.Tuple) else [clause.type]
            names = [last_name(kind) if kind else "BaseException" for kind in kinds]
            yield Handler(names, clause.body, statement.body)
    elif isinstance(statement, ast.With | ast.AsyncWith):
        managers = [item.context_expr for item in statement.items]
        for call in (manager for manager in managers if isinstance(manager, ast.Call)):
            # A manager that is given an exception is there to catch it, as `pytest.raises` is.
            names = list(map(last_name, call.args))
            if last_name(call.func) == "suppress" or any(map(_builtin_exception, names)):
                yield Handler(names, (), statement.body)


def handlers_around(scopes: Scopes, node: ast.AST) -> Iterator[Handler]:
    """The handlers in its own function that an exception of a node would meet, in that order."""
    for part, holder in pairwise(scopes.ancestors(node)):
        if isinstance(holder, Def) and isinstance(part, ast.stmt):
            return
        yield from (handler for handler in handlers_of(holder) if part in handler.guarded)


def survived_by(scopes: Scopes, node: ast.AST, error: type[Exception]) -> Handler | None:
    """The handler that goes on after a node raises the error, if one is sure to."""
    found = next((h for h in handlers_around(scopes, node) if h.catches(error)), None)
    return None if not found or found.raises else found


def may_catch_failed_import(statement: ast.AST) -> bool:
    """Whether an import that fails in a statement's body may go unnoticed."""
    return any(found.catches(ModuleNotFoundError) is not False for found in handlers_of(statement))


def _builtin_exception(name: str) -> type[BaseException] | None:
    found = getattr(builtins, name, None)
    return found if isinstance(found, type) and issubclass(found, BaseException) else None
