"""Reads a deprecated definition: what it hands its work to, and what it says of itself."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from hatch_patches.analysis.modules.definitions import Defined
from hatch_patches.analysis.names.scopes import Def, parameters
from hatch_patches.diagnose.fix.history.release import Release
from hatch_patches.syntax.search import defaults_of
from hatch_patches.syntax.source import Definition, is_string

_WARNERS = ("warnings.warn", "warnings.deprecated", "typing_extensions.deprecated")


def followed(release: Release, thing: Defined) -> Iterator[Defined]:
    """The thing, and then each one to which the last does nothing but hand on, with a warning."""
    seen: set[str] = set()
    step: Defined | None = thing
    while step and step.name not in seen:
        seen.add(step.name)
        yield step
        step = _target(release, step)


def _target(release: Release, shim: Defined) -> Defined | None:
    if isinstance(shim.node, ast.Call) and _is_notice(release, shim, shim.node):
        wrapped = [release.meaning(shim.scopes, shim.scope, part) for part in shim.node.args[:1]]
        return wrapped[0] if wrapped else None
    if not isinstance(shim.node, Definition):
        return None
    node = essence(release, shim)
    if any(ast.unparse(part) not in METHOD_KINDS for part in node.decorator_list):
        return None
    if isinstance(shim.node, ast.ClassDef):
        # A subclass that does not even warn is there to be told apart from its base.
        inner = [Defined("", part, shim.scopes, shim.body) for part in shim.node.body]
        is_plain = all(map(_only_calls_super, node.body)) and len(node.bases) == 1
        if is_plain and any(warnings_of(release, part) for part in [shim, *inner]):
            return release.meaning(shim.scopes, shim.scope, shim.node.bases[0])
        return None
    match [step for step in node.body if not isinstance(step, ast.Import | ast.ImportFrom)]:
        case [ast.Return(ast.Attribute() as read)] if "property" in kinds_of(shim):
            return _sibling(release, shim, read)
        case [ast.Return(ast.Call() as call)] if isinstance(node, ast.FunctionDef):
            sibling = _sibling(release, shim, call.func)
            target = sibling or release.meaning(shim.scopes, shim.body, call.func)
            return target if target and _passes_on(shim, call, target) else None
    return None


METHOD_KINDS = ("classmethod", "staticmethod", "property")


def kinds_of(function: Defined) -> set[str]:
    decorators = getattr(function.node, "decorator_list", ())
    return set(map(ast.unparse, decorators)).intersection(METHOD_KINDS)


def own_parameters(function: Defined) -> list[ast.arg]:
    """Those that a caller gives: a method's are without `self`."""
    is_bound = isinstance(function.scope.node, ast.ClassDef)
    return parameters(function.node)[is_bound and "staticmethod" not in kinds_of(function) :]


def _sibling(release: Release, method: Defined, node: ast.expr) -> Defined | None:
    """What `self.name` is in a method."""
    match node, parameters(method.node):
        case ast.Attribute(ast.Name(holder), name), [first, *_] if holder == first.arg:
            if first not in own_parameters(method):
                return release.member(release.find(method.name.rpartition(".")[0]), name)
    return None


def _passes_on(shim: Defined, call: ast.Call, target: Defined) -> bool:
    """Whether each call of the shim means the same as that call of the target."""
    own = [parameter.arg for parameter in own_parameters(shim)]
    given = [part.value if isinstance(part, ast.Starred) else part for part in call.args]
    if [ast.unparse(part) for part in (*given, *(k.value for k in call.keywords))] != own:
        return False
    if not isinstance(target.node, Def):
        return not defaults_of(shim.node) and not any(keyword.arg for keyword in call.keywords)
    theirs = [parameter.arg for parameter in own_parameters(target)]
    same_place = dict(zip(own, theirs, strict=False))
    their_defaults = {name: ast.dump(v) for name, v in defaults_of(target.node).items()}
    return all(
        keyword.arg == same_place.get(ast.unparse(keyword.value))
        for keyword in call.keywords
        if keyword.arg
    ) and all(
        ast.dump(default) == their_defaults.get(same_place.get(name, ""))
        for name, default in defaults_of(shim.node).items()
    )


def _only_calls_super(member: ast.stmt) -> bool:
    if isinstance(member, ast.FunctionDef) and not defaults_of(member):
        own = {parameter.arg for parameter in parameters(member)}
        match member.body:
            case [ast.Return(ast.Call() as call) | ast.Expr(ast.Call() as call)]:
                given = {ast.unparse(part).lstrip("*") for part in (*call.args, *call.keywords)}
                is_super = ast.unparse(call.func).startswith("super(")
                return is_super and ast.unparse(call.func).endswith(member.name) and given <= own
    return isinstance(member, ast.Pass)


