"""Gathers the doubts about a deferral that is made all the same."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from hatch_patches.analysis.evaluation.handovers import Handovers
from hatch_patches.analysis.evaluation.objects import Objects
from hatch_patches.analysis.modules.imports import by_statement
from hatch_patches.analysis.modules.library import Library
from hatch_patches.model.problems import Problem
from hatch_patches.ops.defer_import.annotation_readers import annotation_readers
from hatch_patches.ops.defer_import.deferral import Deferral
from hatch_patches.ops.defer_import.late_runs import LateRun, late_runs
from hatch_patches.ops.defer_import.outside_state import Moved, library_for
from hatch_patches.syntax.package import Package


class Warnings(NamedTuple):
    """It waits for the patch's last edit, which may settle a warning, and so holds no tree."""

    module: str
    moved: Sequence[Moved]
    late: Sequence[LateRun]
    annotations: Sequence[Problem]

    def remaining(self, package: Package) -> list[Problem]:
        """The warnings that hold for the files as the whole patch has left them."""
        library = library_for(package, [name for moved in self.moved for name in moved.modules])
        found = [run.warning for run in self.late if not run.is_settled(library)]
        if readable := [moved for moved in self.moved if any(map(library.file, moved.modules))]:
            objects, loaded = Objects(library), library.surely_loaded([self.module])
            found += [problem for moved in readable for problem in moved.warnings(objects, loaded)]
        return [*found, *self.annotations]


def warnings_about(deferral: Deferral) -> Warnings:
    source, package = deferral.source, deferral.package
    search = Handovers(deferral.calls, package, Objects(Library(package)))
    objects = Objects(Library(package, lambda _: True))
    eager = [found for found in deferral.targets if not found.is_lazy(source, package.python)]
    moved = [
        Moved(source.path, statement.lineno, deferral.modules_of(imports))
        for statement, imports in by_statement(eager).items()
    ]
    late = list(late_runs(deferral, search)) if eager else []
    readers = [] if deferral.is_lazy else list(annotation_readers(deferral, search, objects))
    return Warnings(source.module, moved, late, readers)
