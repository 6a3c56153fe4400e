"""A module's top-level names, and its imports with the conditions that they run under.

`scan` asks this of every file, so it enters no expression, and no function without an import.
"""

from __future__ import annotations

import ast
import re
import sys
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from hatch_patches.analysis.modules.imports import STAR, Imported, ImportStatement, imported_by
from hatch_patches.analysis.names.conditions import asks_environment, truth
from hatch_patches.analysis.names.guards import is_main, is_type_checking
from hatch_patches.analysis.names.handlers import handlers_of, may_catch_failed_import
from hatch_patches.analysis.names.scopes import Scopes, written_name
from hatch_patches.syntax.source import Definition, Source, Try

_STOPS_OR_EXTENDS_PATH = re.compile(
    r"(sys\.)?exit|pytest\.skip|sys\.path\.(insert|append|extend)|(site\.)?addsitedir"
)
_Branching = ast.If | ast.For | ast.AsyncFor | ast.While
_Compound = _Branching | Try | ast.With | ast.AsyncWith | ast.Match


class ImportSite(NamedTuple):
    """A `from` statement, or one module of `import a, b`. It holds no node, so it pickles fast."""

    line: int
    module: str
    names: tuple[str, ...]
    at_import: bool
    guarded: bool
    """Whether it is for some environments only, or is allowed to fail."""
    lazy_variables: tuple[str, ...] = ()
    """For a lazy import, which runs when one is first read: the variable of each name."""

    @property
    def is_certain(self) -> bool:
        """Whether importing its file always runs it, and fails if it fails."""
        return self.at_import and not self.guarded

    @property
    def is_star(self) -> bool:
        return self.names == (STAR,)


class Overview(NamedTuple):
    names: frozenset[str]
    """What the statements plainly bind at module level. `dynamic_names` tells what else may be."""
    imports: tuple[ImportSite, ...]


def overview_of(source: Source, python: tuple[int, int], *, enter_definitions: bool) -> Overview:
    """Without `enter_definitions`, the imports in functions and classes are left out."""
    reader = _OverviewReader(source, python, enter_definitions)
    guarded = False
    for statement in source.tree.body:
        reader.read(statement, guarded)
        guarded = guarded or _guards_what_follows(statement, python)
    return Overview(frozenset(reader.names), tuple(sorted(reader.imports)))


