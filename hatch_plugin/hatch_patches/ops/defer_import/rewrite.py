"""Writes the code of a deferral. It runs on Python 3.8, and needs nothing of ours."""

from __future__ import annotations

import ast
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

from hatch_patches.analysis.exports import any_star_may_bind, exports
from hatch_patches.analysis.imports import by_statement, spell, take_out
from hatch_patches.analysis.references import references
from hatch_patches.analysis.scopes import Scope, position
from hatch_patches.analysis.submodules import has_submodule
from hatch_patches.model.change import Change
from hatch_patches.ops.defer_import.deferral import Deferral, Variable
from hatch_patches.ops.defer_import.placement import anchor
from hatch_patches.syntax.splicer import Splicer

_HOOK = """
def __getattr__(name, _fallback={globals}().get("__getattr__")):
    try:
{branches}
    except {Exception} as _cause:
        raise {AttributeError}({message}) from _cause
    if _fallback is None:
        raise {AttributeError}(f"module {{__name__!r}} has no attribute {{name!r}}")
    return _fallback(name)
"""
_DIR = """
def __dir__(_fallback={globals}().get("__dir__", {globals})):
    return [*{{*_fallback(), {names}}}]
"""


def rewrite(deferral: Deferral) -> Change:
    source, scopes = deferral.source, deferral.scopes
    splicer = Splicer(source)
    sites: dict[tuple[ast.stmt, Scope], list[Variable]] = defaultdict(list)
    for variable in deferral.variables:
        for host, uses in variable.hosts.items():
            sites[anchor(scopes, host, uses), host].append(variable)
        for guard in deferral.script_guards(variable):
            sites[guard.body[0], scopes.module].append(variable)
    for (statement, host), variables in sites.items():
        code = _imports(deferral, host, variables)
        if "\t" in source.indent(statement.lineno):
            code = re.sub(r"(?m)^(?:    )+", lambda run: "\t" * (len(run.group()) // 4), code)
        splicer.insert_before(statement, code)

    groups = by_statement(deferral.targets)
    first = next(iter(groups))
    instead = [_for_type_checkers(deferral, first)]
    if hook := _hook(deferral):
        later = _later_getattr(deferral, first)
        if later:
            splicer.insert_after(later, hook)
        # In an import cycle, a sibling can ask for a name before the file has run to its end.
        names = [variable.name for variable in deferral.variables]
        if not later or any(references(source, names, deferral.package)):
            instead.append(hook)
    for statement, imports in groups.items():
        code = "\n".join(filter(None, instead)) if statement is first else ""
        take_out(splicer, source, imports, code)
    return splicer.change()


def _builtin(deferral: Deferral, scope: Scope, name: str) -> str:
    """An expression for a builtin, also where the file has given its name another meaning."""
    scopes, package = deferral.scopes, deferral.package
    owner = scope.owner(name)
    shadowed = (
        scopes.bindings(name, owner)
        or has_submodule(deferral.source, name, package)
        or any_star_may_bind(scopes, name, package)
    )
    return f'__import__("builtins").{name}' if shadowed else name


def _literal(text: str) -> str:
    """A string literal in ASCII, which a file of any encoding can hold."""
    literal = ascii(text)
    return literal if '"' in literal else f'"{literal[1:-1]}"'


def _indented(code: str, levels: int = 1) -> str:
    return textwrap.indent(code, "    " * levels)


def _imports(deferral: Deferral, host: Scope, variables: list[Variable]) -> str:
    """The code that imports these variables in one function."""
    if deferral.keep_attributes and host.outer:
        namespace = _builtin(deferral, host, "globals") + "()"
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
    caught, raised = (_builtin(deferral, host, name) for name in ("Exception", "ImportError"))
    return (
        f"try:\n{_indented(code)}\nexcept {caught} as {cause}:\n"
        f"    raise {raised}({_literal(deferral.message)}) from {cause}"
    )


def _substitutable(variable: Variable, namespace: str) -> str:
    """An import that gives way to a value which someone has assigned to the module."""
    name, code = variable.name, spell(variable.imports)
    if variable.companions:  # The name is there anyway, but its submodule may not be.
        return f'{code}\n{name} = {namespace}.get("{name}", {name})'
    return (
        f'if "{name}" in {namespace}:\n    {name} = {namespace}["{name}"]\nelse:\n{_indented(code)}'
    )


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
    is_bound = any(scopes.always_binds(node, first) for node in bindings if node not in moving)
    # Type checkers go by the name. A constant adds no import for a later edit to stumble on.
    block = f"if TYPE_CHECKING:\n{_indented(spell(imports))}"
    return block if is_bound else f"TYPE_CHECKING = False\n{block}"


def _hook(deferral: Deferral) -> str:
    """A module `__getattr__` that imports the names, and passes others to the one before it."""
    if not deferral.keep_attributes:
        return ""
    leaving = [variable for variable in deferral.variables if not variable.stays]
    # `from . import sub` would ask this very function for `sub`.
    submodules = deferral.submodules_of(deferral.targets)
    bodies = {
        f'== "{variable.name}"': f"{spell(variable.imports)}\nreturn {variable.name}"
        for variable in leaving
        if variable.name not in submodules
    }
    if submodules:
        test = f"in {{{_listed(submodules)}}}"
        bodies[test] = 'return __import__("importlib").import_module(f".{name}", __name__)'
    if not bodies:
        return ""
    has_dir = leaving and not deferral.own_hooks("__dir__")
    if has_dir and _is_lost_to_stars(deferral, leaving):
        # A name that cannot be imported is why it was deferred, and must not stop `import *`.
        has = _builtin(deferral, deferral.scopes.module, "hasattr")
        bodies['== "__all__"'] = (
            '_module = __import__("sys").modules[__name__]\n'
            f'return [_name for _name in __dir__() if _name[0] != "_" and {has}(_module, _name)]'
        )
    branches = [f"if name {test}:\n{_indented(body)}" for test, body in bodies.items()]
    failure = 'f"cannot import {__name__}.{name}: {_cause}"'
    builtins = ("globals", "Exception", "AttributeError")
    return (_HOOK + _DIR if has_dir else _HOOK).format(
        branches=_indented("\n".join(branches), 2),
        names=_listed(variable.name for variable in leaving),
        message=_literal(deferral.message) if deferral.message else failure,
        **{name: _builtin(deferral, deferral.scopes.module, name) for name in builtins},
    )


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _is_lost_to_stars(deferral: Deferral, leaving: list[Variable]) -> bool:
    """Whether `import *` would lose a re-export: with no `__all__` it takes only variables."""
    if exports(deferral.scopes) or any(
        "__all__" in ast.unparse(hook) for hook in deferral.own_hooks("__getattr__")
    ):
        return False
    public = [variable for variable in leaving if variable.name[0] != "_"]
    return any(
        deferral.source.is_package or variable.is_unread or variable.is_marked_export
        for variable in public
    )


def _later_getattr(deferral: Deferral, first: ast.stmt) -> ast.stmt | None:
    """The last statement that would replace the hook. Other edits' hooks only extend it."""
    hooks = deferral.own_hooks("__getattr__")
    statements = [list(deferral.scopes.ancestors(node))[-1] for node in hooks]
    later = [
        node
        for node in statements
        if isinstance(node, ast.stmt) and position(node) > position(first)
    ]
    return max(later, key=position, default=None)
