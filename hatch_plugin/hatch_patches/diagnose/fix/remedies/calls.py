"""The remedy for a call whose new form the table has, or the error itself gives."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix.callees import ANY_OBJECT, ProviderCall, calls_in, failed_calls
from hatch_patches.diagnose.fix.editing.edits import Replacement, distinct, replacing_all
from hatch_patches.diagnose.fix.editing.moves import Move, spelled
from hatch_patches.diagnose.fix.evidence import messages, table
from hatch_patches.diagnose.fix.evidence.providers import Provider
from hatch_patches.diagnose.fix.faults import Fault, faults_of
from hatch_patches.diagnose.fix.remedy import Remedy, Unfit
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import files_with
from hatch_patches.drafts.writing import Table
from hatch_patches.syntax.pattern import Pattern, last_name
from hatch_patches.syntax.search import search


def changed_calls(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    entries = (*table.entries("keywords"), *table.entries("calls"))
    listed = [move for move in entries if re.search(move.sign, str(raised))]
    known = sandbox.history.break_behind(raised)
    faults = reversed(list(faults_of(sandbox, raised)))
    for fault in {fault.site.distribution: fault for fault in faults}.values():
        edits, used = [], []
        # Prose does not overrule an old release that shows no keyword with the same job.
        for move in listed or ([] if known else _stated(raised, fault)):
            provider = Provider(sandbox, move.old)
            if provider.distribution is not fault.site.distribution:
                edits += (more := _edits(fault, move))
                used += [(move, provider)] if more else []
        if edits:
            is_one = len({provider.top for _, provider in used}) == 1
            yield Remedy(
                fault.site,
                used[0][0].old.replace(f"{ANY_OBJECT}.", ""),
                [f"With {provider}, {move}." for move, provider in used],
                distinct(edits),
                [t for _, provider in used for t in provider.triggers(known if is_one else None)],
                [move.evidence for move, _ in used],
            )


def _stated(raised: Raised, fault: Fault) -> Iterator[Move]:
    """For a keyword of the call that failed, if the error names one other in its place."""
    for call in failed_calls(fault):
        for old in filter(None, (keyword.arg for keyword in call.node.keywords)):
            match messages.renamed_in(raised.message, old):
                case [str(new)] if new.isidentifier():
                    yield Move(call.callee, "", "the error's message").for_keyword(old, new)


def _edits(fault: Fault, move: Move) -> list[Table]:
    """Raises Unfit."""
    places = []
    word = move.keyword[0] or move.old.rpartition(".")[2]
    for scopes in files_with(fault.package, rf"\b{word}\b"):
        matches = {m.nodes[0] for m in search(Pattern(f"$CALLEE({move.arguments})"), scopes.source)}
        for call in calls_in(fault, scopes) if matches else ():
            if call.node in matches and _is_broken(call, fault, move):
                written = ast.unparse(call.node.func)
                code, needed = spelled(move.in_modules(), scopes, call.scope)
                find, new = f"{written}({move.arguments})", code.replace("$CALLEE", written)
                places.append(Replacement(scopes, call.node, find, new, needed))
    return replacing_all(places)


def _is_broken(call: ProviderCall, fault: Fault, move: Move) -> bool:
    """Raises Unfit."""
    name, source = move.old.rpartition(".")[2], call.scopes.source
    if ANY_OBJECT in move.old:
        # A method is known only by its name: that is enough with a keyword, or in the same file.
        is_near = move.keyword[0] or source.path == fault.site.path
        is_likely = call.has_failed(fault) or (is_near and f"def {name}(" not in source.text)
        is_same = is_likely and last_name(call.node.func) == name
    else:
        is_same = table.ends(call.callee) == table.ends(move.old)
    if is_same and move.is_for_coroutines and not isinstance(call.scope.node, ast.AsyncFunctionDef):
        if call.has_failed(fault):
            raise Unfit(f"outside a coroutine, `{move.old}` without `loop` may use another loop")
        return False
    return bool(is_same) and not call.is_guarded(fault)
