"""Fits each use of a function's result to a replacement that returns a longer named tuple."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hatch_patches.analysis.names.scopes import Def
from hatch_patches.diagnose.fix.editing.edits import replacing
from hatch_patches.diagnose.fix.editing.moves import Move
from hatch_patches.diagnose.fix.remedy import Unfit
from hatch_patches.diagnose.fix.uses import Use
from hatch_patches.drafts.writing import Table


def adaptations(move: Move, reads: Sequence[Use]) -> list[Table]:
    """The edits that one file needs beside the change of name. Raises Unfit."""
    places: dict[tuple[str, str], list[ast.AST]] = defaultdict(list)
    for read in reads:
        use = read.reaching(move.old)
        if use and not use.is_guarded:
            if not (use.call or _is_fallback_for(move, use)):
                raise _unfit(move, use, use.node)
            for node, new in _changes(move, use, use.call) if use.call else ():
                places[ast.unparse(node), new].append(node)
    scopes = reads[0].scopes if reads else None
    return [
        edit
        for (find, new), nodes in places.items()
        if scopes
        for edit in replacing(scopes, nodes, find, new)
    ]


def _is_fallback_for(move: Move, use: Use) -> bool:
    """Whether it is the `old` of `getattr(module, "new", old)`, and so is as good as the new."""
    match use.parent:
        case ast.Call(ast.Name("getattr"), [_, ast.Constant(name), default]):
            return default is use.node and move.new.endswith(f".{name!s}")
    return False


def _changes(move: Move, use: Use, result: ast.expr) -> Iterator[tuple[ast.AST, str]]:
    """What to change where an expression has the result: each node, and its new code."""
    fields, size = dict(move.fields), len(move.fields)
    match parent := use.scopes.parent[result]:
        case ast.Attribute(attr=field) if field in fields:
            if fields[field] != field:
                yield parent, ast.unparse(ast.Attribute(result, fields[field]))
        case ast.Subscript(slice=ast.Constant(int(index))) if index < size:
            pass
        case ast.Subscript(slice=ast.Slice(None | ast.Constant(), ast.Constant(int(end)))) if (
            end <= size
        ):
            pass
        case ast.Assign(targets=[ast.Tuple() | ast.List()]) | ast.Starred():
            yield result, f"{ast.unparse(result)}[:{size}]"
        case ast.Assign(targets=[ast.Name(name)]) if isinstance(use.scope.node, Def):
            if isinstance(result, ast.Name):
                raise _unfit(move, use, result)
            for node, scope in use.scopes.reads(name):
                if scope.owner(name) is use.scope:
                    yield from _changes(move, use, node)
        case ast.Expr():
            pass
        case _:
            raise _unfit(move, use, result)


def _unfit(move: Move, use: Use, node: ast.expr) -> Unfit:
    place = f"{use.path}:{node.lineno}"
    return Unfit(f"{place}: {move.new} returns another shape, and there is no telling if it fits")
