"""How the arguments of a call that an old release took are written for the installed one."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hatch_patches.diagnose.fix.callees import ProviderCall
from hatch_patches.diagnose.fix.editing.edits import by_keyword, keyword_patterns
from hatch_patches.diagnose.fix.editing.moves import Move, spelled
from hatch_patches.diagnose.fix.history.parameters import (
    VALUE,
    Parameters,
    Successor,
    signature_of,
    successor,
)
from hatch_patches.diagnose.fix.history.search import Break
from hatch_patches.diagnose.fix.remedy import Unfit

_CONTAINERS = ast.Dict | ast.DictComp | ast.List | ast.ListComp | ast.Set | ast.Tuple


class NewArguments(NamedTuple):
    find: str
    new: str
    """Both are patterns of the arguments."""
    sentence: str
    caveat: str = ""
    imports: Sequence[str] = ()


def new_arguments(found: Break, call: ProviderCall, failed: ast.Call) -> Iterator[NewArguments]:
    """What gives each argument to the parameter that now has its job. Raises Unfit.

    `failed` is the one call that has been run.
    """
    old, new = signature_of(found.old, call.callee), signature_of(found.new, call.callee)
    if not (old and new):
        raise Unfit(f"{found.new} does not show what `{call.callee}` takes")
    node = call.node
    given = dict(zip(old.positional, node.args, strict=False))
    if len(given) < len(node.args) or any(isinstance(part, ast.Starred) for part in node.args):
        raise Unfit("there is no telling which parameters its arguments are for")
    given = {_name_now(found, old, new, name): value for name, value in given.items()}
    names = list(given)
    moved = [at for at, name in enumerate(names) if name not in new.positional[at : at + 1]]
    if moved:
        sentence = f"takes `{names[moved[0]]}` by keyword"
        yield NewArguments(*by_keyword(names, moved[0]), sentence)
    given |= {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
    passed = set(given)
    for name in (name for name in given if not new.takes(name)):
        keyword, arguments = _renamed(found, (old, new), call, (name, given[name]), failed)
        if keyword in passed:
            raise Unfit(f"it passes both `{name}` and `{keyword}`")
        passed |= {keyword} - {""}
        yield arguments
    is_open = any(keyword.arg is None for keyword in node.keywords)
    for name in (name for name in new.required if name not in passed):
        if not (is_open and name in old.required):
            # The old default will do only if the function still does the same with it.
            default = old.default(name) if name in old.named else ""
            if is_open or not _is_literal(default) or old.reading(name) != new.reading(name):
                raise Unfit(f"`{call.callee}` needs `{name}`, and {found.old} has no value for it")
            yield NewArguments("$$$ALL", f"$$$ALL, {name}={default}", f"needs `{name}`")


def _name_now(found: Break, old: Parameters, new: Parameters, name: str) -> str:
    """The parameter that takes, as it is, what was given to this one by position. Raises Unfit."""
    if name in new.named:
        return name
    now = successor(found.old, old, new, name)
    if not now or now != Successor(now.keyword) or not now.keyword:
        raise Unfit(f"no parameter takes what `{name}` took in {found.old}")
    return now.keyword


def _renamed(
    found: Break,
    signatures: tuple[Parameters, Parameters],
    call: ProviderCall,
    argument: tuple[str, ast.expr],
    failed: ast.Call,
) -> tuple[str, NewArguments]:
    (old, new), (name, value) = signatures, argument
    if not (now := successor(found.old, old, new, name)):
        raise Unfit(f"`{call.callee}` takes no `{name}`, and {found.old} shows none in its place")
    if not now.keyword:
        return "", NewArguments(*keyword_patterns(name), f"takes no `{name}`, which had no effect")
    written, caveat = ast.unparse(value), ""
    if now.is_narrower and not isinstance(value, ast.Constant):
        caveat = f"`{now.keyword}` may not take every value that `{name}` took"
        was_run = written in (ast.unparse(keyword.value) for keyword in failed.keywords)
        if not was_run or _may_be_container(call, value):
            raise Unfit(caveat)
    code, imports = spelled(Move("", now.value, "").in_modules(), call.scopes, call.scope)
    hole = VALUE
    if code != VALUE and name in old.named and old.default(name) == "None":
        # None stood for no value, and was not converted.
        if written == "None":
            code, imports = VALUE, []
        elif isinstance(value, ast.Name | ast.Attribute):
            hole, code = written, f"None if {VALUE} is None else {code}".replace(VALUE, written)
    patterns = keyword_patterns(name, now.keyword, hole, code)
    return now.keyword, NewArguments(
        *patterns, f"takes `{name}` as `{now.keyword}`", caveat, imports
    )


def _may_be_container(call: ProviderCall, value: ast.expr) -> bool:
    """Whether a value, or what is assigned to a variable in it, spells out a container."""
    names = [part.id for part in ast.walk(value) if isinstance(part, ast.Name)]
    bound = [b.node for name in names for b in call.scopes.bindings(name, call.scope.owner(name))]
    assigned = (getattr(call.scopes.parent.get(node), "value", None) for node in bound)
    parts = (part for node in [value, *filter(None, assigned)] for part in ast.walk(node))
    return any(isinstance(part, _CONTAINERS) for part in parts)


def _is_literal(code: str) -> bool:
    return bool(code) and not any(isinstance(part, ast.Name) for part in ast.walk(ast.parse(code)))
