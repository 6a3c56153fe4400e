"""Writes a patch for each finding that has a safe fix."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hatch_patches.analysis.modules.imports import STAR, Imported, all_imports
from hatch_patches.checks.postmortem import Frame, Raised
from hatch_patches.diagnose.fix.drafting import draft_of
from hatch_patches.diagnose.fix.evidence import table
from hatch_patches.diagnose.fix.evidence.providers import Provider
from hatch_patches.diagnose.fix.remedies.deferral import deferred, still_failing
from hatch_patches.diagnose.fix.remedies.missing_names import moved_names
from hatch_patches.diagnose.fix.remedy import Declined, Left, Remedy, Site, Trigger, Unfit
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import uses_of
from hatch_patches.diagnose.sandbox import reason_of
from hatch_patches.diagnose.scan.findings import THREAD_IMPORT, Finding
from hatch_patches.drafts.draft import Draft, save_drafts
from hatch_patches.drafts.writing import Table
from hatch_patches.model.patch import Check
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.syntax.module_names import with_parents
from hatch_patches.syntax.source import module_name
from hatch_patches.targets.environment import Environment

# `fix` puts its questions to a process that has failed. This one sees no installed package.
_QUESTIONED = """\
import os, sys
sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) not in {folders!r}]
raise ImportError
"""


class Fix(NamedTuple):
    file: Path | None = None
    obstacle: str = ""
    """Why there is no file."""
    still_failing: Sequence[str] = ()


def write_fixes(environment: Environment, findings: Sequence[Finding], folder: Path) -> list[Fix]:
    """What has become of each finding. No patch has a check: none is known to pass."""
    program = Check(code=_QUESTIONED.format(folders=environment.folders))
    sandbox = FixSandbox(environment, program=program)
    fixes: list[Fix] = []
    for finding in findings:
        try:
            sandbox, draft, failing = _with_fix(sandbox, finding)
            fixes.append(Fix(draft.file_in(folder), still_failing=failing))
        except (Declined, Unfit) as obstacle:
            fixes.append(Fix(obstacle=str(obstacle)))
        except Refusal as refusal:
            fixes.append(Fix(obstacle=reason_of(refusal.problem)))
    save_drafts(sandbox.drafts, folder)
    return fixes


def _with_fix(sandbox: FixSandbox, finding: Finding) -> tuple[FixSandbox, Draft, list[str]]:
    """The sandbox with a finding's draft, and what fails even so. Raises Unfit or Declined."""
    if finding.unsafe:
        raise Unfit(finding.unsafe)
    layer = sandbox.layer(finding.distribution)
    if finding.kind == THREAD_IMPORT:
        remedy = _early_import(finding)
    elif not (imports := _imports_of(sandbox, finding)):  # A remedy mends every use of its name.
        earlier = (draft for draft in layer.drafts if finding.file in str(draft.edits))
        if draft := next(earlier, None):
            return sandbox, draft, []
        raise Unfit("a patch has changed this import")
    elif sandbox.is_stdlib(finding.module):
        remedy = _replacement(sandbox, finding, imports[0])
    else:
        remedy = _deferral(sandbox, finding, imports)
    taken = {*sandbox.taken_ids(finding.distribution), *(draft.id for draft in layer.drafts)}
    draft = draft_of(layer.installed, [remedy], None, taken, "")
    edited = sandbox.with_drafts(finding.distribution, [*layer.drafts, draft])
    if isinstance(edited, list):
        raise Unfit(reason_of(edited[0]))
    return edited, draft, [name for left in remedy.left.values() for name in left.functions]


def _imports_of(sandbox: FixSandbox, finding: Finding) -> list[Imported]:
    """The imports that fail, in the file as the drafts so far have left it."""
    source = sandbox.package(finding.distribution).source(finding.file)
    imports = [
        imported
        for imported in all_imports(source)
        if imported.module == finding.module
        and (imported.name in finding.names if imported.name else finding.absent)
    ]
    return sorted(imports, key=lambda imported: abs(imported.statement.lineno - finding.line))


def _early_import(finding: Finding) -> Remedy:
    edit = {"op": "early-import", "files": finding.file, "module": finding.module}
    name = f"import-{finding.module}-before-threads-in-{module_name(finding.file)}"
    return _remedy(finding, name, [{**edit, "thread": finding.names[0]} if finding.names else edit])


def _replacement(sandbox: FixSandbox, finding: Finding, imported: Imported) -> Remedy:
    """What `fix` would do for a name of the standard library, short of its last resort."""
    kinds = ["ModuleNotFoundError", "ImportError"] if finding.absent else ["ImportError"]
    frame = Frame(str(finding.distribution.locate(finding.file)), imported.alias.lineno, "<module>")
    raised = Raised(kinds, "", [frame], finding.absent or imported.name or "", (), "")
    for remedy in moved_names(sandbox, raised):
        if remedy.advice:
            raise Unfit(remedy.advice.hint)
        if not remedy.is_last_resort:
            return remedy
    raise Unfit("no replacement is known")


def _deferral(sandbox: FixSandbox, finding: Finding, imports: Sequence[Imported]) -> Remedy:
    """For a name that nothing replaces. Only running the code shows whether a candidate does."""
    provider = Provider(sandbox, finding.module)
    package = sandbox.package(finding.distribution)
    names = [imported.full_name.removesuffix(f".{STAR}") for imported in imports]
    uses = [use for name in names for use in uses_of(name, package) if use.path == finding.file]
    for name in {*names, *(use.longest().dotted for use in uses)}:
        last = name.rpartition(".")[2]
        candidates = set(provider.namesakes(last))
        if candidates - {name} or any(map(table.name_move, with_parents(name))):
            command = f"patches fix {module_name(finding.file)}"
            raise Unfit(f"`{name}` may have a replacement, which `{command}` can try")
    site = Site(finding.distribution, finding.file, finding.line)
    at_top = [use for use in uses if use.is_import and not use.scope.function]
    if isinstance(edits := deferred(sandbox, site, at_top, may_remove=True), Problem):
        raise Unfit(reason_of(edits))
    name = f"missing-{next(iter(finding.names), finding.module)}-in-{module_name(finding.file)}"
    left = {name: Left(functions=still_failing(uses, {finding.file: edits}))}
    triggers = [Trigger(finding.provider.name, "")] if finding.provider else []
    return _remedy(finding, name, edits)._replace(triggers=triggers, left=left)


def _remedy(finding: Finding, name: str, edits: Sequence[Table]) -> Remedy:
    site = Site(finding.distribution, finding.file, finding.line)
    return Remedy(site, name, [f"In {finding.file}, {finding.message}."], edits)
