"""Reads that find nothing after the patch: always, or on some path."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from hatch_patches.analysis.modules.exports import any_star_may_bind
from hatch_patches.analysis.modules.imports import STAR
from hatch_patches.analysis.modules.submodules import has_submodule, path_of
from hatch_patches.analysis.names.scopes import Scope, Scoped
from hatch_patches.analysis.names.unbound import Lack, lack_of
from hatch_patches.analysis.names.variables import name_of
from hatch_patches.model.problems import Problem
from hatch_patches.plan.names.comparison import Comparison, import_of

HINT = "add an edit to the same patch that removes this use or binds the name"
_HOLDS_A_VALUE = ast.keyword | ast.FunctionDef | ast.AsyncFunctionDef | ast.Assign
_ASKS_FOR_PYTHON = re.compile(r"(?i)version|py(thon)?_?[23]")


def unbound_reads(change: Comparison) -> Iterator[Problem]:
    """A problem for each read that newly finds its variable unbound."""
    for (owner, name), uses in change.uses_by_variable.items():
        is_moved = owner is change.new.module and name in change.globals
        faults = [
            (lack, use)
            for use in uses
            if (lack := lack_of(change.new, use, follow_calls=is_moved))
            and change.new.is_evaluated(use)
        ]
        if faults:
            yield from _judged(change, owner, name, faults)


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
    is_hidden = is_global and _may_be_supplied(change, name)
    is_starred = is_global and any_star_may_bind(new.scopes, name, change.package)
    if (is_hidden or is_starred) and not was_bound:
        return
    if is_starred and _star_suffices(change, name):
        return
    for lack, use in faults:
        hint, certain = HINT if was_bound else _hint_for_new(change, use), False
        if is_starred:
            why = "only an `import *` might still bind it"
        elif lack is Lack.SOMETIMES:
            why = "on some path nothing would have bound it"
            hint = "add an edit to the same patch that binds the name on every path to this line"
        else:
            why = "nothing would bind it" + " in time" * bool(owner.bindings.get(name))
            may_be_set = is_hidden or "builtins" in change.source.text
            certain = not may_be_set and not any(new.conditions(use.node))
        message = f"`{use.node.id}` would be used here, and {why}"
        yield change.problem("unbound-name", use, name, message, hint, certain=certain)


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
        return any_star_may_bind(old.scopes, name, change.package)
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
    if not was_bound:
        tests = [ast.unparse(test) for test, _ in new.conditions(use.node)]
        if lack is Lack.SOMETIMES or any(map(_ASKS_FOR_PYTHON.search, tests)):
            return False
    is_global = new.owner(use) is new.module
    is_set_by_functions = is_global and name not in new.module.bindings
    if lack is Lack.SOMETIMES and is_set_by_functions and name not in change.globals:
        return False
    for old_lack, other in earlier:
        if old_lack < lack:
            continue
        if old.owner(other) is not old.module or not is_global:
            if other.scope.name == use.scope.name or change.is_kept(use):
                return False
        elif STAR in change.globals and any_star_may_bind(old.scopes, name, change.package):
            continue
        # Code that read the name with no test shows that something out of sight supplies it.
        elif (
            change.is_kept(use)
            or any(new.conditions(use.node))
            or not any(old.conditions(other.node))
        ):
            return False
    return True


def _star_suffices(change: Comparison, name: str) -> bool:
    """Whether a star import is from the package that the name came from, or is seen to bind it."""
    old = change.old
    imports = [import_of(old.scopes, node) for node in old.module.bindings.get(name, ())]
    origins = {imported.module.partition(".")[0] for imported in imports if imported}
    return not imports or any(
        star.module.partition(".")[0] in origins or path_of(star.module, change.package)
        for star in change.new.scopes.stars
    )


def _may_be_supplied(change: Comparison, name: str) -> bool:
    """Whether code may set this global with no statement that binds it."""
    source, package = change.source, change.package
    by_key = rf"""\(\)\[["']{name}["']\] *=[^=]"""
    if change.writes_globals or re.search(by_key, source.text):
        return True
    if has_submodule(source, name, package):
        return True
    stem = re.escape(source.module.rpartition(".")[2])
    sets = rf"""(builtins(__)?|{stem})(\.{name} *=[^=]|(\.__dict__\[|\[|, *)["']{name}["'])"""
    pattern = re.compile((r"\.install\(|" + sets if name == "_" else sets).encode())
    contents = (package.read(path) or b"" for path in package.modules_with([name]))
    return any(map(pattern.search, contents))
