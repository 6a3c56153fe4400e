"""The reads of a name that Python does not evaluate: in annotations, or for type checkers."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from hatch_patches.analysis.modules.imports import imported_by
from hatch_patches.analysis.names.guards import type_checking_guard
from hatch_patches.analysis.names.scopes import Def, Scoped, Scopes, word, written_name
from hatch_patches.syntax.preamble import is_future, preamble_length

_GENERIC = re.compile(r"(typing\w*|collections)\b.*|list|dict|tuple|set|frozenset|type")


def annotated_statement(scopes: Scopes, node: ast.AST) -> ast.stmt | None:
    """The function or the assignment in one of whose annotations a node stands."""
    for part, holder in pairwise(scopes.ancestors(node)):
        if isinstance(part, ast.stmt):
            break
        match holder:
            case (
                ast.arg(annotation=annotation)
                | ast.AnnAssign(annotation=annotation)
                | ast.FunctionDef(returns=annotation)
                | ast.AsyncFunctionDef(returns=annotation)
            ) if part is annotation:
                return scopes.statement(holder)
    return None


def postpones_annotations(scopes: Scopes) -> bool:
    """Whether the file has `from __future__ import annotations`."""
    futures = filter(is_future, scopes.source.tree.body[: preamble_length(scopes.source.tree.body)])
    return any(
        found.name == "annotations"
        for node in futures
        for found in imported_by(scopes.source, node)
    )


def is_unevaluated(scopes: Scopes, read: Scoped) -> bool:
    """Whether a read is under `TYPE_CHECKING`, or in an annotation that Python skips."""
    if type_checking_guard(scopes, read.node):
        return True
    statement = annotated_statement(scopes, read.node)
    is_local = isinstance(statement, ast.AnnAssign) and isinstance(read.scope.node, Def)
    return bool(statement) and (is_local or postpones_annotations(scopes))


def is_evaluated_on_demand(scopes: Scopes, read: Scoped, python: tuple[int, int]) -> bool:
    """Whether a read is in an annotation that, from Python 3.14, runs when someone asks for it."""
    is_annotation = python >= (3, 14) and annotated_statement(scopes, read.node)
    return bool(is_annotation) and not postpones_annotations(scopes)


def is_in_type(scopes: Scopes, read: Scoped) -> bool:
    """Whether a read is in a `type` statement or a type parameter, which run on demand too."""
    # By name, as these nodes exist only from Python 3.12.
    kinds = ("TypeAlias", "TypeVar", "ParamSpec", "TypeVarTuple")
    return any(type(holder).__name__ in kinds for holder in scopes.ancestors(read.node))


def quoted_reads(scopes: Scopes, dotted: str) -> Iterator[Scoped]:
    """The strings that name a global as a type: in annotations, and as in `Optional["T"]`."""
    pattern = word(dotted)
    for scope in scopes.mentioning(pattern):
        if scope.owner(dotted.partition(".")[0]) is scopes.module:
            for node in scope.nodes:
                is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
                if is_text and re.search(pattern, ast.unparse(node)) and _is_type(scopes, node):
                    yield Scoped(node, scope)


def _is_type(scopes: Scopes, node: ast.AST) -> bool:
    """Whether a string stands where a type is expected."""
    holder = scopes.parent[node]
    is_first = not isinstance(holder, ast.Tuple | ast.List | ast.Set) or holder.elts[0] is node
    while isinstance(holder, ast.Tuple | ast.List | ast.BinOp):
        holder = scopes.parent[holder]
    if isinstance(holder, ast.Subscript):
        generic = written_name(holder.value).rpartition(".")[2]
        if generic == "Literal" or (generic == "Annotated" and not is_first):
            return False
        return bool(annotated_statement(scopes, node)) or _is_generic(scopes, holder)
    return not isinstance(holder, ast.Call | ast.keyword) and bool(
        annotated_statement(scopes, node)
    )


def _is_generic(scopes: Scopes, subscript: ast.Subscript) -> bool:
    """Whether what is indexed is a base class, a class of the file, or one of Python's generics."""
    root = written_name(subscript.value).partition(".")[0]
    bindings = scopes.module.bindings.get(root, [])
    if any(isinstance(node, ast.ClassDef) for node in [scopes.parent[subscript], *bindings]):
        return True
    modules = [imported.module for imported in map(scopes.import_of, bindings) if imported]
    names = modules if bindings else [root, *(star.module for star in scopes.stars)]
    return any(map(_GENERIC.fullmatch, names))
