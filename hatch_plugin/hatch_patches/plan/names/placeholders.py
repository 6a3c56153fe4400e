"""A `None` that stands in for an import, where code needs the real thing."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import pairwise

from hatch_patches.analysis.modules.imports import STAR
from hatch_patches.analysis.names.conditions import conditions
from hatch_patches.analysis.names.flow import Reach
from hatch_patches.analysis.names.guards import never_at_import
from hatch_patches.analysis.names.handlers import survived_by
from hatch_patches.analysis.names.scopes import Scoped, Scopes, position, written_name
from hatch_patches.analysis.names.variables import Variables, site_in
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.plan.names.comparison import Comparison, name_problem
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import Definition, Source, Try

_HINT = (
    'bind something that works there, as with `fallback = "object"` for a base class, '
    "or add an edit that tests the name first"
)
_NEED_AN_ARGUMENT = {"len", "iter", "list", "tuple", "set", "sorted", "int", "float", "partial"}


def used_placeholders(change: Comparison) -> Iterator[Problem]:
    """A problem for each global that may newly be `None` where that raises an error."""
    old, new = change.old, change.new
    for name in sorted(change.uses):
        bindings = new.module.bindings.get(name, ())
        if not any(_is_placeholder(new, node) for node in bindings):
            continue
        if name not in change.globals and not any(isinstance(n, ast.alias) for n in bindings):
            continue
        for use in change.evaluated(new.module, name):
            if not (reach := _failing(new, use)):
                continue
            is_only = all(node is None or _is_placeholder(new, node) for node in reach)
            is_at_import = site_in(new.module, use) or use.scope in new.called_at_import
            # With no import left beside it, a fallback leaves the name `None` or unbound.
            is_orphan = is_only and None in reach and _was_imported(old, name)
            is_needed = is_at_import or _is_a_test_of_kind(new, use.node)
            if not is_orphan and (not is_needed or never_at_import(new.scopes, use.node)):
                continue
            if not is_orphan and _failed_before(old, name, only=is_only):
                break
            when = ", while the module is imported" if is_at_import else ""
            message = f"`{name}` {'would' if is_only else 'may'} be a mere fallback here{when}"
            may_be_set = change.dynamic.may_set(name) or bool(new.scopes.stars)
            is_reached = not new.is_tested(use.node) if is_orphan else new.always_runs(use)
            certain = is_only and is_reached and not may_be_set
            yield name_problem("fallback-used", use, name, message, _HINT, certain=certain)


def _was_imported(old: Variables, name: str) -> bool:
    return any(isinstance(node, ast.alias) for node in old.at_end(name))


def new_placeholders(change: Comparison) -> list[str]:
    """The module's attributes that were imports, and may now be `None`."""
    old, new = change.old, change.new
    return [
        name
        for name in sorted(change.globals)
        if any(_is_placeholder(new, node) for node in new.module.bindings.get(name, ()))
        and any(_is_placeholder(new, node) for node in new.at_end(name))
        and all(isinstance(node, ast.alias) for node in old.at_end(name))
    ]


def placeholders_elsewhere(
    source: Source, names: Collection[str], package: Package
) -> Iterator[Problem]:
    """A doubt for each other file that imports one of the names, and needs it at once."""
    if not names:
        return
    # Slow to import.
    from hatch_patches.analysis.evaluation.values import Evaluator
    from hatch_patches.analysis.modules.references import references

    wanted, evaluator = {f"{source.module}.{name}" for name in names}, Evaluator()
    for path in sorted({found.path for found in references(source, [*names, STAR], package)}):
        with suppress(Refusal):
            sibling = Variables(Scopes(package.source(path)), package)
            for scope in [sibling.module, *sibling.called_at_import]:
                nodes = (node for node in scope.nodes if isinstance(node, ast.Name | ast.Attribute))
                for use in (Scoped(node, scope) for node in nodes if _needs_object(sibling, node)):
                    if wanted.intersection(evaluator.names(use)) and _is_unguarded(sibling, use):
                        name = written_name(use.node)
                        message = f"`{name}` may be a mere fallback here, while this is imported"
                        yield name_problem("fallback-used", use, name, message, _HINT)


def _is_unguarded(variables: Variables, use: Scoped) -> bool:
    """Whether a use in another file than the fallback's is evaluated, with no test before it."""
    first = next(node for node in ast.walk(use.node) if isinstance(node, ast.Name))
    read = Scoped(first, use.scope)
    is_tested = variables.is_tested(first) or _is_tested(variables, read, first)
    return variables.is_evaluated(read) and not is_tested and not _is_caught(variables, use)


def _is_caught(variables: Variables, use: Scoped) -> bool:
    return any(
        survived_by(variables.scopes, use.node, kind) for kind in (TypeError, AttributeError)
    )


def _failed_before(old: Variables, name: str, *, only: bool) -> bool:
    """Whether the old file already ran that risk at import."""
    return any(
        (reach := _failing(old, use))
        and (
            site_in(old.module, use)
            or use.scope in old.called_at_import
            or _is_a_test_of_kind(old, use.node)
        )
        and (not only or all(node is None or _is_placeholder(old, node) for node in reach))
        for use in old.uses(name)
        if old.owner(use) is old.module
    )


