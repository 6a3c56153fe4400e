"""Finds `defer-import` edits that cut every route, and proves them by importing again."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from hatch_patches.analysis.imports import Imported, all_imports
from hatch_patches.authoring.drafts import Draft, Drafts, owner_of, reason_of
from hatch_patches.authoring.why.routes import START, Route, Routes
from hatch_patches.checks.trace import Hop, Trace, is_within, trace_import
from hatch_patches.model.problems import Problem, Refusal
from hatch_patches.syntax.source import Source, module_name
from hatch_patches.targets.environment import Environment

_ROUNDS = 10


class Cut(NamedTuple):
    drafts: list[Draft]
    after: Trace
    """The import, with the drafts' edits made."""


class Uncut(NamedTuple):
    """A route of which no hop can be cut."""

    route: Route
    reasons: Mapping[Hop, str]


class Cutter:
    def __init__(self, environment: Environment, module: str, wanted: str, timeout: float) -> None:
        self._environment, self._timeout = environment, timeout
        self._module, self._wanted = module, wanted
        self._drafts = Drafts(environment)
        self._contents: dict[str, bytes] = {}
        self._answers: dict[Hop, list[Draft] | str] = {}

    def cut(self, trace: Trace) -> Cut | Uncut:
        """Raises Refusal if the edits do not fit together.

        A cut can bring a route to light: an import that failed gets further, a lazy module is
        woken by someone else, or a function with a deferred import is called at once.
        """
        for _ in range(_ROUNDS):
            routes = Routes(trace, self._wanted)
            if not routes.shortest():
                return Cut(self._drafts.kept, trace)
            self._answers.clear()
            if uncut := self._cut_all(routes):
                return uncut
            self._contents = self._drafts.contents()
            trace = self._trace()
            # An edit may be in a module that a later one keeps from loading at all.
            loaded = {load.hop.module for load in trace.loads}
            needed = [one for one in self._drafts.kept if module_name(one.path) in loaded]
            if not trace.failure and needed != self._drafts.kept:
                self._drafts.kept = needed
                self._contents = self._drafts.contents()
        route = routes.shortest()[0]
        return Uncut(route, {route[-1]: f"new routes still appear after {_ROUNDS} rounds of cuts"})

    def _trace(self) -> Trace:
        interpreter = self._environment.interpreter
        return trace_import(interpreter, self._module, self._timeout, sources=self._contents)

    def _cut_all(self, routes: Routes) -> Uncut | None:
        """Cuts as near to the wanted module as it can, which changes least."""
        before = list(self._drafts.kept)
        while True:
            # A module that cannot stop importing the wanted one must not be loaded either.
            onward: dict[str, Route] = {self._wanted: ()}
            pending = [self._wanted]
            for module in pending:
                for hop in routes.into(module):
                    if hop.importer not in onward and isinstance(self._answer(hop), str):
                        onward[hop.importer] = (hop, *onward[module])
                        pending.append(hop.importer)
                if START in onward:
                    route = onward[START]
                    return Uncut(route, {hop: str(self._answers[hop]) for hop in route})
            reached = routes.reached(lambda hop: routes.end_of(hop) in onward)  # noqa: B023
            cuts = [hop for one in onward for hop in routes.into(one) if hop.importer in reached]
            if all(map(self._keep, cuts)):
                return None
            self._drafts.kept = list(before)

    def _keep(self, hop: Hop) -> bool:
        """Each edit fits alone. This tells whether it fits with the others in its file."""
        for draft in self._answers[hop]:
            assert isinstance(draft, Draft)
            if not self._is_kept(draft):
                fitted = self._drafts.fit(draft)
                if isinstance(fitted, Problem):
                    self._answers[hop] = reason_of(fitted)
                    return False
                self._drafts.kept.append(fitted)
        return True

    def _is_kept(self, draft: Draft) -> bool:
        wanted = draft.distribution, draft.path, draft.edit["module"]
        return any((k.distribution, k.path, k.edit["module"]) == wanted for k in self._drafts.kept)

    def _answer(self, hop: Hop) -> list[Draft] | str:
        """The edits that cut a hop, or why there are none."""
        if hop not in self._answers:
            try:
                self._answers[hop] = self._edits_for(hop)
            except Refusal as refusal:
                self._answers[hop] = reason_of(refusal.problem)
        return self._answers[hop]

    def _edits_for(self, hop: Hop) -> list[Draft] | str:
        if hop.importer == START:
            return ""
        if not hop.top_line:
            return "the importer's own top level does not make this import"
        owner = owner_of(self._environment, hop.importer)
        if owner is None:
            return f"no installed distribution has the source of {hop.importer}"
        distribution, path = owner
        data = self._contents.get(str(distribution.locate(path))) or distribution.read(path)
        on_line = [
            one
            for one in all_imports(Source(path, data or b""))
            if one.statement.lineno <= hop.top_line <= (one.statement.end_lineno or 0)
        ]
        # With a note, a lazy module's __getattr__ has made the import for this statement.
        modules = [one.module if hop.note else _module_to_defer(one, hop) for one in on_line]
        if not any(modules):
            return "it is made by code that runs at import, not by a module-level import statement"

        patch_id = self._drafts.new_id(distribution, f"keep-{self._wanted}-out-of-{self._module}")
        drafts = []
        for module in dict.fromkeys(filter(None, modules)):
            edit = {"op": "defer-import", "files": path, "module": module}
            draft = Draft(distribution, patch_id, edit)
            if self._is_kept(draft):
                return "deferred, it is still made while the module is imported"
            fitted = self._drafts.fit(draft)
            if isinstance(fitted, Problem):
                return reason_of(fitted)
            drafts.append(fitted)
        return drafts


def _module_to_defer(imported: Imported, hop: Hop) -> str | None:
    """The `module` of the edit that moves this name, if it is what makes the hop."""
    if is_within(imported.module, hop.module):
        return imported.module
    return imported.full_name if imported.full_name == hop.module else None
