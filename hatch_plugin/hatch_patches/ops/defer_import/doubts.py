"""Gathers the doubts about a deferral."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from hatch_patches.analysis.modules.imports import all_imports, by_statement
from hatch_patches.analysis.modules.library import Library, is_standard
from hatch_patches.analysis.names.handlers import survived_by
from hatch_patches.model.problems import Problem, doubt
from hatch_patches.ops.defer_import.annotation_readers import annotation_readers
from hatch_patches.ops.defer_import.compilers import perhaps_compiled
from hatch_patches.ops.defer_import.deferral import LEAVE_OUT, Deferral
from hatch_patches.ops.defer_import.late_runs import LateRun, late_runs
from hatch_patches.ops.defer_import.outside_state import MovedImport, lost_effects
from hatch_patches.syntax.module_names import is_within
from hatch_patches.syntax.package import Package
from hatch_patches.syntax.source import module_name


class Doubts(NamedTuple):
    """It waits for the patch's last edit, which may settle a doubt, and so holds no tree."""

    module: str
    moved: Sequence[MovedImport]
    late: Sequence[LateRun]
    others: Sequence[Problem]

    def remaining(self, package: Package) -> Iterator[Problem]:
        """The doubts that hold for the files as the whole patch has left them, each once."""
        library = Library(package)
        late = (run.doubt for run in self.late if not run.is_settled(library))
        hint = f"make sure with a `[[check]]` that nothing needs it sooner, or {LEAVE_OUT}"
        lost = lost_effects(package, self.module, self.moved, "now wait for its first use", hint)
        given = set()
        for problem in chain(late, lost, self.others):
            if problem.acceptance not in given:
                given.add(problem.acceptance)
                yield problem


def doubts_about(deferral: Deferral) -> Doubts:
    source, python = deferral.source, deferral.package.python
    eager = [found for found in deferral.targets if not found.is_lazy(source, python)]
    moved = [
        MovedImport(
            source.path,
            statement.lineno,
            deferral.modules_of(imports),
            _too_late(deferral, statement),
        )
        for statement, imports in by_statement(eager).items()
    ]
    late = list(late_runs(deferral)) if eager else []
    readers = [] if deferral.is_lazy else annotation_readers(deferral)
    others = [*readers, *perhaps_compiled(deferral), *_tested_for_failure(deferral)]
    return Doubts(source.module, moved, late, others)


def _too_late(deferral: Deferral, statement: ast.stmt) -> list[str]:
    """The modules that the file imports only after the first other code below a statement."""
    below = [node for node in deferral.source.tree.body if node.lineno > statement.lineno]
    code = [node.lineno for node in below if isinstance(node, ast.Assign | ast.Expr | ast.ClassDef)]
    early = [found for found in deferral.staying if not code or found.statement.lineno < code[0]]
    return sorted({*deferral.modules_of(deferral.staying)} - {*deferral.modules_of(early)})


def _tested_for_failure(deferral: Deferral) -> Iterator[Problem]:
    """Doubts where another file tries to import this one, to learn whether a package is there."""
    module, package = deferral.source.module, deferral.package
    tops = {found.module.partition(".")[0] for found in deferral.plain}
    absent = sorted(t for t in tops if not is_standard(t) and not deferral.installed.file(t))
    paths = package.modules_with([module.rpartition(".")[2]]) if absent else ()
    likely = (module_name(path) for path in paths if b"except" in (package.read(path) or b""))
    for file in filter(None, map(deferral.library.scopes, likely)):
        for found in all_imports(file.source):
            is_user = is_within(found.full_name, module)
            if is_user and survived_by(file, found.statement, ModuleNotFoundError):
                message = f"this import would now succeed although `{absent[0]}` is missing"
                hint = f"make it a test of `{absent[0]}` itself with another edit, or {LEAVE_OUT}"
                about, line = f"{file.source.module}:{module}", found.statement.lineno
                yield doubt("import-is-a-test", about, file.source.path, line, message, hint)
