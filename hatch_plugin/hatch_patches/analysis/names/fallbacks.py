"""Whether code expects that a name may be missing: by a `try`, or by a test of a version."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from hatch_patches.analysis.names.guards import is_type_checking, tests_platform
from hatch_patches.analysis.names.scopes import Def, Scopes
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import Try

_LOOKUP_ERRORS = re.compile(r"(Import|ModuleNotFound|Attribute|Name|Type)Error")
_ASKS_FOR_A_FEATURE = re.compile(
    r"(?i:version|hasattr|find_spec|\bdir\(|(\b|_)(is_?)?py(thon)?_?\d)"
    r"|\b_?(HAS|HAVE|IS)_|\b[A-Z_]{2,}_?\d+|(?i:_(lt|gt|ge|le|lte|gte)_?\d)"
)
_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def is_guarded(scopes: Scopes, node: ast.AST, python: tuple[int, int]) -> bool:
    """Whether a node may fail or be skipped on purpose. A test that `python` passes is none."""
    is_called_later = False
    for part, holder in pairwise(scopes.ancestors(node)):
        match holder:
            case ast.If() | ast.IfExp() if part is not holder.test:
                in_body = part in holder.body if isinstance(holder, ast.If) else part is holder.body
                outcome = _outcome(holder.test, python)
                if _is_feature_test(holder.test) if outcome is None else outcome != in_body:
                    return True
            case ast.BoolOp(values=values) if isinstance(part, ast.expr):
                if any(map(_is_feature_test, values[: values.index(part)])):
                    return True
            case ast.ExceptHandler() if part is not holder.type:
                if _expects_failure(holder.type, is_short=True):
                    return True
            case ast.With(items=items, body=body) if part in body and not is_called_later:
                calls = [item.context_expr for item in items]
                if any(_suppresses(call, len(body) == 1) for call in calls):
                    return True
            case _ if isinstance(holder, Try) and part in holder.body and not is_called_later:
                if _falls_back(holder):
                    return True
        is_called_later = is_called_later or (isinstance(holder, Def) and part in holder.body)
    return False


def is_probed(scopes: Scopes, node: ast.expr, python: tuple[int, int]) -> bool:
    """Whether the guard around an expression is about that very thing, and not just around it."""
    words = re.findall(r"\w+", ast.unparse(node))

    def is_about_it(*parts: ast.AST) -> bool:
        return any(re.search(rf"\b({words[0]}|{words[-1]})\b", ast.unparse(p)) for p in parts)

    for part, holder in pairwise(scopes.ancestors(node)):
        match holder:
            case ast.If(test=test) | ast.IfExp(test=test) | ast.BoolOp(values=[test, *_]):
                asks = re.search(r"hasattr|\bdir\(", ast.unparse(test)) and is_about_it(test)
                if part is not test and (asks or _outcome(test, python) is False):
                    return is_guarded(scopes, node, python)
            case _ if isinstance(holder, Try):
                is_alone = isinstance(scopes.parent[node], ast.Expr | ast.Assign)
                others = holder.handlers if part in holder.body else holder.body
                if is_alone or is_about_it(*others):
                    return is_guarded(scopes, node, python)
    return is_for_other_pythons(scopes, node, python)


def is_for_other_pythons(scopes: Scopes, node: ast.AST, python: tuple[int, int]) -> bool:
    """Whether a node is in a branch that this Python's version rules out."""
    return any(
        _outcome(holder.test, python) is (part in holder.orelse)
        for part, holder in pairwise(scopes.ancestors(node))
        if isinstance(holder, ast.If) and part is not holder.test
    )


def _falls_back(statement: Any) -> bool:
    """Whether a `try` goes on after a failed lookup. One that only rewords the error does not."""
    return any(
        _expects_failure(handler.type, is_short=len(statement.body) <= 2)
        and not isinstance(handler.body[-1], ast.Raise)
        and _is_about_names(statement.body)
        for handler in statement.handlers
    )


def _is_about_names(body: list[ast.stmt]) -> bool:
    """Whether a block is short or imports. A long one is in a `try` for other reasons."""
    return len(body) <= 3 or any(isinstance(node, ast.Import | ast.ImportFrom) for node in body)


def _suppresses(manager: ast.expr, is_short: bool) -> bool:
    if isinstance(manager, ast.Call) and last_name(manager.func) in ("suppress", "raises"):
        return any(_expects_failure(error, is_short) for error in manager.args)
    return False


def _expects_failure(caught: ast.expr | None, is_short: bool) -> bool:
    if caught is None or last_name(caught) in ("Exception", "BaseException"):
        return is_short
    return bool(_LOOKUP_ERRORS.search(ast.unparse(caught)))


def _is_feature_test(test: ast.expr) -> bool:
    asks = _ASKS_FOR_A_FEATURE.search(ast.unparse(test))
    return bool(asks) or is_type_checking(test) or tests_platform(test)


def _outcome(test: ast.expr, python: tuple[int, int]) -> bool | None:
    """What a test of Python's version gives; None for any other test."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            outcome = _outcome(operand, python)
            return None if outcome is None else not outcome
        case ast.Compare(left, [comparison], [right]) if type(comparison) in _COMPARISONS:
            try:
                return _COMPARISONS[type(comparison)](_value(left, python), ast.literal_eval(right))
            except (ValueError, TypeError, IndexError):
                return None
    return {"PY2": False, "PY3": True}.get(last_name(test).upper().removeprefix("IS_"))


def _value(node: ast.expr, python: tuple[int, int]) -> Any:
    """The value of `sys.version_info` or of a part of it. Raises ValueError for anything else."""
    match node:
        case ast.Subscript(whole, ast.Slice(None, ast.Constant(int(end)))):
            return _value(whole, python)[:end]
        case ast.Subscript(whole, ast.Constant(int(index))):
            return _value(whole, python)[index]
        case ast.Attribute(whole, "major" | "minor" as part):
            return _value(whole, python)[0 if part == "major" else 1]
    if ast.unparse(node) not in ("sys.version_info", "version_info"):
        raise ValueError
    return (*python, 99)
