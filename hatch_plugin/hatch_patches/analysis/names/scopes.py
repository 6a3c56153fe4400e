"""Which variable each name means, by Python's scoping rules.

`symtable` knows the same but gives no positions, and must compile the whole file. Here a
function's body is walked only when a question concerns it.
"""

from __future__ import annotations

import ast
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple, get_args

from hatch_patches.analysis.modules.imports import (
    STAR,
    Imported,
    ImportStatement,
    imported_name,
)
from hatch_patches.analysis.names.binders import Binder, name_bound_by
from hatch_patches.syntax.source import NEWLINE, Definition, Source, clauses, spans_any

Def = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_OPENS_SCOPE = Def | ast.Lambda | ast.ClassDef | Comprehension
_BEARS_ON_NAMES = {*get_args(_OPENS_SCOPE | Binder), ast.Global, ast.Nonlocal}
_HOLD_NO_CODE = ("ctx", "op", "ops", "attr", "arg", "type_comment")


def parameters(function: Def | ast.Lambda) -> list[ast.arg]:
    args = function.args
    declared = [*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg]
    return [parameter for parameter in declared if parameter]


def _type_params(node: ast.AST) -> list[Any]:
    """The `T` of `def f[T]()`. Nodes have no such field before Python 3.12."""
    return getattr(node, "type_params", [])


def _outside(node: Any) -> list[ast.AST]:
    """The parts of a node with a scope of its own that are evaluated where the node stands."""
    if isinstance(node, Comprehension):
        return [node.generators[0].iter]
    parts = [] if isinstance(node, ast.Lambda) else [*node.decorator_list, *_type_params(node)]
    if isinstance(node, ast.ClassDef):
        return [*parts, *node.bases, *node.keywords]
    parts += [
        *node.args.defaults,
        *node.args.kw_defaults,
        node.returns if isinstance(node, Def) else None,
    ]
    return [*filter(None, parts), *parameters(node)]


def _inside(node: Any) -> list[ast.AST]:
    """The parts of a node with a scope of its own that are evaluated in that scope."""
    if not isinstance(node, Comprehension):
        return node.body if isinstance(node.body, list) else [node.body]
    first, *rest = node.generators
    results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
    # `{**table for table in tables}` has a key and no value.
    return [first.target, *first.ifs, *rest, *filter(None, results)]


@cache
def _fields(kind: type[ast.AST]) -> list[str]:
    return [field for field in kind._fields if field not in _HOLD_NO_CODE]


def _parts(node: ast.AST) -> list[ast.AST]:
    """`ast.iter_child_nodes` without operators and contexts, which no analysis visits."""
    parts = []
    for field in _fields(type(node)):  # type: ignore[arg-type]
        value = getattr(node, field, None)
        if type(value) is list:
            parts += [item for item in value if isinstance(item, ast.AST)]
        elif isinstance(value, ast.AST):
            parts.append(value)
    return parts


def is_deletion(binding: ast.AST) -> bool:
    """Whether a binding is the `x` of `del x`."""
    return isinstance(binding, ast.Name) and isinstance(binding.ctx, ast.Del)


