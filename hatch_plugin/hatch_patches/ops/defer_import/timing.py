"""Refuses where a name is needed at a time when it cannot, or should not, be imported."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from hatch_patches.analysis.evaluation.contexts import (
    Class,
    Function,
    Instance,
    Value,
    class_or_self,
    origin_of,
)
from hatch_patches.analysis.modules.imports import Imported
from hatch_patches.analysis.names.guards import main_guard
from hatch_patches.analysis.names.scopes import Comprehension, Def, Scope, Scoped, written_name
from hatch_patches.model.problems import Problem
from hatch_patches.ops.defer_import.deferral import LEAVE_OUT, Deferral, Variable

_NO_TIME_TO_IMPORT = {
    "__del__": "which may run at exit, when Python can no longer import",
    "find_spec": "which every import calls, so it would call itself",
    "find_module": "which every import calls, so it would call itself",
}
_COMPILERS = "numba|triton|cython|taichi|warp|tilelang|helion|cutlass|tvm|onnxscript|cupyx|pallas"
_COMPILING = r"\w*jit(?:_\w+|class)?|script(?:_method)?|\w*kernel|(?:\w+_)?compiled?|prim_func"
_COMPILER = re.compile(
    rf"(?:{_COMPILERS})\..*|(?:.*\.)?(?:{_COMPILING})|torch\.jit\..*|tensorflow\.function",
    re.IGNORECASE,
)
_NEVER_COMPILES = re.compile(r"(re|builtins)\.compile|torch\.jit\.(ignore|unused)")
_COMPILER_WORDS = re.compile(rf"(?<!\bre\.)\b(?:{_COMPILERS}|tensorflow|{_COMPILING})\b")
_PARTS = {
    "decorator_list": "a decorator",
    "bases": "a base class",
    "keywords": "a class keyword",
    "returns": "an annotation",
    "annotation": "an annotation",
    "type_params": "a type parameter",
}


def needed_at_import(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses a name that is read outside any function."""
    for use in variable.uses:
        if not deferral.host_of(use) and not main_guard(deferral.scopes, use.node):
            part = _where_at_import(deferral, use)
            advice = "first move that use into a function with another edit"
            if part == "an annotation":
                advice = (
                    "unless a framework such as FastAPI reads this file's annotations, "
                    "first add `from __future__ import annotations` with `add-import`"
                )
            yield deferral.refusal(
                use.node,
                f"{variable.label} is needed at import, in {part}",
                f"{advice}, or {LEAVE_OUT}",
                code="needed-at-import",
            )


def _where_at_import(deferral: Deferral, use: Scoped) -> str:
    """The kind of code that a use stands in, in words for a message."""
    if isinstance(use.scope.node, ast.Lambda):
        return "a lambda outside any function"
    if isinstance(use.scope.node, Comprehension):
        return "a comprehension outside any function"
    for part, holder in pairwise(deferral.scopes.ancestors(use.node)):
        if isinstance(part, ast.stmt):
            break
        if isinstance(holder, Def | ast.ClassDef | ast.arg | ast.AnnAssign):
            for name, words in _PARTS.items():
                value = getattr(holder, name, None)
                if part is value or (isinstance(value, list) and part in value):
                    return words
            if isinstance(holder, Def):
                return "a default value"
    return f"the body of class `{use.scope.name}`" if use.scope.outer else "the module's body"


