"""Stops where a function with a moving name goes to a compiler: compiled code cannot import."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from hatch_patches.analysis.evaluation.handovers import Handover, handed_on, handovers
from hatch_patches.analysis.modules.library import is_third_party
from hatch_patches.analysis.names.scopes import written_name
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.ops.defer_import.deferral import LEAVE_OUT, Deferral, Variable

_PACKAGES = "numba|triton|cython|taichi|warp|tilelang|helion|cutlass|tvm|onnxscript|cupyx|pallas"
_KNOWN = (
    rf"(.*\.)?({_PACKAGES})\..*|(jax|paddle)\.jit\b.*|tensorflow\.function"
    r"|torch\.(compile|jit\.(?!ignore|unused).*)"
)
"""Compilers by where they are imported from. They need not be installed to be known."""
_READS_CODE = r"inspect\.(getsource|getsourcelines|findsource)|dis\..*"


def compiled(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses where the file itself hands the function to a known compiler."""
    for handover in _handovers(deferral) if variable.hosts else ():
        # A package that is loaded by a call is known only by its variable.
        if any(re.fullmatch(_KNOWN, n) for n in [*handover.names, written_name(handover.callee)]):
            for use, by in deferral.uses_under(variable, handover.given):
                message = (
                    f"{variable.label} is used {by}, which `{written_name(handover.site.node)}` "
                )
                message += "compiles: compiled code cannot import"
                yield deferral.refusal(use, message, LEAVE_OUT, code="cannot-import-there")


def perhaps_compiled(deferral: Deferral) -> Iterator[Problem]:
    """Doubts where installed code hands it on to one, or reads its source or its bytecode."""
    for handover in (h for h in _handovers(deferral) if any(map(is_third_party, h.names))):
        names = (name for h in handed_on(deferral.installed_calls, handover) for name in h.names)
        taker = next((n for n in names if re.fullmatch(f"{_KNOWN}|{_READS_CODE}", n)), None)
        for variable in deferral.variables if taker else ():
            for _, by in deferral.uses_under(variable, handover.given):
                about = f"{handover.given[0].scope.dotted}:{variable.imports[0].module}"
                message = f"{variable.label} is used {by}, which this gives to `{taker}`, "
                message += "and so may compile: compiled code cannot import"
                place = deferral.source.path, handover.site.node.lineno
                yield doubt("import-in-compiled-code", about, *place, message, LEAVE_OUT)


@lru_cache(maxsize=1)
def _handovers(deferral: Deferral) -> list[Handover]:
    """Those of the module, and of each scope that may hold a decorator or a known compiler."""
    scopes, imports = deferral.scopes, deferral.imports
    aliases = {re.escape(i.bound) for i in imports if re.match(_KNOWN, f"{i.target}.")}
    signs = "|".join([r"@|jit|compile\b|\.function", *aliases])
    likely = dict.fromkeys([scopes.module, *scopes.mentioning(signs)])
    return [handover for scope in likely for handover in handovers(deferral.calls, scope)]