class Scope:
    """A module, class, function, lambda or comprehension, without the scopes inside it.

    Its tables hold private names as the compiler spells them: `_C__x` for `__x` in class `C`.
    """

    def __init__(self, node: ast.AST, outer: Scope | None, file: Scopes) -> None:
        self.node = node
        self.file = file
        self.outer = outer
        self.class_name: str = outer.class_name if outer else ""
        if isinstance(node, ast.ClassDef):
            self.class_name = node.name.lstrip("_")
        self.nodes: list[ast.AST] = []
        self.reads: dict[str, list[ast.Name]] = defaultdict(list)
        self.bindings: dict[str, list[ast.AST]] = defaultdict(list)
        """What assigns or deletes each name. Star imports are under `*`."""
        self.declared: dict[str, ast.Global | ast.Nonlocal] = {}
        self.inner: list[ast.AST] = []
        """The nodes in it that open scopes of their own."""
        self._parent = file.parent
        self._children: dict[ast.AST, Scope] = {}
        self._walk()

    def _walk(self) -> None:
        if isinstance(self.node, Def | ast.Lambda):
            for parameter in parameters(self.node):
                self.bindings[self.mangled(parameter.arg)].append(parameter)
        pending, parent = _inside(self.node)[::-1], self._parent
        parent.update(dict.fromkeys(pending, self.node))
        while pending:
            node = pending.pop()
            self.nodes.append(node)
            if type(node) is ast.Name:
                if type(node.ctx) is ast.Load:
                    self.reads[self.mangled(node.id)].append(node)
                else:
                    self._note_target(node)
            elif type(node) is not ast.Constant:
                parts = self._note(node) if type(node) in _BEARS_ON_NAMES else _parts(node)
                for part in reversed(parts):
                    parent[part] = node
                    pending.append(part)

    def _note_target(self, node: ast.Name) -> None:
        name, parent, scope = self.mangled(node.id), self._parent[node], self
        if isinstance(parent, ast.AugAssign):
            self.reads[name].append(node)
        # Unlike `x: int`, `(x): int` does not make a variable.
        if not isinstance(parent, ast.AnnAssign) or parent.simple or parent.value:
            while isinstance(parent, ast.NamedExpr) and isinstance(scope.node, Comprehension):
                scope = scope.outer or scope
            scope.bindings[name].append(node)

    def _note(self, node: ast.AST) -> list[ast.AST]:
        """Records what a node binds, and returns its parts that belong to this scope."""
        if name := name_bound_by(node):
            self.bindings[self.mangled(name)].append(node)
        elif isinstance(node, (ast.Global, ast.Nonlocal)):
            self.declared.update({self.mangled(name): node for name in node.names})
        if not isinstance(node, _OPENS_SCOPE):
            return _parts(node)
        self.inner.append(node)
        if isinstance(node, Comprehension):
            self.child(node)  # A walrus in it binds a name of this scope.
        return _outside(node)

    def child(self, node: ast.AST) -> Scope:
        """The scope of one of the nodes in `inner`."""
        if node not in self._children:
            self._children[node] = Scope(node, self, self.file)
        return self._children[node]

    def mangled(self, name: str) -> str:
        """A name as the compiler spells it in this scope."""
        private = self.class_name and name[:2] == "__" and not name.endswith("__")
        return f"_{self.class_name}{name}" if private and "." not in name else name

    @cached_property
    def name(self) -> str:
        """`Class.method`, as a user would write it."""
        names = [scope.node.name for scope in self.outwards() if isinstance(scope.node, Definition)]
        return ".".join(reversed(names))

    @property
    def dotted(self) -> str:
        """`pkg.module.Class.method`."""
        return ".".join(filter(None, [self.file.source.module, self.name]))

    @cached_property
    def positional(self) -> list[str]:
        """The names of a function's positional parameters."""
        if not isinstance(self.node, Def | ast.Lambda):
            return []
        declared = [*self.node.args.posonlyargs, *self.node.args.args]
        return [self.mangled(parameter.arg) for parameter in declared]

    def outwards(self) -> Iterator[Scope]:
        """This scope and those around it, ending with the module."""
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer

    @property
    def function(self) -> Scope | None:
        """The nearest `def`: this scope or one around it."""
        return next((scope for scope in self.outwards() if isinstance(scope.node, Def)), None)

    def owner(self, name: str) -> Scope:
        """The scope whose variable a name means here: the module, for a builtin too."""
        *scopes, module = self.outwards()
        for scope in scopes:
            if scope is self or not isinstance(scope.node, ast.ClassDef):
                if isinstance(scope.declared.get(name), ast.Global):
                    break
                if name in scope.bindings and name not in scope.declared:
                    return scope
            if any(name == parameter.name for parameter in _type_params(scope.node)):
                return scope
        return module


class Scoped(NamedTuple):
    """A node, and the scope in which it is evaluated."""

    node: Any
    scope: Scope


