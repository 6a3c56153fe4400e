"""The remedy for calls that an earlier release took, and that the installed one refuses."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from functools import partial

from hatch_patches.analysis.names.fallbacks import is_probed
from hatch_patches.analysis.names.scopes import Def
from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix import advice
from hatch_patches.diagnose.fix.editing.edits import distinct, prelude, replacing_all
from hatch_patches.diagnose.fix.editing.renaming import edits_for
from hatch_patches.diagnose.fix.evidence.providers import Provider
from hatch_patches.diagnose.fix.faults import Fault, faults_of
from hatch_patches.diagnose.fix.history.arguments import ProviderCall, new_arguments
from hatch_patches.diagnose.fix.history.copying import copied
from hatch_patches.diagnose.fix.history.parameters import signature_of
from hatch_patches.diagnose.fix.history.release import Release, release_of
from hatch_patches.diagnose.fix.history.search import Break
from hatch_patches.diagnose.fix.remedy import Left, Remedy, Unfit
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import runs_at, uses_of
from hatch_patches.diagnose.scan.graph import is_test
from hatch_patches.model.patch import normalized
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import module_name


def changed_signatures(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    """Mends the call that failed, and the others that the same release has broken."""
    for fault in faults_of(sandbox, raised) if "TypeError" in raised.kinds else ():
        user = release_of(fault.package)
        calls = _calls(user, fault.site.path, raised.callees)
        for call in (call for call in calls if runs_at(call.scopes, call.node, fault.site.line)):
            provider = Provider(sandbox, call.callee)
            if found := _break_of(sandbox, fault, provider, call):
                sandbox.history.report(raised, found, f"this form of `{call.callee}`")
                try:
                    yield _rewritten(sandbox, fault, provider, found, call, user)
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
    needs = {normalized(r.name) for r in advice.requirements(sandbox, files.distribution)}
    is_shown = signature_of(sandbox.history.installed(files), call.callee)
    is_provider = fault.site.distribution.name not in {files.name, *needs}
    return provider.last_with(partial(_accepts, call=call)) if is_shown and is_provider else None


def _accepts(release: Release, call: ProviderCall) -> bool:
    signature = signature_of(release, call.callee)
    return bool(signature and signature.accepts(call.node))


def _calls(user: Release, path: str, methods: Sequence[str]) -> Iterator[ProviderCall]:
    """A file's calls of other packages. No source says what class an object has, so of methods
    there are only `super()`'s, and the calls that have the name of one of `methods`."""
    module = user.module(module_name(path))
    for scope in module.scopes.mentioning(r"\(") if module else ():
        for node in (node for node in scope.nodes if isinstance(node, ast.Call)):
            assert module
            name, thing = last_name(node.func), user.meaning(module.scopes, scope, node.func)
            # One package may hand on another's classes, as `requests.packages` does.
            real = (method.removesuffix(".__init__") for method in methods)
            named = [callee for callee in real if callee.endswith(f".{name}")]
            if isinstance(node.func, ast.Attribute) and ast.unparse(node.func).startswith("super("):
                owner = user.find(f"{module.name}.{scope.name}".rpartition(".")[0])
                callees = [f"{base}.{name}" for base in user.foreign_bases(owner)][:1]
            elif thing and isinstance(thing.node, ast.ClassDef):
                own = signature_of(user, thing.name)
                is_handed_on = not own or (own.takes("**") and not node.args)
                is_own = own and any(keyword.arg in own.named for keyword in node.keywords)
                callees = user.foreign_bases(thing)[:1] if is_handed_on and not is_own else []
            elif thing:
                is_unbound = node.args and ast.unparse(node.args[0]) == "self"
                callees = [] if user.owns(thing.name) or is_unbound else [thing.name, *named]
            else:
                callees = named
            yield from (ProviderCall(module.scopes, scope, node, callee) for callee in callees)


def _rewritten(
    sandbox: FixSandbox,
    fault: Fault,
    provider: Provider,
    found: Break,
    failed: ProviderCall,
    user: Release,
) -> Remedy:
    """Raises Unfit if the call that failed has no new form."""
    places, imports, changes = [], [], []
    left: dict[str, Left] = {}
    for call in _broken_calls(found, failed, user):
        path, written = call.scopes.source.path, ast.unparse(call.node.func)
        place = sandbox.place(fault.site._replace(path=path, line=call.node.lineno))
        try:
            for find, new, sentence, caveat, needed in list(
                new_arguments(found, call, failed.node)
            ):
                places.append((call.scopes, call.node, f"{written}({find})", f"{written}({new})"))
                imports += [prelude(path, statement) for statement in needed]
                changes.append(f"With {provider}, `{call.callee}` {sentence}.")
                left |= {place: Left(f"{place}: {caveat}")} if caveat else {}
        except Unfit as unfit:
            if call.node is failed.node:
                raise Unfit(f"{place}: {unfit}") from None
            function = ".".join(filter(None, [module_name(path), call.scope.name]))
            left[place] = Left(f"{place}: this call is not mended: {unfit}", [function])
    edits = [*replacing_all(places), *distinct(imports)]
    return Remedy(
        fault.site,
        failed.callee,
        list(dict.fromkeys(changes)),
        edits,
        provider.triggers(found),
        [f"the source of {found.old}"],
        left=left,
    )


def _broken_calls(found: Break, failed: ProviderCall, user: Release) -> Iterator[ProviderCall]:
    keywords = [keyword.arg for keyword in failed.node.keywords if keyword.arg]
    words = [failed.callee.partition(".")[0], last_name(failed.node.func), *keywords]
    pattern = re.compile(rf"\b({'|'.join(words)})\b".encode())
    for path in sorted(path for path in user.paths if path.endswith(".py")):
        is_searched = not is_test(module_name(path)) and pattern.search(user.read(path) or b"")
        if is_searched or path == failed.scopes.source.path:
            # Another object's method is taken for the same only where it is written the same way.
            methods = _calls(user, path, [failed.callee])
            alike = (c for c in methods if ast.dump(c.node.func) == ast.dump(failed.node.func))
            for call in {call.node: call for call in (*_calls(user, path, ()), *alike)}.values():
                now = signature_of(found.new, call.callee)
                if now and not now.accepts(call.node) and _accepts(found.old, call):
                    is_guarded = is_probed(call.scopes, call.node.func, user.python)
                    yield from [call] if call == failed or not is_guarded else []


def _with_a_copy(fault: Fault, provider: Provider, found: Break, callee: str) -> Iterator[Remedy]:
    """The last resort, for a function that now needs what its callers have never given."""
    old, new = signature_of(found.old, callee), signature_of(found.new, callee)
    thing = found.old.find(callee)
    is_function = thing and isinstance(thing.node, Def) and thing.scope is thing.scopes.module
    if not (thing and is_function and old and new and set(new.required) - set(old.named)):
        return
    move, uses = copied(found, thing, callee, fault.site.path), uses_of(callee, fault.package)
    edits = [
        edit
        for path in dict.fromkeys(use.path for use in uses if not use.is_guarded)
        for edit in edits_for(callee, [use for use in uses if use.path == path], [move])
    ]
    change = f"With {provider}, `{callee}` needs another argument, so the patch brings the old one."
    triggers = provider.triggers(found)
    yield Remedy(fault.site, callee, [change], edits, triggers, [move.evidence], copies=move.copies)
