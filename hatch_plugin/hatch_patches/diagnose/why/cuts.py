"""Finds `defer-import` edits that cut every route, and proves them by importing again."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import NamedTuple

from hatch_patches.analysis.modules.imports import Imported, all_imports
from hatch_patches.checks.trace import Hop, Trace, is_within
from hatch_patches.diagnose.proposals import Proposal, Proposals, reason_of
from hatch_patches.diagnose.why.routes import START, Route, Routes
from hatch_patches.drafts.writing import Table
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.ops.defer_import.hooks import names_of
from hatch_patches.syntax.source import Source, module_name
from hatch_patches.targets.environment import Environment
from hatch_patches.targets.owners import owner_of

_ROUNDS = 10


class Uncut(NamedTuple):
    """A route of which no hop can be cut."""

    route: Route
    reasons: Mapping[Hop, str]


class Cutter:
    """Adds to `proposals`, for patches called `name`, the edits that keep `wanted` from loading.

    `run` makes the import with other content for some files. `veto` says why a hop is not to be
    cut, if it is not. With `keep_public`, the names that a public module defers stay its
    attributes even if the distribution does not use them, as its users may.
    """

    def __init__(
        self,
        environment: Environment,
        proposals: Proposals,
        wanted: str,
        name: str,
        run: Callable[[Mapping[str, bytes]], Trace],
        veto: Callable[[Hop], str] = lambda _: "",
        *,
        keep_public: bool = False,
    ) -> None:
        self._environment, self._proposals = environment, proposals
        self._wanted, self._name = wanted, name
        self._run, self._veto, self._keep_public = run, veto, keep_public
        self._contents: dict[str, bytes] = {}
        self._answers: dict[Hop, list[Proposal] | str] = {}

    def cut(self, trace: Trace) -> Trace | Uncut:
        """The import once the kept proposals are made. Raises Refusal if they do not fit together.

        A cut can bring a route to light: an import that failed gets further, a lazy module is
        woken by someone else, or a function with a deferred import is called at once.
        """
        self._contents = self._proposals.contents()
        for _ in range(_ROUNDS):
            routes = Routes(trace, self._wanted)
            if not routes.shortest():
                return trace
            self._answers.clear()
            if uncut := self._cut_all(routes):
                return uncut
            self._contents = self._proposals.contents()
            trace = self._run(self._contents)
            # An edit may be in a module that a later one keeps from loading at all.
            loaded = {load.hop.module for load in trace.loads}
            needed = [kept for kept in self._proposals.kept if module_name(kept.path) in loaded]
            if not trace.failure and needed != self._proposals.kept:
                self._proposals.kept = needed
                self._contents = self._proposals.contents()
        route = routes.shortest()[0]
        return Uncut(route, {route[-1]: f"new routes still appear after {_ROUNDS} rounds of cuts"})

    def _cut_all(self, routes: Routes) -> Uncut | None:
        """Cuts as near to the wanted module as it can, which changes least."""
        before = list(self._proposals.kept)
        while True:
            onward = self._uncut_ends(routes)
            if route := onward.get(START):
                return Uncut(route, {hop: str(self._answers[hop]) for hop in route})
            reached = routes.reached(lambda hop: routes.end_of(hop) in onward)  # noqa: B023
            cuts = [hop for name in onward for hop in routes.into(name) if hop.importer in reached]
            if all(map(self._keep, cuts)):
                return None
            self._proposals.kept = list(before)

    def _uncut_ends(self, routes: Routes) -> dict[str, Route]:
        """The modules that cannot stop loading the wanted one, each with its route there.

        Trying a hop is slow, so those nearest to START go first, and it stops once START is in.
        """
        onward: dict[str, Route] = {self._wanted: ()}
        pending = routes.into(self._wanted)
        while pending and START not in onward:
            hop = min(pending, key=lambda hop: routes.distance_to(hop.importer))
            pending.remove(hop)
            if hop.importer not in onward and isinstance(self._answer(hop), str):
                onward[hop.importer] = (hop, *onward[routes.end_of(hop)])
                pending += routes.into(hop.importer)
        return onward

    def _keep(self, hop: Hop) -> bool:
        """Each edit fits alone. This tells whether it fits with the others in its file."""
        for proposal in self._answers[hop]:
            assert isinstance(proposal, Proposal)
            if not self._is_kept(proposal):
                fitted = self._proposals.fit(proposal, ["keep-attributes"])
                if isinstance(fitted, Problem):
                    self._answers[hop] = reason_of(fitted)
                    return False
                self._proposals.kept.append(fitted)
        return True

    def _is_kept(self, proposal: Proposal) -> bool:
        wanted = proposal.distribution, proposal.path, proposal.edit["module"]
        return any(
            (kept.distribution, kept.path, kept.edit["module"]) == wanted
            and kept.edit.get("names") in (None, proposal.edit.get("names"))
            for kept in self._proposals.kept
        )

    def _answer(self, hop: Hop) -> list[Proposal] | str:
        """The edits that cut a hop, or why there are none."""
        if hop not in self._answers:
            try:
                self._answers[hop] = self._edits_for(hop)
            except Refusal as refusal:
                self._answers[hop] = reason_of(refusal.problem)
        return self._answers[hop]

    def _edits_for(self, hop: Hop) -> list[Proposal] | str:
        if hop.importer == START:
            return ""
        if not hop.top_line:
            return "the importer's own top level does not make this import"
        owner = owner_of(self._environment, hop.importer)
        if owner is None:
            if hop.importer.partition(".")[0] in sys.stdlib_module_names:
                return f"the standard library's {hop.importer} imports it"
            return f"no installed distribution has the source of {hop.importer}"
        if reason := self._veto(hop):
            return reason
        distribution, path = owner
        data = self._contents.get(str(distribution.locate(path))) or distribution.read(path)
        on_line = [
            imported
            for imported in all_imports(Source(path, data or b""))
            if imported.statement.lineno <= hop.top_line <= (imported.statement.end_lineno or 0)
        ]
        # With a note, a lazy module's __getattr__ has made the import for this statement.
        modules = [
            imported.module if hop.note else _module_to_defer(imported, hop) for imported in on_line
        ]
        if not any(modules):
            is_edited = str(distribution.locate(path)) in self._contents
            where = path if is_edited else f"{path}:{hop.top_line}"
            how = "by code that runs at import, not by a module-level import statement"
            return f"{where}: it is made {how}"

        patch_id = self._proposals.new_id(distribution, self._name)
        proposals = []
        for module in dict.fromkeys(filter(None, modules)):
            edit: Table = {"op": "defer-import", "files": path, "module": module}
            # The other names on the line load nothing, and may be needed at import.
            lazy = self._deferred_by(module) if hop.note else ()
            names = [imported.name for imported in on_line if imported.name in lazy]
            if 0 < len(names) < len(on_line):
                edit = {**edit, "names": names}
            proposal = Proposal(distribution, patch_id, edit)
            if self._is_kept(proposal):
                return "deferred, it is still made while the module is imported"
            if isinstance(fitted := self._fit(proposal, hop), Problem):
                return reason_of(fitted)
            proposals.append(fitted)
        return proposals

    def _deferred_by(self, module: str) -> list[str]:
        """The names that the kept edits have made a module import when they are first read."""
        if not (owner := owner_of(self._environment, module)):
            return []
        distribution, path = owner
        data = self._contents.get(str(distribution.locate(path)), b"")
        return [name for statement in Source(path, data).tree.body for name in names_of(statement)]

    def _fit(self, proposal: Proposal, hop: Hop) -> Proposal | Problem:
        if self._keep_public and "._" not in f".{hop.importer}":
            keeping = proposal._replace(edit={**proposal.edit, "keep-attributes": True})
            fitted = self._proposals.fit(keeping)
            # Only a star import refuses this edit and not the plain one.
            if not isinstance(fitted, Problem) or fitted.code != "star-import":
                return fitted
        return self._proposals.fit(proposal, ["keep-attributes"])


def _module_to_defer(imported: Imported, hop: Hop) -> str | None:
    """The `module` of the edit that moves this name, if it is what makes the hop."""
    if is_within(imported.module, hop.module):
        return imported.module
    return imported.full_name if imported.full_name == hop.module else None