def _warns(release: Release, function: Defined | None, depth: int = 4) -> bool:
    """Whether a function, or one that it makes, comes to `warnings.warn` on every path."""
    if not function or function.name in _WARNERS:
        return bool(function)

    def is_sure(step: ast.stmt) -> bool:
        match step:
            case ast.Expr(ast.Call(called)) | ast.Return(ast.Call(called)):
                callee = release.meaning(function.scopes, function.body, called)
                return ast.unparse(called) in _WARNERS or _warns(release, callee, depth - 1)
            case ast.If():
                return any(map(is_sure, step.body)) and any(map(is_sure, step.orelse))
        return isinstance(step, Def | ast.With) and any(map(is_sure, step.body))

    return bool(depth) and isinstance(function.node, Def) and is_sure(function.node)


def _is_notice(release: Release, thing: Defined, node: ast.expr) -> bool:
    """Whether a decorator or a call is there to warn: it always does, and has no other work."""
    called = node.func if isinstance(node, ast.Call) else node
    is_inside = isinstance(thing.node, Def) and node not in thing.node.decorator_list
    found = release.meaning(thing.scopes, thing.body if is_inside else thing.scope, called)
    if is_inside and found and found.name not in _WARNERS:
        names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        if not texts_in(node) or names & {parameter.arg for parameter in parameters(thing.node)}:
            return False
    return _warns(release, found)


def warnings_of(release: Release, thing: Defined) -> list[ast.expr]:
    """The decorators, calls and texts by which a definition or a module always warns."""
    if not isinstance(thing.node, Definition | ast.Module):
        return []
    calls = [step.value for step in thing.node.body if isinstance(step, ast.Expr)]
    decorators = getattr(thing.node, "decorator_list", ())
    parts = [*decorators, *(call for call in calls if isinstance(call, ast.Call))]
    notices = [part for part in parts if _is_notice(release, thing, part)]
    return [*notices, *(_texts_for(thing, notices) if isinstance(thing.node, Def) else ())]


def _texts_for(function: Defined, notices: list[ast.expr]) -> Iterator[ast.expr]:
    """The values of the variables that only hold a warning's text."""
    within = {part for notice in notices for part in ast.walk(notice)}
    for step in function.node.body:
        match step:
            case ast.Assign([ast.Name(name)], ast.Constant(str()) | ast.JoinedStr() as text):
                reads = [n for n in ast.walk(function.node) if getattr(n, "id", "") == name]
                if reads[1:] and within.issuperset(set(reads) - {step.targets[0]}):
                    yield text


def texts_in(node: ast.AST) -> list[str]:
    """The strings in some code, each on one line."""
    values = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
    return [" ".join(value.split()) for value in values if isinstance(value, str)]


def essence(release: Release, thing: Defined) -> Any:
    """A copy of a definition, without its warnings, its docstrings and its functions' hints."""
    members = thing.node.body if isinstance(thing.node, ast.ClassDef) else []
    parts = [thing, *(Defined("", member, thing.scopes, thing.body) for member in members)]
    notices = [notice for part in parts for notice in warnings_of(release, part)]
    copies: dict[int, Any] = {}
    whole = deepcopy(thing.node, copies)
    dropped = [copies[id(notice)] for notice in notices]
    for node in ast.walk(whole):
        if isinstance(node, Definition):
            node.decorator_list = [part for part in node.decorator_list if part not in dropped]
            steps = [step for step in node.body if not is_string(step)]
            node.body = [s for s in steps if getattr(s, "value", 0) not in dropped] or [ast.Pass()]
        if isinstance(node, Def):
            node.returns = None
            for parameter in parameters(node):
                parameter.annotation = None
    return whole


def fingerprint(release: Release, thing: Defined | None) -> str:
    """Equal for two definitions that differ at most in their own and their parameters' names."""
    if not thing or not isinstance(thing.node, Definition | ast.expr):
        return ""
    node = essence(release, thing)
    if isinstance(node, Definition):
        node.name = ""
        node.body = [step for step in node.body if ast.unparse(step) != "import warnings"]
    numbers = {
        p.arg: str(n) for n, p in enumerate(parameters(node) if isinstance(node, Def) else ())
    }
    for part in ast.walk(node):
        if isinstance(part, ast.arg):
            part.arg = numbers.get(part.arg, part.arg)
        elif isinstance(part, ast.Name):
            part.id = numbers.get(part.id, part.id)
    return ast.dump(node)
