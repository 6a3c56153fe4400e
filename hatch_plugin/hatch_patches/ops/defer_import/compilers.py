"""Stops where a function with a moving name goes to a compiler: compiled code cannot import."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import islice

from hatch_patches.analysis.evaluation.contexts import Function
from hatch_patches.analysis.evaluation.handovers import Handover, handed_on, handovers
from hatch_patches.analysis.modules.library import is_third_party
from hatch_patches.analysis.names.scopes import Def, written_name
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
    for handover in _to_others(deferral) if variable.hosts else ():
        if any(re.fullmatch(_KNOWN, name) for name in handover.names):
            for use, by in _uses(deferral, variable, handover):
                compiler = written_name(handover.site.node)
                message = f"{variable.label} is used {by}, which `{compiler}` compiles"
                message += ": compiled code cannot import"
                yield deferral.refusal(use, message, LEAVE_OUT, code="cannot-import-there")


def perhaps_compiled(deferral: Deferral) -> Iterator[Problem]:
    """Doubts where installed code hands it on to one, or reads its source or its bytecode."""
    for handover in _to_others(deferral):
        names = (name for h in handed_on(deferral.installed_calls, handover) for name in h.names)
        taker = next((n for n in names if re.fullmatch(f"{_KNOWN}|{_READS_CODE}", n)), None)
        uses = ((v, by) for v in deferral.variables for _, by in _uses(deferral, v, handover))
        for variable, by in islice(uses, 1 if taker else 0):
            site = handover.site.node
            yield doubt(
                "import-in-compiled-code",
                f"{handover.given[0].scope.dotted}:{variable.imports[0].module}",
                deferral.source.path,
                site.lineno,
                f"{variable.label} is used {by}, which `{written_name(site)}` gives to `{taker}`, "
                "and so may compile: compiled code cannot import",
                LEAVE_OUT,
            )


def _to_others(deferral: Deferral) -> Iterator[Handover]:
    """The file's handovers to imported code, wherever a decorator or a known compiler stands."""
    scopes, imports = deferral.scopes, deferral.imports
    aliases = {re.escape(i.bound) for i in imports if re.match(_KNOWN, f"{i.target}.")}
    signs = "|".join([r"@|jit|compile\b|\.function", *aliases])
    for scope in dict.fromkeys([scopes.module, *scopes.mentioning(signs)]):
        for handover in handovers(deferral.calls, scope):
            if any(map(is_third_party, handover.names)):
                yield handover


def _uses(
    deferral: Deferral, variable: Variable, handover: Handover
) -> Iterator[tuple[ast.AST, str]]:
    """The uses under each function that is given, and under the methods of each class."""
    for root in (given.scope for given in handover.given if variable.hosts):
        inner = [root.child(node) for node in root.inner if isinstance(node, Def)]
        contexts = map(deferral.evaluator.context, [root, *inner])
        functions = [Function(found.scope, found.outer) for found in contexts if found.outer]
        yield from deferral.uses_under(variable, functions, root.name)
