"""`patches why --write`: saves the edits that cut every route, with a check that holds them cut."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from hatch_patches.checks.trace import Trace, is_within, show_chain, trace_import
from hatch_patches.diagnose.proposals import LATE_RUNS, Proposals
from hatch_patches.diagnose.why import Explanation
from hatch_patches.diagnose.why.cuts import Cutter, Uncut
from hatch_patches.diagnose.why.savings import Ranking
from hatch_patches.drafts.draft import save_drafts
from hatch_patches.model.problems import Refusal
from hatch_patches.model.report import Error
from hatch_patches.targets.environment import Environment


class Written(NamedTuple):
    files: list[Path]
    error: Error | None
    """Why there are no files, or why they are not enough."""


def write_cuts(
    environment: Environment, explanation: Explanation, folder: Path, timeout: float
) -> Written:
    module, wanted, before = explanation.module, explanation.wanted, explanation.trace
    if wanted in before.preloaded:
        return _nothing(f"no patch can help: {wanted} is loaded when the interpreter starts")
    if is_within(module, wanted):
        return _nothing(f"no patch can help: importing {module} is importing {wanted}")
    proposals = Proposals(environment, LATE_RUNS if before.failure else ())

    def run(sources: Mapping[str, bytes]) -> Trace:
        return trace_import(environment.interpreter, module, timeout, sources=sources)

    cutter = Cutter(environment, proposals, wanted, f"keep-{wanted}-out-of-{module}", run)
    try:
        after = cutter.cut(before)
    except Refusal as refusal:
        return _nothing(f"nothing is written: the edits do not fit: {refusal.problem}")
    if isinstance(after, Uncut):
        return _nothing(_why_uncut(after))

    error = None
    if proposals.kept and after.failure:
        detail = indent(after.detail, "  ")
        failure = f"with the routes cut, `import {module}` {after.failure}\n{detail}".rstrip()
        if not before.failure:
            return _nothing(f"nothing is written: {failure}")
        hint = "so the patch has no check; mend this too, then add one"
        error = Error("import-failed", f"{failure}\nhint: {hint}")
    checks = [] if after.failure else [{"import": module, "must-not-load": wanted}]
    drafts = proposals.drafts(proposals.kept, f"Importing {module} need not load {wanted}.")
    return Written(save_drafts([draft._replace(checks=checks) for draft in drafts], folder), error)


def write_savings(ranking: Ranking, folder: Path) -> Written:
    module, names = ranking.module, [part.module for part in ranking.deferred]
    if not ranking.parts:
        return Written([], None)
    if not names:
        return _nothing(f"nothing is written: no slow part of `import {module}` can be deferred")
    checks = [{"import": module, "must-not-load": names if names[1:] else names[0]}]
    reason = f"Importing {module} need not load {', '.join(names)}."
    drafts = ranking.proposals.drafts(ranking.proposals.kept, reason)
    return Written(save_drafts([draft._replace(checks=checks) for draft in drafts], folder), None)


def _nothing(message: str) -> Written:
    return Written([], Error("no-safe-cut", message))


def _why_uncut(uncut: Uncut) -> str:
    lines = ["nothing is written: no hop of this route can be cut"]
    for hop, shown in zip(uncut.route, show_chain(uncut.route), strict=True):
        lines.append(f"  {shown}")
        if reason := uncut.reasons.get(hop):
            lines.append(f"    {reason}")
    hint = "change the code that needs it at import, with `replace-code` or `patches edit`"
    return "\n".join([*lines, f"hint: {hint}"])
