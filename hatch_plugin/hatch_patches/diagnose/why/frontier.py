"""Defers every import by which a module that a start needs loads one that it does not.

A module is needed if the start itself imports it, or a needed module does so by an import that
cannot wait. All the cuts of a round are tried in one run, which shows what is needed after all.
"""

from __future__ import annotations

import heapq
from bisect import bisect_left
from collections.abc import Callable, Sequence, Set
from itertools import count

from hatch_patches.checks.trace import Hop, Trace
from hatch_patches.diagnose.sandbox import Sandbox
from hatch_patches.diagnose.why.costs import Costs, TracedImports, loaded_by
from hatch_patches.diagnose.why.cuts import Cut, Cuts
from hatch_patches.diagnose.why.cycles import broken_cycle
from hatch_patches.diagnose.why.routes import START
from hatch_patches.diagnose.why.starts import Start, cpu_seconds
from hatch_patches.model.report import counted
from hatch_patches.syntax.module_names import is_within

_SHARE_PER_LINE = 0.001
"""Of the whole time, what each line that an edit writes must save, to be worth its review."""
_LEAST_SECONDS = 0.001
_USUAL_LINES = 8
"""What an edit writes, markers included, before Python 3.15. With `lazy import` it is two."""
_ROUNDS = 20
_NOT_WORTH_IT = "to defer it would save too little"
_NO_TIME = "there was no time to try it"


