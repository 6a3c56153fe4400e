"""The routes from the traced import to a module, as paths through the hops."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable

from hatch_patches.checks.trace import Hop, Trace
from hatch_patches.syntax.module_names import is_within

Route = tuple[Hop, ...]

START = ""
"""The importer of the hops that the traced import itself makes."""
_SEARCH_STEPS = 200_000


class Routes:
    def __init__(self, trace: Trace, wanted: str) -> None:
        self._wanted = wanted
        fatal = trace.absent.get(trace.error)
        self._from: dict[str, list[Hop]] = defaultdict(list)
        self._into: dict[str, list[Hop]] = defaultdict(list)
        for hop in self._one_per_line([*trace.hops, *filter(None, [fatal])]):
            self._from[hop.importer].append(hop)
            self._into[self.end_of(hop)].append(hop)
        self._shortest = self.reached(lambda _: False)

    def _one_per_line(self, hops: Iterable[Hop]) -> Iterable[Hop]:
        """The hops from outside the wanted module, with `import b.c` as one hop into b, not two."""
        outside = (hop for hop in hops if not is_within(hop.importer, self._wanted))
        return {hop._replace(module=self.end_of(hop)): hop for hop in outside}.values()

    def end_of(self, hop: Hop) -> str:
        """The module that a hop leads to. The wanted one stands for its submodules."""
        return self._wanted if is_within(hop.module, self._wanted) else hop.module

    def reached(self, is_cut: Callable[[Hop], bool]) -> dict[str, Route]:
        """A shortest route to each module, over the hops that are not cut."""
        routes: dict[str, Route] = {START: ()}
        pending = deque([START])
        while pending:
            module = pending.popleft()
            for hop in self._from[module]:
                if (end := self.end_of(hop)) not in routes and not is_cut(hop):
                    routes[end] = (*routes[module], hop)
                    pending.append(end)
        return routes

    def into(self, module: str) -> list[Hop]:
        """The hops into a module, from the importers that the traced import reaches."""
        return [hop for hop in self._into[module] if hop.importer in self._shortest]

    def hops(self) -> list[Hop]:
        """Every hop that leads to the wanted module, the nearest first."""
        hops, modules, seen = [], [self._wanted], {self._wanted}
        for module in modules:
            for hop in self.into(module):
                hops.append(hop)
                if hop.importer not in seen:
                    seen.add(hop.importer)
                    modules.append(hop.importer)
        return hops

    def shortest(self) -> list[Route]:
        """One route for each line that imports the wanted module."""
        routes = [(*self._shortest[hop.importer], hop) for hop in self.into(self._wanted)]
        return sorted(routes, key=len)

    def every(self, limit: int) -> list[Route] | None:
        """All routes that pass no module twice; None if they are more than the limit."""
        routes: list[Route] = []
        pending: list[Route] = [(hop,) for hop in reversed(self.into(self._wanted))]
        for _ in range(_SEARCH_STEPS):
            if len(routes) > limit:
                break
            if not pending:
                return sorted(routes, key=len)
            route = pending.pop()
            if route[0].importer == START:
                routes.append(route)
            passed = {hop.importer for hop in route}
            before = self.into(route[0].importer)[::-1]
            pending += [(hop, *route) for hop in before if hop.importer not in passed]
        return None
