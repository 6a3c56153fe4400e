"""Where code reaches variables by name: through `globals()`, `locals()`, `eval` or a frame."""

import ast
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from hatch_patches.analysis.evaluation.contexts import Class, Function, Instance, Value
from hatch_patches.analysis.evaluation.values import FRAME_GETTERS, Evaluator
from hatch_patches.analysis.modules.imports import all_imports
from hatch_patches.analysis.names.guards import type_checking_guard
from hatch_patches.analysis.names.scopes import Comprehension, Scoped, Scopes, word, written_name

_ANY = ".*"
_GIVES_A_MODULE = r"modules(\.get)?|import_module|__import__|getmodule"
_ONLY_READ = ("list", "sorted", "set", "dict", "eval", "len", "dir")


class GlobalLookup(NamedTuple):
    """An expression through which code reaches some of a module's variables by name."""

    place: Scoped
    keys: str
    """A regular expression for the names."""
    reads: bool = True
    writes: bool = False
    by_dict: bool = True
    """False where Python itself does the looking up, as for `getattr` and `eval`."""

    def reaches(self, name: str) -> bool:
        return bool(re.fullmatch(self.keys, name))


def global_lookups(scopes: Scopes, evaluator: Evaluator) -> list[GlobalLookup]:
    """Every place where a file reaches its own module's variables by name."""
    places = [
        place
        for place in _namespaces(scopes, evaluator)
        if not type_checking_guard(scopes, place.node)
        and not is_global_override(scopes, place.node)
        and not _collects_own_instances(evaluator, place)
    ]
    lookups = [_use_of(place, place.node) for place in places]
    return [*filter(None, lookups), *_evals(scopes)]


def locals_listings(scopes: Scopes, evaluator: Evaluator) -> list[Scoped]:
    """The expressions, such as `locals()`, whose user would notice one more local variable."""
    calls = _bare_calls(scopes, "locals", "vars", "dir")
    listings = [*calls, *_own_frames(scopes, evaluator, "f_locals")]
    return [place for place in listings if not _ignores_extra_names(scopes, place.node)]


def is_global_override(scopes: Scopes, node: ast.AST) -> bool:
    """Whether a node is part of `a = globals().get("a", ...)`, as `defer-import` writes it."""
    match scopes.statement(node):
        case ast.Assign([ast.Name(name)], call) | ast.If(
            ast.Compare(ast.NamedExpr(ast.Name(name), call))
        ):
            return bool(re.fullmatch(rf".*globals\(\)\.get\('{name}', .+\)", ast.unparse(call)))
    return False


def is_spelled(scopes: Scopes, name: str) -> bool:
    """Whether the name is a keyword argument, or a word of a string that is no docstring."""
    for scope in scopes.mentioning(word(name)):
        for node in scope.nodes:
            if isinstance(node, ast.keyword) and node.arg == name:
                return True
            is_data = isinstance(node, ast.Constant) and not isinstance(
                scopes.parent[node], ast.Expr
            )
            if is_data and name in re.findall(r"\w+", ast.unparse(node)):
                return True
    return False


def _builtin_reads(scopes: Scopes, *names: str) -> Iterator[Scoped]:
    """The reads of these builtins, as `name` or as `builtins.name`."""
    for name in names:
        bindings = scopes.module.bindings.get(name, ())
        if not any(isinstance(node, ast.FunctionDef) for node in bindings):
            yield from scopes.global_reads(name)
    for read, scope in scopes.reads("builtins"):
        holder = scopes.parent[read]
        if isinstance(holder, ast.Attribute) and holder.attr in names:
            yield Scoped(holder, scope)


def _bare_calls(scopes: Scopes, *names: str) -> Iterator[Scoped]:
    """The calls of these builtins without arguments."""
    for read, scope in _builtin_reads(scopes, *names):
        call = scopes.parent[read]
        if isinstance(call, ast.Call) and call.func is read and not call.args:
            yield Scoped(call, scope)


def _namespaces(scopes: Scopes, evaluator: Evaluator) -> Iterator[Scoped]:
    """The expressions that give the module's variables, or the module itself."""
    yield from _bare_calls(scopes, "globals")
    for read in _builtin_reads(scopes, "globals"):
        if isinstance(scopes.parent[read.node], ast.Assign):
            yield read
    yield from _own_frames(scopes, evaluator, "f_globals", "__globals__")
    listings = _bare_calls(scopes, "locals", "vars", "dir")
    yield from (place for place in listings if place.scope is scopes.module)
    for place in _modules_fetched(scopes):
        if scopes.source.module in evaluator.names(place):
            yield place


def _modules_fetched(scopes: Scopes) -> Iterator[Scoped]:
    """The expressions that get a module by its name, or through the file's import of itself."""
    for scope in scopes.mentioning(r"modules\b|import_module|__import__|getmodule"):
        for node in scope.nodes:
            if isinstance(node, ast.Subscript | ast.Call):
                written = written_name(node.value if isinstance(node, ast.Subscript) else node)
                if re.fullmatch(rf"(.*\.)?({_GIVES_A_MODULE})", written):
                    yield Scoped(node, scope)
    for imported in all_imports(scopes.source):
        is_itself = imported.full_name == scopes.source.module
        for node, scope in scopes.reads(imported.bound) if is_itself else ():
            while isinstance(scopes.parent[node], ast.Attribute) and imported.is_plain:
                if written_name(node) == imported.full_name:
                    break
                node = scopes.parent[node]
            yield Scoped(node, scope)


