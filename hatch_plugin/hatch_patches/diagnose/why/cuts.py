"""The `defer-import` edits that cut a hop, and a set of them that fit together."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hatch_patches.analysis.modules.imports import Imported, all_imports
from hatch_patches.analysis.modules.parsed import parsed
from hatch_patches.analysis.names.annotations import annotated_statement
from hatch_patches.analysis.names.guards import never_at_import
from hatch_patches.analysis.names.scopes import Scopes
from hatch_patches.checks.trace import Hop
from hatch_patches.diagnose.sandbox import Sandbox, reason_of
from hatch_patches.drafts.draft import Draft, unused_id
from hatch_patches.drafts.writing import Table
from hatch_patches.model.change import Change
from hatch_patches.model.problems import Problem, Refusal, refused
from hatch_patches.plan.edits import plan_patch
from hatch_patches.plan.workspace import Workspace
from hatch_patches.syntax.module_names import is_within, with_parents
from hatch_patches.targets.distribution import Distribution
from hatch_patches.targets.interpreter import Interpreter
from hatch_patches.targets.owners import owner_of

_KEEP = "keep-attributes"


class Cut(NamedTuple):
    """One edit of one file."""

    distribution: Distribution
    path: str
    module: str
    """The edit's `module`; and its `names`, if it does not take all."""
    names: tuple[str, ...]
    hop: Hop
    imports: Sequence[Imported]
    read_at_import: Set[str]
    """What of these the file's top level plainly reads, as dotted names. To plan is slow."""
    keeps_attributes: bool = False
    lines: int = 0
    """How many it writes, markers included. It is known once the cut is planned."""

    @property
    def edit(self) -> Table:
        edit: Table = {"op": "defer-import", "files": self.path, "module": self.module}
        keys = {"names": list(self.names), _KEEP: self.keeps_attributes}
        return {**edit, **{key: value for key, value in keys.items() if value}}

    @property
    def key(self) -> object:
        return self.distribution, self.path, self.module, self.names

    @property
    def modules(self) -> set[str]:
        """What its imports may load."""
        return {name for imported in self.imports for name in with_parents(imported.full_name)}

    def covers(self, other: Cut) -> bool:
        """Whether it moves the other's imports too."""
        return self.hop.importer == other.hop.importer and (
            self.key == other.key or (not self.names and is_within(other.module, self.module))
        )


