"""The remedies for a name that exists, but is asked for too early: in a cycle, or in a race."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from hatch_patches.analysis.evaluation.thread_imports import imported_by_function, thread_imports
from hatch_patches.analysis.modules.definitions import scopes_of
from hatch_patches.analysis.modules.imports import all_imports, spell
from hatch_patches.analysis.modules.overview import overview_of
from hatch_patches.analysis.modules.submodules import path_of
from hatch_patches.checks.postmortem import Raised
from hatch_patches.diagnose.fix.evidence.providers import Provider
from hatch_patches.diagnose.fix.faults import Fault, faults_of
from hatch_patches.diagnose.fix.remedies.deferral import fit
from hatch_patches.diagnose.fix.remedy import Declined, Remedy, Site
from hatch_patches.diagnose.fix.sandbox import FixSandbox
from hatch_patches.diagnose.fix.uses import files_with, runs_at, uses_named
from hatch_patches.diagnose.sandbox import reason_of
from hatch_patches.drafts.writing import Table
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.syntax.module_names import is_within
from hatch_patches.targets.owners import owner_of


def cycles(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    """Takes the name from the module that defines it; or else defers one import of the cycle."""
    module = raised.half_loaded
    faults = list(faults_of(sandbox, raised)) if module else []
    modules = [fault.scopes.source.module for fault in faults]
    if module not in modules or not _will_have(sandbox, module, raised.name):
        return
    change = f"Importing {module} leads back to it before it has `{raised.name}`: a cycle."
    refusals = []
    for edit in _direct_imports(faults[0], faults[modules.index(module)], raised.name):
        yield Remedy(faults[0].site, f"cycle-{module}", [change], [edit])
    for fault in faults[: len(modules) - modules[::-1].index(module)]:
        for edit in _deferrals(fault, raised):
            # An unused import may be there for its effects, unless its module is under way.
            may_remove = ["op"] if edit["module"] == module else []
            fitted = fit(sandbox, fault.site, edit, ["keep-attributes", *may_remove])
            if isinstance(fitted, Problem):
                refusals.append(reason_of(fitted))
            else:
                yield Remedy(fault.site, f"cycle-{module}", [change], [fitted])
    lines = [f"{module} is in a cycle of imports, and none of them can wait", *refusals]
    raise Declined("no-remedy", "\n  ".join(lines), "move the code by hand, with `patches edit`")


def _will_have(sandbox: FixSandbox, module: str, name: str) -> bool:
    """Whether the module would have the name in the end, so that waiting for it helps."""
    if sandbox.modules.locate(f"{module}.{name}") or sandbox.modules.locate(module) is None:
        return True
    owner = owner_of(sandbox.environment, module)
    scopes = owner and scopes_of(sandbox.package(owner[0]).source(owner[1]))
    return bool(scopes and (scopes.bindings(name, scopes.module) or scopes.stars))


def _direct_imports(fault: Fault, holder: Fault, name: str) -> Iterator[Table]:
    """For `from package import name`, where the package only hands the name on."""
    origins = [i for i in all_imports(holder.scopes.source) if i.bound == name and i.name]
    if len(origins) != 1 or len(holder.scopes.bindings(name, holder.scopes.module)) != 1:
        return
    for imported in all_imports(fault.scopes.source):
        if imported.name == name and runs_at(fault.scopes, imported.statement, fault.site.line):
            alias = "" if origins[0].name == imported.bound else f" as {imported.bound}"
            edit = {"files": fault.site.path, "module": imported.module, "names": name}
            new = f"from {origins[0].module} import {origins[0].name}{alias}"
            if new != spell([imported]) and origins[0].module != fault.scopes.source.module:
                yield {"op": "replace-import", **edit, "with": new}


def _deferrals(fault: Fault, raised: Raised) -> Iterator[Table]:
    """An edit for each module that a line of the cycle imports. The name that failed goes first."""
    imports = all_imports(fault.scopes.source)
    here = [i for i in imports if runs_at(fault.scopes, i.statement, fault.site.line)]
    for module in dict.fromkeys(imported.module for imported in here):
        edit = {"op": "defer-import", "files": fault.site.path, "module": module}
        if module == raised.half_loaded and len(here) > 1:
            yield {**edit, "names": raised.name}
        yield edit


def thread_races(sandbox: FixSandbox, raised: Raised) -> Iterator[Remedy]:
    """Imports the module that failed before a thread starts that imports it too."""
    faults = list(faults_of(sandbox, raised))
    contested = {raised.half_loaded.partition(".")[0]}
    if "_DeadlockError" in raised.kinds:
        contested |= {fault.scopes.source.module.partition(".")[0] for fault in faults}
    for fault in faults[:1] if raised.name else ():
        uses = uses_named(fault.scopes, raised.name.rpartition(".")[2], fault.package)
        contested |= {use.dotted.partition(".")[0] for use in uses}
    for fault in {fault.site.distribution: fault for fault in faults}.values():
        for site, thread, module in _imports_in_threads(fault):
            if module.partition(".")[0] in contested and sandbox.modules.locate(module):
                yield _early_import(sandbox, site, thread, module)


def _imports_in_threads(fault: Fault) -> Iterator[tuple[Site, str, str]]:
    """Each thread that the distribution starts at import: its place, target and imports."""
    package = fault.package
    for scopes in files_with(package, r"Thread\(|ThreadPool|start_new_thread"):
        source = scopes.source
        with suppress(Refusal, RecursionError):
            sites = overview_of(source, package.python, enter_definitions=True).imports
            for started in thread_imports(source, sites):
                names = list(started.imports)
                for home, _, function in (name.rpartition(".") for name in started.outside_targets):
                    if path := path_of(home, package):
                        names += imported_by_function(package.source(path), function)
                site = fault.site._replace(path=source.path, line=started.line)
                modules = dict.fromkeys(name.partition(":")[0] for name in names)
                loaded = [name.rstrip(".") for name in started.loaded]
                for module in modules:
                    if not any(is_within(name, module) for name in loaded):
                        yield site, started.thread, module


def _early_import(sandbox: FixSandbox, site: Site, thread: str, module: str) -> Remedy:
    edit = {"op": "early-import", "files": site.path, "module": module}
    starter = sandbox.package(site.distribution).source(site.path).module
    return Remedy(
        site,
        f"import-{module}-before-threads",
        [f"A thread that {starter} starts imports {module}, which others then meet half loaded."],
        [{**edit, "thread": thread} if thread else edit],
        [trigger for trigger in Provider(sandbox, module).triggers() if trigger.name],
        checks=[{"import": starter, "loaded-before-threads": module}],
    )
