"""The remedy for `list[int]` and `int | None` on a Python that cannot evaluate them."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator
from typing import Any

from hatch_patches.analysis.modules.definitions import definitions_in
from hatch_patches.analysis.modules.library import is_standard
from hatch_patches.analysis.names.annotations import annotated_statement, is_unevaluated
from hatch_patches.analysis.names.fallbacks import is_guarded
from hatch_patches.analysis.names.scopes import Scoped, Scopes
from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix.editing.edits import add_import, replace_code
from hatch_patches.diagnose.fix.editing.moves import reach
from hatch_patches.diagnose.fix.faults import find_fault
from hatch_patches.diagnose.fix.remedy import Remedy, Trigger
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import files_with, runs_at, sources_with
from hatch_patches.drafts.writing import Table
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import last_name

_ERROR = re.compile(r"is not subscriptable|unsupported operand type\(s\) for \|")
_READS_ANNOTATIONS = (
    r"(?m)^\s*(from|import) (pydantic|typer|fastapi|msgspec|cattrs?|sqlmodel)\b"
    r"|get_type_hints|__annotations__|\.annotation\b|singledispatch"
)
_BUILTINS = ("list", "dict", "tuple", "set", "frozenset", "type")
_TYPES = (*_BUILTINS, "str", "int", "float", "bool", "bytes", "complex", "object")
_IN_TYPING = {
    "frozenset": "FrozenSet",
    "collections.abc.Set": "AbstractSet",
    "collections.defaultdict": "DefaultDict",
    "collections.deque": "Deque",
    "collections.OrderedDict": "OrderedDict",
    "collections.Counter": "Counter",
    "re.Pattern": "Pattern",
    "re.Match": "Match",
}


def type_hints(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    """Postpones annotations; and spells the old way what must be evaluated all the same."""
    if "TypeError" not in raised.kinds or not _ERROR.search(raised.message):
        return

    def look(scopes: Scopes, line: int, package: Package) -> list[Scoped]:
        here = [place for place in _compounds(scopes) if runs_at(scopes, place.node, line)]
        return [
            p for p in here if annotated_statement(scopes, p.node) or _is_new(scopes, p, package)
        ]

    if not (found := find_fault(sandbox, raised, look)):
        return
    fault, failed = found
    package = fault.package
    is_read = reads_annotations(package)
    pattern = r"\|" if package.python >= (3, 9) else r"\||\w\["
    files = {fault.site.path: fault.scopes}
    if package.python < (3, 10):
        files |= {scopes.source.path: scopes for scopes in files_with(package, pattern)}
    edits = []
    for scopes in files.values():
        new = [
            place
            for place in _compounds(scopes)
            if _is_new(scopes, place, package) and not is_guarded(scopes, place.node, package)
        ]
        to_spell = [p for p in new if is_read or not annotated_statement(scopes, p.node)]
        edits += _spelled_the_old_way(scopes, to_spell, package)
        is_unexplained = scopes is fault.scopes and not any(place in new for place in failed)
        is_unexplained = is_unexplained or (not is_read and _has_new_generic(scopes, package))
        if len(to_spell) < len(new) or is_unexplained:
            edits.append(add_import(scopes.source.path, "from __future__ import annotations"))
    change = "Python {}.{} cannot evaluate some of its type hints.".format(*package.python)
    yield Remedy(
        fault.site,
        "type-hints",
        [change],
        edits,
        [Trigger("", "<=3.9" if package.python < (3, 10) else "")],
    )


def reads_annotations(package: Package) -> bool:
    """Whether it may evaluate annotations that have been postponed."""
    return any(sources_with(package, _READS_ANNOTATIONS))


def _compounds(scopes: Scopes) -> Iterator[Scoped]:
    """The subscripts and the `|` operations that Python evaluates."""
    for scope in scopes.mentioning(r"[|\[]"):
        for node in scope.nodes:
            is_compound = isinstance(node, ast.Subscript) or _is_or(node)
            if is_compound and not is_unevaluated(scopes, Scoped(node, scope)):
                yield Scoped(node, scope)


def _has_new_generic(scopes: Scopes, package: Package) -> bool:
    """Whether an annotation has a standard class, such as `Queue[int]`, that `typing` lacks."""
    return package.python < (3, 9) and any(
        is_standard(name := _name(Scoped(node.value, scope), package)) and "typing." not in name
        for node, scope in _compounds(scopes)
        if isinstance(node, ast.Subscript) and annotated_statement(scopes, node)
    )


def _is_or(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr)


def _operands(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and _is_or(node):
        return [*_operands(node.left), *_operands(node.right)]
    return [node]


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _is_new(scopes: Scopes, place: Scoped, package: Package) -> bool:
    """Whether an expression is surely a type, in a form that this Python does not have."""
    if isinstance(place.node, ast.Subscript):
        return bool(_generic(place, package))
    operands = _operands(place.node)
    classes = [part.value if isinstance(part, ast.Subscript) else part for part in operands]
    is_type = any(_name(Scoped(node, place.scope), package) in _TYPES for node in classes)
    is_type = (
        is_type or any(map(_is_none, operands)) or bool(annotated_statement(scopes, place.node))
    )
    return package.python < (3, 10) and is_type


def _name(place: Scoped, package: Package) -> str:
    """The full name of what an expression is; a builtin's is bare."""
    thing = definitions_in(package).meaning(place.scope.file, place.scope, place.node)
    return thing.name.removeprefix("builtins.") if thing else ""


