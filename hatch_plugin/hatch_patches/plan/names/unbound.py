"""Reads that find nothing after the patch: always, or on some path."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from hatch_patches.analysis.modules.attributes import starred
from hatch_patches.analysis.modules.dynamic_names import may_supply
from hatch_patches.analysis.modules.imports import STAR
from hatch_patches.analysis.modules.library import Library
from hatch_patches.analysis.modules.submodules import has_submodule
from hatch_patches.analysis.names.annotations import annotated_statement
from hatch_patches.analysis.names.conditions import conditions
from hatch_patches.analysis.names.scopes import Scope, Scoped
from hatch_patches.analysis.names.unbound import Lack, lack_of
from hatch_patches.analysis.names.variables import name_of
from hatch_patches.model.problems import Problem
from hatch_patches.plan.names.comparison import Comparison, name_problem

HINT = "add an edit to the same patch that removes this use or binds the name"
_HOLDS_A_VALUE = ast.keyword | ast.FunctionDef | ast.AsyncFunctionDef | ast.Assign


def unbound_reads(change: Comparison) -> Iterator[Problem]:
    """A problem for each read that newly finds its variable unbound."""
    for (owner, name), uses in change.uses_by_variable.items():
        is_moved = owner is change.new.module and name in change.globals
        faults = [
            (lack, use)
            for use in uses
            if (lack := lack_of(change.new, use, follow_calls=is_moved))
            and (change.new.is_evaluated(use) or _is_orphaned_field(change, use))
        ]
        if faults:
            yield from _judged(change, owner, name, faults)


def _is_orphaned_field(change: Comparison, use: Scoped) -> bool:
    """Whether a postponed annotation of a class, which frameworks evaluate, loses all bindings."""
    name, scopes = use.node.id, change.new.scopes
    is_lost = name in change.old.module.bindings and name not in scopes.module.bindings
    is_field = isinstance(annotated_statement(scopes, use.node), ast.AnnAssign)
    return is_lost and is_field and isinstance(use.scope.node, ast.ClassDef)


def _judged(
    change: Comparison, owner: Scope, name: str, faults: Sequence[tuple[Lack, Scoped]]
) -> Iterator[Problem]:
    old, new = change.old, change.new
    is_global = owner is new.module
    earlier = [
        (lack, use)
        for use in old.uses(name)
        if (lack := lack_of(old, use, follow_calls=name in change.globals))
        and old.is_evaluated(use)
    ]
    was_bound = _was_bound(change, faults[0][1], is_global)
    faults = [fault for fault in faults if _is_new(change, *fault, earlier, was_bound)]
    if not faults:
        return
    brought = is_global and starred(change.library, new.scopes, name)
    if brought or (brought is None and _was_taken_from_star(change, name)):
        return
    supplied = is_global and _supplied(change, name)
    if supplied and not was_bound:
        return
    # What is installed beside the distribution may change, and so makes nothing certain.
    is_open = supplied is not False or "builtins" in change.source.text
    is_open = is_open or (is_global and starred(Library(change.package), new.scopes, name) is None)
    for lack, use in faults:
        hint, certain = HINT if was_bound else _hint_for_new(change, use), False
        if brought is None:
            why = "only an `import *` might bind it"
        elif lack is Lack.SOMETIMES:
            why = "on some path nothing would have bound it"
            hint = "add an edit to the same patch that binds the name on every path to this line"
        else:
            why = "nothing would bind it" + " in time" * bool(owner.bindings.get(name))
            certain = not is_open and new.is_evaluated(use) and not new.is_tested(use.node)
        message = f"`{use.node.id}` would be used here, and {why}"
        yield name_problem("unbound-name", use, name, message, hint, certain=certain)


def _hint_for_new(change: Comparison, use: Scoped) -> str:
    """A name that is a whole value may be TOML's way to write a string or a constant."""
    name = use.node.id
    if not isinstance(change.new.scopes.parent[use.node], _HOLDS_A_VALUE):
        return HINT
    meant = name.title() if name.title() in ("True", "False", "None") else repr(name)
    return f'the value is Python code: write "{meant}", or import the name'


def _was_bound(change: Comparison, use: Scoped, is_global: bool) -> bool:
    """Whether the old file bound a name, in the module or in a function around its use."""
    old, name = change.old, name_of(use)
    if is_global and old.scopes.bindings(name, old.module):
        return True
    if is_global and STAR in change.globals and change.is_kept(use):
        return starred(change.library, old.scopes, name) is not False
    scopes = map(change.old_scopes.get, use.scope.outwards())
    return any(scope and name in scope.bindings for scope in scopes)


def _is_new(
    change: Comparison,
    lack: Lack,
    use: Scoped,
    earlier: Sequence[tuple[Lack, Scoped]],
    was_bound: bool,
) -> bool:
    """Whether a fault is the patch's doing, given how the old file's uses of the name fared."""
    old, new, name = change.old, change.new, use.node.id
    is_global = new.owner(use) is new.module
    if (
        lack is Lack.SOMETIMES
        and not was_bound
        and (is_global or use.scope not in change.old_scopes)
    ):
        return False  # A new global, or a whole new function, is written with its paths in mind.
    is_set_by_functions = is_global and name not in new.module.bindings
    if lack is Lack.SOMETIMES and is_set_by_functions and name not in change.globals:
        return False
    for old_lack, other in earlier:
        if old_lack < lack:
            continue
        if old.owner(other) is not old.module or not is_global:
            if other.scope.name == use.scope.name or change.is_kept(use):
                return False
        elif STAR in change.globals and starred(change.library, old.scopes, name) is not False:
            continue
        # Code that read the name with no test shows that something out of sight supplies it.
        elif (
            change.is_kept(use)
            or any(conditions(new.scopes, use.node))
            or not any(conditions(old.scopes, other.node))
        ):
            return False
    return True


def _was_taken_from_star(change: Comparison, name: str) -> bool:
    """Whether the old file imported the name from a module whose star import is still there."""
    old = change.old
    imports = filter(None, map(old.scopes.import_of, old.module.bindings.get(name, ())))
    stars = {star.module for star in change.new.scopes.stars}
    return any(imported.module in stars and imported.name == name for imported in imports)


def _supplied(change: Comparison, name: str) -> bool | None:
    """Whether code sets this global with no statement that binds it; None if it only might."""
    source, package = change.source, change.package
    if has_submodule(source, name, package):
        return True
    for path in package.modules_with([name]):
        text = (package.read(path) or b"").decode(errors="replace")
        if any(may_supply(text, module, name) for module in (source.module, "builtins")):
            return True
        if name == "_" and ".install(" in text:  # As `gettext.install` does.
            return True
    if change.dynamic.may_set(name):
        return change.dynamic.quotes(name) or None
    return False
