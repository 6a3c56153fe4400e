"""Which function of another package each call of a file gives its arguments to."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hatch_patches.analysis.modules.definitions import definitions_in
from hatch_patches.analysis.names.fallbacks import is_probed
from hatch_patches.analysis.names.scopes import Scope, Scopes
from hatch_patches.diagnose.fix.faults import Fault
from hatch_patches.diagnose.fix.history.parameters import signature_of
from hatch_patches.diagnose.fix.uses import runs_at
from hatch_patches.syntax.pattern import last_name

ANY_OBJECT = "$X"


class ProviderCall(NamedTuple):
    scopes: Scopes
    scope: Scope
    node: ast.Call
    callee: str
    """The full name of a function or a class; or `$X.name`, for a method of an unknown class."""

    def has_failed(self, fault: Fault) -> bool:
        is_here = self.scopes.source.path == fault.site.path
        return is_here and runs_at(self.scopes, self.node, fault.site.line)

    def is_guarded(self, fault: Fault) -> bool:
        is_tested = is_probed(self.scopes, self.node.func, fault.package)
        return is_tested and not self.has_failed(fault)


def calls_in(fault: Fault, scopes: Scopes, methods: Sequence[str] = ()) -> Iterator[ProviderCall]:
    """Those of one file of the fault's package. No source says what class an object has, so a
    method is known only by `super()`, or by having the name of one of `methods`."""
    user = definitions_in(fault.package)
    for scope in scopes.mentioning(r"\("):
        for node in (node for node in scope.nodes if isinstance(node, ast.Call)):
            name, thing = last_name(node.func), user.meaning(scopes, scope, node.func)
            # One package may hand on another's classes, as `requests.packages` does.
            real = (method.removesuffix(".__init__") for method in methods)
            named = [callee for callee in real if callee.endswith(f".{name}")]
            if isinstance(node.func, ast.Attribute) and ast.unparse(node.func).startswith("super("):
                bases = user.foreign_bases(user.find(scope.dotted.rpartition(".")[0]))[:1]
                callees = [f"{base}.{name}".removesuffix(".__init__") for base in bases]
            elif thing and isinstance(thing.node, ast.ClassDef):
                own = signature_of(user, thing.name)
                is_handed_on = not own or (own.takes("**") and not node.args)
                is_own = own and any(keyword.arg in own.named for keyword in node.keywords)
                callees = user.foreign_bases(thing)[:1] if is_handed_on and not is_own else []
            elif thing:
                is_unbound = node.args and ast.unparse(node.args[0]) == "self"
                callees = [] if user.owns(thing.name) or is_unbound else [thing.name, *named]
            else:
                callees = named or [f"{ANY_OBJECT}.{name}"]
            yield from (ProviderCall(scopes, scope, node, callee) for callee in callees)


def failed_calls(fault: Fault, methods: Sequence[str] = ()) -> list[ProviderCall]:
    return [call for call in calls_in(fault, fault.scopes, methods) if call.has_failed(fault)]
