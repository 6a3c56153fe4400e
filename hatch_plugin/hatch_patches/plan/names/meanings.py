"""Names that are still bound after the patch, but perhaps not to what their readers mean."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable, Iterator, Sequence

from hatch_patches.analysis.modules.attributes import has_name, star_binds
from hatch_patches.analysis.modules.library import standard_module
from hatch_patches.analysis.names.guards import type_checking_guard
from hatch_patches.analysis.names.scopes import Comprehension, Scope, Scoped, is_deletion, position
from hatch_patches.analysis.names.variables import Variables, below, name_of, uses_in
from hatch_patches.model.problems import Problem
from hatch_patches.plan.names.comparison import Comparison, Pair, identity, name_problem
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import Definition

_RENAME = "give the new variable another name; if this is meant, remove the old binding too"


def changed_meanings(change: Comparison) -> Iterator[Problem]:
    """A doubt for each name that an old or a new read may take for something else."""
    for pair in change.pairs:
        if not pair.old:
            continue
        for name in sorted(pair.touched):
            doubts = [*_hidden(change, pair, pair.old, name)]
            doubts += _hidden_builtin(change, pair, pair.old, name)
            if name in pair.rebound:
                doubts += _overwritten(change, pair.old, pair.new, name)
                doubts += _other_variable(change, pair.old, pair.new, name)
                doubts += _no_longer_shared(change, pair.old, pair.new, name)
            for use, message, hint in doubts:
                message = f"`{name}` here would {message}"
                yield name_problem("changed-meaning", use, name, message, hint)


def overwritten_by_stars(change: Comparison) -> Iterator[Problem]:
    """A doubt for each name that old code reads, and that a new `import *` binds anew."""
    new, old_stars = change.new, {star.module for star in change.old.scopes.stars}
    for star in (star for star in new.scopes.stars if star.module not in old_stars):
        for name in change.uses:
            bindings = _bindings(new, new.module, name)
            is_earlier = bindings and position(bindings[-1]) < position(star.statement)
            origin = next(iter(_targets(new, bindings)), "")
            if not (is_earlier or (new.is_builtin(name) and not bindings)):
                continue
            if origin != f"{star.module}.{name}" and star_binds(change.library, star, name, origin):
                message = f"`{name}` here would be what `from {star.written} import *` binds"
                hint = "import just the names that are needed"
                for use in filter(change.is_kept, change.evaluated(new.module, name)):
                    yield name_problem("changed-meaning", use, name, message, hint)


_Doubt = tuple[Scoped, str, str]


def _bindings(variables: Variables, scope: Scope, name: str) -> list[ast.AST]:
    """What gives a scope's own variable a value at run time."""
    nodes = () if name in scope.declared else scope.bindings.get(name, ())
    return [
        node
        for node in nodes
        if not is_deletion(node) and not type_checking_guard(variables.scopes, node)
    ]


def _targets(variables: Variables, bindings: Iterable[ast.AST | None]) -> set[str]:
    """The dotted names of what the imports among these bindings bring."""
    imports = (variables.scopes.import_of(node) for node in bindings)
    return {imported.target for imported in imports if imported}


def _builds_on_itself(variables: Variables, binding: ast.AST, name: str) -> bool:
    """Whether a binding is like `f = cache(f)`, or the parameter of `def g(f=f)`."""
    for holder in variables.scopes.ancestors(binding):
        if isinstance(holder, Comprehension):
            return _reads(holder.generators[0].iter, name)
        match holder:
            case ast.AugAssign():
                return True
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                return _reads(value, name)
            case ast.comprehension(iter=value) | ast.For(iter=value):
                return _reads(value, name)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                return holder is not binding and _reads(holder.args, name)
            case ast.ClassDef():
                return any(_reads(base, name) for base in holder.bases)
            case ast.stmt():
                break
    return False


def _reads(code: ast.AST, name: str) -> bool:
    return any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(code))


