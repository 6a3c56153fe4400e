"""The calls and attributes that a change may have broken. `callers` then looks at their uses."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hatch_patches.analysis.names.scopes import Def, Scope, Scoped, position, word, written_name
from hatch_patches.analysis.names.signatures import Signature, signature_of
from hatch_patches.analysis.names.variables import Variables, below
from hatch_patches.plan.names.comparison import Comparison, Pair
from hatch_patches.plan.names.functions import turned_functions


class Suspects(NamedTuple):
    """Names start below the module, as `Class.method`."""

    calls: frozenset[tuple[int, int]] = frozenset()
    """Where the file has a call that is new, or goes to another import."""
    functions: Mapping[str, Signature] = {}
    """Those that take other arguments now, each with what it took."""
    members: frozenset[str] = frozenset()
    """What a class or its methods no longer bind, or newly read though nothing spells it."""
    turned: frozenset[str] = frozenset()
    """The functions that have gained or lost `async`."""
    unawaited: frozenset[tuple[int, int]] = frozenset()
    """Where a call has lost its `await`, or is new and its result dropped."""


def suspects(change: Comparison) -> Suspects:
    functions = {
        new.name: signature_of(old)
        for old, new, _, _ in change.pairs
        if old and isinstance(old.node, Def) and isinstance(new.node, Def)
        if signature_of(old) != signature_of(new)
    }
    members = frozenset(name for pair in change.pairs for name in _members(change, pair))
    turned, unawaited = frozenset(turned_functions(change)), frozenset(_unawaited(change))
    return Suspects(frozenset(_new_calls(change)), functions, members, turned, unawaited)


def _unawaited(change: Comparison) -> Iterator[tuple[int, int]]:
    for pair in change.pairs:
        known = {(written_name(call.node), _taker(call)) for call in _calls_in(pair.old)}
        has_fewer = _awaits(pair.new) < _awaits(pair.old)
        for call in _calls_in(pair.new):
            name, taker = written_name(call.node), _taker(call)
            is_lost = has_fewer and (name, ast.Await) in known and not _is_taken(call)
            if (name, taker) not in known and (is_lost or taker is ast.Expr) and _may_be_seen(call):
                yield position(call.node)


def _is_taken(call: Scoped) -> bool:
    """A call that is given a coroutine, as `create_task` is, sees to its running, like `await`."""
    _, *holders = call.scope.file.ancestors(call.node)
    return any(isinstance(holder, (ast.Await, ast.Call)) for holder in holders)


def _awaits(scope: Scope | None) -> int:
    inner = below(scope, definitions=False) if scope else ()
    return sum(isinstance(node, ast.Await) for part in inner for node in part.nodes)


def _taker(call: Scoped) -> type[ast.AST]:
    """The kind of node that gets a call's result."""
    return type(call.scope.file.parent[call.node])


def _new_calls(change: Comparison) -> Iterator[tuple[int, int]]:
    old, new = change.old, change.new
    for pair in change.pairs:
        known = {_shape(call) for call in _calls_in(pair.old)}
        for call in _calls_in(pair.new):
            if _may_be_seen(call) and _shape(call) not in known:
                yield position(call.node)
    for name in change.globals & old.module.bindings.keys():
        origin = _origin(new, name)
        for use in change.uses.get(name, ()) if origin - _origin(old, name) else ():
            holders = new.scopes.ancestors(use.node)
            yield from (position(node) for node in holders if isinstance(node, ast.Call))


def _calls_in(scope: Scope | None) -> Iterator[Scoped]:
    for inner in below(scope, definitions=False) if scope else ():
        yield from (Scoped(node, inner) for node in inner.nodes if isinstance(node, ast.Call))


def _shape(call: Scoped) -> object:
    node = call.node
    return written_name(node), len(node.args), frozenset(item.arg for item in node.keywords)


def _may_be_seen(call: Scoped) -> bool:
    """Whether its function may be found: it is no builtin, nor a method of an argument."""
    root = written_name(call.node).partition(".")[0]
    owner = call.scope.owner(root)
    bindings = owner.bindings.get(root, ())
    return root == _receiver(owner) or any(not isinstance(node, ast.arg) for node in bindings)


def _origin(variables: Variables, name: str) -> set[str]:
    imports = map(variables.scopes.import_of, variables.module.bindings.get(name, ()))
    return {imported.target for imported in imports if imported}


def _receiver(scope: Scope) -> str | None:
    """A method's `self`."""
    is_method = scope.outer and isinstance(scope.outer.node, ast.ClassDef)
    return next(iter(scope.positional), None) if is_method else None


def _members(change: Comparison, pair: Pair) -> Iterator[str]:
    old, new = pair.old, pair.new
    if isinstance(new.node, ast.ClassDef):
        holder, names = new, pair.rebound - new.bindings.keys()
    elif new.outer in change.old_scopes and _receiver(new):  # A new class may be a mixin.
        holder, names = new.outer, _attributes(old, ast.Store) - _attributes(new, ast.Store)
        names.update(name for name in _attributes(new, ast.Load) if _is_unheard_of(change, name))
    else:
        return
    yield from (f"{holder.name}.{name}" for name in names if "__" not in name)


def _attributes(method: Scope | None, context: type[ast.expr_context]) -> set[str]:
    """Those of its `self` that a method reads, or that it assigns."""
    reads = method.reads.get(_receiver(method) or "", ()) if method else ()
    holders = (method.file.parent[read] for read in reads) if method else ()
    return {n.attr for n in holders if isinstance(n, ast.Attribute) and isinstance(n.ctx, context)}


def _is_unheard_of(change: Comparison, name: str) -> bool:
    """Whether only the patch has this word, and only after a dot."""
    if re.search(rf"{name}\b", change.old.scopes.text):
        return False
    path, package = change.source.path, change.package
    is_alone = set(package.modules_with([name])) <= {path}
    return is_alone and not re.search(word(name), package.source(path).text)
