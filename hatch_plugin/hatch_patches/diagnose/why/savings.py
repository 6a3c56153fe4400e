"""`patches why A`: what makes an import slow, and what deferring each part is seen to save."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hatch_patches.checks.trace import Hop, Trace, is_within, trace_code, trace_import
from hatch_patches.diagnose.proposals import Proposal, Proposals, reason_of
from hatch_patches.diagnose.why import traced
from hatch_patches.diagnose.why.costs import Cost, Costs, Graph, children_of, loaded_by
from hatch_patches.diagnose.why.cuts import Cutter, Uncut
from hatch_patches.model.problems import Refusal
from hatch_patches.targets.bytecode import bytecode_of
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.imports import locate
from hatch_patches.targets.interpreter import Interpreter

LEAST_SHARE = 0.03
LEAST_SECONDS = 0.005
_MOST_TRIES = 16
_MOST_OWN_EDITS = 60
_MOST_EDITS_OF_A_DEPENDENCY = 12
_MOST_INNER_EDITS = 30
"""Of the package's imports of itself, in all parts together. They are slow to try."""


class Part(NamedTuple):
    """A package, or one of the imported package's own modules."""

    module: str
    cost: Cost
    """With all that nothing else loads."""
    saved: Cost = Cost(0, 0)
    """What no longer loads when it is deferred too, after the parts that cost more."""
    edits: Sequence[Proposal] = ()
    obstacle: str = ""
    """Why it has no edits."""


@dataclass(frozen=True)
class Ranking:
    module: str
    trace: Trace
    total: Cost
    parts: Sequence[Part]
    """The costliest first."""
    own: Cost
    """Of the code of the module itself, and of the packages above it."""
    proposals: Proposals

    @property
    def deferred(self) -> list[Part]:
        return [part for part in self.parts if not part.obstacle]

    @property
    def saved(self) -> Cost:
        savings = [part.saved for part in self.parts]
        return Cost(sum(cost.seconds for cost in savings), sum(cost.modules for cost in savings))


def rank(environment: Environment, module: str, timeout: float) -> Ranking:
    """Tries to defer each costly part in turn. If the import fails, there are no parts."""
    first = traced(environment, module, timeout)
    proposals = Proposals(environment, tolerated=())
    if first.failure or not first.loads:
        return Ranking(module, first, Cost(0, 0), [], Cost(0, 0), proposals)
    with tempfile.TemporaryDirectory(prefix="patches-why-") as folder:
        interpreter, traces = environment.interpreter, [first]
        if _compiles_much(interpreter, first):
            interpreter = _with_bytecode(interpreter, module, folder, timeout)
            traces.append(trace_import(interpreter, module, timeout))
        traces.append(trace_import(interpreter, module, timeout))
        costs = Costs([trace for trace in traces if not trace.failure])
        trier = _Trier(environment, interpreter, proposals, module, timeout)
        parts = _parts(module, first, costs, trier)
    loaded = loaded_by(first)
    own = costs.of(name for name in loaded if is_within(module, name))
    return Ranking(module, first, costs.of(loaded), parts, own, proposals)


def _compiles_much(interpreter: Interpreter, trace: Trace) -> bool:
    """Whether one of the slowest modules has no bytecode, as after an install by uv."""
    costs = Costs([trace])
    slowest = sorted(loaded_by(trace), key=lambda module: costs.of([module]))[-10:]
    files = (found.file for module in slowest if (found := locate(interpreter, module)))
    return any(
        file and file.suffix == ".py" and not bytecode_of(interpreter, file) for file in files
    )


def _with_bytecode(
    interpreter: Interpreter, module: str, folder: str, timeout: float
) -> Interpreter:
    """The interpreter, with the import's bytecode in a folder outside its environment."""
    variables = {**interpreter.variables, "PYTHONPYCACHEPREFIX": folder}
    cached = interpreter._replace(variables=variables)
    code = f"import os, sys; sys.dont_write_bytecode = False; import {module}; os._exit(0)"
    trace_code(cached, code, timeout)
    return cached