def _generic(place: Scoped, package: Package) -> str:
    """What `typing` calls the class of a subscript, if this Python cannot subscript that class."""
    if package.python >= (3, 9):
        return ""
    name = _name(Scoped(place.node.value, place.scope), package)
    is_alike = name in _BUILTINS or name.startswith("collections.abc.")
    last = name.rpartition(".")[2]
    return _IN_TYPING.get(name, last[0].upper() + last[1:] if is_alike else "")


def _spelled_the_old_way(scopes: Scopes, places: list[Scoped], package: Package) -> list[Table]:
    scope_of = dict(places)
    outermost = [
        p for p in places if not any(n in scope_of for n in list(scopes.ancestors(p.node))[1:])
    ]
    if not outermost:
        return []
    typing, statement = reach(scopes, scopes.module, "typing")

    def old(node: ast.AST) -> ast.AST:
        """A copy of an expression, without the new forms."""
        if node in scope_of and isinstance(node, ast.BinOp):
            parts = [ast.unparse(old(part)) for part in _operands(node) if not _is_none(part)]
            code = parts[0] if len(parts) == 1 else f"{typing}.Union[{', '.join(parts)}]"
            is_optional = any(map(_is_none, _operands(node)))
            return ast.Name(f"{typing}.Optional[{code}]" if is_optional else code)
        copy = type(node)(**{name: _mapped(old, value) for name, value in ast.iter_fields(node)})
        if node in scope_of and isinstance(copy, ast.Subscript):
            copy.value = ast.Name(f"{typing}.{_generic(Scoped(node, scope_of[node]), package)}")
        return copy

    changes = {}
    for node, _ in outermost:
        parent = scopes.parent[node]
        if isinstance(parent, ast.Call) and last_name(parent.func) in ("isinstance", "issubclass"):
            classes = ["type(None)" if _is_none(p) else ast.unparse(p) for p in _operands(node)]
            start = f"{ast.unparse(parent.func)}({ast.unparse(parent.args[0])}"
            changes[ast.unparse(parent)] = f"{start}, ({', '.join(classes)}))"
        else:
            changes[ast.unparse(node)] = ast.unparse(old(node))
    path = scopes.source.path
    # The longest first, as a shorter one may be a part of it.
    edits = [
        replace_code(path, find, changes[find], "+") for find in sorted(changes, key=len)[::-1]
    ]
    needs_import = statement and any(f"{typing}." in new for new in changes.values())
    return [*edits, add_import(path, statement)] if needs_import else edits


def _mapped(change: Callable[[ast.AST], ast.AST], field: object) -> Any:
    if isinstance(field, list):
        return [_mapped(change, item) for item in field]
    return change(field) if isinstance(field, ast.expr) else field