class Frontier:
    """It tries nothing new after `seconds` of CPU time."""

    def __init__(
        self,
        sandbox: Sandbox,
        start: Start,
        costs: Costs,
        seconds: float,
        progress: Callable[[str], None],
    ) -> None:
        self._plain = Cuts(sandbox)
        self._start, self._costs, self._progress = start, costs, progress
        self._graph = TracedImports(start.plain[-1])
        self._per_line = _SHARE_PER_LINE * costs.of(self._graph.loaded).seconds
        lines = 2 if sandbox.environment.interpreter.version >= (3, 15) else _USUAL_LINES
        self._least = max(_LEAST_SECONDS, lines * self._per_line)
        """What a hop must be able to save, to be planned at all."""
        self._deadline = cpu_seconds() + seconds
        self.is_complete = True
        self._done: set[object] = set()
        self._read: set[str] = set()
        self._ruled_out: dict[object, str] = {}
        """For a cut that is refused or does harm, why. More cuts seldom change that."""
        self._obstacles: dict[str, str | list[Cut]] = {}
        """For a module that is needed, why; or the hopeless cuts that were not planned."""

    def obstacle(self, module: str, gone: Set[str]) -> str:
        """Why a module still loads; for a package that is light itself, why its weight does."""
        found = self._obstacles.get(module, "")
        if found == _NOT_WORTH_IT:
            inside = [name for name in self._graph.loaded - gone if is_within(name, module)]
            inside.sort(key=lambda name: (-self._costs.of([name]).seconds, name))
            reasons = (self._obstacles.get(name) for name in inside)
            found = next((reason for reason in reasons if reason and reason != found), found)
        outcome = found if isinstance(found, str) else self._plain.plus(found)
        return outcome if isinstance(outcome, str) else "it is needed at import"

    def cuts(self, least_seconds: float) -> list[Cut]:
        """The cuts that save something and leave the start unharmed; none if they save less."""
        cuts, trace = self._plain, self._start.plain[-1]
        for _ in range(_ROUNDS):
            steps, needed = self._advance(cuts, trace)
            if self._costs.of(self._graph.loaded - needed).seconds < least_seconds:
                return []
            if not steps:
                break
            self._progress(f"running with {counted(len(steps[-1].kept), 'deferral')}")
            after, harm = self._run(steps[-1])
            if harm:
                self._rule_out_first_harmful(steps)
            else:
                cuts, trace = steps[-1], after
        self._progress("proving the patches")
        return self._useful(cuts, loaded_by(trace))

    def _run(self, cuts: Cuts) -> tuple[Trace, str]:
        """The start with these cuts, and any harm that they do."""
        trace = self._start.run(cuts.overlaid())
        return trace, self._start.harm(trace) or broken_cycle(self._start, cuts, trace)

    def _advance(self, traced: Cuts, trace: Trace) -> tuple[list[Cuts], set[str]]:
        """The sets of cuts as they grow in one round, and the modules that load even so."""
        graph, needed, order = TracedImports(trace), set[str](), count()
        pending: list[tuple[float, int, Hop, list[Cut]]] = []

        def need(module: str, reason: str) -> None:
            reached: list[tuple[str, str | list[Cut]]] = [(module, reason)]
            for name, obstacle in reached:
                if name in needed:
                    continue
                needed.add(name)
                self._obstacles[name] = obstacle
                for hop in graph.hops_from[name]:
                    if hop.module in needed or hop.module not in graph.loaded:
                        continue
                    seconds = self._costs.of(graph.reached(hop.module, needed)).seconds
                    if seconds < self._least and name != START:
                        found: str | list[Cut] = _NOT_WORTH_IT
                    else:
                        found = traced.candidates(hop) if self._has_time_for(name) else _NO_TIME
                    if isinstance(found, str) or self._is_hopeless(found):
                        reached.append((hop.module, found))
                    else:
                        heapq.heappush(pending, (-seconds, next(order), hop, found))

        need(START, "")
        steps = [traced]
        # The costliest first: if it has to stay, much else has to, and is not tried.
        while pending:
            _, number, hop, candidates = heapq.heappop(pending)
            if hop.module in needed:
                continue
            seconds = self._costs.of(graph.reached(hop.module, needed)).seconds
            if pending and seconds < -pending[0][0]:  # More is needed now, so it saves less.
                heapq.heappush(pending, (-seconds, number, hop, candidates))
            elif seconds < self._least * len(graph.importers_of(hop.module) & needed):
                need(hop.module, _NOT_WORTH_IT)
            elif isinstance(more := self._with(steps[-1], candidates), str):
                need(hop.module, more)
            elif seconds < self._price(more.kept[len(steps[-1].kept) :]):
                need(hop.module, _NOT_WORTH_IT)
            elif more is not steps[-1]:
                steps.append(more)
        return steps[1:], needed

    def _price(self, cuts: Sequence[Cut]) -> float:
        """The seconds that planned cuts must save."""
        return self._per_line * sum(cut.lines for cut in cuts)

    def _is_hopeless(self, cuts: Sequence[Cut]) -> bool:
        """Whether a needed module is seen to read, as it loads, a name that these would defer."""
        self._read.update(name for cut in cuts for name in cut.read_at_import)
        offered = {f"{cut.hop.importer}.{found.bound}" for cut in cuts for found in cut.imports}
        return any(cut.read_at_import for cut in cuts) or bool(offered & self._read)

    def _with(self, cuts: Cuts, candidates: Sequence[Cut]) -> Cuts | str:
        for cut in candidates:
            if cut.key in self._ruled_out:
                return self._ruled_out[cut.key]
            if not self._has_time_for(cut.key):
                return _NO_TIME
            self._progress(f"trying {cut.hop}")
            if isinstance(more := cuts.plus([cut]), str):
                return self._ruled_out.setdefault(cut.key, more)
            cuts = more
        return cuts

    def _has_time_for(self, work: object) -> bool:
        """To do a piece of work again takes no time, as its result is kept."""
        if work not in self._done and cpu_seconds() > self._deadline:
            self.is_complete = False
            return False
        self._done.add(work)
        return True

    def _rule_out_first_harmful(self, steps: Sequence[Cuts]) -> None:
        """The last of the steps is harmful."""
        harms: dict[int, str] = {}

        def is_harmful(index: int) -> bool:
            self._progress("looking for the deferral that changes the run")
            harms[index] = self._run(steps[index])[1]
            return bool(harms[index])

        # A run that failed only by chance leaves no step harmful: then the last one is blamed.
        first = min(bisect_left(range(len(steps)), True, key=is_harmful), len(steps) - 1)
        what = "the import" if isinstance(self._start.program, str) else "the command"
        harm = harms[first] or "does not always do the same"
        self._ruled_out[steps[first].kept[-1].key] = f"deferred, {what} {harm}"

    def _useful(self, cuts: Cuts, loaded: set[str]) -> list[Cut]:
        """The cuts in loaded modules that save enough, or keep one that does from being undone."""

        def seconds_saved(cut: Cut) -> float:
            gone = {cut.hop.module, *cut.modules} - loaded
            below = {name for module in gone for name in self._graph.reached(module, loaded)}
            return self._costs.of(below).seconds

        in_effect = [cut for cut in cuts.kept if cut.hop.importer in loaded]
        useful = [
            cut for cut in in_effect if seconds_saved(cut) >= max(self._least, self._price([cut]))
        ]
        for cut in useful:
            useful += [
                other
                for other in in_effect
                if other not in useful and any(cut in cuts.deferring(n) for n in other.imports)
            ]
        return useful
