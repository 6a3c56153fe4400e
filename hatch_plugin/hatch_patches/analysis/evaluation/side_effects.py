"""What importing a module changes in other modules: a registry, a setting, someone's class."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from hatch_patches.analysis.evaluation.objects import (
    Code,
    Context,
    Data,
    Module,
    Object,
    Objects,
    holder_of,
    name_of,
)
from hatch_patches.analysis.evaluation.values import written_name
from hatch_patches.analysis.modules.imports import ImportStatement, imported_by
from hatch_patches.analysis.modules.library import is_within
from hatch_patches.analysis.names.guards import never_at_import
from hatch_patches.analysis.names.scopes import Comprehension, position
from hatch_patches.syntax.source import Try

# These bounds keep the cost of one question to a few seconds, whatever is imported.
_MAX_BYTES = 3_000_000
_MAX_BYTES_OF_OTHERS = 300_000
_MAX_CALL_DEPTH = 8

_MUTATORS = re.compile(
    r"append(left)?|extend|insert|add|update|setdefault|pop|remove|discard|clear|__setitem__"
)
_SETTERS = re.compile(
    r"_*((un|de)?register|install|monkey|patch_|enable|disable|subscribe)\w*"
    r"|(add|set)(_\w+|[A-Z]\w*)|set(locale|recursionlimit|defaulttimeout|dlopenflags|err)"
    r"|(basic|dict|file)Config|configure|connect|signal|seed|use|chdir|umask|(put|unset)env"
    r"|filterwarnings|simplefilter|addsitedir|load_dotenv|include_router"
)
_ATTRIBUTE_SETTERS = ("builtins.setattr", "builtins.delattr")
_IMPORTERS = ("importlib.import_module", "builtins.__import__")
# What these are told concerns a class of the module itself, which nobody has before it is loaded.
_ONLY_FOR_OWN_CLASSES = re.compile(r"(abc|collections|copyreg|io|numbers|os\.PathLike|typing)\..*")


def sounds_like_a_change(function: str) -> bool:
    """Whether a function's name suggests that calling it changes something."""
    name = function.rpartition(".")[2]
    is_setter = _SETTERS.fullmatch(name) or f"builtins.{name}" in _ATTRIBUTE_SETTERS
    return bool(is_setter or _MUTATORS.fullmatch(name))


class Effect(NamedTuple):
    """A line that runs when its module is imported, and changes an object."""

    module: str
    path: str
    line: int
    changed: str
    """The dotted name of the object, or of a function without source that changes one."""
    holder: str
    """The module that keeps the object."""
    is_direct: bool
    """Whether the line stands in no block, and makes the change without a call that has source."""
    key: str
    """The first literal in the change, such as the name of an environment variable."""


def effects_of(
    objects: Objects, modules: Iterable[str], loaded: Collection[str]
) -> Iterator[Effect]:
    """What these modules, and those that they load, change in others, the nearest first.

    The modules that are `loaded` already do not run again.
    """
    pending, seen, size = list(modules), {"", *loaded}, 0
    is_own = objects.library.is_own
    for module in pending:
        if module in seen or size > (_MAX_BYTES if is_own(module) else _MAX_BYTES_OF_OTHERS):
            continue
        seen.add(module)
        pending.append(module.rpartition(".")[0])
        if top := objects.top(module):
            size += len(top.file.source.data)
            run = _Run(objects, top)
            yield from run.effects()
            pending += run.imports


def changed_by(node: ast.AST, context: Context, objects: Objects) -> Object | None:
    """The object that one node itself changes, without the functions that it calls."""
    match node:
        case ast.Attribute(attr="__module__" | "__doc__" | "__name__" | "__qualname__"):
            return None
        case ast.Attribute(ctx=ast.Store() | ast.Del()):
            owner = objects.at(node.value, context)
            if isinstance(owner, Module):
                return Data(owner.name, f"{owner.name}.{node.attr}")
            return f"{owner}.{node.attr}" if isinstance(owner, str) else owner
        case ast.Subscript(ctx=ast.Store() | ast.Del()):
            owner = objects.at(node.value, context)
            is_own_entry = owner == "sys.modules" and "__name__" in ast.unparse(node.slice)
            return None if is_own_entry else owner
        case ast.Name(ctx=ast.Store()) if isinstance(
            context.scope.declared.get(node.id), ast.Global
        ):
            return Data(context.module, f"{context.module}.{node.id}")
        case ast.AugAssign(target=ast.Name() as target, op=ast.BitOr() | ast.Add()):
            is_container = isinstance(node.value, ast.List | ast.Dict | ast.Set)
            return objects.at(target, context) if is_container else None
        case ast.Call():
            if objects.at(node.func, context) in _ATTRIBUTE_SETTERS and node.args:
                is_itself = ast.unparse(node.args[0]) == "sys.modules[__name__]"
                return None if is_itself else objects.at(node.args[0], context)
            is_dropped = isinstance(context.file.parent[node], ast.Expr)
            return _changed_by_calling(node.func, context, objects, is_dropped=is_dropped)
    return None