@dataclass(frozen=True)
class Cuts:
    """Each cut is planned once, on the files as the earlier ones have left them."""

    sandbox: Sandbox
    kept: tuple[Cut, ...] = ()
    workspaces: Mapping[Distribution, Workspace] = field(default_factory=dict)
    plans: dict[object, tuple[Cut, Sequence[Change]] | Problem] = field(default_factory=dict)
    """Shared by all the sets that come from one: the outcome of a cut in a file of some content."""
    owners: dict[str, tuple[Distribution, str] | None] = field(default_factory=dict)

    def overlaid(self) -> AbstractContextManager[Interpreter]:
        files: dict[Distribution, dict[str, bytes | None]] = {}
        for cut in self.kept:
            data = self._package(cut.distribution).read(cut.path)
            files.setdefault(cut.distribution, {})[cut.path] = data
        return self.sandbox.overlaid(files)

    def candidates(self, hop: Hop) -> list[Cut] | str:
        """The edits for a hop that a run with these cuts has made; or why there are none."""
        if not hop.importer:
            return ""
        if not hop.top_line:
            return "the importer's own top level does not make this import"
        if hop.importer not in self.owners:
            self.owners[hop.importer] = owner_of(self.sandbox.environment, hop.importer)
        if not (owner := self.owners[hop.importer]):
            return f"no installed distribution has the source of {hop.importer}, which imports it"
        distribution, path = owner
        try:
            scopes = parsed(self._package(distribution).source(path))
        except Refusal as refusal:
            return reason_of(refusal.problem)
        on_line = [
            imported
            for imported in all_imports(scopes.source)
            if imported.statement.lineno <= hop.top_line <= (imported.statement.end_lineno or 0)
        ]
        cuts = [
            Cut(distribution, path, module, names, hop, moved, _read_at_import(scopes, moved))
            for module, names, moved in self._choices(hop, on_line)
        ]
        if any(kept.covers(cut) for kept in self.kept for cut in cuts):
            return f"{path}: deferred, it is still made while the module is imported"
        how = "by code that runs at import, not by a module-level import statement"
        return cuts or f"{path}: it is made {how}"

    def plus(self, cuts: Iterable[Cut]) -> Cuts | str:
        """The set with these cuts too; or why one cannot be made. No doubt is accepted."""
        result = self
        for cut in cuts:
            if any(kept.covers(cut) for kept in result.kept):
                continue
            workspace = result._package(cut.distribution).copy()
            key = cut.key, workspace.read(cut.path)
            if key not in self.plans:
                self.plans[key] = self._plan(cut, workspace)
            if isinstance(planned := self.plans[key], Problem):
                path = planned.path or cut.path
                line = self.sandbox.line_on_disk(cut.distribution, path, planned.line, workspace)
                return reason_of(planned._replace(line=line))
            for change in planned[1]:
                workspace.make(change, "")
            workspaces = {**result.workspaces, cut.distribution: workspace}
            result = replace(result, kept=(*result.kept, planned[0]), workspaces=workspaces)
        return result

    def _package(self, distribution: Distribution) -> Workspace:
        return self.workspaces.get(distribution) or self.sandbox.package(distribution)

    def _choices(
        self, hop: Hop, on_line: Sequence[Imported]
    ) -> Iterable[tuple[str, tuple[str, ...], list[Imported]]]:
        """The `module` and `names` of each edit for a line, and the imports that it moves."""
        by_module: dict[str, list[Imported]] = {}
        for imported in on_line:
            if is_within(imported.module, hop.module):
                by_module.setdefault(imported.module, []).append(imported)
            elif imported.full_name == hop.module:
                by_module.setdefault(hop.module, []).append(imported)
        if by_module or not on_line:
            return [(module, (), imports) for module, imports in by_module.items()]
        # The statement takes a name that its module imports only when it is asked for it.
        # The other names load nothing, and may be needed at import.
        waking = [imported for imported in on_line if self.deferring(imported)]
        direct = [i for i in waking if any(c.hop.module == hop.module for c in self.deferring(i))]
        chosen = direct or waking or list(on_line)
        names = tuple(imported.name or "" for imported in chosen if len(chosen) < len(on_line))
        return [(chosen[0].module, names, chosen)]

    def deferring(self, imported: Imported) -> list[Cut]:
        """The kept cuts that have deferred a name in the module from which it is taken."""
        return [
            cut
            for cut in self.kept
            if cut.hop.importer == imported.module
            and any(moved.bound == imported.name for moved in cut.imports)
        ]

    def _plan(self, cut: Cut, workspace: Workspace) -> tuple[Cut, Sequence[Change]] | Problem:
        # A module at the top is its own `__init__.py`: users take from it what it has taken.
        if "/" not in cut.path and cut.imports[0].name:
            cut = cut._replace(keeps_attributes=True)
        installed = self.sandbox.layer(cut.distribution).installed
        patch = Draft(installed, "cut", "A trial.", [cut.edit]).patch()
        attempt = plan_patch(patch, workspace, hasty=True)
        problems = [
            *self.sandbox.off_limits(cut.distribution, cut.path),
            *attempt.problems,
            *attempt.doubts,
        ]
        if problems and all(_KEEP in p.remedy for p in problems) and not cut.keeps_attributes:
            return self._plan(cut._replace(keeps_attributes=True), workspace)
        if not (problems or attempt.changes):
            return refused("no-change", cut.path, "it is deferred already, and is used", "")
        problems.sort(key=lambda problem: _KEEP in problem.remedy)
        splices = [splice for change in attempt.changes for splice in change.splices]
        lines = sum(len(splice.text.splitlines()) + splice.marked for splice in splices)
        return problems[0] if problems else (cut._replace(lines=lines), attempt.changes)


def _read_at_import(scopes: Scopes, imports: Sequence[Imported]) -> set[str]:
    top = scopes.module
    bodies = [top, *(top.child(node) for node in top.inner if isinstance(node, ast.ClassDef))]
    return {
        imported.target + attribute
        for body in bodies
        for imported in imports
        for read in body.reads.get(imported.bound, ())
        if body.owner(imported.bound) is top
        and not (annotated_statement(scopes, read) or never_at_import(scopes, read))
        for attribute in ("", f".{getattr(scopes.parent[read], 'attr', '')}")
    }


class Drafted(NamedTuple):
    sandbox: Sandbox
    """With a draft for each distribution."""
    kept: list[Cut]
    refused: list[tuple[Cut, str]]


def drafted(sandbox: Sandbox, cuts: Sequence[Cut], name: str) -> Drafted:
    """Patches called `name`, without the cuts that `apply` would stop for among all the others."""
    kept, dropped = [], []
    for distribution in dict.fromkeys(cut.distribution for cut in cuts):
        own = [cut for cut in cuts if cut.distribution is distribution]
        own.sort(key=lambda cut: (cut.path, cut.hop.top_line))
        patch_id = unused_id(f"{distribution.name}/{name}", sandbox.taken_ids(distribution))
        while own:
            files, edits = sandbox.layer(distribution).installed, [cut.edit for cut in own]
            edited = sandbox.with_drafts(distribution, [Draft(files, patch_id, "A draft.", edits)])
            if not isinstance(edited, list):
                sandbox = edited
                break
            blamed = [
                (cut, reason_of(problem)) for problem in edited for cut in _blamed(problem, own)
            ]
            own = [cut for cut in own if not any(cut is other for other, _ in blamed)]
            dropped += blamed
        kept += own
    return Drafted(sandbox, kept, dropped)


def _blamed(problem: Problem, cuts: Sequence[Cut]) -> Sequence[Cut]:
    """The edit that a problem names; else those of its file; else all."""
    if problem.edit:
        return [cuts[problem.place.number - 1]]
    return [cut for cut in cuts if cut.path == problem.path] or cuts