def _is_placeholder(variables: Variables, binding: ast.AST | None) -> bool:
    match binding and variables.scopes.parent.get(binding):
        case ast.Assign(value=ast.Constant(value=value)):
            return value is None
        case ast.AnnAssign(value=ast.Constant(value=value)):
            return value is None
        case ast.Tuple(elts=targets) as whole:
            match variables.scopes.parent[whole]:
                case ast.Assign(value=ast.Tuple(elts=values)):
                    return any(
                        target is binding and ast.unparse(value) == "None"
                        for target, value in zip(targets, values, strict=False)
                    )
    return False


def _failing(variables: Variables, use: Scoped) -> Reach | None:
    """What a use may get, if `None` is among it, would raise an error, and is not tested for."""
    if not _needs_object(variables, use.node):
        return None
    reach = variables.reach(use)
    placeholders = [node for node in reach if node and _is_placeholder(variables, node)]
    others = reach.difference(placeholders, [None])
    # `None` beside anything but an import is a variable that is filled in later.
    if not placeholders or not all(isinstance(node, ast.alias) for node in others):
        return None
    return (
        None if _is_caught(variables, use) or _is_tested(variables, use, placeholders[0]) else reach
    )


def _is_a_test_of_kind(variables: Variables, node: ast.AST, *, follow: bool = True) -> bool:
    """Whether a name is the class in `isinstance` or `except`, which even other uses reach.

    With `follow`, also by way of a tuple that a variable holds.
    """
    around = variables.scopes.ancestors(node)
    for part, holder in pairwise(around):
        if not isinstance(holder, ast.Tuple | ast.Attribute):
            is_test = isinstance(holder, ast.Call) and part in holder.args[1:]
            is_type = is_test and written_name(holder) in ("isinstance", "issubclass")
            if isinstance(holder, ast.Assign) and isinstance(part, ast.Tuple) and follow:
                names = [target.id for target in holder.targets if isinstance(target, ast.Name)]
                reads = (use.node for name in names for use in variables.uses(name))
                return any(_is_a_test_of_kind(variables, read, follow=False) for read in reads)
            return is_type or isinstance(holder, ast.ExceptHandler)
    return False


def _needs_object(variables: Variables, node: ast.AST, *, follow: bool = True) -> bool:
    """Whether the code around a name fails if that is `None`; `follow` adds its aliases."""
    if _is_a_test_of_kind(variables, node):
        return True
    match parent := variables.scopes.parent[node]:
        case ast.Call():
            is_needed = last_name(parent.func) in _NEED_AN_ARGUMENT and node in parent.args[:1]
            return parent.func is node or is_needed
        case ast.Attribute(ctx=ast.Load()):
            return not hasattr(None, parent.attr)
        case ast.UnaryOp():
            return not isinstance(parent.op, ast.Not)
        case ast.Dict():
            return node in parent.values and parent.keys[parent.values.index(node)] is None
        case ast.Raise():
            return parent.exc is node
        case ast.Assign(targets=[ast.Tuple() | ast.List()]):
            return True
        case ast.Assign(targets=[ast.Name(id=alias)]) if follow and parent.value is node:
            module = variables.module
            reads = module.reads.get(alias, ()) if len(module.bindings.get(alias, ())) == 1 else ()
            return parent in variables.scopes.source.tree.body and any(
                variables.always_runs(Scoped(read, module))
                and _needs_object(variables, read, follow=False)
                for read in reads
            )
        case ast.Subscript():
            return parent.value is node
        case ast.BinOp(op=ast.BitOr()):
            other = parent.right if parent.left is node else parent.left
            return isinstance(other, ast.Constant)
        case ast.BinOp(op=ast.Mod()):
            return parent.left is node
        case ast.keyword():
            return parent.arg in ("metaclass", None)
        case ast.For() | ast.comprehension():
            return parent.iter is node
        case ast.Compare(ops=[ast.In() | ast.NotIn()]):
            return parent.left is not node
        case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE(), *_]):
            return True
        case ast.ClassDef() if node in parent.bases:
            return True
    if isinstance(parent, Definition):
        return node in parent.decorator_list
    return isinstance(parent, ast.Attribute | ast.BinOp | ast.Starred | ast.withitem)


def _is_tested(variables: Variables, use: Scoped, placeholder: ast.AST) -> bool:
    """Whether a test of the name, or of a flag that its `try` sets, comes before the use."""
    scopes = variables.scopes
    names = {use.node.id}
    for holder in scopes.ancestors(placeholder):
        if isinstance(holder, Try | ast.If):
            stored = [node for node in ast.walk(holder) if isinstance(node, ast.Name)]
            names |= {node.id for node in stored if isinstance(node.ctx, ast.Store)}
    if any(
        isinstance(node, ast.Name) and node.id in names
        for test, _ in conditions(scopes, use.node)
        for node in ast.walk(test)
    ):
        return True
    reads = [
        node
        for scope in use.scope.outwards()
        for name in names
        for node in scope.reads.get(name, ())
    ]
    return any(
        position(node) < position(use.node)
        and isinstance(statement := scopes.statement(node), ast.If | ast.Assert | ast.Assign)
        and _is_test(variables, node, statement)
        for node in reads
    )


def _is_test(variables: Variables, node: ast.AST, statement: ast.stmt) -> bool:
    """Whether a read stops the code, mends the variable or sets a flag if it finds `None`."""
    if isinstance(statement, ast.If):
        last = statement.body[-1]
        return isinstance(last, ast.Raise | ast.Return | ast.Assign | ast.Expr | Definition)
    is_compared = isinstance(variables.scopes.parent[node], ast.Compare)
    return isinstance(statement, ast.Assert) or is_compared
