"""What the refusals and the rewrite both know: the variables that move, and who reads them."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from hatch_patches.analysis.calls import Calls, guard_of, never_at_import
from hatch_patches.analysis.imports import Imported, ImportStatement, all_imports
from hatch_patches.analysis.scopes import Def, Place, Scope, Scopes
from hatch_patches.analysis.siblings import has_submodule, loaded_with, path_of, sightings
from hatch_patches.analysis.threads import thread_starts
from hatch_patches.model.problems import Problem
from hatch_patches.model.state import State
from hatch_patches.ops.defer_import.params import DeferImport
from hatch_patches.ops.defer_import.type_hints import is_unevaluated, quoted_reads
from hatch_patches.syntax.package import Package

LEAVE_OUT = "use `names` to leave it where it is"


@dataclass(eq=False)
class Variable:
    """One name that the moving imports bind. Several do for `import a.b, a.c`."""

    name: str
    imports: list[Imported]
    companions: list[Imported]
    """Imports that stay and bind it too: `import a` beside `import a.b`."""
    stays: bool
    """Whether a companion binds it for all the code that could read it."""
    uses: list[Place] = field(default_factory=list)
    """The reads that need the import when they run."""
    typed: list[Place] = field(default_factory=list)
    """The reads that only a type checker, or code that inspects annotations, makes."""
    hosts: dict[Scope, list[ast.AST]] = field(default_factory=dict)
    """The functions that get the import, each with the nodes that must come after it."""

    @property
    def label(self) -> str:
        return f"`{self.imports[0].module if is_plain(self.imports[0]) else self.name}`"

    @property
    def is_idle(self) -> bool:
        """Whether nothing in its own file reads it."""
        return not (self.uses or self.typed)

    @property
    def is_marked(self) -> bool:
        """Whether it is written `x as x`, which marks a re-export."""
        return any(one.alias.asname == one.alias.name for one in self.imports)

    @property
    def statement(self) -> ImportStatement:
        return self.imports[0].statement


def is_plain(imported: Imported) -> bool:
    """Whether it is `import a` or `import a.b`, which bind the top package."""
    return not imported.name and not imported.alias.asname


def _shared_depth(one: Sequence[str], other: Sequence[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


def _depends(path: list[str], moving: Imported, given: list[Imported]) -> bool:
    """Whether a dotted path enters a module that `moving` loads and none of `given` does."""
    wanted = moving.full_name.split(".")
    loaded = max(_shared_depth(one.full_name.split("."), wanted) for one in given)
    if is_plain(moving):
        is_handed_on = path == wanted[: len(path)]
        return (len(wanted) if is_handed_on else _shared_depth(path, wanted)) > loaded
    if moving.name and path == wanted:
        path = path[:-1]  # With no attribute taken from it, it is a function or a class.
    return _shared_depth(path, wanted) > loaded and path[:2] != ["os", "path"]


class Deferral:
    """One edit in one file."""

    def __init__(
        self, edit: DeferImport, package: Package, scopes: Scopes, targets: list[Imported]
    ):
        self.keep = edit.keep_attributes
        self.message = edit.message
        self.package = package
        self.scopes = scopes
        self.source = scopes.source
        self.targets = targets
        self.calls = Calls(scopes)
        self.evaluator = self.calls.evaluator
        self.imports = {one.alias: one for one in all_imports(self.source)}
        self._loaded: dict[frozenset[str], set[str]] = {}
        self.variables = [self._variable(n) for n in dict.fromkeys(one.bound for one in targets)]

    def refusal(self, node: ast.AST, message: str, hint: str) -> Problem:
        line = getattr(node, "lineno", None)
        return Problem(State.REFUSED, message, hint, self.source.path, line)

    def is_top_level(self, imported: Imported) -> bool:
        return self.source.block_of[imported.statement].owner is self.source.tree

    @cached_property
    def staying(self) -> list[Imported]:
        """The imports that are still sure to run when the module loads."""
        imports = self.imports.values()
        return [one for one in imports if self.is_top_level(one) and one not in self.targets]

    @cached_property
    def run_at_import(self) -> dict[Scope, ast.AST]:
        """The functions that visibly run at import, each with the code that leads to it."""
        reached = self.calls.reached(self.calls.at_import())
        found = {frame.scope: node for frame, node in reversed(reached.items())}
        for start in thread_starts(self.source, self.calls):
            for function in (one for one in start.functions if isinstance(one, Def)):
                found.setdefault(self.scopes.around(function).child(function), start.statement)
        return found

    def imports_behind(self, name: str, scope: Scope) -> list[Imported]:
        """The imports among the bindings of the variable that a name means in a scope."""
        bindings = self.scopes.bindings(name, scope.owner(name))
        return [self.imports[node] for node, _ in bindings if isinstance(node, ast.alias)]

    @cached_property
    def taken(self) -> set[str]:
        """The names with no use here that another file needs from this one."""
        idle = [one.name for one in self.variables if one.is_idle and one.name != "*"]
        # `from pkg import sub` finds a submodule whether or not `pkg` imports it.
        idle = [name for name in idle if not has_submodule(self.source, name, self.package)]
        return {seen.name for seen in sightings(self.source, idle, self.package)}

    def submodules_of(self, imports: Sequence[Imported]) -> list[str]:
        """In an `__init__.py`, the submodules that only these imports may make attributes."""
        source, package = self.source, self.package
        if not source.is_package:
            return []

        def children(modules: Iterable[str]) -> set[str]:
            prefix = f"{source.module}."
            inside = [one.removeprefix(prefix) for one in modules if one.startswith(prefix)]
            return {one.partition(".")[0] for one in inside} - {"*"}

        # Many names come from one module, and its imports are followed once.
        direct = frozenset(
            one.full_name
            if one.module == source.module or path_of(one.full_name, package)
            else one.module
            for one in imports
        )
        if direct not in self._loaded:
            self._loaded[direct] = children(loaded_with(direct, source.module, package))
        names = {name for name in self._loaded[direct] if has_submodule(source, name, package)}
        return sorted((names | children(direct)) - children(one.full_name for one in self.staying))

    def own_hooks(self, name: str) -> list[ast.AST]:
        """The file's bindings of `__getattr__` or `__dir__`, without those that edits wrote."""
        return [node for node in self.scopes.module.bindings.get(name, ()) if not is_hook(node)]

    def _variable(self, name: str) -> Variable:
        scopes = self.scopes
        imports = [one for one in self.targets if one.bound == name]
        companions = [
            other
            for other in self.imports_behind(name, scopes.module)
            if other not in imports
            and all(map(is_plain, [other, *imports]))
            and not never_at_import(scopes, other.statement)
        ]
        stays = any(self._is_in_time(other, imports[0]) for other in companions)
        variable = Variable(name, imports, companions, stays)
        if name == "*":
            return variable
        reads = [*([] if stays else scopes.global_reads(name)), *self._reads_through(variable)]
        for read in dict.fromkeys(reads):
            (variable.typed if is_unevaluated(scopes, read) else variable.uses).append(read)
        variable.typed += quoted_reads(scopes, imports[0].module if stays else name)
        self._find_hosts(variable)
        return variable

    def _is_in_time(self, companion: Imported, moving: Imported) -> bool:
        """Whether no code runs between a moving import and one that stays, but other imports."""
        if not (self.is_top_level(companion) and self.is_top_level(moving)):
            return False
        body = self.source.tree.body
        between = body[body.index(moving.statement) : body.index(companion.statement)]
        return all(isinstance(statement, ImportStatement) for statement in between)

    def _reads_through(self, variable: Variable) -> Iterator[Place]:
        """Reads such as `a.b.c` after `import a`, which work because `a.b` is imported too."""
        for moving in variable.imports:
            others = self.imports.values()
            above = [one for one in others if moving.full_name.startswith(f"{one.target}.")]
            above = [one for one in above if one not in variable.imports]
            for name in dict.fromkeys(one.bound for one in above):
                for read in self.scopes.reads(name):
                    behind = self.imports_behind(name, read.scope)
                    origin = next((one for one in behind if one in above), None)
                    if origin and not is_override(self.scopes, read.node):
                        path = [*origin.target.split("."), *self._attributes_of(read.node)]
                        given = [one for one in behind if one not in variable.imports]
                        if _depends(path, moving, [*self.staying, *given]):
                            yield read

    def _attributes_of(self, node: ast.AST) -> Iterator[str]:
        while isinstance(node := self.scopes.parent[node], ast.Attribute):
            yield node.attr

    def _find_hosts(self, variable: Variable) -> None:
        scopes, hosts = self.scopes, variable.hosts
        for use in variable.uses:
            if host := use.scope.function:
                hosts.setdefault(host, []).append(use.node)
        # The import makes the name local: for the function's other reads, and its closures' too.
        for read in scopes.reads(variable.name):
            host = read.scope.function
            if not host or not any(scope in hosts for scope in host.outwards()):
                continue
            is_imported = self.imports_behind(variable.name, read.scope)
            owner = read.scope.owner(variable.name)
            captured = owner is scopes.module or (is_imported and host in hosts)
            if captured and not is_unevaluated(scopes, read):
                hosts.setdefault(host, []).append(read.node)

    def script_guards(self, variable: Variable) -> list[ast.If]:
        """The `if __name__ == "__main__":` blocks whose own code reads a variable."""
        uses = [use for use in variable.uses if not use.scope.function]
        guards = [guard_of(self.scopes, use.node, "__main__") for use in uses]
        return list(dict.fromkeys(filter(None, guards)))


def is_hook(node: ast.AST) -> bool:
    """Whether a node is a `__getattr__` or a `__dir__` that an earlier edit wrote."""
    if not isinstance(node, ast.FunctionDef) or node.name not in ("__getattr__", "__dir__"):
        return False
    return "_fallback" in ast.unparse(node.args)


def is_override(scopes: Scopes, node: ast.AST) -> bool:
    """Whether a node is part of `a = globals().get("a", a)`, which an earlier edit wrote."""
    match scopes.statement(node):
        case ast.Assign(
            targets=[ast.Name(id=name)],
            value=ast.Call(
                func=ast.Attribute(value=ast.Call(), attr="get"),
                args=[ast.Constant(value=key), ast.Name(id=default)],
            ),
        ):
            return name == key == default
    return False
