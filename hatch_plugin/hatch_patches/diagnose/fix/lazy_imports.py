"""From Python 3.15, code can pass only because a broken import has not been made yet."""

from __future__ import annotations

from hatch_patches.analysis.modules.imports import all_imports
from hatch_patches.checks.trace import BrokenImport, Trace
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.swallowed import is_optional
from hatch_patches.model.patch import Check
from hatch_patches.syntax.source import Source
from hatch_patches.targets.owners import owner_of


def packages_to_wake(sandbox: FixSandbox) -> list[str]:
    """The packages that the code names. A command is a real run, and needs only what it uses."""
    check = sandbox.program
    if not isinstance(check, Check) or sandbox.environment.interpreter.version < (3, 15):
        return []
    imports = all_imports(Source("__main__.py", _code_of(check).encode()))
    tops = {imported.module.partition(".")[0] for imported in imports}
    return sorted(top for top in tops if top and not sandbox.is_stdlib(top))


def reading_broken_names(sandbox: FixSandbox, trace: Trace) -> Check | None:
    """The code, followed by a use of each lazy import that fails; None if none does."""
    uses = [
        f"getattr(import_module({found.importer!r}), {found.name!r}, None)"
        for found in trace.broken
        if not is_optional(sandbox, found.absent) and not _is_deferred_by_patch(sandbox, found)
    ]
    if not (uses and isinstance(check := sandbox.program, Check)):
        return None
    lines = [_code_of(check).rstrip(), "from importlib import import_module", *uses]
    return check._replace(module=None, code="\n".join(lines))


def _code_of(check: Check) -> str:
    return check.code or f"import {check.module}"


def _is_deferred_by_patch(sandbox: FixSandbox, found: BrokenImport) -> bool:
    """A patch defers an import that nothing replaces, so that the rest of its module works."""
    if not (owner := owner_of(sandbox.environment, found.importer)):
        return False
    return any(
        owner[1] in applied.files and any(edit.op == "defer-import" for edit in applied.patch.edits)
        for applied in sandbox.layer(owner[0]).trial.stack.applied.values()
    )
