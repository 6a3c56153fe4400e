"""An explanation or a ranking as text, and as JSON."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from hatch_patches.checks.trace import Hop, Trace, show_chain
from hatch_patches.diagnose.why import ROUTE_LIMIT, Explanation
from hatch_patches.diagnose.why.costs import Cost
from hatch_patches.diagnose.why.failures import Failure, all_failures
from hatch_patches.diagnose.why.savings import LEAST_SECONDS, LEAST_SHARE, Part, Ranking
from hatch_patches.model.report import counted
from hatch_patches.targets.interpreter import Interpreter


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


def fatal(module: str, trace: Trace, interpreter: Interpreter) -> str:
    """The chain to what ended the import, and the end of the traceback."""
    chains = [_chain(found) for found in all_failures(trace, interpreter) if not found.swallowed_in]
    title = f"`import {module}` {trace.failure}"
    return _indented(title, [*(chains[-1] if chains else ()), *trace.detail.splitlines()])


def ranking_paragraphs(ranking: Ranking) -> Iterator[str]:
    subject = str(ranking.start)
    if not ranking.trace.loads:
        yield f"{subject} costs nothing: its modules are already loaded when Python starts"
        return
    verb = "takes" if isinstance(ranking.start.program, str) else "imports for"
    headline = f"{subject} {verb} {_cost(ranking.total)}"
    if ranking.patches.kept:
        yield f"{headline}; safe deferrals save {_cost(ranking.saved)}"
    elif not ranking.is_complete:
        yield f"{headline}; no safe deferral was found in the time allowed"
    elif ranking.parts:
        yield f"{headline}; no slow part of it can be deferred safely"
    else:
        yield f"{headline}; none of its imports takes long enough to be worth deferring"
    rows = [(part.cost, part.saved, part.module, _remark(part)) for part in ranking.parts]
    if ranking.own.seconds >= max(LEAST_SECONDS, LEAST_SHARE * ranking.total.seconds):
        rows.append((ranking.own, Cost(0, 0), str(ranking.start.program), "its own code"))
    width = max([len("module"), *(len(name) for _, _, name, _ in rows)])
    lines = [
        f"{_time(cost):>7} {_time(saved) if saved.modules else '-':>7}  {name:{width}}  {remark}"
        for cost, saved, name, remark in sorted(rows, key=lambda row: row[0], reverse=True)
    ]
    if lines:
        yield "\n".join([f"{'costs':>7} {'saves':>7}  module", *lines])
    if ranking.seconds:
        before, after = (_time(Cost(seconds, 0)) for seconds in ranking.seconds)
        yield f"with them it takes {after} in place of {before}, with the same exit code and output"


def _remark(part: Part) -> str:
    if part.obstacle:
        return f"the rest stays: {part.obstacle}" if part.saved.modules else part.obstacle
    paths = list(dict.fromkeys(cut.path for cut in part.cuts))
    if not paths:
        return "it goes with the other deferrals"
    more = f" and {counted(len(paths) - 2, 'more file')}" if len(paths) > 3 else ""
    return f"deferred in {', '.join(paths[:2] if more else paths)}{more}"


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
    return f"{_time(cost)} and {counted(cost.modules, 'module')}"


def _time(cost: Cost) -> str:
    return f"{cost.seconds:.1f} s" if cost.seconds >= 1 else f"{cost.seconds * 1000:.0f} ms"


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


def ranking_as_json(ranking: Ranking) -> dict[str, object]:
    parts = [
        {
            "module": part.module,
            "cost": part.cost._asdict(),
            "saved": part.saved._asdict(),
            "edits": [cut.edit for cut in part.cuts],
            "obstacle": part.obstacle or None,
        }
        for part in ranking.parts
    ]
    return {
        "total": ranking.total._asdict(),
        "saved": ranking.saved._asdict(),
        "parts": parts,
        "complete": ranking.is_complete,
        "seconds": ranking.seconds and dict(zip(["before", "after"], ranking.seconds, strict=True)),
    }


def _hops(hops: Iterable[Hop]) -> list[dict[str, object]]:
    return [
        {"importer": hop.importer, "file": hop.path, "line": hop.line, "module": hop.module}
        for hop in hops
        if hop.importer
    ]
