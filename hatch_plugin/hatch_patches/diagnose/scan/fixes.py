"""Writes a patch for each finding that has a safe fix."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from packaging.version import InvalidVersion, Version

from hatch_patches.diagnose.proposals import Proposal, Proposals, reason_of
from hatch_patches.diagnose.scan.findings import THREAD_IMPORT, Finding
from hatch_patches.drafts.draft import save_drafts
from hatch_patches.drafts.writing import Table
from hatch_patches.model.problems import Problem
from hatch_patches.syntax.source import module_name
from hatch_patches.targets.environment import Environment


def write_fixes(
    environment: Environment, findings: Sequence[Finding], folder: Path
) -> list[Path | str]:
    """For each finding, its patch file, or why it has none.

    The patches have no check: nothing has been run, so none is known to pass.
    """
    proposals = Proposals(environment)
    outcomes: list[Path | str] = []
    drafts = []
    for finding in findings:
        fitted = finding.unsafe or _fitted(proposals, _proposal(proposals, finding))
        if not isinstance(fitted, Proposal):
            outcomes.append(reason_of(fitted) if isinstance(fitted, Problem) else fitted)
            continue
        proposals.kept.append(fitted)
        (draft,) = proposals.drafts([fitted], f"In {finding.file}, {finding.message}.")
        drafts.append(draft._replace(keys=_trigger(environment, finding)))
        outcomes.append(draft.file_in(folder))
    save_drafts(drafts, folder)
    return outcomes


def _fitted(proposals: Proposals, proposal: Proposal) -> Proposal | Problem:
    """A name that nothing uses cannot be deferred, but its import can go: that is another `op`."""
    may_set = ["keep-attributes", "op"] if "names" in proposal.edit else ["keep-attributes"]
    return proposals.fit(proposal, may_set)


def _proposal(proposals: Proposals, finding: Finding) -> Proposal:
    place = {"files": finding.file, "module": finding.module}
    where = module_name(finding.file)
    edit: Table
    if finding.kind == THREAD_IMPORT:
        name = f"import-{finding.module}-before-threads-in-{where}"
        edit = {
            "op": "early-import",
            **place,
            **({"thread": finding.names[0]} if finding.names else {}),
        }
    else:
        name = f"missing-{next(iter(finding.names), finding.module)}-in-{where}"
        names = [imported for imported in finding.names if imported != "*"]
        listed = {"names": names if names[1:] else names[0]} if names else {}
        edit = {"op": "defer-import", **place, **listed}
    patch_id = proposals.new_id(finding.distribution, name, unique=True)
    return Proposal(finding.distribution, patch_id, edit)


def _trigger(environment: Environment, finding: Finding) -> Table:
    """What took the name away. Later releases count too: deferring does no harm if it is back."""
    provider = finding.provider
    if finding.kind == THREAD_IMPORT or provider is finding.distribution:
        return {}
    if provider is None:
        return {"environment": "python_version >= '{}.{}'".format(*environment.interpreter.version)}
    try:
        return {"when": f"{provider.name}>={Version(provider.version or '').public}"}
    except InvalidVersion:
        return {"when": provider.name}
