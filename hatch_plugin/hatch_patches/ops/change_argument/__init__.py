"""change-argument: sets, renames or drops a keyword argument in calls."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import lru_cache
from keyword import iskeyword
from typing import cast

from hatch_patches.model.change import Change, Splice, spliced
from hatch_patches.model.keys import (
    FLAG,
    IDENTIFIER,
    BadValue,
    Params,
    one_or_more,
    optional,
    required,
)
from hatch_patches.model.problems import Problem
from hatch_patches.ops.shared.base import COUNT, FILES, WITHIN, Found, Miss, Op, exactly_one
from hatch_patches.ops.shared.code_keys import EXPRESSION, PATTERN
from hatch_patches.ops.shared.misses import pattern_miss
from hatch_patches.ops.shared.pinning import is_pinned
from hatch_patches.syntax.commas import with_keyword, without_item
from hatch_patches.syntax.fitting import expression, fitted, locate, nodes_in_strings
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import Pattern, pattern_of, same
from hatch_patches.syntax.search import search
from hatch_patches.syntax.source import Source


def _callee(code: str) -> str:
    if not isinstance(Pattern(code).expression, ast.Name | ast.Attribute) or "#" in code:
        raise BadValue(f"{code!r} is not a dotted name", "write it as the file does, without `()`")
    return code


class ChangeArgument(Params):
    files = FILES
    call = required("call", one_or_more(PATTERN.then(_callee)), "What is called, as written.")
    name = required("name", IDENTIFIER, "The keyword.")
    value = optional("value", EXPRESSION, "Its new value. A call without the keyword gets it.")
    rename = optional("rename", IDENTIFIER, "Its new name.")
    remove = optional("remove", FLAG, "Drops it.", default=False)
    within = WITHIN
    count = COUNT


def _validate(edit: ChangeArgument) -> None:
    exactly_one(edit, "value", "rename", "remove")
    if edit.rename == edit.name:
        raise BadValue("has the same keyword in `name` and `rename`", "put the new one in `rename`")
    for word in (edit.name, edit.rename):
        if word and iskeyword(word):
            raise BadValue(f"cannot pass `{word}`, a reserved word", "use `replace-code` and `**`")


def _keyword(call: ast.Call, name: str | None) -> ast.keyword | None:
    return next((keyword for keyword in call.keywords if name and keyword.arg == name), None)


@lru_cache(maxsize=4)
def _new_keyword(name: str, value: str) -> str:
    """`name=value`. A dummy call shows whether the value needs parentheses as an argument."""
    dummy = Source("value", f"f({name}=_)".encode())
    holder = dummy.tree.body[0]
    blank = next(node.value for node in ast.walk(holder) if isinstance(node, ast.keyword))
    return f"{name}={fitted(dummy, holder, blank, value).text}"


def _splices(
    edit: ChangeArgument, source: Source, statement: ast.stmt, call: ast.Call
) -> list[Splice]:
    if call in nodes_in_strings(statement):  # Positions there are unreliable: edit a copy.
        start, end = locate(source, statement, call)
        alone = Source("call", f"({source.text[start:end]})".encode("utf-8", "surrogateescape"))
        holder = alone.tree.body[0]
        assert isinstance(holder, ast.Expr) and isinstance(holder.value, ast.Call)
        code = spliced(alone.text, _splices(edit, alone, holder, holder.value))[1:-1]
        return [fitted(source, statement, call, code)]
    keyword, new_value = _keyword(call, edit.name), edit.value or ""
    if keyword is None:
        return with_keyword(source, call, _new_keyword(edit.name, new_value))
    if edit.remove:
        return without_item(source, call, keyword)
    if edit.rename:
        start = source.span(keyword)[0]
        return [Splice(start, start + len(edit.name), edit.rename)]
    return [fitted(source, statement, keyword.value, new_value)]


def _find(edit: ChangeArgument, path: str, package: Package) -> Found:
    # Slow to import, for `verify`.
    from hatch_patches.ops.change_argument.passing import CallCheck

    source = package.source(path)
    calls = {
        cast(ast.Call, match.nodes[0]): match.statements[0]
        for callee in edit.call
        for match in search(pattern_of(f"{callee}($$$)"), source, edit.within)
    }
    targets, done, splices = [], [], []
    problems: list[Problem] = []
    check = CallCheck(source, package) if calls else None
    for call, statement in calls.items():
        keyword = _keyword(call, edit.name)
        if keyword and edit.value and same(keyword.value, expression(edit.value)):
            done.append(call.lineno)
        elif keyword or edit.value:
            targets.append(call.lineno)
            splices += _splices(edit, source, statement, call)
            if check and not (keyword and edit.value):
                old, new = (edit.name, edit.rename) if keyword else (None, edit.name)
                problems += check.problems(statement, call, old, new)
        elif _keyword(call, edit.rename):
            done.append(call.lineno)
    change = (
        Change(path, tuple(sorted(splices, key=lambda splice: splice[:2]))) if splices else None
    )
    found = Found(targets, (), change, problems)
    seen = {node for call in calls for node in ast.walk(call.func)}
    unpacks = any(not keyword.arg for call in calls for keyword in call.keywords)
    if (
        done
        and not (edit.rename and unpacks)
        and is_pinned(source, edit.within, [call.func for call in calls], seen)
    ):
        return found._replace(results=done)
    return found._replace(lookalikes=done)


def _miss(edit: ChangeArgument, paths: Sequence[str], package: Package) -> Miss:
    what = "a call of " + " or ".join(f"`{callee}`" for callee in edit.call)
    what += "" if edit.value else f" with the keyword `{edit.name}`"
    return pattern_miss(f"{edit.call[0]}($$$)", edit.within, paths, package, what)


OP = Op(
    "Sets, renames or drops a keyword argument in calls.",
    ChangeArgument,
    _find,
    _miss,
    _validate,
)
