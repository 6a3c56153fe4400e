"""What each part of a traced import costs: the time that would go if it were not loaded."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from math import fsum
from typing import NamedTuple

from hatch_patches.checks.trace import Hop, Trace
from hatch_patches.diagnose.why.routes import START
from hatch_patches.syntax.module_names import is_within


class Cost(NamedTuple):
    seconds: float
    modules: int


class Costs:
    """Goes by each module's own time, the least of several runs of one import."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        runs = [_own_seconds(trace) for trace in traces]
        self._seconds = {
            module: min(run[module] for run in runs if module in run) for module in runs[-1]
        }

    def of(self, modules: Iterable[str]) -> Cost:
        seconds = [self._seconds[module] for module in modules if module in self._seconds]
        return Cost(fsum(seconds), len(seconds))


def _own_seconds(trace: Trace) -> dict[str, float]:
    """Each module's time without its imports. Threads run beside the import, and do not count."""
    seconds: dict[str, float] = defaultdict(float)
    for load in trace.loads:
        if load.lineage()[0].hop.importer == START:
            seconds[load.hop.module] += load.seconds or 0
            if load.parent:
                seconds[load.parent.hop.module] -= load.seconds or 0
    return {module: max(own, 0) for module, own in seconds.items()}


def loaded_by(trace: Trace) -> set[str]:
    return {load.hop.module for load in trace.loads}


class TracedImports:
    """Which module imports which, whether or not it was the first to."""

    def __init__(self, trace: Trace) -> None:
        self.hops_from: dict[str, list[Hop]] = defaultdict(list)
        self._imports: dict[str, set[str]] = defaultdict(set)
        for hop in trace.hops:
            self.hops_from[hop.importer].append(hop)
            self._imports[hop.importer].add(hop.module)
        self.loaded = loaded_by(trace)

    def importers_of(self, module: str) -> set[str]:
        return {importer for importer, imports in self._imports.items() if module in imports}

    def reached(self, start: str, avoided: Set[str] = frozenset()) -> set[str]:
        """A module and all that it imports, but not by way of the `avoided` ones."""
        pending, reached = [start], {start}
        for module in pending:
            found = self._imports[module] - reached - avoided
            reached |= found
            pending += found
        return reached

    def only_through(self, package: str) -> set[str]:
        """A package's modules, and all that nothing else imports."""
        inside = {module for module in self.loaded if is_within(module, package)}
        return self.loaded - self.reached(START, inside)
