"""The remedy for a method whose base class now calls it with more arguments, or with fewer."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import partial

from hatch_patches.analysis.modules.definitions import Defined, Definitions, definitions_in
from hatch_patches.analysis.names.scopes import Def
from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix.editing.edits import distinct, replace_code
from hatch_patches.diagnose.fix.evidence.providers import Provider, distribution_of
from hatch_patches.diagnose.fix.faults import faults_of
from hatch_patches.diagnose.fix.history.parameters import (
    Parameters,
    Successor,
    is_hidden,
    signature_of,
    successor,
)
from hatch_patches.diagnose.fix.history.release import Release
from hatch_patches.diagnose.fix.history.search import Break
from hatch_patches.diagnose.fix.remedy import Left, Remedy, Site, Unfit
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.drafts.writing import Table
from hatch_patches.syntax.search import all_definitions, defaults_of


def outdated_overrides(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    """Mends each of the package's overrides of that method, or each callback of that kind."""
    keyword = "".join(re.findall(r"unexpected keyword argument '(\w+)'", raised.message))
    caller = next((fault.site.distribution for fault in faults_of(sandbox, raised)), None)
    for callee in raised.callees:
        distribution = distribution_of(sandbox, callee)
        user = distribution and definitions_in(sandbox.package(distribution))
        method = user and user.find(callee)
        if not (distribution and user and method and isinstance(method.node, Def)):
            continue
        site = Site(distribution, method.scopes.source.path, method.node.lineno)
        for decorator in _decorators(user, method) if keyword else ():
            if caller and (provider := Provider(sandbox, decorator)).distribution is caller:
                yield _for_callbacks(site, provider, user, method, decorator)
        for base in _overridden(user, method):
            provider, suits = Provider(sandbox, base), partial(_suits, method, base, keyword)
            if found := provider.last_with(suits, partial(is_hidden, dotted=base)):
                sandbox.history.report(raised, found, f"the `{base}` that this one overrides")
            elif not (found := _passed_by_name(sandbox, provider, base, keyword)):
                continue
            yield _for_overrides(site, provider, found, user, method, keyword)


def _decorators(user: Definitions, function: Defined) -> list[str]:
    called = (getattr(part, "func", part) for part in function.node.decorator_list)
    things = (user.meaning(function.scopes, function.scope, part) for part in called)
    return [thing.name for thing in things if thing and not user.owns(thing.name)]


def _for_callbacks(
    site: Site, provider: Provider, user: Definitions, failed: Defined, decorator: str
) -> Remedy:
    """A function that a provider's decorator has registered ignores the keywords that it never
    got. Not so one with an optional parameter, which a keyword may have taken over from."""
    edits, left = [], {}
    for function in _functions(user, decorator.rpartition(".")[2]):
        args = deepcopy(function.node.args)
        if decorator in _decorators(user, function) and not args.kwarg:
            if not defaults_of(function.node) and not function.body.reads.get("_ignored"):
                args.kwarg = ast.arg("_ignored")
                edits.append(_new_head(function, args))
            elif function.node is failed.node:
                raise Unfit(f"a new keyword may be meant for a parameter of `{failed.name}`")
            else:
                left[function.name] = Left("", [function.name])
    change = f"With {provider}, a function under `{decorator}` is given more keywords."
    return Remedy(site, decorator, [change], distinct(edits), provider.triggers(), left=left)


def _passed_by_name(
    sandbox: FixSandbox, provider: Provider, base: str, keyword: str
) -> Break | None:
    """For a parameter that the earlier releases had too. Only the caller can have changed."""
    if not (keyword and (files := provider.installed)):
        return None
    new = sandbox.history.installed(files)
    now = signature_of(new, base)
    is_read = now and keyword in now.positional and sandbox.history.others(files, operator.lt)
    return Break(new, new, "") if is_read else None


def _overridden(user: Definitions, method: Defined) -> list[str]:
    owner, _, name = method.name.rpartition(".")
    return [f"{base}.{name}" for base in user.foreign_bases(user.find(owner))]


def _suits(method: Defined, base: str, keyword: str, release: Release) -> bool:
    """Whether a method takes a call that gives each parameter of the one that it overrides, and
    takes `keyword` if that one does."""
    theirs, blank = signature_of(release, base), ast.Name("_")
    if not theirs or (keyword in theirs.named and not Parameters([method]).takes(keyword)):
        return False
    keywords = [ast.keyword(name, blank) for name in theirs.named if name not in theirs.positional]
    return Parameters([method]).accepts(ast.Call(blank, [blank] * len(theirs.positional), keywords))


def _for_overrides(
    site: Site, provider: Provider, found: Break, user: Definitions, failed: Defined, keyword: str
) -> Remedy:
    name, edits, left = failed.node.name, [], {}
    for method in (method for method in _functions(user, name) if method.node.name == name):
        for base in _overridden(user, method):
            old, new = signature_of(found.old, base), signature_of(found.new, base)
            suited = _suits(method, base, "", found.old)
            if old and new and suited and not _suits(method, base, keyword, found.new):
                try:
                    edits += _edits(found, method, (old, new), keyword)
                except Unfit as unfit:
                    if method.node is failed.node:
                        raise
                    left[method.name] = Left(str(unfit), [method.name])
                break
    change = f"With {provider}, `{name}` is called with other arguments than its overrides take."
    evidence, triggers = [f"the source of {found.old}"], provider.triggers(found)
    return Remedy(site, name, [change], distinct(edits), triggers, evidence, left=left)


def _functions(user: Definitions, word: str) -> Iterator[Defined]:
    """The functions and methods of the files that have a word."""
    for module in user.modules_with(word):
        for name, node in all_definitions(module.scopes.source):
            if isinstance(node, Def):
                scope = module.scopes.around(node)
                yield Defined(f"{module.name}.{name}", node, module.scopes, scope)


def _new_head(function: Defined, args: ast.arguments) -> Table:
    source, node = function.scopes.source, function.node
    head = source.text[source.line_start(node.lineno) : source.span(node.body[0])[0]]
    head = head[head.index("def") :]
    find = head[: _closing(head) + 1]
    text = {"find": find, "with": f"def {node.name}({ast.unparse(args)})"}
    return {"op": "replace-text", "files": source.path, **text, "count": source.text.count(find)}


def _edits(
    found: Break, method: Defined, bases: tuple[Parameters, Parameters], keyword: str
) -> list[Table]:
    """For its head, and for its calls of the base's method. Raises Unfit."""
    (old, new), source, name = bases, method.scopes.source, method.node.name
    gone = (before for before in old.named if before not in new.named)
    successors = {before: successor(found.old, old, new, before) for before in gone}
    renamed = {
        before: now.keyword
        for before, now in successors.items()
        if now and now == Successor(now.keyword) and now.keyword not in ("", *old.named)
    }
    own_name = dict(zip(old.positional, Parameters([method]).positional, strict=False))
    if own_name.get(keyword, keyword) != keyword:
        renamed[keyword] = keyword
    edits = [_new_head(method, _parameters(method, old, new, renamed))]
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
    if {*added, *renamed.values()} & {*method.body.bindings, *method.body.reads}:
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
