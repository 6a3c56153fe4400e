"""The remedy for a method whose base class now calls it with more arguments, or with fewer."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import partial

from hatch_patches.analysis.names.scopes import Def
from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix.editing.edits import replace_code
from hatch_patches.diagnose.fix.evidence.providers import Provider, distribution_of
from hatch_patches.diagnose.fix.history.parameters import (
    Parameters,
    Successor,
    signature_of,
    successor,
)
from hatch_patches.diagnose.fix.history.release import Defined, Release, release_of
from hatch_patches.diagnose.fix.history.search import Break
from hatch_patches.diagnose.fix.remedy import Left, Remedy, Site, Unfit
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.drafts.writing import Table
from hatch_patches.syntax.search import all_definitions
from hatch_patches.syntax.source import module_name


def outdated_overrides(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    """Mends each of the package's overrides of that method."""
    keyword = "".join(re.findall(r"unexpected keyword argument '(\w+)'", raised.message))
    for callee in raised.callees:
        distribution = distribution_of(sandbox, callee)
        user = distribution and release_of(sandbox.package(distribution))
        method = user and user.find(callee)
        if not (distribution and user and method and isinstance(method.node, Def)):
            continue
        site = Site(distribution, method.scopes.source.path, method.node.lineno)
        for base in _overridden(user, method):
            provider = Provider(sandbox, base)
            if found := provider.last_with(partial(_suits, method, base=base, keyword=keyword)):
                sandbox.history.report(raised, found, f"the `{base}` that this one overrides")
                yield _remedy(sandbox, site, provider, found, user, method, keyword)


def _overridden(user: Release, method: Defined) -> list[str]:
    owner, _, name = method.name.rpartition(".")
    return [f"{base}.{name}" for base in user.foreign_bases(user.find(owner))]


def _suits(method: Defined, release: Release, base: str, keyword: str) -> bool:
    """Whether a method takes a call that gives each parameter of the one that it overrides, and
    takes `keyword` if that one does."""
    theirs, blank = signature_of(release, base), ast.Name("_")
    if not theirs or (keyword in theirs.named and not Parameters([method]).takes(keyword)):
        return False
    keywords = [ast.keyword(name, blank) for name in theirs.named if name not in theirs.positional]
    return Parameters([method]).accepts(ast.Call(blank, [blank] * len(theirs.positional), keywords))


def _remedy(
    sandbox: FixSandbox,
    site: Site,
    provider: Provider,
    found: Break,
    user: Release,
    failed: Defined,
    keyword: str,
) -> Remedy:
    name, edits, left = failed.node.name, [], {}
    for method in _methods(user, name):
        for base in _overridden(user, method):
            old, new = signature_of(found.old, base), signature_of(found.new, base)
            is_outdated = _suits(method, found.old, base, keyword) and not _suits(
                method, found.new, base, keyword
            )
            if old and new and is_outdated:
                try:
                    edits += [edit for edit in _edits(found, method, old, new) if edit not in edits]
                except Unfit as unfit:
                    if method.node is failed.node:
                        raise
                    left[method.name] = Left(str(unfit), [method.name])
                break
    change = f"With {provider}, `{name}` is called with other arguments than its overrides take."
    evidence = [f"the source of {found.old}"]
    return Remedy(site, name, [change], edits, provider.triggers(found), evidence, left=left)


def _methods(user: Release, name: str) -> Iterator[Defined]:
    for path in sorted(user.paths):
        is_there = path.endswith(".py") and f"def {name}(".encode() in (user.read(path) or b"")
        if is_there and (module := user.module(module_name(path))):
            names = (dotted for dotted, _ in all_definitions(module.scopes.source))
            found = (user.find(f"{module.name}.{n}") for n in names if n.endswith(f".{name}"))
            yield from (method for method in found if method and isinstance(method.node, Def))


