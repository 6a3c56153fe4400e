"""The remedy for calls that an earlier release took, and that the installed one refuses."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from hatch_patches.analysis.names.fallbacks import is_probed
from hatch_patches.analysis.names.scopes import Def, Scope, Scoped, Scopes
from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix.editing.edits import prelude, replacing
from hatch_patches.diagnose.fix.editing.moves import Move, spelled
from hatch_patches.diagnose.fix.editing.renaming import edits_for
from hatch_patches.diagnose.fix.evidence.providers import Provider
from hatch_patches.diagnose.fix.faults import Fault, faults_of
from hatch_patches.diagnose.fix.history.copying import copied
from hatch_patches.diagnose.fix.history.parameters import VALUE, Parameters, signature_of, successor
from hatch_patches.diagnose.fix.history.release import Release, release_of
from hatch_patches.diagnose.fix.history.search import Break
from hatch_patches.diagnose.fix.remedy import Left, Remedy, Unfit
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import runs_at, uses_of
from hatch_patches.diagnose.scan.graph import is_test
from hatch_patches.drafts.writing import Table
from hatch_patches.syntax.pattern import last_name
from hatch_patches.syntax.source import module_name

_CONTAINERS = ast.Dict | ast.DictComp | ast.List | ast.ListComp | ast.Set | ast.Tuple


class _Call(NamedTuple):
    scopes: Scopes
    scope: Scope
    node: ast.Call
    callee: str
    """The full name of the provider's function or class that gets the arguments."""


class _Rewrite(NamedTuple):
    find: str
    new: str
    """Both are patterns of the arguments."""
    sentence: str
    caveat: str = ""
    imports: Sequence[str] = ()


