"""Writes the code of a deferral. It needs nothing of ours, and unless it is lazy runs on 3.8."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from itertools import count, pairwise

from hatch_patches.analysis.modules.imports import by_statement, spell, take_out
from hatch_patches.analysis.names.scopes import Scope, position
from hatch_patches.model.change import Change
from hatch_patches.ops.defer_import.attributes import keep_attributes
from hatch_patches.ops.defer_import.deferral import Deferral, Variable
from hatch_patches.ops.defer_import.optional import load, loader
from hatch_patches.ops.defer_import.placement import anchors
from hatch_patches.ops.defer_import.spelling import builtin, indented, literal
from hatch_patches.syntax.layout import reindent
from hatch_patches.syntax.source import Source
from hatch_patches.syntax.splicer import Splicer


def rewrite(deferral: Deferral) -> Change:
    splicer = Splicer(deferral.source)
    (_make_lazy if deferral.is_lazy else _move)(deferral, splicer)
    change = splicer.change()
    # A marker shows where the import now stands. Where it only has gone, one would mark nothing.
    groups = by_statement(deferral.targets).items()
    cut = {deferral.source.span(node) for node, found in groups if len(found) < len(node.names)}
    # Lines that each gain `lazy`, one below the other, are one place.
    whole = [node for node, found in groups if len(found) == len(node.names) and deferral.is_lazy]
    below = (b for a, b in pairwise(whole) if b.lineno - 1 == a.end_lineno)
    cut |= {(start, start) for start, _ in map(deferral.source.span, below)}
    splices = [
        splice._replace(marked=False) if splice[:2] in cut or not splice.text else splice
        for splice in change.splices
    ]
    return Change(change.path, tuple(splices)) if any(s.marked for s in splices) else change


def _make_lazy(deferral: Deferral, splicer: Splicer) -> None:
    """The form for Python 3.15 and later, which leaves the name in place."""
    source = deferral.source
    for statement, imports in by_statement(deferral.targets).items():
        # These submodules would no longer become attributes by the way.
        names = deferral.indirect_submodules(imports)
        companion = f"lazy from . import {', '.join(names)}" if names else ""
        if len(imports) == len(statement.names):
            start = source.span(statement)[0]
            splicer.splice(start, start, "lazy ")
            if companion:
                splicer.insert_after(statement, companion)
        else:
            take_out(splicer, source, imports, f"lazy {spell(imports)}\n{companion}".strip())


def _move(deferral: Deferral, splicer: Splicer) -> None:
    source, scopes = deferral.source, deferral.scopes
    sites: dict[tuple[ast.stmt, Scope], list[Variable]] = defaultdict(list)
    for variable in deferral.variables:
        for host, uses in variable.hosts.items():
            for anchor in anchors(scopes, host, uses):
                sites[anchor, host].append(variable)
        for guard in deferral.script_guards(variable):
            sites[guard.body[0], scopes.module].append(variable)
    for (statement, host), variables in sites.items():
        _insert(splicer, source, statement, _imports(deferral, host, variables))

    groups = by_statement(deferral.plain)
    first = min([*groups, *(optional.block for optional in deferral.optionals)], key=position)
    added = [_for_type_checkers(deferral, first)]
    if deferral.keep_attributes:
        added.append(keep_attributes(deferral, splicer, first))
    instead = {first: "\n".join(filter(None, added))}
    for statement, imports in groups.items():
        take_out(splicer, source, imports, instead.get(statement, ""))
    for optional in deferral.optionals:
        code = loader(deferral, optional) + instead.get(optional.block, "")
        splicer.replace([optional.block], code.strip("\n"))
        for default in optional.defaults:
            splicer.remove(default)


def _insert(splicer: Splicer, source: Source, statement: ast.stmt, code: str) -> None:
    """Puts code before a statement, or before an `elif`, which becomes an `if`."""
    indent = source.indent(statement.lineno)
    if "\t" in indent:
        code = re.sub(r"(?m)^(?:    )+", lambda run: "\t" * (len(run.group()) // 4), code)
    if source.is_elif(statement):
        start = source.span(statement)[0]
        newline = source.newline(start)
        splicer.splice(start, start + len("el"), reindent(code, indent, newline) + newline + indent)
    else:
        splicer.insert_before(statement, code)


def _imports(deferral: Deferral, host: Scope, variables: list[Variable]) -> str:
    """The code that gets these variables in one function."""
    plain = [variable for variable in variables if not variable.optional]
    loads = [load(deferral, host, variable) for variable in variables if variable.optional]
    imports = [_plain_imports(deferral, host, plain)] if plain else []
    return "\n".join([*imports, *dict.fromkeys(loads)])


def _plain_imports(deferral: Deferral, host: Scope, variables: list[Variable]) -> str:
    if deferral.keep_attributes and host.outer:
        namespace = builtin(deferral, host, "globals") + "()"
        code = "\n".join(_substitutable(variable, namespace) for variable in variables)
    else:
        wanted = [imported for variable in variables for imported in variable.imports]
        code = spell([imported for imported in deferral.targets if imported in wanted])
    if not deferral.message:
        return code
    names = ("_cause" + "_" * number for number in count())
    text = deferral.scopes.text
    not_ours = r"(?<!\w)(?<!as )(?<!from )(?<!{)"  # Earlier edits' uses of the name do no harm.
    cause = next(name for name in names if not re.search(rf"{not_ours}{name}\b", text))
    caught, raised = (builtin(deferral, host, name) for name in ("Exception", "ImportError"))
    return (
        f"try:\n{indented(code)}\nexcept {caught} as {cause}:\n"
        f"    raise {raised}({literal(deferral.message)}) from {cause}"
    )


def _substitutable(variable: Variable, namespace: str) -> str:
    """An import that gives way to a value which someone has assigned to the module."""
    name, code = variable.name, spell(variable.imports)
    if variable.companions:  # The name is there anyway, but its submodule may not be.
        return f'{code}\n{name} = {namespace}.get("{name}", {name})'
    return f'if ({name} := {namespace}.get("{name}", ...)) is ...:\n{indented(code)}'


def _for_type_checkers(deferral: Deferral, first: ast.stmt) -> str:
    """An `if TYPE_CHECKING:` block with the imports that annotations need; empty if none do."""
    scopes = deferral.scopes
    imports = [
        imported
        for variable in deferral.variables
        if variable.typed
        for imported in variable.imports
    ]
    if not imports:
        return ""
    bindings = scopes.module.bindings.get("TYPE_CHECKING", ())
    moving = [imported.alias for imported in deferral.targets]
    is_bound = any(
        # The block goes after what stays of `first`.
        scopes.always_binds(node, first) or scopes.parent[node] is first
        for node in bindings
        if node not in moving
    )
    # Type checkers go by the name. A constant adds no import for a later edit to stumble on.
    block = f"if TYPE_CHECKING:\n{indented(spell(imports))}"
    return block if is_bound else f"TYPE_CHECKING = False\n{block}"