def _changed_by_calling(
    function: ast.expr, context: Context, objects: Objects, *, is_dropped: bool
) -> Object | None:
    """What a function without source changes, by its name. `is_dropped` is said of its result."""
    callee = objects.at(function, context)
    if isinstance(callee, Data):
        verb = function.attr if isinstance(function, ast.Attribute) else ""
        return callee if _MUTATORS.fullmatch(verb) or _SETTERS.fullmatch(verb) else None
    if not isinstance(callee, str) or _ONLY_FOR_OWN_CLASSES.fullmatch(callee):
        return None
    owner, _, verb = callee.rpartition(".")
    # `os.remove` and `numpy.append` are functions of a module, and no methods of a container.
    if _MUTATORS.fullmatch(verb):
        return owner if "." in owner and (is_dropped or verb == "setdefault") else None
    is_setter = _SETTERS.fullmatch(verb) and (is_dropped or "register" in verb)
    return callee if is_setter else None


class _Run:
    """One module's import, through the functions that it calls."""

    def __init__(self, objects: Objects, top: Context) -> None:
        self.imports: list[str] = []
        """The modules that it loads, as far as `effects` has been read."""
        self._objects, self._top = objects, top
        self._entered: set[Context] = set()

    def effects(self) -> Iterator[Effect]:
        top = self._top
        for node in top.scope.nodes:
            is_active = isinstance(node, ast.stmt | ast.Call | ast.Attribute | ast.Subscript)
            if not (is_active or isinstance(node, Comprehension)) or never_at_import(
                top.file, node
            ):
                continue
            for changed in self._changes(node, top, 0):
                if (holder := holder_of(changed)) and holder != top.module:
                    yield self._effect(node, changed, holder)

    def _effect(self, node: ast.AST, changed: Object, holder: str) -> Effect:
        top, source = self._top, self._top.file.source
        statement = top.file.statement(node)
        is_outermost = source.block_of[statement].owner is source.tree
        is_direct = is_outermost and changed == changed_by(node, top, self._objects)
        literals = [part for part in ast.walk(node) if isinstance(part, ast.Constant)]
        key = str(min(literals, key=position).value) if literals else ""
        line = source.line_of(source.span(node)[0])
        return Effect(top.module, source.path, line, name_of(changed), holder, is_direct, key)

    def _run(self, context: Context, depth: int) -> Iterator[Object]:
        if depth < _MAX_CALL_DEPTH and context not in self._entered:
            self._entered.add(context)
            for node in context.scope.nodes:
                yield from self._changes(node, context, depth + 1)

    def _changes(self, node: ast.AST, context: Context, depth: int) -> Iterator[Object]:
        """The objects that evaluating one node changes."""
        objects = self._objects
        changed = changed_by(node, context, objects)
        if changed and not _is_harmless(node, changed, context, objects):
            yield changed
        if isinstance(node, ImportStatement):
            self.imports += [found.full_name for found in imported_by(context.file.source, node)]
        elif isinstance(node, ast.Call):
            callee = objects.at(node.func, context)
            if callee in _IMPORTERS and node.args:
                self.imports += _imported_by_name(node, context, objects)
            yield from self._call(callee, *objects.arguments(node, context), depth)
        elif isinstance(node, Comprehension):
            yield from self._run(objects.inside(context.scope.child(node), context), depth)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            if isinstance(node, ast.ClassDef):
                yield from self._class_creation(Code(context.scope.child(node), context), depth)
            for decorator in node.decorator_list:
                yield from self._decoration(decorator, node, context, depth)

    def _call(
        self,
        callee: Object | None,
        positional: list[Object | None],
        named: dict[str, Object | None],
        depth: int,
    ) -> Iterator[Object]:
        objects = self._objects
        functions = [callee]
        if isinstance(callee, Data) and callee.of:
            functions = [objects.attribute(callee, "__call__")]
        elif isinstance(callee, Code) and callee.is_class:
            made = Data(None, callee.scope.name, callee)
            functions = [objects.attribute(made, name) for name in ("__init__", "__post_init__")]
        for function in functions:
            if isinstance(function, Code) and not function.is_class:
                yield from self._run(objects.enter(function, positional, **named), depth)

    def _decoration(
        self, decorator: ast.expr, definition: ast.stmt, context: Context, depth: int
    ) -> Iterator[Object]:
        objects = self._objects
        callee = objects.at(decorator, context)
        if isinstance(callee, Code) or (isinstance(callee, Data) and callee.of):
            yield from self._call(callee, [objects.at(definition, context)], {}, depth)
        written = decorator.func if isinstance(decorator, ast.Call) else decorator
        method = objects.at(written, context)
        # As in `@app.route("/")`: an object that is given a definition is there to keep it.
        if isinstance(method, Data) and not method.of and isinstance(written, ast.Attribute):
            if written.attr not in ("setter", "getter", "deleter"):
                yield method
        elif changed := _changed_by_calling(written, context, objects, is_dropped=False):
            yield changed

    def _class_creation(self, cls: Code, depth: int) -> Iterator[Object]:
        objects = self._objects
        yield from self._run(objects.inside(cls.scope, cls.outer), depth)
        bases = objects.lineage(cls)[1:]
        hooks = [objects.member(bases, "__init_subclass__", cls, of_type=True)]
        if metaclass := objects.metaclass(cls):
            lineage = objects.lineage(metaclass)
            hooks.append(objects.member(lineage, "__init__", cls, of_type=True))
            hooks.append(objects.member(lineage, "__new__", metaclass, of_type=True))
        for hook in hooks:
            yield from self._call(hook, [], {}, depth)
        for base in bases:
            if (holder := holder_of(base)) and objects.library.lists_subclasses(base.scope.name):
                yield Data(holder, f"{name_of(base)}.__subclasses__()")


