"""The remedy for a call that no longer works as it is written, where the table has its new form."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from hatch_patches.analysis.names.fallbacks import is_probed
from hatch_patches.analysis.names.scopes import Scoped, Scopes
from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix.editing.edits import prelude, replacing_all
from hatch_patches.diagnose.fix.editing.moves import Move, spelled
from hatch_patches.diagnose.fix.evidence import table
from hatch_patches.diagnose.fix.evidence.providers import Provider
from hatch_patches.diagnose.fix.faults import Fault, faults_of
from hatch_patches.diagnose.fix.remedy import Remedy
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import files_with, meanings, places_with, runs_at
from hatch_patches.drafts.writing import Table
from hatch_patches.syntax.pattern import Pattern, last_name
from hatch_patches.syntax.search import search


def changed_calls(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    moves = [move for move in table.entries("calls") if re.search(move.sign, str(raised))]
    faults = list(faults_of(sandbox, raised)) if moves else []
    for fault in {fault.site.distribution: fault for fault in reversed(faults)}.values():
        edits, used = [], []
        for move in moves:
            provider = Provider(sandbox, move.old)
            if provider.distribution is not fault.site.distribution:
                files = files_with(fault.package, rf"\b{move.old.rpartition('.')[2]}\b")
                more = [edit for scopes in files for edit in _edits(scopes, fault, move)]
                edits += more
                used += [(move, provider)] if more else []
        known = sandbox.history.break_behind(raised) if len(used) == 1 else None
        if edits:
            yield Remedy(
                fault.site,
                used[0][0].old.replace("$X.", ""),
                [f"With {provider}, {move}." for move, provider in used],
                edits,
                [trigger for _, provider in used for trigger in provider.triggers(known)],
                [move.evidence for move, _ in used],
            )


def _edits(scopes: Scopes, fault: Fault, move: Move) -> Iterator[Table]:
    places = []
    needed: list[str] = []
    matches = {m.nodes[0] for m in search(Pattern(f"$CALLEE({move.arguments})"), scopes.source)}
    for call, scope in places_with(scopes, r"\("):
        if call in matches and _is_broken(scopes, Scoped(call, scope), fault, move):
            written, new = ast.unparse(call.func), spelled(move.in_modules(), scopes, scope)
            code = new.code.replace("$CALLEE", written)
            places.append((scopes, call, f"{written}({move.arguments})", code))
            needed += new.imports
    yield from replacing_all(places)
    yield from (prelude(scopes.source.path, code) for code in dict.fromkeys(needed))


def _is_broken(scopes: Scopes, place: Scoped, fault: Fault, move: Move) -> bool:
    """No source says what class an object has, so a method's name counts only in one file."""
    (call, scope), name = place, move.old.rpartition(".")[2]
    if not (scopes is fault.scopes and runs_at(scopes, call, fault.site.line)):
        if is_probed(scopes, call.func, fault.package.python):
            return False
        if ".$X." in move.old and (
            scopes is not fault.scopes or f"def {name}(" in scopes.source.text
        ):
            return False
    if ".$X." in move.old:
        return isinstance(call.func, ast.Attribute) and last_name(call.func) == name
    if move.old.startswith("builtins."):
        return ast.unparse(call.func) == name and not scopes.bindings(name, scope.owner(name))
    found = meanings(scopes, scope, call.func, fault.package)
    return any(table.ends(meaning.dotted) == table.ends(move.old) for meaning in found[:1])
