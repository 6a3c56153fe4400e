"""Writes a patch for each finding that has a safe fix."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from packaging.version import InvalidVersion, Version

from hatch_patches.authoring.drafts import Draft, Drafts, reason_of
from hatch_patches.authoring.scan.findings import THREAD_IMPORT, Finding
from hatch_patches.model.problems import Problem
from hatch_patches.patchfiles.writing import Table, gated_document, render, save
from hatch_patches.syntax.source import module_name
from hatch_patches.targets.environment import Environment


def write_fixes(
    environment: Environment, findings: Sequence[Finding], folder: Path
) -> list[Path | str]:
    """For each finding, its patch file, or why it has none.

    The patches have no check: nothing has been run, so none is known to pass.
    """
    drafts = Drafts(environment)
    outcomes: list[Path | str] = []
    files = {}
    for finding in findings:
        draft = finding.unsafe or _fitted(drafts, _draft(drafts, finding))
        if not isinstance(draft, Draft):
            outcomes.append(reason_of(draft) if isinstance(draft, Problem) else draft)
            continue
        drafts.kept.append(draft)
        owner = finding.distribution
        reason = f"In {finding.file}, {finding.message}."
        keys = _trigger(environment, finding)
        document = gated_document(owner.name, owner.version or "", reason, [draft.edit], keys=keys)
        path = folder / f"{draft.patch_id}.toml"
        files[path] = render(document)
        outcomes.append(path)
    save(files)
    return outcomes


def _fitted(drafts: Drafts, draft: Draft) -> Draft | Problem:
    """A name that nothing uses cannot be deferred, but its import can go."""
    fitted = drafts.fit(draft)
    if isinstance(fitted, Problem) and "`remove-import`" in fitted.hint and "names" in draft.edit:
        removal = drafts.fit(draft._replace(edit={**draft.edit, "op": "remove-import"}))
        return removal if isinstance(removal, Draft) else fitted
    return fitted


def _draft(drafts: Drafts, finding: Finding) -> Draft:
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
        names = [one for one in finding.names if one != "*"]
        listed = {"names": names if names[1:] else names[0]} if names else {}
        edit = {"op": "defer-import", **place, **listed}
    return Draft(finding.distribution, drafts.new_id(finding.distribution, name, unique=True), edit)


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