def _is_harmless(node: ast.AST, changed: Object, context: Context, objects: Objects) -> bool:
    """Whether a change only fills a cache, or is undone at the end of a `with`."""
    around = list(context.file.ancestors(node))
    if any(
        written_name(item.context_expr).endswith("catch_warnings")
        for holder in around
        if isinstance(holder, ast.With)
        for item in holder.items
    ):
        return True
    return not isinstance(changed, str) and _fills_cache(node, context, objects)


def _fills_cache(node: ast.AST, context: Context, objects: Objects) -> bool:
    """Whether a function stores something of its own making where it has looked for it first."""
    statement, scope = context.file.statement(node), context.scope
    if not scope.function or not isinstance(statement, ast.Assign) or isinstance(node, ast.Call):
        return False
    for part in ast.walk(statement.value):
        if isinstance(part, ast.Name) and part.id in scope.bindings:
            given = context.arguments.get(part.id)
            is_parameter = isinstance(scope.bindings[part.id][0], ast.arg)
            if isinstance(given, Code) or (is_parameter and part is statement.value):
                return False
    place = ast.unparse(node.value if isinstance(node, ast.Subscript) else node)
    looks = [
        part
        for part in scope.nodes
        if isinstance(part, ast.Name | ast.Attribute)
        and position(part) < position(statement)
        and ast.unparse(part) == place
    ]
    tests = [part for part in scope.nodes if isinstance(part, ast.If | Try)]
    refuses = any(isinstance(test.body[0], ast.Raise) for test in tests)
    is_returned = any(isinstance(part, ast.Return) for part in scope.nodes)
    return bool(looks and tests) and not refuses and (is_returned or isinstance(node, ast.Name))


def _imported_by_name(call: ast.Call, context: Context, objects: Objects) -> list[str]:
    """The modules that `import_module(...)` may load. A computed name is taken for any plugin."""
    source, library = context.file.source, objects.library
    folder = source.module if source.is_package else source.module.rpartition(".")[0]
    match call.args[0]:
        case ast.Constant(value=str(name)):
            return [folder + name if name.startswith(".") else name]
        case (
            ast.JoinedStr(values=[ast.Constant(value=str(start)), *_])
            | ast.BinOp(left=ast.Constant(value=str(start)))
        ) if start.strip("."):
            parent = start.rpartition(".")[0]
            return library.below(folder + parent if parent.startswith(".") else parent)
    nodes = [*context.scope.nodes, *context.file.module.nodes]
    texts = [node.value for node in nodes if isinstance(node, ast.Constant)]
    named = [text for text in texts if isinstance(text, str) and is_within(text, folder)]
    is_loader = not context.scope.function or re.search("(iter_modules|walk_packages)", source.text)
    return [*named, *(library.below(folder) if is_loader else ())]
