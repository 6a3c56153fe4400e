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
    while True:
        onward = _uncut_ends(traced, routes, wanted, reasons)
        if route := onward.get(START):
            return Uncut(route, reasons)
        reached = routes.reached(lambda hop: routes.end_of(hop) in onward)  # noqa: B023
        cuts = traced
        # Each fits alone, but perhaps not with the others in its file.
        for hop in (hop for name in onward for hop in routes.into(name) if hop.importer in reached):
            if isinstance(more := _with_cut(traced, cuts, hop), str):
                reasons[hop] = more
                break
            cuts = more
        else:
            return cuts


def _uncut_ends(
    traced: Cuts, routes: Routes, wanted: str, reasons: dict[Hop, str]
) -> dict[str, Route]:
    """The modules that cannot stop loading the wanted one, each with its route there.

    Trying a hop is slow, so those nearest to START go first, and it stops once START is in.
    """
    onward: dict[str, Route] = {wanted: ()}
    pending = routes.into(wanted)
    while pending and START not in onward:
        hop = min(pending, key=lambda hop: routes.distance_to(hop.importer))
        pending.remove(hop)
        if hop.importer not in onward:
            if hop not in reasons and isinstance(reason := _with_cut(traced, traced, hop), str):
                reasons[hop] = reason
            if hop in reasons:
                onward[hop.importer] = (hop, *onward[routes.end_of(hop)])
                pending += routes.into(hop.importer)
    return onward


def _with_cut(traced: Cuts, cuts: Cuts, hop: Hop) -> Cuts | str:
    candidates = traced.candidates(hop)
    return candidates if isinstance(candidates, str) else cuts.plus(candidates)
