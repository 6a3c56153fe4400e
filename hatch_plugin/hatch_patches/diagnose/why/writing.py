"""`patches why --write`: saves the edits that cut every route, with a check that holds them cut."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from hatch_patches.checks.trace import show_chain
from hatch_patches.diagnose.sandbox import Sandbox
from hatch_patches.diagnose.why import Explanation
from hatch_patches.diagnose.why.costs import loaded_by
from hatch_patches.diagnose.why.cuts import Cuts, drafted
from hatch_patches.diagnose.why.cutter import Uncut, cut_routes
from hatch_patches.diagnose.why.cycles import broken_cycle
from hatch_patches.diagnose.why.routes import Routes
from hatch_patches.diagnose.why.savings import Ranking
from hatch_patches.diagnose.why.starts import Start
from hatch_patches.drafts.draft import Draft, save_drafts
from hatch_patches.drafts.writing import Table
from hatch_patches.model.report import Error
from hatch_patches.syntax.module_names import is_within
from hatch_patches.targets.environment import Environment

_MOST_NAMED = 8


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
    sandbox, start = Sandbox(environment), Start(module, timeout, plain=[before])
    found = cut_routes(Cuts(sandbox), wanted, lambda cuts: start.run(cuts.overlaid()))
    if isinstance(found, Uncut):
        return _nothing(_why_uncut(found))
    cuts, trace = found
    if not trace.failure and (harm := broken_cycle(start, cuts, trace)):
        return _nothing(f"nothing is written: with the routes cut, `import {module}` {harm}")
    # A cut may be in a module that a later one keeps from loading at all.
    needed = [cut for cut in cuts.kept if trace.failure or cut.hop.importer in loaded_by(trace)]
    patches = drafted(sandbox, needed, f"keep-{wanted}-out-of-{module}")
    after = start.run(patches.sandbox.overlaid())
    if Routes(after, wanted).shortest():
        reasons = "".join(f"\n  {reason}" for _, reason in patches.refused)
        return _nothing(f"nothing is written: the edits do not fit together{reasons}")

    error = None
    if patches.kept and after.failure:
        detail = indent(after.detail, "  ")
        failure = f"with the routes cut, `import {module}` {after.failure}\n{detail}".rstrip()
        if not before.failure:
            return _nothing(f"nothing is written: {failure}")
        hint = "so the patch has no check; mend this too, then add one"
        error = Error("import-failed", f"{failure}\nhint: {hint}")
    checks = [] if after.failure else [{"import": module, "must-not-load": wanted}]
    reason = f"Importing {module} need not load {wanted}."
    drafts = [draft._replace(reason=reason, checks=checks) for draft in patches.sandbox.drafts]
    return Written(save_drafts(drafts, folder), error)


def write_savings(ranking: Ranking, folder: Path) -> Written:
    if not ranking.patches.kept:
        message = f"nothing is written: no slow part of {ranking.start} can be deferred"
        if not ranking.is_complete:
            message = "nothing is written: no safe deferral was found in the time allowed"
        return _nothing(message) if ranking.parts else Written([], None)
    drafts = [_described(draft, ranking) for draft in ranking.patches.sandbox.drafts]
    return Written(save_drafts(drafts, folder), None)


def _described(draft: Draft, ranking: Ranking) -> Draft:
    """A draft with its reason and its check."""
    start = ranking.start
    if isinstance(start.program, str):
        names = ([p.module for p in ranking.parts if not p.obstacle] or ranking.gone)[:_MOST_NAMED]
        reason = f"Importing {start.program} need not load {', '.join(names)}."
        return draft._replace(reason=reason, checks=[_check(start.program, names)])
    # An image may lack what the command needs, so the check imports a module that is edited.
    hops = [cut.hop for cut in ranking.patches.kept if cut.edit in draft.edits]
    names = list(dict.fromkeys(hop.module for hop in hops))[:_MOST_NAMED]
    draft = draft._replace(reason=f"{start} need not load {', '.join(names)}.")
    for module in dict.fromkeys(hop.importer for hop in hops):
        trace = Start(module, start.timeout).run(ranking.patches.sandbox.overlaid())
        deferred = {hop.module for hop in hops if hop.importer == module} - {*trace.loaded}
        if deferred and not trace.failure:
            return draft._replace(checks=[_check(module, sorted(deferred))])
    return draft


def _check(module: str, unwanted: Sequence[str]) -> Table:
    return {"import": module, "must-not-load": list(unwanted) if unwanted[1:] else unwanted[0]}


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