def called_at_import(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses a name whose function the module calls while it is imported."""
    for host in variable.hosts:
        if _has_callers(deferral, host) and (node := deferral.run_at_import.get(host)):
            yield deferral.refusal(
                node,
                f"{variable.label} is needed at import: `{host.name}` uses it, and is called here",
                f"first remove or delay that call with another edit, or {LEAVE_OUT}",
                code="needed-at-import",
            )


def still_loaded(deferral: Deferral, imports: list[Imported]) -> Iterator[Problem]:
    """Refuses to count an import as deferred already, if importing the module makes it anyway."""
    for variable in deferral.variables:
        yield from needed_at_import(deferral, variable)
        yield from called_at_import(deferral, variable)
    for imported in imports:
        host = deferral.scopes.around(imported.statement).function
        if host and _has_callers(deferral, host) and (node := deferral.run_at_import.get(host)):
            yield deferral.refusal(
                node,
                f"`{imported.module}` is still loaded at import: `{host.name}` imports it, and "
                "is called here",
                "first remove or delay that call with another edit, or leave the file out",
                code="needed-at-import",
            )


def _has_callers(deferral: Deferral, host: Scope) -> bool:
    """False for a function that nothing in the file refers to, which spares following calls."""
    if not host.function:
        return True
    *_, outermost = (scope.node for scope in host.outwards() if isinstance(scope.node, Def))
    is_implicit = (
        outermost.decorator_list or outermost.name.startswith("__") or outermost.name == "run"
    )
    return bool(is_implicit) or deferral.scopes.text.count(outermost.name) > 1


def called_when_imports_fail(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses a name that `__del__` or an import hook uses."""
    scopes, evaluator = deferral.scopes, deferral.evaluator
    for name, why in _NO_TIME_TO_IMPORT.items():
        for node in deferral.source.block_of if name in scopes.text else ():
            if isinstance(node, ast.ClassDef):
                made = Class(scopes.inside(node), evaluator.context(scopes.around(node)))
                methods = evaluator.member(
                    evaluator.mro(made), name, Instance(made, None, made.outer)
                )
                for use, by in _uses_under(deferral, variable, methods, f"{node.name}.{name}"):
                    message = f"{variable.label} is used {by}, {why}"
                    yield deferral.refusal(use, message, LEAVE_OUT, code="cannot-import-there")


def _uses_under(
    deferral: Deferral, variable: Variable, functions: Sequence[Value], name: str
) -> Iterator[tuple[ast.AST, str]]:
    """The uses inside these functions, and inside the functions that they call."""
    roots = {function.scope for function in functions if isinstance(function, Function)}
    reached = {context.scope for context in deferral.calls.run_by_calling(functions)}
    for host, (first, *_) in variable.hosts.items():
        if roots.intersection(host.outwards()):
            yield first, f"in `{name}`"
        elif host in reached:
            yield first, f"in `{host.name}`, called by `{name}`"


def compiled(deferral: Deferral, variable: Variable) -> Iterator[Problem]:
    """Refuses a name in a function that a JIT compiler takes."""
    if not variable.hosts or not _COMPILER_WORDS.search(deferral.scopes.text):
        return
    for root, compiler in _compiled_scopes(deferral):
        inner = [root.child(node) for node in root.inner if isinstance(node, Def)]
        contexts = map(deferral.evaluator.context, [root, *inner])
        functions = [Function(found.scope, found.outer) for found in contexts if found.outer]
        for use, by in _uses_under(deferral, variable, functions, root.name):
            yield deferral.refusal(
                use,
                f"{variable.label} is used {by}, which `{compiler}` compiles: "
                "compiled code cannot import",
                LEAVE_OUT,
                code="cannot-import-there",
            )


def _compiled_scopes(deferral: Deferral) -> Iterator[tuple[Scope, str]]:
    """The definitions that go to a compiler: through a decorator, or as a call's argument."""
    scopes, evaluator = deferral.scopes, deferral.evaluator
    for statement in deferral.source.block_of:
        if isinstance(statement, Def | ast.ClassDef):
            for decorator in statement.decorator_list:
                scope = scopes.around(statement)
                if _is_compiler(deferral, Scoped(decorator, scope)):
                    yield scope.child(statement), written_name(decorator)
    aliases = [
        imported.bound for imported in deferral.imports if _COMPILER.fullmatch(imported.target)
    ]
    for scope in scopes.mentioning("|".join([_COMPILER_WORDS.pattern, r"\.function\(", *aliases])):
        for call in scope.nodes:
            if (
                isinstance(call, ast.Call)
                and call.args
                and _is_compiler(deferral, Scoped(call.func, scope))
            ):
                for value in evaluator.at(Scoped(call.args[0], scope)):
                    given = class_or_self(value)
                    if isinstance(given, Function | Class):
                        yield given.scope, written_name(call)


def _is_compiler(deferral: Deferral, place: Scoped) -> bool:
    evaluator = deferral.evaluator
    values = evaluator.at(place)
    names = [origin_of(value) for value in values if not isinstance(value, Function | Class)]
    for function in (value for value in values if isinstance(value, Function)):
        # A decorator of the file's own may wrap a compiler.
        calls = [node for node in function.scope.nodes if isinstance(node, ast.Call)]
        names += [
            name for call in calls for name in evaluator.names(Scoped(call.func, function.scope))
        ]
    names = [name or written_name(place.node) for name in (names if values else [""])]
    return any(_COMPILER.fullmatch(name) and not _NEVER_COMPILES.fullmatch(name) for name in names)
