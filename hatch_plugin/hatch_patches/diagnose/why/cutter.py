"""Finds the cuts that leave no route to a module, each as near to it as can be."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from hatch_patches.checks.trace import Hop, Trace
from hatch_patches.diagnose.why.cuts import Cuts
from hatch_patches.diagnose.why.routes import START, Route, Routes

_ROUNDS = 10


class Uncut(NamedTuple):
    """A route of which no hop can be cut."""

    route: Route
    reasons: Mapping[Hop, str]


def cut_routes(cuts: Cuts, wanted: str, run: Callable[[Cuts], Trace]) -> tuple[Cuts, Trace] | Uncut:
    """The cuts with which `run` does not load `wanted`, and that run.

    A cut can bring a route to light: an import that failed gets further, a lazy module is
    woken by someone else, or a function with a deferred import is called at once.
    """
    for _ in range(_ROUNDS):
        trace = run(cuts)
        routes = Routes(trace, wanted)
        if not routes.shortest():
            return cuts, trace
        if isinstance(more := _cut_all(cuts, routes, wanted), Uncut):
            return more
        cuts = more
    route = routes.shortest()[0]
    return Uncut(route, {route[-1]: f"new routes still appear after {_ROUNDS} rounds of cuts"})


def _cut_all(traced: Cuts, routes: Routes, wanted: str) -> Cuts | Uncut:
    reasons: dict[Hop, str] = {}
    # The modules that cannot stop loading the wanted one, each with its route there.
    onward: dict[str, Route] = {wanted: ()}
    while START not in onward:
        reached = routes.reached(lambda hop: routes.end_of(hop) in onward)
        hops = [hop for name in onward for hop in routes.into(name) if hop.importer in reached]
        cuts = traced
        # To try a hop is slow, and one near the start may settle that nothing can be done.
        for hop in sorted(hops, key=lambda hop: len(reached[hop.importer])):
            found = traced.candidates(hop)
            if isinstance(more := found if isinstance(found, str) else cuts.plus(found), str):
                reasons[hop], onward[hop.importer] = more, (hop, *onward[routes.end_of(hop)])
                break
            cuts = more
        else:
            return cuts
    return Uncut(onward[START], reasons)
