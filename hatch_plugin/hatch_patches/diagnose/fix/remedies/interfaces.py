"""The remedy for a distribution that was written for an interface that its provider still keeps."""

from __future__ import annotations

from collections.abc import Iterator

from hatch_patches.analysis.modules.imports import all_imports
from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix import advice
from hatch_patches.diagnose.fix.editing.renaming import edits_in_all
from hatch_patches.diagnose.fix.evidence import table
from hatch_patches.diagnose.fix.evidence.providers import Provider
from hatch_patches.diagnose.fix.faults import Fault, faults_of
from hatch_patches.diagnose.fix.remedy import Remedy, Unfit
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import runs_at, sources_with, uses_of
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
        uses = [use._replace(is_guarded=False) for use in uses_of(move.old, fault.package)]
        if edits := edits_in_all(uses, move._replace(modules={move.new: move.new})):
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
