"""The remedy for a distribution that was written for an interface that its provider still keeps."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from hatch_patches.analysis.modules.imports import Imported, all_imports
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix import advice
from hatch_patches.diagnose.fix.editing.edits import replacing
from hatch_patches.diagnose.fix.editing.moves import Move
from hatch_patches.diagnose.fix.evidence import table
from hatch_patches.diagnose.fix.evidence.providers import Provider
from hatch_patches.diagnose.fix.faults import Fault, faults_of
from hatch_patches.diagnose.fix.remedy import Remedy, Unfit
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import files_with, runs_at, sources_with
from hatch_patches.drafts.writing import Table
from hatch_patches.syntax.module_names import is_within
from hatch_patches.targets.distribution import Distribution


def former_interfaces(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    """Moves all of its imports over, as the objects of two interfaces do not mix."""
    if "ValueError" in raised.kinds:  # It may be the right answer to bad data.
        return
    for move in table.entries("interfaces"):
        faults = list(faults_of(sandbox, raised)) if sandbox.modules.locate(move.new) else []
        outside = [f for f in faults if not is_within(f.scopes.source.module, move.old)]
        if not outside or (outside[0] is faults[0] and not _is_importing(faults[0], move.old)):
            continue
        fault, provider = outside[0], Provider(sandbox, move.old)
        if any(sources_with(fault.package, move.sign)):
            continue
        if partner := _partner(sandbox, fault.site.distribution, provider):
            raise Unfit(f"`{move.new}` cannot be used, as {partner} uses `{move.old}` too")
        files = files_with(fault.package, move.old)
        if edits := [edit for scopes in files for edit in _edits(scopes, move)]:
            change = f"With {provider}, the interface that it was written for is `{move.new}`."
            yield Remedy(
                fault.site, move.new, [change], edits, provider.triggers(), [move.evidence]
            )


def _is_importing(fault: Fault, top: str) -> bool:
    return any(
        is_within(imported.module, top) and runs_at(fault.scopes, imported.alias, fault.site.line)
        for imported in all_imports(fault.scopes.source)
    )


def _partner(sandbox: FixSandbox, user: Distribution, provider: Provider) -> str:
    """A distribution that the user needs, and that may be handed the provider's objects."""
    for name in advice.needs_of(sandbox, user):
        other = sandbox.environment.find([name])
        needs = advice.needs_of(sandbox, other) if other else ()
        is_moved = other and sandbox.remedies_of(other)
        if provider.distribution and provider.distribution.name in needs and not is_moved:
            return name
    return ""


def _edits(scopes: Scopes, move: Move) -> Iterator[Table]:
    imports = [i for i in all_imports(scopes.source) if is_within(i.module, move.old)]
    by_code = {ast.unparse(imported.statement): imported for imported in imports}
    for code, imported in by_code.items():
        alike = {i.statement for i in imports if ast.unparse(i.statement) == code}
        yield from replacing(scopes, alike, code, _moved(imported, move))


def _moved(imported: Imported, move: Move) -> str:
    """The statement of an import, with the new module."""
    if imported.name:
        return re.sub(rf"^from {move.old}", f"from {move.new}", ast.unparse(imported.statement))
    lines = []
    for alias in imported.statement.names:
        if not is_within(alias.name, move.old):
            lines.append(f"import {ast.unparse(alias)}")
        elif alias.asname or alias.name == move.old:
            new = alias.name.replace(move.old, move.new, 1)
            lines.append(f"import {new} as {alias.asname or move.old}")
        else:
            new = alias.name.replace(move.old, move.new, 1)
            lines.append(f"import {new}, {move.new} as {move.old}")
    return "\n".join(lines)