def _own_frames(scopes: Scopes, evaluator: Evaluator, *attributes: str) -> Iterator[Scoped]:
    """Where one of these attributes is taken from a frame or a function of the file."""
    for scope in scopes.mentioning("|".join(attributes)):
        for node in scope.nodes:
            if isinstance(node, ast.Attribute) and node.attr in attributes:
                owners = evaluator.at(Scoped(node.value, scope))
                if any(map(_is_of_this_file, owners)):
                    yield Scoped(node, scope)


def _is_of_this_file(value: Value) -> bool:
    """Whether it is one of the file's functions, or the frame of one rather than its caller's."""
    match value:
        case Instance(origin, ast.Call(args=depths)) if origin in FRAME_GETTERS:
            return all(ast.unparse(depth) == "0" for depth in depths)
    return isinstance(value, Function)


def _collects_own_instances(evaluator: Evaluator, namespace: Scoped) -> bool:
    """Whether it is in `[v for v in globals().values() if isinstance(v, C)]`, with a local `C`."""
    match list(islice(namespace.scope.file.ancestors(namespace.node), 1, 4)):
        case [ast.Attribute(attr="values"), ast.Call(), whole] if isinstance(whole, Comprehension):
            loop = whole.generators[0]
        case _:
            return False
    match loop.target, loop.ifs:
        case ast.Name(item), [ast.Call(ast.Name("isinstance"), [ast.Name(tested), kind]), *_]:
            kinds = evaluator.at(Scoped(kind, namespace.scope)) if item == tested else ()
            return bool(kinds) and all(isinstance(value, Class) for value in kinds)
    return False


def _use_of(place: Scoped, namespace: ast.AST) -> GlobalLookup | None:
    """What the code around an expression from `_namespaces` does with it."""
    parent = place.scope.file.parent
    match holder := parent[namespace]:
        case ast.Subscript(slice=key, ctx=ast.Store()):
            return GlobalLookup(place, _keys(key), reads=False, writes=True)
        case ast.Subscript(slice=key) | ast.Compare(left=key, ops=[ast.In() | ast.NotIn()]):
            return GlobalLookup(place, _keys(key))
        case ast.Attribute(attr="get" | "pop" | "setdefault" | "update" as method):
            call, writes = parent[holder], method in ("setdefault", "update")
            first = call.args[0] if isinstance(call, ast.Call) and call.args else None
            return GlobalLookup(place, _keys(first), reads=not writes, writes=writes)
        case ast.Attribute(attr="__dict__"):
            return _use_of(place, holder)
        case ast.Attribute(attr="__class__", ctx=ast.Store()):
            return GlobalLookup(place, _ANY, reads=False, writes=True, by_dict=False)
        case ast.Attribute(attr="keys" | "values" | "items" | "copy" | "__getitem__"):
            return GlobalLookup(place, _ANY)
        case ast.Attribute(attr=name):
            return GlobalLookup(
                place, name, writes=isinstance(holder.ctx, ast.Store), by_dict=False
            )
        case ast.Call(ast.Name("getattr" | "hasattr" | "setattr" as how), [_, key, *_]):
            writes = how == "setattr"
            return GlobalLookup(place, _keys(key), reads=not writes, writes=writes, by_dict=False)
        case ast.Call(ast.Name("__import__")):
            return None
        case ast.Call(ast.Name(function)) if function in _ONLY_READ:
            return GlobalLookup(place, _ANY)
    is_read = isinstance(holder, ast.For | Comprehension | ast.comprehension | ast.BinOp)
    return GlobalLookup(place, _ANY, writes=not is_read and written_name(namespace) != "dir")


def _keys(key: ast.AST | None) -> str:
    """A regular expression for the strings that an expression may give."""
    match key:
        case ast.Constant(value=text):
            return re.escape(str(text))
        case ast.JoinedStr(values=parts):
            return "".join(map(_keys, parts))
        case ast.BinOp(op=ast.Add(), left=left, right=right):
            return _keys(left) + _keys(right)
        case ast.BinOp(op=ast.Mod(), left=ast.Constant(value=str(text))):
            return re.escape(text.partition("%")[0]) + _ANY
    return _ANY


def _evals(scopes: Scopes) -> Iterator[GlobalLookup]:
    """The uses of `eval` and `exec` that run code among the module's variables."""
    for place in _builtin_reads(scopes, "eval", "exec"):
        call, keys = scopes.parent[place.node], _ANY
        if isinstance(call, ast.Call) and call.func is place.node and call.args:
            code, *namespaces = call.args
            namespaces += [keyword.value for keyword in call.keywords if keyword.arg == "globals"]
            if namespaces and not isinstance(namespaces[0], ast.Constant):
                continue
            if isinstance(code, ast.Constant):
                keys = "|".join(re.findall(r"\w+", str(code.value)))
        writes = place.scope is scopes.module and written_name(place.node).endswith("exec")
        yield GlobalLookup(place, keys, writes=writes, by_dict=False)


def _ignores_extra_names(scopes: Scopes, call: ast.AST) -> bool:
    """Whether a listing of variables is only formatted into text, or asked for one key."""
    holder = scopes.parent[call]
    match scopes.parent[holder] if isinstance(holder, ast.keyword) else holder:
        case ast.BinOp(op=ast.Mod()) | ast.Call(func=ast.Attribute(attr="format" | "format_map")):
            return True
        case ast.Compare(left=ast.Constant()) | ast.Subscript(slice=ast.Constant()):
            return True
        case ast.Call(func=ast.Name(id="__import__")):
            return True
    return False