def _overwritten(change: Comparison, old: Scope, new: Scope, name: str) -> Iterator[_Doubt]:
    """A new binding takes the place of one that stays, or an old one that of a new import."""
    was = {identity(change.old.scopes, node) for node in _bindings(change.old, old, name)}
    now = {node: identity(change.new.scopes, node) for node in _bindings(change.new, new, name)}
    added = {node for node, key in now.items() if key not in was}
    if not added or not was or not was <= set(now.values()):
        return
    kept = now.keys() - added
    if _targets(change.new, added) & _targets(change.new, kept):
        return
    before = change.new.flow(new, name).at
    uses = {use: change.new.reach(use) for use in change.evaluated(new, name)}
    # A binding that new code reads is there for that code. Any other is meant for the old readers.
    helpers = {node for use, reach in uses.items() if not change.is_kept(use) for node in reach}
    loops = {node for node in added if isinstance(change.new.scopes.parent[node], ast.For)}
    for use, possible in uses.items():
        reach = possible & loops or possible  # A loop is there to run.
        if len(reach) != 1 or (binding := next(iter(reach))) is None:
            continue
        if binding not in now or _builds_on_itself(change.new, binding, name):
            continue
        line = position(binding)[0]
        # What the module defines may also be there for other files to take.
        is_offered = not new.outer and any(isinstance(n, Definition) for n in before[binding])
        if change.is_kept(use) or (
            is_offered and isinstance(binding, ast.alias) and binding in added
        ):
            is_suspect = binding in helpers or isinstance(binding, ast.alias)
            replaced = [node for node in before[binding] & kept if not _assigns(change, node, None)]
            is_same = name == "TYPE_CHECKING" and _assigns(change, binding, False)
            if binding in added and is_suspect and replaced and not is_same:
                first = min(position(node)[0] for node in replaced)
                yield (
                    use,
                    f"be what line {line} binds, and no longer what line {first} does",
                    _RENAME,
                )
        elif binding in kept and _targets(change.new, before[binding] & added):
            yield use, f"be what line {line} binds, which replaces the new import", _RENAME


def _assigns(change: Comparison, binding: ast.AST | None, constant: bool | None) -> bool:
    match binding and change.new.scopes.parent[binding]:
        case ast.Assign(value=ast.Constant(value=value)):
            return value is constant
    return False


def _other_variable(change: Comparison, old: Scope, new: Scope, name: str) -> Iterator[_Doubt]:
    """A scope gains or loses a variable, and so its old reads go to another."""
    was, now = _bindings(change.old, old, name), _bindings(change.new, new, name)
    if bool(was) == bool(now) or isinstance(new.node, ast.ClassDef):
        return
    if new.outer and old.outer:
        outer = _outer_owner(new, name)
        outer_was = _bindings(change.old, _outer_owner(old, name), name)
        outer_now = _bindings(change.new, outer, name)
        if bool(outer_was) != bool(outer_now) or name in new.declared:
            return  # The binding has moved.
        if _targets(change.old, [*was, *outer_was]) and _targets(change.new, now or outer_now):
            return  # An import has been repeated, or left to the outer one.
        is_doubtful = bool(outer_now) or change.new.is_builtin(name)
        other = "an outer variable" if outer_now else "the builtin"
    else:
        outer, other = new, "the builtin"
        origins = _targets(change.old, was) | _targets(change.new, now)
        # An import of a name that is not there is taken out just so that the builtin is found.
        answers = (_is_the_builtin(change, origin, name) for origin in origins)
        is_doubtful = change.new.is_builtin(name) and (
            any(answer is False or (answer is None and now) for answer in answers)
            or any(node in change.old.scopes.source.tree.body for node in was)
            or (bool(now) and not origins and _is_read_anew(change, new, name))
        )
    if not is_doubtful or any(_builds_on_itself(change.new, node, name) for node in now):
        return
    if any(_builds_on_itself(change.old, node, name) for node in was):
        return
    for use in change.evaluated(new if now else outer, name):
        if change.is_kept(use) and new in use.scope.outwards():
            if now:
                line = position(now[0])[0]
                hint = "give the new variable another name, or change this line too"
                yield use, f"be what line {line} binds, and no longer {other}", hint
            else:
                hint = "keep the binding, or add an edit that changes this line too"
                yield use, f"be {other}, as the patch removes what bound it", hint


def _is_the_builtin(change: Comparison, dotted: str, name: str) -> bool | None:
    """Whether an imported name is the builtin under another name; None if it cannot be found."""
    module, _, member = dotted.rpartition(".")
    if module in ("six.moves", "six.moves.builtins"):  # Made at run time, from the builtins.
        return member == name
    if standard := standard_module(module):
        return getattr(standard, member, None) is getattr(builtins, name, None)
    if not (file := change.library.scopes(module)) or not has_name(change.library, file, member):
        return None
    from hatch_patches.analysis.evaluation.values import Evaluator  # Slow to import.

    return f"builtins.{name}" in Evaluator(change.library.scopes).resolved([dotted])


def _no_longer_shared(change: Comparison, old: Scope, new: Scope, name: str) -> Iterator[_Doubt]:
    """A function loses its `global` or `nonlocal`, and still assigns the name."""
    if new.outer and name in old.declared and _bindings(change.new, _outer_owner(new, name), name):
        for node in _bindings(change.new, new, name):
            is_read = isinstance(change.new.scopes.parent.get(node), ast.AugAssign)  # So unbound.
            if change.is_kept(place := Scoped(node, new)) and not is_read:
                hint = "keep the `global` or `nonlocal`, or change this line too"
                yield place, "be a local variable, and no longer set the outer one", hint


def _outer_owner(function: Scope, name: str) -> Scope:
    """The scope whose variable a function would read, if it had none of that name."""
    _, *around = function.outwards()
    return next(scope for scope in around if not isinstance(scope.node, ast.ClassDef)).owner(name)