class _OverviewReader:
    def __init__(self, source: Source, python: tuple[int, int], enter_definitions: bool) -> None:
        self.names: set[str] = set()
        self.imports: list[ImportSite] = []
        self._source, self._python = source, python
        import_lines = _lines_with("import ", source.text) if enter_definitions else []
        self._import_lines = [*import_lines, sys.maxsize]
        self._pending: list[tuple[list[ast.stmt], bool, bool]] = []
        """The blocks to read, each with its `at_import` and its `guarded`."""

    def read(self, statement: ast.stmt, guarded: bool) -> None:
        """Takes in one statement of the module, and the blocks in it."""
        self._pending.append(([statement], True, guarded))
        while self._pending:
            body, at_import, guarded = self._pending.pop()
            for node in body:
                if isinstance(node, ImportStatement):
                    self._note_import(node, at_import, guarded)
                elif isinstance(node, Definition):
                    if at_import:
                        self.names.add(node.name)
                    if self._may_hold_import(node):
                        self._pending.append((node.body, False, guarded))
                elif isinstance(node, _Compound):
                    if at_import or self._may_hold_import(node):
                        self._enter(node, at_import, guarded)
                elif at_import:
                    self._note_assignment(node)

    def _may_hold_import(self, node: ast.stmt) -> bool:
        next_import = self._import_lines[bisect_left(self._import_lines, node.lineno)]
        return next_import <= (node.end_lineno or 0)

    def _enter(self, node: _Compound, at_import: bool, guarded: bool) -> None:
        """Queues the blocks of an `if`, a `try`, a loop, a `with` or a `match`."""
        certain = _certain_block(node) if at_import else []
        if certain:
            self._pending.append((certain, at_import, guarded))
        # At module level any other block is a guard. In a function, only the ones below are.
        guarded = guarded or at_import
        blocks = [case.body for case in node.cases] if isinstance(node, ast.Match) else [node.body]
        if isinstance(node, ast.If):
            if is_type_checking(node.test):
                self._note_private_imports(blocks.pop())
            elif is_main(node.test):
                self._pending.append((blocks.pop(), False, False))
            guarded = guarded or asks_environment(node.test, self._scopes.around(node))
        if isinstance(node, _Branching):
            blocks.append(node.orelse)
        elif isinstance(node, Try):
            kinds = {kind for handler in handlers_of(node) for kind in handler.kinds}
            guarded = guarded or bool(
                kinds & {"ImportError", "ModuleNotFoundError", "BaseException"}
            )
            blocks += [node.orelse, node.finalbody, *(handler.body for handler in node.handlers)]
        self._pending += [
            (block, at_import, guarded) for block in blocks if block and block is not certain
        ]

    @cached_property
    def _scopes(self) -> Scopes:
        return Scopes(self._source)

    def _note_import(self, node: ImportStatement, at_import: bool, guarded: bool) -> None:
        imports = imported_by(self._source, node)
        self.imports += self._sites(imports, at_import, guarded)
        if at_import:
            self.names.update(imported.bound for imported in imports)

    def _note_private_imports(self, body: list[ast.stmt]) -> None:
        """A private module that only type checkers import is never run. A public one may be."""
        for node in body:
            sites = self._sites(imported_by(self._source, node), at_import=False, guarded=True)
            self.imports += [site for site in sites if "._" in ".".join([site.module, *site.names])]

    def _note_assignment(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign():
                self.names.update(_plain_names(node.targets))
            case ast.AnnAssign():
                self.names.update(_plain_names([node.target]))
            case ast.Delete():
                self.names.difference_update(_plain_names(node.targets))

    def _sites(self, imports: list[Imported], at_import: bool, guarded: bool) -> list[ImportSite]:
        """The sites of one statement, given the names that it imports."""
        names = tuple(imported.name for imported in imports if imported.name)
        sites = []
        for group in [imports] if names else ([imported] for imported in imports):
            first = group[0]
            site = ImportSite(first.statement.lineno, first.module, names, at_import, guarded)
            if at_import and first.may_be_lazy(self._source, self._python):
                variables = tuple(imported.bound for imported in group)
                site = site._replace(at_import=False, lazy_variables=variables)
            sites.append(site)
        return sites


def _guards_what_follows(statement: ast.stmt, python: tuple[int, int]) -> bool:
    """Whether a module may stop here on purpose, or changes where later imports look."""
    match statement:
        case ast.Raise():
            return True
        case ast.Assert(test):
            return not truth(test, python)
        case ast.If(test, body, orelse) if not is_main(test):
            outcome = truth(test, python)
            taken = [*(body if outcome is not False else ()), *(() if outcome else orelse)]
            return any(_guards_what_follows(inner, python) for inner in taken)
        case ast.Expr(ast.Call() as call) | ast.Assign(value=ast.Call() as call):
            return bool(_STOPS_OR_EXTENDS_PATH.fullmatch(written_name(call)))
    return False


def _certain_block(node: ast.stmt) -> list[ast.stmt]:
    """The block of a statement that always runs, and in which a failed import is not caught."""
    if isinstance(node, ast.If) and is_type_checking(node.test):
        return node.orelse
    if isinstance(node, ast.Try) and not may_catch_failed_import(node):
        # Any other statement in the block may prepare the way for its imports.
        only_imports = all(isinstance(statement, ImportStatement) for statement in node.body)
        return node.body if only_imports else []
    return []


def _lines_with(word: str, text: str) -> list[int]:
    """The line of each occurrence of a word."""
    return list(accumulate((part.count("\n") for part in text.split(word)[:-1]), initial=1))[1:]


def _plain_names(targets: list[ast.expr]) -> Iterator[str]:
    return (target.id for target in targets if isinstance(target, ast.Name))
