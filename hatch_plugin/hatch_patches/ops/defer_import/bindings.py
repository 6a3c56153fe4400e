"""Refuses where the import, made later or inside a function, could bind something else."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from hatch_patches.analysis.modules.attributes import star_binds, starred
from hatch_patches.analysis.modules.dynamic_names import DynamicNames
from hatch_patches.analysis.modules.imports import STAR
from hatch_patches.analysis.modules.submodules import has_submodule, path_of
from hatch_patches.analysis.names.guards import never_at_import, type_checking_guard
from hatch_patches.analysis.names.namespaces import is_global_override
from hatch_patches.analysis.names.scopes import Scoped, Scopes, is_deletion, position
from hatch_patches.model.problems import Problem
from hatch_patches.ops.defer_import.deferral import LEAVE_OUT, Deferral, Variable
from hatch_patches.ops.defer_import.hooks import LOADER_PREFIX

_SEARCH_PATHS = ("sys.path", "sys.meta_path")
_SWAPPED_AT_RUN_TIME = re.compile(r"sys\.(std(in|out|err)|\w+hook|argv)")
_READ_BY_PYTHON = re.compile(
    r"__(all|getattr|dir|doc|name|path|file|package|spec|loader|cached|builtins|annotations)__"
)


def is_a_star(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    if variable.name == STAR:
        yield deferral.refusal(
            variable.statement,
            f"`from {variable.imports[0].written} import *` cannot stand in a function or be lazy",
            "first spell out its names with a `replace-import` edit",
            code="star-import",
        )


def conditional(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses an import inside a block or a class."""
    for imported in variable.imports:
        if not deferral.is_top_level(imported):
            in_class = deferral.scopes.around(imported.statement).outer
            yield deferral.refusal(
                imported.statement,
                f"the import of {variable.label} is "
                + ("in a class body" if in_class else "conditional: it stands inside a block"),
                f"{LEAVE_OUT}, or rewrite that block with `replace-code`; a `try` moves whole if "
                "it handles `ImportError` and only binds names",
                code="conditional-import",
            )