def changed_signatures(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    """Mends the call that failed, and the others that the same release has broken."""
    for fault in faults_of(sandbox, raised) if "TypeError" in raised.kinds else ():
        user = release_of(fault.package)
        for call in _calls(user, fault.site.path, raised.callees):
            if not runs_at(call.scopes, call.node, fault.site.line):
                continue
            provider = Provider(sandbox, call.callee)
            now = provider.installed and signature_of(
                sandbox.history.installed(provider.installed), call.callee
            )
            if now and (found := provider.last_with(partial(_accepts, call=call))):
                sandbox.history.report(found, f"a `{call.callee}` that takes this call")
                try:
                    yield _rewritten(sandbox, fault, provider, found, call, user)
                except Unfit:
                    if now.lacking(call.node):
                        yield _with_a_copy(fault, provider, found, call.callee)
                    raise
                return


def _accepts(release: Release, call: _Call) -> bool:
    signature = signature_of(release, call.callee)
    return bool(signature and signature.accepts(call.node))


def _calls(user: Release, path: str, methods: Sequence[str]) -> Iterator[_Call]:
    """A file's calls of other packages. No source says what class an object has, so of methods
    there are only `super()`'s, and the calls that have the name of one of `methods`."""
    module = user.module(module_name(path))
    for scope in module.scopes.mentioning(r"\(") if module else ():
        for node in (node for node in scope.nodes if isinstance(node, ast.Call)):
            assert module
            name, thing = last_name(node.func), user.meaning(module.scopes, scope, node.func)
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
                callees = [] if user.owns(thing.name) or is_unbound else [thing.name]
            else:
                callees = [method for method in methods if method.endswith(f".{name}")]
            yield from (_Call(module.scopes, scope, node, callee) for callee in callees)


def _rewritten(
    sandbox: FixSandbox,
    fault: Fault,
    provider: Provider,
    found: Break,
    failed: _Call,
    user: Release,
) -> Remedy:
    """Raises Unfit if the call that failed has no new form."""
    groups: dict[tuple[Scopes, str, str], list[ast.AST]] = defaultdict(list)
    imports: list[Table] = []
    changes, left = [], {}
    for call in _broken_calls(found, failed, user):
        path = call.scopes.source.path
        place = sandbox.place(fault.site._replace(path=path, line=call.node.lineno))
        function = ".".join(filter(None, [module_name(path), call.scope.name]))
        try:
            rewrites = list(_rewrites(found, call, failed))
        except Unfit as unfit:
            if call.node is failed.node:
                raise Unfit(f"{place}: {unfit}") from None
            left[place] = Left(f"{place}: this call is not mended: {unfit}", [function])
            continue
        for rewrite in rewrites:
            written = ast.unparse(call.node.func)
            find, code = f"{written}({rewrite.find})", f"{written}({rewrite.new})"
            groups[call.scopes, find, code].append(call.node)
            imports += [prelude(path, statement) for statement in rewrite.imports]
            changes.append(f"With {provider}, `{call.callee}` {rewrite.sentence}.")
            left |= {place: Left(f"{place}: {rewrite.caveat}")} if rewrite.caveat else {}
    edits = [
        edit
        for (scopes, find, code), nodes in groups.items()
        for edit in replacing(scopes, nodes, find, code)
    ]
    edits += [edit for index, edit in enumerate(imports) if edit not in imports[:index]]
    return Remedy(
        fault.site,
        failed.callee,
        list(dict.fromkeys(changes)),
        edits,
        provider.triggers(found),
        [f"the source of {found.old}"],
        left=left,
    )


def _broken_calls(found: Break, failed: _Call, user: Release) -> Iterator[_Call]:
    keywords = [keyword.arg for keyword in failed.node.keywords if keyword.arg]
    words = [failed.callee.partition(".")[0], last_name(failed.node.func), *keywords]
    pattern = re.compile(rf"\b({'|'.join(words)})\b".encode())
    # Another object's method is taken for the same only where it is written the same way.
    for path in sorted(path for path in user.paths if path.endswith(".py")):
        is_failed = path == failed.scopes.source.path
        if is_failed or (not is_test(module_name(path)) and pattern.search(user.read(path) or b"")):
            known = [call.node for call in _calls(user, path, ())]
            for call in _calls(user, path, [failed.callee]):
                is_alike = call.node in known or ast.dump(call.node.func) == ast.dump(
                    failed.node.func
                )
                is_broken = (
                    found.old.owns(call.callee)
                    and is_alike
                    and _accepts(found.old, call)
                    and not _accepts(found.new, call)
                )
                if is_broken and (
                    call.node is failed.node
                    or not is_probed(call.scopes, call.node.func, user.python)
                ):
                    yield call


def _rewrites(found: Break, call: _Call, failed: _Call) -> Iterator[_Rewrite]:
    """What gives each of a call's arguments to the parameter that now has its job. Raises Unfit."""
    old, new = signature_of(found.old, call.callee), signature_of(found.new, call.callee)
    if not (old and new):
        raise Unfit(f"{found.new} does not show what `{call.callee}` takes")
    node = call.node
    given = dict(zip(old.positional, node.args, strict=False))
    start = next(
        (n for n, name in enumerate(given) if new.positional[n : n + 1] != [name]), len(given)
    )
    by_keyword = list(given)[start:]
    if len(given) < len(node.args) or any(isinstance(part, ast.Starred) for part in node.args):
        raise Unfit("there is no telling which parameters its arguments are for")
    if by_keyword:
        holes = [f"$P{number}" for number in range(len(given))]
        named = [*holes[:start], *map("=".join, zip(by_keyword, holes[start:], strict=True))]
        sentence = f"takes `{by_keyword[0]}` by keyword"
        yield _Rewrite(", ".join([*holes, "$$$LAST"]), ", ".join([*named, "$$$LAST"]), sentence)
    given |= {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
    passed = set(given)
    for name, value in given.items():
        if not new.takes(name):
            rewrite, keyword = _renamed(
                found, old, new, name, Scoped(value, call.scope), call, failed
            )
            if keyword in passed:
                raise Unfit(f"it passes both `{name}` and `{keyword}`")
            passed |= {keyword} - {""}
            yield rewrite
    for name in new.lacking(ast.Call(node.func, [], [ast.keyword(n, node) for n in passed])):
        # The old default will do only if the function still does the same with it.
        is_same = name in old.named and old.reading(name) == new.reading(name)
        is_open = any(keyword.arg is None for keyword in node.keywords)
        if is_open and name in old.named and not old.default(name):
            continue
        if is_open or not (is_same and _is_literal(old.default(name))):
            raise Unfit(f"`{call.callee}` needs `{name}`, and {found.old} shows no value for it")
        yield _Rewrite("$$$ALL", f"$$$ALL, {name}={old.default(name)}", f"needs `{name}`")


def _renamed(
    found: Break,
    old: Parameters,
    new: Parameters,
    name: str,
    value: Scoped,
    call: _Call,
    failed: _Call,
) -> tuple[_Rewrite, str]:
    if not (now := successor(found.old, old, new, name)):
        raise Unfit(
            f"`{call.callee}` takes no `{name}`, and {found.old} shows nothing in its place"
        )
    find = f"$$$FIRST, {name}={VALUE}, $$$LAST"
    if not now.keyword:
        return _Rewrite(find, "$$$FIRST, $$$LAST", f"takes no `{name}`, which had no effect"), ""
    code, imports = spelled(Move("", now.value, "").in_modules(), call.scopes, call.scope)
    caveat = ""
    is_literal = isinstance(value.node, ast.Constant)
    if now.is_narrower and not is_literal:
        caveat = f"`{now.keyword}` does not take every value that `{name}` took"
        is_seen = any(ast.dump(value.node) == ast.dump(k.value) for k in failed.node.keywords)
        if not is_seen or _may_be_container(call.scopes, value):
            raise Unfit(caveat)
    if code != VALUE and name in old.named and old.default(name) == "None":
        # None stood for no value, and was not converted.
        written = ast.unparse(value.node)
        if written == "None":
            code, imports = VALUE, []
        elif isinstance(value.node, ast.Name | ast.Attribute):
            find = find.replace(VALUE, written)
            code = f"None if {VALUE} is None else {code}".replace(VALUE, written)
    arguments = f"$$$FIRST, {now.keyword}={code}, $$$LAST"
    return _Rewrite(
        find, arguments, f"takes `{name}` as `{now.keyword}`", caveat, imports
    ), now.keyword


def _may_be_container(scopes: Scopes, value: Scoped) -> bool:
    names = [part.id for part in ast.walk(value.node) if isinstance(part, ast.Name)]
    bindings = [
        node for name in names for node, _ in scopes.bindings(name, value.scope.owner(name))
    ]
    assigned = [getattr(scopes.parent.get(node), "value", None) for node in bindings]
    parts = (part for node in [value.node, *filter(None, assigned)] for part in ast.walk(node))
    return any(isinstance(part, _CONTAINERS) for part in parts)


def _is_literal(code: str) -> bool:
    return bool(code) and not any(isinstance(n, ast.Name) for n in ast.walk(ast.parse(code)))


def _with_a_copy(fault: Fault, provider: Provider, found: Break, callee: str) -> Remedy:
    """The last resort, for a function that now needs what its callers have never given."""
    thing = found.old.find(callee)
    if not thing or not isinstance(thing.node, Def) or thing.scope is not thing.scopes.module:
        raise Unfit(f"`{callee}` needs another argument, and {found.old} shows no value for it")
    move, uses = copied(found, thing, callee, fault.site.path), uses_of(callee, fault.package)
    edits = [
        edit
        for path in dict.fromkeys(use.path for use in uses if not use.is_guarded)
        for edit in edits_for(callee, [use for use in uses if use.path == path], [move])
    ]
    change = f"With {provider}, `{callee}` needs another argument, so the patch brings the old one."
    triggers = provider.triggers(found)
    return Remedy(
        fault.site, callee, [change], edits, triggers, [move.evidence], copies=move.copies
    )
