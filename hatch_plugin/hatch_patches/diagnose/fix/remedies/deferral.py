"""The last resort for an import that nothing replaces: it goes to the functions that need it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from hatch_patches.analysis.modules.imports import STAR
from hatch_patches.analysis.names.annotations import is_unevaluated
from hatch_patches.analysis.names.scopes import Scoped
from hatch_patches.diagnose.fix import advice
from hatch_patches.diagnose.fix.evidence import table
from hatch_patches.diagnose.fix.evidence.lookups import FailedLookup, MissingName
from hatch_patches.diagnose.fix.remedy import Declined, Left, Remedy, Site
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import Use
from hatch_patches.diagnose.sandbox import reason_of
from hatch_patches.diagnose.scan.graph import is_test
from hatch_patches.drafts.writing import Table
from hatch_patches.model.problems import Problem
from hatch_patches.syntax.source import module_name


def last_resort(
    sandbox: FixSandbox, lookup: FailedLookup, missing: MissingName, reasons: Sequence[str]
) -> Iterator[Remedy]:
    """Ends by raising Declined. `reasons` say why the replacements that were found will not do."""
    dotted, provider, site = missing.dotted, missing.provider, lookup.fault.site
    message = f"{provider} has no `{dotted}`"
    absent = missing.original or dotted
    is_absent = not sandbox.modules.locate(top := absent.partition(".")[0])
    supplier = table.distribution_for(top) if is_absent else None
    if is_absent and not (provider.is_stdlib and top != "distutils"):
        if absent != dotted:
            message += f", which was a copy of {top}: with that installed, `fix` can use it"
        raise advice.install(sandbox, top, message)

    edits: dict[str, list[Table]] = {}
    notes = list(reasons)
    for path, uses in missing.by_file().items():
        imports = [use for use in uses if use.is_import and not use.is_guarded]
        at_top = [use for use in imports if not use.scope.function]
        if at_top and (path == site.path or not is_test(module_name(path))):
            fitted = deferred(sandbox, site._replace(path=path), at_top, may_remove=True)
            if not isinstance(fitted, Problem):
                edits[path] = fitted
            elif path == site.path:
                notes.append(f"the import cannot be deferred: {reason_of(fitted)}")
    if site.path in edits:
        failing = still_failing(missing.uses, edits)
        change = f"{message}, and no replacement is known: it is now imported only where used."
        change = change if failing else f"{message}, which is imported and never needed."
        warning = f"installing `{supplier}` would bring {top} back" if supplier else ""
        warning = "\n  ".join(filter(None, [warning, *reasons]))
        yield Remedy(
            site,
            dotted,
            [change],
            [edit for group in edits.values() for edit in group],
            provider.triggers(missing.found),
            left={dotted: Left(warning if failing else "", failing)},
            is_last_resort=bool(failing),
            advice=advice.install(sandbox, top, message) if supplier and failing else None,
        )
    if supplier:
        raise advice.install(sandbox, top, message)
    verdict = "nothing fits in its place" if reasons else "no evidence shows what replaces it"
    lines = [f"{message}, and {verdict}", *notes]
    hint = "install a release that has it, or write the change by hand with `patches edit`"
    raise Declined("no-remedy", "\n  ".join(lines), hint)


def deferred(
    sandbox: FixSandbox, site: Site, imports: Sequence[Use], *, may_remove: bool
) -> list[Table] | Problem:
    """The edits that take these imports out of one file's top level, or why there are none."""
    by_module: dict[str, list[str]] = {}
    for imported in filter(None, (use.imported for use in imports)):
        names = by_module.setdefault(imported.module, [])
        names += [imported.name] if imported.name and imported.name != STAR else []
    edits = []
    for module, names in by_module.items():
        listed = {"names": names if names[1:] else names[0]} if names else {}
        edit: Table = {"op": "defer-import", "files": site.path, "module": module, **listed}
        fitted = fit(sandbox, site, edit, ["keep-attributes", *(["op"] if may_remove else [])])
        if isinstance(fitted, Problem):
            return fitted
        edits.append(fitted)
    return edits


def fit(sandbox: FixSandbox, site: Site, edit: Table, may_set: Sequence[str]) -> Table | Problem:
    """The edit, with those keys of `may_set` that its problems ask for; or why there is none."""
    outcome = sandbox.plus(Remedy(site, "trial", ["A trial."], [edit]))
    if not isinstance(outcome, Problem):
        return edit
    if outcome.remedy and set(outcome.remedy).issubset(may_set):
        rest = [key for key in may_set if key not in outcome.remedy]
        remedied = fit(sandbox, site, {**edit, **outcome.remedy}, rest)
        return outcome if isinstance(remedied, Problem) else remedied
    return outcome


def still_failing(uses: Sequence[Use], edits: Mapping[str, Sequence[Table]]) -> list[str]:
    """The functions that use the name; the modules that still import it; and their attributes."""
    names = []
    for use in uses:
        module = module_name(use.path)
        is_inert = not use.is_import and is_unevaluated(use.scopes, Scoped(use.node, use.scope))
        if use.is_guarded or is_inert or is_test(module):
            continue
        if function := use.scope.function:
            names.append(f"{module}.{function.name}")
        elif use.path not in edits:
            names.append(module)
        elif use.imported and any("keep-attributes" in edit for edit in edits[use.path]):
            names.append(f"{module}.{use.imported.bound}")
    return list(dict.fromkeys(names))
