"""Defers every import by which a module that a start needs loads one that it does not.

A module is needed if the start itself imports it, or a needed module does so by an import that
cannot wait. All the cuts of a round are tried in one run, which shows what is needed after all.
"""

from __future__ import annotations

import heapq
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import count

from hatch_patches.checks.trace import Hop, Trace
from hatch_patches.diagnose.why.costs import Costs, Graph, loaded_by
from hatch_patches.diagnose.why.cuts import Cut, Cuts
from hatch_patches.diagnose.why.routes import START
from hatch_patches.diagnose.why.starts import Start

_LEAST_SHARE = 0.01
"""Of the whole time, what an edit must be able to save. Nobody wants to review one for less."""
_ROUNDS = 20


class Frontier:
    def __init__(self, start: Start, costs: Costs, progress: Callable[[str], None]) -> None:
        self._start, self._costs, self._progress = start, costs, progress
        self._least = max(0.001, _LEAST_SHARE * costs.of(loaded_by(start.plain[-1])).seconds)
        self._harmful: dict[object, str] = {}
        self.obstacles: dict[str, str] = {}
        """For a module that is needed, why."""

    def cuts(self, cuts: Cuts) -> list[Cut]:
        """The cuts that save something, and with which the start is unharmed."""
        trace = self._start.plain[-1]
        for _ in range(_ROUNDS):
            if not (steps := self._advance(cuts, trace)):
                break
            self._progress(f"running with {len(steps[-1].kept)} imports deferred")
            after = self._start.run(steps[-1].overlaid())
            if self._start.harm(after):
                self._rule_out_first_harmful(steps)
            else:
                cuts, trace = steps[-1], after
        loaded = loaded_by(trace)
        return _useful(cuts, loaded, loaded_by(self._start.plain[-1]) - loaded)

    def _advance(self, traced: Cuts, trace: Trace) -> list[Cuts]:
        """The sets of cuts as they grow in one round."""
        graph, needed, order = Graph(trace), set[str](), count()
        pending: list[tuple[float, int, Hop, list[Cut]]] = []

        def need(module: str, reason: str) -> None:
            reached = [(module, reason)]
            for name, why in reached:
                if name not in needed:
                    needed.add(name)
                    self.obstacles[name] = why
                    for hop in graph.hops_from(name):
                        if hop.module in graph.loaded and hop.module not in needed:
                            if isinstance(found := traced.candidates(hop), str):
                                reached.append((hop.module, found))
                            else:
                                seconds = self._costs.of(graph.reached(hop.module)).seconds
                                heapq.heappush(pending, (-seconds, next(order), hop, found))

        need(START, "")
        steps = [traced]
        # The costliest first: if it has to stay, much else has to, and is not tried.
        while pending:
            *_, hop, candidates = heapq.heappop(pending)
            if hop.module in needed:
                continue
            edits = len(graph.importers_of(hop.module) & needed)
            if self._costs.of(graph.reached(hop.module, needed)).seconds < self._least * edits:
                need(hop.module, "what still loads of it is not worth an edit")
                continue
            self._progress(f"trying {hop}")
            harm = next((self._harmful[c.key] for c in candidates if c.key in self._harmful), "")
            if isinstance(more := harm or steps[-1].plus(candidates), str):
                need(hop.module, more)
            elif more is not steps[-1]:
                steps.append(more)
        return steps[1:]

    def _rule_out_first_harmful(self, steps: Sequence[Cuts]) -> None:
        """The last of the steps is harmful."""
        harms: dict[int, str] = {}

        def is_harmful(index: int) -> bool:
            self._progress("looking for the deferral that changes the run")
            harms[index] = self._start.harm(self._start.run(steps[index].overlaid()))
            return bool(harms[index])

        # A run that failed only by chance leaves no step harmful: then the last one is blamed.
        first = min(bisect_left(range(len(steps)), True, key=is_harmful), len(steps) - 1)
        what = "the import" if isinstance(self._start.program, str) else "the command"
        harm = harms[first] or "does not always do the same"
        self._harmful[steps[first].kept[-1].key] = f"deferred, {what} {harm}"


def _useful(cuts: Cuts, loaded: set[str], gone: set[str]) -> list[Cut]:
    """The cuts in loaded modules that keep one from loading, or a useful cut from being undone."""
    in_effect = [cut for cut in cuts.kept if cut.hop.importer in loaded]
    useful = {cut.key: cut for cut in in_effect if gone & {cut.hop.module, *cut.modules}}
    while more := {
        cut.key: cut
        for cut in in_effect
        if cut.key not in useful
        and any(other.key in useful for name in cut.imports for other in cuts.deferring(name))
    }:
        useful |= more
    return [cut for cut in in_effect if cut.key in useful]