def _edits(found: Break, method: Defined, old: Parameters, new: Parameters) -> list[Table]:
    """For its head, and for its calls of the base's method. Raises Unfit."""
    source, name = method.scopes.source, method.node.name
    gone = (before for before in old.named if before not in new.named)
    successors = {before: successor(found.old, old, new, before) for before in gone}
    renamed = {
        before: now.keyword
        for before, now in successors.items()
        if now and now == Successor(now.keyword) and now.keyword not in ("", *old.named)
    }
    own_name = dict(zip(old.positional, Parameters([method]).positional, strict=False))
    head = source.text[source.line_start(method.node.lineno) : source.span(method.node.body[0])[0]]
    head = head[head.index("def") :]
    find = head[: _closing(head) + 1]
    text = {
        "find": find,
        "with": f"def {name}({ast.unparse(_parameters(method, old, new, renamed))})",
    }
    edits: list[Table] = [
        {"op": "replace-text", "files": source.path, **text, "count": source.text.count(find)}
    ]
    more = "".join(
        f", {added}={added}" for added in new.named if added not in (*old.named, *renamed.values())
    )
    if any(re.search(rf"\.{name}\(.*\b{own_name.get(n, n)}=", source.text) for n in renamed):
        raise Unfit(f"`{method.name}` is called with a keyword that it would lose")
    for before, now in renamed.items():
        place = {"files": source.path, "within": method.body.name, "at": "start"}
        edits.append(
            {"op": "insert-code", **place, "code": f"{own_name.get(before, before)} = {now}"}
        )
    calls = (ast.unparse(node.func) for node in ast.walk(method.node) if isinstance(node, ast.Call))
    for written in dict.fromkeys(call for call in calls if more and call.endswith(f".{name}")):
        if not written.startswith("super("):
            raise Unfit(f"`{method.name}` hands its arguments to `{written}`")
        call = f"{written}($$$ALL"
        edits.append(replace_code(source.path, f"{call})", f"{call}{more})", "+", method.body.name))
    return edits


def _parameters(
    method: Defined, old: Parameters, new: Parameters, renamed: Mapping[str, str]
) -> ast.arguments:
    """Its own, with the base's new ones. Those and the ones that are gone become optional, as the
    package may also call it in the old way. Raises Unfit."""
    own = Parameters([method])
    args: ast.arguments = deepcopy(method.node.args)
    own_name = dict(zip(old.positional, own.positional, strict=False))
    added = [name for name in new.named if name not in old.named]
    gone = [own_name.get(name, name) for name in old.named if name not in (*new.named, *renamed)]
    if any(own.reading(name) for name in gone if name in own.named):
        raise Unfit(f"`{method.name}` uses an argument that it is no longer given")
    if any(name in method.body.bindings or name in method.body.reads for name in added):
        raise Unfit(f"`{method.name}` has a variable with the name of a new parameter")
    pairs = zip(old.positional, new.positional, strict=False)
    is_plain = not (args.vararg or args.posonlyargs) and len(own.positional) == len(old.positional)
    if not is_plain or any(renamed.get(before, before) != now for before, now in pairs):
        raise Unfit(f"the arguments of `{method.name}` have changed their places")
    args.defaults[:0] = [
        ast.Constant(None) for n in gone if n in own.positional and n in own.required
    ]
    new_names = {own_name.get(before, before): now for before, now in renamed.items()}
    for parameter in (*args.args, *args.kwonlyargs):
        parameter.arg = new_names.get(parameter.arg, parameter.arg)
    for name in (name for name in added if name not in renamed.values()):
        default = ast.parse(new.default(name) or "None", mode="eval").body
        is_positional = name in new.positional
        (args.args if is_positional else args.kwonlyargs).append(ast.arg(name))
        defaults = args.defaults if is_positional else args.kw_defaults
        defaults.append(default if isinstance(default, ast.Constant) else ast.Constant(None))
    return args


def _closing(head: str) -> int:
    """The place of the bracket that ends the parameters of a `def`."""
    for place in (place for place, character in enumerate(head) if character == ")"):
        try:
            ast.parse(f"{head[: place + 1]}: ...")
        except SyntaxError:
            continue
        return place
    raise Unfit
