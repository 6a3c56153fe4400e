"""The remedy for a method whose base class now calls it with more arguments, or with fewer."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from copy import deepcopy
from functools import partial

from hatch_patches.analysis.names.scopes import Def
from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix.editing.edits import replace_code
from hatch_patches.diagnose.fix.evidence.providers import Provider, distribution_of
from hatch_patches.diagnose.fix.history.parameters import Parameters, signature_of
from hatch_patches.diagnose.fix.history.release import Defined, Release, release_of
from hatch_patches.diagnose.fix.history.search import Break
from hatch_patches.diagnose.fix.remedy import Left, Remedy, Site, Unfit
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.drafts.writing import Table
from hatch_patches.syntax.search import all_definitions
from hatch_patches.syntax.source import module_name


def outdated_overrides(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    """Mends each of the package's overrides of that method."""
    for callee in raised.callees:
        distribution = distribution_of(sandbox, callee)
        user = distribution and release_of(sandbox.package(distribution))
        method = user and user.find(callee)
        if not (distribution and user and method and isinstance(method.node, Def)):
            continue
        site = Site(distribution, method.scopes.source.path, method.node.lineno)
        for base in _overridden(user, method):
            provider = Provider(sandbox, base)
            if found := provider.last_with(partial(_suits, method, base=base)):
                sandbox.history.report(raised, found, f"the `{base}` that this one overrides")
                yield _remedy(sandbox, site, provider, found, user, method)


def _overridden(user: Release, method: Defined) -> list[str]:
    owner, _, name = method.name.rpartition(".")
    return [f"{base}.{name}" for base in user.foreign_bases(user.find(owner))]


def _suits(method: Defined, release: Release, base: str) -> bool:
    """Whether a method takes a call that gives each parameter of the one that it overrides."""
    theirs, blank = signature_of(release, base), ast.Name("_")
    if not theirs:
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
) -> Remedy:
    name, edits, left = failed.node.name, [], {}
    for method in _methods(user, name):
        for base in _overridden(user, method):
            old, new = signature_of(found.old, base), signature_of(found.new, base)
            if (
                old
                and new
                and _suits(method, found.old, base)
                and not _suits(method, found.new, base)
            ):
                try:
                    edits += [edit for edit in _edits(method, old, new) if edit not in edits]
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


def _edits(method: Defined, old: Parameters, new: Parameters) -> list[Table]:
    """Its parameters become the new ones, under its own names. Raises Unfit."""
    own, source = Parameters([method]), method.scopes.source
    names = dict(zip(old.positional, own.positional, strict=False))
    added = [name for name in new.named if name not in old.named]
    gone = [names.get(name, name) for name in old.named if name not in new.named]
    calls = [
        node
        for node in ast.walk(method.node)
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(f".{method.node.name}")
    ]
    args = deepcopy(method.node.args)
    is_used = any(own.reading(name) for name in gone if name in own.named)
    is_taken = any(name in method.body.bindings or name in method.body.reads for name in added)
    kept = [name for name in new.positional if name in old.positional]
    is_plain = not (args.vararg or args.posonlyargs) and len(own.positional) == len(old.positional)
    if (
        is_used
        or is_taken
        or not is_plain
        or new.positional[: len(kept)] != old.positional[: len(kept)]
    ):
        raise Unfit(f"{source.path}:{method.node.lineno}: its arguments have changed too much")
    # Each stays optional, as the package may also call the method in the old way.
    for name in added:
        default = ast.parse(new.default(name) or "None", mode="eval").body
        default = default if isinstance(default, ast.Constant) else ast.Constant(None)
        if name in new.positional and not gone:
            args.args.append(ast.arg(name))
            args.defaults.append(default)
        elif name not in new.positional:
            args.kwonlyargs.append(ast.arg(name))
            args.kw_defaults.append(default)
        else:
            raise Unfit(
                f"{source.path}:{method.node.lineno}: `{name}` has the place of `{gone[0]}`"
            )
    required = [name for name in gone if name in own.positional and not own.default(name)]
    args.defaults[:0] = [ast.Constant(None)] * len(required)
    start = source.line_start(method.node.lineno)
    head = source.text[start : source.span(method.node.body[0])[0]]
    first, last = head.index("(") + 1, _closing(head)
    text = {
        "find": head[: last + 1].lstrip(),
        "with": f"{head[:first].lstrip()}{ast.unparse(args)})",
    }
    count = source.text.count(text["find"])
    edits: list[Table] = [{"op": "replace-text", "files": source.path, **text, "count": count}]
    more = "".join(f", {name}={name}" for name in added)
    for written in dict.fromkeys(ast.unparse(call.func) for call in calls if added):
        if not written.startswith("super("):
            raise Unfit(
                f"{source.path}:{method.node.lineno}: it hands its arguments to `{written}`"
            )
        call = f"{written}($$$ALL"
        edits.append(replace_code(source.path, f"{call})", f"{call}{more})", "+", method.body.name))
    return edits


def _closing(head: str) -> int:
    """The place of the bracket that ends the parameters of a `def`."""
    for place in (place for place, character in enumerate(head) if character == ")"):
        try:
            ast.parse(f"{head[: place + 1].lstrip()}: ...")
        except SyntaxError:
            continue
        return place
    raise Unfit