def _parts(module: str, trace: Trace, costs: Costs, trier: _Trier) -> list[Part]:
    graph, top = Graph(trace), module.partition(".")[0]
    least = max(LEAST_SECONDS, LEAST_SHARE * costs.of(graph.loaded).seconds)

    def cost_of(name: str) -> Cost:
        # One of its own modules is not slow merely for importing a package that is.
        modules = graph.only_through(name)
        if is_within(name, top):
            modules = {found for found in modules if is_within(found, top)}
        return costs.of(modules)

    lineage = ["", *(name for name in graph.loaded if is_within(module, name))]
    names = {child for parent in lineage for child in children_of(parent, graph.loaded)}
    pending = {name: cost_of(name) for name in names.difference(lineage)}
    parts: list[Part] = []
    explained: set[str] = set()
    for _ in range(_MOST_TRIES):
        name = max(sorted(pending), key=pending.__getitem__, default="")
        if not name or (cost := pending.pop(name)).seconds < least:
            break
        before = loaded_by(trace)
        if name not in before:
            if name in names and name not in explained:
                parts.append(Part(name, cost, obstacle="it goes with the deferrals above"))
            continue
        earlier = list(trier.proposals.kept)
        if isinstance(after := trier.cut(name, trace), str):
            if name in names:
                parts.append(Part(name, cost, obstacle=after))
            # Its submodules are tried in turn, and listed only if they can go.
            smaller = children_of(name, before) if is_within(name, top) else graph.entered(name)
            pending |= {child: cost_of(child) for child in smaller}
            continue
        edits = [proposal for proposal in trier.proposals.kept if proposal not in earlier]
        parts.append(Part(name, cost, costs.of(before - loaded_by(after)), edits))
        explained |= graph.only_through(name)
        trace = after
    kept = trier.proposals.kept
    return [part._replace(edits=[edit for edit in part.edits if edit in kept]) for part in parts]


@dataclass(frozen=True)
class _Trier:
    environment: Environment
    interpreter: Interpreter
    proposals: Proposals
    module: str
    timeout: float
    inner_hops: list[Hop] = field(default_factory=list)

    def cut(self, wanted: str, trace: Trace) -> Trace | str:
        """The import with `wanted` deferred as well; or why it cannot be, with nothing kept."""
        earlier = list(self.proposals.kept)
        tried: Counter[str] = Counter()
        cutter = Cutter(
            self.environment,
            self.proposals,
            wanted,
            f"speed-up-import-of-{self.module}",
            self._trace,
            lambda hop: self._out_of_bounds(hop, wanted, tried),
            keep_public=True,
        )
        try:
            after = cutter.cut(trace)
        except Refusal as refusal:
            obstacle = reason_of(refusal.problem)
        else:
            if isinstance(after, Trace) and not after.failure:
                return after
            obstacle = _why_not(after)
        self.proposals.kept = earlier
        return obstacle

    def _trace(self, sources: Mapping[str, bytes]) -> Trace:
        return trace_import(self.interpreter, self.module, self.timeout, sources=sources)

    def _out_of_bounds(self, hop: Hop, wanted: str, tried: Counter[str]) -> str:
        """Why a hop is not worth trying. Counts it in `tried` if it is."""
        package = hop.importer.partition(".")[0]
        is_own = is_within(self.module, package)
        is_inner = is_within(hop.module, package)
        if is_inner and not is_own:
            return f"{package} imports it for itself"
        tried[package] += 1
        if is_inner:
            self.inner_hops.append(hop)
        most = _MOST_OWN_EDITS if is_own else _MOST_EDITS_OF_A_DEPENDENCY
        if tried[package] > most or (is_inner and len(self.inner_hops) > _MOST_INNER_EDITS):
            command = f"patches why {self.module} {wanted} --write DIR"
            return f"{package} has too many imports of it to try here: `{command}` tries them all"
        return ""


def _why_not(after: Trace | Uncut) -> str:
    if isinstance(after, Trace):
        return f"deferred, the import {after.failure}"
    return next(filter(None, (after.reasons.get(hop) for hop in reversed(after.route))), "")
