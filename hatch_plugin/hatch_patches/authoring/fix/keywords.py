"""The remedy for a keyword argument that its function has renamed or dropped."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from hatch_patches.analysis.fallbacks import is_probed
from hatch_patches.analysis.scopes import Scope, Scopes
from hatch_patches.authoring.fix import messages, table
from hatch_patches.authoring.fix.edits import replacing
from hatch_patches.authoring.fix.faults import Fault, find_fault, frames_of, owner_of_file
from hatch_patches.authoring.fix.providers import Provider
from hatch_patches.authoring.fix.remedy import Declined, Remedy
from hatch_patches.authoring.fix.sandbox import Sandbox
from hatch_patches.authoring.fix.uses import files_with, meanings, runs_at, sources_with
from hatch_patches.checks.postmortem import Question, Raised
from hatch_patches.patchfiles.writing import Table
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import module_name


class _Call(NamedTuple):
    node: ast.Call
    keyword: str
    callee: str
    """The function's full name; or for a method, `.name`."""


def renamed_keywords(sandbox: Sandbox, raised: Raised) -> Iterator[Remedy]:
    if not {"TypeError", "ValueError"}.intersection(raised.kinds):
        return
    # Python's own "Did you mean" goes by spelling, which is no evidence.
    message = raised.message.partition("Did you mean")[0]
    words = re.findall(r"""[`'"*](\w+)=?[`'"*]""", message)[:1]

    def look(scopes: Scopes, line: int, package: Package) -> _Call | None:
        calls = (call for word in words for call in _calls(scopes, word, package))
        here = [call for call in calls if runs_at(scopes, call.node, line)]
        named = [call for call in here if call.callee.rpartition(".")[2] in message]
        return next(iter(named or here), None)

    if not words or not (found := find_fault(sandbox, raised, look)):
        return
    fault, failed = found
    old = failed.keyword
    if not (renaming := _new_keyword(sandbox, raised, failed, message)):
        return
    new, function = renaming
    edits = [
        edit
        for scopes in files_with(fault.package, rf"\b{old}\s*=")
        for edit in _edits(scopes, fault, failed, new)
    ]
    provider = Provider(sandbox, function)
    name = function.rpartition(".")[2] if failed.callee.startswith(".") else function
    change = f"takes `{old}` as `{new}`" if new else f"takes no `{old}`"
    yield Remedy(
        fault.site, old, [f"With {provider}, `{name}` {change}."], edits, provider.triggers()
    )


def _new_keyword(
    sandbox: Sandbox, raised: Raised, call: _Call, message: str
) -> tuple[str, str] | None:
    """The new keyword, empty if it is dropped, and the full name of the function."""
    name, top = call.callee.rpartition(".")[2], call.callee.partition(".")[0]
    if (move := table.keyword_move(call.callee, call.keyword)) and (top or name in message):
        return move.new, call.callee if top else move.old
    (answer,) = sandbox.ask([Question(call.callee)]).values() if top else [None]
    stated = messages.renamed_in(message, call.keyword) or messages.replacements_in(message)
    stated = stated or messages.renamed_in(answer.doc if answer else "", call.keyword)
    if answer and answer.parameters is not None:
        taken = {name for name, _, _ in answer.parameters}
        stated = [new for new in stated if new in taken]
    stated = [new for new in stated if new.isidentifier() and new != call.keyword]
    if len(stated) > 1:
        text = f"the keyword `{call.keyword}` may now be {' or '.join(stated)}"
        raise Declined("ambiguous", text, "choose one, and write a `change-argument` edit", stated)
    if stated and not top:
        return stated[0], f"{_module_of_raiser(sandbox, raised)}.{name}"
    return (stated[0], call.callee) if stated else None


def _module_of_raiser(sandbox: Sandbox, raised: Raised) -> str:
    owners = (owner_of_file(sandbox, frame.file) for frame in frames_of(sandbox, raised))
    return next((module_name(owner[1]) for owner in owners if owner), "")


def _calls(scopes: Scopes, keyword: str, package: Package) -> Iterator[_Call]:
    for scope in scopes.mentioning(rf"{keyword}\s*="):
        for node in scope.nodes:
            if isinstance(node, ast.Call) and any(given.arg == keyword for given in node.keywords):
                yield _Call(node, keyword, _callee(scopes, scope, node, package))


def _callee(scopes: Scopes, scope: Scope, call: ast.Call, package: Package) -> str:
    function = call.func
    if ast.unparse(function).startswith("super("):
        classes = [at for at in scope.outwards() if isinstance(at.node, ast.ClassDef)]
        match classes[0].node if classes else None:
            case ast.ClassDef(bases=[base]) if last_name(function) == "__init__":
                function = base
    found = meanings(scopes, scope, function, package)
    return found[0].dotted if found else f".{last_name(function)}"


def _edits(scopes: Scopes, fault: Fault, failed: _Call, new: str) -> list[Table]:
    every = list(_calls(scopes, failed.keyword, fault.package))
    is_method = failed.callee.startswith(".")
    is_own_too = is_method and any(sources_with(fault.package, rf"def {failed.callee[1:]}\b"))

    def is_broken(call: _Call) -> bool:
        entry = (
            None if call.callee.startswith(".") else table.keyword_move(call.callee, failed.keyword)
        )
        is_kin = (
            entry and entry.new == new and call.callee.split(".")[0] == failed.callee.split(".")[0]
        )
        is_alike = bool(is_kin) or (call.callee == failed.callee and not is_own_too)
        guarded = is_probed(scopes, call.node.func, fault.package.python)
        return call.node is failed.node or (is_alike and not guarded)

    broken = [call.node for call in every if is_broken(call)]
    written = sorted({ast.unparse(node.func) for node in broken})
    if sum(ast.unparse(call.node.func) in written for call in every) == len(broken):
        edit = {"op": "change-argument", "files": scopes.source.path, "name": failed.keyword}
        change = {"rename": new} if new else {"remove": True}
        callees = written if written[1:] else "".join(written)
        return [{**edit, "call": callees, **change, "count": len(broken)}] if broken else []
    edits = []
    for node in broken:
        keywords = [
            ast.keyword(new, given.value) if given.arg == failed.keyword else given
            for given in node.keywords
            if new or given.arg != failed.keyword
        ]
        alike = [other for other in broken if ast.unparse(other) == ast.unparse(node)]
        if node is alike[0]:
            code = ast.unparse(ast.Call(node.func, node.args, keywords))
            edits += replacing(scopes, alike, ast.unparse(node), code)
    return edits