def rebound(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses a name that the module also assigns, deletes or declares `global`."""
    scopes, name = deferral.scopes, variable.name
    hint = f"{LEAVE_OUT}, or first change that line with another edit"
    for statement, _ in scopes.global_statements.get(name, ()):
        yield deferral.refusal(
            statement, f"`{name}` is declared `global`", hint, code="rebound-name"
        )
    first = variable.imports[0]
    together = [*variable.imports, *variable.companions] if first.is_plain else []
    distinct = {found.module: found.alias for found in reversed(together) if found.is_plain}
    for node in scopes.module.bindings[name]:
        other = deferral.scopes.import_of(node)
        if other == first or node in distinct.values() or other in variable.companions:
            continue
        is_same = other and other.target == first.target
        if type_checking_guard(scopes, node) or (is_same and never_at_import(scopes, node)):
            continue
        if is_deletion(node):
            fate = "is deleted"
        else:
            fate = "is rebound, by a second import" if other else "is rebound"
        yield deferral.refusal(node, f"`{name}` {fate}", hint, code="rebound-name")


def read_by_python(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses a name such as `__all__`, which Python itself looks for in the module."""
    if _READ_BY_PYTHON.fullmatch(variable.name):
        message = f"`{variable.name}` is needed at import: Python itself looks for it in the module"
        yield deferral.refusal(variable.statement, message, LEAVE_OUT, code="needed-at-import")


def overwritten_by_star(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses a name that a star import may bind too.

    A later star wins over the import. With `keep-attributes`, what an earlier one binds would be
    taken for a value that someone has assigned to the module.
    """
    is_kept = deferral.keep_attributes or variable.optional
    for star in deferral.scopes.stars:
        matters = is_kept or position(star.statement) > position(variable.statement)
        same = variable.imports[0].full_name if len(variable.imports) == 1 else ""
        if (
            matters
            and not never_at_import(deferral.scopes, star.statement)
            and star_binds(deferral.library, star, variable.name, unless=same) is not False
        ):
            yield deferral.refusal(
                star.statement,
                f"`{variable.name}` may be rebound by `from {star.written} import *`",
                "first spell out the star's names with a `replace-import` edit",
                code="star-import",
            )


def confused_with_submodule(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses where it matters when loading `pkg.sub` assigns `sub` in `pkg/__init__.py`."""
    source, scopes = deferral.source, deferral.scopes
    hint = f"{LEAVE_OUT}: a package gets each submodule as an attribute when that is loaded"
    names = deferral.submodules_of(variable.imports)
    if has_submodule(source, variable.name, deferral.package):
        names.append(variable.name)
    for name in names:
        bindings = scopes.module.bindings.get(name, ())
        for node in bindings:
            other = deferral.scopes.import_of(node)
            if not other or other.target != f"{source.module}.{name}":
                message = f"`{name}` would be overwritten by the submodule of that name"
                yield deferral.refusal(node, message, hint, code="submodule-clash")
        for read in () if bindings else scopes.global_reads(name):
            message = f"`{name}` is bound only as a side effect of importing {variable.label}"
            yield deferral.refusal(read.node, message, hint, code="submodule-clash")


def changed_at_origin(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses `from a import b` if `a.b` changes, as a later import would get the new value."""
    imported = variable.imports[0]
    origin, _, name = imported.target.rpartition(".")
    if not origin:
        return
    node = _assignment_to(deferral, origin, name)
    if node or _SWAPPED_AT_RUN_TIME.fullmatch(imported.target) or _rebinds(deferral, origin, name):
        yield deferral.refusal(
            node or imported.statement,
            f"`{imported.target}` is rebound while the program runs, "
            f"so a later import could give `{variable.name}` another value",
            LEAVE_OUT,
            code="rebound-name",
        )


def _rebinds(deferral: Deferral, origin: str, name: str) -> bool:
    """Whether a module of the distribution changes one of its names after others may have it."""
    package = deferral.package
    if not (path := path_of(origin, package)) or path == deferral.source.path:
        return False
    if name in _global_or_deleted(package.read(path) or b""):
        return True
    # While a package loads, `from . import sub` gives the submodule. Afterwards it gives what
    # the `__init__.py` has put in its place, as with `from .sub import sub`.
    is_inside = deferral.source.module.startswith(f"{origin}.")
    if not is_inside or not has_submodule(source := package.source(path), name, package):
        return False
    scopes, submodule = Scopes(source), f"{origin}.{name}"
    is_assigned = DynamicNames(scopes).binds(name, submodule)
    return is_assigned or starred(deferral.library, scopes, name, submodule) is not False


@lru_cache(maxsize=8)
def _global_or_deleted(data: bytes) -> set[str]:
    # An optional import's loader binds its names once, before anyone has them.
    text = re.sub(rf"def {LOADER_PREFIX}\w+\(\):\s+global .*", "", data.decode(errors="replace"))
    statements = re.findall(r"[\r\n](?:[ \t]+global|del)[ \t]+([\w \t,]+)", f"\n{text}")
    return set(re.findall(r"\w+", " ".join(statements)))


def _assignment_to(deferral: Deferral, origin: str, name: str) -> ast.AST | None:
    """A node of this file that assigns or deletes `origin.name`."""
    for scope in deferral.scopes.mentioning(rf"{name}\b"):
        for node in scope.nodes:
            match node:
                case ast.Attribute(value=owner, attr=key, ctx=ast.Store() | ast.Del()):
                    pass
                case ast.Call(func=setter, args=[owner, ast.Constant(value=str(key)), *_]) if (
                    re.search(r"(setattr|delattr|patch\.object)$", ast.unparse(setter))
                ):
                    pass
                case _:
                    continue
            if key == name and origin in deferral.evaluator.names(Scoped(owner, scope)):
                return node
    return None


def under_temporary_setting(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses where the module changes a setting for the import, and undoes that afterwards."""
    scopes, earlier = deferral.scopes, set()
    has_setting = any(word in scopes.text for word in ("sys", "environ", "chdir"))
    for node in scopes.module.nodes if has_setting else ():
        for setting in _settings_changed_by(deferral, node):
            if never_at_import(scopes, node):
                break
            if position(node) < position(variable.statement):
                earlier.add(setting)
            elif setting in (*_SEARCH_PATHS, "sys.modules"):
                message = f"the search path changes after {variable.label} is imported, "
                message += "so a later import may not find it"
                yield deferral.refusal(node, message, LEAVE_OUT, code="temporary-setting")
            elif setting in earlier:
                message = f"`{setting}` is set for the import of {variable.label}, and changed back"
                yield deferral.refusal(node, message, LEAVE_OUT, code="temporary-setting")


def _settings_changed_by(deferral: Deferral, node: ast.AST) -> list[str]:
    """To add to a search path, or to `sys.modules`, undoes nothing and does not count."""

    def among(expression: ast.expr, *settings: str) -> list[str]:
        names = deferral.evaluator.names(Scoped(expression, deferral.scopes.module))
        return [s for s in settings if any(f".{name}".endswith(f".{s}") for name in names)]

    match node:
        case ast.Attribute(ctx=ast.Store() | ast.Del()):
            return among(node, *_SEARCH_PATHS)
        case ast.Attribute(owner, "pop" | "remove" | "clear"):
            return among(owner, *_SEARCH_PATHS, "sys.modules")
        case ast.Subscript(owner, key, ast.Store() | ast.Del()) | ast.Call(
            ast.Attribute(owner, "pop" | "setdefault"), [key, *_]
        ) if among(owner, "os.environ"):
            return [f"environ[{ast.unparse(key)}]"]
        case ast.Subscript(owner, _, ast.Del()):
            return among(owner, *_SEARCH_PATHS, "sys.modules")
        case ast.Subscript(owner, _, ast.Store()):
            return among(owner, *_SEARCH_PATHS)
        case ast.Call():
            return among(node.func, "os.chdir", "os.fchdir", "sys.setdlopenflags")
    return []


def clashes_in_function(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses where the same import statement would mean something else in a function."""
    scopes, name = deferral.scopes, variable.name
    for use in variable.uses:
        in_local_class = use.scope.function and isinstance(use.scope.node, ast.ClassDef)
        if in_local_class and name in use.scope.bindings:
            message = f"class `{use.scope.name}` both reads and assigns `{name}`"
            yield deferral.refusal(use.node, message, LEAVE_OUT, code="name-clash")
    for host, (first, *_) in variable.hosts.items():
        for imported in variable.imports:
            words = [imported.written.lstrip("."), imported.alias.name, imported.bound]
            for private in (word for word in words if host.mangled(word) != word):
                message = f"inside class `{host.class_name}`, Python would mangle `{private}`"
                yield deferral.refusal(first, message, LEAVE_OUT, code="name-clash")
        owner = host.owner(name)
        for node in owner.bindings.get(name, ()) if owner is not scopes.module else ():
            other = deferral.scopes.import_of(node)
            is_same = other and other.target == variable.imports[0].target
            if not is_same and not is_global_override(scopes, node):
                message = f"`{host.name}` needs {variable.label}, but has a `{name}` of its own"
                yield deferral.refusal(node, message, LEAVE_OUT, code="name-clash")
