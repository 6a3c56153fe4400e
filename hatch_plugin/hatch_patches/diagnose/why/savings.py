"""`patches why A` and `why -- COMMAND`: what makes a start slow, and what deferrals save."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from typing import NamedTuple

from hatch_patches.checks.commands import Command
from hatch_patches.checks.trace import Trace
from hatch_patches.diagnose.sandbox import Sandbox
from hatch_patches.diagnose.why import traced
from hatch_patches.diagnose.why.costs import Cost, Costs, TracedImports, loaded_by
from hatch_patches.diagnose.why.cuts import Cut, Drafted, drafted
from hatch_patches.diagnose.why.frontier import Frontier
from hatch_patches.diagnose.why.starts import Start, compiles_much, cpu_seconds
from hatch_patches.model.errors import PatchesError
from hatch_patches.syntax.module_names import is_within, with_parents
from hatch_patches.targets.environment import Environment

LEAST_SHARE = 0.03
LEAST_SECONDS = 0.005
_MOST_RUNS = 17
"""All of `why` may cost as much as this many plain runs."""
_RUNS_TO_PROVE = 3
_PLANNING_AGAIN = 1.35
"""The patches are planned once more as a whole, which adds to what the search has cost."""
_LEAST_SEARCH_SECONDS = 1.2
_TIMED_RUNS = 4
_NOTHING = Cost(0, 0)


class Part(NamedTuple):
    """A package, or one of the started package's own modules."""

    module: str
    cost: Cost
    """With all that nothing else loads."""
    saved: Cost
    """How much of that no longer loads."""
    cuts: Sequence[Cut]
    obstacle: str
    """Why it still loads; empty if it does not."""


@dataclass(frozen=True)
class Ranking:
    start: Start
    trace: Trace
    patches: Drafted
    total: Cost = _NOTHING
    saved: Cost = _NOTHING
    own: Cost = _NOTHING
    """Of the code of the module itself, and of the packages above it."""
    parts: Sequence[Part] = ()
    """The costliest first."""
    gone: Sequence[str] = ()
    """The outermost modules that no longer load, the costliest first."""
    seconds: tuple[float, float] | None = None
    """How long a command takes without the deferrals, and with them."""
    is_complete: bool = True
    """False if the search has run out of time."""


def rank(
    environment: Environment,
    program: str | Command,
    timeout: float,
    progress: Callable[[str], None] = lambda _: None,
    *,
    thorough: bool = False,
) -> Ranking:
    """If the import fails, there are no parts. Raises PatchesError if a command does."""
    sandbox, start, began = Sandbox(environment), Start(program, timeout), cpu_seconds()
    progress(f"running {start}")
    with tempfile.TemporaryDirectory(prefix="patches-why-") as folder:
        if isinstance(program, str):
            first = traced(environment, program, timeout)
            if first.failure or not first.loads:
                return Ranking(start, first, Drafted(sandbox, [], []))
            start.plain.append(first)
        if not start.plain or compiles_much(environment.interpreter, start.plain[0]):
            start.bytecode = Path(folder, "plain")
            start.plain.append(_plain_run(start, sandbox))
            began = cpu_seconds()  # Compiling can take ten runs' time, and is not the search's.
        start.plain.append(_plain_run(start, sandbox))
        costs = Costs(start.plain)
        seconds = inf if thorough else _search_seconds(start, sandbox, began)
        return _ranking(start, sandbox, costs, Frontier(sandbox, start, costs, seconds, progress))


def _search_seconds(start: Start, sandbox: Sandbox, began: float) -> float:
    """The CPU time that is left for the search, going by that of one run with no tracing."""
    before = cpu_seconds()
    start.run(sandbox.overlaid(), follow=False)
    now = cpu_seconds()
    left = (_MOST_RUNS - _RUNS_TO_PROVE) * (now - before) - (now - began)
    return max(left / _PLANNING_AGAIN, _LEAST_SEARCH_SECONDS)


