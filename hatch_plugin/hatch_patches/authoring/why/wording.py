"""An explanation as text, and as JSON."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from hatch_patches.authoring.why import ROUTE_LIMIT, Cost, Explanation
from hatch_patches.authoring.why.failures import Failure
from hatch_patches.checks.trace import Hop, show_chain
from hatch_patches.model.report import counted


def paragraphs(found: Explanation, *, all_hops: bool) -> Iterator[str]:
    yield _headline(found)
    for number, route in enumerate(found.routes, 1):
        yield _indented(f"route {number}:", show_chain(route))
    shown = {hop for route in found.routes for hop in route}
    others = [] if found.complete else [hop for hop in found.hops if hop not in shown]
    if others and all_hops:
        yield _indented("the other routes also use these hops:", show_chain(others))
    elif others:
        yield f"the other routes use {counted(len(others), 'more hop')}, which --all lists"
    for failure in found.failures:
        if failure.swallowed_in:
            kind = "an import cycle" if failure.cycle else "an import"
            title = f"warning: {kind} failed, and {failure.swallowed_in} swallowed the error"
            yield _indented(title, [*_chain(failure), failure.error])


def fatal(found: Explanation) -> str:
    """The chain to what ended the import, and the end of the traceback."""
    chains = [_chain(failure) for failure in found.failures if not failure.swallowed_in]
    title = f"error: `import {found.module}` {found.trace.failure}"
    return _indented(title, [*(chains[-1] if chains else ()), *found.trace.detail.splitlines()])


def _chain(failure: Failure) -> list[str]:
    cycle = [f"cycle: {' -> '.join(failure.cycle)}"] if failure.cycle else []
    return [*show_chain(failure.chain), *cycle]


def _headline(found: Explanation) -> str:
    subject, wanted, trace = f"`import {found.module}`", found.wanted, found.trace
    if not found.routes:
        line = f"{subject} does not {'reach' if trace.failure else 'load'} {wanted}"
        if trace.failure:
            line += " before it fails"
    else:
        count = (
            counted(len(found.routes), "route") if found.complete else f"over {ROUTE_LIMIT} routes"
        )
        line = f"{subject} {'loads' if found.exists else 'tries to load'} {wanted} by {count}"
        if not found.complete:
            line += "; this is the shortest to each line that imports it"
    if wanted in trace.preloaded:
        return f"{line}\n{wanted} is already loaded when the interpreter starts"
    if not found.exists:
        return f"{line}\nthe environment has no module {wanted}"
    if not found.routes:
        put_there = wanted in trace.loaded
        return f"{line} by any import, but puts it into sys.modules" if put_there else line
    return f"{line}\n{wanted} costs {_cost(found.cost)}, of {_cost(found.total)} in all"


def _cost(cost: Cost) -> str:
    time = f"{cost.seconds:.1f} s" if cost.seconds >= 1 else f"{cost.seconds * 1000:.0f} ms"
    return f"{time} and {counted(cost.modules, 'module')}"


def _indented(title: str, lines: Iterable[str]) -> str:
    return "\n  ".join([title, *lines])


def as_json(found: Explanation) -> dict[str, object]:
    return {
        "routes": [_hops(route) for route in found.routes],
        "complete": found.complete,
        "hops": _hops(found.hops),
        "cost": found.cost._asdict(),
        "total": found.total._asdict(),
        "failures": [
            {**failure._asdict(), "chain": _hops(failure.chain)} for failure in found.failures
        ],
    }


def _hops(hops: Iterable[Hop]) -> list[dict[str, object]]:
    return [
        {"importer": hop.importer, "file": hop.path, "line": hop.line, "module": hop.module}
        for hop in hops
        if hop.importer
    ]
