"""The remedy for a keyword argument that its function has renamed or dropped."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from hatch_patches.analysis.names.fallbacks import is_probed
from hatch_patches.analysis.names.scopes import Scope, Scopes
from hatch_patches.checks.postmortem import Answer, Question, Raised
from hatch_patches.diagnose.fix.editing.edits import keyword_patterns, replacing_all
from hatch_patches.diagnose.fix.editing.moves import Move
from hatch_patches.diagnose.fix.evidence import messages, table
from hatch_patches.diagnose.fix.evidence.providers import Provider
from hatch_patches.diagnose.fix.faults import Fault, find_fault, frames_of, owner_of_file
from hatch_patches.diagnose.fix.remedy import Declined, Remedy, Unfit
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import files_with, meanings, runs_at, sources_with
from hatch_patches.drafts.writing import Table
from hatch_patches.in_target.postmortem import REMOVED
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import module_name


class _Call(NamedTuple):
    node: ast.Call
    keyword: str
    callee: str
    """The function's full name; or for a method, `.name`."""
    is_in_coroutine: bool


def renamed_keywords(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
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
    files = list(files_with(fault.package, rf"\b{old}\s*="))
    callees = {call.callee for scopes in files for call in _calls(scopes, old, fault.package)}
    asked = sandbox.ask(Question(callee) for callee in sorted(callees) if callee[0] != ".")
    answers = {callee: asked.get(Question(callee), Answer()) for callee in callees}
    # Python 3.10's `asyncio` keeps `loop` in its signatures, only to refuse it.
    is_refused = _takes(answers[failed.callee], old) and bool(REMOVED.search(message))
    entries = {
        callee: _entry(callee, old, answer, is_refused) for callee, answer in answers.items()
    }
    move = entries[failed.callee]
    known = sandbox.history.break_behind(raised)
    if not move or (failed.callee[0] == "." and failed.callee[1:] not in message):
        # Prose does not overrule an old release that shows no keyword with the same job.
        move = None if known else _stated(sandbox, raised, failed, answers[failed.callee])
    if not move:
        return
    broken = {failed.callee} | {
        callee
        for callee, entry in entries.items()
        if entry and callee[0] != "." and entry.new == move.new
        if table.ends(entry.old)[0] == table.ends(move.old)[0]
    }
    if move.is_for_coroutines and not failed.is_in_coroutine:
        raise Unfit(f"outside a coroutine, `{move.old}` without `{old}` may use another loop")
    narrow = {callee for callee, entry in entries.items() if entry and entry.is_for_coroutines}
    edits = [e for scopes in files for e in _edits(scopes, fault, failed, broken, narrow, move.new)]
    provider = Provider(sandbox, move.old)
    change = f"takes `{old}` as `{move.new}`" if move.new else f"takes no `{old}`"
    change = f"With {provider}, `{move.old}` {change}."
    yield Remedy(fault.site, old, [change], edits, provider.triggers(known), [move.evidence])


def _takes(callee: Answer, keyword: str) -> bool:
    return any(name == keyword for name, _, _ in callee.parameters or ())


def _entry(callee: str, keyword: str, answer: Answer, is_refused: bool) -> Move | None:
    """The table's entry for a function, or for a class from which it inherits.

    A signature with the keyword rules the entry out. Where the keyword `is_refused` despite the
    signature, the table's own function keeps its entry; a subclass, which may use it, does not.
    """
    names = [*answer.classes, callee]
    if _takes(answer, keyword):
        names = [callee] if is_refused else []
    for name in names:
        if move := table.keyword_move(name, keyword):
            return move if name[0] == "." else move._replace(old=name)
    return None


def _stated(sandbox: FixSandbox, raised: Raised, call: _Call, callee: Answer) -> Move | None:
    """The new keyword that the error or the function's docstring gives. Raises Declined."""
    message = raised.message.partition("Did you mean")[0]
    stated = messages.renamed_in(message, call.keyword) or messages.replacements_in(message)
    evidence = "the error's message" if stated else "the function's docstring"
    stated = stated or messages.renamed_in(callee.doc, call.keyword)
    if callee.parameters is not None:
        stated = [new for new in stated if _takes(callee, new)]
    stated = [new for new in stated if new.isidentifier() and new != call.keyword]
    if len(stated) > 1:
        text = f"the keyword `{call.keyword}` may now be {' or '.join(stated)}"
        raise Declined("ambiguous", text, "choose one, and write a `change-argument` edit", stated)
    start = _module_of_raiser(sandbox, raised) if call.callee[0] == "." else ""
    return Move(start + call.callee, stated[0], evidence) if stated else None


def _module_of_raiser(sandbox: FixSandbox, raised: Raised) -> str:
    owners = (owner_of_file(sandbox, frame.file) for frame in frames_of(sandbox, raised))
    return next((module_name(owner[1]) for owner in owners if owner), "")


def _calls(scopes: Scopes, keyword: str, package: Package) -> Iterator[_Call]:
    for scope in scopes.mentioning(rf"{keyword}\s*="):
        for node in scope.nodes:
            if isinstance(node, ast.Call) and any(given.arg == keyword for given in node.keywords):
                is_async = isinstance(scope.node, ast.AsyncFunctionDef)
                yield _Call(node, keyword, _callee(scopes, scope, node, package), is_async)


def _callee(scopes: Scopes, scope: Scope, call: ast.Call, package: Package) -> str:
    function = call.func
    if ast.unparse(function).startswith("super("):
        classes = [at for at in scope.outwards() if isinstance(at.node, ast.ClassDef)]
        match classes[0].node if classes else None:
            case ast.ClassDef(bases=[base]) if last_name(function) == "__init__":
                function = base
    found = meanings(scopes, scope, function, package)
    name = last_name(function)
    if not found and isinstance(function, ast.Name) and scope.owner(name) is scopes.module:
        bindings = scopes.bindings(name, scopes.module)
        if any(isinstance(node, ast.ClassDef) for node, _ in bindings):
            return f"{scopes.source.module}.{name}"
    return found[0].dotted if found else f".{name}"


def _edits(
    scopes: Scopes,
    fault: Fault,
    failed: _Call,
    callees: Collection[str],
    narrow: Collection[str],
    new: str,
) -> list[Table]:
    every = list(_calls(scopes, failed.keyword, fault.package))
    is_method = failed.callee.startswith(".")
    is_own_too = is_method and any(sources_with(fault.package, rf"def {failed.callee[1:]}\b"))

    def is_broken(call: _Call) -> bool:
        is_alike = call.callee in callees and not is_own_too
        is_alike = is_alike and (call.is_in_coroutine or call.callee not in narrow)
        guarded = is_probed(scopes, call.node.func, fault.package.python)
        return call.node is failed.node or (is_alike and not guarded)

    find, code = keyword_patterns(failed.keyword, new)
    written = {call.node: ast.unparse(call.node.func) for call in every if is_broken(call)}
    return replacing_all(
        (scopes, node, f"{callee}({find})", f"{callee}({code})") for node, callee in written.items()
    )
