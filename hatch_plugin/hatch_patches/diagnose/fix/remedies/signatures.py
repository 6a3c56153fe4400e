"""The remedy for calls that an earlier release took, and that the installed one refuses."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from hatch_patches.analysis.names.scopes import Def
from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix import advice
from hatch_patches.diagnose.fix.callees import ProviderCall, calls_in, failed_calls
from hatch_patches.diagnose.fix.editing.edits import Replacement, replacing_all
from hatch_patches.diagnose.fix.editing.renaming import edits_in_all
from hatch_patches.diagnose.fix.evidence.providers import Provider
from hatch_patches.diagnose.fix.faults import Fault, faults_of
from hatch_patches.diagnose.fix.history.arguments import new_arguments
from hatch_patches.diagnose.fix.history.copying import copied
from hatch_patches.diagnose.fix.history.parameters import is_hidden, signature_of
from hatch_patches.diagnose.fix.history.release import Release
from hatch_patches.diagnose.fix.history.search import Break
from hatch_patches.diagnose.fix.remedy import Left, Remedy, Unfit
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import files_with, uses_of
from hatch_patches.diagnose.scan.graph import is_test
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import module_name


def changed_signatures(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    """Mends the call that failed, and the others that the same release has broken."""
    for fault in faults_of(sandbox, raised) if "TypeError" in raised.kinds else ():
        for call in failed_calls(fault, raised.callees):
            provider = Provider(sandbox, call.callee)
            if found := _break_of(sandbox, fault, provider, call):
                sandbox.history.report(raised, found, f"this form of `{call.callee}`")
                try:
                    yield _rewritten(sandbox, fault, provider, found, call)
                except Unfit:
                    yield from _with_a_copy(fault, provider, found, call.callee)
                    raise
                return


def _break_of(
    sandbox: FixSandbox, fault: Fault, provider: Provider, call: ProviderCall
) -> Break | None:
    if not (files := provider.installed):
        return None
    # A library that calls back into a package does not get that package's old ways.
    needs = advice.needs_of(sandbox, files.distribution)
    is_shown = signature_of(sandbox.history.installed(files), call.callee)
    if not is_shown or fault.site.distribution.name in (files.name, *needs):
        return None
    return provider.last_with(partial(_accepts, call=call), partial(is_hidden, dotted=call.callee))


def _accepts(release: Release, call: ProviderCall) -> bool:
    signature = signature_of(release, call.callee)
    return bool(signature and signature.accepts(call.node))


def _rewritten(
    sandbox: FixSandbox, fault: Fault, provider: Provider, found: Break, failed: ProviderCall
) -> Remedy:
    """Raises Unfit if the call that failed has no new form."""
    places, changes = [], []
    left: dict[str, Left] = {}
    for call in _broken_calls(found, fault, failed):
        path, written = call.scopes.source.path, ast.unparse(call.node.func)
        place = sandbox.place(fault.site._replace(path=path, line=call.node.lineno))
        try:
            for find, new, sentence, caveat, needed in list(
                new_arguments(found, call, failed.node)
            ):
                patterns = f"{written}({find})", f"{written}({new})"
                places.append(Replacement(call.scopes, call.node, *patterns, needed))
                changes.append(f"With {provider}, `{call.callee}` {sentence}.")
                left |= {place: Left(f"{place}: {caveat}")} if caveat else {}
        except Unfit as unfit:
            if call.node is failed.node:
                raise Unfit(f"{place}: {unfit}") from None
            function = ".".join(filter(None, [module_name(path), call.scope.name]))
            left[place] = Left(f"{place}: this call is not mended: {unfit}", [function])
    edits, changes = replacing_all(places), list(dict.fromkeys(changes))
    triggers, evidence = provider.triggers(found), [f"the source of {found.old}"]
    return Remedy(fault.site, failed.callee, changes, edits, triggers, evidence, left=left)


def _broken_calls(found: Break, fault: Fault, failed: ProviderCall) -> Iterator[ProviderCall]:
    keywords = [keyword.arg for keyword in failed.node.keywords if keyword.arg]
    words = [failed.callee.partition(".")[0], last_name(failed.node.func), *keywords]
    for scopes in files_with(fault.package, rf"\b({'|'.join(words)})\b"):
        if scopes.source.path == fault.site.path or not is_test(scopes.source.module):
            # Another object's method is taken for the same only where it is written the same way.
            methods = calls_in(fault, scopes, [failed.callee])
            alike = (c for c in methods if ast.dump(c.node.func) == ast.dump(failed.node.func))
            for call in {call.node: call for call in (*calls_in(fault, scopes), *alike)}.values():
                now = signature_of(found.new, call.callee)
                if now and not now.accepts(call.node) and _accepts(found.old, call):
                    yield from () if call.is_guarded(fault) else [call]


def _with_a_copy(fault: Fault, provider: Provider, found: Break, callee: str) -> Iterator[Remedy]:
    """The last resort, for a function that now needs what its callers have never given."""
    old, new = signature_of(found.old, callee), signature_of(found.new, callee)
    thing = found.old.find(callee)
    is_function = thing and isinstance(thing.node, Def) and thing.scope is thing.scopes.module
    if not (thing and is_function and old and new and set(new.required) - set(old.named)):
        return
    move, uses = copied(found, thing, callee, fault.site.path), uses_of(callee, fault.package)
    edits = edits_in_all(uses, move)
    change = f"With {provider}, `{callee}` needs another argument, so the patch brings the old one."
    triggers = provider.triggers(found)
    yield Remedy(fault.site, callee, [change], edits, triggers, [move.evidence], copies=move.copies)
