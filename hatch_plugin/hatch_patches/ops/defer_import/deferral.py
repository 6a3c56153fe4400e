"""What the refusals and the rewrite both know: the variables that move, and who reads them."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property

from hatch_patches.analysis.evaluation.calls import Calls, run_at_import
from hatch_patches.analysis.evaluation.contexts import Class, Function, Value
from hatch_patches.analysis.evaluation.threads import thread_starts
from hatch_patches.analysis.evaluation.values import Evaluator
from hatch_patches.analysis.modules.imports import STAR, Imported, ImportStatement, all_imports
from hatch_patches.analysis.modules.library import Library, is_third_party
from hatch_patches.analysis.modules.optional_imports import OptionalImport, optional_import
from hatch_patches.analysis.modules.package_reads import imports_behind, reads_through
from hatch_patches.analysis.modules.references import references
from hatch_patches.analysis.modules.submodules import has_submodule, path_of
from hatch_patches.analysis.names.annotations import (
    is_evaluated_on_demand,
    is_in_type,
    is_unevaluated,
    quoted_reads,
)
from hatch_patches.analysis.names.guards import main_guard, never_at_import
from hatch_patches.analysis.names.namespaces import GlobalLookup, global_lookups, is_global_override
from hatch_patches.analysis.names.scopes import Def, Scope, Scoped, Scopes, position
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.ops.defer_import.params import DeferImport
from hatch_patches.syntax.module_names import with_parents
from hatch_patches.syntax.package import Package

LEAVE_OUT = "use `names` to leave it where it is"


class Variable:
    """One name that the moving imports bind. Several do for `import a.b, a.c`."""

    def __init__(
        self, name: str, imports: list[Imported], optional: OptionalImport | None = None
    ) -> None:
        self.name, self.imports, self.optional = name, imports, optional
        """For a flag of an optional import, such as `HAS_YAML`, `imports` has its first import."""
        self.companions: list[Imported] = []
        """Imports that stay and bind it too: `import a` beside `import a.b`."""
        self.stays = False
        """Whether a companion binds it for all the code that could read it."""
        self.uses: list[Scoped] = []
        """The reads that need the import when they run."""
        self.typed: list[Scoped] = []
        """The reads that only a type checker, or code that inspects annotations, makes."""
        self.hosts: dict[Scope, list[ast.AST]] = {}
        """The functions that get the import, each with the nodes that must come after it."""

    @property
    def label(self) -> str:
        is_module = self.imports[0].is_plain and not self.optional
        return f"`{self.imports[0].module if is_module else self.name}`"

    @property
    def is_unread(self) -> bool:
        """Whether nothing in its own file reads it."""
        return not (self.uses or self.typed)

    @property
    def is_marked_export(self) -> bool:
        """Whether it is written `x as x`, which marks a re-export."""
        return any(
            imported.alias.asname == imported.alias.name == self.name for imported in self.imports
        )

    @property
    def statement(self) -> ImportStatement:
        return self.imports[0].statement


class Deferral:
    """One edit in one file."""

    def __init__(
        self, edit: DeferImport, package: Package, scopes: Scopes, targets: list[Imported]
    ):
        self.keep_attributes = edit.keep_attributes
        self.message = edit.message
        self.package = package
        self.scopes = scopes
        self.source = scopes.source
        blocks = {imported: optional_import(scopes, imported) for imported in targets}
        self.optionals = list(dict.fromkeys(filter(None, blocks.values())))
        self.plain = [imported for imported in targets if not blocks[imported]]
        """The targets that stand in no optional import."""
        whole = [imported for optional in self.optionals for imported in optional.imports]
        self.targets = [*self.plain, *whole]
        self.evaluator = Evaluator()
        self.calls = Calls(self.evaluator)
        self.library = Library(package, home=scopes)
        """Whether and how the file is rewritten rests on its own distribution alone."""
        self.installed = Library(package, is_third_party, home=scopes)
        self.installed_calls = Calls(Evaluator(self.installed.scopes))
        self.imports = all_imports(self.source)
        self._perhaps_loaded = cache(self.library.perhaps_loaded)  # Many names share a module.
        self.is_lazy = self._can_be_lazy()
        """Whether the imports get the `lazy` keyword, in place of a move."""
        names = dict.fromkeys(imported.bound for imported in self.plain)
        self.variables = [self._variable(name) for name in names]
        self.variables += [
            self._optional_variable(name, optional)
            for optional in self.optionals
            for name in optional.names
        ]

    def _can_be_lazy(self) -> bool:
        """Whether every Python that may run the file has the keyword, and it can say enough."""
        if self.package.oldest_python < (3, 15) or self.message:
            return False
        # Python forbids it in a `try` or a class, and a `with` is there to be around the loading.
        holders = [list(self.scopes.ancestors(found.statement))[1:] for found in self.targets]
        if not all(isinstance(holder, ast.If) for around in holders for holder in around):
            return False
        if not (names := self.indirect_submodules(self.targets)):
            return True
        # To bind a submodule that only some platforms load would break `import *` on the others.
        module, wanted = self.source.module, [found.full_name for found in self.targets]
        loaded = self.library.surely_loaded(wanted, done=[module])
        return all(f"{module}.{name}" in loaded for name in names)

    def indirect_submodules(self, imports: Sequence[Imported]) -> list[str]:
        """Those of `submodules_of` that the imports do not name."""
        named = {parent for found in imports for parent in with_parents(found.full_name)}
        return [n for n in self.submodules_of(imports) if f"{self.source.module}.{n}" not in named]

    def host_of(self, use: Scoped) -> Scope | None:
        """The function whose call makes a use. Only for a lazy import will a lambda do."""
        lambdas = [scope for scope in use.scope.outwards() if isinstance(scope.node, ast.Lambda)]
        return use.scope.function or (lambdas[0] if lambdas and self.is_lazy else None)

    def refusal(
        self,
        node: ast.AST,
        message: str,
        hint: str,
        *,
        code: str,
        remedy: Mapping[str, object] | None = None,
    ) -> Problem:
        """A problem at a node of the file."""
        line, _ = position(node.context_expr if isinstance(node, ast.withitem) else node)
        return Problem(
            State.REFUSED, message, hint, self.source.path, line, code=code, remedy=remedy or {}
        )

    def is_top_level(self, imported: Imported) -> bool:
        return self.source.block_of[imported.statement].owner is self.source.tree

    @cached_property
    def staying(self) -> list[Imported]:
        """The imports that are still sure to run when the module loads."""
        return [
            imported
            for imported in self.imports
            if self.is_top_level(imported) and imported not in self.targets
        ]

    @cached_property
    def run_at_import(self) -> dict[Scope, ast.AST]:
        """The functions that visibly run at import, each with the code that leads to it."""
        starts = thread_starts(self.scopes, self.calls, self.library)
        in_threads = {scope: start.statement for start in starts for scope in start.functions}
        return in_threads | run_at_import(self.scopes, self.calls)

    def uses_under(
        self, variable: Variable, given: Iterable[Value]
    ) -> Iterator[tuple[ast.AST, str]]:
        """The uses in these functions and classes, and in what they call, each with where it is."""
        for root in (value for value in given if isinstance(value, Function | Class)):
            scope, name = root.scope, root.scope.name
            inside = self.evaluator.context(scope)
            inner = [Function(scope.child(n), inside) for n in scope.inner if isinstance(n, Def)]
            reached = {context.scope for context in self.calls.run_by_calling([root, *inner])}
            for host, (first, *_) in variable.hosts.items():
                if scope in host.outwards():
                    yield first, f"in `{name}`"
                elif host in reached:
                    yield first, f"in `{host.name}`, called by `{name}`"

    @cached_property
    def lookups(self) -> list[GlobalLookup]:
        return global_lookups(self.scopes, self.evaluator)

    @cached_property
    def reexported(self) -> set[str]:
        """The names with no use here that another file needs from this one."""
        unread = [
            variable.name
            for variable in self.variables
            if variable.is_unread and variable.name != STAR
        ]
        # `from pkg import sub` finds a submodule whether or not `pkg` imports it.
        unread = [name for name in unread if not has_submodule(self.source, name, self.package)]
        return {seen.name for seen in references(self.source, unread, self.package)}

    def submodules_of(self, imports: Sequence[Imported]) -> list[str]:
        """In an `__init__.py`, the submodules that only these imports may make attributes."""
        source, package = self.source, self.package
        if not source.is_package:
            return []

        def children(modules: Iterable[str]) -> set[str]:
            prefix = f"{source.module}."
            inside = [
                module.removeprefix(prefix) for module in modules if module.startswith(prefix)
            ]
            return {module.partition(".")[0] for module in inside} - {"*"}

        direct = {
            imported.full_name
            if imported.module == source.module or path_of(imported.full_name, package)
            else imported.module
            for imported in imports
        }
        loaded = children(self._perhaps_loaded(frozenset(direct), source.module))
        names = {name for name in loaded if has_submodule(source, name, package)}
        staying = children(imported.full_name for imported in self.staying)
        return sorted((names | children(direct)) - staying)

    def modules_of(self, imports: Iterable[Imported]) -> list[str]:
        """The modules that these imports name: `a.b` for `from a import b`, if it is one."""
        modules = (
            imported.full_name if self.installed.file(imported.full_name) else imported.module
            for imported in imports
        )
        return list(dict.fromkeys(modules))

    def _is_typed(self, read: Scoped) -> bool:
        """Whether a read runs only for a type checker, or for code that inspects annotations."""
        if is_unevaluated(self.scopes, read) or (self.is_lazy and is_in_type(self.scopes, read)):
            return True
        # In a function, an annotation that runs on demand finds the function's own import.
        is_global = not read.scope.function
        return is_global and is_evaluated_on_demand(self.scopes, read, self.package.oldest_python)

    def _variable(self, name: str) -> Variable:
        """One of the moving names, with its reads and the functions that will import it."""
        scopes = self.scopes
        imports = [imported for imported in self.plain if imported.bound == name]
        variable = Variable(name, imports)
        variable.companions = [
            other
            for other in imports_behind(name, scopes.module)
            if other not in imports
            and all(imported.is_plain for imported in [other, *imports])
            and not never_at_import(scopes, other.statement)
        ]
        stays = any(self._follows_at_once(other, imports[0]) for other in variable.companions)
        variable.stays = stays
        if name != STAR:
            self._sort_reads(variable, [] if stays else scopes.global_reads(name), imports)
            self._add_closures(variable)
        return variable

    def _optional_variable(self, name: str, optional: OptionalImport) -> Variable:
        """One of an optional import's names. It stays global, and its readers run the block."""
        imports = [imported for imported in optional.imports if imported.bound == name]
        variable = Variable(name, imports or [optional.imports[0]], optional)
        self._sort_reads(variable, self.scopes.global_reads(name), imports)
        return variable

    def _sort_reads(self, variable: Variable, reads: list[Scoped], imports: list[Imported]) -> None:
        """Fills in `uses`, `typed` and `hosts`, from these reads and those through the imports."""
        scopes, optional = self.scopes, variable.optional
        through = reads_through(scopes, imports, self.staying) if imports else ()
        reads += [read for read in through if not is_global_override(scopes, read.node)]
        for read in dict.fromkeys(reads):
            if not (optional and optional.holds(scopes, read.node)):
                (variable.typed if self._is_typed(read) else variable.uses).append(read)
        quoted = imports[0].module if variable.stays else variable.name
        variable.typed += quoted_reads(scopes, quoted)
        for use in variable.uses:
            if host := self.host_of(use):
                variable.hosts.setdefault(host, []).append(use.node)

    def _follows_at_once(self, companion: Imported, moving: Imported) -> bool:
        """Whether only imports run between a moving import and a companion that stays."""
        if not (self.is_top_level(companion) and self.is_top_level(moving)):
            return False
        body = self.source.tree.body
        between = body[body.index(moving.statement) : body.index(companion.statement)]
        return all(isinstance(statement, ImportStatement) for statement in between)

    def _add_closures(self, variable: Variable) -> None:
        """The import makes the name local: for a host's other reads, and its closures' too."""
        scopes, hosts = self.scopes, variable.hosts
        for read in scopes.reads(variable.name):
            host = read.scope.function
            if not host or not any(scope in hosts for scope in host.outwards()):
                continue
            is_imported = imports_behind(variable.name, read.scope)
            owner = read.scope.owner(variable.name)
            captured = owner is scopes.module or (is_imported and host in hosts)
            if captured and not is_unevaluated(scopes, read):
                hosts.setdefault(host, []).append(read.node)

    def script_guards(self, variable: Variable) -> list[ast.If]:
        """The `if __name__ == "__main__":` blocks whose own code reads a variable."""
        uses = [use for use in variable.uses if not use.scope.function]
        guards = [main_guard(self.scopes, use.node) for use in uses]
        return list(dict.fromkeys(filter(None, guards)))
