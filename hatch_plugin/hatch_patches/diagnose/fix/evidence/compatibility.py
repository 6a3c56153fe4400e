"""Whether a thing that exists can stand where a missing name is used."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from hatch_patches.analysis.names.signatures import Signature
from hatch_patches.checks.postmortem import Answer
from hatch_patches.diagnose.fix.editing.moves import Move
from hatch_patches.diagnose.fix.uses import Use


def misfit(old: str, thing: Answer, uses: Iterable[Use]) -> str:
    """The first use of `old` that the thing does not suit, as a clause; empty if it suits all."""
    for read in uses:
        use = None if read.is_guarded else read.reaching(old)
        if use and (why := _why_not(old, thing, use)):
            return f"{use.path}:{use.line} {why}"
    return ""


def by_old_positions(move: Move, thing: Answer, old: Sequence[str]) -> tuple[Move, Answer]:
    """Where a function takes by keyword what it took by position: the move that adds the keywords,
    and the function as the old calls will then see it."""
    if not thing.signature:
        return move, thing
    now = Signature(*thing.signature)
    count = len(now.positional)
    named = list(takewhile((now.keywords - {*now.positional}).__contains__, old[count:]))
    if not named or now.has_star or now.positional != tuple(old[:count]):
        return move, thing
    wider = now._replace(positional=(*now.positional, *named))
    return move._replace(keywords=[""] * count + named), thing._replace(signature=wider)


def _why_not(old: str, thing: Answer, use: Use) -> str:
    if use.dotted != old:
        return "" if thing.kind == "module" else "imports from it, and it is no module"
    if use.is_import:
        is_module = use.imported and not use.imported.name
        return "imports it as a module" if is_module and thing.kind != "module" else ""
    if why := _why_not_its_role(thing, use):
        return why
    match use.parent:
        case ast.Call() if use.call:
            if thing.kind not in ("class", "function"):
                return f"calls it, and it is a {thing.kind}"
            if thing.only_raises:
                return "calls it, and all that it does is raise an error"
            if not accepts(thing, use.call):
                return "calls it with arguments that it does not take"
            return _why_not_its_result(thing, use, use.call)
        case ast.Attribute(attr=name, ctx=ast.Load()) if thing.kind != "module":
            has_it = name in thing.attributes or "__getattr__" in thing.attributes
            return "" if has_it else f"reads its `{name}`, which it lacks"
        case ast.ClassDef(bases=bases) if use.node in bases and thing.kind != "class":
            return "inherits from it, and it is no class"
        case ast.ClassDef(bases=[base]) as heir if base is use.node:
            if not all(accepts(thing, call) for call in _calls_of_super(heir)):
                return "gives its `__init__` arguments that it does not take"
        case ast.BinOp() if thing.kind in ("function", "module"):
            return f"computes with it, and it is a {thing.kind}"
    return ""


def _why_not_its_role(thing: Answer, use: Use) -> str:
    """For a use that needs a class, an exception, a container or a context manager."""
    node = use.call or use.node
    if isinstance(use.scopes.parent[node], ast.Tuple):
        node = use.scopes.parent[node]
    has = thing.attributes.__contains__
    is_known = thing.kind == "class" if use.call else True
    match use.scopes.parent[node]:
        case ast.ExceptHandler() | ast.Raise() if is_known and not has("with_traceback"):
            is_group = thing.kind == "value" and has("__iter__")
            return "" if is_group else "raises or catches it, and it is no exception"
        case ast.withitem() if is_known and not (has("__enter__") or has("__aenter__")):
            return "enters it, and it is no context manager"
        case _ if use.call:
            return ""
        case ast.Call(ast.Name("isinstance" | "issubclass"), [_, kinds]) if kinds is node:
            # A class from `typing` is callable, and no class.
            is_function = thing.kind == "module" or has("__code__")
            return f"tests for it as a class, and it is a {thing.kind}" if is_function else ""
        case ast.Subscript(value) | ast.For(iter=value) | ast.comprehension(iter=value):
            is_container = thing.kind == "class" or has("__getitem__") or has("__iter__")
            if value is use.node and not is_container:
                return "takes items from it, and it has none"
    return ""


def _calls_of_super(heir: ast.ClassDef) -> list[ast.Call]:
    methods = [node for node in heir.body if isinstance(node, ast.FunctionDef)]
    statements = [node for method in methods for node in method.body if isinstance(node, ast.Expr)]
    calls = [node.value for node in statements if isinstance(node.value, ast.Call)]
    return [
        call for call in calls if re.fullmatch(r"super\(.*\)\.__init__", ast.unparse(call.func))
    ]


def _why_not_its_result(thing: Answer, use: Use, result: ast.expr) -> str:
    parent = use.scopes.parent[result]
    if isinstance(parent, ast.Await):
        is_plain = thing.sizes and not thing.is_async
        return "awaits its result, and it is not async" if is_plain else ""
    if isinstance(parent, ast.Attribute) and isinstance(parent.ctx, ast.Load):
        is_lacking = thing.instance_names and parent.attr not in thing.instance_names
        return f"reads `{parent.attr}` of an instance, which lacks it" if is_lacking else ""
    if thing.is_async:
        in_async = isinstance(use.scope.node, ast.AsyncFunctionDef)
        is_handed_on = in_async or isinstance(parent, ast.Call | ast.YieldFrom)
        return "" if is_handed_on else "does not await its result, and it is async"
    match parent:
        case ast.Assign(targets=[ast.Tuple(names) | ast.List(names)]) if thing.sizes:
            is_open = any(isinstance(name, ast.Starred) for name in names)
            if not is_open and len(names) not in thing.sizes:
                return f"unpacks {len(names)} values, and it returns another shape"
        case ast.Subscript(slice=ast.Constant(int(index))) if (
            0 < max(thing.sizes, default=0) <= index
        ):
            return f"takes item {index} of its result, which is shorter"
        case ast.BinOp(op=ast.Sub() | ast.Div() | ast.FloorDiv()) if min(thing.sizes, default=0):
            return "computes with its result, which is a sequence"
        case ast.Assign(targets=[ast.Name(name)]) if result is use.call:
            owner = use.scope.owner(name)
            reads = use.scopes.reads(name) if len(use.scopes.bindings(name, owner)) == 1 else []
            whys = (
                _why_not_its_result(thing, use, n) for n, at in reads if at.owner(name) is owner
            )
            return next(filter(None, whys), "")
    return ""


def accepts(thing: Answer, call: ast.Call) -> bool:
    """False if the call's arguments cannot be bound to the thing's parameters."""
    return not thing.signature or Signature(*thing.signature).accepts(call)
