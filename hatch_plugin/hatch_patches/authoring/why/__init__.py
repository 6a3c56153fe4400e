"""`patches why`: how importing one module comes to load another, and how to stop it."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hatch_patches.authoring.why.failures import Failure, failures_of
from hatch_patches.authoring.why.routes import Route, Routes
from hatch_patches.checks.trace import Hop, Trace, is_within, show_chain, trace_import
from hatch_patches.checks.verdicts import misspelt
from hatch_patches.model.errors import PatchesError
from hatch_patches.model.problems import Refusal
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.imports import locate

ROUTE_LIMIT = 30


class Cost(NamedTuple):
    seconds: float
    modules: int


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
        return self._cost_below(self.wanted)

    @property
    def total(self) -> Cost:
        return self._cost_below(None)

    def _cost_below(self, name: str | None) -> Cost:
        inside, seconds = set(), 0.0
        for load in self.trace.loads:
            if load.parent in inside:
                inside.add(load)
            elif name is None or is_within(load.hop.module, name):
                inside.add(load)
                seconds += load.seconds or 0
        return Cost(seconds, len(inside))


@dataclass(frozen=True)
class Written:
    files: list[Path] = field(default_factory=list)
    error: str = ""
    """Why there are no files, or why they are not enough."""


def explain(environment: Environment, module: str, wanted: str, timeout: float) -> Explanation:
    interpreter = environment.interpreter
    trace = trace_import(interpreter, module, timeout)
    if (absent := trace.absent.get(trace.error)) and not absent.importer:
        raise PatchesError(
            f"there is no module {module} in {environment}",
            "give the name that you would import, and check that this is the right environment",
        )
    routes = Routes(trace, wanted)
    shortest = routes.shortest()
    if not shortest and (meant := misspelt(wanted, trace, interpreter)):
        raise PatchesError(f"there is no module {wanted}", f"did you mean `{meant}`?")
    every = routes.every(ROUTE_LIMIT)
    return Explanation(
        module,
        wanted,
        trace,
        shortest if every is None else every,
        every is not None,
        routes.hops(),
        failures_of(trace, wanted),
        exists=wanted in trace.loaded or locate(interpreter, wanted) is not None,
    )


def write_cuts(
    environment: Environment, explanation: Explanation, folder: Path, timeout: float
) -> Written:
    from hatch_patches.authoring.why.cuts import Cutter, Uncut
    from hatch_patches.patchfiles.writing import gated_document, render, save

    module, wanted, before = explanation.module, explanation.wanted, explanation.trace
    if wanted in before.preloaded:
        return Written(error=f"no patch can help: {wanted} is loaded when the interpreter starts")
    if is_within(module, wanted):
        return Written(error=f"no patch can help: importing {module} is importing {wanted}")
    try:
        cut = Cutter(environment, module, wanted, timeout).cut(before)
    except Refusal as refusal:
        return Written(error=f"nothing is written: the edits do not fit: {refusal.problem}")
    if isinstance(cut, Uncut):
        lines = ["nothing is written: no hop of this route can be cut"]
        for hop, shown in zip(cut.route, show_chain(cut.route), strict=True):
            lines += [f"  {shown}", *(f"    {why}" for why in [cut.reasons.get(hop)] if why)]
        hint = "change the code that needs it at import, with `replace-code` or `patches edit`"
        return Written(error="\n".join([*lines, f"hint: {hint}"]))

    error = ""
    if cut.drafts and cut.after.failure:
        detail = "".join(f"\n  {line}" for line in cut.after.detail.splitlines())
        error = f"with the routes cut, `import {module}` {cut.after.failure}{detail}"
        if not before.failure:
            return Written(error=f"nothing is written: {error}")
        error += "\nhint: so the patch has no check; mend this too, then add one"
    checks = [] if cut.after.failure else [{"import": module, "must-not-load": wanted}]
    reason = f"Importing {module} need not load {wanted}."
    files = {}
    for patch_id, owner in {draft.patch_id: draft.distribution for draft in cut.drafts}.items():
        edits = [draft.edit for draft in cut.drafts if draft.patch_id == patch_id]
        document = gated_document(owner.name, owner.version or "", reason, edits, checks)
        files[folder / f"{patch_id}.toml"] = render(document)
    save(files)
    return Written(list(files), error)