class Scopes:
    """The scopes of one file."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.parent: dict[ast.AST, ast.AST] = {}
        """The parent of each node in the scopes that have been walked."""
        self.module = Scope(source.tree, None, self)

    @cached_property
    def text(self) -> str:
        """The text with LF alone, and with identifiers in the form that the parser gives them."""
        text = self.source.text
        return unicodedata.normalize("NFKC", NEWLINE.sub("\n", text) if "\r" in text else text)

    @cached_property
    def stars(self) -> list[Imported]:
        """The file's star imports."""
        return list(filter(None, map(self.import_of, self.module.bindings.get(STAR, ()))))

    def mentioning(self, pattern: str) -> Iterator[Scope]:
        """Every scope whose text matches a regular expression, and perhaps a few more."""
        lines, line, offset = [], 1, 0
        for match in re.finditer(pattern, self.text):
            line += self.text.count("\n", offset, match.start())
            offset = match.start()
            lines.append(line)
        return self.spanning(lines)

    def spanning(self, lines: list[int]) -> Iterator[Scope]:
        """Every scope that holds one of these sorted lines, and perhaps a few more."""
        pending = [self.module] if lines else []
        while pending:
            scope = pending.pop()
            yield scope
            for node in reversed(scope.inner):
                # Lambdas are always entered: before 3.12, f-strings give them wrong positions.
                if not isinstance(node, ast.stmt) or spans_any(node, lines):
                    pending.append(scope.child(node))

    def reads(self, name: str) -> list[Scoped]:
        """Every read of a name, whichever variable it means there."""
        private = "__" in name and not name.endswith("__")
        scopes = self.mentioning(name[name.rindex("__") :] if private else word(name))
        found = [Scoped(node, scope) for scope in scopes for node in scope.reads.get(name, ())]
        return sorted(found, key=lambda place: position(place.node))

    def global_reads(self, name: str) -> list[Scoped]:
        """The reads that may get the module's variable, or the builtin."""
        return [place for place in self.reads(name) if self._may_be_global(name, place)]

    def _may_be_global(self, name: str, place: Scoped) -> bool:
        owner = place.scope.owner(name)
        if owner is not place.scope or not isinstance(owner.node, ast.ClassDef):
            return owner is self.module
        # A class body reads the global until it has assigned its own variable of that name.
        bindings = owner.bindings.get(name, [])
        deleted = any(map(is_deletion, bindings))
        return deleted or not any(self.always_binds(binding, place.node) for binding in bindings)

    def always_binds(self, binding: ast.AST, node: ast.AST) -> bool:
        """Whether a binding is sure to have been made when a node of its scope is reached."""
        statement = self.statement(binding)
        assigns = isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value
        plain = self.parent[binding] is statement and assigns
        defines = isinstance(binding, Definition | ast.alias)
        return bool(plain or defines) and self.precedes(statement, node)

    def precedes(self, statement: ast.stmt, node: ast.AST) -> bool:
        """Whether a statement comes earlier in one of the blocks that hold a node."""
        body = self.source.block_of[statement].body
        return any(
            self.source.block_of[around].body is body and position(statement) < position(around)
            for around in self.ancestors(node)
            if isinstance(around, ast.stmt)
        )

    @cached_property
    def global_statements(self) -> dict[str, list[Scoped]]:
        """The `global` statements that name each variable."""
        found = defaultdict(list)
        for statement in self.source.block_of:
            if isinstance(statement, ast.Global):
                scope = self.around(statement)
                for name in statement.names:
                    found[scope.mangled(name)].append(Scoped(statement, scope))
        return dict(found)

    def bindings(self, name: str, owner: Scope) -> list[Scoped]:
        """What assigns or deletes one of a scope's variables, through `global` too."""
        declaring = self.global_statements.get(name, ()) if owner is self.module else ()
        scopes = dict.fromkeys([owner, *(place.scope for place in declaring)])
        return [Scoped(node, scope) for scope in scopes for node in scope.bindings.get(name, ())]

    def around(self, statement: ast.stmt) -> Scope:
        """The scope in which a statement stands."""
        definitions = []
        node: ast.AST = statement
        while node is not self.module.node:
            node = self._holder[node]
            if isinstance(node, Definition):
                definitions.append(node)
        scope = self.module
        for definition in reversed(definitions):
            scope = scope.child(definition)
        return scope

    def inside(self, definition: Definition) -> Scope:
        """The scope of a function's or a class's body."""
        return self.around(definition).child(definition)

    def import_of(self, binding: ast.AST | None) -> Imported | None:
        """The import that a binding is, if it is one."""
        if not isinstance(binding, ast.alias):
            return None
        statement = self.parent[binding]
        assert isinstance(statement, ImportStatement)
        return imported_name(self.source, statement, binding)

    @cached_property
    def _holder(self) -> dict[ast.AST, ast.AST]:
        """The parent of each statement and clause, known without walking any scope."""
        holder: dict[ast.AST, ast.AST] = {}
        for statement, block in self.source.block_of.items():
            holder[statement] = block.owner
            for clause in clauses(statement):
                holder[clause] = statement
        return holder

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """A node and those that hold it, from the inside out, without the module."""
        while node is not self.module.node:
            yield node
            node = self.parent.get(node) or self._holder[node]

    def statement(self, node: ast.AST) -> ast.stmt:
        """The innermost statement that is, or holds, a node."""
        return next(holder for holder in self.ancestors(node) if isinstance(holder, ast.stmt))


def word(name: str) -> str:
    """A regular expression for a name that is no attribute. It starts with a literal, for speed."""
    return rf"{re.escape(name)}(?<![\w.]{re.escape(name)})\b"


def position(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset


def written_name(node: ast.AST) -> str:
    """`a.b` for the expressions `a.b` and `a.b(...)`; else as much of its end as is a name."""
    parts = []
    while isinstance(node, ast.Call):
        node = node.func
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    if isinstance(node, ast.Name):
        parts.append(node.id)
    return ".".join(reversed(parts))
