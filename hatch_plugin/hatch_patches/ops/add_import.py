"""add-import: adds module-level imports where they belong."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from hatch_patches.analysis.modules.imports import Imported, ImportStatement, imported_by, spell
from hatch_patches.model.keys import BadValue, Params, choice, optional, required
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.ops.shared.base import COUNT, FILES, Found, Miss, Op
from hatch_patches.ops.shared.code_keys import IMPORTS
from hatch_patches.ops.shared.import_choice import identity, imports_in
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.preamble import insert_at, is_future, preamble_length
from hatch_patches.syntax.source import Definition, Source, parse
from hatch_patches.syntax.splicer import Splicer


class AddImport(Params):
    files = FILES
    code = required("code", IMPORTS, "The import statement, or several.")
    at = optional("at", choice("end"), "Add it at the end of the file instead.")
    count = COUNT


def _validate(edit: AddImport) -> None:
    if edit.at and any(map(is_future, parse(edit.code).body)):
        raise BadValue("cannot put a `__future__` import at the end", "leave `at` out")


def _is_metadata(statement: ast.stmt) -> bool:
    """Whether a statement is like `__version__ = ...`, which by custom may precede the imports."""
    match statement:
        case ast.Assign() | ast.Delete():
            targets = statement.targets
        case ast.AnnAssign() | ast.AugAssign() | ast.For():
            targets = [statement.target]
        case _:
            return False
    return all(isinstance(name, ast.Name) and name.id.startswith("__") for name in targets)


def _end_of_leading_imports(body: Sequence[ast.stmt], before: int) -> int:
    """The position after the first run of imports, but no later than `before`."""
    start = position = preamble_length(body)
    while position < before and _is_metadata(body[position]):
        position += 1
    if position >= before or not isinstance(body[position], ImportStatement):
        return start
    while position < before and isinstance(body[position], ImportStatement):
        position += 1
    return position


def _first_use(body: Sequence[ast.stmt], name: str) -> int:
    """The position of the first statement that mentions a name."""
    for position, statement in enumerate(body):
        if any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(statement)):
            return position
    return len(body)


def _is_last_binding(name: str, statement: ast.stmt, source: Source) -> bool:
    from hatch_patches.analysis.names.scopes import Scopes  # Slow to import.

    scopes, end = Scopes(source), source.span(statement)[1]
    bindings = scopes.bindings(name, scopes.module)
    return all(source.span(binding.node)[0] < end for binding in bindings)


def _provider(wanted: Imported, source: Source, at_end: bool) -> ast.stmt | None:
    """The top-level statement that already makes this import, in a place that serves as well."""
    body = source.tree.body
    for position, statement in enumerate(body):
        alike = [old for old in imported_by(source, statement) if identity(old) == identity(wanted)]
        if not alike or (alike[0].has_lazy_keyword and not wanted.has_lazy_keyword):
            continue
        if at_end:
            # A later `import a.c` binds `a` again, but to the same module.
            if "." in wanted.alias.name or _is_last_binding(wanted.bound, statement, source):
                return statement
        elif is_future(statement) or _first_use(body[:position], wanted.bound) == position:
            return statement
    return None


def _find(edit: AddImport, path: str, package: Package) -> Found:
    source, at_end = package.source(path), bool(edit.at)
    body, wanted = source.tree.body, imports_in(edit.code, source)
    providers = [_provider(imported, source, at_end) for imported in wanted]
    missing = [imported for imported, found in zip(wanted, providers, strict=True) if not found]
    if not missing:
        return Found(fixed=[min(statement.lineno for statement in providers if statement)])

    splicer = Splicer(source)
    futures = [imported for imported in missing if is_future(imported.statement)]
    others = [imported for imported in missing if imported not in futures]
    start = preamble_length(body)
    position = len(body)
    if not at_end:
        leading = body[: _end_of_leading_imports(body, len(body))]
        needed = min((_first_use(leading, imported.bound) for imported in others), default=start)
        position = _end_of_leading_imports(body, needed)
    for where, group in ((start, futures), (position, others)):
        if group:
            code = edit.code if group == wanted else spell(group, keep_lazy=True)
            insert_at(splicer, body, where, code)
    return Found(
        targets=[body[position - 1].lineno if position else 1],
        change=splicer.change(),
        confirm=lambda after: list(_clashes(others, path, after)),
    )


def _clashes(added: Sequence[Imported], path: str, package: Package) -> Iterator[Problem]:
    """A problem for each added import whose name another import or a definition also binds."""
    if package.read(path) is None:
        return
    source = package.source(path)
    for statement in source.tree.body:
        targets = {old.bound: old.target for old in imported_by(source, statement)}
        if isinstance(statement, Definition):
            targets[statement.name] = ""
        for new in added:
            if new.bound != "*" and targets.get(new.bound, new.target) != new.target:
                message = f"`{spell([new])}` binds `{new.bound}`, which is something else here"
                hint = "use another name with `as`; `replace-import` or `insert-code` can rebind it"
                yield Problem(
                    State.REFUSED, message, hint, path, statement.lineno, code="name-clash"
                )


OP = Op(
    "Adds a module-level import: `__future__` first, any other with the leading imports.",
    AddImport,
    _find,
    lambda edit, paths, package: Miss("a file to add the import to"),
    _validate,
)
