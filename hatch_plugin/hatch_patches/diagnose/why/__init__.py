"""`patches why`: how importing one module comes to load another, and how to stop it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from hatch_patches.checks.trace import Hop, Load, Trace, trace_import
from hatch_patches.checks.verdicts import misspelt
from hatch_patches.diagnose.why.costs import Cost
from hatch_patches.diagnose.why.failures import Failure, failures_of
from hatch_patches.diagnose.why.routes import Route, Routes
from hatch_patches.model.errors import PatchesError
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.imports import locate

ROUTE_LIMIT = 30


@dataclass(frozen=True)
class Explanation:
    module: str
    wanted: str
    trace: Trace
    routes: list[Route]
    complete: bool
    """If not, `routes` has one for each line that imports the wanted module."""
    hops: list[Hop]
    failures: list[Failure]
    exists: bool

    @property
    def cost(self) -> Cost:
        """Of the wanted module, with all that it was the first to load."""
        wanted = set(self.trace.loads_of(self.wanted))
        return _cost({load for load in self.trace.loads if wanted.intersection(load.lineage())})

    @property
    def total(self) -> Cost:
        return _cost(set(self.trace.loads))


def _cost(loads: set[Load]) -> Cost:
    return Cost(sum(load.seconds or 0 for load in loads if load.parent not in loads), len(loads))


def traced(environment: Environment, module: str, timeout: float) -> Trace:
    """The import of a module. Raises PatchesError if there is no such module."""
    trace = trace_import(environment.interpreter, module, timeout)
    if (absent := trace.absent.get(trace.error)) and not absent.importer:
        top = module.partition(".")[0]
        hint = "give the name that you would import, and check that this is the right environment"
        if absent.module == top and (Path(f"{top}.py").is_file() or Path(top).is_dir()):
            hint = "the working folder is not searched: put `PYTHONPATH=.` before the command"
        raise PatchesError(f"there is no module {module} in {environment}", hint)
    return trace


def explain(environment: Environment, module: str, wanted: str, timeout: float) -> Explanation:
    interpreter, trace = environment.interpreter, traced(environment, module, timeout)
    routes = Routes(trace, wanted)
    shortest = routes.shortest()
    if not shortest and (meant := misspelt(wanted, trace, interpreter)):
        raise PatchesError(f"there is no module {wanted}", f"did you mean `{meant}`?")
    every, hops = routes.every(ROUTE_LIMIT), routes.hops()
    return Explanation(
        module,
        wanted,
        trace,
        shortest if every is None else every,
        every is not None,
        hops,
        failures_of(trace, interpreter, module, wanted, hops),
        exists=wanted in trace.loaded or locate(interpreter, wanted) is not None,
    )
