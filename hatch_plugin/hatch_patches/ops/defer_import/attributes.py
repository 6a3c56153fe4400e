"""Writes the one `__getattr__` and the one `__dir__` that keep a file's deferred names."""

from __future__ import annotations

import ast

from hatch_patches.analysis.modules.exports import exports
from hatch_patches.analysis.modules.imports import spell
from hatch_patches.analysis.names.scopes import Scope, position
from hatch_patches.ops.defer_import import hooks
from hatch_patches.ops.defer_import.deferral import Deferral, Variable
from hatch_patches.ops.defer_import.optional import load
from hatch_patches.ops.defer_import.spelling import builtin, indented, listed, literal
from hatch_patches.syntax.layout import reindent
from hatch_patches.syntax.source import Source
from hatch_patches.syntax.splicer import Splicer

_GETATTR = """\
def __getattr__(name):
{attempts}
    raise {AttributeError}(f"module {{__name__!r}} has no attribute {{name!r}}")"""
_CHAINED_GETATTR = """\
def __getattr__(name, _fallback={globals}().get("__getattr__")):
{attempts}
    if _fallback is None:
        raise {AttributeError}(f"module {{__name__!r}} has no attribute {{name!r}}")
    return _fallback(name)"""
_ATTEMPT = """\
try:
{branches}
except {Exception} as _cause:
    raise {AttributeError}({message}) from _cause"""
_DIR = """\
def __dir__():
    return [*{{*{globals}(), {names}}}]"""
_REINSTATE = f"__getattr__ = lambda name, _fallback=__getattr__: {hooks.ALIAS}(name, _fallback)"
_FAILURE = 'f"cannot import {__name__}.{name}: {_cause}"'


def keep_attributes(deferral: Deferral, splicer: Splicer, first: ast.stmt) -> str:
    """Adds the names to the file's hooks. Returns the code that is to stand in place of `first`.

    The hooks stand where the file's first deferred import stood: in an import cycle, a sibling
    can ask for a name before the file has run to its end.
    """
    source = deferral.source
    earlier = [node for node in source.tree.body if hooks.is_hook(node) or hooks.is_alias(node)]
    place = min([first, *earlier], key=position)
    later = _later_getattr(deferral, place)
    if not (code := _hooks(deferral, earlier, is_replaced=bool(later))):
        return ""
    if later and not any(map(hooks.is_reinstatement, source.tree.body)):
        splicer.insert_after(later, f"\n{_REINSTATE}")
    _remove(splicer, source, [statement for statement in earlier if statement is not place])
    if place is first:
        return f"\n{code}\n"
    splicer.replace([place], code)
    return ""


def _hooks(deferral: Deferral, earlier: list[ast.stmt], *, is_replaced: bool) -> str:
    """The hooks, with the names of the `earlier` ones too; empty if this edit adds no name."""
    source, scopes = deferral.source, deferral.scopes
    # The names that an earlier hook imports are its local variables, and may hide a builtin.
    scope = next((scopes.module.child(hook) for hook in earlier if hooks.branches_of(hook)), None)
    builtins = {
        name: builtin(deferral, scope or scopes.module, name)
        for name in ("globals", "Exception", "AttributeError")
    }
    if not (added := _branches(deferral, scope or scopes.module)):
        return ""
    branches = {
        source.segment(branch.test): (_code_of(source, branch), source.segment(message))
        for hook in earlier
        for branch, message in hooks.branches_of(hook)
    }
    failure = literal(deferral.message) if deferral.message else _FAILURE
    branches |= {test: (f"if {test}:\n{indented(body)}", failure) for test, body in added.items()}
    by_message: dict[str, list[str]] = {}
    for code, message in branches.values():
        by_message.setdefault(message, []).append(code)
    attempts = [
        _ATTEMPT.format(branches=indented("\n".join(codes)), message=message, **builtins)
        for message, codes in by_message.items()
    ]
    template = _CHAINED_GETATTR if hooks.own_hooks(scopes, "__getattr__") else _GETATTR
    parts = [template.format(attempts=indented("\n".join(attempts)), **builtins)]

    names = [name for hook in earlier for name in hooks.names_of(hook)]
    if not hooks.own_hooks(scopes, "__dir__"):
        names += [variable.name for variable in deferral.variables if not variable.stays]
    if names:
        parts.append(_DIR.format(names=listed(dict.fromkeys(names)), **builtins))
    if is_replaced:
        parts.append(f"{hooks.ALIAS} = __getattr__")
    return "\n\n".join(parts)


def _code_of(source: Source, statement: ast.stmt) -> str:
    return reindent(source.segment(statement), "", old=source.indent(statement.lineno))


def _branches(deferral: Deferral, scope: Scope) -> dict[str, str]:
    """For each condition on `name`, the code that returns the attribute."""
    leaving = [variable for variable in deferral.variables if not variable.stays]
    # `from . import sub` would ask this very function for `sub`.
    submodules = deferral.submodules_of(deferral.targets)
    bodies = {
        f'name == "{variable.name}"': _fetch(deferral, scope, variable)
        for variable in leaving
        if variable.name not in submodules
    }
    if submodules:
        test = f"name in {{{listed(submodules)}}}"
        bodies[test] = 'return __import__("importlib").import_module(f".{name}", __name__)'
    has_dir = leaving and not hooks.own_hooks(deferral.scopes, "__dir__")
    if has_dir and _is_lost_to_stars(deferral, leaving):
        # A name that cannot be imported is why it was deferred, and must not stop `import *`.
        has = builtin(deferral, scope, "hasattr")
        bodies['name == "__all__"'] = (
            '_module = __import__("sys").modules[__name__]\n'
            f'return [_name for _name in __dir__() if _name[0] != "_" and {has}(_module, _name)]'
        )
    return bodies


def _fetch(deferral: Deferral, scope: Scope, variable: Variable) -> str:
    """Code that makes the name a plain variable of the module, so that it is asked for once."""
    name, namespace = variable.name, builtin(deferral, scope, "globals") + "()"
    if variable.optional:
        return f'{load(deferral, scope, variable)}\nreturn {namespace}["{name}"]'
    return f'{spell(variable.imports)}\nreturn {namespace}.setdefault("{name}", {name})'


def _is_lost_to_stars(deferral: Deferral, leaving: list[Variable]) -> bool:
    """Whether `import *` would lose a re-export: with no `__all__` it takes only variables."""
    own = hooks.own_hooks(deferral.scopes, "__getattr__")
    if exports(deferral.scopes) or any("__all__" in ast.unparse(hook) for hook in own):
        return False
    public = [variable for variable in leaving if variable.name[0] != "_"]
    return any(
        deferral.source.is_package or variable.is_unread or variable.is_marked_export
        for variable in public
    )


def _later_getattr(deferral: Deferral, place: ast.stmt) -> ast.stmt | None:
    """The last statement of the file's own that would replace a `__getattr__` at this place."""
    own = hooks.own_hooks(deferral.scopes, "__getattr__")
    statements = [list(deferral.scopes.ancestors(node))[-1] for node in own]
    last = max(statements, key=position, default=None)
    return last if isinstance(last, ast.stmt) and position(last) > position(place) else None


def _remove(splicer: Splicer, source: Source, statements: list[ast.stmt]) -> None:
    """Removes hooks, each with the blank line above it."""
    for statement in statements:
        has_gap = statement.lineno > 1 and not source.line(statement.lineno - 1).strip()
        start = source.line_start(statement.lineno - 1 if has_gap else statement.lineno)
        splicer.splice(start, source.line_start((statement.end_lineno or 0) + 1), "")