def _plain_run(start: Start, sandbox: Sandbox) -> Trace:
    trace = start.run(sandbox.overlaid())
    # Many a program exits with 1 or 2 on purpose, after its help or its findings.
    is_deliberate = "exit code" in trace.failure and "Traceback (most" not in trace.output
    is_server = isinstance(start.program, Command) and start.program.until
    if trace.failure and (is_server or not is_deliberate):
        message = "\n  ".join([f"{start} {trace.failure}", *trace.detail.splitlines()])
        hint = "`patches fix` may mend it; give a server --until URL, and a slow start --timeout"
        if not trace.timed_out and not start.run(sandbox.overlaid(), follow=False).failure:
            hint = "it fails only while its imports are traced: study a module with `patches why A`"
        raise PatchesError(message, hint, exit_code=1, code="import-failed")
    return trace


def _ranking(start: Start, sandbox: Sandbox, costs: Costs, frontier: Frontier) -> Ranking:
    before = start.plain[-1]
    start.harm(before)  # It raises if there is no telling.
    graph = TracedImports(before)
    total = costs.of(graph.loaded)
    least = max(LEAST_SECONDS, LEAST_SHARE * total.seconds)
    patches = drafted(sandbox, frontier.cuts(least), _patch_name(start))
    after = start.run(patches.sandbox.overlaid()) if patches.kept else before
    obstacles = {cut.hop.module: reason for cut, reason in patches.refused}
    gone = graph.loaded - loaded_by(after)
    if (harm := start.harm(after)) or costs.of(gone).seconds < least:
        obstacles |= dict.fromkeys(gone, f"with all the deferrals, {start} {harm}" if harm else "")
        patches, gone = Drafted(sandbox, [], []), set()

    lineage = with_parents(start.program) if isinstance(start.program, str) else []
    outermost = {name for name in gone if name.rpartition(".")[0] not in gone}
    names = {name for name in graph.loaded if name.rpartition(".")[0] in ["", *lineage]}
    loads = {name: _loads_of(name, graph, lineage) for name in (names | outermost) - {*lineage}}
    by_cost = sorted(loads, key=lambda name: (costs.of(loads[name]), name), reverse=True)
    parts: list[Part] = []
    for name in (name for name in by_cost if costs.of(loads[name]).seconds >= least):
        own = [cut for cut in patches.kept if is_within(cut.hop.module, name) and name in gone]
        obstacle = ""
        if name not in gone:
            obstacle = obstacles.get(name) or frontier.obstacle(name, gone) or "the run uses it"
        if own or obstacle or not any(name in loads[p.module] and not p.obstacle for p in parts):
            saved = costs.of(loads[name] & gone)
            parts.append(Part(name, costs.of(loads[name]), saved, own, obstacle))
    return Ranking(
        start,
        before,
        patches,
        total,
        costs.of(gone),
        costs.of(lineage),
        parts,
        [name for name in by_cost if name in outermost],
        _seconds(start, sandbox, patches),
        frontier.is_complete,
    )


def _patch_name(start: Start) -> str:
    if isinstance(start.program, str):
        return f"speed-up-import-of-{start.program}"
    words = re.findall(r"[^\W_]+", " ".join(Path(word).name for word in start.program.words))
    return "-".join(["speed-up", *words])[:60]


def _loads_of(name: str, graph: TracedImports, lineage: Sequence[str]) -> set[str]:
    """One of the package's own modules is not slow merely for importing a package that is."""
    modules = graph.only_through(name)
    if lineage and is_within(name, lineage[0]):
        return {module for module in modules if is_within(module, lineage[0])}
    return modules


def _seconds(start: Start, sandbox: Sandbox, patches: Drafted) -> tuple[float, float] | None:
    """The best of a few runs each, with no tracing."""
    if isinstance(start.program, str) or not patches.kept:
        return None
    assert start.bytecode
    copy = shutil.copytree(start.bytecode, start.bytecode.with_name("patched"), symlinks=True)
    # In turn, so that both meet the same load on the machine.
    sides = [(start, sandbox), (replace(start, bytecode=Path(copy)), patches.sandbox)]
    rounds = [
        [side.run(box.overlaid(), follow=False).seconds for side, box in sides]
        for _ in range(_TIMED_RUNS)
    ]
    return min(before for before, _ in rounds), min(after for _, after in rounds)
