"""What a file's import statements bind, and how to take names out of one."""

import ast
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from hatch_patches.analysis.modules.lazy_modules import lazy_modules_at
from hatch_patches.syntax.import_names import without_names
from hatch_patches.syntax.source import Source
from hatch_patches.syntax.splicer import Splicer

ImportStatement = ast.Import | ast.ImportFrom
STAR = "*"


class Imported(NamedTuple):
    """One name of one import statement."""

    statement: ImportStatement
    alias: ast.alias
    module: str
    """The absolute name of `a.b`, in `import a.b` and in `from a.b import c`."""
    written: str
    """The same as the file spells it, which differs for a relative import."""

    @property
    def name(self) -> str | None:
        """The `c` of `from a.b import c`; None for a plain `import`."""
        return self.alias.name if isinstance(self.statement, ast.ImportFrom) else None

    @property
    def is_plain(self) -> bool:
        """Whether it is `import a` or `import a.b`, which bind the top package."""
        return not self.name and not self.alias.asname

    @property
    def bound(self) -> str:
        """The variable that it assigns, or `*`."""
        return variable_of(self.alias)

    @property
    def full_name(self) -> str:
        """`a.b` for `import a.b`, and for `from a import b`."""
        return f"{self.module}.{self.name}" if self.name else self.module

    @property
    def target(self) -> str:
        """The dotted name of what its variable holds: only `a` for `import a.b`."""
        return self.full_name if self.name or self.alias.asname else self.bound

    @property
    def has_lazy_keyword(self) -> bool:
        """Whether its statement starts with `lazy`. Nodes have no such field before Python 3.15."""
        return bool(getattr(self.statement, "is_lazy", False))

    def is_lazy(self, source: Source, python: tuple[int, int]) -> bool:
        """Whether this Python loads the module only when the variable is first read."""
        listed = lazy_modules_at(source, self.statement, python).listed
        return self.has_lazy_keyword or (self.can_be_lazy and self.module in listed)

    def may_be_lazy(self, source: Source, python: tuple[int, int]) -> bool:
        """Like `is_lazy`, and also true under a `__lazy_modules__` that is computed."""
        is_computed = lazy_modules_at(source, self.statement, python).is_computed
        return self.is_lazy(source, python) or (self.can_be_lazy and is_computed)

    @property
    def can_be_lazy(self) -> bool:
        """False for a star import and a `__future__` import."""
        return self.name != STAR and self.module != "__future__"

    def is_from(self, module: str) -> bool:
        """Whether the file imports it from `module` or as `module`."""
        if module in (self.module, self.written):
            return True
        dot = "" if self.written.endswith(".") else "."
        return bool(self.name) and module in (self.full_name, f"{self.written}{dot}{self.name}")

    def is_called(self, name: str) -> bool:
        """Whether an entry of an edit's `names` means it: by its own name or by its alias."""
        return name in (self.alias.name, self.bound)


_by_source: WeakKeyDictionary[Source, list[Imported]] = WeakKeyDictionary()


def variable_of(alias: ast.alias) -> str:
    """The variable that one name of an import statement assigns: `a` for `import a.b`."""
    return alias.asname or alias.name.partition(".")[0]


def absolute(source: Source, written: str) -> str:
    """The absolute name of a module that the file names with leading dots, or without."""
    tail = written.lstrip(".")
    if not (level := len(written) - len(tail)):
        return written
    package = source.module.split(".")[: None if source.is_package else -1]
    if level > len(package):
        return written
    base = ".".join(package[: len(package) - level + 1])
    return f"{base}.{tail}" if tail else base


def imported_name(source: Source, statement: ImportStatement, alias: ast.alias) -> Imported:
    if isinstance(statement, ast.Import):
        return Imported(statement, alias, alias.name, alias.name)
    written = "." * statement.level + (statement.module or "")
    return Imported(statement, alias, absolute(source, written), written)


def imported_by(source: Source, statement: ast.AST) -> list[Imported]:
    """The names that a statement imports: none, unless it is an import statement."""
    if not isinstance(statement, ImportStatement):
        return []
    return [imported_name(source, statement, alias) for alias in statement.names]


def all_imports(source: Source) -> list[Imported]:
    """Every imported name in the file, at any depth, in the order of the text."""
    if source not in _by_source:
        statements = [node for node in source.block_of if isinstance(node, ImportStatement)]
        statements.sort(key=lambda node: (node.lineno, node.col_offset))
        _by_source[source] = [found for node in statements for found in imported_by(source, node)]
    return list(_by_source[source])


def by_statement(imports: Iterable[Imported]) -> dict[ImportStatement, list[Imported]]:
    groups: dict[ImportStatement, list[Imported]] = {}
    for imported in imports:
        groups.setdefault(imported.statement, []).append(imported)
    return groups


def spell(imports: Sequence[Imported], *, keep_lazy: bool = False) -> str:
    """Statements that import just these names, spelled as the file spells them.

    They lose `lazy`, which no function, class or `try` may hold, unless `keep_lazy` is set.
    """
    lines = []
    for statement, group in by_statement(imports).items():
        names = ", ".join(ast.unparse(imported.alias) for imported in group)
        origin = f"from {group[0].written} " if isinstance(statement, ast.ImportFrom) else ""
        keyword = "lazy " if keep_lazy and group[0].has_lazy_keyword else ""
        lines.append(f"{keyword}{origin}import {names}")
    return "\n".join(lines)


def take_out(
    splicer: Splicer, source: Source, imports: Collection[Imported], instead: str = ""
) -> None:
    """Takes names of one statement out of it, and puts the code `instead` in their place."""
    (statement,) = by_statement(imports)
    dropped = {statement.names.index(imported.alias) for imported in imports}
    if len(dropped) == len(statement.names):
        splicer.replace([statement], instead)
        return
    splicer.splice(*source.span(statement), without_names(source.segment(statement), dropped))
    if instead:
        splicer.insert_after(statement, instead)