def _is_read_anew(change: Comparison, owner: Scope, name: str) -> bool:
    return not all(map(change.is_kept, change.evaluated(owner, name)))


def _hidden(change: Comparison, pair: Pair, old: Scope, name: str) -> Iterator[_Doubt]:
    """New code seems to mean a builtin or a global, where an old local variable has the name."""
    new = change.new
    if name not in new.module.bindings and not new.is_builtin(name):
        return
    outer = _bindings(new, new.module, name)
    uses = change.uses_by_place.get((pair.new, name), [])
    uses = [use for use in uses if new.owner(use) is not new.module and not change.is_kept(use)]
    if not uses:
        return
    old_scopes = [*below(old, definitions=False), *list(old.outwards())[1:-1]]
    if not any(scope.outer and name in scope.bindings for scope in old_scopes):
        return
    earlier = [use for scope in below(old) for use in uses_in(scope, name)]
    known = {_role(change.old, use) for use in earlier}
    is_added = len(uses) > sum(
        change.is_gone(use) and change.old.owner(use) is not change.old.module for use in earlier
    )
    for use in uses:
        local = _bindings(new, new.owner(use), name_of(use))
        if _targets(new, local) or any(_builds_on_itself(new, node, name) for node in local):
            continue
        if not any(isinstance(node, ast.arg) or _is_old(change, node) for node in local):
            continue
        role = _role(new, use)
        has_members = any(isinstance(node, ast.alias | Definition) for node in outer)
        is_outer_role = role == "called" or (role.startswith(".") and has_members)
        if (is_outer_role and role not in known) or (
            is_added and pair.new.outer and _stands_for_global(change, pair, old, name, outer)
        ):
            what = f"the one of line {position(outer[0])[0]}" if outer else "the builtin"
            hint = "reach that one by another name, or leave this place out with `within`"
            yield use, f"be a local variable, which hides {what}", hint
            return


def _hidden_builtin(change: Comparison, pair: Pair, old: Scope, name: str) -> Iterator[_Doubt]:
    """`numpy.float` becomes `float`, in a module that has given that name another meaning."""
    new = change.new
    if not new.is_builtin(name) or name in change.globals:
        return
    if not (own := _bindings(new, new.module, name)):
        return
    replaced = [node for node in _replaced(pair, old) if _attribute(change, node) == name]
    origins = _targets(new, own)
    owners = [node for read in replaced for node in change.old.module.bindings.get(read.id, ())]
    meant = {f"{owner}.{name}" for owner in _targets(change.old, owners)}
    if not replaced or any(
        found in meant or _is_the_builtin(change, found, name) for found in origins
    ):
        return
    for use in change.uses_by_place.get((pair.new, name), ()):
        if new.owner(use) is new.module and not change.is_kept(use):
            message = f"be what line {position(own[0])[0]} binds, which hides the builtin"
            yield use, message, f"if the builtin is meant, import `builtins` for `builtins.{name}`"


def _is_old(change: Comparison, binding: ast.AST) -> bool:
    """Whether a binding's line was there before, or it is a comprehension's, on the edited line."""
    holders = change.new.scopes.ancestors(binding)
    is_inline = any(isinstance(holder, Comprehension) for holder in holders)
    return is_inline or change.is_kept(Scoped(binding, change.new.module))


def _stands_for_global(
    change: Comparison, pair: Pair, old: Scope, name: str, outer: Sequence[ast.AST]
) -> bool:
    """Whether the name takes the place of a global, as `float` does of `numpy.float`."""
    if outer and name not in change.old.module.bindings:
        return True
    return any(outer or _attribute(change, node) == name for node in _replaced(pair, old))


def _replaced(pair: Pair, old: Scope) -> list[ast.Name]:
    """A scope's old reads of the globals that it now reads less often."""
    return [
        node
        for name, reads in old.reads.items()
        if len(reads) > len(pair.new.reads.get(name, ())) and not old.owner(name).outer
        for node in reads
    ]


def _attribute(change: Comparison, old_read: ast.Name) -> str:
    return last_name(change.old.scopes.parent[old_read])


def _role(variables: Variables, use: Scoped) -> str:
    """`called` for a callable or a type, `.x` for the owner of an attribute; else empty."""
    parent = variables.scopes.parent[use.node]
    if isinstance(parent, ast.Attribute):
        return f".{parent.attr}"
    part = use.node
    if isinstance(parent, ast.Tuple):
        part, parent = parent, variables.scopes.parent[parent]
    if isinstance(parent, ast.Call):
        is_type = last_name(parent.func) in ("isinstance", "issubclass") and part in parent.args[1:]
        return "called" if is_type or parent.func is part else ""
    return "called" if isinstance(parent, ast.ExceptHandler | Definition) else ""
